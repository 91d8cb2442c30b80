"""The normal prior that the items share, learned from the items themselves (empirical Bayes)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from benchmetry.irt import blocks
from benchmetry.stats.arrays import Array

# In the order slope, intercept, logit of guessing. These matter only while there are few items to learn from.
START_SD = np.array([0.6, 1.5, 0.6])
START_COVARIANCE = np.diag(START_SD**2)
MEAN_SD = np.array([1.0, 3.0, 1.0])
# The starting spread counts as this many items, so that a small bank cannot shrink its prior to nothing.
PSEUDO_ITEMS = 4
WIDEST_SD = 8.0
# Without a prior, this faint ridge alone keeps an item finite when all or no models solve it.
RIDGE_SD = np.array([15.0, 30.0])
# The 1PL is the 2PL with next to no spread in its slopes.
COMMON_SLOPE_SD = 1e-3


@dataclass(frozen=True)
class ItemPrior:
    """`mean` has its own normal prior, of `centre` and `centre_precision`; `learned` spans the spreads to learn.

    `damping` is the share of each update that is taken, and `last_step` the mean's previous full step. While
    fits are being made, these two, `mean` and `covariance` have a first axis for the fits.
    """

    mean: Array
    covariance: Array
    centre: Array
    centre_precision: Array
    learned: slice
    damping: Array | float = 1.0
    last_step: Array | float = 0.0

    @classmethod
    def initial(cls, common_slope: bool, guessing: float | None, informative: bool) -> "ItemPrior":
        """`guessing` is the expected floor, when floors are estimated."""
        centre = np.array([1.0, 0.0] if guessing is None else [1.0, 0.0, logit(guessing)])
        sd, mean_sd = START_SD[: len(centre)].copy(), MEAN_SD[: len(centre)].copy()
        if not informative:
            sd[:2], mean_sd[:] = RIDGE_SD, 1e-6
        if common_slope:
            sd[0], mean_sd[0] = COMMON_SLOPE_SD, MEAN_SD[0] if informative else RIDGE_SD[0]
        learned = slice(1 if common_slope else 0, 2) if informative else slice(0)
        return cls(centre, np.diag(sd**2), centre, np.diag(mean_sd**-2.0), learned)

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self.covariance)

    def evidence(self, covariance: Array, information: Array) -> Array:
        """What the items' responses say about the prior's mean: the sum of (covariance + information^-1)^-1."""
        total = self.precision @ sum(blocks.inner(covariance[:, k], information[k]) for k in range(len(covariance)))
        return (total + total.mT) / 2

    def updated(self, means: Array, evidence: Array) -> "ItemPrior":
        """One step up the marginal likelihood, given the items' posterior means.

        The mean takes a Newton step. The covariance S solves S G S = scatter, where G is the evidence: the EM update
        has the same fixed point, but crawls when each item has few responses.
        """
        precision, deviations = self.precision, means - self.mean.T[..., None]
        gradient = np.matvec(precision, deviations.sum(axis=2).T) - (self.mean - self.centre) @ self.centre_precision
        step = np.linalg.solve(evidence + self.centre_precision, gradient[..., None])[..., 0]
        step /= np.maximum(1, 2 * np.abs(step).max(axis=1, keepdims=True))
        # Where most items are solved by all or by none, full steps overshoot and swing for ever.
        swung = ((step + self.last_step / 2) * self.last_step).sum(axis=1, keepdims=True) < 0
        damping = (self.damping * np.where(swung, 0.5, 1.2)).clip(0.1, 1)
        covariance, block = self.covariance.copy(), (..., self.learned, self.learned)
        if covariance[block].size:
            scatter = blocks.inner(deviations, deviations)[block] + PSEUDO_ITEMS * START_COVARIANCE[block]
            solution = _towards(np.linalg.inv((evidence + PSEUDO_ITEMS * precision)[block]), scatter, 1 / 2)
            # Two steps are the update of MacKay (1992).
            covariance[block] = _towards(covariance[block], solution, 2 * damping, most=4)
            if covariance[block].trace(axis1=1, axis2=2).max() > WIDEST_SD**2:
                variances, directions = np.linalg.eigh(covariance[block])
                covariance[block] = (directions * np.minimum(variances, WIDEST_SD**2)[:, None]) @ directions.mT
        return replace(self, mean=self.mean + damping * step, covariance=covariance, damping=damping, last_step=step)

    def rescaled(self, change: Array) -> "ItemPrior":
        """The prior after a linear change of the parameters. What is not learned stays as it is."""
        free = self.centre_precision.diagonal() < 1e6
        covariance, block = self.covariance.copy(), (..., self.learned, self.learned)
        covariance[block] = (change @ self.covariance @ change.mT)[block]
        return replace(self, mean=np.where(free, np.matvec(change, self.mean), self.mean), covariance=covariance)


def _towards(old: Array, new: Array, steps: Array | float, most: float = np.inf) -> Array:
    """old (old^-1 new)^steps: geometric steps from one covariance to another, up to `most`-fold in any direction."""
    root = np.linalg.cholesky(old)
    inverse_root = np.linalg.inv(root)
    ratios, directions = np.linalg.eigh(inverse_root @ new @ inverse_root.mT)
    directions = root @ directions
    return (directions * (np.maximum(ratios, 0) ** steps).clip(1 / most, most)[:, None]) @ directions.mT
