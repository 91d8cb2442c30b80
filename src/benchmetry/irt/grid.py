"""Integration over ability that suits five items and fifty thousand alike.

A model's log likelihood is smooth in ability even when its posterior is a spike. So item curves are evaluated at a
few nodes, and a spline carries their sum to as many points as the narrowest posterior needs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy

from benchmetry.stats.arrays import Array

FEWEST_NODES, MOST_NODES = 8, 81
MOST_POINTS = 2500
# The trapezoid rule's relative error on a normal density is 2 exp(-2 pi^2 (sd / step)^2): 2e-5 at this step.
POINT_STEP_IN_SD = 1.3
# Nodes lie this many logits of an item's curve apart, and no further than they would for a slope of 2.7.
NODE_STEP_IN_LOGITS, LEAST_SLOPE = 1.2, 2.7


@dataclass(frozen=True)
class Grid:
    """`basis` is points x nodes: it interpolates values at the nodes. `padding` is -inf at a point that only fills."""

    nodes: Array
    points: Array
    basis: Array
    padding: Array | float = 0.0

    @classmethod
    def spanning(cls, low: float, high: float, slope: float, narrowest_sd: float) -> "Grid":
        """A grid fine enough for curves of this slope and posteriors of this width."""
        n_nodes = min(max(math.ceil((high - low) / _node_step(slope)) + 1, FEWEST_NODES), MOST_NODES)
        n_points = min(math.ceil((high - low) / (POINT_STEP_IN_SD * narrowest_sd)) + 1, MOST_POINTS)
        nodes = low + (high - low) / (n_nodes - 1) * np.arange(n_nodes)
        if n_points <= n_nodes:
            return cls(nodes, nodes, np.eye(n_nodes))
        places = np.arange(n_points) / (n_points - 1)
        return cls(nodes, low + (high - low) * places, _spline_basis(n_nodes)(places))

    @classmethod
    def stacked(cls, grids: Sequence["Grid"]) -> "Grid":
        """Several fits' grids along a first axis, each filled up to the largest by repeating its last value."""
        basis = np.zeros((len(grids), max(len(grid.points) for grid in grids), max(len(grid.nodes) for grid in grids)))
        nodes, points = np.empty(basis.shape[::2]), np.empty(basis.shape[:2])
        padding = np.zeros((len(grids), 1, basis.shape[1]))
        for fit, grid in enumerate(grids):
            n_points, n_nodes = grid.basis.shape
            nodes[fit], points[fit], padding[fit, 0, n_points:] = grid.nodes[-1], grid.points[-1], -np.inf
            nodes[fit, :n_nodes], points[fit, :n_points] = grid.nodes, grid.points
            basis[fit, :n_points, :n_nodes] = grid.basis
        return cls(nodes, points, basis, padding)

    @property
    def width(self) -> float:
        return float(self.nodes[-1] - self.nodes[0])

    @property
    def point_step(self) -> Array:
        return self.points[..., 1] - self.points[..., 0]

    def serves(self, low: float, high: float, slope: float, narrowest_sd: float) -> bool:
        """Whether the grid is still good enough. The slack keeps it still, so that an iteration can settle."""
        return bool(
            self.nodes[0] <= low
            and high <= self.nodes[-1]
            and (len(self.nodes) == MOST_NODES or self.nodes[1] - self.nodes[0] <= 1.25 * _node_step(slope))
            and (len(self.points) == MOST_POINTS or self.point_step <= 1.2 * POINT_STEP_IN_SD * narrowest_sd)
        )


@cache
def _spline_basis(n_nodes: int) -> Callable[[Array], Array]:
    """Each node's weight in the quintic spline through even nodes from 0 to 1."""
    return scipy.interpolate.make_interp_spline(np.linspace(0, 1, n_nodes), np.eye(n_nodes), k=5)


def _node_step(slope: float) -> float:
    return NODE_STEP_IN_LOGITS / max(slope, LEAST_SLOPE)


@dataclass(frozen=True)
class Posterior:
    """Each model's posterior over the grid's points."""

    grid: Grid
    mass: Array
    mean: Array
    sd: Array

    @classmethod
    def of(cls, grid: Grid, log_likelihood: Array, log_prior: Array) -> "Posterior":
        """From log likelihoods at the nodes (models x nodes) and the log prior at the points."""
        mass = log_likelihood @ grid.basis.mT
        mass += log_prior[..., None, :] + grid.padding
        mass -= mass.max(axis=-1, keepdims=True)
        # The floor keeps later products clear of subnormal numbers, which are very slow.
        np.exp(np.maximum(mass, grid.padding - 40, out=mass), out=mass)
        mass /= mass.sum(axis=-1, keepdims=True)
        mean, square = (np.vecdot(mass, power[..., None, :]) for power in (grid.points, grid.points**2))
        return cls(grid, mass, mean, np.sqrt(np.maximum(square - mean**2, 0)))

    @cached_property
    def narrowest_sd(self) -> Array:
        """A posterior that falls on one point has no measurable width; this then asks for a finer grid."""
        return np.maximum(self.sd.min(axis=-1), self.grid.point_step / 4)

    def support(self) -> tuple[Array, Array]:
        """The range outside which no model has mass worth counting."""
        points, occupied = self.grid.points, self.mass.max(axis=-2) > 1e-5 * self.grid.point_step[..., None]
        return points.min(axis=-1, where=occupied, initial=np.inf), points.max(axis=-1, where=occupied, initial=-np.inf)
