"""The multidimensional 2PL on a plain array."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import expit

from benchmetry.errors import TooLittleData
from benchmetry.irt.dimensions.difficulty_factors import difficulty_factors, mirror_warnings
from benchmetry.irt.dimensions.layout import MIN_COLUMNS
from benchmetry.irt.dimensions.likelihoods import ResponseLikelihood
from benchmetry.irt.dimensions.search import Plan, solve
from benchmetry.irt.overall.matrix import Floats
from benchmetry.irt.responses import Responses
from benchmetry.text import counted


@dataclass(frozen=True, repr=False, eq=False)
class Dimensions:
    """logit = ability @ loadings.T + intercept. Each ability has unit variance, and `correlation` relates them.

    `holdout` has the held-out log loss of each number of dimensions that was tried. The stabilities are congruences
    of each dimension's loadings, from 0 to 1, and NaN if they were not asked for.
    """

    ability: Floats
    ability_se: Floats
    loadings: Floats
    intercept: Floats
    correlation: Floats
    holdout: pl.DataFrame
    restart_stability: Floats
    resample_stability: Floats
    warnings: tuple[str, ...]

    @property
    def n_dimensions(self) -> int:
        return self.ability.shape[1]

    def predict(self) -> Floats:
        """Each model's probability of solving each item."""
        return expit(self.ability @ self.loadings.T + self.intercept)

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.ability), 'model')} x {counted(len(self.intercept), 'item')}"
        leaning = np.bincount(np.abs(self.loadings).argmax(axis=1), minlength=self.n_dimensions)
        lines = [f"{counted(self.n_dimensions, 'dimension')} in {sizes}"]
        for number, count in enumerate(leaning):
            stabilities = {"restarts": self.restart_stability[number], "resamples": self.resample_stability[number]}
            checks = (f"stability {value:.2f} over {name}" for name, value in stabilities.items() if value >= 0)
            lines.append(", ".join([f"  {number + 1}: leads on {counted(count, 'item')}", *checks]))
        return "\n".join([*lines, *(f"  warning: {warning}" for warning in self.warnings)])


def fit_dimensions(
    responses: ArrayLike,
    n_dimensions: int | None = None,
    *,
    max_dimensions: int = Plan.max_dimensions,
    restarts: int = Plan.restarts,
    resamples: int = Plan.resamples,
) -> Dimensions:
    """Fit a multidimensional 2PL (Reckase, 2009) to models x items, with credit from 0 to 1 and NaN for missing.

    P(model i solves item j) = logistic(loadings_j . ability_i + intercept_j), with responses independent given the
    abilities. Without `n_dimensions`, their number is chosen on held-out responses. The axes are rotated to simple
    structure, and checked over `restarts` random starts and `resamples` random halves of the models.
    """
    data = ResponseLikelihood(Responses.of(responses).scores().astype(np.float32))
    smaller = min(data.observed.any(axis=0).sum(), data.observed.any(axis=1).sum())
    if smaller < MIN_COLUMNS:
        raise TooLittleData(f"Dimensions need responses of {MIN_COLUMNS} models on {MIN_COLUMNS} items.")
    if n_dimensions is not None and not 1 <= n_dimensions < smaller:
        raise ValueError(f"n_dimensions must be from 1 to {smaller - 1} for these responses, not {n_dimensions}")
    if max_dimensions < 1 or min(restarts, resamples) < 0:
        raise ValueError("max_dimensions must be at least 1, and restarts and resamples at least 0")
    solution = solve(data, Plan(n_dimensions, max_dimensions, restarts, resamples))
    fit = solution.fit
    mirrors = difficulty_factors(data, fit, np.zeros(len(fit.size)))[1]
    return Dimensions(
        fit.ability,
        fit.ability_se,
        fit.loadings,
        fit.factors.terms[:, -1],
        fit.axes.T @ fit.axes,
        solution.holdout,
        solution.restart_stability,
        solution.resample_stability,
        mirror_warnings(mirrors) + solution.warnings,
    )
