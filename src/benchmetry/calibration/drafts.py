"""Point estimates with their parts, before they get intervals. Both modes produce these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from benchmetry.calibration.curves import Curves
from benchmetry.calibration.matrix import Cells, ScoreMatrix

METHODS = ("blend", "latent", "curve", "multivariate")
BLEND, LATENT, CURVE, MULTIVARIATE = range(len(METHODS))
_BATCH = 500_000


@dataclass(frozen=True)
class Draft:
    """A row per cell. `source`, `weight` and `prediction` have a column per part; an unused part has weight 0."""

    matrix: ScoreMatrix
    cells: Cells
    method: np.ndarray
    source: np.ndarray
    """A benchmark's index, or -1 for the latent model."""
    weight: np.ndarray
    prediction: np.ndarray
    extrapolated: np.ndarray
    beyond: np.ndarray
    """How far the model's ability lies outside those measured on the benchmark, in standard deviations."""
    sd: np.ndarray
    """The error that the fit itself expects, on the link scale. It is only a starting point for the interval."""
    signs: np.ndarray
    """Further columns that may foretell the error."""

    @classmethod
    def joined(cls, batches: Sequence["Draft"]) -> "Draft":
        rows, columns = np.hstack([batch.cells for batch in batches])
        names = (field.name for field in fields(cls)[2:])
        arrays = (np.concatenate([getattr(batch, name) for batch in batches]) for name in names)
        return cls(batches[0].matrix, (rows, columns), *arrays)

    @property
    def score(self) -> np.ndarray:
        score = np.einsum("ij,ij->i", self.weight, self.prediction)
        return np.where(self.matrix.percent[self.cells[1]], score.clip(0, 100), score)

    @property
    def n_scores(self) -> np.ndarray:
        return self.matrix.measured.sum(1)[self.cells[0]]


def usable_curves(curves: Curves, cells: Cells) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of (positions in `cells`, positions x sources of curve indices), with -1 where a source has no curve."""
    if not len(curves.table):
        return
    trusted = curves.matrix.measured & ~curves.suspect
    counts = trusted.sum(1)
    sources = np.argsort(~trusted, axis=1, kind="stable")[:, : counts.max(initial=0)]
    counts = counts[cells[0]]
    for count in np.unique(counts[counts > 0]):
        equal = np.flatnonzero(counts == count)
        for batch in np.array_split(equal, -(-count * len(equal) // _BATCH)):
            yield batch, curves.index[sources[cells[0][batch], :count], cells[1][batch, None]]
