"""Turn a fit's axes towards simple structure, and compare the axes of two fits."""

import math

import numpy as np
import scipy

from benchmetry.irt.overall.matrix import Floats, Indices

_STARTS = 2


def quartimin_axes(loadings: Floats) -> Floats:
    """Unit axes T that minimise sum over rows of sum over k != l of L_k^2 L_l^2, where L = loadings inv(T)'.

    The rotation is oblique, because real abilities correlate: rotated abilities are ability @ T, with correlations
    T'T. Axes come largest first, and point the way most columns load.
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
    ends = [
        scipy.optimize.minimize(_criterion, start.ravel(), (moments,), "L-BFGS-B", jac=True, tol=1e-8)
        for start in starts
    ]
    axes = min(ends, key=lambda end: end.fun).x.reshape(size, size)
    axes /= np.linalg.norm(axes, axis=0)
    rotated = rotated_loadings(loadings, axes)
    axes = axes * np.where((rotated * np.abs(rotated)).sum(axis=0) < 0, -1, 1)
    return axes[:, np.argsort(-np.sum(rotated**2, axis=0))]


def rotated_loadings(loadings: Floats, axes: Floats) -> Floats:
    return loadings @ np.linalg.inv(axes).T


def match(reference: Floats, other: Floats) -> tuple[Indices, Floats]:
    """For each column of `reference`, its partner in `other` and the size of their congruence (Tucker, 1951)."""
    lengths = np.outer(np.linalg.norm(reference, axis=0), np.linalg.norm(other, axis=0))
    congruence = np.minimum(np.abs(reference.T @ other) / np.maximum(lengths, 1e-300), 1)
    rows, partners = scipy.optimize.linear_sum_assignment(congruence, maximize=True)
    return partners, congruence[rows, partners]


def _criterion(flat_axes: Floats, moments: Floats) -> tuple[float, Floats]:
    """The criterion's value and gradient, for axes of any length (Jennrich, 2002)."""
    size = math.isqrt(len(flat_axes))
    lengths = np.linalg.norm(flat_axes.reshape(size, size), axis=0)
    axes = flat_axes.reshape(size, size) / lengths
    inverse = np.linalg.inv(axes)
    own = (inverse[:, :, None] * inverse[:, None, :]).reshape(size, -1)
    slope = np.matvec(((own.sum(axis=0) - own) @ moments).reshape(size, size, size), inverse)
    gradient = -inverse.T @ slope @ inverse.T
    along = gradient - axes * np.vecdot(axes.T, gradient.T)
    return float(np.vdot(slope, inverse)) / 4, (along / lengths).ravel()
