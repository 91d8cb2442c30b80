"""90% intervals and tiers, from the errors that the same method made on scores that it had not seen."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from benchmetry.calibration.matrix import BenchmarkFacts, Cells, ScoreMatrix
from benchmetry.conventions import TIERS, TOLERANCES
from benchmetry.stats.arrays import Array, StoredArray

LEVEL = 0.9
NOMINAL_REACH = 2.0
"""Before its errors are seen, a method's interval reaches this many of its own standard deviations."""
_TAIL = 4
"""The degrees of freedom of the errors' Student t."""
_RIDGE, _LEAST_FEATURE_SD = 30.0, 0.1
"""The features overlap, so their slopes are shrunk. One that hardly varies is not scaled up to look as if it did."""
_LEAST_TRIALS, _LEAST_TIER_CELLS = 20, 40
"""With fewer left-out scores, a 90% quantile or a tier's record would rest on one or two misses."""
_CAUTIOUS_FACTOR = 1.75
"""With too few errors to learn from, an interval is at least this many times its nominal width."""
_WIDEST_IN_TIER = 1.15
"""Half of an interval is at most this many times its tier's tolerance."""
_RARITY_POWER, _MOST_ALLOWANCE = 0.35, 1.3
"""Hidden scores cannot test this allowance for real gaps, so it is weak and capped. See `ErrorModel`."""


@dataclass(frozen=True)
class Draft:
    """Point estimates before they get intervals. The last axis has an entry per cell.

    `value` and the nominal `reach` below and above it are on the working scale. `beyond` is how far the model lies
    outside those that were measured, and `propensity` is how usual it is to measure such a model on the benchmark.
    `lowered` is how far the value was lowered by assumption alone; its interval reaches at least that far up.
    """

    row: Array
    column: Array
    value: Array
    reach: Array
    beyond: Array
    extrapolated: Array
    propensity: Array
    error_features: Array
    lowered: Array

    @classmethod
    def of(cls, matrix: ScoreMatrix, cells: Cells, value: Array, reach: Array, beyond: Array, *features: Array) -> Self:
        """A cell that is measured is taken to have been left out."""
        facts, (row, column), own = matrix.facts, cells, matrix.measured[cells]
        n_scores = np.maximum(matrix.measured.sum(1)[row] - own, 1)
        given = facts.shared_counts * ~np.eye(len(facts.names), dtype=bool) / (facts.n_models[:, None] + 3)
        score = facts.score(column, value)
        common = (
            np.log(reach.mean(0)),
            np.log(n_scores),
            np.log(facts.n_models[column]),
            np.log1p(beyond),
            matrix.n_same_capability[cells] > own,
        )
        extrapolated = (beyond > 0) | (score < facts.lowest[column]) | (score > facts.highest[column])
        propensity = (matrix.measured @ given)[cells] / n_scores + 0.01
        error_features = np.array([*common, *features])
        return cls(row, column, value, reach, beyond, extrapolated, propensity, error_features, np.zeros(len(row)))

    @classmethod
    def joined(cls, drafts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(one, field.name) for one in drafts], axis=-1) for field in fields(cls)))

    @property
    def cells(self) -> Cells:
        return self.row, self.column


@dataclass(frozen=True)
class ErrorModel:
    """On the working scale, error = the nominal reach on its side x exp(features . slopes) x e.

    The slopes are a ridge fit of the Student t likelihood, and the interval takes the conformal quantile of |e|.
    Its level is raised by one standard error of the coverage, clustered by released model, whose errors move together.
    See Lei et al. (2018), Distribution-free predictive inference for regression.

    Scores are not missing at random: a cell that is seldom measured for such a model is harder than hidden ones show.
    Its reach is multiplied by (the hidden cells' median propensity / its own) ^ 0.35, between 1 and 1.3.
    """

    slopes: StoredArray
    tested: StoredArray
    """Two rows: the range of each feature in the trials."""
    factor: float
    usual_propensity: float = 0.0
    cutoffs: tuple[float, ...] = (0.0,) * len(TOLERANCES)
    """The largest half-width of each tier, in points."""
    furthest: float = 0.0
    """No tier reaches further beyond the measured models than this."""

    @classmethod
    def untested(cls, n_features: int, worst_miss: float = 0) -> Self:
        return cls(np.zeros(n_features), np.zeros((2, n_features)), float(max(worst_miss, _CAUTIOUS_FACTOR)))

    @classmethod
    def fit(cls, trials: Draft, matrix: ScoreMatrix) -> Self:
        """`trials` are estimates of cells that `matrix` has measured, each made without that score."""
        features, family = trials.error_features.T, matrix.family[trials.row]
        error = matrix.z[trials.cells] - trials.value
        miss = np.abs(error) / np.where(error < 0, *trials.reach)
        if len(np.unique(family)) < _LEAST_TRIALS / 2 or len(miss) < _LEAST_TRIALS:
            return cls.untested(features.shape[1], miss.max(initial=0))
        centre, spread = features.mean(0), np.maximum(features.std(0), _LEAST_FEATURE_SD)
        slopes = _fit_log_scale((features - centre) / spread, miss) / spread
        model = cls(slopes, np.array([features.min(0), features.max(0)]), 1, float(np.median(trials.propensity)))
        model = replace(model, factor=_conformal_quantile(miss / model._scale(trials), family))

        score, _, _, half = model._intervals(trials, matrix.facts)
        points = np.abs(matrix.values[trials.cells] - score) / matrix.facts.point[trials.column]
        left, cutoffs = np.ones(len(miss), bool), []
        for tier, tolerance in enumerate(TOLERANCES):
            eligible = left & ~(trials.extrapolated & (tier == 0))
            cutoffs.append(_cutoff(half[eligible], points[eligible] <= tolerance, _WIDEST_IN_TIER * tolerance))
            left &= ~(eligible & (half < cutoffs[-1]))
        # Real gaps lie further out than hidden scores do, so a tier stops where its record thins out.
        furthest = np.sort(np.r_[np.zeros(_LEAST_TRIALS), trials.beyond[~left]])[-_LEAST_TRIALS]
        return replace(model, cutoffs=tuple(cutoffs), furthest=float(furthest))

    def apply(self, draft: Draft, facts: BenchmarkFacts) -> tuple[Array, Array, Array, Array]:
        """Each estimate, the ends of its interval, and its index into `TIERS`."""
        score, lo, hi, half = self._intervals(draft, facts)
        earned = (half < np.array(self.cutoffs)[:, None]) & (draft.beyond <= self.furthest)
        # Hidden scores never lie as far out as some real gaps do, so their record cannot back the tightest tier.
        earned[0] &= ~draft.extrapolated
        return score, lo, hi, np.where(earned.any(0), earned.argmax(0), TIERS.index("low"))

    def _intervals(self, draft: Draft, facts: BenchmarkFacts) -> tuple[Array, Array, Array, Array]:
        below, above = draft.reach * self.factor * self._scale(draft)
        above = np.maximum(above, draft.lowered)
        score, *ends = (facts.score(draft.column, draft.value + shift) for shift in (0, -below, above))
        lo, hi = np.sort(ends, axis=0)
        return score, lo, hi, (hi - lo) / 2 / facts.point[draft.column]

    def _scale(self, draft: Draft) -> Array:
        # Beyond the range that was tested, a feature may widen an interval but never narrow it.
        features = draft.error_features.T
        scale = np.maximum(features @ self.slopes, features.clip(*self.tested) @ self.slopes)
        return np.exp(scale) * ((self.usual_propensity / draft.propensity) ** _RARITY_POWER).clip(1, _MOST_ALLOWANCE)


def _fit_log_scale(features: Array, miss: Array) -> Array:
    """The slopes, by Fisher scoring. The intercept is hardly penalised."""
    design, ridge = np.c_[np.ones(len(miss)), features], np.r_[1.0, np.full(features.shape[1], _RIDGE)]
    step = np.linalg.inv(design.T @ design * 2 * _TAIL / (_TAIL + 3) + np.diag(ridge))
    beta = np.zeros(design.shape[1])
    for _ in range(20):
        squared = (miss**2 + 1e-4) * np.exp(-2 * design @ beta)
        beta += step @ (design.T @ ((_TAIL + 1) * squared / (_TAIL + squared) - 1) - ridge * beta)
    return beta[1:]


def _conformal_quantile(size: Array, family: Array) -> float:
    held = size <= np.quantile(size, LEVEL)
    by_family = np.bincount(family, held - held.mean())
    standard_error = np.sqrt(max(float(by_family @ by_family), LEVEL * (1 - LEVEL) * len(held))) / len(held)
    return float(np.quantile(size, min(LEVEL + standard_error, 1)))


def _cutoff(half: Array, kept: Array, widest: float) -> float:
    """The largest half-width under which the trials were within the tolerance, with a standard error to spare."""
    order = np.argsort(half, kind="stable")[: np.sum(half < widest)]
    count = np.arange(1, len(order) + 1)
    holds = np.cumsum(kept[order]) / count >= LEVEL + np.sqrt(LEVEL * (1 - LEVEL) / count)
    return float(np.r_[half[order][1:], widest][: len(order)][holds & (count >= _LEAST_TIER_CELLS)].max(initial=0))
