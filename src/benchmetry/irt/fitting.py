"""`fit`, and its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.irt import em, uncertainty, weighting
from benchmetry.irt.concerns import concerns
from benchmetry.irt.curves import NodeCurves
from benchmetry.irt.items import Items
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, numbers
from benchmetry.text import counted

MODELS = ("1pl", "2pl", "3pl")
# The centre of the prior on guessing: between the chance scores of ten options and of four.
TYPICAL_FLOOR = 0.15
MAX_ITERATIONS = 300
# In standard errors. Plain maximum likelihood is taken further, so that it can be compared digit by digit.
TOLERANCE, PLAIN_TOLERANCE = 0.03, 0.003
# Enough to compare curves or to rank by.
ROUGH_TOLERANCE, ROUGH_ITERATIONS = 0.3, 40


class Estimate(NamedTuple):
    """Abilities and curves, without their errors."""

    ability: Array
    items: Items

    def predict(self) -> Array:
        return self.items.probability(self.ability)


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """Abilities, on a scale where these models have mean 0 and deviation 1, and the items' curves on that scale."""

    model: str
    ability: Array
    ability_se: Array
    items: Items
    converged: bool
    iterations: int
    warnings: tuple[str, ...]
    repeat_correlation: float | None = None

    discrimination = property(attrgetter("items.discrimination"))
    discrimination_se = property(attrgetter("items.discrimination_se"))
    intercept = property(attrgetter("items.intercept"))
    intercept_se = property(attrgetter("items.intercept_se"))
    difficulty = property(attrgetter("items.difficulty"))
    difficulty_se = property(attrgetter("items.difficulty_se"))
    guessing = property(attrgetter("items.guessing"))
    guessing_se = property(attrgetter("items.guessing_se"))

    @property
    def reliability(self) -> float:
        """The share of the variance in ability that the estimates capture."""
        signal = self.ability.var()
        return float(signal / (signal + np.mean(self.ability_se**2)))

    def predict(self) -> Array:
        """Each model's chance of success on each item."""
        return self.items.probability(self.ability)

    def __repr__(self) -> str:
        size = f"{counted(len(self.ability), 'model')} x {counted(len(self.items), 'item')}"
        state = f"{'converged' if self.converged else 'not converged'} after {counted(self.iterations, 'iteration')}"
        heading = f"{self.model.upper()} fit of {size}: {state}, reliability {self.reliability:.3f}"
        return "\n".join([heading, *(f"Warning: {warning}" for warning in self.warnings)])


def fit(
    responses: ArrayLike,
    model: str = "2pl",
    *,
    prior: bool = True,
    trials: ArrayLike | None = None,
    guessing: ArrayLike | None = None,
    normal_ability: bool | None = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Fit:
    """Fit P = c + (1 - c) / (1 + exp(-(a x ability + d))) by marginal EM (Bock and Aitkin, 1981).

    `responses` is models x items: mean credit from 0 to 1, and NaN for missing. `trials` counts the attempts behind
    each mean. `model` is `1pl` (one slope), `2pl` or `3pl`; the 3PL fixes c at `guessing`, or estimates it when that
    is None. Slopes may be negative, and ability points the way of accuracy.

    The items' prior and the shape of the ability distribution are learned from the data. `prior=False` is plain
    marginal maximum likelihood with normal abilities; `normal_ability` overrides the shape either way. The model
    assumes one dimension, and responses that are independent given ability.

    Item parameters are posterior modes, and abilities posterior means. An ability's error is its posterior's, widened
    by the share of each response that went into fitting the item. An item's errors come from its information block and
    the prior (up to 40 items, the full observed information), and a difficulty's from the delta method. Iteration stops
    within 0.03 standard errors of the end. Groups of models that share no item are reported, and cannot be ranked.
    """
    data = Responses.of(responses, trials)
    specification = specify(data, model, prior=prior, guessing=guessing, normal_ability=normal_ability)
    if max_iterations < 1:
        raise ValueError(f"max_iterations must be at least 1, not {max_iterations}")
    return fit_checked(data, specification, max_iterations=max_iterations)


def specify(
    data: Responses,
    model: str,
    *,
    prior: bool = True,
    guessing: ArrayLike | None = None,
    normal_ability: bool | None = None,
) -> em.Specification:
    if model not in MODELS:
        raise ValueError(f"model must be one of {', '.join(MODELS)}, not {model!r}")
    floor = None
    if guessing is not None:
        if model != "3pl":
            raise ValueError(f"guessing belongs to the 3pl, not to the {model}")
        floor = numbers(guessing, "guessing").astype(float)
        if floor.shape not in ((), (data.n_items,)) or not ((floor >= 0) & (floor < 1)).all():
            raise ValueError("guessing must be at least 0 and below 1: one rate, or one for each item")
        floor = np.broadcast_to(floor, data.n_items)
    return em.Specification(
        common_slope=model == "1pl",
        floor=floor,
        expected_floor=TYPICAL_FLOOR if model == "3pl" and floor is None else None,
        informative=prior,
        learn_population=prior if normal_ability is None else not normal_ability,
    )


def fit_checked(data: Responses, specification: em.Specification, *, max_iterations: int = MAX_ITERATIONS) -> Fit:
    ((data, found, correlation),) = _solutions([data], specification, max_iterations)
    ability, items = _point_estimate(data, specification, found)
    curves = NodeCurves.at(found.nodes, found.parameters, specification.floors(found.parameters))
    covariance = uncertainty.item_covariance(data, found, curves)
    floor_se = np.sqrt(covariance[2, 2]) if len(covariance) == 3 else 0.0
    items = replace(
        items,
        discrimination_se=np.sqrt(covariance[0, 0]),
        intercept_se=np.sqrt(covariance[1, 1]),
        guessing_se=floor_se * items.guessing * (1 - items.guessing),
        covariance=direction(data, found.mean) * covariance[0, 1],
    )
    unsettled = f"The estimates were still moving after {counted(found.iterations, 'iteration')}."
    warnings = (*([] if found.converged else [unsettled]), *concerns(data, specification, items.discrimination))
    errors = uncertainty.ability_errors(data, found, curves) / em.moments(data, found.mean, found.sd)[1]
    return Fit(specification.model, ability, errors, items, found.converged, found.iterations, warnings, correlation)


def point_estimates(parts: Sequence[Responses]) -> list[Estimate]:
    """The abilities and curves that `fit` would give each set of responses."""
    plain = em.Specification()
    return [_point_estimate(data, plain, found) for data, found, _ in _solutions(parts, plain, MAX_ITERATIONS)]


def rough_fits(parts: Sequence[Responses], model: str, guessing: ArrayLike | None = None) -> list[Estimate]:
    """Fits that stop early, and take the attempts as independent."""
    specification = specify(parts[0], model, guessing=guessing)
    solutions = em.estimate(parts, specification, ROUGH_TOLERANCE, ROUGH_ITERATIONS)
    return [_point_estimate(data, specification, found) for data, found in zip(parts, solutions, strict=True)]


def _solutions(
    parts: Sequence[Responses], specification: em.Specification, max_iterations: int
) -> Iterator[tuple[Responses, em.Solution, float | None]]:
    """Repeats and partial credit are reweighted after a first fit, and fitted again. Also gives their correlation."""
    limits = TOLERANCE if specification.informative else PLAIN_TOLERANCE, max_iterations
    for data, first in zip(parts, em.estimate(parts, specification, *limits), strict=True):
        if weighting.is_binary(data):
            yield data, first, None
        else:
            weighted, correlation = weighting.effective(data, _point_estimate(data, specification, first).predict())
            yield weighted, next(em.estimate([weighted], specification, *limits)), correlation


def _point_estimate(data: Responses, specification: em.Specification, found: em.Solution) -> Estimate:
    parameters, sign = found.parameters.astype(float), direction(data, found.mean)
    # The items have settled on the standard scale; with very few models the last posterior can be a little off it.
    centre, scale = em.moments(data, found.mean, found.sd)
    ability, floor = sign * (found.mean - centre) / scale, specification.floors(parameters)
    answered = ability[data.model_attempts > 0]
    curves = sign * parameters[0], parameters[1], 0 if floor is None else floor
    return Estimate(ability, Items(*curves, ability_range=(answered.min(), answered.max())))


def direction(data: Responses, ability: Array) -> int:
    """1 if higher abilities go with more successes than the items' pass rates predict, and otherwise -1."""
    pass_rate = (data.item_credit / np.maximum(data.item_attempts, 1e-12)).astype(data.credit.dtype)
    surplus = data.model_credit - data.over_items(pass_rate[None])[:, 0]
    return 1 if surplus @ (ability - ability.mean()) >= -1e-3 else -1
