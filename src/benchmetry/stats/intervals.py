"""Every published interval is a 90% one."""

import numpy as np
from scipy.special import ndtri

from benchmetry.stats.arrays import Array, ratio

Z_90 = float(ndtri(0.95))


def wilson_interval(percent: Array, stderr: Array, n_items: Array) -> tuple[Array, Array]:
    """Wilson's (1927) interval for percent scores: the p with (score - p)^2 = z^2 p (1 - p) / n.

    Where a standard error is given, n is the number of pass-or-fail items that would have it. NaN means unknown.
    """
    p = np.clip(percent / 100, 0, 1)
    implied = ratio(p * (1 - p), np.nan_to_num(stderr / 100) ** 2, 0)
    pull = ratio(Z_90**2, np.nan_to_num(np.where(implied > 0, implied, n_items)))
    centre, half = p + pull / 2, np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    lo, hi = (100 * end / (1 + pull) for end in (centre - half, centre + half))
    return np.minimum(lo, percent), np.maximum(hi, percent)
