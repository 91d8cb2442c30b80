"""Algebra on one small matrix per item. Items are the last axis, so that every operation is a long vector one."""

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
    return np.einsum("abj,bj->aj", blocks, vectors)


def sandwich(matrix: Array, blocks: Array) -> Array:
    """matrix x block x matrix' for every block."""
    return (kronecker_square(matrix).astype(blocks.dtype) @ blocks.reshape(matrix.size, -1)).reshape(blocks.shape)


def kronecker_square(matrix: Array) -> Array:
    """The Kronecker product of a matrix with itself, without the overhead of `np.kron`."""
    return (matrix[:, None, :, None] * matrix[None, :, None, :]).reshape(matrix.size, -1)
