"""Ranks, their correlation, and how far they could be off."""

import numpy as np
import scipy
from scipy.special import ndtri

from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.intervals import Z_90

DRAWS = 1000


def rank_ranges(ability: Array, ability_se: Array) -> Array:
    """`ranks_over_draws`, with independent normal errors."""
    # Models with the same answers differ by rounding alone, and share a place.
    ability = ability.round(5)
    noise = np.random.default_rng(0).standard_normal((DRAWS, len(ability)), np.float32)
    # Dealing the draws out by rank keeps the ranges independent of the models' order.
    by_rank = np.argsort(np.argsort(-ability, kind="stable"))
    return ranks_over_draws(ability, ability_se[:, None] * noise.T[by_rank], np.ones(len(ability), bool))


def ranks_over_draws(ability: Array, deviations: Array, ranked: Array) -> Array:
    """Each model's place among the `ranked` ones, and its 5th and 95th percentile over the draws, as three rows.

    `deviations` is models x draws. Place 1 is the best, and equals tie.
    """
    falling = -np.round(ability, 9)
    rank = np.searchsorted(np.sort(falling[ranked]), falling) + 1
    order = np.argsort(np.ascontiguousarray((falling[:, None] - deviations).T), axis=1)
    counts, drawn = ranked[order], np.empty(order.shape, np.int32)
    np.put_along_axis(drawn, order, np.cumsum(counts, axis=1, dtype=np.int32) - counts + 1, axis=1)
    drawn = np.sort(np.ascontiguousarray(drawn.T), axis=1)
    tail = deviations.shape[1] // 20
    return np.array([rank, np.minimum(drawn[:, tail], rank), np.maximum(drawn[:, -tail - 1], rank)])


def places_among(ability: Array, ability_se: Array, known: Array, known_se: Array) -> Array:
    """Three rows: the place that each model would take among the `known` ones alone, and its best and worst.

    Those count the known models that lead it, or that it leads, by more than the 90% interval of their difference.
    """
    lead, margin = known - ability[:, None], Z_90 * np.hypot(known_se, ability_se[:, None])
    return 1 + np.array([(lead > least).sum(axis=1) for least in (0, margin, -margin)])


def fisher_z(correlation: Array | float) -> Array:
    """artanh(r), whose error is about normal with variance 1 / (n - 3) (Fisher, 1921). It is kept finite."""
    return np.arctanh(np.clip(correlation, -0.999, 0.999))


def normal_scores(values: Array) -> Array:
    """The normal quantiles of (rank - 3/8) / (n + 1/4) (Blom, 1958)."""
    return ndtri((scipy.stats.rankdata(values) - 3 / 8) / (len(values) + 1 / 4))


def spearman(first: Array, second: Array) -> float:
    """The rank correlation where both are known; 0 if either is constant there."""
    return float(spearman_by_row(np.atleast_2d(first), second)[0])


def spearman_by_row(rows: Array, other: Array) -> Array:
    """`spearman` along the last axis of `rows`. One call ranks them all, where `spearmanr` would loop."""
    known = np.isfinite(rows) & np.isfinite(other)
    # Unknown values rank last, so they leave the known ones' ranks as they are.
    ranks = scipy.stats.rankdata(np.array([np.where(known, values, np.inf) for values in (rows, other)]), axis=-1)
    first, second = known * (ranks - (known.sum(axis=-1, keepdims=True) + 1) / 2)
    spread = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return ratio(np.vecdot(first, second), spread, 0).clip(-1, 1)


def kendall_tau(first: Array, second: Array) -> float:
    """Kendall's tau-b (Kendall, 1945) where both are known; NaN if either is constant there.

    tau = (concordant - discordant) / sqrt(pairs untied in the first x pairs untied in the second).
    """
    known = ~np.isnan(first + second)
    return float(scipy.stats.kendalltau(first[known], second[known]).statistic) if known.sum() > 1 else np.nan
