"""Lines that carry abilities from one fit's scale to another's.

A link needs 5 shared items or models. It is trusted from 20 at a correlation of 0.87, and withheld below 0.5.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from benchmetry.errors import TooLittleData
from benchmetry.irt.items import Items
from benchmetry.irt.verdicts import Verdict
from benchmetry.stats.arrays import Array, numbers
from benchmetry.text import counted

FEWEST_SHARED, ENOUGH_SHARED = 5, 20
# At a correlation r of 0.87, sqrt(1 - r^2) is a half: knowing one side halves the doubt about the other.
CORRELATION_TRUSTED, CORRELATION_USABLE = 0.87, 0.5
# The usual bound for an outlier by its modified z-score (Iglewicz and Hoaglin, 1993).
DRIFT_Z = 3.5


@dataclass(frozen=True)
class Link:
    """target ability = slope x source ability + intercept.

    `drifted` lists the shared items that were left out. `held_out_rmse` is for links through models.
    """

    slope: float
    intercept: float
    slope_se: float
    intercept_se: float
    correlation: float
    n_shared: int
    verdict: Verdict
    drifted: tuple[int, ...] = ()
    held_out_rmse: float | None = None

    def abilities(self, ability: ArrayLike) -> Array:
        """Source abilities on the target's scale."""
        return self.slope * numbers(ability, "ability") + self.intercept

    def items(self, items: Items) -> Items:
        """Source items on the target's scale: the same chances for the same models."""
        return _converted(items, self.slope, self.intercept)


def link_by_models(
    source: ArrayLike, target: ArrayLike, *, source_se: ArrayLike = 0.0, target_se: ArrayLike = 0.0
) -> Link:
    """Match the mean and deviation of the same models' abilities on two scales (the mean-sigma method).

    Posterior means vary less than true abilities, so their squared errors are added to each variance. The line is
    symmetric, unlike a regression. Its errors come from the jackknife. Models with NaN on either side are skipped.
    """
    sides = [numbers(source, "source").astype(float), numbers(target, "target").astype(float)]
    if sides[0].ndim != 1 or sides[0].shape != sides[1].shape:
        raise ValueError(f"source and target must list the same models, not shapes {[side.shape for side in sides]}")
    shared = np.isfinite(sides[0]) & np.isfinite(sides[1])
    errors = [_errors(source_se, "source_se", shared), _errors(target_se, "target_se", shared)]
    _require_shared(int(shared.sum()), "model")
    if not (links := mean_sigma_links(np.array(sides)[:, None, shared], np.array(errors)[:, None])):
        raise TooLittleData("The shared models are all equally able, which fixes no scale.")
    return links[0]


def mean_sigma_links(ability: Array, errors: Array) -> dict[int, Link]:
    """`link_by_models` for many pairs of scales at once, by the index of each pair that has a link.

    The arrays are (source, target) x pairs x models, with NaN for a model that is not on a scale.
    """
    ability = np.where(np.isnan(ability).any(axis=0), np.nan, ability)
    count = np.isfinite(ability[0]).sum(axis=1)
    pairs = np.flatnonzero(count >= FEWEST_SHARED)
    if not len(pairs):
        return {}
    ordered = np.sort(ability)
    pairs = pairs[(ordered[:, pairs, count[pairs] - 2] - ordered[:, pairs, 1]).min(axis=0) >= 1e-6]
    ability, n = ability[:, pairs], count[pairs, None]
    squares = ability**2 + errors[:, pairs] ** 2

    def mean(values: Array) -> Array:
        return np.nansum(values, axis=-1, keepdims=True) / n

    def line(means: Array, mean_squares: Array) -> Array:
        deviation = np.sqrt(mean_squares - means**2)
        slope = np.copysign(deviation[1] / deviation[0], correlation)
        return np.array([slope, means[1] - slope * means[0]])

    centred = ability - mean(ability)
    correlation = (mean(centred.prod(axis=0)) / np.sqrt(mean(centred**2).prod(axis=0))).clip(-1, 1)
    left_out = line(*((n * mean(part) - part) / (n - 1) for part in (ability, squares)))
    jackknife_se = np.sqrt((n - 1) * mean((left_out - mean(left_out)) ** 2))
    rmse = np.sqrt(mean((left_out[0] * ability[0] + left_out[1] - ability[1]) ** 2))
    figures = np.hstack([*line(mean(ability), mean(squares)), *jackknife_se, correlation, rmse]).tolist()
    return {
        pair: Link(slope, at, slope_se, at_se, r, size, _verdict(r, size, "model", "abilities"), held_out_rmse=error)
        for pair, size, (slope, at, slope_se, at_se, r, error) in zip(
            pairs.tolist(), n[:, 0].tolist(), figures, strict=True
        )
    }


def _errors(given: ArrayLike, name: str, shared: Array) -> Array:
    errors = numbers(given, name)
    if errors.shape in ((), shared.shape):
        errors = np.broadcast_to(errors, shared.shape)[shared]
        if (np.isfinite(errors) & (errors >= 0)).all():
            return errors
    raise ValueError(f"{name} must be 0 or more: one number, or one for each model")


def link_by_items(source: Items, target: Items) -> Link:
    """Match the summed curves of the same items, in the same order, from two fits (Stocking and Lord, 1983).

    An item whose two curves differ far more than the others' do has drifted, by a rewording or a leak, and is left
    out. The errors are sandwich estimates over items. The two scales must point the same way.
    """
    if len(source) != len(target):
        raise ValueError(f"source and target must hold the same items, not {len(source)} and {len(target)}")
    count = _require_shared(len(source), "item")
    if not (np.ptp(source.intercept) and np.ptp(target.intercept)):
        raise TooLittleData("The shared items are all equally hard, which fixes no scale.")
    line, covariance, points = _stocking_lord(source, target)
    moved = _converted(source, *line)
    centre = float(points.mean())
    logits = np.array([items.discrimination * centre + items.intercept for items in (moved, target)])
    gap = (logits[0] - logits[1]) / np.sqrt(moved.logit_variance(centre) + target.logit_variance(centre) + 0.01)
    gap -= np.median(gap)
    drifted = np.abs(gap) > DRIFT_Z * max(1.4826 * np.median(np.abs(gap)), 1)
    if drifted.any():
        line, covariance, _ = _stocking_lord(source[~drifted], target[~drifted])
    correlation = float(np.corrcoef(logits[:, ~drifted])[0, 1])
    verdict = _verdict(correlation, count - int(drifted.sum()), "item", "logits")
    slope_se, intercept_se = np.sqrt(np.diag(covariance)).tolist()
    left_out = tuple(np.flatnonzero(drifted).tolist())
    return Link(float(line[0]), float(line[1]), slope_se, intercept_se, correlation, count, verdict, left_out)


def _stocking_lord(source: Items, target: Items) -> tuple[Array, Array, Array]:
    """The slope and intercept, their covariance, and the target abilities at which the curves were matched."""
    line = np.array([1.0, 0.0])
    spread = np.linspace(-1, 1, 11)
    for _ in range(2):
        # Curves are matched between the two fields of models, where both fits have data.
        here = line[1] / 2 + spread * (1 + line[0]) / 2
        wanted = target.probability(here)

        def gaps(trial: Array, here: Array = here, wanted: Array = wanted) -> Array:
            return source.probability((here - trial[1]) / trial[0]) - wanted

        found = scipy.optimize.least_squares(
            lambda trial: gaps(trial).mean(axis=1), line, bounds=([0.02, -20], [50, 20]), gtol=1e-12
        )
        line = found.x
    influence = np.linalg.pinv(found.jac) @ gaps(line) / len(source)
    covariance = influence @ influence.T * len(source) / max(len(source) - 2, 1)
    # A prior passes part of each item's noise to all items alike, where the gaps between curves cannot show it.
    kept = np.mean([_own_share(items) for items in (source, target)])
    covariance /= kept**2
    for items in (source, target):
        if _has_one_slope(items):
            covariance[0, 0] += (line[0] * items.discrimination_se[0] / max(abs(items.discrimination[0]), 1e-3)) ** 2
    return line, covariance, here


def _has_one_slope(items: Items) -> bool:
    return bool(np.ptp(items.discrimination) < 0.01)


def _own_share(items: Items) -> float:
    """How much of a slope comes from its own item's responses, and not from the prior."""
    spread = items.discrimination.var()
    return 1.0 if _has_one_slope(items) else max(spread / (spread + np.mean(items.discrimination_se**2)), 0.3)


def _converted(items: Items, slope: float, intercept: float) -> Items:
    origin = -intercept / slope
    low, high = sorted(slope * end + intercept for end in items.ability_range)
    return replace(
        items,
        discrimination=items.discrimination / slope,
        intercept=items.intercept + items.discrimination * origin,
        discrimination_se=items.discrimination_se / abs(slope),
        intercept_se=np.sqrt(items.logit_variance(origin)),
        covariance=(items.covariance + origin * items.discrimination_se**2) / slope,
        ability_range=(low, high),
    )


def _require_shared(count: int, noun: str) -> int:
    if count < FEWEST_SHARED:
        raise TooLittleData(f"A link needs at least {FEWEST_SHARED} shared {noun}s; found {count}.")
    return count


def _verdict(correlation: float, count: int, noun: str, measure: str) -> Verdict:
    found = f"The {measure} of {counted(count, 'shared ' + noun)} correlate at {correlation:.2f}."
    if abs(correlation) < CORRELATION_USABLE or (noun == "item" and correlation < 0):
        return Verdict("withheld", f"{found} The two do not measure the same thing.")
    is_rough = abs(correlation) < CORRELATION_TRUSTED
    doubts = {
        f"Below {CORRELATION_TRUSTED}, a converted ability is only a rough guide.": is_rough,
        "They point in opposite directions.": correlation < 0,
        f"A firm link needs {ENOUGH_SHARED}.": count < ENOUGH_SHARED,
    }
    return Verdict.weighing(found, doubts)
