"""The simple methods that the holdout measures against. Each returns a full matrix of scores."""

import numpy as np
from scipy.special import expit, logit

from benchmetry.calibration.matrix import ScoreMatrix


def column_mean(matrix: ScoreMatrix) -> np.ndarray:
    counts = matrix.measured.sum(0)
    return np.broadcast_to(np.nansum(matrix.values, 0) / np.where(counts > 0, counts, np.nan), matrix.values.shape)


def rank2(matrix: ScoreMatrix, starts: int = 10) -> np.ndarray:
    """BenchPress's recipe: standardised logits = row bias + column bias + rank 2, by alternating ridge regressions.

    The fits from several random starts are averaged. Rating scales are standardised without the logit.
    """
    seen, counts = matrix.measured * 1.0, np.maximum(matrix.measured.sum(0), 1)
    z = np.nan_to_num(np.where(matrix.percent, logit(matrix.values.clip(0.5, 99.5) / 100), matrix.values))
    mean = z.sum(0) / counts
    sd = np.sqrt((seen * (z - mean) ** 2).sum(0) / counts)
    sd[sd < 1e-6] = 1
    z = seen * (z - mean) / sd * matrix.direction

    total = np.zeros(z.shape)
    for seed in range(starts):
        columns = np.c_[np.zeros(z.shape[1]), np.random.default_rng(seed).normal(0, 0.01, (z.shape[1], 2))]
        for _ in range(40):
            rows = _ridge(z, seen, columns)
            columns = _ridge(z.T, seen.T, rows)
        total += rows[:, :1] + columns[:, 0] + rows[:, 1:] @ columns[:, 1:].T
    fitted = total / starts * matrix.direction * sd + mean
    return np.where(matrix.measured.any(0), np.where(matrix.percent, 100 * expit(fitted), fitted), np.nan)


def _ridge(z: np.ndarray, seen: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each row's bias and two factors, given the other side's."""
    design = np.c_[np.ones(len(other)), other[:, 1:]]
    gram = (seen @ (design[:, :, None] * design[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    return np.linalg.solve(gram + 0.1 * np.eye(3), (z @ design - seen @ (other[:, :1] * design))[..., None])[..., 0]
