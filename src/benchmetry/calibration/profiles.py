"""The adjustments from a model's own scores: how its strengths carry to related benchmarks, and among its variants."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import eigh

from benchmetry.calibration import gaussian
from benchmetry.stats.arrays import Array, StoredArray

_BATCH_ENTRIES = 250_000
_PAIR_SD = 0.15
"""How far the correlation of two benchmarks' residuals may lie from what their names and labels suggest."""
_LEADING = 3
"""The Newton step is shrunk pair by pair. Many pairs agree on its leading components, so those count twice."""
FAMILY, VARIANT, MAKER, NOISE = range(4)
"""The layers of the covariance: what all of a family's scores share, one variant's, its maker's, and none."""


@dataclass(frozen=True)
class Residuals:
    """An entry per score, in logits.

    A `block` is a family, or a part of one that is too large to learn from at once. `level_variance` is that of the
    family's ability before its scores are seen. `doubt` is the variance of the adjustment for similar models, and `say`
    is near 0 for an erratic family.
    """

    family: Array
    block: Array
    variant: Array
    benchmark: Array
    by_maker: Array
    noise: Array
    say: Array
    level_variance: Array
    value: Array
    doubt: Array

    def take(self, cells: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[cells] for field in fields(self)))

    @cached_property
    def blocks(self) -> list[Array]:
        return _batches(self.block)

    def pairs(self, cells: Array, n_benchmarks: int) -> Array:
        """Families x scores x scores: where the two scores' benchmarks meet in a flattened square."""
        column = self.benchmark[cells]
        return column[..., None] * n_benchmarks + column[:, None]

    def layers(self, cells: Array) -> list[Array]:
        """For each layer, families x scores x scores: whether, or how much, it joins two scores."""
        variant = gaussian.same(self.variant[cells])
        noise = self.noise[cells][..., None] * np.eye(cells.shape[1])
        return [np.ones_like(variant), variant, gaussian.outer(self.by_maker[cells]), noise]

    def given_covariance(self, cells: Array, slope: Array) -> Array:
        """What no layer holds: the doubt about the family's level, and about the adjustment for similar models."""
        column = self.benchmark[cells]
        level = gaussian.outer(slope[column]) * self.level_variance[cells][..., None]
        return level + gaussian.same(column) * gaussian.outer(np.sqrt(self.doubt[cells]))

    def moments(self, cells: Array, covariance: Array) -> Array:
        return gaussian.moments(covariance, self.value[cells]) * self.say[cells[:, :1, None]]


def _batches(labels: Array) -> list[Array]:
    """Each is groups x scores: the positions of the scores of some groups that have equally many."""
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    return [
        order[part[:, None] + np.arange(size)]
        for size in np.unique(sizes)
        for equal in [starts[sizes == size]]
        for part in np.array_split(equal, min(len(equal), 1 + len(equal) * size**2 // _BATCH_ENTRIES))
    ]


@dataclass(frozen=True)
class Profiles:
    """A Gaussian process over benchmarks for each family, with one covariance for all.

        cov(residual[i], residual[j]) = slope[i] slope[j] x level variance + sum over layers of covariance[layer, i, j]

    Each layer is a weighted sum of kernels. The families' layer then takes two steps up the marginal likelihood, so
    that benchmarks on which models deviate alike inform each other: a penalised Newton step for each pair, and an EM
    step for the whole, whose inverse Wishart prior is worth as many families as there are benchmarks.
    """

    slope: StoredArray
    covariance: StoredArray
    """Layers x benchmarks x benchmarks."""
    weights: StoredArray

    @classmethod
    def fit(
        cls, residuals: Residuals, slope: Array, spread: Array, likeness: dict[str, Array], start: "Profiles | None"
    ) -> "Profiles":
        scaled, own, ability = np.outer(spread, spread), np.diag(spread**2), np.outer(slope, slope)
        terms = [
            *((FAMILY, 0.07, kernel * scaled) for kernel in likeness.values()),
            (FAMILY, 0.2, own),
            (VARIANT, 0.1, own),
            (VARIANT, 0.05, likeness["capability"] * scaled),
            (VARIANT, 0.02, ability),
            (MAKER, 0.02, ability),
            (NOISE, 0.2, np.eye(len(slope))),
        ]
        layer, usual, kernels = zip(*terms, strict=True)
        by_pair = np.reshape(kernels, (len(terms), -1)).T.copy()

        def by_kernel(weights: Array) -> Array:
            sums = np.zeros((2, len(terms)))
            for cells in residuals.blocks:
                parts = by_pair.take(residuals.pairs(cells, len(slope)), 0)
                parts *= np.stack(residuals.layers(cells), -1).take(layer, -1)
                covariance = parts @ weights + residuals.given_covariance(cells, slope)
                sums += residuals.moments(cells, covariance).reshape(2, -1) @ parts.reshape(-1, len(terms))
            return sums

        weights = gaussian.learn_weights(by_kernel, np.array(usual), start.weights if start else np.array(usual))
        covariance = (weights * (layer == np.arange(4)[:, None])) @ by_pair.T
        return cls(slope, covariance.reshape(-1, *ability.shape), weights)

    @property
    def noise_share(self) -> float:
        """The share of a benchmark's noise about its curve that no layer explains."""
        return float(self.weights[-1])

    def with_pairs(self, residuals: Residuals, spread: Array, fold: Array, n_folds: int) -> list[Self]:
        """With each pair's own covariance: learned without each fold of the scores in turn, and last from all."""
        size = len(spread)
        gradient, information = np.zeros((2, n_folds * size**2))
        for cells in residuals.blocks:
            seen, precision = residuals.moments(cells, self._among(residuals, cells))
            at = (residuals.pairs(cells, size) + fold[cells[:, :1, None]] * size**2).ravel()
            by_benchmark = (precision * gaussian.same(residuals.benchmark[cells])).sum(-1)
            np.add.at(gradient, at, (seen - precision).ravel())
            np.add.at(information, at, (gaussian.outer(by_benchmark) / residuals.say[cells[:, :1, None]]).ravel())
        scaled, start, fits = np.outer(spread, spread), self.covariance[FAMILY], []
        gradient, information = (sums.reshape(n_folds, size, size) for sums in (gradient, information))
        for kept in np.arange(n_folds + 1)[:, None] != np.arange(n_folds):
            step = gradient[kept].sum(0) * scaled / (information[kept].sum(0) * scaled**2 + _PAIR_SD**-2)
            np.fill_diagonal(step, 0)
            values, vectors = eigh(step, subset_by_index=(max(size - _LEADING, 0), size - 1))
            step += (vectors * values) @ vectors.T
            n_families = np.unique(residuals.block[kept[fold]]).size
            step += start @ gradient[kept].sum(0) @ start / (n_families + size) / scaled
            values, vectors = np.linalg.eigh(start / scaled + step)
            root = vectors[:, values > 0] * np.sqrt(values[values > 0]) * spread[:, None]
            fits.append(replace(self, covariance=np.r_[[root @ root.T], self.covariance[1:]]))
        return fits

    def left_out(self, residuals: Residuals, groups: Array) -> Array:
        """For each labelling in `groups`, three rows: each score's error when it is predicted without its family's
        scores of the same label, the variance of that error, and the variance of the prediction alone."""
        found = np.zeros((len(groups), 3, len(residuals.value)))
        for cells in residuals.blocks:
            values = residuals.value[cells]
            precision, extra = gaussian.robust_precision(self._among(residuals, cells), values)
            for rows, group in zip(found, groups, strict=True):
                error, covariance = gaussian.left_out(precision, values, group[cells])
                variance = gaussian.diagonal(covariance)
                rows[:, cells] = error, variance, variance - extra - self.noise_share * residuals.noise[cells]
        return found

    def predict(self, residuals: Residuals, doubt: Array, by_maker: Array) -> Array:
        """Four arrays of variants x benchmarks: the mean, its part that siblings' scores on the same benchmark give,
        how much of a change in the family's prior ability its scores would let through, and the variance.

        The variance takes longest, and a measured cell may be left without one.
        """
        found, prior = np.zeros((4, *doubt.shape)), self._prior(by_maker).diagonal()
        (mean, from_siblings, through, variance), missing = found, np.ones(doubt.shape, bool)
        missing[residuals.variant, residuals.benchmark] = False
        for variant, own, kernel, precision in self._regressions(residuals, doubt, by_maker):
            value, column = residuals.value[own], residuals.benchmark[own]
            mean[variant] = np.vecmat(np.vecmat(value, precision), kernel)
            through[variant] = self.slope - np.vecmat(np.vecmat(self.slope[column], precision), kernel)
            on_own_benchmark = np.vecdot(precision, np.take_along_axis(kernel.mT, column[..., None], 1))
            np.add.at(from_siblings, (variant[:, None], column), value * on_own_benchmark)
            asked = np.flatnonzero(missing[variant].any(0))
            cells, level = np.ix_(variant, asked), residuals.level_variance[own[:, :1]]
            explained = np.einsum("vsb,vsb->vb", kernel[..., asked], precision @ kernel[..., asked])
            variance[cells] = prior[asked] + doubt[cells] + level * self.slope[asked] ** 2 - explained
        return found

    def posterior_covariance(self, residuals: Residuals, doubt: Array, by_maker: Array, variant: int) -> Array:
        """Benchmarks x benchmarks, for one variant's logits."""
        for variants, own, kernel, precision in self._regressions(residuals, doubt, by_maker):
            for at in np.flatnonzero(variants == variant):
                prior = self._prior(by_maker) + residuals.level_variance[own[at, 0]] * gaussian.outer(self.slope)
                return prior + np.diag(doubt[variant]) - kernel[at].T @ precision[at] @ kernel[at]
        raise IndexError(variant)

    def _prior(self, by_maker: Array) -> Array:
        return (
            self.covariance[FAMILY] + self.covariance[VARIANT] + self.covariance[MAKER] * gaussian.outer(by_maker**0.5)
        )

    def _regressions(self, residuals: Residuals, doubt: Array, by_maker: Array) -> Iterator[tuple[Array, ...]]:
        """Some variants, their families' scores, each score's covariance with each benchmark, and their precision."""
        columns = np.arange(len(self.slope))
        for cells in _batches(residuals.family):
            precision = gaussian.robust_precision(self._among(residuals, cells), residuals.value[cells])[0]
            variants, first = np.unique(residuals.variant[cells], return_index=True)
            size = max(_BATCH_ENTRIES // (cells.shape[1] * max(len(columns), cells.shape[1])), 1)
            for start in range(0, len(variants), size):
                variant, family = variants[start : start + size], first[start : start + size] // cells.shape[1]
                own = cells[family]
                column, level = residuals.benchmark[own], residuals.level_variance[own[:, :1]]
                kernel = self.covariance[FAMILY][column] + (self.slope[column] * level)[..., None] * self.slope
                kernel += self.covariance[VARIANT][column] * (residuals.variant[own] == variant[:, None])[..., None]
                kernel += self.covariance[MAKER][column] * residuals.by_maker[own][..., None] * by_maker
                shared_doubt = np.sqrt(residuals.doubt[own] * doubt[variant[:, None], column])
                kernel[np.arange(len(own))[:, None], np.arange(own.shape[1]), column] += shared_doubt
                yield variant, own, kernel, precision[family]

    def _among(self, residuals: Residuals, cells: Array) -> Array:
        total, pairs = residuals.given_covariance(cells, self.slope), residuals.pairs(cells, len(self.slope))
        for covariance, joined in zip(self.covariance, residuals.layers(cells), strict=True):
            total += covariance.take(pairs) * joined
        return total
