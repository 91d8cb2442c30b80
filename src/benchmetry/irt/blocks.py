"""Algebra on one small matrix per item.

Items are the last axis, so that every operation is a long vector one. Where several fits are made together, they are
the axis before it, and the first axis of the matrices that all of a fit's items share.
"""

import numpy as np

from benchmetry.stats.arrays import Array

# As a share of the diagonal. In single precision, a smaller pivot would be mostly rounding.
_LEAST_PIVOT = 1e-6


def invert(blocks: Array) -> Array:
    """Inverses of symmetric positive definite 2 x 2 or 3 x 3 blocks."""
    inverse = np.empty_like(blocks)
    first, cross, second = blocks[0, 0], blocks[0, 1], blocks[1, 1]
    scale = 1 / np.maximum(first * second - cross * cross, _LEAST_PIVOT * first * second)
    inverse[0, 0], inverse[1, 1] = second * scale, first * scale
    inverse[0, 1] = inverse[1, 0] = -cross * scale
    if len(blocks) == 3:
        reach = apply(inverse[:2, :2], blocks[:2, 2])
        corner = 1 / np.maximum(blocks[2, 2] - (reach * blocks[:2, 2]).sum(axis=0), _LEAST_PIVOT * blocks[2, 2])
        inverse[:2, :2] += reach[:, None] * reach * corner
        inverse[:2, 2] = inverse[2, :2] = -reach * corner
        inverse[2, 2] = corner
    return inverse


def apply(blocks: Array, vectors: Array) -> Array:
    """Each block times its item's vector."""
    return np.einsum("ab...,b...->a...", blocks, vectors)


def times(matrix: Array, vectors: Array) -> Array:
    """Each fit's matrix times the vectors of all its items."""
    product = np.empty((matrix.shape[-2], *vectors.shape[1:]), np.result_type(matrix, vectors))
    np.matmul(matrix, vectors.swapaxes(0, -2), out=product.swapaxes(0, -2))
    return product


def inner(first: Array, second: Array) -> Array:
    """For each fit, the sum over its items of first x second'."""
    return first.swapaxes(0, -2) @ second.swapaxes(0, -2).mT


def sandwich(matrix: Array, blocks: Array) -> Array:
    """matrix x block x matrix' for every block."""
    flat = blocks.reshape(-1, *blocks.shape[2:])
    return times(kronecker_square(matrix).astype(blocks.dtype), flat).reshape(blocks.shape)


def kronecker_square(matrix: Array) -> Array:
    """The Kronecker product of each matrix with itself."""
    *fits, rows, columns = matrix.shape
    return (matrix[..., :, None, :, None] * matrix[..., None, :, None, :]).reshape(*fits, rows**2, columns**2)
