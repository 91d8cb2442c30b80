"""Checked response arrays, in the form that the estimators multiply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.stats.arrays import Array, numbers, refuse_cells

# Above this many cells, single precision halves the time and its rounding is far below the standard errors.
SINGLE_PRECISION_CELLS = 200_000


@dataclass(frozen=True)
class Responses:
    """Models x items. `credit` is mean credit x attempts; `attempts` is None when every cell has exactly one.

    For several fits that are made together, `stacked` puts another axis in front.
    """

    credit: Array
    attempts: Array | None

    @classmethod
    def of(cls, responses: ArrayLike, trials: ArrayLike | None = None) -> "Responses":
        scores = numbers(responses, "responses")
        if scores.ndim != 2:
            raise ValueError(f"responses must be a models x items array, not one of shape {scores.shape}")
        credit: Array = scores.astype(np.float32 if scores.size > SINGLE_PRECISION_CELLS else np.float64, order="C")
        # NaN fails both comparisons, so complete and valid data is settled in two passes.
        complete = credit.min(initial=0) >= 0 and credit.max(initial=1) <= 1
        if complete and trials is None:
            return cls(credit, None)
        refuse_cells((credit < 0) | (credit > 1), scores, "responses", "mean credit from 0 to 1, or NaN for missing")
        missing = np.isnan(credit)
        np.copyto(credit, 0, where=missing)
        attempts = (~missing).astype(credit.dtype)
        if trials is not None:
            attempts *= _checked_trials(trials, missing)
            credit *= attempts
        return cls(credit, attempts)

    @classmethod
    def stacked(cls, parts: Sequence["Responses"]) -> "Responses":
        def stack(arrays: list[Array]) -> Array:
            return arrays[0][None] if len(arrays) == 1 else np.array(arrays)

        attempts = None if parts[0].attempts is None else stack([part.weights() for part in parts])
        return cls(stack([part.credit for part in parts]), attempts)

    @property
    def n_models(self) -> int:
        return self.credit.shape[-2]

    @property
    def n_items(self) -> int:
        return self.credit.shape[-1]

    @cached_property
    def item_attempts(self) -> Array:
        return self._total_attempts(axis=-2)

    @cached_property
    def model_attempts(self) -> Array:
        return self._total_attempts(axis=-1)

    @cached_property
    def item_credit(self) -> Array:
        return (np.ones(self.n_models, self.credit.dtype) @ self.credit).astype(float)

    @cached_property
    def model_credit(self) -> Array:
        return (self.credit @ np.ones(self.n_items, self.credit.dtype)).astype(float)

    def _total_attempts(self, axis: int) -> Array:
        if self.attempts is None:
            return np.full(self.credit.swapaxes(axis, -1).shape[:-1], float(self.credit.shape[axis]))
        return self.attempts.sum(axis).astype(float)

    def over_items(self, values: Array) -> Array:
        """Each model's attempt-weighted sum of a points x items array, as models x points, or one row for all."""
        values = values.swapaxes(0, -2)
        if self.attempts is None:
            return (values @ np.ones(self.n_items, values.dtype))[..., None, :]
        return self.attempts @ values.mT

    def weights(self) -> Array:
        """Attempts as a models x items array, also when the data is complete."""
        return np.broadcast_to(np.ones(1), self.credit.shape) if self.attempts is None else self.attempts

    def scores(self) -> Array:
        """Mean credit, and NaN where nothing was attempted."""
        if self.attempts is None:
            return self.credit
        return np.divide(self.credit, self.attempts, out=np.full_like(self.credit, np.nan), where=self.attempts > 0)

    def sampled(self, random: np.random.Generator, most_models: int, most_cells: int) -> "Responses":
        """A random part of a large bank, without its empty rows and columns."""
        models = np.sort(random.permutation(np.flatnonzero(self.model_attempts))[:most_models])
        items = np.sort(random.permutation(np.flatnonzero(self.item_attempts))[: most_cells // max(len(models), 1)])
        cells = np.ix_(models, items)
        return Responses(self.credit[cells], None if self.attempts is None else self.attempts[cells])

    def reweighted(self, factor: Array) -> "Responses":
        factor = factor.astype(self.credit.dtype)
        return Responses(self.credit * factor, factor if self.attempts is None else self.attempts * factor)


def _checked_trials(trials: ArrayLike, missing: Array) -> Array:
    given = numbers(trials, "trials")
    try:
        counts = np.where(missing, 0, np.broadcast_to(given, missing.shape))
    except ValueError:
        raise ValueError(f"trials has shape {given.shape}, but responses has shape {missing.shape}") from None
    refuse_cells(
        ~np.isfinite(counts) | (counts < 0), counts, "trials", "a count of 0 or more wherever there is a response"
    )
    return counts
