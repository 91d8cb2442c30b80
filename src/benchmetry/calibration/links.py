"""Between a benchmark's own scale and the common, unbounded scale on which the latent model works."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

MARGIN = 1.0
"""Points added beyond each end of a percent scale, so that 0 and 100 have a finite logit."""
POINTS_PER_SD = 20.0
"""A percent benchmark's scores spread by roughly this much, which carries points over to rating scales."""


def to_logit(score: np.ndarray) -> np.ndarray:
    score = np.clip(score, 0, 100)
    return np.log((score + MARGIN) / (100 + MARGIN - score))


def from_logit(logit: np.ndarray) -> np.ndarray:
    return np.clip(expit(logit) * (100 + 2 * MARGIN) - MARGIN, 0, 100)


@dataclass(frozen=True)
class Link:
    """Per benchmark, z = direction x logit(score) for percent, and direction x 2 asinh((score - centre) / 2 sd) else.

    The asinh is nearly linear over the bulk of a rating scale, and tames a long tail.
    """

    percent: np.ndarray
    direction: np.ndarray
    centre: np.ndarray
    sd: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, percent: np.ndarray, direction: np.ndarray) -> Self:
        centre, sd = np.zeros(len(percent)), np.ones(len(percent))
        for column in np.flatnonzero(~percent):
            scores = values[~np.isnan(values[:, column]), column]
            if len(scores):
                centre[column] = np.median(scores)
                deviation = scores - centre[column]
                cap = 8 * np.median(np.abs(deviation)) or np.inf
                sd[column] = deviation.clip(-cap, cap).std() or 0.01 * abs(centre[column]) or 1.0
        lowest, highest = (extreme.reduce(values, 0, initial=np.nan) for extreme in (np.fmin, np.fmax))
        return cls(percent, direction, centre, sd, lowest, highest)

    @property
    def point(self) -> np.ndarray:
        """The size of one point, in each benchmark's unit."""
        return np.where(self.percent, 1.0, self.sd / POINTS_PER_SD)

    def forward(self, score: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        rating = 2 * np.arcsinh((score - self.centre[column]) / (2 * self.sd[column]))
        return self.direction[column] * np.where(self.percent[column], to_logit(score), rating)

    def back(self, z: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        z = self.direction[column] * np.clip(z, -30, 30)
        rating = self.centre[column] + 2 * self.sd[column] * np.sinh(z / 2)
        return np.where(self.percent[column], from_logit(z), rating)

    def slope(self, z: np.ndarray, column: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Points per unit of z."""
        z = np.clip(z, -30, 30)
        return np.where(self.percent[column], (100 + 2 * MARGIN) * expit(z) * expit(-z), POINTS_PER_SD * np.cosh(z / 2))
