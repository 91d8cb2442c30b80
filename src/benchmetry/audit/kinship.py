"""Shared lineage: runs that pass and fail the same items, beyond what their abilities explain."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.sparse.linalg import svds
from scipy.special import ndtri

from benchmetry.audit.evidence import Evidence
from benchmetry.audit.tails import check_rate, robust_spread
from benchmetry.errors import TooLittleData
from benchmetry.stats.arrays import Array, chunks, one_each, ratio
from benchmetry.stats.labels import codes
from benchmetry.stats.ranks import fisher_z
from benchmetry.text import counted

# A pair can only stand out among other pairs.
MIN_RUNS = 4
# A correlation over fewer items is mostly noise.
MIN_SHARED_ITEMS = 20
# The usual spread of correlations is read from about this many runs, since all pairs cost their square.
_SAMPLED_RUNS = 400
_PAIRS_AT_ONCE = 2_000_000
# A full eigendecomposition costs the cube of this.
_EXACT_MAP_UP_TO = 2000


@dataclass(frozen=True, repr=False, eq=False)
class Lineage:
    """`neighbours` has `model` and `neighbour` (row numbers), `correlation` and `stands_out`. `map` is models x 2."""

    neighbours: pl.DataFrame
    map: Array

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs that stand out, most alike first."""
        found = self.neighbours.filter("stands_out").sort("correlation", descending=True, maintain_order=True)
        return list(dict.fromkeys((min(pair), max(pair)) for pair in found.select("model", "neighbour").rows()))

    def __repr__(self) -> str:
        return f"Lineage({counted(len(self.map), 'model')}, {counted(len(self.pairs), 'pair')} standing out)"


def lineage(
    responses: ArrayLike | Evidence, *, subsets: ArrayLike | None = None, neighbours: int = 3, alpha: float = 0.05
) -> Lineage:
    """Each model's nearest neighbours by the correlation of their residuals y - P (Yen's Q3, between models).

    A pair stands out when its correlation is beyond what any of the pairs would reach with chance `alpha`, both under
    independence and under the median and spread of all the pairs' Fisher z. The map is the first two principal
    coordinates of the residuals, each row scaled to length 1, so that distance^2 = 2 (1 - correlation).
    With a label in `subsets` for each item, a model's advantage on a whole subset is taken out first.
    """
    check_rate(alpha, "alpha")
    if neighbours < 1:
        raise ValueError(f"neighbours must be at least 1, not {neighbours}")
    evidence = Evidence.of(responses)
    n_runs, n_items = evidence.scores.shape
    if n_runs < MIN_RUNS or n_items < MIN_SHARED_ITEMS:
        raise TooLittleData(f"Lineage needs at least {MIN_RUNS} runs and {MIN_SHARED_ITEMS} items.")
    residual = evidence.residual.astype(np.float32)
    if subsets is not None:
        _remove_subset_effects(residual, evidence.variance, codes(one_each(subsets, n_items, "subsets", "item"))[1])
    squared, seen = residual**2, None if evidence.seen.all() else evidence.seen.astype(np.float32)

    length = np.sqrt(squared.sum(axis=1))

    def correlations(rows: slice) -> Array:
        if seen is None:
            size = np.outer(length[rows], length)
        else:
            size = np.sqrt((squared[rows] @ seen.T) * (seen[rows] @ squared.T))
            size *= seen[rows] @ seen.T >= MIN_SHARED_ITEMS
        np.fill_diagonal(size[:, rows], 0)
        return np.divide(residual[rows] @ residual.T, size, out=np.full_like(size, -np.inf), where=size > 0)

    found, samples = [], []
    sampled = np.argsort(evidence.fit[0], kind="stable")[:: 1 + n_runs // _SAMPLED_RUNS]
    for part in chunks(n_runs, n_runs, _PAIRS_AT_ONCE):
        rows, alike = np.arange(n_runs)[part], correlations(part)
        samples.append(alike[np.isin(rows, sampled)])
        nearest = np.argpartition(alike, -min(neighbours, n_runs - 1), axis=1)[:, -min(neighbours, n_runs - 1) :]
        values = np.take_along_axis(alike, nearest, axis=1).ravel().astype(float)
        found.append(pl.DataFrame({"model": rows.repeat(nearest.shape[1]), "neighbour": nearest.ravel(), "r": values}))
    pairs = pl.concat(found).filter(pl.col("r").is_finite())
    correlation = np.clip(pairs["r"].to_numpy(), -1, 1).round(5)
    stands_out = np.zeros(pairs.height, bool)
    if pairs.height:
        sample = np.concatenate(samples)
        centre, spread = robust_spread(fisher_z(sample[np.isfinite(sample)]))
        bar = -ndtri(alpha / (n_runs * (n_runs - 1) / 2))
        stands_out = fisher_z(correlation) > centre + bar * spread
        first, second = (pairs[name].to_numpy()[stands_out] for name in ("model", "neighbour"))
        stands_out[stands_out] = _beyond_chance(residual, first, second) > bar
    table = pairs.select("model", "neighbour", correlation=correlation, stands_out=stands_out)
    return Lineage(table.sort("model", -pl.col("correlation"), "neighbour"), _principal_coordinates(residual))


def _remove_subset_effects(residual: Array, variance: Array, subsets: Array) -> None:
    """Shift each run's logits within each subset by one Newton step, in place. Small subsets are left alone."""
    labels, sizes = np.unique(subsets[subsets >= 0], return_counts=True)
    for label in labels[sizes >= MIN_SHARED_ITEMS]:
        own = np.flatnonzero(subsets == label)
        values, weight = residual.take(own, axis=1), variance.take(own, axis=1)
        residual[:, own] = values - (values.sum(axis=1) / (weight.sum(axis=1) + 1))[:, None] * weight


def _beyond_chance(residual: Array, first: Array, second: Array) -> Array:
    """Self-normalised z of the residuals' products, which a few shared outliers cannot inflate."""
    z = np.zeros(len(first))
    for part in chunks(len(first), residual.shape[1]):
        products = residual[first[part]] * residual[second[part]]
        z[part] = ratio(products.sum(axis=1), np.linalg.norm(products, axis=1), 0)
    return z


def _leading(matrix: Array) -> tuple[Array, Array]:
    return linalg.eigh(matrix, subset_by_index=(len(matrix) - 2, len(matrix) - 1))


def _principal_coordinates(residual: Array) -> Array:
    unit = ratio(residual, np.linalg.norm(residual, axis=1, keepdims=True), 0)
    unit -= unit.mean(axis=0)
    if min(unit.shape) > _EXACT_MAP_UP_TO and unit.any():
        left, sizes, _ = svds(unit, k=2, rng=np.random.default_rng(0))
        points = (left * sizes)[:, np.argsort(-sizes)]
    elif len(unit) <= unit.shape[1]:
        values, vectors = _leading(unit @ unit.T)
        points = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
    else:
        points = unit @ _leading(unit.T @ unit)[1][:, ::-1]
    # An axis has no direction of its own, so its long tail is put on the positive side.
    return (points * np.where((points**3).sum(axis=0) < 0, -1, 1)).round(5)
