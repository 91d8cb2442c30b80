"""Frozen item curves: their probabilities and information, and new models scored against them."""

from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import expit

from benchmetry.irt.curves import NodeCurves
from benchmetry.irt.grid import Grid, Posterior
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, numbers
from benchmetry.text import counted

# In standard deviations of ability.
FARTHEST_MIDPOINT = 10


@dataclass(frozen=True)
class Scores:
    """New models' abilities, one for each row of responses."""

    ability: Array
    ability_se: Array
    n_items: Array
    out_of_range: Array
    warnings: tuple[str, ...]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Items:
    """Curves P = guessing + (1 - guessing) / (1 + exp(-(discrimination x ability + intercept))).

    `covariance` is that of the errors in discrimination and intercept. `ability_range` is the lowest and highest
    ability among the models that the curves were fitted to.
    """

    discrimination: Array
    intercept: Array
    guessing: Array
    discrimination_se: Array
    intercept_se: Array
    guessing_se: Array
    covariance: Array
    ability_range: tuple[float, float]

    def __init__(
        self,
        discrimination: ArrayLike,
        intercept: ArrayLike,
        guessing: ArrayLike = 0.0,
        discrimination_se: ArrayLike = 0.0,
        intercept_se: ArrayLike = 0.0,
        guessing_se: ArrayLike = 0.0,
        covariance: ArrayLike = 0.0,
        ability_range: tuple[float, float] = (-3.0, 3.0),
    ) -> None:
        shape = np.shape(intercept)
        if len(shape) != 1:
            raise ValueError(f"intercept must have one value for each item, not shape {shape}")
        given = (discrimination, intercept, guessing, discrimination_se, intercept_se, guessing_se, covariance)
        for name, values in zip(_ARRAYS, given, strict=True):
            array = numbers(values, name).astype(float)
            if array.shape not in (shape, ()) or not np.isfinite(array).all():
                raise ValueError(f"{name} must be one finite number, or one for each of {counted(shape[0], 'item')}")
            object.__setattr__(self, name, array if array.ndim else np.full(shape, array))
            getattr(self, name).flags.writeable = False
        if ((self.guessing < 0) | (self.guessing >= 1)).any():
            raise ValueError("guessing must be at least 0 and below 1")
        low, high = map(float, ability_range)
        if not low <= high:
            raise ValueError(f"ability_range must run from low to high, not from {low:g} to {high:g}")
        object.__setattr__(self, "ability_range", (low, high))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, ability_range: tuple[float, float] = (-3.0, 3.0)) -> "Items":
        """From rows of `item_parameters`, in the frame's order. Only discrimination and intercept are required."""
        if absent := [name for name in _ARRAYS[:2] if name not in frame.columns]:
            raise ValueError(f"the frame has no column named {' or '.join(absent)}")
        columns = {name: frame[name].to_numpy() for name in _ARRAYS if name in frame.columns}
        return cls(**columns, ability_range=ability_range)

    def to_frame(self) -> pl.DataFrame:
        difficulty = located_difficulty(self)
        located = {
            "difficulty": difficulty,
            "difficulty_se": np.where(np.isnan(difficulty), np.nan, self.difficulty_se),
        }
        return pl.DataFrame({name: getattr(self, name) for name in _ARRAYS} | located)

    def __len__(self) -> int:
        return len(self.intercept)

    def __getitem__(self, chosen: ArrayLike | slice) -> "Items":
        """The items at these indices."""
        index = np.atleast_1d(np.arange(len(self))[chosen])  # type: ignore[index]
        return replace(self, **{name: getattr(self, name)[index] for name in _ARRAYS})

    def __repr__(self) -> str:
        low, high = self.ability_range
        return f"Items({counted(len(self), 'item')}, calibrated for abilities from {low:.2f} to {high:.2f})"

    @property
    def difficulty(self) -> Array:
        """The ability at each curve's midpoint; NaN for a flat curve."""
        return -self.intercept / self._nonzero_slope

    @property
    def difficulty_se(self) -> Array:
        """By the delta method, which holds while the slope is well clear of zero."""
        return np.sqrt(self.logit_variance(self.difficulty)) / np.abs(self._nonzero_slope)

    @property
    def _nonzero_slope(self) -> Array:
        return np.where(np.abs(self.discrimination) > 1e-9, self.discrimination, np.nan)

    def logit_variance(self, ability: Array | float) -> Array:
        """The error variance of discrimination x ability + intercept; `ability` broadcasts against the items."""
        variance = (self.discrimination_se * ability) ** 2 + 2 * self.covariance * ability + self.intercept_se**2
        return np.maximum(variance, 0)

    def _unguessed(self, ability: ArrayLike) -> Array:
        logit = np.multiply.outer(numbers(ability, "ability"), self.discrimination)
        logit += self.intercept
        return expit(logit, out=logit)

    def probability(self, ability: ArrayLike) -> Array:
        """The chance of success, as abilities x items."""
        unguessed = self._unguessed(ability)
        return self.guessing + (1 - self.guessing) * unguessed if self.guessing.any() else unguessed

    def information(self, ability: ArrayLike) -> Array:
        """Fisher information a^2 s^2 (1 - P) / P, as abilities x items, where s is P without guessing."""
        unguessed = self._unguessed(ability)
        chance = self.guessing + (1 - self.guessing) * unguessed
        return (self.discrimination * unguessed) ** 2 * (1 - chance) / np.maximum(chance, 1e-300)

    def test_information(self, ability: ArrayLike) -> Array:
        """The items' summed information at each ability. Its inverse square root is the standard error."""
        return self.information(ability).sum(axis=-1)

    def score(self, responses: ArrayLike, *, trials: ArrayLike | None = None, prior_sd: float = 2.0) -> Scores:
        """Posterior mean abilities for one row of responses, or for models x items, with NaN where none was given.

        The normal prior is twice as wide as the fitted models, because a new model is often better than all of them.
        The errors include those of the item parameters, by the delta method.
        """
        if not 0 < prior_sd <= 100:
            raise ValueError(f"prior_sd must be above 0 and at most 100, not {prior_sd}")
        data = Responses.of(np.atleast_2d(numbers(responses, "responses")), trials)
        if data.n_items != len(self):
            raise ValueError(f"responses has {counted(data.n_items, 'column')} for {counted(len(self), 'item')}")
        if not data.n_models:
            return Scores(np.zeros(0), np.zeros(0), np.zeros(0, int), np.zeros(0, bool), ())
        posterior = self._posterior(data, prior_sd)
        ability = posterior.mean
        pull = data.weights() * self.information(ability) * posterior.sd[:, None] ** 2
        inherited = np.nansum((pull / self._nonzero_slope) ** 2 * self.logit_variance(ability[:, None]), axis=1)
        n_items = (data.weights() > 0).sum(axis=1)
        low, high = self.ability_range
        outside = (n_items > 0) & ((ability < low) | (ability > high))
        credit = data.credit.sum(axis=1)
        uniform = (n_items > 0) & ((credit == 0) | np.isclose(credit, data.model_attempts, rtol=1e-6))
        concerns = (
            (outside, f"outside the calibrated range ({low:.2f} to {high:.2f}), where the curves are extrapolated"),
            (uniform, "with every answer right or every answer wrong, which bounds ability on one side only"),
            (n_items == 0, "without any response, for which the prior is given"),
        )
        warnings = tuple(f"{counted(int(rows.sum()), 'model')} {text}." for rows, text in concerns if rows.any())
        return Scores(ability, np.sqrt(posterior.sd**2 + inherited), n_items, outside, warnings)

    def _posterior(self, data: Responses, prior_sd: float) -> Posterior:
        """A first pass finds the posteriors, and later ones close in until the grid resolves them."""
        dtype = data.credit.dtype
        parameters = np.stack([self.discrimination, self.intercept]).astype(dtype)
        floor = self.guessing.astype(dtype) if self.guessing.any() else None
        slope = 2 * float(np.sqrt(np.sum(self.discrimination**2) / max(len(self), 1)))
        reach = max(5 * prior_sd, *np.abs(self.ability_range) + 5)
        grid = Grid.spanning(-reach, reach, slope, min(0.1, prior_sd))
        for _ in range(5):
            log_likelihood = NodeCurves.at(grid.nodes, parameters, floor).log_likelihood(data)
            posterior = Posterior.of(grid, log_likelihood, -((grid.points / prior_sd) ** 2) / 2)
            low, high, narrowest = map(float, (*posterior.support(), posterior.narrowest_sd))
            # Mass on the grid's last point means that the posterior goes on beyond it.
            resolved = grid.serves(low - 0.01, high + 0.01, slope, narrowest)
            if resolved and grid.width < 2 * (high - low + 2):
                break
            grid = Grid.spanning(low - 1, high + 1, slope, narrowest / 2)
        return posterior


def located_difficulty(items: Items) -> Array:
    """The difficulties, with NaN where a slope near 0 puts the midpoint far beyond any model, or anywhere at all."""
    return np.where(
        np.maximum(np.abs(items.difficulty), items.difficulty_se) > FARTHEST_MIDPOINT, np.nan, items.difficulty
    )


_ARRAYS = tuple(field.name for field in fields(Items) if field.name != "ability_range")
