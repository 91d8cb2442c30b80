"""The likelihood of responses, or of scores, as a function of a factor model's logits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from benchmetry.irt.overall.matrix import RATING_SLOPE, Floats, Indices, Units

# Models x columns arrays, in single precision for speed.
Singles = NDArray[np.float32]
# Student errors keep one odd score from making a dimension. Each benchmark's noise is shrunk, with the weight of a few
# scores, towards a share of its variance.
_TAIL_DEGREES, _PRIOR_COUNT = 5, 3
_PRIOR_NOISE_SHARE = 0.2


class Derivatives(NamedTuple):
    """The log likelihood's first and (negated) second derivative in each cell's logit, and each column's noise."""

    first: Singles
    second: Singles
    noise: Floats | None = None


@dataclass(frozen=True)
class ResponseLikelihood:
    """Credit from 0 to 1, NaN where missing. Partial credit is a fractional success."""

    values: Singles

    @cached_property
    def observed(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @cached_property
    def _filled(self) -> Singles:
        return np.nan_to_num(self.values)

    def take(self, rows: Indices, columns: Indices) -> Self:
        return replace(self, values=self.values[np.ix_(rows, columns)])

    def keeping(self, cells: NDArray[np.bool_]) -> Self:
        return replace(self, values=np.where(cells, self.values, np.float32("nan")))

    def first_intercepts(self) -> Floats:
        return logit((self._filled.sum(axis=0, dtype=float) + 0.5) / (self.observed.sum(axis=0) + 1))

    def derivatives(self, mean: Singles, variance: Singles, noise: Floats | None) -> Derivatives:
        """Overwrites its arguments: on a large bank, fresh arrays cost more than the arithmetic."""
        chance, damping = _averaged_logistic(mean, variance)
        first = self._filled - chance
        damping *= chance
        damping *= np.subtract(1, chance, out=chance)
        first *= self.observed
        damping *= self.observed
        return Derivatives(first, damping)

    def losses(self, mean: Singles, variance: Singles) -> Floats:
        """Each row's summed log loss."""
        chance = np.clip(_averaged_logistic(mean, variance)[0], 1e-6, 1 - 1e-6)
        return -np.nansum(self.values * np.log(chance) + (1 - self.values) * np.log1p(-chance), axis=1, dtype=float)

    def unique_variance(self, derivatives: Derivatives) -> Floats:
        """Each column's own variance on the logit scale: that of the logistic distribution."""
        return np.full(self.values.shape[1], np.pi**2 / 3)


@dataclass(frozen=True)
class ScoreLikelihood(ResponseLikelihood):
    """Scores on the working scale of `units`, whose curves keep floors and ceilings from posing as dimensions.

    A column's logit is `centre` + `scale` x the factor model's value, so that one prior suits all columns.
    """

    units: Units
    columns: Indices
    centre: Floats
    scale: Floats
    variance: Floats

    @classmethod
    def of(cls, values: Floats, units: Units) -> "ScoreLikelihood":
        above_chance = (np.sin(values / 2) ** 2 - units.floor) / (units.ceiling - units.floor)
        logits = np.where(units.percent, logit(np.clip(above_chance, 0.005, 0.995)), values / RATING_SLOPE)
        centre, scale = np.nanmean(logits, axis=0), np.maximum(np.nanstd(logits, axis=0), 0.01)
        variance = np.maximum(np.nanvar(values, axis=0), 1e-6)
        return cls(values.astype(np.float32), units, np.arange(len(centre)), centre, scale, variance)

    @cached_property
    def _cells(self) -> tuple[Indices, Indices, Indices]:
        cells = np.flatnonzero(self.observed)
        return cells, *np.divmod(cells, self.values.shape[1])

    def take(self, rows: Indices, columns: Indices) -> Self:
        return replace(super().take(rows, columns), columns=self.columns[columns])

    def first_intercepts(self) -> Floats:
        return np.zeros(len(self.columns))

    def _residuals(self, mean: Singles) -> tuple[Floats, Floats]:
        cells, _, column = self._cells
        benchmark = self.columns[column]
        scale = self.scale[benchmark]
        expected, gradient = self.units.curve(benchmark, self.centre[benchmark] + scale * mean.take(cells))
        return self.values.take(cells) - expected, gradient * scale

    def derivatives(self, mean: Singles, variance: Singles, noise: Floats | None) -> Derivatives:
        """Student t errors, with one step of each column's noise towards its own estimate."""
        (cells, _, column), size = self._cells, len(self.columns)
        prior = _PRIOR_NOISE_SHARE * self.variance[self.columns]
        residual, gradient = self._residuals(mean)
        squares = residual**2 + gradient**2 * variance.take(cells)
        noise = self.variance[self.columns] if noise is None else noise
        trust = (_TAIL_DEGREES + 1) / (_TAIL_DEGREES + squares / noise[column])
        total = np.bincount(column, trust * squares, size) + _PRIOR_COUNT * prior
        noise = total / (np.bincount(column, minlength=size) + _PRIOR_COUNT)
        precision = trust / noise[column]
        first, second = np.zeros_like(mean), np.zeros_like(mean)
        first.put(cells, precision * gradient * residual)
        second.put(cells, precision * gradient**2)
        return Derivatives(first, second, noise)

    def losses(self, mean: Singles, variance: Singles) -> Floats:
        """Each row's summed absolute error, in its benchmarks' standard deviations."""
        _, row, column = self._cells
        errors = np.abs(self._residuals(mean)[0]) / np.sqrt(self.variance[self.columns[column]])
        return np.bincount(row, errors, len(self.values)).astype(float)

    def unique_variance(self, derivatives: Derivatives) -> Floats:
        return (self.observed.sum(axis=0) + 1) / (derivatives.second.sum(axis=0, dtype=float) + 1)


def _averaged_logistic(mean: Singles, variance: Singles) -> tuple[Singles, Singles]:
    """E logistic(Normal(mean, variance)) ~ logistic(k mean), with k = (1 + pi variance / 8)^-1/2 (MacKay, 1992)."""
    variance *= np.float32(np.pi / 8)
    variance += 1
    damping = np.reciprocal(np.sqrt(variance, out=variance), out=variance)
    mean *= damping
    mean *= 0.5
    np.tanh(mean, out=mean)
    mean *= 0.5
    mean += 0.5
    return mean, damping
