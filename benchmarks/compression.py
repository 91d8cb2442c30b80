"""Speed and held-out quality of subsets, adaptive tests and paired comparisons. Name sections to run only those."""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from measure import DATA, measure, print_table

from benchmetry import irt
from benchmetry.comparison import compare_all
from benchmetry.comparison.paired import pairs_to_compare
from benchmetry.compression import AdaptiveTest, evaluate, select
from benchmetry.compression.adaptive import replay
from benchmetry.compression.model import ScoreModel
from benchmetry.compression.prediction import Prediction, predict
from benchmetry.stats.ranks import spearman

Rows = Iterator[dict[str, Any]]
PEER = "PyPI mirt, most informative items"


def json_lines(source: str) -> np.ndarray:
    lines = (DATA / "mirror" / source / "responses.jsonl").read_text().splitlines()
    rows = [json.loads(line)["responses"] for line in lines]
    return np.array([[row[item] for item in sorted(rows[0])] for row in rows], float)


def wide(name: str) -> np.ndarray:
    return pl.read_csv(DATA / "responses" / f"{name}.csv", infer_schema_length=None)[:, 1:].to_numpy().astype(float)


def long(frame: pl.DataFrame, item: str, score: str) -> np.ndarray:
    table = frame.sort("model", item).pivot(item, index="model", values=score, aggregate_function="mean")
    return table[:, 1:].to_numpy()


def real_banks() -> Iterator[tuple[str, np.ndarray, int]]:
    """Each with the size at which its figures are shown."""
    yield "SWE-bench Verified", json_lines("swebench-verified-items"), 100
    yield "Terminal-Bench", json_lines("terminal-bench-items"), 30
    yield "LiveBench", long(pl.read_parquet(DATA / "responses/livebench.parquet"), "question_id", "score"), 100
    yield "MMLU-Pro", wide("mmlu_pro_transposed").T, 100
    yield "metabench GSM8K", wide("metabench_gsm8k"), 50
    yield "metabench TruthfulQA", wide("metabench_truthfulqa"), 30
    yield "metabench ARC", wide("metabench_arc"), 30
    yield "SWE-bench, full", wide("swebench_full"), 100


def choose_100(tool: str) -> tuple[float, float]:
    responses = irt.simulate(700, 15_000, seed=0).responses
    known, new = responses[:500].copy(), responses[500:].astype(np.int8)
    del responses
    if tool == PEER:
        import mirt
    start = time.process_time()
    if tool != PEER:
        subset = select(known, 100, for_models=tool)
        seconds, predicted = time.process_time() - start, subset.predict(new[:, subset.items])
    else:
        fit = mirt.fit_mirt(known.astype(int), model="2PL", compute_standard_errors=False)
        slope, difficulty = (np.ravel(fit.model.parameters[name]) for name in ("discrimination", "difficulty"))
        curves = irt.Items(slope, -slope * difficulty)
        items = np.argsort(-curves.information(np.linspace(-1.5, 1.5, 11)).sum(axis=0))[:100]
        seconds = time.process_time() - start
        predicted = curves.probability(curves[items].score(new[:, items]).ability).mean(axis=1)
    return seconds, 100 * np.abs(predicted - new.mean(axis=1)).mean()


def whole_stage(n_runs: int, n_items: int) -> tuple[float, float]:
    responses = irt.simulate(n_runs, n_items, seed=0).responses
    start = time.process_time()
    evaluate(responses)
    middle = time.process_time()
    compare_all(responses, pairs=pairs_to_compare(responses, 20_000))
    return middle - start, time.process_time() - middle


def speed() -> Rows:
    for tool in ("next", "known", PEER):
        found = measure(choose_100, tool)
        yield {"100 of 500 x 15,000": tool, "CPU s": found.value[0], "peak MB": found.peak_mb, "MAE": found.value[1]}


def scale() -> Rows:
    for shape in ((5000, 250), (100, 34_000), (1000, 15_000)):
        found = measure(whole_stage, *shape)
        times = dict(zip(("evaluate, CPU s", "pairs, CPU s"), found.value, strict=True))
        yield {"runs x items": "{:,} x {:,}".format(*shape), **times, "peak MB": found.peak_mb}


def quality() -> Rows:
    for name, responses, size in real_banks():
        found = evaluate(responses)
        folds = found.by_size.filter(protocol="folds")
        mae = dict(folds.filter(n_items=size).select("method", "mae").rows())
        needed = dict(found.summary.filter(protocol="folds").select("method", "items_for_spearman").rows())
        top = found.by_size.filter(protocol="strongest", n_items=size).filter(pl.col("method") != "discrimination")
        covered = [folds.filter(method=method)["coverage"].mean() for method in ("greedy", "adaptive")]
        yield {
            "bank": "{} ({:,} x {:,})".format(name, *responses.shape),
            "size": size,
            "MAE": " / ".join(f"{value:.2f}" for value in mae.values()),
            "items for 0.99": " / ".join(str(value or "-") for value in needed.values()),
            "coverage": " / ".join(f"{value:.0%}" for value in covered),
            "strongest: MAE": " / ".join(f"{value:.1f}" for value in top["mae"]),
        }


def _against_random(known: np.ndarray, new: np.ndarray, size: int = 50) -> Iterator[tuple[float, float]]:
    """Each method's error as a share of plain accuracy's on random items, and its intervals' coverage."""
    new = new[:: 1 + len(new) // 100]
    truth, generator = new.mean(axis=1), np.random.default_rng(0)
    draws = [generator.permutation(new.shape[1])[:size] for _ in range(200)]
    plain = np.mean([np.abs(new[:, items].mean(axis=1) - truth) for items in draws])
    for for_models in ("next", "known"):
        subset = select(known, size, for_models=for_models)
        ((adaptive, _),) = replay([subset._model], [new], range(10, size + 1, 10), [np.ones(new.shape[1])])
        at_size = Prediction(*(values[:, -1] for values in vars(adaptive).values()))
        for found in (subset.estimate(new[:, subset.items]), at_size):
            yield np.abs(found.score - truth).mean() / plain, np.mean((found.lo <= truth) & (truth <= found.hi))


def next_models() -> Rows:
    """50 items, on the splits of Zhang, Dorner and Hardt (2025). A missing response counts as wrong here."""
    theirs = [wide(f"benchpred/{file.stem}") for file in sorted((DATA / "responses/benchpred").glob("*.csv"))]
    for name, banks in (("theirs", theirs), ("others", [np.nan_to_num(bank) for _, bank, _ in real_banks()])):
        figures = []
        for bank in banks:
            n, ranked = len(bank), bank[np.argsort(bank.mean(axis=1), kind="stable")]
            far, top = (ranked[: n // 2], ranked[int(0.7 * n) :]), np.split(ranked, [int(0.8 * n)])
            like = np.split(np.random.default_rng(0).permutation(bank), [int(0.75 * n)])
            figures.append([list(_against_random(*split)) for split in (far, top, like)])
        methods = ("next", "next, adaptive", "known", "known, adaptive")
        for method, cells in zip(methods, np.mean(figures, axis=0).swapaxes(0, 1), strict=True):
            texts = (f"{ratio:.2f} ({held:.0%})" for ratio, held in cells)
            splits = dict(zip(("far stronger", "strongest fifth", "like"), texts, strict=True))
            yield {"banks": f"{len(banks)} {name}", "method": method, **splits}


def neighbours() -> Rows:
    """For the known models: the error with the regression on like runs, as a share of that without it."""
    ratios, generator = [], np.random.default_rng(77)
    for _, bank, size in real_banks():
        bank = generator.permutation(bank[np.isfinite(bank).mean(axis=1) > 0.8])[:400]
        truth, fold, predicted = np.nanmean(bank, axis=1), np.arange(len(bank)) % 5, np.empty((2, len(bank)))
        for held in fold == np.arange(5)[:, None]:
            subset = select(bank[~held], size, for_models="known")
            answers, model = bank[held][:, subset.items], subset._model
            predicted[:, held] = subset.predict(answers), predict(model, model.panel(subset.items), answers).score
        ratios.append(np.divide(*([1 - spearman(row, truth), np.abs(row - truth).mean()] for row in predicted)))
    yield dict(zip(("1 - Spearman", "MAE"), np.exp(np.log(ratios).mean(axis=0)), strict=True))


def shuffles() -> Rows:
    """Plain random folds, in which near-duplicates may be parted."""
    responses = json_lines("swebench-verified-items")
    truth = responses.mean(axis=1)
    for size in (50, 97):
        figures = []
        for seed in range(10):
            fold, predicted = np.random.default_rng(seed).permutation(len(truth)) % 5, np.empty(len(truth))
            for held in fold == np.arange(5)[:, None]:
                subset = select(responses[~held], size, for_models="known")
                predicted[held] = subset.predict(responses[held][:, subset.items])
            figures.append((spearman(predicted, truth), 100 * np.abs(predicted - truth).mean()))
        for label, part in (("0 to 2", figures[:3]), ("3 to 9", figures[3:])):
            rho, mae = np.mean(part, axis=0)
            yield {"items": size, "seeds": label, "Spearman": f"{rho:.4f}", "MAE": mae}


def stopping() -> Rows:
    """The real ask-and-tell loop on held-out SWE-bench Verified runs, in batches of five."""
    responses = json_lines("swebench-verified-items")
    truth, groups = responses.mean(axis=1), irt.near_duplicates(responses)
    fold = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % 5
    models = [ScoreModel(responses[fold != index]) for index in range(5)]
    for rule, gap in (("standard error of 2 points", None), ("decide a 10-point gap", 0.1)):
        ends = []
        for run, answers in enumerate(responses):
            against = None if gap is None else truth[run] + (gap if run % 2 or truth[run] < gap else -gap)
            test = AdaptiveTest(models[fold[run]], target_error=None if gap else 0.02, against=against)
            while items := test.ask(5):
                for item in items:
                    test.tell(item, answers[item])
            end = test.progress
            wrong = np.nan if against is None else (end.verdict == "better") != (truth[run] > against)
            ends.append((end.n_items, (end.score - truth[run]) ** 2, wrong))
        items_used, squared, wrong = np.mean(ends, axis=0)
        outcome = f"{wrong:.1%} wrong" if gap else f"root mean square error {100 * np.sqrt(squared):.2f}"
        yield {"stop at": rule, "mean items": items_used, "outcome": outcome}


if __name__ == "__main__":
    for section in (speed, scale, *((next_models, neighbours, quality, shuffles, stopping) if DATA.is_dir() else ())):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print_table(list(section()))
            print(flush=True)
