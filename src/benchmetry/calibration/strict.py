"""The classic estimate: the single best curve from a score on the same capability, or else a gap."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from benchmetry.calibration.curves import Curves, fit_curves
from benchmetry.calibration.families import outer
from benchmetry.calibration.gaps import gaps
from benchmetry.calibration.intervals import NOMINAL_REACH, Draft, ErrorModel
from benchmetry.calibration.matrix import Cells, ScoreMatrix
from benchmetry.calibration.multivariate import MAPPING, fit_mappings, straightened
from benchmetry.calibration.pairs import CurveThresholds
from benchmetry.stats.arrays import Array, StoredArray
from benchmetry.stats.keyed import codes, uniform

# Each fold costs a whole fit of the curves, so folds are left out only until this many cells have been tested.
_FOLDS, _ENOUGH_CELLS = 8, 1500


@dataclass(frozen=True)
class StrictMethod:
    mappings: StoredArray
    errors: ErrorModel

    @classmethod
    def fit(cls, matrix: ScoreMatrix, thresholds: CurveThresholds, mappings: Array) -> Self:
        """The intervals are learned on hidden eighths of the scores, until there are enough.

        The `mappings` are used only if such mappings beat the curves that they replace on the hidden scores too.
        """
        fold = (uniform(codes(matrix.models)[:, None], codes(matrix.benchmarks)) * _FOLDS).astype(int)
        open_cells, trials = matrix.measured & (gaps(matrix) == 0), []
        for number in range(min(_FOLDS, -(-_ENOUGH_CELLS * _FOLDS // matrix.measured.sum()))):
            rest, (row, column) = matrix.without(fold == number), np.nonzero(open_cells & (fold == number))
            curves = fit_curves(rest, thresholds).curves
            trusted = rest.measured & ~curves.suspects(rest).cells
            rivals = np.zeros(0, MAPPING), fit_mappings(rest, trusted, thresholds) if len(mappings) else mappings
            trials.append([strict_estimates(curves, each, rest, trusted, (row, column))[0] for each in rivals])
        plain, mapped = (Draft.joined(list(drafts)) for drafts in zip(*trials, strict=True))
        if np.nansum(_errors(plain, matrix) - _errors(mapped, matrix)) > 0:
            return cls(mappings, ErrorModel.fit(mapped, matrix))
        return cls(mappings[:0], ErrorModel.fit(plain, matrix))


def _errors(draft: Draft, matrix: ScoreMatrix) -> Array:
    scores = np.full(matrix.values.shape, np.nan)
    scores[draft.cells] = matrix.facts.score(draft.column, draft.value)
    return np.abs(scores - matrix.values) / matrix.facts.point


def strict_estimates(
    curves: Curves, mappings: Array, matrix: ScoreMatrix, trusted: Array, cells: Cells
) -> tuple[Draft, pl.DataFrame]:
    """The cells that can be filled, and their parts. A mapping replaces a curve only if its error is lower."""
    table, facts = curves.table, matrix.facts
    curve = curves.best(matrix, trusted, cells, strict=True)
    mapping = _better_mappings(mappings, trusted, cells, np.r_[table["loo_rmse"], np.inf][curve])
    double, single = mapping >= 0, (mapping < 0) & (curve >= 0)
    row, column = (np.r_[index[single], index[double]] for index in cells)

    at, one, two = (curve[single], cells[0][single]), table[curve[single]], mappings[mapping[double]]
    own, inputs = matrix.values[at[1], one["source"]], (cells[0][double, None], two["sources"])
    mapped = two["intercept"] + (two["slopes"] * straightened(matrix)[inputs]).sum(1)
    score = np.r_[curves.predict(matrix, *at), outer(mapped, True, matrix.percent[two["target"]])]
    score = score.clip(facts.bottom[column], facts.top[column])
    variance = np.r_[curves.variance(matrix, *at), two["loo_rmse"] ** 2 * (1 + 4 / two["n"]) + 0.01]
    outside = np.r_[
        (own < one["lowest"]) | (own > one["highest"]),
        ((matrix.values[inputs] < two["lowest"]) | (matrix.values[inputs] > two["highest"])).any(1),
    ]
    step = NOMINAL_REACH * np.sqrt(variance) * facts.point[column]
    value, below, above = (facts.units.encode(column, score + shift) for shift in (0, -step, step))
    reach, is_mapped = np.abs(above - below) / 2 + 1e-6, np.arange(len(row)) >= len(one)
    features = np.log(np.r_[one["n"], two["n"]]), is_mapped
    draft = Draft.of(matrix, (row, column), value, np.array([reach, reach]), outside * 1.0, *features)

    cell = np.arange(len(row)).repeat(1 + is_mapped)
    parts = {
        **matrix.names((row[cell], column[cell])),
        "source_benchmark": matrix.benchmarks.gather(np.r_[one["source"], two["sources"].ravel()]),
        "part": pl.Series(["curve", "multivariate"]).gather(is_mapped[cell] * 1),
        "weight": 1 / (1 + is_mapped[cell]),
        "prediction": facts.score(column, value)[cell],
    }
    return draft, pl.DataFrame(parts)


def _better_mappings(mappings: Array, trusted: Array, cells: Cells, to_beat: Array) -> Array:
    best = np.full(len(to_beat), -1)
    for target in np.unique(mappings["target"]):
        own, here = np.flatnonzero(mappings["target"] == target), np.flatnonzero(cells[1] == target)
        ready = trusted[cells[0][here, None, None], mappings["sources"][own]].all(2)
        errors = np.where(ready, mappings["loo_rmse"][own], np.inf)
        best[here] = np.where(errors.min(1) < to_beat[here], own[errors.argmin(1)], -1)
    return best
