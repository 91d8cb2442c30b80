"""Point estimates with their parts, before they get intervals. Both modes produce these."""

from collections.abc import Iterator
from dataclasses import dataclass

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
    sd: np.ndarray
    """The error that the fit itself expects, on the link scale. It is only a starting point for the interval."""
    signs: np.ndarray
    """Further columns that may foretell the error."""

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
