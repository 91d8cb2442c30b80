"""Places in a ranking, and how far they could be off."""

import numpy as np

from benchmetry.irt.responses import Array

DRAWS = 1000


def rank_ranges(ability: Array, ability_se: Array, level: float = 0.9) -> tuple[Array, Array, Array]:
    """Each model's place (1 is the best), and its best and worst place over draws from the normal errors."""
    # Models with the same answers differ by rounding alone, and share a place.
    key = -ability.round(5)
    rank = np.searchsorted(np.sort(key), key) + 1
    order = np.argsort(rank, kind="stable")
    noise = np.random.default_rng(0).standard_normal((DRAWS, len(ability)), np.float32)
    drawn = np.argsort(-(ability[order] + ability_se[order] * noise), axis=1)
    places = np.empty(drawn.shape, np.int32)
    np.put_along_axis(places, order[drawn], np.arange(1, len(ability) + 1), axis=1)
    best, worst = np.quantile(places, [(1 - level) / 2, (1 + level) / 2], axis=0, method="nearest")
    return rank, np.minimum(best, rank), np.maximum(worst, rank)


def midranks(values: Array) -> Array:
    """Ranks from 1, with ties sharing their mean. Importing scipy.stats for this would slow every command."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[group]


def spearman(first: Array, second: Array) -> float:
    """The rank correlation where both are known; 0 if either is constant there."""
    known = np.isfinite(first) & np.isfinite(second)
    if known.sum() < 2 or not np.ptp(first[known]) or not np.ptp(second[known]):
        return 0.0
    return float(np.corrcoef(midranks(first[known]), midranks(second[known]))[0, 1])
