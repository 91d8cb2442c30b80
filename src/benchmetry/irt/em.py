"""Marginal EM (Bock and Aitkin, 1981) with parameter expansion (Liu, Rubin and Wu, 1998) and learned priors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from benchmetry.irt import blocks
from benchmetry.irt.curves import Curves
from benchmetry.irt.grid import Grid, Posterior
from benchmetry.irt.population import Population
from benchmetry.irt.priors import ItemPrior
from benchmetry.irt.responses import Array, Responses

GRID_MARGIN = 0.4


@dataclass(frozen=True)
class Specification:
    """What to fit. `floor` is each item's fixed guessing rate, and `expected_floor` the centre of estimated ones."""

    common_slope: bool = False
    floor: Array | None = None
    expected_floor: float | None = None
    informative: bool = True
    learn_population: bool = True

    def floors(self, parameters: Array) -> Array | None:
        if len(parameters) == 3:
            return expit(np.clip(parameters[2], -12, 3))
        return None if self.floor is None else self.floor.astype(parameters.dtype)


@dataclass(frozen=True)
class State:
    """`parameters` are the items' posterior modes; `shift` and `spread` describe slope and intercept around them."""

    parameters: Array
    shift: Array
    spread: Array
    prior: ItemPrior
    population: Population
    grid: Grid


@dataclass(frozen=True)
class Step:
    """One iteration: what it saw from `state`, and where it leads."""

    state: State
    following: State
    curves: Curves
    posterior: Posterior
    information: Array
    covariance: Array
    evidence: Array


def estimate(
    data: Responses, specification: Specification, tolerance: float, max_iterations: int
) -> tuple[Step, int, bool]:
    """The last step, the number of steps, and whether they converged."""
    state = _start(data, specification)
    for iteration in range(1, max_iterations + 1):
        step = _step(data, specification, state)
        if _movement(step) < tolerance and step.following.grid is state.grid:
            return step, iteration, True
        state = step.following
    return step, max_iterations, False


def _movement(step: Step) -> float:
    """The root mean square change of the item parameters, in standard errors."""
    change = step.following.parameters - step.state.parameters
    return float(np.sqrt(max((change * blocks.apply(step.information, change)).mean(), 0)))


def _start(data: Responses, specification: Specification) -> State:
    dtype = data.credit.dtype
    pass_rate = (data.item_credit + 0.5) / (data.item_attempts + 1)
    prior = ItemPrior.initial(
        common_slope=specification.common_slope,
        guessing=specification.expected_floor,
        informative=specification.informative,
    )
    parameters = np.repeat(prior.mean[:, None], data.n_items, axis=1)
    floor = specification.floors(parameters)
    if floor is not None:
        pass_rate = np.maximum((pass_rate - floor) / (1 - floor), np.minimum(pass_rate, 0.05))
    parameters[1] = 1.2 * logit(pass_rate)
    narrowest = 1 / np.sqrt(1 + 0.25 * data.model_attempts.max())
    return State(
        parameters.astype(dtype),
        np.zeros((2, data.n_items), dtype),
        np.zeros((2, 2, data.n_items), dtype),
        prior,
        Population.normal(),
        Grid.spanning(-5, 5, 1, narrowest),
    )


def _step(data: Responses, specification: Specification, state: State) -> Step:
    grid, prior, dtype = state.grid, state.prior, state.parameters.dtype
    curves = Curves(grid.nodes, state.parameters, specification.floors(state.parameters))
    item_posterior = (state.shift, state.spread) if specification.informative else ()
    log_likelihood = curves.log_likelihood(data, *item_posterior)
    posterior = Posterior.of(grid, log_likelihood, state.population.log_density(grid.points))

    at_node = (posterior.mass @ grid.basis).astype(dtype)
    attempts = at_node.sum(axis=0) if data.attempts is None else at_node.T @ data.attempts
    score, information = curves.score_and_information(data, at_node, attempts)
    precision = prior.precision.astype(dtype)
    curvature = information + precision[:, :, None]
    covariance = blocks.invert(curvature)
    deviation = state.parameters - prior.mean.astype(dtype)[:, None]
    move = blocks.apply(covariance, score - precision @ deviation)
    parameters = state.parameters + move / np.maximum(1, np.abs(move).max(axis=0))

    spread = covariance if len(parameters) == 2 else blocks.invert(curvature[:2, :2])
    shift = curves.mean_less_mode(attempts, spread) if specification.informative else state.shift
    means = parameters.astype(float)
    means[:2] += shift
    evidence = prior.evidence(covariance, information)
    learned = prior.updated(means, evidence)
    # Items follow their prior's mean at once, which is what lets a common slope move at all.
    parameters += (prior.precision @ (learned.mean - prior.mean)).astype(dtype) @ covariance

    following = _standardised(
        replace(state, parameters=parameters, shift=shift, spread=spread, prior=learned), posterior, data, specification
    )
    return Step(state, following, curves, posterior, information, covariance, evidence)


def _standardised(state: State, posterior: Posterior, data: Responses, specification: Specification) -> State:
    """The same curves on the scale where abilities have mean 0 and deviation 1, with a grid and population to suit."""
    answered = data.model_attempts > 0
    centre = posterior.mean[answered].mean()
    scale = np.sqrt(posterior.mean[answered].var() + np.mean(posterior.sd[answered] ** 2))
    change = np.eye(len(state.parameters))
    change[0, 0], change[1, 0] = scale, centre
    dtype = state.parameters.dtype
    parameters = change.astype(dtype) @ state.parameters

    population = state.population
    if specification.learn_population:
        population = Population.smoothing((state.grid.points - centre) / scale, answered @ posterior.mass)

    low, high = ((end - centre) / scale for end in posterior.support())
    slope = 1.5 * float(np.sqrt(np.mean(parameters[0] ** 2)))
    narrowest = posterior.narrowest_sd / scale
    grid = state.grid
    wasteful = np.ptp(grid.nodes) > 1.25 * (high - low + 2 * GRID_MARGIN)
    if wasteful or not grid.serves(low - 0.01, high + 0.01, slope, narrowest):
        grid = Grid.spanning(low - GRID_MARGIN, high + GRID_MARGIN, slope, narrowest)
    return State(
        parameters,
        change[:2, :2].astype(dtype) @ state.shift,
        blocks.sandwich(change[:2, :2], state.spread),
        state.prior.rescaled(change),
        population,
        grid,
    )
