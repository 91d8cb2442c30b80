"""Difficulty factors: dimensions that come from the curves' shape, and are no skill."""

import numpy as np
import scipy

from benchmetry.irt.dimensions.likelihoods import ResponseLikelihood
from benchmetry.irt.dimensions.search import Rotated
from benchmetry.stats.arrays import Array, ratio

# Loadings that follow the pass rates this closely, over enough items, may only reflect difficulty.
_MIRRORED, _FEWEST_ITEMS = 0.6, 20


def difficulty_factors(data: ResponseLikelihood, fit: Rotated, groups: Array) -> tuple[Array, Array]:
    """Each dimension's rank correlation of loading with pass rate, and whether that is all that there is to it.

    Where items do not follow the logistic curve, as with guessing or saturation, easy and hard items need different
    abilities, and a stable factor appears (McDonald and Ahlawat, 1974). A real skill can belong to a hard subset too,
    so the correlation is taken within `groups`. A factor mirrors difficulty if it reaches 0.6, and explains the
    loadings better than the groups do. The dimension nearest to general ability is never one.
    """
    rate = ratio(np.nansum(data.values, axis=0, dtype=float), data.observed.sum(axis=0), 0).round(6)
    varied, size = (rate > 0) & (rate < 1), fit.axes.shape[1]
    if size == 1 or varied.sum() < _FEWEST_ITEMS:
        return np.full(size, np.nan), np.zeros(size, bool)
    group = np.unique(groups[varied], return_inverse=True)[1]
    ranks = np.array([scipy.stats.rankdata(values[varied]) for values in (rate, *fit.standardised.T)])
    within = ranks - np.array([np.bincount(group, each) / np.bincount(group) for each in ranks])[:, group]
    spread = within.std(axis=1)
    correlation = ratio(within[1:] @ within[0] / len(group), spread[1:] * spread[0]).clip(-1, 1)
    by_groups = 1 - ratio(spread[1:] ** 2, ranks[1:].var(axis=1), 1)
    mirrors = (np.abs(correlation) >= _MIRRORED) & (correlation**2 > by_groups)
    mirrors[np.abs(fit.general_correlation).argmax()] = False
    return correlation, mirrors


def mirror_warnings(mirrors: Array) -> tuple[str, ...]:
    text = "Dimension {} mirrors the items' difficulty and no known subset, so do not read it as a skill."
    return tuple(text.format(number) for number in np.flatnonzero(mirrors) + 1)
