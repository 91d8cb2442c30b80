"""A version's ranking of released models: overall, at a capability, on a benchmark, or on a mix of benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.sql import sql_text
from benchmetry.tables.boards import BOARD_WEIGHTS
from benchmetry.text import counted, fold, sentence
from benchmetry.warehouse.reader import Warehouse, find_name

# The notes on what a board rests on, and on whom it lacks, are about this many of the first models.
LEADERS = 10


@dataclass(frozen=True)
class Board:
    """Released models, best first. More `points` are better. `name` is the capability or benchmark, if there is one.

    `evidence` lists the benchmarks that the leaders were measured on, and `unmeasured` the overall leaders that have no
    score here. `rests_on` names the one benchmark that a capability's leaders mostly have. `status` is a benchmark's
    status and the reason for it, unless it is active. `weights` has the shares of a board of the user's own.
    """

    rows: pl.DataFrame
    kind: str = "overall"
    name: str | None = None
    evidence: list[str] = field(default_factory=list)
    rests_on: str | None = None
    unmeasured: list[str] = field(default_factory=list)
    status: tuple[str, str] | None = None
    weights: dict[str, float] = field(default_factory=dict)


def find_board(
    warehouse: Warehouse, capability: str | None, benchmark: str | None, weights: Mapping[str, float] | None
) -> Board:
    """The board that one of these names, or else the overall one."""
    if sum(map(bool, (capability, benchmark, weights))) > 1:
        raise UsageError("Name a capability, a --benchmark or --weights, but only one of them.")
    if benchmark:
        return benchmark_board(warehouse, benchmark)
    if weights:
        return own_board(warehouse, None, weights)
    if capability and (named := named_board(warehouse, capability)):
        return own_board(warehouse, *named)
    return capability_board(warehouse, capability) if capability else overall_board(warehouse)


def overall_board(warehouse: Warehouse) -> Board:
    return Board(warehouse.query("SELECT *, expected_score AS points FROM model_leaderboard WHERE rank IS NOT NULL"))


def capability_board(warehouse: Warehouse, wanted: str) -> Board:
    boards = warehouse.query("SELECT *, expected_score AS points FROM capability_leaderboard")
    if boards.is_empty():
        raise BenchmetryError("No benchmark here has a `capability`. Declare them in benchmarks.csv, or name none.")
    try:
        name = find_name(wanted.replace("_", " ").replace("-", " "), boards["capability"], "capability")
    except BenchmetryError as error:
        raise BenchmetryError(f"{error} For one benchmark, use --benchmark.") from None
    rows = boards.filter(capability=name).drop_nulls("rank")
    unmeasured = _unmeasured(warehouse, boards.filter(pl.col("n_benchmarks") > 0, capability=name))
    return Board(rows, "capability", name, *leaders_evidence(warehouse, name, rows), unmeasured)


def leaders_evidence(warehouse: Warehouse, capability: str, ranked: pl.DataFrame) -> tuple[list[str], str | None]:
    """The benchmarks that a capability's leaders were measured on, and the title of the one that they mostly have."""
    leaders: dict[str, object] = {"capability": capability, "leaders": ranked["canonical"][:LEADERS].to_list()}
    evidence = warehouse.query(sql_text("leaders_benchmarks"), leaders)
    titles = evidence.select(pl.coalesce("title", "benchmark")).to_series()
    is_narrow = evidence.height and 2 * evidence["n_leaders"][1:].sum() < evidence["n_leaders"][0]
    return evidence["benchmark"].to_list(), titles[0] if is_narrow else None


def narrow_caveat(capability: str | None, rests_on: str) -> str:
    return f"This board rests mostly on one benchmark, {rests_on}, so it says little about {capability} in general."


def benchmark_board(warehouse: Warehouse, wanted: str) -> Board:
    from benchmetry.workflows.lookup import find_benchmark  # The other boards do without the catalogue's imports.

    name = find_benchmark(warehouse, wanted)
    rows = warehouse.query("SELECT * EXCLUDE (benchmark) FROM benchmark_leaderboard WHERE benchmark = ?", [name])
    statuses = warehouse.query("SELECT status, evidence FROM benchmark_status WHERE benchmark = ?", [name])
    status = next(statuses.filter(~pl.col("status").is_in(["active", "unknown"])).iter_rows(), None)
    return Board(rows, "benchmark", name, unmeasured=_unmeasured(warehouse, rows), status=status)


def named_board(warehouse: Warehouse, wanted: str) -> tuple[str, dict[str, float]] | None:
    """A board's name and weights, if there is one of that name. The settings need no run to take effect.

    An earlier version keeps the weights that it was published with.
    """
    from benchmetry.settings.project import load_settings

    published = {
        str(name): dict(rows.select("benchmark", "weight").rows())
        for (name,), rows in warehouse.table(BOARD_WEIGHTS).group_by("board")
    }
    written = {name: board.weights for name, board in load_settings(warehouse.root).boards}
    boards = published | written if warehouse.is_current else written | published
    name = wanted if wanted in boards else next((name for name in sorted(boards) if fold(name) == fold(wanted)), None)
    return None if name is None else (name, boards[name])


def own_board(warehouse: Warehouse, name: str | None, weights: Mapping[str, float]) -> Board:
    from benchmetry.workflows.boards import ranked, shares_of  # The other boards do without these imports.

    shares = shares_of(warehouse, weights)
    rows = ranked(warehouse, shares).with_columns(points="score")
    return Board(rows, "board", name, unmeasured=_unmeasured(warehouse, rows), weights=shares)


def _unmeasured(warehouse: Warehouse, measured: pl.DataFrame) -> list[str]:
    """The newest models often have no score yet, and a board's leader is only the best of the others."""
    leaders = overall_board(warehouse).rows.head(LEADERS)
    return leaders.join(measured, on="canonical", how="anti", maintain_order="left")["display_name"].to_list()


def why_unranked(warehouse: Warehouse, board: Board) -> str:
    if board.kind == "benchmark":
        states = warehouse.query(
            "SELECT status, count(*), min(note) FROM observations WHERE benchmark = ? GROUP BY 1 ORDER BY 2 DESC, 1",
            [board.name],
        )
        said = [
            f"It has {counted(n, 'observation')} kept as `{state}`. {note or ''}" for state, n, note in states.rows()
        ]
        return " ".join(["None of its scores counts.", *map(sentence, said)]) if said else "It has no scores."
    if board.weights:
        return "None has a score or an estimate on each of these benchmarks."
    why = warehouse.query("SELECT message FROM notices WHERE stage = 'rank_models' AND kind <> 'note'")["message"]
    said = why.to_list() or ["Each has too few measured scores, or no link to the rest."]
    if warehouse.query("SELECT count(*) FROM checkpoints").item():
        said.append("A training run counts as one model; `benchmetry checkpoints` compares its steps.")
    return " ".join(said)
