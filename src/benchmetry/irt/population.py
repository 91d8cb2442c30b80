"""The distribution of ability across models, with mean 0 and standard deviation 1."""

from dataclasses import dataclass

import numpy as np

from benchmetry.stats.arrays import Array, ratio

# A normal distribution counts for this many models, so that a handful cannot shape their own prior.
NORMAL_PSEUDO_MODELS = 20
# Bounds on the bandwidth n^-1/5 (Silverman, 1986). Near 1, the kernels would leave no variance for their centres.
NARROWEST_KERNEL, WIDEST_KERNEL = 0.25, 0.7


@dataclass(frozen=True)
class AbilityPrior:
    """For each fit, a mixture of a standard normal and of equally wide kernels. Arrays are fits x kernels."""

    centres: Array
    shares: Array
    bandwidth: Array

    @classmethod
    def smoothing(cls, points: Array, models_at_point: Array) -> "AbilityPrior":
        """A kernel estimate from summed posteriors, with its centres pulled in so that the variance stays 1."""
        n_models = models_at_point.sum(axis=1, keepdims=True)
        bandwidth = (n_models**-0.2).clip(NARROWEST_KERNEL, WIDEST_KERNEL)
        per_bin = np.maximum(1, (bandwidth / 3 / (points[:, 1:2] - points[:, :1])).astype(int))
        bins = np.arange(points.shape[1]) // per_bin
        n_fits, n_bins = len(bins), bins.max() + 1
        bins += n_bins * np.arange(n_fits)[:, None]
        counts, totals = (
            np.bincount(bins.ravel(), values.ravel(), n_fits * n_bins).reshape(n_fits, n_bins)
            for values in (models_at_point, models_at_point * points)
        )
        centres = ratio(totals, counts, np.inf) * np.sqrt(1 - bandwidth**2)
        return cls(centres, counts / (n_models + NORMAL_PSEUDO_MODELS), bandwidth)

    def log_density(self, ability: Array) -> Array:
        """At fits x abilities, up to a constant."""
        normal = np.log(1 - self.shares.sum(axis=1, keepdims=True)) - ability**2 / 2
        exponents = -(((ability[:, None] - self.centres[..., None]) / self.bandwidth[..., None]) ** 2) / 2
        nearest = exponents.max(axis=1)
        kernels = np.exp(np.maximum(exponents - nearest[:, None], -60).astype(np.float32))
        return np.logaddexp(normal, nearest + np.log(np.vecmat(self.shares, kernels) / self.bandwidth))
