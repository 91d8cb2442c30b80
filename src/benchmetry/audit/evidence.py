"""Responses beside what a fit expects of them: what every detector starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from benchmetry import irt
from benchmetry.errors import TooLittleData
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, numbers, ratio

SURE = 1e-4
"""No fitted probability is taken to be closer than this to 0 or 1."""
NOTHING = np.array(None)
"""None, in the form that NumPy compares and broadcasts."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Runs x items. `scores` is NaN where nothing was scored. Without a fit, `ability` and `items` are None."""

    scores: Array
    trials: Array | None = None
    ability: Array | None = None
    items: irt.Items | None = None
    known_families: Array | None = None

    @classmethod
    def of(cls, responses: "ArrayLike | Evidence", trials: ArrayLike | None = None) -> "Evidence":
        """Check the responses and fit a 2PL to them, if there are enough."""
        if isinstance(responses, Evidence):
            return responses
        Responses.of(responses, trials)
        scores = numbers(responses, "responses").astype(float)
        counts = None if trials is None else np.nan_to_num(np.broadcast_to(numbers(trials, "trials"), scores.shape))
        if counts is not None:
            scores[counts == 0] = np.nan
        try:
            fitted = irt.fit(scores, trials=trials)
        except TooLittleData:
            return cls(scores, counts)
        return cls(scores, counts, fitted.ability, fitted.items)

    @property
    def is_fitted(self) -> bool:
        return self.items is not None

    @property
    def fit(self) -> tuple[Array, irt.Items]:
        if self.ability is None or self.items is None:
            raise TooLittleData("There are too few responses for an IRT fit.")
        return self.ability, self.items

    @cached_property
    def seen(self) -> Array:
        return ~np.isnan(self.scores)

    @cached_property
    def n_runs(self) -> Array:
        """How many runs were scored on each item."""
        return self.seen.sum(axis=0)

    @cached_property
    def credit(self) -> Array:
        """The scores, with 0 where there is none."""
        return self.scores if self.seen.all() else np.where(self.seen, self.scores, 0.0)

    @cached_property
    def expected(self) -> Array:
        ability, items = self.fit
        chance = items.probability(ability)
        return chance.clip(SURE, 1 - SURE, out=chance)

    @cached_property
    def residual(self) -> Array:
        return np.subtract(self.scores, self.expected, out=np.zeros(self.scores.shape), where=self.seen)

    @cached_property
    def variance(self) -> Array:
        """P (1 - P) where there is a score, and 0 elsewhere."""
        return (1 - self.expected) * self.expected * self.seen

    @cached_property
    def dispersion(self) -> Array:
        """Each run's variance as a share of a pass-or-fail run's, since Var y = P (1 - P) - E[y (1 - y)]."""
        softened = self.credit.sum(axis=1) - np.vecdot(self.credit, self.credit)
        return np.clip(1 - ratio(softened, self.variance.sum(axis=1), 0), 0.02, 1)

    @cached_property
    def families(self) -> Array:
        """A label per run, counted from 0, that near-duplicate runs share."""
        if self.known_families is not None:
            return np.unique(self.known_families, return_inverse=True)[1]
        if not self.is_fitted:
            return np.arange(len(self.scores))
        return irt.near_duplicates(self.scores, expected=self.expected)

    @cached_property
    def weight(self) -> Array:
        """Each run's say, such that a family of near-duplicates counts once."""
        return 1 / np.bincount(self.families)[self.families]

    @cached_property
    def pass_rate(self) -> Array:
        return ratio(self.credit.sum(axis=0), self.n_runs)

    @cached_property
    def typical_slope(self) -> float:
        """The median slope of the items that some runs pass and some fail."""
        slopes = self.fit[1].discrimination
        varied = (self.pass_rate > 0) & (self.pass_rate < 1)
        return max(float(np.median(slopes[varied])), 0.1) if varied.any() else 1.0

    def accuracy(self, item_weights: Array | None = None) -> Array:
        """Each run's mean credit, rounded so that equal scores tie. A matrix of weights gives a column for each."""
        weights = np.ones(self.scores.shape[1]) if item_weights is None else item_weights.astype(float)
        totals = weights.sum(axis=0) if self.seen.all() else self.seen @ weights
        return ratio(self.credit @ weights, totals).round(12)


def logit_slope(items: irt.Items, chance: Array) -> Array:
    """How fast logit P rises with ability: the discrimination, less so near a guessing floor."""
    return items.discrimination / (1 - items.guessing) * np.maximum(1 - items.guessing / chance, 0)
