"""What each benchmark and subset measures, as a whole."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import scipy
from scipy.sparse import csr_array

from benchmetry.irt.dimensions.factors import FactorPosterior
from benchmetry.irt.dimensions.layout import Layout
from benchmetry.irt.dimensions.likelihoods import ResponseLikelihood
from benchmetry.irt.dimensions.search import Rotated
from benchmetry.irt.overall.matrix import Floats, Indices
from benchmetry.stats.arrays import Array


@dataclass(frozen=True)
class Parts:
    """`names` has benchmark, subset and n_items. `loadings` are unrotated, so angles between them are meaningful."""

    names: pl.DataFrame
    membership: csr_array
    loadings: Floats
    covariance: Floats
    n_models: Indices

    @classmethod
    def of(cls, layout: Layout, fit: Rotated) -> "Parts":
        """A benchmark's items are a sample of its kind, whereas a score column is the thing itself."""
        names = layout.members.group_by("benchmark", "subset").len("n_items").sort("benchmark", "subset")
        members = layout.members.join(names.with_row_index("part"), on=("benchmark", "subset"), nulls_equal=True)
        factors, count = fit.factors, names["n_items"].to_numpy()
        cells = members["part"].to_numpy(), members["column"].to_numpy()
        membership = csr_array((np.ones(members.height, np.float32), cells), (names.height, len(factors.terms)))
        mean = membership @ factors.terms / count[:, None]
        flat = membership @ factors.term_covariance.reshape(len(factors.terms), -1) / count[:, None]
        covariance = flat.reshape(-1, *factors.prior_precision.shape)
        if layout.of_items:
            mean, covariance = _unshrunk(factors, mean, covariance, count[:, None, None])
        n_models = np.count_nonzero(membership @ layout.data.observed.T, axis=1)
        return cls(names, membership, mean[:, :-1], covariance[:, :-1, :-1], n_models)

    @property
    def directions(self) -> Floats:
        return self.loadings / np.maximum(np.linalg.norm(self.loadings, axis=1, keepdims=True), 1e-12)

    def along(self, axes: Floats, kept: Array) -> "Parts":
        """The parts without their loadings on the other rotated dimensions."""
        if kept.all():
            return self
        projection = np.linalg.inv(axes).T[:, kept] @ axes[:, kept].T
        return replace(
            self, loadings=self.loadings @ projection, covariance=projection.T @ self.covariance @ projection
        )

    def standings(self, data: ResponseLikelihood, fit: Rotated, chosen: Indices) -> tuple[Floats, Floats]:
        """Chosen parts x models: where a part's own results put each model, and how reliably (0 to 1).

        Raw scores do not compare between benchmarks that different models took, and fitted positions do. But a flag
        is about the score that people read, so the positions are dealt out again in the order of the scores.
        """
        membership, directions = self.membership[chosen], self.directions[chosen]
        cells = membership.tocoo()
        along = np.vecdot(fit.factors.loadings[cells.col], directions[cells.row]).astype(np.float32)
        slopes = csr_array((along, cells.coords), cells.shape)
        first, information = slopes @ fit.derivatives.first.T, slopes.power(2) @ fit.derivatives.second.T
        standing = directions @ fit.factors.ability.T + first / np.where(information > 0, information, np.nan)

        # Against the mean of the items that it took, a model that skipped the hard ones gains nothing.
        usual = (membership * np.nanmean(data.values, axis=0)).tocsr() @ data.observed.T
        scores = (membership @ np.nan_to_num(data.values).T - usual) / np.maximum(membership @ data.observed.T, 1)
        for places, score in zip(standing, scores, strict=True):
            known = ~np.isnan(places)
            places[known] = np.sort(places[known])[scipy.stats.rankdata(score[known]).astype(int) - 1]
        return standing, information / (1 + information)


def _unshrunk(factors: FactorPosterior, mean: Floats, covariance: Floats, count: Indices) -> tuple[Floats, Floats]:
    """Each part's mean terms, freed from the prior that all items share, whose pull would make subsets look alike.

    For n items with mean posterior b and mean posterior covariance S, under a prior with mean m and precision P,
    the part's own mean is m + C nP (b - m), with covariance C = inv(n (P - PSP) + P).
    """
    prior = factors.prior_precision
    # The prior moves a little after the items' last step, which can leave this slightly short of definite.
    values, vectors = np.linalg.eigh(count * (prior - prior @ covariance @ prior))
    covariance = np.linalg.inv(vectors * np.maximum(values, 0)[:, None, :] @ vectors.mT + prior)
    return factors.prior_mean + np.matvec(count * covariance, (mean - factors.prior_mean) @ prior), covariance
