"""Which benchmarks a model should run next."""

from collections.abc import Iterator

import numpy as np

from benchmetry.calibration.fit import Placement
from benchmetry.stats.arrays import Array

_LEAST_MODELS = 5
"""A benchmark with fewer scores is too little known to recommend."""
_PEER_DISTANCE = 0.4
"""Models within about this many standard deviations of ability are peers."""
_PRIOR_PEERS = 3.0
"""A run on a benchmark that this many peers took is given twice its variance, since few scores back its links."""
_LEAST_WORTH = 0.15
"""Within a budget, a benchmark must say at least this share of what the most telling open one would."""
_RERUN_POINTS = 2.5
"""Two sources' scores differ by about this much, which drowns what a saturated benchmark has left to say."""
_STEP = 0.5
"""A curve's steepness is taken over this many logits to either side."""


def most_informative(
    placement: Placement, row: int, open_columns: Array, costs: Array, budget: float
) -> Iterator[tuple[int, float]]:
    """Greedily pick the benchmark that most reduces the expected error of the model's other open cells, per cost.

    With C the covariance of those cells' logits, measuring j leaves C - C[:, j] C[j, :] / C[j, j], and cell i's
    expected error in points is proportional to sqrt(C[i, i]). It counts by how many of the model's peers report it.
    Noise adds to C[j, j] alone, so it counts against j, and it is larger near a floor or ceiling and where few peers
    are measured. Its own error earns j nothing, or the noisiest benchmark would win. A NaN cost rules j out.
    A budget is not spent on benchmarks that are cheap but say next to nothing.
    Yields each column with the share of variance removed so far, the measured cells' included.
    See Krause, Singh and Guestrin (2008), Near-optimal sensor placements in Gaussian processes.
    """
    fit, facts, ability = placement.fit, placement.matrix.facts, placement.posterior.evidence.traits.ability[row]
    others = fit.default.adjustments.similar
    nearness = np.exp(-(((others.traits.ability - ability) / _PEER_DISTANCE) ** 2) / 2)
    peers = np.bincount(others.benchmark, nearness[others.variant])[open_columns] + 0.01
    logit = (fit.scale.slope * ability + fit.scale.intercept)[open_columns]
    low, high = (
        facts.score(open_columns, facts.units.curve(open_columns, logit + step)[0]) for step in (-_STEP, _STEP)
    )
    points = np.maximum(np.abs(high - low) / (2 * _STEP) / facts.point[open_columns], 0.1)
    covariance = placement.posterior.covariance(row)[np.ix_(open_columns, open_columns)]
    covariance += np.diag(covariance.diagonal() * _PRIOR_PEERS / peers + (_RERUN_POINTS / points) ** 2)
    total, left = (peers * points**2) @ covariance.diagonal(), facts.n_models[open_columns] >= _LEAST_MODELS
    started = False
    while (allowed := left & (costs <= budget)).any():
        variance = np.maximum(covariance.diagonal(), 1e-12)
        fall = np.sqrt(variance)[:, None] - np.sqrt(np.maximum(variance[:, None] - covariance**2 / variance, 0))
        np.fill_diagonal(fall, 0)
        worth = (peers * points) @ fall
        if budget < np.inf:
            allowed &= worth >= _LEAST_WORTH * worth[left if started else allowed].max()
        if not allowed.any():
            return
        best = int(np.where(allowed, worth / costs, -1).argmax())
        covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        left[best], budget, started = False, budget - costs[best], True
        yield int(open_columns[best]), float(1 - (peers * points**2) @ covariance.diagonal() / total)
