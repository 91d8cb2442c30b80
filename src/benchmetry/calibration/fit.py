"""A fit of the reference's scores. It holds all that it takes to estimate any model's, and is stored as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from benchmetry.calibration import frames
from benchmetry.calibration.adjustments import Evidence, Posterior, level_prior
from benchmetry.calibration.curves import CurveFit, Curves, fit_curves
from benchmetry.calibration.default import DefaultMethod
from benchmetry.calibration.frames import Rows
from benchmetry.calibration.gaps import gaps
from benchmetry.calibration.matrix import BenchmarkFacts, ScoreMatrix
from benchmetry.calibration.multivariate import fit_mappings
from benchmetry.calibration.pairs import CurveThresholds
from benchmetry.calibration.selection import fitted_models
from benchmetry.calibration.strict import StrictMethod, strict_estimates
from benchmetry.irt.overall.fitting import MatrixFit, fit_matrix, with_level_prior
from benchmetry.irt.overall.matrix import SparseScores
from benchmetry.irt.overall.scale import Scale
from benchmetry.stats.arrays import Array

_BATCH_CELLS = 500_000
_ENOUGH_OWN_SCORES = 200
"""With this many scores, own benchmarks' intervals are learned from their own errors alone."""


@dataclass(frozen=True)
class Options:
    strict: bool = False
    multivariate: bool = True
    thresholds: CurveThresholds = field(default_factory=CurveThresholds)

    @classmethod
    def of(cls, *, strict: bool = False, multivariate: bool = True, **thresholds: float) -> Self:
        return cls(strict, multivariate, CurveThresholds(**thresholds))  # type: ignore[arg-type]


@dataclass(frozen=True)
class ScoreFit:
    """`abilities` are the fitted models'. Further scores of such a model change its estimates, but not its ability."""

    options: Options
    abilities: dict[str, float]
    curves: Curves
    default: DefaultMethod
    strict: StrictMethod | None

    def to_json(self) -> str:
        return _json_codec().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "ScoreFit":
        return _json_codec().validate_json(text)

    @property
    def scale(self) -> Scale:
        return self.default.scale

    def place(self, scores: SparseScores) -> "Placement":
        return Placement(self, fit_matrix(scores, [self.scale]))

    def place_in_batches(self, scores: SparseScores) -> Iterator["Placement"]:
        """Whole released models at a time, to bound the memory of their estimates."""
        size = max(_BATCH_CELLS // len(self.scale.benchmarks), 1)
        batch = (np.bincount(scores.released_model).cumsum() // size)[scores.released_model]
        return (self.place(scores.of_models(batch == number)) for number in np.unique(batch))


@cache
def _json_codec() -> TypeAdapter[ScoreFit]:
    return TypeAdapter(ScoreFit)


@dataclass(frozen=True)
class Placement:
    """Some models on a fit, which they do not change."""

    fit: ScoreFit
    placed: MatrixFit

    @cached_property
    def matrix(self) -> ScoreMatrix:
        return ScoreMatrix.of(self.placed.matrix, self.fit.curves.facts)

    @cached_property
    def posterior(self) -> Posterior:
        evidence = Evidence.of(self.placed, self.fit.scale, _abilities(self.placed, self.fit.abilities))
        return self.fit.default.adjustments.given(evidence, self.fit.scale)

    def rows(self, wanted: Array | bool = True) -> Rows:
        """`wanted` marks cells of `matrix`, and broadcasts."""
        fit, matrix, wanted = self.fit, self.matrix, np.broadcast_to(wanted, self.matrix.values.shape)
        suspects, reasons = fit.curves.suspects(matrix), gaps(matrix)
        trusted = matrix.measured & ~suspects.cells
        row, column = np.nonzero(wanted & ~matrix.measured & (reasons == 0))
        if fit.strict:
            draft, sources = strict_estimates(fit.curves, fit.strict.mappings, matrix, trusted, (row, column))
        else:
            draft, sources = fit.default.estimate(self.posterior, matrix, (row, column))
        cells = frames.estimate_frame(matrix, draft, (fit.strict or fit.default).errors, sources)
        cells = cells.hstack(frames.best_curves(fit.curves, matrix, trusted, draft.cells, strict=bool(fit.strict)))
        return Rows(
            pl.concat([cells, frames.measured_frame(matrix, wanted)], how="diagonal"),
            sources,
            frames.empty_frame(matrix, wanted, draft, reasons),
            suspects.rows.filter(wanted[suspects.cells]),
        )

    def rows_of(self, model: str) -> Rows:
        return Rows.joined([self.rows((self.matrix.models == model).to_numpy()[:, None])])


def _abilities(placed: MatrixFit, fixed: dict[str, float]) -> Array:
    return np.array(list(map(fixed.get, placed.matrix.models, placed.parameters.ability)))


@dataclass(frozen=True)
class Fitting:
    """The making of a `ScoreFit`. With a `reference`, only the `own` benchmarks get new curves."""

    scores: SparseScores
    options: Options
    reference: ScoreFit | None = None
    own: frozenset[str] = frozenset()

    @cached_property
    def scale(self) -> Scale:
        held = [self.reference.scale.without(self.own)] if self.reference else []
        first = fit_matrix(self.scores, held)
        return with_level_prior(first, *level_prior(first)).scale

    @cached_property
    def is_fitted(self) -> Array:
        return fitted_models(self.scores)

    @cached_property
    def placed(self) -> MatrixFit:
        return fit_matrix(self.scores.of_models(self.is_fitted), [self.scale])

    @cached_property
    def matrix(self) -> ScoreMatrix:
        return ScoreMatrix.of(self.placed.matrix, BenchmarkFacts.of(self.scores, self.scale.units))

    @cached_property
    def is_new(self) -> Array:
        return np.array([self.reference is None or name in self.own for name in self.scale.benchmarks])

    @cached_property
    def curve_fit(self) -> CurveFit:
        return fit_curves(self.matrix, self.options.thresholds, self.is_new)

    @cached_property
    def mappings(self) -> Array:
        trusted = self.matrix.measured & ~self.curve_fit.curves.suspects(self.matrix).cells
        found = fit_mappings(self.matrix, trusted, self.options.thresholds)
        return found[self.is_new[found["target"]] | self.is_new[found["sources"]].any(1)]

    @cached_property
    def strict(self) -> StrictMethod:
        mappings = self.mappings if self.options.multivariate else self.mappings[:0]
        return StrictMethod.fit(self.matrix, self.options.thresholds, mappings)

    @cached_property
    def fit(self) -> ScoreFit:
        ability = _abilities(self.placed, self.reference.abilities if self.reference else {})
        tested = self.is_new | (self.matrix.measured[:, self.is_new].sum() < _ENOUGH_OWN_SCORES)
        curves = self.curve_fit.curves
        if self.reference:
            kept, column = self.reference.curves.table.copy(), self.scale.shared_with(self.reference.scale)[0]
            kept["source"], kept["target"] = column[kept["source"]], column[kept["target"]]
            kept = kept[~(self.is_new[kept["source"]] | self.is_new[kept["target"]])]
            curves = replace(curves, table=np.r_[kept, curves.table])
        return ScoreFit(
            self.options,
            dict(zip(self.matrix.models, ability.tolist(), strict=True)),
            curves,
            DefaultMethod.fit(self.placed, self.matrix, ability, tested),
            self.strict if self.options.strict else None,
        )

    def rows(self) -> Rows:
        """Of all the models, whether or not the fit learned from them."""
        others = () if self.is_fitted.all() else self.fit.place_in_batches(self.scores.of_models(~self.is_fitted))
        return Rows.joined(each.rows() for each in chain([Placement(self.fit, self.placed)], others))
