"""The score matrix as a list of cells, on a scale where more is better and noise is about even."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from benchmetry.stats.arrays import StoredArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
# A positive rating that spans this ratio, such as a time horizon, grows by factors and is modelled in logs.
_LOG_RATIO = 20
# A percent curve's steepest slope on the working scale. Ratings take it too, so that one noise prior suits both.
RATING_SLOPE = 0.5
# A rating with one value shows no spread, and is given this share of its size.
_LONE_SPREAD = 0.1
# Its exponential can still be squared without an overflow.
_LARGEST_LOG = 300
MAKER = "maker"
_MODEL_FACTS = {
    **dict.fromkeys(("canonical", "developer", "released", "modalities"), pl.String),
    **dict.fromkeys(("effort_level", "parameters", "reasoning", "open_weights", "published_index"), pl.Float64),
}
_SCORE_FACTS = {"unit": "percent", "measured_by": None, "harness": None}
_BENCHMARK_FACTS = {
    "higher_is_better": pl.Boolean,
    "chance": pl.Float64,
    "ceiling": pl.Float64,
    "capability": pl.String,
    "suite": pl.String,
    "agentic": pl.Boolean,
    "modality": pl.String,
    "open_to_specialists": pl.Boolean,
    "scale_min": pl.Float64,
    "scale_max": pl.Float64,
}


@dataclass(frozen=True)
class Units:
    """Each benchmark's working scale: 2 arcsin sqrt(share) for a percent, and standard scores for a rating.

    A percent benchmark's curve rises from the share `floor` to the share `ceiling`.
    """

    percent: StoredArray
    sign: StoredArray
    floor: StoredArray
    ceiling: StoredArray
    logged: StoredArray
    lowest: StoredArray
    centre: StoredArray
    spread: StoredArray

    @classmethod
    def of(cls, benchmarks: pl.DataFrame, column: Indices, score: Floats) -> "Units":
        count = np.bincount(column, minlength=benchmarks.height).clip(1)
        lowest, highest = np.full(len(count), np.inf), np.full(len(count), -np.inf)
        np.minimum.at(lowest, column, score)
        np.maximum.at(highest, column, score)
        percent, higher = (benchmarks["unit"] == "percent").to_numpy(), benchmarks["higher_is_better"].to_numpy()
        logged = ~percent & (lowest > 0) & (highest > _LOG_RATIO * lowest)
        value = np.log(score, out=score.copy(), where=logged[column])
        centre = np.bincount(column, value, len(count)) / count
        spread = np.sqrt(np.bincount(column, (value - centre[column]) ** 2, len(count)) / count)
        spread = np.where(highest > lowest, spread, np.maximum(_LONE_SPREAD * np.abs(centre), 1e-9))
        chance, ceiling = (benchmarks[name].to_numpy() / 100 for name in ("chance", "ceiling"))
        floor = np.where(higher, chance, 1 - chance)
        floor = np.where(percent & (floor < 1), floor, 0)
        # A measured score above a declared ceiling disproves it.
        ceiling = np.where(percent & higher & (100 * ceiling >= highest) & (ceiling > floor), ceiling, 1)
        return cls(percent, np.where(higher, 1.0, -1), floor, ceiling, logged, lowest, centre, spread)

    def updated(self, columns: Indices, other: "Units", others: Indices) -> "Units":
        """With the `others` of another scale at these columns."""
        arrays = {field.name: getattr(self, field.name).copy() for field in fields(self)}
        for name, values in arrays.items():
            values[columns] = getattr(other, name)[others]
        return Units(**arrays)

    def encode(self, column: Indices, score: Floats) -> Floats:
        share = np.clip(0.5 + self.sign[column] * (score / 100 - 0.5), 0, 1)
        value = np.log(np.maximum(score, self.lowest[column] / 10), out=score.copy(), where=self.logged[column])
        standard = self.sign[column] * (value - self.centre[column]) / self.spread[column]
        return np.where(self.percent[column], 2 * np.arcsin(np.sqrt(share)), RATING_SLOPE * standard)

    def decode(self, column: Indices, value: Floats) -> Floats:
        rating = self.centre[column] + self.sign[column] * self.spread[column] * value / RATING_SLOPE
        np.exp(np.minimum(rating, _LARGEST_LOG), out=rating, where=self.logged[column])
        share = np.sin(value.clip(0, np.pi) / 2) ** 2
        return np.where(self.percent[column], 50 + self.sign[column] * (100 * share - 50), rating)

    def curve(self, column: Indices, logit: Floats) -> tuple[Floats, Floats]:
        """The expected value on the working scale, and its derivative by the logit."""
        floor, percent = self.floor[column], self.percent[column]
        above, span = expit(np.clip(logit, -25, 25)), self.ceiling[column] - floor
        share = floor + span * above
        value = np.where(percent, 2 * np.arcsin(np.sqrt(share)), RATING_SLOPE * logit)
        return value, np.where(percent, span * above * (1 - above) / np.sqrt(share * (1 - share)), RATING_SLOPE)

    def logit(self, column: Indices, value: Floats, margin: float) -> Floats:
        """The inverse of `curve`. A percent score is first moved to within `margin` of the curve's range."""
        above = (np.sin(value / 2) ** 2 - self.floor[column]) / (self.ceiling - self.floor)[column]
        above = above.clip(margin, 1 - margin)
        return np.where(self.percent[column], np.log(above / (1 - above)), value / RATING_SLOPE)


@dataclass(frozen=True)
class PlacedScores:
    """Scores by position, in the order of models and then benchmarks. A skill is one model in one capability."""

    model: Indices
    benchmark: Indices
    skill: Indices
    score: Floats
    by_maker: NDArray[np.bool_]


@dataclass(frozen=True)
class SparseScores:
    """`skills` has the model's position and the capability, which is null for benchmarks that declare none.

    `variants` has each model's `canonical` name and `effort_level`. Variants of one released model are linked.
    """

    variants: pl.DataFrame
    benchmarks: pl.DataFrame
    skills: pl.DataFrame
    cells: PlacedScores
    scores: pl.DataFrame
    """The given rows, in the order of `cells`."""

    @classmethod
    def of(
        cls, scores: pl.DataFrame, benchmarks: pl.DataFrame | None, models: pl.DataFrame | None = None
    ) -> "SparseScores":
        """The frames are shaped like the tables of those names. What is not described takes its default."""
        scores = scores.with_columns(
            pl.lit(usual, pl.String).alias(name) for name, usual in _SCORE_FACTS.items() if name not in scores.columns
        )
        units = scores.group_by("benchmark").agg(pl.col("unit").first()).sort("benchmark")
        benchmarks = _described(units, benchmarks, _BENCHMARK_FACTS)
        variants = _described(scores.select(pl.col("model").unique().sort()), models, _MODEL_FACTS)
        by_maker = pl.col("measured_by").eq_missing(MAKER)
        placed = (
            scores.with_columns(pl.col("score").cast(pl.Float64), by_maker=by_maker)
            .join(variants.select("model").with_row_index("row"), on="model")
            .join(benchmarks.select("benchmark", "capability").with_row_index("column"), on="benchmark")
        )
        skills = placed.select("row", "capability").unique().sort("row", "capability")
        placed = placed.join(skills.with_row_index("skill"), on=skills.columns, nulls_equal=True).sort("row", "column")
        row, column, skill = (placed[name].to_numpy().astype(np.intp) for name in ("row", "column", "skill"))
        return cls(
            variants.with_columns(canonical=pl.coalesce("canonical", "model")),
            benchmarks.with_columns(pl.col("higher_is_better").fill_null(True)),
            skills,
            PlacedScores(row, column, skill, placed["score"].to_numpy(), placed["by_maker"].to_numpy()),
            placed.select(scores.columns),
        )

    def of_models(self, kept: NDArray[np.bool_]) -> "SparseScores":
        return (
            self
            if kept.all()
            else SparseScores.of(self.scores.filter(kept[self.cells.model]), self.benchmarks, self.variants)
        )

    def of_family(self, model: str) -> "SparseScores":
        """The variants of this model's released model."""
        return self.of_models(self.released_model == self.released_model[self.models.index_of(model)])

    @property
    def models(self) -> pl.Series:
        return self.variants["model"]

    @cached_property
    def units(self) -> Units:
        return Units.of(self.benchmarks, self.cells.benchmark, self.cells.score)

    @cached_property
    def released_model(self) -> Indices:
        return self.variants["canonical"].rank("dense").to_numpy().astype(np.intp) - 1

    @cached_property
    def skill_model(self) -> Indices:
        return self.skills["row"].to_numpy().astype(np.intp)

    @cached_property
    def _groups(self) -> Indices:
        """The connected component of each released model, then of each benchmark, from 1 by falling size."""
        first, second = self.released_model[self.cells.model], self.cells.benchmark + self.released_model.max() + 1
        graph = coo_array((np.ones(len(first)), (first, second)), (second.max() + 1,) * 2)
        label = connected_components(graph, directed=False)[1]
        return np.argsort(np.argsort(-np.bincount(label[first]), kind="stable"))[label] + 1

    @property
    def model_group(self) -> Indices:
        return self._groups[self.released_model]

    @property
    def benchmark_group(self) -> Indices:
        return self._groups[-self.benchmarks.height :]


def _described(
    names: pl.DataFrame, described: pl.DataFrame | None, facts: dict[str, type[pl.DataType]]
) -> pl.DataFrame:
    key = names.columns[0]
    known = pl.DataFrame(schema={key: pl.String, **facts})
    if described is not None and described.height:
        stated = {name: dtype for name, dtype in known.schema.items() if name in described.columns}
        known = pl.concat([known, described.select(*stated).cast(stated).unique()], how="diagonal")  # type: ignore[arg-type]
    return names.join(known, on=key, how="left", maintain_order="left")
