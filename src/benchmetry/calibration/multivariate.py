"""Mappings from two benchmarks of one capability to a third."""

import numpy as np

from benchmetry.calibration.curves import Bars, Curves
from benchmetry.calibration.families import outer
from benchmetry.calibration.links import to_logit
from benchmetry.calibration.matrix import ScoreMatrix

_EXTRA_MODELS = 3
"""A mapping needs this many more models than a curve."""
_MOST_INPUTS = 12

MAPPING = np.dtype(
    [("target", int), ("sources", int, 2), ("n", int), ("intercept", float), ("slopes", float, 2)]
    + [(name, float) for name in ("r2", "loo_rmse", "single_loo_rmse")]
    + [("lowest", float, 2), ("highest", float, 2)]
)
"""Errors are in points."""


def straightened(matrix: ScoreMatrix) -> np.ndarray:
    return np.where(matrix.percent, to_logit(matrix.values), matrix.values)


def fit_mappings(curves: Curves, bars: Bars) -> np.ndarray:
    """Fit t = c + p a + q b by least squares, with percent scores as logits, for the best-covered inputs of each t.

    A mapping is kept if each slope has the sign that the benchmarks' directions imply, and its leave-one-out squared
    error beats that of each input alone, on the same models, by a standard error of the paired difference.
    """
    matrix = curves.matrix
    trusted = matrix.measured & ~curves.suspect
    values, least = np.nan_to_num(straightened(matrix)), bars.min_models + _EXTRA_MODELS
    overlap = (trusted.T.astype(np.float32) @ trusted.astype(np.float32)) * matrix.same_capability
    np.fill_diagonal(overlap, 0)
    found = [np.zeros(0, MAPPING)]
    for target in np.flatnonzero((overlap >= least).sum(1) >= 2):
        inputs = np.sort(np.argsort(-overlap[target], kind="stable")[:_MOST_INPUTS])
        inputs = inputs[overlap[target, inputs] >= least]
        sources = inputs[np.column_stack(np.triu_indices(len(inputs), 1))]
        rows = np.flatnonzero(trusted[:, target])
        shared = trusted[rows][:, sources].all(2)
        enough = shared.sum(0) >= least
        if enough.any():
            found.append(_fit_target(matrix, values, target, sources[enough], rows, shared[:, enough]))
    mappings = np.concatenate(found)
    return mappings[(mappings["r2"] >= bars.min_r2) & (mappings["loo_rmse"] <= bars.max_loo_rmse)]


def _fit_target(
    matrix: ScoreMatrix, values: np.ndarray, target: int, sources: np.ndarray, rows: np.ndarray, shared: np.ndarray
) -> np.ndarray:
    """Arrays are models x mappings, then x inputs."""
    n, score, y = shared.sum(0), matrix.values[rows, target, None], values[rows, target, None]
    x = values[rows][:, sources] * shared[..., None]
    x_mean, y_mean = x.sum(0) / n[:, None], (y * shared).sum(0) / n
    x, centred = (x - x_mean) * shared[..., None], (y - y_mean) * shared

    def squared_miss(residual: np.ndarray) -> np.ndarray:
        return shared * ((score - outer(y - residual, True, matrix.percent[target])) / matrix.link.point[target]) ** 2

    def regress(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scatter = np.einsum("mki,mkj->kij", inputs, inputs)
        inverse = np.linalg.inv(scatter + (1e-9 * scatter + 1e-12) * np.eye(inputs.shape[2]))
        slopes = np.matvec(inverse, np.einsum("mki,mk->ki", inputs, centred))
        residual = centred - (inputs * slopes).sum(2)
        leverage = 1 / n + np.einsum("mki,kij,mkj->mk", inputs, inverse, inputs)
        return slopes, squared_miss(residual), squared_miss(residual / np.maximum(1 - leverage, 1e-9))

    slopes, fitted, left_out = regress(x)
    singles = np.array([regress(x[..., [side]])[2] for side in (0, 1)])
    gain = singles - left_out
    mean_gain = gain.sum(1) / n
    wins = (mean_gain > 1e-9) & (mean_gain**2 * (n - 1) > (gain**2).sum(1) / n - mean_gain**2)
    monotone = slopes * matrix.direction[sources] * matrix.direction[target] > 0

    scatter = (shared * ((score - (score * shared).sum(0) / n) / matrix.link.point[target]) ** 2).sum(0)
    inputs = np.where(shared[..., None], matrix.values[rows][:, sources], np.nan)
    mappings = np.zeros(len(sources), MAPPING)
    mappings["target"], mappings["sources"], mappings["n"], mappings["slopes"] = target, sources, n, slopes
    mappings["intercept"], mappings["r2"] = y_mean - (slopes * x_mean).sum(1), 1 - fitted.sum(0) / (scatter + 1e-12)
    mappings["loo_rmse"] = np.sqrt(left_out.sum(0) / n)
    mappings["single_loo_rmse"] = np.sqrt(singles.sum(1).min(0) / n)
    mappings["lowest"], mappings["highest"] = np.nanmin(inputs, 0), np.nanmax(inputs, 0)
    return mappings[wins.all(0) & monotone.all(1)]
