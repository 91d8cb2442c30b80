"""Test new results on the stored fingerprint sets."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmetry.audit.leaks import MIN_CLEAN_ITEMS
from benchmetry.audit.recipients import fingerprint_test
from benchmetry.audit.tails import with_q_values
from benchmetry.errors import TooLittleData
from benchmetry.irt.verdicts import Verdict
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.leak_records import (
    RESULTS_FILE,
    LeakResult,
    SavedResults,
    Sets,
)
from benchmetry.sql import sql_text
from benchmetry.stats.arrays import Array
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse, find_name
from benchmetry.workflows.leak_sets import item_trust, stored_sets
from benchmetry.workflows.new_results import read_results
from benchmetry.workflows.result import Result


@dataclass(frozen=True)
class LeakTests(Result):
    """`untested` are recipients without results on their sets. `n_sets_run` counts the sets that have some."""

    rows: pl.DataFrame
    untested: list[str]
    n_sets_run: int
    item_trust: Verdict | None


def look_for_leaks(
    warehouse: Warehouse,
    benchmark: str,
    paths: Sequence[Path],
    *,
    recipient: str | None,
    save: bool,
    options: ReadOptions,
    on_wait: Callable[[str], None],
) -> LeakTests:
    """Test whether the models in the files do better on a fingerprint set than the anchor set predicts."""
    project = Project.open(warehouse.root)
    benchmark, sets = stored_sets(project.root, benchmark)
    recipients = [find_name(recipient, sets.fingerprints, "recipient")] if recipient else sorted(sets.fingerprints)
    scored = read_results(paths, benchmark, options).drop_nulls("score")
    found = check_results(warehouse, benchmark, sets, recipients, scored, project.settings.audit.fdr)
    if save:
        with project.lock(on_wait):
            save_results(project.root, benchmark, sets, found)
    return LeakTests(
        rows=found.rename({"item_set": "recipient"}),
        untested=sorted(set(recipients) - set(found["item_set"])),
        n_sets_run=sum(scored["item"].is_in(list(own)).any() for own in sets.fingerprints.values()),
        item_trust=item_trust(warehouse, benchmark),
    )


def check_results(
    warehouse: Warehouse, benchmark: str, sets: Sets, recipients: Sequence[str], results: pl.DataFrame, fdr: float
) -> pl.DataFrame:
    """Test `results` (run, item, score) on the recipients' sets, with the warehouse's other runs as peers."""
    frozen, runs = sets.frame(benchmark), results["run"].unique().sort()
    known = warehouse.query(sql_text("peer_responses"), [benchmark, frozen["item"].to_list()])
    scores, peers = (_matrix(rows, frozen["item"]) for rows in (results, known.join(results, on="run", how="anti")))
    tests = []
    for name in recipients:
        with suppress(TooLittleData):
            found = fingerprint_test(frozen, name, frozen["item"], scores, peers)
            tests.append(found.select(runs, pl.lit(name).alias("item_set"), pl.all()).drop_nulls("p_value"))
    if not sum(test.height for test in tests):
        matched = results["item"].unique().is_in(frozen["item"].implode()).sum()
        raise TooLittleData(
            f"A test needs results on {MIN_CLEAN_ITEMS} anchor items and on a fingerprint set. {matched} of these "
            f"results' items are in the sets, whose ids look like {frozen['item'][0]!r}."
        )
    return with_q_values(pl.concat(tests).sort("p_value", "run", "item_set"), fdr)


def _matrix(rows: pl.DataFrame, items: pl.Series) -> Array:
    """Runs, in order of name, x items."""
    cells = rows.with_columns(row=pl.col("run").rank("dense") - 1)
    cells = cells.join(items.to_frame().with_row_index("column"), on="item")
    scores = np.full((rows["run"].n_unique(), len(items)), np.nan)
    scores[cells["row"].to_numpy(), cells["column"].to_numpy()] = cells["score"].to_numpy()
    return scores


def save_results(project: Path, benchmark: str, sets: Sets, found: pl.DataFrame) -> None:
    new = [LeakResult(benchmark=benchmark, sets=sets.digest_for(row["item_set"]), **row) for row in found.to_dicts()]
    SavedResults.load_or_start(project / RESULTS_FILE).with_results(new).save(project / RESULTS_FILE)
