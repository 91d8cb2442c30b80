"""The classic estimate: the single best curve from a score on the same capability, or else a gap."""

import numpy as np

from benchmetry.calibration.curves import Curves
from benchmetry.calibration.drafts import CURVE, MULTIVARIATE, Draft, usable_curves
from benchmetry.calibration.families import outer
from benchmetry.calibration.matrix import Cells
from benchmetry.calibration.multivariate import straightened


def strict_draft(curves: Curves, mappings: np.ndarray, cells: Cells) -> Draft:
    """The cells that can be filled. A mapping replaces a curve only if its leave-one-out error is lower."""
    matrix, (row, column) = curves.matrix, cells
    curve, error = _best_curves(curves, cells)
    mapping = _better_mappings(curves, mappings, cells, error)
    filled = (curve >= 0) | (mapping >= 0)
    row, column, curve, mapping = row[filled], column[filled], curve[filled], mapping[filled]

    source, weight = np.zeros((len(row), 2), np.int32), np.zeros((len(row), 2))
    score, variance, n = np.zeros((3, len(row)))
    outside = np.zeros(len(row), bool)
    single, double = mapping < 0, mapping >= 0

    at = curve[single], row[single]
    source[single, 0], weight[single, 0], n[single] = curves.table["source"][at[0]], 1, curves.table["n"][at[0]]
    score[single], variance[single], outside[single] = curves.predict(*at), curves.variance(*at), curves.outside(*at)

    used = mappings[mapping[double]]
    inputs = row[double, None], used["sources"]
    value = used["intercept"] + (used["slopes"] * straightened(matrix)[inputs]).sum(1)
    source[double], weight[double], n[double] = used["sources"], 0.5, used["n"]
    score[double] = outer(value, True, matrix.percent[column[double]])
    variance[double] = used["loo_rmse"] ** 2 * (1 + 4 / used["n"]) + 0.01
    outside[double] = ((matrix.values[inputs] < used["lowest"]) | (matrix.values[inputs] > used["highest"])).any(1)

    slope = matrix.link.slope(matrix.link.forward(score, column), column)
    return Draft(
        matrix,
        (row, column),
        np.where(single, CURVE, MULTIVARIATE),
        source,
        weight,
        np.c_[score, score],
        outside,
        np.zeros(len(row)),
        np.sqrt(variance) / (slope + np.sqrt(variance)),
        np.c_[np.log(n), double],
    )


def _best_curves(curves: Curves, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    table = curves.table
    errors = np.where(curves.matrix.same_capability[table["source"], table["target"]], table["loo_rmse"], np.inf)
    errors = np.r_[errors, np.inf]  # Index -1 means no curve.
    best = np.full(len(cells[0]), -1)
    for batch, curve in usable_curves(curves, cells):
        best[batch] = curve[np.arange(len(batch)), errors[curve].argmin(1)]
    return np.where(np.isfinite(errors[best]), best, -1), errors[best]


def _better_mappings(curves: Curves, mappings: np.ndarray, cells: Cells, to_beat: np.ndarray) -> np.ndarray:
    trusted = curves.matrix.measured & ~curves.suspect
    best = np.full(len(to_beat), -1)
    for target in np.unique(mappings["target"]):
        own, here = np.flatnonzero(mappings["target"] == target), np.flatnonzero(cells[1] == target)
        ready = trusted[cells[0][here, None, None], mappings["sources"][own]].all(2)
        errors = np.where(ready, mappings["loo_rmse"][own], np.inf)
        best[here] = np.where(errors.min(1) < to_beat[here], own[errors.argmin(1)], -1)
    return best
