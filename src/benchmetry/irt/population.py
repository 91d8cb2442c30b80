"""The distribution of ability across models, with mean 0 and standard deviation 1."""

from dataclasses import dataclass

import numpy as np

from benchmetry.stats.arrays import Array

# A normal distribution counts for this many models, so that a handful cannot shape their own prior.
NORMAL_PSEUDO_MODELS = 20
# Bounds on the bandwidth n^-1/5 (Silverman, 1986). Near 1, the kernels would leave no variance for their centres.
NARROWEST_KERNEL, WIDEST_KERNEL = 0.25, 0.7


@dataclass(frozen=True)
class AbilityPrior:
    """A mixture of a standard normal and of equally wide kernels."""

    centres: Array
    shares: Array
    bandwidth: float = 1.0

    @classmethod
    def normal(cls) -> "AbilityPrior":
        return cls(np.zeros(0), np.zeros(0))

    @classmethod
    def smoothing(cls, points: Array, models_at_point: Array) -> "AbilityPrior":
        """A kernel estimate from summed posteriors, with its centres pulled in so that the variance stays 1."""
        n_models = models_at_point.sum()
        bandwidth = min(max(float(n_models) ** -0.2, NARROWEST_KERNEL), WIDEST_KERNEL)
        bins = np.arange(len(points)) // max(1, int(bandwidth / 3 / (points[1] - points[0])))
        counts = np.bincount(bins, models_at_point)
        centres = np.bincount(bins, models_at_point * points) / counts
        return cls(centres * np.sqrt(1 - bandwidth**2), counts / (n_models + NORMAL_PSEUDO_MODELS), bandwidth)

    def log_density(self, ability: Array) -> Array:
        """Up to a constant."""
        normal = np.log(1 - self.shares.sum()) - ability**2 / 2
        if not len(self.shares):
            return normal
        exponents = -(((ability[:, None] - self.centres) / self.bandwidth) ** 2) / 2
        nearest = exponents.max(axis=1)
        kernels = np.exp(np.maximum(exponents - nearest[:, None], -60).astype(np.float32))
        return np.logaddexp(normal, nearest + np.log(kernels @ self.shares / self.bandwidth))
