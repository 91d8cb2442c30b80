"""The exact sign test, and corrections for many tests."""

from typing import Literal, get_args

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr

Correction = Literal["holm", "fdr", "none"]


def sign_test(wins: ArrayLike, losses: ArrayLike) -> NDArray[np.float64]:
    """Exact two-sided p, 2 P(Binomial(wins + losses, 1/2) <= min(wins, losses)), capped at 1.

    Ties are left out, and the pairs are assumed independent. On pass/fail results this is McNemar's exact test.
    """
    won, lost = np.asarray(wins, np.int64), np.asarray(losses, np.int64)
    return np.minimum(1.0, 2 * bdtr(np.minimum(won, lost), won + lost, 0.5))


def adjust(p: NDArray[np.float64], correction: Correction, n_tests: int = 0) -> NDArray[np.float64]:
    """Adjusted p-values: Holm (1979) bounds the chance of any false finding, and `fdr` their expected share
    (Benjamini and Hochberg, 1995). Tests of the `n_tests` that are not in `p` count as p = 1.
    """
    if correction not in get_args(Correction):
        raise ValueError(f"correction must be 'holm', 'fdr' or 'none', not {correction!r}")
    if correction == "none":
        return p
    family = max(n_tests, len(p))
    if correction == "fdr":
        adjusted = scipy.stats.false_discovery_control(p.clip(0, 1)) * (family / max(len(p), 1))
    else:
        order, adjusted = np.argsort(p), np.empty(len(p))
        adjusted[order] = np.maximum.accumulate(p[order] * (family - np.arange(len(p))))
    return np.clip(adjusted, p, 1)
