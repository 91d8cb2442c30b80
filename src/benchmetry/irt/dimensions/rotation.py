"""Turn a fit's axes towards simple structure, and compare the axes of two fits."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmetry.irt.overall.matrix import Floats, Indices

_STARTS, _MAX_STEPS = 3, 300


def quartimin_axes(loadings: Floats) -> Floats:
    """Unit axes T that minimise sum over rows of sum over k != l of L_k^2 L_l^2, where L = loadings inv(T)'.

    The rotation is oblique, because real abilities correlate: rotated abilities are ability @ T, with correlations
    T'T. It uses gradient projection (Jennrich, 2002). Axes come largest first, and point the way most columns load.
    """
    size = loadings.shape[1]
    products = (loadings[:, :, None] * loadings[:, None, :]).reshape(len(loadings), -1)
    # The criterion needs only the fourth moments, so its cost does not grow with the number of items.
    moments = products.T @ products
    moments /= max(np.trace(moments), 1e-300)
    random = np.random.default_rng(0)
    principal = np.linalg.eigh(loadings.T @ loadings)[1]
    principal *= np.where((loadings @ principal).sum(axis=0) < 0, -1, 1)
    starts = [principal @ np.linalg.qr(random.standard_normal((size, size)))[0] for _ in range(_STARTS)]
    axes = min((_descend(moments, start) for start in starts), key=lambda found: found[0])[1]
    rotated = rotated_loadings(loadings, axes)
    axes = axes * np.where((rotated * np.abs(rotated)).sum(axis=0) < 0, -1, 1)
    return axes[:, np.argsort(-np.sum(rotated**2, axis=0))]


def rotated_loadings(loadings: Floats, axes: Floats) -> Floats:
    return loadings @ np.linalg.inv(axes).T


def match(reference: Floats, other: Floats) -> tuple[Indices, Floats]:
    """For each column of `reference`, its partner in `other` and the size of their congruence (Tucker, 1951)."""
    lengths = np.outer(np.linalg.norm(reference, axis=0), np.linalg.norm(other, axis=0))
    congruence = np.minimum(np.abs(reference.T @ other) / np.maximum(lengths, 1e-300), 1)
    rows, partners = linear_sum_assignment(congruence, maximize=True)
    return partners, congruence[rows, partners]


def _criterion(moments: Floats, axes: Floats) -> tuple[float, Floats]:
    size, inverse = len(axes), np.linalg.inv(axes)
    own = (inverse[:, :, None] * inverse[:, None, :]).reshape(size, -1)
    others = ((own.sum(axis=0) - own) @ moments).reshape(size, size, size)
    slope = np.matvec(others, inverse)
    return float(np.sum(slope * inverse)) / 4, -inverse.T @ slope @ inverse.T


def _descend(moments: Floats, axes: Floats) -> tuple[float, Floats]:
    (value, gradient), rate = _criterion(moments, axes), 1.0
    for _ in range(_MAX_STEPS):
        along = gradient - axes * np.sum(axes * gradient, axis=0)
        steepness = np.sum(along**2)
        if steepness < 1e-9:
            break
        rate *= 2
        for _halving in range(30):
            moved = axes - rate * along
            moved /= np.linalg.norm(moved, axis=0)
            new_value, new_gradient = _criterion(moments, moved)
            if value - new_value > rate * steepness / 2:
                break
            rate /= 2
        axes, value, gradient = moved, new_value, new_gradient
    return value, axes
