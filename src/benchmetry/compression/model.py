"""How a benchmark's items move together: with ability, and through what ability leaves unexplained."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmetry import irt
from benchmetry.compression.factors import principal_factors, similarity_factors, structure_share
from benchmetry.errors import TooLittleData
from benchmetry.irt.fitting import Estimate
from benchmetry.stats.arrays import numbers
from benchmetry.text import counted

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
ForModels = Literal["next", "known"]

MIN_RUNS, MIN_ITEMS = 5, 3
GRID_STEP = 0.1
GRID = np.arange(-60, 61) * GRID_STEP
MOST_FACTORS = 128
# The factors that a prediction keeps, and the share of the residuals' covariance that is taken from the sample. The
# next models share less with the known ones.
_PREDICTING_FACTORS = {"known": 32, "next": 16}
_SHARED_WEIGHT = {"known": 0.5, "next": 0.2}
# Of `structure_share`. On pure noise it is near 0.02, and factors only mislead the search. Public banks reached 0.08.
_AMPLE_STRUCTURE = 0.06
# A new run's departure from the curves, in units of an item's noise variance: on all items, and on similar ones.
_COMMON_DRIFT, _LOCAL_DRIFT, _DRIFT_FACTORS = 0.4, 0.4, 48
_ADAPTIVE_DRIFT_SHARE, _ADAPTIVE_DRIFT_FACTORS = 0.2, 16
# Added to p (1 - p), so that no answer is taken as certain.
_VARIANCE_FLOOR, _FLOOR_ABOVE_KNOWN = 0.1, 0.35
# The fitted curves hold this far beyond the known abilities. From there on, each has at least the given slope.
_KNOWN_MARGIN, _LEAST_OUTER_SLOPE = 0.5, 0.7
# The prior on ability: the width of the kernel around each known run, and the share that is left for runs unlike them.
_PRIOR_BANDWIDTH, _PRIOR_TAIL_SHARE = 0.3, 0.2
# The share of the items that a run must have answered to have a full score.
_COMPLETE_ENOUGH = 0.8


@dataclass(frozen=True)
class GridCurves:
    """Some items' curves, as arrays of the ability grid x those items.

    A response is `chance + spread x (loadings . z + noise)`, where z and the noise are standard normal.
    """

    log_odds: Floats
    chance: Floats
    variance: Floats
    spread: Floats
    loadings: Floats
    # The curves' slopes near the known runs and beyond them, and which of the two each ability has.
    slopes: Floats
    is_beyond: Indices

    @cached_property
    def log_miss(self) -> Floats:
        return np.log(1 - self.chance)

    @cached_property
    def information(self) -> Floats:
        return (self.slopes**2)[self.is_beyond] * self.chance * (1 - self.chance)


@dataclass(frozen=True)
class Totals:
    """Sums over every item, at each ability on the grid."""

    chance: Floats
    variance: Floats
    loadings: Floats


class ScoreModel:
    """A 2PL fit, plus factors of its residuals. Runs that share a base model or an agent share residuals too.

    With e the residuals scaled by sqrt(p (1 - p) + floor), Cov(e) is taken as a mix of their sample covariance
    and a constant diagonal. An item's own residual variance is not used: a search among items would fit its noise.

    The `next` models need not follow the curves. Their residuals get a drift as well: a Gaussian process over the
    items, with a constant and a similarity kernel. A subset must then represent every kind of item, and its mean
    residual corrects the prediction, as in a survey's difference estimator (Sarndal, Swensson and Wretman, 1992).
    """

    def __init__(self, responses: ArrayLike, for_models: ForModels = "next", fit: Estimate | None = None) -> None:
        """`fit` is the 2PL of these responses, if the caller has made it."""
        if for_models not in get_args(ForModels):
            raise ValueError(f"for_models must be 'next' or 'known', not {for_models!r}")
        self.for_models = for_models
        scores = checked_scores(responses)
        answered = np.isfinite(scores)
        used = answered.sum(axis=1) > 0
        if used.sum() < MIN_RUNS or answered.any(axis=0).sum() < MIN_ITEMS:
            found = f"{counted(int(used.sum()), 'run')} on {counted(int(answered.any(axis=0).sum()), 'item')}"
            raise TooLittleData(f"predicting from a subset needs {MIN_RUNS} runs on {MIN_ITEMS} items; found {found}")
        self.fit = irt.fit(scores) if fit is None else fit
        self.n_items: int = scores.shape[1]
        self.abilities: Floats = self.fit.ability[used]
        self.answer_rate: Floats = answered[used].mean(axis=0)
        self.expected: Floats = self.fit.predict()
        self.filled: Floats = np.where(answered, scores, self.expected)
        self.used: NDArray[np.bool_] = used
        # NaN for a run that misses too much to have a full score of its own.
        self.full_scores: Floats = np.where(answered.mean(axis=1) >= _COMPLETE_ENOUGH, self.filled.mean(axis=1), np.nan)

        variance = self.expected * (1 - self.expected)
        # Partial credit varies less than pass or fail does, by E[y (1 - y)].
        softness = np.nansum(scores * (1 - scores), axis=0) / ((variance * answered).sum(axis=0) + 0.5)
        self._dispersion: Floats = np.clip(1 - softness, 0.1, 1)
        residuals = ((self.filled - self.expected) / np.sqrt(self._dispersion * (variance + _VARIANCE_FLOOR)))[used]
        # Each run counts equally, or a few erratic ones would make the factors.
        sizes = np.maximum((residuals**2).mean(axis=1, keepdims=True), 1e-9)
        residuals *= np.sqrt(sizes.mean() / sizes)
        self.factor_weight: float = min(1.0, structure_share(residuals) / _AMPLE_STRUCTURE)
        weight = self.factor_weight * _SHARED_WEIGHT[for_models]
        self._factors: Floats = np.sqrt(weight) * principal_factors(residuals, MOST_FACTORS)
        self._drift = np.zeros((self.n_items, 0))
        if for_models == "next":
            local = np.sqrt(_LOCAL_DRIFT) * similarity_factors(self.filled[used], _DRIFT_FACTORS)
            self._drift = np.c_[local, np.full(self.n_items, np.sqrt(_COMMON_DRIFT))]
        self._residual_variance = max(float((residuals**2).sum() / answered.sum()), 0.05)
        self._keep_factors(_PREDICTING_FACTORS[for_models])

    def _keep_factors(self, most: int) -> None:
        kept = self._factors[:, -most:]
        self._noise: float = self._residual_variance - float((kept**2).sum()) / self.n_items
        self.noise_share: float = self._noise / self._residual_variance
        self._loadings: Floats = np.c_[kept / np.sqrt(self._noise), self._drift]

    def detailed(self) -> "ScoreModel":
        """With every factor. The weak ones help to choose a fixed subset, but only slow a prediction down."""
        return self._with(MOST_FACTORS, self._drift)

    @cached_property
    def adaptive(self) -> "ScoreModel":
        """With less drift. An adaptive test follows a run to its own level, so it has less to guard against."""
        drift = np.sqrt(_ADAPTIVE_DRIFT_SHARE) * self._drift[:, -_ADAPTIVE_DRIFT_FACTORS - 1 :]
        return self._with(_PREDICTING_FACTORS[self.for_models], drift)

    def _with(self, n_factors: int, drift: Floats) -> "ScoreModel":
        model = copy(self)
        vars(model).pop("totals", None)
        model._drift = drift
        model._keep_factors(n_factors)
        return model

    @cached_property
    def known_range(self) -> tuple[float, float]:
        """The lowest and the highest full score among the known runs."""
        scores = self.filled[self.used].mean(axis=1)
        return float(scores.min()), float(scores.max())

    def beyond_known(self, score: Floats) -> Floats:
        """How far each full score lies outside `known_range`; 0 inside it."""
        return np.abs(score - np.clip(score, *self.known_range))

    @cached_property
    def log_prior(self) -> Floats:
        """Mostly the known runs' abilities, smoothed; the heavy-tailed rest lets a new run lie beyond them all."""
        known = np.exp(-(((GRID[:, None] - self.abilities.clip(-5, 5)) / _PRIOR_BANDWIDTH) ** 2) / 2).sum(axis=1)
        wide = (1 + (GRID / 3) ** 2) ** -2.5
        return np.log((1 - _PRIOR_TAIL_SHARE) * known / known.sum() + _PRIOR_TAIL_SHARE * wide / wide.sum())

    def panel(self, items: Indices) -> GridCurves:
        """Beyond the known runs every curve rises, so that a far better run is never predicted to be like them."""
        slope, intercept = self.fit.items.discrimination[items], self.fit.items.intercept[items]
        slopes = np.array([slope, np.maximum(slope, _LEAST_OUTER_SLOPE)])
        logits = self._grid_parts @ slopes
        logits += intercept
        chance = 1 / (1 + np.exp(-logits.clip(-20, 20, out=logits)))
        variance = ((1 - chance) * chance + self._variance_floor[:, None]) * (self._noise * self._dispersion[items])
        is_beyond = (self._grid_parts[:, 1] != 0).astype(np.intp)
        return GridCurves(logits, chance, variance, np.sqrt(variance), self._loadings[items], slopes, is_beyond)

    @cached_property
    def totals(self) -> Totals:
        sums = Totals(np.zeros(len(GRID)), np.zeros(len(GRID)), np.zeros((len(GRID), self._loadings.shape[1])))
        for panel in map(self.panel, np.array_split(np.arange(self.n_items), 1 + self.n_items // 500)):
            sums.chance[:] += panel.chance.sum(axis=1)
            sums.variance[:] += panel.variance.sum(axis=1)
            sums.loadings[:] += panel.spread @ panel.loadings
        return sums

    @cached_property
    def _grid_parts(self) -> Floats:
        """Each ability as its part near the known runs, and its part beyond them."""
        inner = GRID.clip(self.abilities.min() - _KNOWN_MARGIN, self.abilities.max() + _KNOWN_MARGIN)
        return np.c_[inner, GRID - inner]

    @cached_property
    def _variance_floor(self) -> Floats:
        """An item that the known runs all pass, or all fail, is less settled for a next model that is above them."""
        top = _FLOOR_ABOVE_KNOWN if self.for_models == "next" else _VARIANCE_FLOOR
        return np.interp(
            GRID, [np.quantile(self.abilities, 0.9), self.abilities.max() + _KNOWN_MARGIN], [_VARIANCE_FLOOR, top]
        )


def checked_scores(responses: ArrayLike, n_items: int | None = None) -> Floats:
    scores = np.asarray(numbers(responses, "responses"), float)
    if scores.ndim != 2 or n_items not in (None, scores.shape[1]):
        wanted = "items" if n_items is None else counted(n_items, "item")
        raise ValueError(f"responses must be an array of runs x {wanted}, not of shape {scores.shape}")
    if (scores < 0).any() or (scores > 1).any():
        raise ValueError("responses must be scores from 0 to 1, with NaN for missing")
    return scores
