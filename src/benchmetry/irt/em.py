"""Marginal EM (Bock and Aitkin, 1981) with parameter expansion (Liu, Rubin and Wu, 1998) and learned priors.

Each iteration takes one Newton step for all items at once. Slope and intercept share a learned bivariate normal prior,
so an item that all or none solve stays finite. An estimated floor's logit is normal with deviation 0.6, and slopes meet
a soft wall at 15. With few models an item's posterior is wide and skewed, so the E step and the learning of the prior
average over it to second order. The abilities' distribution is a kernel estimate from the summed posteriors, blended
with a normal that counts for 20 models.

A small fit costs little more than NumPy's overhead, so fits of one shape take their steps together. Each has its own
priors, grid and end, and comes out as it would alone.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby

import numpy as np
from scipy.special import expit, logit

from benchmetry.errors import TooLittleData
from benchmetry.irt import blocks
from benchmetry.irt.curves import NodeCurves
from benchmetry.irt.grid import Grid, Posterior
from benchmetry.irt.population import AbilityPrior
from benchmetry.irt.priors import ItemPrior
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, ratio
from benchmetry.text import counted

# The grid reaches past the abilities, so that it need not be rebuilt whenever they move.
GRID_MARGIN = 0.4
# A steeper curve is a step for any practical purpose, and the grid could not follow it.
STEEPEST_SLOPE = 15
# Abilities are compared with the step before, which was larger than the one to come.
ABILITY_LAG = 3
# At slope 1 and standard normal abilities, an intercept is about this many times the logit of its pass rate.
INTERCEPT_PER_LOGIT = 1.2
# Two steps keep one direction if their cosine is above this.
SAME_DIRECTION = 0.95
# An estimated floor stays between 0.000006 and 0.95, where the curve's logarithms are finite.
FLOOR_LOGITS = (-12, 3)
# The steps are taken to shrink at this rate at the slowest, which bounds the distance that is thought to be left.
SLOWEST_RATE = 0.9
# Past this many cells in all, arithmetic outweighs the overhead, and waiting for the slowest fit would be a loss.
CELLS_TOGETHER = 100_000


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
class Solution:
    """One fit's last step. `mean` and `sd` are each model's posterior, and `at_node` its weight at each node."""

    parameters: Array
    spread: Array
    information: Array
    covariance: Array
    prior: ItemPrior
    evidence: Array
    nodes: Array
    at_node: Array
    mean: Array
    sd: Array
    iterations: int
    converged: bool


@dataclass(frozen=True)
class _State:
    """`parameters` are the items' posterior modes; `shift` and `spread` are their means less those, and covariances.

    `gradient` is the last one, and `damping` the share of its Newton step that each item takes. Without a
    `population`, abilities are standard normal. `grid` stacks the fits' `grids`.
    """

    parameters: Array
    shift: Array
    spread: Array
    gradient: Array
    damping: Array
    prior: ItemPrior
    population: AbilityPrior | None
    grids: list[Grid]
    grid: Grid


@dataclass(frozen=True)
class _Step:
    """One iteration: what it saw from `state`, and where it leads."""

    state: _State
    following: _State
    posterior: Posterior
    at_node: Array
    information: Array
    covariance: Array
    evidence: Array

    def solution(self, fit: int, iterations: int, converged: bool) -> Solution:
        state, posterior = self.state, self.posterior
        return Solution(
            state.parameters[:, fit],
            state.spread[:, :, fit],
            self.information[:, :, fit],
            self.covariance[:, :, fit],
            replace(state.prior, mean=state.prior.mean[fit], covariance=state.prior.covariance[fit]),
            self.evidence[fit],
            state.grid.nodes[fit],
            self.at_node[fit],
            posterior.mean[fit],
            posterior.sd[fit],
            iterations,
            converged,
        )


def estimate(
    parts: Sequence[Responses], specification: Specification, tolerance: float, max_iterations: int
) -> Iterator[Solution]:
    """Fit each set of responses, until the distance left is below `tolerance` standard errors."""
    for data in parts:
        n_models, n_items = int(np.count_nonzero(data.model_attempts)), int(np.count_nonzero(data.item_attempts))
        if n_models < 2 or n_items < 2:
            found = f"{counted(n_models, 'model')} and {counted(n_items, 'item')}"
            raise TooLittleData(
                f"An IRT fit needs responses from at least 2 models on at least 2 items; found {found}."
            )
    for _, group in groupby(parts, lambda data: (data.credit.shape, data.attempts is None)):
        alike = list(group)
        size = max(1, CELLS_TOGETHER // alike[0].credit.size)
        for start in range(0, len(alike), size):
            yield from _iterate(
                Responses.stacked(alike[start : start + size]), specification, tolerance, max_iterations
            )


def _iterate(data: Responses, specification: Specification, tolerance: float, max_iterations: int) -> list[Solution]:
    state, n_fits = _start(data, specification), len(data.credit)
    previous_ability, previous_change = np.zeros(data.credit.shape[:2]), np.zeros_like(state.parameters)
    previous_movement, (slowest, last_jump) = np.full(n_fits, np.inf), np.zeros((2, n_fits))
    solutions: dict[int, Solution] = {}
    for iteration in count(1):
        step = _step(data, specification, state)
        posterior, change = step.posterior, step.following.parameters - state.parameters
        # Both movements are root mean squares, in standard errors.
        of_items = _summed_products(change, blocks.apply(step.information, change)) / (len(change) * data.n_items)
        of_models = (posterior.mean - previous_ability) / np.maximum(posterior.sd, posterior.narrowest_sd[:, None])
        movement = np.sqrt(np.maximum(of_items, np.vecdot(of_models, of_models) / data.n_models / ABILITY_LAG**2))
        # Steps that shrink at a steady rate have movement / (1 - rate) still to go.
        rate = (movement / previous_movement).clip(slowest, SLOWEST_RATE)
        for fit, is_near in enumerate((movement < tolerance * (1 - rate)).tolist()):
            converged = is_near and step.following.grids[fit] is state.grids[fit]
            if fit not in solutions and (converged or iteration >= max_iterations):
                solutions[fit] = step.solution(fit, iteration, converged)
        if len(solutions) == n_fits:
            break
        state, previous_ability, previous_movement = step.following, posterior.mean, np.maximum(movement, 1e-12)
        if (ready := iteration - last_jump >= 3).any() and (
            steady := ready * _steady_rate(previous_change, change)
        ).any():
            state = _extrapolated(state, change, steady)
            slowest, last_jump = np.where(steady, steady, slowest), np.where(steady, iteration, last_jump)
        previous_change = change
        del step, posterior  # Their arrays are large, and their memory can serve the next step.
    return [solutions[fit] for fit in range(n_fits)]


def _summed_products(first: Array, second: Array) -> Array:
    return np.vecdot(first, second).sum(axis=0, dtype=float)


def _steady_rate(earlier: Array, later: Array) -> Array:
    """The rate at which each fit's steps shrink, if they are slow and keep one direction, and otherwise 0."""
    shared, before, after = (_summed_products(*pair) for pair in ((earlier, later), (earlier, earlier), (later, later)))
    steady = (shared > SAME_DIRECTION * np.sqrt(before * after)) & (before / 2 < shared) & (shared < before)
    return np.minimum(ratio(shared, before * steady, 0), SLOWEST_RATE)


def _extrapolated(state: _State, change: Array, rate: Array) -> _State:
    """Aitken's extrapolation: go at once to where the shrinking steps would end, but by no more than 2."""
    steps = np.minimum(rate / (1 - rate), ratio(2, np.abs(change).max(axis=(0, 2)), 0))
    return replace(state, parameters=state.parameters + change * steps[:, None].astype(change.dtype))


def _start(data: Responses, specification: Specification) -> _State:
    dtype, n_fits, prior = data.credit.dtype, len(data.credit), specification.initial_prior()
    pass_rate = (data.item_credit + 0.5) / (data.item_attempts + 1)
    parameters = prior.mean[:, None, None] * np.ones(pass_rate.shape)
    floor = specification.floors(parameters)
    if floor is not None:
        pass_rate = np.maximum((pass_rate - floor) / (1 - floor), np.minimum(pass_rate, 0.05))
    parameters[1] = INTERCEPT_PER_LOGIT * logit(pass_rate)
    narrowest = np.maximum(1 / np.sqrt(1 + 0.25 * data.model_attempts.max(axis=1)), 0.05)
    grids = [Grid.spanning(-4, 4, 1, sd) for sd in narrowest.tolist()]
    return _State(
        parameters.astype(dtype),
        np.zeros(parameters.shape, dtype),
        np.zeros((len(parameters), *parameters.shape), dtype),
        np.zeros(parameters.shape, dtype),
        np.ones(pass_rate.shape, dtype),
        replace(prior, mean=np.array([prior.mean] * n_fits), covariance=np.array([prior.covariance] * n_fits)),
        None,
        grids,
        Grid.stacked(grids),
    )


def _step(data: Responses, specification: Specification, state: _State) -> _Step:
    grid, prior, dtype = state.grid, state.prior, state.parameters.dtype
    curves = NodeCurves.at(grid.nodes, state.parameters, specification.floors(state.parameters))
    # At the start, the items' posteriors are points.
    item_posterior = (state.shift, state.spread) if specification.informative and state.spread.any() else ()
    log_prior = -(grid.points**2) / 2 if state.population is None else state.population.log_density(grid.points)
    posterior = Posterior.of(grid, curves.log_likelihood(data, *item_posterior), log_prior)

    at_node = posterior.mass @ grid.basis
    weights = at_node.astype(dtype, copy=False)
    attempts = weights.sum(axis=1)[..., None] if data.attempts is None else weights.mT @ data.attempts
    attempts = np.ascontiguousarray(attempts.swapaxes(0, 1))
    score, information = curves.score_and_information(data, weights, attempts)
    slope = state.parameters[0]
    score[0] -= slope - slope.clip(-STEEPEST_SLOPE, STEEPEST_SLOPE)
    information[0, 0] += np.abs(slope) > STEEPEST_SLOPE - 1

    covariance, gradient = _newton(state.parameters, score, information, prior)
    shift = curves.mean_less_mode(attempts, covariance) if specification.informative else state.shift
    newton_step = blocks.apply(covariance, gradient)
    evidence = prior.evidence(covariance, information)
    learned = prior.updated((state.parameters + _limited(newton_step) + shift).astype(float), evidence)

    # Items step under the new prior at once, which is what lets a common slope move at all.
    move, damping = _limited(blocks.apply(*_newton(state.parameters, score, information, learned))), state.damping
    if specification.model == "3pl":
        # With guessing, Fisher's information can understate the curvature, and an item then swings to and fro.
        swung = (newton_step * state.gradient).sum(axis=0) < 0
        damping = (damping * np.where(swung, 0.5, 1.3).astype(dtype)).clip(0.05, 1)
        move *= damping
    moved = _State(state.parameters + move, shift, covariance, gradient, damping, learned, None, state.grids, grid)
    following = _standardised(moved, posterior, data, specification)
    return _Step(state, following, posterior, at_node, information, covariance, evidence)


def _newton(parameters: Array, score: Array, information: Array, prior: ItemPrior) -> tuple[Array, Array]:
    """The inverse curvature of each item's log posterior, and its gradient."""
    precision, mean = prior.precision.astype(parameters.dtype), prior.mean.astype(parameters.dtype)
    gradient = score - blocks.times(precision, parameters - mean.T[..., None])
    return blocks.invert(information + precision.transpose(1, 2, 0)[..., None]), gradient


def _limited(move: Array) -> Array:
    return move / np.maximum(1, np.abs(move).max(axis=0))


def moments(data: Responses, mean: Array, sd: Array) -> tuple[Array, Array]:
    """The mean and deviation of ability among the models that have a response, errors included."""
    answered = data.model_attempts > 0
    share = answered / answered.sum(axis=-1, keepdims=True)
    centre = np.vecdot(share, mean)
    return centre, np.sqrt(np.vecdot(share, (mean - centre[..., None]) ** 2 + sd**2))


def _standardised(state: _State, posterior: Posterior, data: Responses, specification: Specification) -> _State:
    """The same curves on the scale where abilities have mean 0 and deviation 1, with a grid and population to suit."""
    (centre, scale), dtype = moments(data, posterior.mean, posterior.sd), state.parameters.dtype
    change = np.eye(len(state.parameters))[None].repeat(len(centre), axis=0)
    change[:, 0, 0], change[:, 1, 0] = scale, centre
    parameters = blocks.times(change.astype(dtype), state.parameters)
    # With a handful of models the likelihood can favour stretching for ever. This stops it and keeps the difficulty.
    parameters[:2] /= np.maximum(1, np.abs(parameters[0]) / (STEEPEST_SLOPE + 5))

    population = None
    if specification.learn_population:
        points = (state.grid.points - centre[:, None]) / scale[:, None]
        population = AbilityPrior.smoothing(points, np.vecmat(data.model_attempts > 0, posterior.mass))

    slopes = parameters[0]
    steepness = np.maximum(1.5 * np.sqrt(np.vecdot(slopes, slopes) / data.n_items), 0.6 * np.abs(slopes).max(axis=1))
    needs = np.array(
        [*((end - centre) / scale for end in posterior.support()), steepness, posterior.narrowest_sd / scale]
    )
    grids = [_suited(grid, *own) for grid, own in zip(state.grids, needs.T.tolist(), strict=True)]
    return _State(
        parameters,
        blocks.times(change.astype(dtype), state.shift),
        blocks.sandwich(change, state.spread),
        state.gradient,
        state.damping,
        state.prior.rescaled(change),
        population,
        grids,
        state.grid if all(map(operator.is_, grids, state.grids)) else Grid.stacked(grids),
    )


def _suited(grid: Grid, low: float, high: float, slope: float, narrowest_sd: float) -> Grid:
    wasteful = grid.width > 1.25 * (high - low + 2 * GRID_MARGIN)
    if wasteful or not grid.serves(low - 0.01, high + 0.01, slope, narrowest_sd):
        return Grid.spanning(low - GRID_MARGIN, high + GRID_MARGIN, slope, narrowest_sd)
    return grid
