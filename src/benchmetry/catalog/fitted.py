"""Which runs an item bank is fitted on. The others are placed on that fit, and change nothing in it."""

from collections.abc import Collection, Sequence

import polars as pl

from benchmetry.catalog.responses import CodedResponses, item_table, without_shuffled_answers
from benchmetry.conventions import ERRATIC, OWN
from benchmetry.irt.erratic import erratic_runs
from benchmetry.irt.trust import FEWEST_MODELS
from benchmetry.stats.arrays import Array
from benchmetry.tables.catalog import ITEMS, RESPONSES, RUNS
from benchmetry.tables.fitted import FITTED_ITEMS, FITTED_RESPONSES, FITTED_RUNS
from benchmetry.tables.schema import Table
from benchmetry.text import listed


def reference_banks(runs: pl.DataFrame) -> list[str]:
    """The banks of which the reference has enough runs for a fit. Any other is fitted on all its runs."""
    counts = runs.filter("reference").group_by("benchmark").len()
    return counts.filter(pl.col("len") >= FEWEST_MODELS)["benchmark"].to_list()


def with_placed(
    runs: pl.DataFrame, coded: CodedResponses, run_of_part: Sequence[int | None], benchmarks: pl.DataFrame
) -> pl.DataFrame:
    """The `runs` with their `placed` column. `run_of_part` gives each part's row in them."""
    is_own = ~pl.col("reference") & pl.col("benchmark").is_in(reference_banks(runs.filter("in_fit")))
    parts = pl.DataFrame({"at": run_of_part}, {"at": pl.UInt32}).with_row_index("part").group_by("at").agg("part")
    candidates = runs.with_row_index("at").filter("in_fit", ~is_own).join(parts, on="at", maintain_order="left")
    chances = dict(benchmarks.select("benchmark", pl.col("chance") / 100).rows())
    erratic: list[int] = []
    for (benchmark,), rows in candidates.group_by("benchmark"):
        answers = [_answers(coded, each) for each in rows["part"]]
        erratic += rows["at"].filter(erratic_runs(answers, chances[benchmark])).to_list()
    is_erratic = pl.int_range(pl.len()).is_in(erratic)
    return runs.with_columns(placed=pl.when(is_own).then(pl.lit(OWN)).when(is_erratic).then(pl.lit(ERRATIC)))


def _answers(coded: CodedResponses, parts: pl.Series) -> tuple[Array, Array]:
    """A run's scored items and its credit on each. Only a run of several shards can have an item twice."""
    scored = pl.concat(map(coded.of_part, parts)).select("item", "score").drop_nulls()
    scored = scored.unique("item", maintain_order=True) if len(parts) > 1 else scored
    return scored["item"].to_numpy(), scored["score"].to_numpy()


def erratic_notes(runs: pl.DataFrame) -> list[tuple[str, str]]:
    found = runs.filter(placed=ERRATIC).group_by("benchmark", maintain_order=True).agg("run")
    why = "Such a run does about as well on hard items as on easy ones. It gets an ability, but shapes no item's curve."
    return [(benchmark, f"Erratic answers: {listed(names, 3)}. {why}") for benchmark, names in found.rows()]


def bank_tables(
    runs: pl.DataFrame, responses: pl.DataFrame, declared: pl.DataFrame, own_sources: Collection[str]
) -> dict[Table, pl.DataFrame]:
    """The banks whole, and as they would be without the placed runs. `declared` is what sources say of items."""
    placed = runs.drop_nulls("placed").select("benchmark", "run")
    all_responses, all_declared = without_shuffled_answers(responses, declared)
    items = item_table(all_responses, all_declared)
    whole = {RUNS: runs, ITEMS: items, RESPONSES: all_responses}
    is_placed = pl.col("source").is_in(own_sources) & pl.col("benchmark").is_in(reference_banks(runs.filter("in_fit")))
    if placed.is_empty() and declared.filter(is_placed).is_empty():
        return whole | {FITTED_RUNS: runs, FITTED_ITEMS: items, FITTED_RESPONSES: all_responses}
    coded = placed.cast(responses.select(placed.columns).schema)
    responses = responses.join(coded, on=placed.columns, how="anti", maintain_order="left")
    responses, declared = without_shuffled_answers(responses, declared.filter(~is_placed))
    fitted_items = item_table(responses, declared)
    return whole | {
        ITEMS: items.update(fitted_items.drop("n_runs"), on=["benchmark", "item"]),
        FITTED_RUNS: runs.filter(pl.col("placed").is_null()),
        FITTED_ITEMS: fitted_items,
        FITTED_RESPONSES: responses,
    }
