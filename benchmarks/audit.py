"""The audit's power and false alarms, its agreement with people's labels, and its cost on large banks."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from measure import DATA, measure, print_table
from scipy.stats import rankdata

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from benchmetry import irt
from benchmetry.audit import assign_sets, review_items
from benchmetry.audit.recipients import recipient_test
from support import audit_stages, audit_trials

SEEDS = 100


def average_precision(priority: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean([truth[priority >= value].mean() for value in priority[truth]]))


def auc(priority: np.ndarray, truth: np.ndarray) -> float:
    return float((rankdata(priority)[truth].mean() - (truth.sum() + 1) / 2) / (~truth).sum())


def rankings(scores: np.ndarray, ids: list[str], answers: np.ndarray | None = None) -> dict[str, np.ndarray]:
    subsets = [item.rsplit("-", 1)[0] for item in ids]
    return {
        "Negative slope": -irt.fit(scores).discrimination,
        "Pass rate alone": -scores.mean(axis=0),
        "Priority": review_items(scores, answers=answers)["priority"].to_numpy(),
        "Priority, given subsets": review_items(scores, answers=answers, subsets=subsets)["priority"].to_numpy(),
    }


def against_labels() -> list[dict[str, object]]:
    long, keys = (pl.read_csv(DATA / name) for name in ("responses/mmlu_redux.csv", "reference/mmlu_redux_labels.csv"))
    ids, wrong = keys["item"].to_list(), (keys["error_type"] == "wrong_groundtruth").to_numpy()
    scores, answers = (
        long.pivot("item", index="model", values=v).select(ids).to_numpy() for v in ("correct", "answer")
    )
    mmlu = rankings(scores.astype(float), ids, answers)

    wide = pl.read_csv(DATA / "responses/swebench_full.csv").drop("model")
    tasks = pl.read_csv(DATA / "reference/swebench_full_labels.csv")
    labelled = [wide.get_column_index(item) for item in tasks["item"]]
    swe = rankings(wide.to_numpy().astype(float), wide.columns)
    return [
        {
            "ranking": name,
            "MMLU-Redux wrong keys, average precision": average_precision(mmlu[name], wrong),
            "SWE-bench tasks filtered out, AUC": auc(swe[name][labelled], tasks["filter_out"].to_numpy()),
        }
        for name in mmlu
    ]


def fingerprints_on_real_runs() -> list[dict[str, object]]:
    """Each real run is tested as it is on three recipients' sets, and with half of the first set or copy memorised."""
    lines = (DATA / "mirror/swebench-verified-items/responses.jsonl").read_text().splitlines()
    scores = pl.DataFrame([json.loads(line)["responses"] for line in lines]).to_numpy().astype(float)
    usable = review_items(scores)["reasons"].fill_null("always solved").to_numpy() == "always solved"
    items, scores = irt.fit(scores).items[np.flatnonzero(usable)], scores[:, usable]
    blamed, found = [], []
    for seed in range(20):
        sets, leaky = assign_sets(items, list("abc"), seed=seed), scores.copy()
        leaky[:, sets.fingerprints["a"][::2]] = 1
        whole = leaky.copy()
        whole[:, sets.anchor[::2]] = 1
        cases = [(leaky, "a"), (whole, "a"), *((scores, name) for name in "abc")]
        flagged = np.array([recipient_test(y, items, sets, name, scores)["p_value"] for y, name in cases]) <= 0.05 / 3
        found.append(flagged[:2])
        blamed.append(flagged[2:].any(axis=0))
    accuracy = scores.mean(axis=1)
    return [
        {
            "runs": name,
            "half of the set: found": np.mean(found, axis=0)[0, rows].mean(),
            "half of the copy: found": np.mean(found, axis=0)[1, rows].mean(),
            "blamed": np.mean(blamed, axis=0)[rows].mean(),
        }
        for name, rows in (("all", accuracy >= 0), ("best tenth", accuracy >= np.quantile(accuracy, 0.9)))
    ]


def stage_seconds(n_models: int, n_items: int) -> tuple[float, float, int]:
    """CPU seconds of the IRT stage and of the audit's stages, and the rows that the audit publishes."""
    tables = audit_stages.bank_tables(
        irt.simulate(n_models, n_items).responses,
        subsets=[f"s{item % 20}" for item in range(n_items)],
        models={"open_weights": np.arange(n_models) % 2 == 0, "developer": [f"d{m % 5}" for m in range(n_models)]},
    )
    start = time.process_time()
    audit_stages.run_stages(tables, [audit_stages.fit_items])
    fitted, before = time.process_time(), set(tables)
    audit_stages.run_stages(tables, audit_stages.AUDIT_STAGES)
    rows = sum(frame.height for table, frame in tables.items() if table not in before)
    return fitted - start, time.process_time() - fitted, rows


def costs() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for size in ((150, 500), (5000, 250), (100, 34_000)):
        result = measure(stage_seconds, *size)
        fit, audit, n_rows = result.value
        figures = {"audit CPU s": audit, "times the IRT stage": audit / fit, "peak MB, with inputs": result.peak_mb}
        rows.append({"runs x items": "{:,} x {:,}".format(*size), **figures, "rows": f"{n_rows:,}"})
    return rows


if __name__ == "__main__":
    print_table([{"trial": trial.__name__, **audit_trials.rates(trial, SEEDS)} for trial in audit_trials.TRIALS])
    if DATA.is_dir():
        print()
        print_table(against_labels())
        print()
        print_table(fingerprints_on_real_runs())
    print()
    print_table(costs())
