"""The best model under a user's constraints."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.sql import sql_text
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.leaderboards import LEADERS, Board, find_board, why_unranked
from benchmetry.workflows.result import Amount, Count, Result

if TYPE_CHECKING:
    from benchmetry.comparison.boards import DecidingRun

# With fewer benchmarks than this, one lucky score can decide a rank.
WELL_MEASURED = 3


@dataclass(frozen=True)
class Best(Result):
    """`leader` is the best model that meets the conditions, `tied` are level with it, and `rivals` could be
    within the uncertainty. `why_unranked` is set if no model has a rank, whatever the conditions.

    `left_out` has the models that might meet the conditions, with the fact that is `unknown` about each, and whether it
    ranks `above` all that do. `first_well_measured` is set if the first row rests on too few benchmarks, and
    `first_trusted` if the leader's score is suspect.
    The rows' `cost_per_task` is that on `cost_benchmark`. On a board of the user's own, `deciding_run` would do most to
    settle first place, and `other_harness` has the rows' scores that are not from their benchmark's common harness.
    The other fields are those of `Board`.
    """

    kind: str
    name: str | None
    leader: str | None
    tied: list[str]
    why_unranked: str | None
    first_trusted: tuple[str, int] | None
    rivals: list[str]
    rows: pl.DataFrame
    first_well_measured: tuple[str, int] | None
    evidence: list[str]
    rests_on: str | None
    unmeasured: list[str]
    status: tuple[str, str] | None
    left_out: pl.DataFrame
    weights: dict[str, float]
    deciding_run: "DecidingRun | None"
    other_harness: pl.DataFrame
    cost_benchmark: str | None


def best(
    warehouse: Warehouse,
    capability: str | None = None,
    *,
    benchmark: str | None = None,
    weights: Mapping[str, float] | None = None,
    open_weights: bool = False,
    max_price: Amount | None = None,
    released_by: date | None = None,
    within: Amount | None = None,
    frontier: bool = False,
    top: Count | None = None,
) -> Best:
    """The best models overall, at a capability or on a benchmark, from measured scores.

    `weights`, or a board's name in place of the capability, ranks by a weighted mean of measurements and estimates.
    `within` lists those within so many points of the best, cheapest first. `frontier` lists each model that was the
    best when it was released. `top` is the number of rows: by default 10, or the whole frontier.
    """
    if frontier and within is not None:
        raise UsageError("Choose --within or --frontier, not both.")
    if math.isnan((max_price or 0) + (within or 0)):
        raise UsageError("--max-price and --within must be numbers.")
    board = find_board(warehouse, capability, benchmark, weights)
    eligible, left_out = narrowed(board.rows, open_weights=open_weights, max_price=max_price, released_by=released_by)
    rows = eligible
    if frontier:
        rows = record_holders(eligible)
        left_out.append(_left_out(eligible, "released", eligible.drop_nulls("released")))
    elif within is not None:
        rows = cheapest_within(eligible, within)
        left_out.append(_left_out(_near(eligible, within), "price", rows))
    shown = (rows.tail(top or rows.height) if frontier else rows.head(top or LEADERS)).drop("points")
    shown, cost_benchmark = with_costs(warehouse, shown, board)
    level = tied(eligible)
    return Best(
        kind=board.kind,
        name=board.name,
        leader=eligible["display_name"][0] if eligible.height else None,
        tied=level,
        why_unranked=None if board.rows.height else why_unranked(warehouse, board),
        first_trusted=first_trusted(eligible),
        rivals=[name for name in rivals(eligible) if name not in level],
        rows=shown,
        first_well_measured=None if frontier else first_well_measured(rows),
        evidence=board.evidence,
        rests_on=board.rests_on,
        unmeasured=board.unmeasured,
        status=board.status,
        left_out=pl.concat([_left_out(eligible.clear(), "price", eligible), *left_out]),
        weights=board.weights,
        deciding_run=_deciding_run(eligible) if board.weights else None,
        other_harness=from_other_harnesses(warehouse, shown, list(board.weights)),
        cost_benchmark=cost_benchmark,
    )


def with_costs(warehouse: Warehouse, rows: pl.DataFrame, board: Board) -> tuple[pl.DataFrame, str | None]:
    """Tasks differ in size, so all costs are those on one benchmark: the one that has most of the board's leaders.

    It is chosen on the whole board, so that a model's cost does not depend on which others are listed.
    """
    costs = warehouse.query(
        "SELECT model AS variant, task_costs.*, capability FROM task_costs JOIN benchmarks USING (benchmark)"
    ).join(board.rows.select("variant").with_row_index("place"), on="variant")
    if board.weights:
        costs = costs.filter(pl.col("benchmark").is_in(list(board.weights)))
    elif board.name:
        costs = costs.filter(pl.col(board.kind) == board.name)
    counts = costs.group_by("benchmark").agg(n_leaders=(pl.col("place") < LEADERS).sum(), n_models=pl.len())
    chosen = counts.sort("n_leaders", "n_models", "benchmark", descending=[True, True, False]).head(1)
    costs = costs.join(chosen, on="benchmark").select("variant", "cost_per_task", cost_benchmark="benchmark")
    rows = rows.join(costs, on="variant", how="left", maintain_order="left")
    return rows, next(iter(rows["cost_benchmark"].drop_nulls()), None)


def from_other_harnesses(warehouse: Warehouse, rows: pl.DataFrame, benchmarks: list[str]) -> pl.DataFrame:
    """A board counts scores as they were measured, though some had tools or an agent that the others lacked."""
    linked = warehouse.query(sql_text("other_harness_scores"), [benchmarks])
    return rows.select("display_name", "variant").join(linked, on="variant", maintain_order="left_right")


def tied(rows: pl.DataFrame) -> list[str]:
    """The other models with the first one's very score. An own model may share a rank without that."""
    same = [pl.col(name) == pl.col(name).first() for name in ("rank", "points")]
    return rows.filter(*same)["display_name"].to_list()[1:]


def first_trusted(rows: pl.DataFrame) -> tuple[str, int] | None:
    """The name and rank of the first model whose score is not suspect, unless that is the first row."""
    if "suspect" not in rows or not rows["suspect"].first():
        return None
    return next(rows.filter(~pl.col("suspect")).select("display_name", "rank").iter_rows(), None)


def rivals(rows: pl.DataFrame) -> list[str]:
    """The models whose range of ranks reaches the first one's place, or whose score might."""
    if "adjusted_score" in rows:
        margin = ((pl.col("adjusted_hi") - pl.col("adjusted_lo")) / 2).fill_null(0)
        reaches = pl.col("points").first() - pl.col("points") < (margin**2 + margin.first() ** 2).sqrt()
    elif "measured_share" in rows:
        score = pl.col("score")
        reaches = score.first() - score < ((pl.col("hi") - score) ** 2 + (score - pl.col("lo")).first() ** 2).sqrt()
    else:
        reaches = pl.col("rank_lo") <= pl.col("rank").first() if "rank_lo" in rows else pl.lit(False)
    return rows.with_columns(reaches=reaches)[1:].filter("reaches")["display_name"].to_list()


def first_well_measured(rows: pl.DataFrame) -> tuple[str, int] | None:
    """The name and rank of the first model with enough benchmarks, unless that is the first row."""
    if "n_benchmarks" not in rows or rows.is_empty() or rows["n_benchmarks"][0] >= WELL_MEASURED:
        return None
    return next(rows.filter(pl.col("n_benchmarks") >= WELL_MEASURED).select("display_name", "rank").iter_rows(), None)


def _deciding_run(rows: pl.DataFrame) -> "DecidingRun | None":
    from benchmetry.comparison.boards import deciding_run

    return deciding_run(rows.rename({"variant": "model"}))


def narrowed(
    rows: pl.DataFrame, *, open_weights: bool, max_price: float | None, released_by: date | None
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """The models known to meet the conditions, and for each condition those that might."""
    tests = {"open_weights": pl.col("open_weights")} if open_weights else {}
    if max_price is not None:
        tests["price"] = pl.col("price") <= max_price
    if released_by is not None:
        tests["released"] = pl.col("released") <= released_by
    kept = rows.filter(True, *tests.values())
    possible = rows.filter(True, *(test.fill_null(True) for test in tests.values()))
    return kept, [_left_out(possible, fact, kept) for fact in tests]


def cheapest_within(rows: pl.DataFrame, points: float) -> pl.DataFrame:
    """The priced models that are at most `points` behind the first, cheapest first."""
    return _near(rows, points).drop_nulls("price").sort("price", maintain_order=True)


def _near(rows: pl.DataFrame, points: float) -> pl.DataFrame:
    if rows["points"].has_nulls():
        raise BenchmetryError("This board has no percent scale to count points on. Name a `--benchmark` instead.")
    return rows.filter(pl.col("points") >= pl.col("points").max() - points - 1e-9)


def record_holders(rows: pl.DataFrame) -> pl.DataFrame:
    """Each model that stood higher than all released before it, oldest first."""
    dated = rows.drop_nulls("released").sort("released", "rank", maintain_order=True)
    return dated.filter((pl.col("rank") < pl.col("rank").cum_min().shift()).fill_null(True))


def _left_out(rows: pl.DataFrame, fact: str, kept: pl.DataFrame) -> pl.DataFrame:
    above = pl.col("rank") < min(kept["rank"], default=0)
    return rows.filter(pl.col(fact).is_null()).select("display_name", "rank", unknown=pl.lit(fact), above=above)
