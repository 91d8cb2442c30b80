"""Robust Bayesian factor analysis, which places each model in a small space of abilities."""

from dataclasses import dataclass

import numpy as np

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


def fit_factors(z: np.ndarray, rank: int, iterations: int = 16) -> Factors:
    """Fit z[m, b] = u[m] . v[b] + e, with u ~ N(0, I), v ~ N(mean, covariance) and Student-t e, by variational Bayes.

    The loadings' mean and covariance are learned, so a benchmark with few scores borrows the usual slope, and a
    factor that the data do not need fades. NaN cells are taken to be missing at random.
    See Ilin and Raiko (2010), Practical approaches to principal component analysis in the presence of missing values.
    """
    seen = ~np.isnan(z)
    z = np.nan_to_num(z)
    (n_models, n_benchmarks), size, counts = z.shape, rank + 1, seen.sum(0)
    level = z.sum(0) / np.maximum(counts, 1)
    u = np.c_[np.ones(n_models), _starting_abilities(seen * (z - level), seen, rank)]
    u_covariance = np.tile(np.diag([0, 0.1] + [0.5] * (rank - 1)), (n_models, 1, 1))
    v_mean, v_prior = np.r_[level.mean(), 0.7, np.zeros(rank - 1)], np.diag([2, 0.2] + [0.05] * (rank - 1))
    vague = v_prior
    noise, trust = np.full(n_benchmarks, 0.1), seen * 1.0
    for _ in range(iterations):
        weight = trust / noise
        weighted, precision = weight * z, np.linalg.inv(v_prior)
        v_covariance = np.linalg.inv((weight.T @ _moments(u, u_covariance)).reshape(-1, size, size) + precision)
        v = np.matvec(v_covariance, weighted.T @ u + precision @ v_mean)
        v_mean = v.mean(0)
        v_prior = ((v - v_mean).T @ (v - v_mean) + v_covariance.sum(0) + vague) / (n_benchmarks + 1)

        v_moments = _moments(v, v_covariance)
        gram = (weight @ v_moments).reshape(-1, size, size)
        u_covariance[:, 1:, 1:] = np.linalg.inv(gram[:, 1:, 1:] + np.eye(rank))
        u[:, 1:] = np.matvec(u_covariance[:, 1:, 1:], weighted @ v[:, 1:] - gram[:, 1:, 0])

        squared = np.maximum(z * (z - 2 * u @ v.T) + _moments(u, u_covariance) @ v_moments.T, 1e-6)
        common = np.exp(np.average(np.log(noise), weights=counts))
        noise = ((trust * squared).sum(0) + _NOISE_PRIOR * 0.9 * common) / (counts + _NOISE_PRIOR)
        trust = seen * (_TAIL + 1) / (_TAIL + squared / noise)
    return Factors(u, u_covariance, v, v_covariance, v_prior, noise)


def _moments(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return (mean[:, :, None] * mean[:, None] + covariance).reshape(len(mean), -1)


def _starting_abilities(centred: np.ndarray, seen: np.ndarray, rank: int) -> np.ndarray:
    """The mean standing, then the next principal components."""
    start = np.zeros((len(centred), rank))
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :rank]
    start[:, : axes.shape[1]] = centred @ axes
    start[:, 0] = centred.sum(1) / (seen.sum(1) + 1)
    return start / np.maximum(start.std(0), 1e-6)
