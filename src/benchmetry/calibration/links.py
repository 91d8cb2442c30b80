"""Between a benchmark's own scale and the common, unbounded scale on which the latent model works."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

MARGIN = 1.0
"""Points added beyond each end of a percent scale, so that 0 and 100 have a finite logit."""
POINTS_PER_SD = 20.0
"""A percent benchmark's scores spread by roughly this much, which carries points over to rating scales."""
_FAR = 30.0


def to_logit(score: np.ndarray) -> np.ndarray:
    score = np.clip(score, 0, 100)
    return np.log((score + MARGIN) / (100 + MARGIN - score))


def from_logit(logit: np.ndarray) -> np.ndarray:
    return np.clip(expit(logit) * (100 + 2 * MARGIN) - MARGIN, 0, 100)


@dataclass(frozen=True)
class Link:
    """Per benchmark, z = direction x logit(score) for percent, and the standardised score x direction for a rating.

    A rating that is never negative and has a long upper tail, such as minutes or dollars, is first put on a log scale.
    """

    percent: np.ndarray
    direction: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    point: np.ndarray
    """The size of one point, in the benchmark's unit."""
    knee: np.ndarray
    """A long-tailed rating becomes asinh(score / knee), which is a logarithm above the knee. NaN for the others."""
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, percent: np.ndarray, direction: np.ndarray) -> Self:
        lowest, highest = (extreme.reduce(values, 0, initial=np.nan) for extreme in (np.fmin, np.fmax))
        point, knee, centre, spread = np.outer([1, np.nan, 0, 1], np.ones(len(percent)))
        for column in np.flatnonzero(~percent & ~np.isnan(lowest)):
            scores = values[~np.isnan(values[:, column]), column]
            point[column] = rating_point(scores)
            low, middle, high = np.quantile(scores, [0.1, 0.5, 0.9])
            if lowest[column] >= 0 and middle > 0 and high - middle > 1.5 * (middle - low) and high > 4 * low:
                knee[column] = max(low, middle / 100)
                scores = np.arcsinh(scores / knee[column])
            centre[column], spread[column] = np.median(scores), _capped_sd(scores)
        return cls(percent, direction, lowest, highest, point, knee, centre, spread)

    @property
    def floor(self) -> np.ndarray:
        """Zero, unless a measured score lies below it."""
        return np.where(self.lowest >= 0, 0, -np.inf)

    def forward(self, score: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        knee = self.knee[column]
        rating = (np.where(knee > 0, np.arcsinh(score / knee), score) - self.centre[column]) / self.spread[column]
        return self.direction[column] * np.where(self.percent[column], to_logit(score), rating.clip(-_FAR, _FAR))

    def back(self, z: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        knee, inner = self.knee[column], self._inner(z, column)
        rating = np.where(knee > 0, knee * np.sinh(inner.clip(-_FAR, _FAR)), inner)
        return np.where(self.percent[column], from_logit(inner), np.maximum(rating, self.floor[column]))

    def slope(self, z: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Points per unit of z."""
        knee, inner = self.knee[column], self._inner(z, column).clip(-_FAR, _FAR)
        rating = np.where(knee > 0, knee * np.cosh(inner), 1) * self.spread[column] / self.point[column]
        return np.where(self.percent[column], (100 + 2 * MARGIN) * expit(inner) * expit(-inner), rating)

    def _inner(self, z: np.ndarray, column: np.ndarray | slice) -> np.ndarray:
        return self.centre[column] + self.spread[column] * self.direction[column] * z


def rating_point(scores: np.ndarray) -> float:
    """The size of one point on a rating scale with these measured scores."""
    return _capped_sd(scores) / POINTS_PER_SD


def _capped_sd(scores: np.ndarray) -> float:
    """The standard deviation, with outliers pulled in to 8 median deviations. It is never 0."""
    deviation = scores - np.median(scores)
    cap = 8 * np.median(np.abs(deviation)) or np.inf
    return float(deviation.clip(-cap, cap).std() or 0.01 * abs(scores[0]) or 1)
