"""Tail probabilities that stay honest with few models, and false discovery control."""

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtri

from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.significance import adjust

# Fewer values give no usable median and spread.
MIN_PEERS = 8
# The variance of the noise that `tilt` adds as a continuity correction.
_SMOOTHING = 0.15
# This near z = 0 nothing is significant, and the saddlepoint formula divides by nearly zero.
NORMAL_WITHIN = 1.5


def q_values(p: Array) -> Array:
    """Benjamini-Hochberg adjusted p-values. NaN is no test, and stays NaN."""
    q, tested = np.full(p.shape, np.nan), ~np.isnan(p)
    q[tested] = adjust(p[tested], "fdr")
    return q


def with_q_values(tests: pl.DataFrame, fdr: float) -> pl.DataFrame:
    """A family of tests with the `q_value` of each `p_value`, and whether it is `flagged`."""
    q = q_values(tests["p_value"].to_numpy())
    return tests.with_columns(q_value=q, flagged=q <= fdr).fill_nan(None)


def check_rate(rate: float, name: str = "fdr") -> None:
    if not 0 < rate < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {rate}")


def normal_tilt(total: Array, variance: Array) -> tuple[Array, Array]:
    """`tilt` by the normal approximation, which serves within `NORMAL_WITHIN` of z = 0."""
    return total / np.sqrt(variance + _SMOOTHING), total / (variance + _SMOOTHING)


def tilt(contrast: Array, chance: Array, residual: Array) -> tuple[Array, Array]:
    """For each row, how unusual S = sum x (y - P) is when the y are independent Bernoulli(P): its z, and its effect.

    A normal approximation would call one unlikely answer a discovery. This is the saddlepoint approximation
    z = r + log(t sqrt(K''(t)) / r) / r, where K'(t) = S and r = sign(t) sqrt(2 (t S - K(t))) (Barndorff-Nielsen, 1986).
    K is the cumulant generating function of S plus a little normal noise, which corrects for continuity and keeps t
    finite. The effect t is the log odds ratio per unit of x. Cells with x = 0 play no part.
    """
    total = np.vecdot(contrast, residual)
    z, effect = normal_tilt(total, np.vecdot(contrast**2, chance * (1 - chance)))
    far = np.abs(z) > NORMAL_WITHIN
    x, p, s = contrast[far], chance[far], total[far]
    base, centre = logit(p), np.vecdot(x, p)
    t, low, high = np.zeros(len(s)), np.minimum(s / _SMOOTHING, 0), np.maximum(s / _SMOOTHING, 0)
    for _ in range(60):
        tilted = expit(base + t[:, None] * x)
        gap = np.vecdot(x, tilted) - centre + _SMOOTHING * t - s
        curvature = np.vecdot(x**2, tilted * (1 - tilted)) + _SMOOTHING
        unsettled = np.abs(gap) > 1e-6
        if not unsettled.any():
            break
        low, high = np.where(gap < 0, t, low), np.where(gap > 0, t, high)
        step = t - np.clip(gap / curvature, -3, 3)
        t = np.where(unsettled, np.where((low < step) & (step < high), step, (low + high) / 2), t)
    cumulant = (np.logaddexp(0, base + t[:, None] * x) + np.log1p(-p)).sum(axis=1) - t * centre + _SMOOTHING * t**2 / 2
    r = np.sign(t) * np.sqrt(np.maximum(2 * (t * s - cumulant), 1e-12))
    z[far], effect[far] = r + np.log(t * np.sqrt(curvature) / r) / r, t
    return z, effect


def projected_off(values: Array, nuisance: Array, weight: Array) -> Array:
    """Each row of `values` less its weighted projection on that row of `nuisance`."""
    weighted = weight * nuisance
    slope = ratio(np.vecdot(weighted, values), np.vecdot(weighted, nuisance), 0)
    return values - slope[:, None] * nuisance


def robust_spread(values: Array) -> tuple[float, float]:
    """The median, and the standard deviation that the median absolute deviation implies."""
    centre = float(np.median(values))
    return centre, float(np.median(np.abs(values - centre)) / ndtri(0.75))


def among_peers(z: Array, peers: Array) -> Array:
    """z against an empirical null (Efron, 2004): the peers' median, and their spread if it exceeds 1.

    Real models are not one-dimensional, so on a long test nearly all of them would fail a theoretical test.
    """
    peers = peers[~np.isnan(peers)]
    if len(peers) < MIN_PEERS:
        return z
    centre, spread = robust_spread(peers)
    return (z - centre) / max(spread, 1)
