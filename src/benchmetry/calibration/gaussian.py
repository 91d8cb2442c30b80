"""Gaussian process regression on small, independent blocks of scores. Leading axes hold blocks of one size.

See Rasmussen and Williams (2006), Gaussian processes for machine learning, chapters 2 and 5.
"""

from collections.abc import Callable

import numpy as np

from benchmetry.stats.arrays import Array

_OUTLYING = 6.0
"""A value whose squared leave-one-out z exceeds this gets extra noise."""
_BLOCK_TAIL = 15.0
"""The degrees of freedom of a block's own scale, so that one wild block does not set the weights."""
_WEIGHT_STEPS = 2
"""Few, because each round of the fit starts from the last round's weights."""
_WEIGHT_PRIOR = 2.0
"""Each weight leans on its starting value as if by this many observations."""


def same(labels: Array) -> Array:
    return labels[..., :, None] == labels[..., None, :]


def outer(values: Array) -> Array:
    return values[..., :, None] * values[..., None, :]


def diagonal(matrices: Array) -> Array:
    return np.einsum("...ii->...i", matrices)


def robust_precision(covariance: Array, values: Array) -> tuple[Array, Array]:
    """The inverse covariance with extra noise for the values that the others contradict, and that noise."""
    precision = np.linalg.inv(covariance)
    excess = (np.matvec(precision, values) ** 2 / diagonal(precision) / _OUTLYING - 1).clip(0)
    extra = excess / diagonal(precision) / 2
    if most := np.count_nonzero(extra, axis=-1).max():
        # Few values are outlying, so Woodbury's identity spares a second inversion.
        outlying = np.argsort(-extra)[..., None, :most] == np.arange(values.shape[-1])[:, None]
        added = outlying * np.sqrt(extra)[..., None]
        reach = precision @ added
        precision -= reach @ np.linalg.solve(np.eye(most) + added.mT @ reach, reach.mT)
    return precision, extra


def left_out(precision: Array, values: Array, group: Array) -> tuple[Array, Array]:
    """The values' residuals and their covariance, each in the regression that has seen nothing of its group."""
    covariance = np.linalg.inv(precision * same(group))
    return np.matvec(covariance, np.matvec(precision, values)), covariance


def block_scale(precision: Array, values: Array) -> Array:
    """By how much a block's values vary more than its covariance says."""
    return (_BLOCK_TAIL + np.vecdot(values, np.matvec(precision, values))) / (_BLOCK_TAIL + values.shape[-1])


def moments(covariance: Array, values: Array) -> Array:
    """Seen and expected. The log likelihood's derivative by the covariance is half of their difference."""
    precision = np.linalg.inv(covariance)
    seen = outer(np.matvec(precision, values)) / block_scale(precision, values)[..., None, None]
    return np.array([seen, precision])


def learn_weights(by_kernel: Callable[[Array], Array], usual: Array, weights: Array) -> Array:
    """The kernels' weights, by MacKay's fixed point for the marginal likelihood. They stay positive.

    `by_kernel` gives, at some weights, the inner products of both `moments` with each kernel.
    """
    for _ in range(_WEIGHT_STEPS):
        seen, expected = weights * by_kernel(weights)
        weights = weights * (seen + _WEIGHT_PRIOR) / (expected + _WEIGHT_PRIOR * weights / usual)
    return weights
