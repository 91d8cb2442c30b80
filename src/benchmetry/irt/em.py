"""Marginal EM (Bock and Aitkin, 1981) with parameter expansion (Liu, Rubin and Wu, 1998) and learned priors.

Each iteration takes one Newton step for all items at once. Slope and intercept share a learned bivariate normal prior,
so an item that all or none solve stays finite. An estimated floor's logit is normal with deviation 0.6, and slopes meet
a soft wall at 15. With few models an item's posterior is wide and skewed, so the E step and the learning of the prior
average over it to second order. The abilities' distribution is a kernel estimate from the summed posteriors, blended
with a normal that counts for 20 models.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from benchmetry.errors import TooLittleData
from benchmetry.irt import blocks
from benchmetry.irt.curves import NodeCurves
from benchmetry.irt.grid import Grid, Posterior
from benchmetry.irt.population import AbilityPrior
from benchmetry.irt.priors import ItemPrior
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array
from benchmetry.text import counted

# The grid reaches past the abilities, so that it need not be rebuilt whenever they move.
GRID_MARGIN = 0.4
# A steeper curve is a step for any practical purpose, and the grid could not follow it.
STEEPEST_SLOPE = 15
# Abilities are compared with the step before, which was larger than the one to come.
ABILITY_LAG = 3
# An estimated floor stays between 0.000006 and 0.95, where the curve's logarithms are finite.
FLOOR_LOGITS = (-12, 3)
# The steps are taken to shrink at this rate at the slowest, which bounds the distance that is thought to be left.
SLOWEST_RATE = 0.9


@dataclass(frozen=True)
class Specification:
    """What to fit. `floor` is each item's fixed guessing rate, and `expected_floor` the centre of estimated ones."""

    common_slope: bool = False
    floor: Array | None = None
    expected_floor: float | None = None
    informative: bool = True
    learn_population: bool = True

    @property
    def model(self) -> str:
        return "1pl" if self.common_slope else "2pl" if self.floor is None and self.expected_floor is None else "3pl"

    def initial_prior(self) -> ItemPrior:
        return ItemPrior.initial(self.common_slope, self.expected_floor, self.informative)

    def floors(self, parameters: Array) -> Array | None:
        if len(parameters) == 3:
            return expit(parameters[2].clip(*FLOOR_LOGITS))
        return None if self.floor is None else self.floor.astype(parameters.dtype)


@dataclass(frozen=True)
class State:
    """`parameters` are the items' posterior modes; `shift` and `spread` are their means less those, and covariances.

    `pull` is the last gradient, and `damping` the share of its Newton step that each item takes.
    """

    parameters: Array
    shift: Array
    spread: Array
    pull: Array
    damping: Array
    prior: ItemPrior
    population: AbilityPrior
    grid: Grid


@dataclass(frozen=True)
class Step:
    """One iteration: what it saw from `state`, and where it leads."""

    state: State
    following: State
    curves: NodeCurves
    posterior: Posterior
    information: Array
    covariance: Array
    evidence: Array


def estimate(
    data: Responses, specification: Specification, tolerance: float, max_iterations: int
) -> tuple[Step, int, bool]:
    """The last step, the number of steps, and whether the distance left is below `tolerance` standard errors."""
    n_models, n_items = int(np.count_nonzero(data.model_attempts)), int(np.count_nonzero(data.item_attempts))
    if n_models < 2 or n_items < 2:
        found = f"{counted(n_models, 'model')} and {counted(n_items, 'item')}"
        raise TooLittleData(f"An IRT fit needs responses from at least 2 models on at least 2 items; found {found}.")
    state = _start(data, specification)
    previous_ability, previous_movement = np.zeros(data.n_models), np.inf
    changes: list[Array] = []
    slowest = 0.0
    iteration = 0
    while True:
        iteration += 1
        step = _step(data, specification, state)
        ability_movement = _root_mean_square((step.posterior.mean - previous_ability) / _sd(step.posterior))
        movement = max(_item_movement(step), ability_movement / ABILITY_LAG)
        # Steps that shrink at a steady rate have movement / (1 - rate) still to go.
        rate = min(max(movement / previous_movement, slowest), SLOWEST_RATE)
        converged = bool(movement < tolerance * (1 - rate)) and step.following.grid is state.grid
        if converged or iteration >= max_iterations:
            return step, iteration, converged
        changes = [*changes[-2:], step.following.parameters - state.parameters]
        state, previous_ability, previous_movement = step.following, step.posterior.mean, max(movement, 1e-12)
        if len(changes) == 3 and (steady := _steady_rate(*changes[1:])):
            state, changes, slowest = _leap(state, changes[-1], steady), [], steady
        del step  # Its arrays are large, and their memory can serve the next step.


def _steady_rate(earlier: Array, later: Array) -> float | None:
    """The rate at which the steps shrink, if they are slow and keep one direction."""
    shared, before, after = np.vdot(earlier, later), np.vdot(earlier, earlier), np.vdot(later, later)
    if shared > 0.95 * np.sqrt(before * after) and 0.5 * before < shared < before:
        return min(float(shared / before), SLOWEST_RATE)
    return None


def _leap(state: State, change: Array, rate: float) -> State:
    """Aitken's extrapolation: go at once to where the shrinking steps would end."""
    leap = change * min(rate / (1 - rate), 2 / float(np.abs(change).max()))
    return replace(state, parameters=state.parameters + leap)


def _sd(posterior: Posterior) -> Array:
    return np.maximum(posterior.sd, posterior.narrowest_sd)


def _root_mean_square(values: Array) -> float:
    return math.sqrt(values @ values / len(values))


def _item_movement(step: Step) -> float:
    """The root mean square change of the item parameters, in standard errors."""
    change = step.following.parameters - step.state.parameters
    return math.sqrt(max(np.vdot(change, blocks.apply(step.information, change)) / change.size, 0))


def _start(data: Responses, specification: Specification) -> State:
    dtype = data.credit.dtype
    pass_rate = (data.item_credit + 0.5) / (data.item_attempts + 1)
    prior = specification.initial_prior()
    parameters = np.repeat(prior.mean[:, None], data.n_items, axis=1)
    floor = specification.floors(parameters)
    if floor is not None:
        pass_rate = np.maximum((pass_rate - floor) / (1 - floor), np.minimum(pass_rate, 0.05))
    parameters[1] = 1.2 * logit(pass_rate)
    narrowest = 1 / np.sqrt(1 + 0.25 * data.model_attempts.max())
    return State(
        parameters.astype(dtype),
        np.zeros(parameters.shape, dtype),
        np.zeros((len(parameters), *parameters.shape), dtype),
        np.zeros(parameters.shape, dtype),
        np.ones(data.n_items, dtype),
        prior,
        AbilityPrior.normal(),
        Grid.spanning(-4, 4, 1, max(narrowest, 0.05)),
    )


def _step(data: Responses, specification: Specification, state: State) -> Step:
    grid, prior, dtype = state.grid, state.prior, state.parameters.dtype
    curves = NodeCurves.at(grid.nodes, state.parameters, specification.floors(state.parameters))
    item_posterior = (state.shift, state.spread) if specification.informative else ()
    log_likelihood = curves.log_likelihood(data, *item_posterior)
    posterior = Posterior.of(grid, log_likelihood, state.population.log_density(grid.points))

    at_node = (posterior.mass @ grid.basis).astype(dtype)
    attempts = at_node.sum(axis=0) if data.attempts is None else at_node.T @ data.attempts
    score, information = curves.score_and_information(data, at_node, attempts)
    slope = state.parameters[0]
    excess = slope - slope.clip(-STEEPEST_SLOPE, STEEPEST_SLOPE)
    score[0] -= excess
    information[0, 0] += np.abs(slope) > STEEPEST_SLOPE - 1

    covariance, pull = _newton(state.parameters, score, information, prior)
    shift = curves.mean_less_mode(attempts, covariance) if specification.informative else state.shift
    newton_step = blocks.apply(covariance, pull)
    means = (state.parameters + _limited(newton_step) + shift).astype(float)
    evidence = prior.evidence(covariance, information)
    learned = prior.updated(means, evidence)

    # Items step under the new prior at once, which is what lets a common slope move at all.
    new_covariance, new_pull = _newton(state.parameters, score, information, learned)
    move = _limited(blocks.apply(new_covariance, new_pull))
    damping = state.damping
    if specification.model == "3pl":
        # With guessing, Fisher's information can understate the curvature, and an item then swings to and fro.
        swung = (newton_step * state.pull).sum(axis=0) < 0
        damping = (damping * np.where(swung, 0.5, 1.3).astype(dtype)).clip(0.05, 1)
        move *= damping
    moved = State(state.parameters + move, shift, covariance, pull, damping, learned, state.population, grid)
    following = _standardised(moved, posterior, data, specification)
    return Step(state, following, curves, posterior, information, covariance, evidence)


def _newton(parameters: Array, score: Array, information: Array, prior: ItemPrior) -> tuple[Array, Array]:
    """The inverse curvature of each item's log posterior, and its gradient."""
    precision, mean = prior.precision.astype(parameters.dtype), prior.mean.astype(parameters.dtype)
    return blocks.invert(information + precision[:, :, None]), score - precision @ (parameters - mean[:, None])


def _limited(move: Array) -> Array:
    return move / np.maximum(1, np.abs(move).max(axis=0))


def moments(data: Responses, posterior: Posterior) -> tuple[float, float]:
    """The mean and deviation of ability among the models that have a response, errors included."""
    answered = data.model_attempts > 0
    mean, sd = posterior.mean[answered], posterior.sd[answered]
    centre = float(mean.sum() / len(mean))
    return centre, math.hypot(_root_mean_square(mean - centre), _root_mean_square(sd))


def _standardised(state: State, posterior: Posterior, data: Responses, specification: Specification) -> State:
    """The same curves on the scale where abilities have mean 0 and deviation 1, with a grid and population to suit."""
    centre, scale = moments(data, posterior)
    change = np.eye(len(state.parameters))
    change[0, 0], change[1, 0] = scale, centre
    dtype = state.parameters.dtype
    parameters = change.astype(dtype) @ state.parameters
    # With a handful of models the likelihood can favour stretching for ever. This stops it and keeps the difficulty.
    parameters[:2] /= np.maximum(1, np.abs(parameters[0]) / (STEEPEST_SLOPE + 5))

    population = state.population
    if specification.learn_population:
        population = AbilityPrior.smoothing(
            (state.grid.points - centre) / scale, (data.model_attempts > 0) @ posterior.mass
        )

    low, high = ((end - centre) / scale for end in posterior.support())
    slope = float(max(1.5 * _root_mean_square(parameters[0]), 0.6 * np.abs(parameters[0]).max()))
    narrowest = posterior.narrowest_sd / scale
    grid = state.grid
    wasteful = grid.width > 1.25 * (high - low + 2 * GRID_MARGIN)
    if wasteful or not grid.serves(low - 0.01, high + 0.01, slope, narrowest):
        grid = Grid.spanning(low - GRID_MARGIN, high + GRID_MARGIN, slope, narrowest)
    return State(
        parameters,
        change.astype(dtype) @ state.shift,
        blocks.sandwich(change, state.spread),
        state.pull,
        state.damping,
        state.prior.rescaled(change),
        population,
        grid,
    )
