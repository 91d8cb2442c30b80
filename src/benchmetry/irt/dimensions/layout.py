"""Lay responses and scores out as the matrices that are fitted."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from benchmetry.errors import TooLittleData
from benchmetry.irt.dimensions.likelihoods import ResponseLikelihood, ScoreLikelihood
from benchmetry.irt.dimensions.search import spread_evenly
from benchmetry.irt.overall.matrix import Indices, SparseScores

MIN_COLUMNS = 3
_MIN_MODELS_PER_SCORE = 10


@dataclass(frozen=True)
class Layout:
    """`rows` has model and harness, and `columns` benchmark and, for responses, item.

    `members` lists the `column` positions of each benchmark (with a null subset) and of each of its subsets.
    """

    name: str
    data: ResponseLikelihood
    rows: pl.DataFrame
    columns: pl.DataFrame
    members: pl.DataFrame
    warnings: tuple[str, ...] = ()

    @property
    def of_items(self) -> bool:
        return "item" in self.columns

    @property
    def strata(self) -> Indices:
        return _strata(self.columns)

    @property
    def finest_parts(self) -> Indices:
        """A number for each column's subset, or for its benchmark where it has none."""
        finest = self.members.sort("column", "subset").unique("column", keep="last", maintain_order=True)
        return finest.select(pl.struct("benchmark", "subset").rank("dense")).to_series().to_numpy()


def join_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """Number the runs so that one model under one harness has one `row` on every benchmark.

    Where a model has just one harness on a benchmark, nothing is ambiguous, and those runs join by model alone.
    A harness that the model has beside others on some benchmark joins only its namesakes.
    """
    crowded = pl.col("harness").n_unique().over("model", "benchmark") > 1
    runs = runs.select("benchmark", "run", "model", "harness", crowded=crowded).with_columns(
        apart=pl.when(pl.col("crowded").any().over("model", "harness")).then("harness")
    )
    rows = runs.select("model", "apart").unique().sort("model", "apart").with_row_index("row")
    return runs.join(rows, on=("model", "apart"), nulls_equal=True).drop("crowded", "apart")


def linked_benchmarks(runs: pl.DataFrame, min_models: int) -> list[list[str]]:
    """Sets of benchmarks that are chained by `min_models` shared rows. A benchmark with fewer rows is in none."""
    names = runs["benchmark"].unique().sort()
    taken = runs.select(pl.col("benchmark").rank("dense") - 1, "row").unique().to_numpy().T
    sat = csr_array((np.ones(taken.shape[1]), (taken[0], taken[1])))
    enough = (sat @ sat.T).toarray() >= min_models
    _, label = connected_components(enough, directed=False)
    return [names.filter(label == number).to_list() for number in np.unique(label[enough.diagonal()])]


def response_layout(
    runs: pl.DataFrame,
    responses: pl.LazyFrame,
    items: pl.DataFrame,
    max_cells: int,
    lower_is_better: Collection[str] = (),
) -> Layout:
    """The responses of these joined runs, with repeated runs averaged. Past `max_cells`, a sample of the items.

    Benchmarks on which lower is better are mirrored, so that a positive loading always means doing better.
    """
    runs = runs.with_columns(pl.col("row").rank("dense") - 1)
    harness = pl.col("harness")
    rows = runs.group_by("row").agg(pl.col("model").first(), pl.when(harness.n_unique() == 1).then(harness.first()))
    items = items.join(runs, on="benchmark", how="semi").select("benchmark", "item", "subset").sort("benchmark", "item")
    warnings = []
    if rows.height * items.height > max_cells:
        kept = spread_evenly(_strata(items), max(max_cells // rows.height, MIN_COLUMNS))
        warnings.append(f"To bound the work, {len(kept):,} of the {items.height:,} items were fitted.")
        items = items[kept]
    cells = (
        responses.filter(pl.col(name).is_in(items[name].unique().to_list()) for name in ("benchmark", "item"))
        .drop_nulls("score")
        .join(items.lazy().select("benchmark", "item").with_row_index("column"), on=("benchmark", "item"))
        .join(runs.lazy().select("benchmark", "run", "row"), on=("benchmark", "run"))
        .select("score", cell=pl.col("row").cast(pl.Int64) * items.height + pl.col("column"))
        .collect(engine="streaming")
    )
    if runs.select("benchmark", "row").is_duplicated().any():
        cells = cells.sort("cell", "score").group_by("cell").mean()
    values = np.full((rows.height, items.height), np.nan, np.float32)
    values.put(cells["cell"].to_numpy(), cells["score"].to_numpy())
    mirrored = items["benchmark"].is_in(list(lower_is_better)).to_numpy()
    values[:, mirrored] = 1 - values[:, mirrored]
    seen = ~np.isnan(values)
    live_rows, live_columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
    if min(len(live_rows), len(live_columns)) < MIN_COLUMNS:
        raise TooLittleData(f"Dimensions need scored responses of {MIN_COLUMNS} models on {MIN_COLUMNS} items.")
    items = items[live_columns].with_row_index("column")
    names = items["benchmark"].unique(maintain_order=True).to_list()
    subsets = items.drop_nulls("subset").filter(pl.col("subset").n_unique().over("benchmark") > 1)
    return Layout(
        "items: " + " + ".join(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"]),
        ResponseLikelihood(values).take(live_rows, live_columns),
        rows.sort("row").drop("row")[live_rows],
        items.select("benchmark", "item"),
        pl.concat([items.with_columns(subset=pl.lit(None, pl.String)), subsets]).drop("item"),
        tuple(warnings),
    )


def dense_part(scores: pl.DataFrame) -> pl.DataFrame:
    """The scores of the models with three, on the benchmarks with ten such models that differ."""
    while True:
        kept = scores.filter(
            pl.len().over("model") >= MIN_COLUMNS,
            pl.len().over("benchmark") >= _MIN_MODELS_PER_SCORE,
            pl.col("score").n_unique().over("benchmark") > 1,
        )
        if kept.height == scores.height:
            return kept
        scores = kept


def score_layout(
    scores: pl.DataFrame, benchmarks: pl.DataFrame, composites: Mapping[str, Sequence[str]], min_models: int
) -> Layout:
    """The largest linked part of scores that `dense_part` has kept."""
    if scores["model"].n_unique() < min_models:
        raise TooLittleData(
            f"Dimensions of the scores need {min_models} models that each have {MIN_COLUMNS} measured scores, "
            f"on benchmarks with {_MIN_MODELS_PER_SCORE} such models."
        )
    matrix = SparseScores.of(scores, benchmarks)
    values = np.full((len(matrix.models), matrix.benchmarks.height), np.nan)
    values[matrix.cells.model, matrix.cells.benchmark] = matrix.units.encode(matrix.cells.benchmark, matrix.cells.score)
    rows, columns = np.flatnonzero(matrix.model_group == 1), np.flatnonzero(matrix.benchmark_group == 1)
    names = matrix.benchmarks.select("benchmark")[columns]
    unlinked = matrix.benchmarks.height - names.height
    return Layout(
        "scores",
        ScoreLikelihood.of(values, matrix.units).take(rows, columns),
        matrix.models.to_frame()[rows].with_columns(harness=pl.lit(None, pl.String)),
        names,
        pl.DataFrame(
            _score_members(names["benchmark"].to_list(), composites),
            {"column": pl.UInt32, "benchmark": pl.String, "subset": pl.String},
            orient="row",
        ),
        (f"Left out as unlinked: {unlinked} of {matrix.benchmarks.height} benchmarks.",) if unlinked else (),
    )


def _score_members(names: list[str], composites: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, str, str | None]]:
    yield from ((column, name, None) for column, name in enumerate(names))
    for composite, parts in composites.items():
        for part in sorted(set(parts) & set(names)):
            yield names.index(part), composite, part
            if composite not in names:
                yield names.index(part), composite, None


def _strata(columns: pl.DataFrame) -> Indices:
    return columns["benchmark"].rank("dense").to_numpy().astype(np.intp)
