"""Estimate a new model's scores from a few, and choose what to run next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmetry.calibration import frames
from benchmetry.calibration.estimator import Estimator
from benchmetry.calibration.latent import Latent
from benchmetry.calibration.matrix import InvalidScores, ScoreMatrix
from benchmetry.calibration.pairs import Bars
from benchmetry.text import counted
from benchmetry.threads import one_thread

_LEAST_MODELS = 5
"""A benchmark with fewer scores is too little known to recommend."""


@dataclass(frozen=True, repr=False)
class Prediction:
    model: str
    cells: pl.DataFrame
    """The model's rows of `completed_scores`."""
    sources: pl.DataFrame
    """Its rows of `estimate_sources`."""
    empty: pl.DataFrame
    """Its rows of `empty_cells`."""
    suspects: pl.DataFrame
    """Its rows of `suspect_scores`."""
    run_next: pl.DataFrame
    """`benchmark`, best first, and `variance_removed`: the share of the uncertainty gone after it and those above."""

    def __repr__(self) -> str:
        estimated = self.cells.filter(pl.col("tier") != "measured").height
        return (
            f"Prediction for {self.model!r}: {counted(estimated, 'estimate')} from "
            f"{counted(self.cells.height - estimated, 'score')}; run next: {self.run_next['benchmark'].to_list()}"
        )


@one_thread()
def predict(
    scores: pl.DataFrame,
    known: Mapping[str, float],
    *,
    model: str = "new model",
    models: pl.DataFrame | None = None,
    benchmarks: pl.DataFrame | None = None,
    n_next: int = 5,
    strict: bool = False,
    multivariate: bool = True,
    min_models: int = Bars.min_models,
    min_r2: float = Bars.min_r2,
    max_loo_rmse: float = Bars.max_loo_rmse,
) -> Prediction:
    """What `complete` would give `model` if its `known` scores, by benchmark, joined `scores`.

    A row for the model in `models` helps. If it is in `scores` already, `known` adds to its scores or replaces them.
    """
    matrix = ScoreMatrix.of(_joined(ScoreMatrix.of(scores, None, None), known, model), models, benchmarks)
    own = (matrix.models == model).to_numpy()
    estimator = Estimator(matrix, Bars(min_models, min_r2, max_loo_rmse))
    cells = matrix.fillable(own[:, None] & ~matrix.measured)
    estimates = estimator.estimate(cells, strict=strict, multivariate=multivariate)
    chosen, removed = most_informative(matrix, estimator.latent, int(own.argmax()), cells[1], n_next)
    mine = pl.col("model") == model
    return Prediction(
        model,
        frames.cell_frame(estimates).filter(mine),
        frames.source_frame(estimates.draft),
        frames.empty_frame(estimates.draft).filter(mine),
        frames.suspect_frame(estimator.curves).filter(mine),
        pl.DataFrame({"benchmark": matrix.benchmarks.gather(chosen), "variance_removed": removed}),
    )


def _joined(matrix: ScoreMatrix, known: Mapping[str, float], model: str) -> pl.DataFrame:
    old = frames.measured_frame(matrix)
    units = dict(old.select("benchmark", "unit").iter_rows())
    for benchmark, score in known.items():
        if benchmark not in units:
            raise InvalidScores(
                f"No model has a score on {benchmark!r}, so it says nothing about the other benchmarks."
            )
        if not np.isfinite(score):
            raise InvalidScores(f"The score on {benchmark!r} is {score}, which is not a finite number.")
    if not known and model not in matrix.models:
        raise InvalidScores(f"Give at least one score of {model!r}.")
    new = pl.DataFrame([(model, name, float(known[name]), units[name]) for name in known], old.schema, orient="row")
    return pl.concat([old, new]).unique(frames.KEY, keep="last")


def most_informative(
    matrix: ScoreMatrix, latent: Latent, row: int, open_columns: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Greedily pick the benchmarks that most reduce the expected error, in points, of the model's other open cells.

    With C the factor model's covariance of those cells, measuring j leaves C - C[:, j] C[j, :] / C[j, j], and cell i's
    expected error is proportional to sqrt(C[i, i]). Noise and poorly known loadings add to C[j, j] alone, so they count
    against j. Its own error earns it nothing, or the noisiest benchmark would win. A cell counts by how many models
    report its benchmark. Also gives the cumulative share of variance removed, the measured cells' included.
    See Krause, Singh and Guestrin (2008), Near-optimal sensor placements in Gaussian processes.
    """
    factors, counts = latent.factors, matrix.measured.sum(0)[open_columns]
    loadings, ability = factors.loadings[open_columns], factors.abilities[row]
    moments = np.outer(ability, ability) + factors.ability_covariance[row]
    own_variance = 2 * factors.noise[open_columns] + (factors.loading_covariance[open_columns] * moments).sum((1, 2))
    covariance = loadings @ factors.ability_covariance[row] @ loadings.T + np.diag(own_variance)
    points = np.abs(matrix.link.slope(latent.mean[row, open_columns], open_columns))
    total, allowed = (counts * points**2) @ covariance.diagonal(), counts >= _LEAST_MODELS
    chosen, removed = [], []
    for _ in range(min(count, int(allowed.sum()))):
        variance = np.maximum(covariance.diagonal(), 1e-12)
        explained = covariance**2 / variance
        fall = np.sqrt(variance)[:, None] - np.sqrt(np.maximum(variance[:, None] - explained, 0))
        np.fill_diagonal(fall, 0)
        best = int(np.where(allowed, (counts * points) @ fall, -1).argmax())
        covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        allowed[best] = False
        chosen.append(best)
        removed.append((counts * points**2) @ explained[:, best] / total)
    return open_columns[np.array(chosen, int)], np.cumsum(removed, dtype=float)
