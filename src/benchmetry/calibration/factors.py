"""Robust Bayesian factor analysis, which places each model in a small space of abilities."""

from dataclasses import dataclass

import numpy as np

from benchmetry.calibration.similarity import Likeness

_ITERATIONS = 30
_OVERSHOOT = 1.6
_TAIL = 4.0
"""Degrees of freedom of the noise."""
_NOISE_PRIOR = 6.0
"""A benchmark's noise leans on the common noise as if by this many scores."""


@dataclass(frozen=True)
class Factors:
    """Column 0 of `abilities` is the constant 1, so column 0 of `loadings` is the benchmark's level."""

    abilities: np.ndarray
    ability_covariance: np.ndarray
    loadings: np.ndarray
    loading_covariance: np.ndarray
    loading_prior: np.ndarray
    """The covariance of the loadings over benchmarks."""
    noise: np.ndarray

    def ability_variance(self) -> np.ndarray:
        """Per cell, the variance that comes from not knowing the model's abilities."""
        return (
            self.ability_covariance.reshape(len(self.abilities), -1)
            @ _moments(self.loadings, self.loading_covariance).T
        )


def fit_factors(z: np.ndarray, likeness: Likeness, rank: int) -> Factors:
    """Fit z[m, b] = u[m] . v[b] + e, with Gaussian priors on u and v and Student-t e, by variational Bayes.

    The loadings' mean and covariance are learned, so a benchmark with few scores borrows the usual slope, and a
    factor that the data do not need fades. A model's prior mean is a learned regression on its attributes and its
    neighbours' abilities, which matters most when it has few scores. NaN cells are taken to be missing at random.
    See Ilin and Raiko (2010), Practical approaches to principal component analysis in the presence of missing values.
    """
    seen = ~np.isnan(z)
    z = np.nan_to_num(z)
    (n_models, n_benchmarks), size, counts = z.shape, rank + 1, seen.sum(0)
    rows, columns = np.nonzero(seen)
    level = z.sum(0) / np.maximum(counts, 1)
    u = np.c_[np.ones(n_models), _starting_abilities(seen * (z - level), seen, rank)]
    u_covariance = np.tile(np.diag([0, 0.1] + [0.5] * (rank - 1)), (n_models, 1, 1))
    u_mean, u_variance = np.zeros((n_models, rank)), np.ones(rank)
    v_mean, v_prior = np.r_[level.mean(), 0.7, np.zeros(rank - 1)], np.diag([2, 0.2] + [0.05] * (rank - 1))
    vague = v_prior
    noise, trust, weight = np.full(n_benchmarks, 0.1), np.ones(len(rows)), np.zeros(z.shape)
    for iteration in range(_ITERATIONS):
        weight[rows, columns] = trust / noise[columns]
        weighted, precision = weight * z, np.linalg.inv(v_prior)
        v_covariance = np.linalg.inv((weight.T @ _moments(u, u_covariance)).reshape(-1, size, size) + precision)
        v = np.matvec(v_covariance, weighted.T @ u + precision @ v_mean)
        v_mean = v.mean(0)
        v_prior = ((v - v_mean).T @ (v - v_mean) + v_covariance.sum(0) + vague) / (n_benchmarks + 1)

        v_moments = _moments(v, v_covariance)
        gram = (weight @ v_moments).reshape(-1, size, size)
        u_covariance[:, 1:, 1:] = np.linalg.inv(gram[:, 1:, 1:] + np.diag(1 / u_variance))
        best = np.matvec(u_covariance[:, 1:, 1:], weighted @ v[:, 1:] - gram[:, 1:, 0] + u_mean / u_variance)
        # Old and new models share few benchmarks, and plain updates pull them apart only slowly.
        settled = iteration == 0 or iteration >= _ITERATIONS - 2
        u[:, 1:] += (1 if settled else _OVERSHOOT) * (best - u[:, 1:])

        score, second = z[rows, columns], (_moments(u, u_covariance) @ v_moments.T)[rows, columns]
        squared = np.maximum(score * (score - 2 * (u @ v.T)[rows, columns]) + second, 1e-6)
        common = np.exp(np.average(np.log(noise), weights=counts))
        noise = (np.bincount(columns, trust * squared, len(noise)) + _NOISE_PRIOR * 0.9 * common) / (
            counts + _NOISE_PRIOR
        )
        trust = (_TAIL + 1) / (_TAIL + squared / noise[columns])
        information = np.diagonal(gram, axis1=1, axis2=2)[:, 1:]
        u_mean, u_variance = _ability_prior(u[:, 1:], u_covariance[:, 1:, 1:], information, likeness)
    return Factors(u, u_covariance, v, v_covariance, v_prior, noise)


def _ability_prior(
    u: np.ndarray, covariance: np.ndarray, information: np.ndarray, likeness: Likeness
) -> tuple[np.ndarray, np.ndarray]:
    """Per factor, a ridge regression's fitted values and the share of variance that it leaves."""
    reliability = information / (information + 3)
    rank, both = u.shape[1], np.hstack([u * reliability, reliability])
    sums = np.array([(near @ both).T for near in likeness.neighbours]).swapaxes(0, 1)
    design = np.hstack([np.tile(likeness.covariates.T, (rank, 1, 1)), sums[:rank] / (sums[rank:] + 0.1)])
    slopes = np.linalg.solve(design @ design.mT + 3 * np.eye(design.shape[1]), design @ u.T[..., None])
    mean = np.vecmat(slopes[..., 0], design).T
    unsure = covariance.mean(0).diagonal()
    return mean, np.maximum((np.mean((u - mean) ** 2, 0) + unsure) / (np.mean(u**2, 0) + unsure), 0.05)


def _moments(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return (mean[:, :, None] * mean[:, None] + covariance).reshape(len(mean), -1)


def _starting_abilities(centred: np.ndarray, seen: np.ndarray, rank: int) -> np.ndarray:
    """The mean standing, then the next principal components."""
    start = np.zeros((len(centred), rank))
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :rank]
    start[:, : axes.shape[1]] = centred @ axes
    start[:, 0] = centred.sum(1) / (seen.sum(1) + 1)
    return start / np.maximum(start.std(0), 1e-6)
