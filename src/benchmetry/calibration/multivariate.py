"""Mappings from two benchmarks of one capability to a third."""

import numpy as np

from benchmetry.calibration.families import outer
from benchmetry.calibration.links import to_logit
from benchmetry.calibration.matrix import ScoreMatrix
from benchmetry.calibration.pairs import CurveThresholds

_EXTRA_MODELS = 3
"""A mapping needs this many more models than a curve."""
_MOST_INPUTS = 12
"""Every pair of inputs is tried, so only those that share the most models with the target count."""

MAPPING = np.dtype(
    [("target", int), ("sources", int, 2), ("n", int), ("intercept", float), ("slopes", float, 2)]
    + [(name, float) for name in ("r2", "loo_rmse", "single_loo_rmse")]
    + [("lowest", float, 2), ("highest", float, 2)]
)
"""Errors are in points."""


def straightened(matrix: ScoreMatrix) -> np.ndarray:
    return np.where(matrix.percent, to_logit(matrix.values), matrix.values)


def fit_mappings(matrix: ScoreMatrix, trusted: np.ndarray, thresholds: CurveThresholds) -> np.ndarray:
    """Fit t = c + p a + q b by least squares, with percent scores as logits, for the best-covered inputs of each t.

    A mapping is kept if each slope has the sign that the benchmarks' directions imply, and its leave-one-out squared
    error beats that of each input alone, on the same models, by a standard error of the paired difference.
    """
    least = thresholds.min_models + _EXTRA_MODELS
    overlap = (trusted.T.astype(np.float32) @ trusted.astype(np.float32)) * matrix.facts.same_capability
    np.fill_diagonal(overlap, 0)
    triples, models = [], []
    for target in np.flatnonzero((overlap >= least).sum(1) >= 2):
        inputs = np.sort(np.argsort(-overlap[target], kind="stable")[:_MOST_INPUTS])
        inputs = inputs[overlap[target, inputs] >= least]
        sources = inputs[np.column_stack(np.triu_indices(len(inputs), 1))]
        rows = np.flatnonzero(trusted[:, target])
        shared = trusted[rows].T[sources[:, 0]] & trusted[rows].T[sources[:, 1]]
        n = shared.sum(1)
        triples.append(np.c_[np.full(len(n), target), sources, n][n >= least])
        models.append(rows[np.nonzero(shared[n >= least])[1]])
    if not sum(map(len, triples)):
        return np.zeros(0, MAPPING)
    mappings = _fit_triples(matrix, np.vstack(triples), np.concatenate(models))
    return mappings[(mappings["r2"] >= thresholds.min_r2) & (mappings["loo_rmse"] <= thresholds.max_loo_rmse)]


def _fit_triples(matrix: ScoreMatrix, triples: np.ndarray, models: np.ndarray) -> np.ndarray:
    """`triples` has rows of (target, a, b, number of models), and `models` lists each one's models in turn."""
    target, sources, n = triples[:, 0], triples[:, 1:3], triples[:, 3]
    own, starts = np.repeat(np.arange(len(n)), n), np.cumsum(n) - n

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts, axis=-1) / n

    cells = models, triples[own, :3].T
    scores, straight = matrix.values[cells], straightened(matrix)[cells]
    percent, point = matrix.percent[target][own], matrix.facts.point[target][own]
    centres = mean(straight)
    y, a, b = straight - centres[:, own]

    def squared_miss(residual: np.ndarray, distance: np.ndarray | None = None) -> np.ndarray:
        """In points. With a point's squared Mahalanobis distance, it is the miss of the fit that leaves it out."""
        if distance is not None:
            residual = residual / np.maximum(1 - (1 + distance) / n[own], 1e-9)
        return ((scores[0] - outer(straight[0] - residual, True, percent)) / point) ** 2

    aa, bb = (mean(x * x) * (1 + 1e-9) + 1e-12 for x in (a, b))
    ab, ay, by = mean(a * b), mean(a * y), mean(b * y)
    determinant = aa * bb - ab**2
    slopes = np.array([bb * ay - ab * by, aa * by - ab * ay]) / determinant
    residual = y - slopes[0, own] * a - slopes[1, own] * b
    left_out = squared_miss(residual, (bb[own] * a * a - 2 * ab[own] * a * b + aa[own] * b * b) / determinant[own])
    singles = np.array(
        [squared_miss(y - (xy / xx)[own] * x, x * x / xx[own]) for x, xx, xy in ((a, aa, ay), (b, bb, by))]
    )
    gain = mean(singles - left_out)
    wins = (gain > 1e-9) & (gain**2 * (n - 1) > mean((singles - left_out) ** 2) - gain**2)
    monotone = slopes * matrix.direction[sources.T] * matrix.direction[target] > 0

    mappings = np.zeros(len(n), MAPPING)
    mappings["target"], mappings["sources"], mappings["n"], mappings["slopes"] = target, sources, n, slopes.T
    mappings["intercept"] = centres[0] - (slopes * centres[1:]).sum(0)
    mappings["r2"] = 1 - mean(squared_miss(residual)) / (
        mean(((scores[0] - mean(scores[0])[own]) / point) ** 2) + 1e-12
    )
    mappings["loo_rmse"], mappings["single_loo_rmse"] = np.sqrt(mean(left_out)), np.sqrt(mean(singles).min(0))
    mappings["lowest"], mappings["highest"] = (end.reduceat(scores[1:].T, starts) for end in (np.minimum, np.maximum))
    return mappings[wins.all(0) & monotone.all(0)]
