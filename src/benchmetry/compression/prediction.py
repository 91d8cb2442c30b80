"""The full score, predicted from the answers so far."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmetry.compression.model import GRID, GRID_STEP, Floats, GridCurves, ScoreModel
from benchmetry.stats.arrays import chunks
from benchmetry.stats.intervals import Z_90

# Of the normal prior on ability: a little wider than the known runs, whose precision is 1.
_PRIOR_PRECISION = 0.6
# How far ability moves to its generalised least squares estimate, which is the noisier one.
_GLS_SHARE = 0.4
# A run's misfit is shrunk towards 1 with the weight of this many answers.
_MISFIT_PRIOR_ITEMS = 30
# A Cholesky factor costs the cube of its size, so the answers are conditioned on in blocks.
_BLOCK_ITEMS = 24
# The curves are estimates too. On held-out runs of six public benchmarks, errors were 1.1 to 1.4 times the model's.
_ALLOWANCE = {"known": 1.25, "next": 1.1}
# For the next models, it grows by up to this share over the first ten points beyond the known range.
_WIDENING, _WIDENING_SPAN = 0.1, 0.1


@dataclass(frozen=True)
class Prediction:
    """Full scores from 0 to 1, with 90% intervals: one for each run. `n_items` counts its answers."""

    score: Floats
    lo: Floats
    hi: Floats
    stderr: Floats
    n_items: Floats


def joined_predictions(parts: Sequence[Prediction]) -> Prediction:
    return Prediction(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Linearised:
    """Responses near some abilities, as `mean + spread x (slope x shift + loadings . z + noise)`.

    Arrays are tests x abilities x items, or x factors. `rest_*` sum over the benchmark's unanswered items.
    """

    spread: Floats
    slope: Floats
    answered: Floats
    rest_slope: Floats
    rest_loadings: Floats
    rest_variance: Floats


def linearise(model: ScoreModel, panel: GridCurves, weights: Floats, answered: Floats) -> Linearised:
    """Regress each curve on ability under `weights`, which hold one distribution over the grid per row."""
    offsets = GRID - np.vecdot(weights, GRID)[..., None]
    regression = weights * offsets
    regression /= np.maximum(np.vecdot(regression, offsets), 1e-9)[..., None]
    spread, rise, totals = times(weights, panel.spread), times(regression, panel.chance), model.totals
    return Linearised(
        spread,
        rise / spread,
        answered,
        np.vecdot(regression, totals.chance) - np.vecdot(rise, answered),
        times(weights, totals.loadings) - times(spread * answered, panel.loadings),
        np.maximum(np.vecdot(weights, totals.variance - times(answered, panel.variance.T)), 0),
    )


def times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one matrix product, which is much faster than one for each row."""
    rows = stack.shape[:-1]
    return (stack.reshape(math.prod(rows), len(matrix)) @ matrix).reshape(*rows, matrix.shape[1])


def ability_weights(model: ScoreModel, panel: GridCurves, credit: Floats, answered: Floats) -> Floats:
    """Each run's posterior over the grid, flattened where it would be too narrow for the grid to resolve."""
    log_posterior = times(credit, panel.log_odds.T) + (times(answered, panel.log_miss.T) + model.log_prior)
    peak = log_posterior.argmax(axis=-1)
    sharpness = np.maximum(np.vecdot(answered, panel.information[peak]) * GRID_STEP**2, 1)
    return normalised((log_posterior - log_posterior.max(axis=-1, keepdims=True)) / sharpness[..., None])


def normalised(log_weights: Floats) -> Floats:
    """Weights over the last axis. They stop short of subnormal numbers, on which arithmetic is very slow."""
    weights = np.exp(np.maximum(log_weights, -50))
    return weights / weights.sum(axis=-1, keepdims=True)


def factor_directions(loadings: Floats, responses: Floats) -> Floats:
    """Runs x items x factors D, such that Cov(z) = I - D'D, and likewise for the first so many items alone.

    Further items with loadings L take C L' (I + L C L')^-1 L C from the covariance C (Woodbury, 1950), so their rows
    are G^-1 L C, with G the Cholesky factor of I + L C L'. Runs that all answered the same items share one D.
    """
    answered = np.isfinite(responses)
    places: dict[bytes, int] = {}
    pattern_of_run = [places.setdefault(run.tobytes(), len(places)) for run in answered]
    directions = np.array([np.frombuffer(pattern, bool) for pattern in places])[..., None] * loadings
    covariance = np.eye(loadings.shape[1])
    for start in range(0, len(loadings), _BLOCK_ITEMS):
        block = directions[:, start : start + _BLOCK_ITEMS]
        reach = block @ covariance
        block[:] = np.linalg.inv(np.linalg.cholesky(np.eye(block.shape[1]) + reach @ block.mT)) @ reach
        covariance = covariance - block.mT.copy() @ block
    return directions if len(places) == 1 else directions[pattern_of_run]


def times_covariance(directions: Floats, vectors: Floats, counted: Floats | float = 1.0) -> Floats:
    """Each run's vectors times its Cov(z) = I - D'D. `counted` is 0 for the rows of D that a vector leaves out."""
    by_run = len(directions), math.prod(vectors.shape[:-1]) // len(directions)
    along = (vectors.reshape(*by_run, -1) @ directions.mT).reshape(*vectors.shape[:-1], -1) * counted
    return vectors - (along.reshape(*by_run, -1) @ directions).reshape(vectors.shape)


def predict(model: ScoreModel, panel: GridCurves, responses: Floats, interval_scale: float = 1.0) -> Prediction:
    """From runs x the panel's items."""
    directions = factor_directions(panel.loadings, responses)
    found = predict_by_size(
        model, panel, responses, np.ones((1, 1, len(panel.loadings)), bool), directions, interval_scale
    )
    return Prediction(*(values[:, 0] for values in vars(found).values()))


def predict_by_size(
    model: ScoreModel,
    panel: GridCurves,
    responses: Floats,
    taken: NDArray[np.bool_],
    directions: Floats,
    interval_scale: float = 1.0,
) -> Prediction:
    """Runs x sizes, where `taken` marks the items that were asked by each size (runs x sizes x items).

    `directions` are those items' `factor_directions`, in the order asked. Both may have one row for all the runs.
    """
    parts, counted = [], (np.arange(directions.shape[1]) < taken[0].sum(axis=1)[:, None, None]).astype(float)
    for runs in chunks(len(responses), taken[0].size):
        asked, own = taken[runs] if len(taken) > 1 else taken, directions[runs] if len(directions) > 1 else directions
        known = np.isfinite(responses[runs, None])
        answered = (asked if known.all() else asked & known).astype(float)
        credit, covariance = (
            np.fmax(responses[runs, None], 0) * answered,
            partial(times_covariance, own, counted=counted),
        )
        parts.append(_kriged(model, panel, credit, answered, covariance, interval_scale))
    return joined_predictions(parts)


def _kriged(
    model: ScoreModel,
    panel: GridCurves,
    credit: Floats,
    answered: Floats,
    times_cov_z: Callable[[Floats], Floats],
    interval_scale: float,
) -> Prediction:
    """Total = answers given + the rest's expected sum + the rest's residuals, kriged from the answers' residuals.

    The likelihood treats answers as independent. Ability then moves part way to the generalised least squares
    estimate, which allows for shared residuals but is noisier. The variance is that of this estimator if residuals
    were all noise, so it takes no credit for factors that the choice of items may have overfitted. For the next
    models it is at least the posterior variance, which is larger if the items leave some kind unrepresented. It is
    scaled by how badly the run fits the curves.
    """
    weights, dot = ability_weights(model, panel, credit, answered), np.vecdot
    local, chance, loadings = linearise(model, panel, weights, answered), times(weights, panel.chance), panel.loadings

    residuals, slope = (credit - chance) * answered / local.spread, local.slope * answered
    pulled = times_cov_z(np.stack([local.rest_loadings, times(slope, loadings)], axis=2))
    kriging, explained_slope = (times(pulled[:, :, side], loadings.T) * answered for side in (0, 1))
    contrast = slope - explained_slope
    precision = dot(contrast, slope) + _PRIOR_PRECISION
    leverage = local.rest_slope - dot(kriging, slope)
    shift = (dot(contrast, residuals) - _PRIOR_PRECISION * dot(weights, GRID)) / precision

    earned, n = np.broadcast_arrays(credit.sum(axis=-1), answered.sum(axis=-1))
    rest = dot(weights, model.totals.chance) - dot(chance, answered)
    rest += dot(kriging, residuals) + _GLS_SHARE * leverage * shift
    influence = kriging + contrast * (leverage / precision)[..., None]
    variance = (dot(influence, influence) + local.rest_variance) / model.noise_share
    variance += _PRIOR_PRECISION * (leverage / precision) ** 2
    if model.for_models == "next":
        unseen = dot(pulled[:, :, 0], local.rest_loadings)
        variance = np.maximum(variance, unseen + local.rest_variance + leverage**2 / precision)
    misfit = (model.noise_share * dot(residuals, residuals) + _MISFIT_PRIOR_ITEMS) / (n + _MISFIT_PRIOR_ITEMS)
    error = _ALLOWANCE[model.for_models] * interval_scale * np.sqrt(variance * misfit) * (n < model.n_items)
    if model.for_models == "next":
        error *= 1 + _WIDENING * np.minimum(model.beyond_known((earned + rest) / model.n_items) / _WIDENING_SPAN, 1)

    def as_score(rest_total: Floats) -> Floats:
        return np.where(n > 0, (earned + rest_total.clip(0, model.n_items - n)) / model.n_items, np.nan)

    rest = rest.clip(0, model.n_items - n)
    stderr = np.where(n > 0, error / model.n_items, np.nan)
    return Prediction(as_score(rest), as_score(rest - Z_90 * error), as_score(rest + Z_90 * error), stderr, n)
