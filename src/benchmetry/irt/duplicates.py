"""Models that answer so much alike that they count as one."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from benchmetry.errors import TooLittleData
from benchmetry.irt.fitting import fit
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, numbers

ROWS_AT_ONCE = 1000


def near_duplicates(responses: ArrayLike, *, expected: ArrayLike | None = None, threshold: float = 0.6) -> Array:
    """A group label for each model, counted from 0 in row order. A model with no twin has a label of its own.

    Two models are twins when their residuals from `expected` (by default, a 2PL's predictions) correlate above
    `threshold`, and above what chance would give any pair on that many shared items. Equal ability alone does not
    make twins. Each group is one model and its twins, so that a chain of resemblances does not join unlike models.
    """
    if not 0 < threshold <= 1:
        raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}")
    data = Responses.of(responses)
    labels = np.arange(data.n_models)
    try:
        chances = fit(responses).predict() if expected is None else numbers(expected, "expected")
    except TooLittleData:
        return labels
    if chances.shape != data.credit.shape or not np.isfinite(chances).all():
        raise ValueError(f"expected must hold a probability for each response, in shape {data.credit.shape}")
    twins = _twins(data, chances, threshold)
    n_twins = twins.sum(axis=1)
    free = np.ones(data.n_models, bool)
    for leader in np.lexsort((chances.sum(axis=1), -n_twins))[: np.count_nonzero(n_twins)]:
        if free[leader]:
            members = np.append(np.flatnonzero(twins[leader] & free), leader)
            labels[members], free[members] = members.min(), False
    return np.unique(labels, return_inverse=True)[1]


def _twins(data: Responses, chances: Array, threshold: float) -> Array:
    seen = None if data.attempts is None else data.attempts.astype(np.float32)
    residual = np.subtract(
        data.credit, chances if seen is None else data.attempts * chances, out=np.empty(chances.shape, np.float32)
    )
    size = np.vecdot(residual, residual)
    beyond_chance = -ndtri(0.05 / max(data.n_models, 2) ** 2)
    twins = np.zeros((data.n_models, data.n_models), bool)
    for start in range(0, data.n_models, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        product = residual[rows] @ residual.T
        if seen is None:
            sizes = np.outer(size[rows], size)
        else:
            sizes = (residual[rows] ** 2 @ seen.T) * (seen[rows] @ (residual**2).T)
        alike = product >= (threshold - 1e-5) * np.sqrt(sizes)
        if len(some := np.flatnonzero(alike.sum(axis=1) > 1)):
            # Residuals on items that a model is sure of are all but zero, and are no evidence of kinship.
            variance = ((1 - chances) * chances * data.weights()).astype(np.float32)
            by_chance = beyond_chance * np.sqrt(variance[start + some] @ variance.T)
            twins[start + some] = alike[some] & (product[some] > by_chance)
    np.fill_diagonal(twins, False)
    return twins
