"""Each run's ranks, fit, cost and nearest neighbours."""

import polars as pl

from benchmetry.audit.answering import fit_among_peers, largest_residuals, on_frontier, overtakings
from benchmetry.audit.card import ranks
from benchmetry.audit.findings import USAGE
from benchmetry.audit.fitted_bank import FittedBank
from benchmetry.audit.kinship import lineage
from benchmetry.errors import TooLittleData

Audits = tuple[pl.DataFrame, ...]


def audit_runs(fitted: FittedBank, fdr: float, n_residuals: int, n_neighbours: int) -> Audits:
    """The runs, their largest residuals, and their neighbours. What the data cannot give is left out."""
    evidence, names, peers, nothing = fitted.evidence, fitted.runs["run"], fitted.peers, pl.DataFrame()
    accuracy = evidence.accuracy()
    spent = {name: fitted.bank.per_attempt(name)[fitted.kept] for name in USAGE}
    runs = fitted.runs.select(
        "run",
        "model",
        accuracy=100 * accuracy,
        accuracy_rank=ranks(accuracy, peers),
        **spent,
    )
    if not evidence.is_fitted:
        return runs, nothing, nothing
    ability, (overtaken, reasons) = evidence.fit[0], overtakings(evidence, peers)
    frontiers = [pl.when(pl.Series(on_frontier(ability, spent[name], peers))).then(pl.lit(name)) for name in spent]
    runs = runs.with_columns(
        *fit_among_peers(evidence, peers, fdr).drop("q_value"),
        ability=ability,
        ability_rank=ranks(ability, peers),
        overtakes=pl.when(pl.Series(overtaken >= 0)).then(names[overtaken]),
        overtakes_reason=pl.Series(reasons, dtype=pl.String),
        frontier=pl.concat_str(frontiers, separator=", ", ignore_nulls=True).replace("", None),
    )
    cells = largest_residuals(evidence, n_residuals)
    cells = cells.with_columns(run=names[cells["row"]], item=fitted.items["item"][cells["column"]])
    cells = cells.drop("row", "column")
    try:
        related = lineage(evidence, subsets=fitted.items["subset"].to_numpy(), neighbours=n_neighbours, alpha=fdr)
    except TooLittleData:
        return runs, cells, nothing
    pairs = related.neighbours
    pairs = pairs.with_columns(run=names[pairs["model"]], neighbour=names[pairs["neighbour"]]).drop("model")
    return runs.with_columns(map_x=related.map[:, 0], map_y=related.map[:, 1]), cells, pairs


def with_unflagged(audits: Audits, fitted: FittedBank, flagged: pl.Series) -> Audits:
    """With each run's accuracy and rank once the `flagged` items are left out."""
    accuracy = fitted.evidence.accuracy(~fitted.marks(flagged))
    runs = audits[0].with_columns(accuracy_unflagged=100 * accuracy, unflagged_rank=ranks(accuracy, fitted.peers))
    return runs, *audits[1:]


def with_placed_runs(fitted: Audits, whole: Audits) -> Audits:
    """The fitted runs' own audits, and the other runs' rows from those of the whole bank, whose map is another."""
    is_placed = ~pl.col("run").is_in(fitted[0]["run"].implode())
    placed = (rows.filter(is_placed).drop("map_x", "map_y", strict=False) if rows.height else rows for rows in whole)
    return tuple(pl.concat(pair, how="diagonal_relaxed") for pair in zip(fitted, placed, strict=True))
