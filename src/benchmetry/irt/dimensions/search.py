"""Choose the number of dimensions on held-out cells, fit them, and see how well they come back."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmetry.irt.dimensions.factors import TOLERANCE, FactorPosterior, extend, fit_factors, grow
from benchmetry.irt.dimensions.likelihoods import Derivatives, ResponseLikelihood
from benchmetry.irt.dimensions.rotation import match, quartimin_axes, rotated_loadings
from benchmetry.irt.overall.matrix import Floats, Indices

# The usual bound for calling two factors similar (Lorenzo-Seva and ten Berge, 2006).
STABLE = 0.85
_FOLDS, _ENOUGH_HELD_OUT = 5, 2000
# A further dimension must lower the held-out loss by this many standard errors, and by this share of it.
_CLEAR, _LEAST_GAIN = 2.0, 0.005
_SAMPLE_ROWS, _FEW_MODELS = 500, 50


@dataclass(frozen=True)
class Plan:
    """How far to search. The search and the stability checks use a sample of at most `search_cells` cells."""

    n_dimensions: int | None = None
    max_dimensions: int = 4
    restarts: int = 2
    resamples: int = 6
    search_cells: int = 250_000


@dataclass(frozen=True)
class Rotated:
    """A fit and its axes. `size` is each column's total standard deviation on the logit scale."""

    factors: FactorPosterior
    derivatives: Derivatives
    size: Floats
    axes: Floats

    @classmethod
    def of(cls, data: ResponseLikelihood, factors: FactorPosterior) -> "Rotated":
        derivatives = factors.derivatives(data)
        size = np.sqrt(np.sum(factors.loadings**2, axis=1) + data.unique_variance(derivatives))
        return cls(factors, derivatives, size, quartimin_axes(factors.loadings / size[:, None]))

    @property
    def loadings(self) -> Floats:
        return rotated_loadings(self.factors.loadings, self.axes)

    @property
    def standardised(self) -> Floats:
        return self.loadings / self.size[:, None]

    @property
    def ability(self) -> Floats:
        return self.factors.ability @ self.axes

    @property
    def general_correlation(self) -> Floats:
        """Each dimension's correlation with the ability that the average column measures."""
        general = np.mean(self.factors.loadings / self.size[:, None], axis=0)
        return np.clip(general @ self.axes / max(np.linalg.norm(general), 1e-300), -1, 1)

    @property
    def ability_se(self) -> Floats:
        return np.sqrt(np.einsum("ak,iab,bk->ik", self.axes, self.factors.ability_covariance, self.axes))


@dataclass(frozen=True)
class Solution:
    fit: Rotated
    holdout: pl.DataFrame
    restart_stability: Floats
    resample_stability: Floats
    warnings: tuple[str, ...]


def solve(data: ResponseLikelihood, plan: Plan, strata: Indices | None = None) -> Solution:
    """`strata` only makes a sample of the columns draw evenly from each benchmark; the fit never sees it."""
    rows, columns = _sample(data, plan.search_cells, strata)
    whole = (len(rows), len(columns)) == data.values.shape
    sample = data if whole else data.take(rows, columns)
    limit = max(1, min(plan.max_dimensions, (min(sample.values.shape) - 1) // 2))
    size, holdout = (plan.n_dimensions, _no_holdout(plan.n_dimensions)) if plan.n_dimensions else _choose(sample, limit)

    reference = _fit(sample, size)
    fit = reference if whole else Rotated.of(data, extend(reference.factors, data, columns))
    partners = match(fit.standardised[columns], reference.standardised)[0]
    restart, resample = (values[partners] for values in _stability(sample, reference, plan))

    warnings = []
    if len(data.values) < _FEW_MODELS:
        warnings.append(f"With only {len(data.values)} models, weak dimensions are missed and loadings are rough.")
    if not plan.n_dimensions and size == limit:
        warnings.append(f"No more than {limit} could be tried; there may be more dimensions.")
    if (unstable := np.flatnonzero(np.fmin(restart, resample) < STABLE) + 1).size:
        warnings.append(f"Not stable: dimension {', '.join(map(str, unstable))}.")
    if not whole and (not plan.n_dimensions or plan.restarts or plan.resamples):
        warnings.append(f"The search and the stability checks used a sample of {len(rows):,} x {len(columns):,}.")
    if not fit.factors.converged:
        warnings.append("The fit did not settle within its limit of steps.")
    return Solution(fit, holdout, restart, resample, tuple(warnings))


def spread_evenly(strata: Indices, count: int) -> Indices:
    """Up to `count` positions at random, taken from each stratum in turn."""
    shuffled = np.random.default_rng(0).permutation(len(strata))
    turn = pl.DataFrame({"stratum": strata[shuffled]}).select(pl.int_range(pl.len()).over("stratum")).to_series()
    return np.sort(shuffled[np.argsort(turn.to_numpy(), kind="stable")[:count]])


def _sample(data: ResponseLikelihood, cells: int, strata: Indices | None) -> tuple[Indices, Indices]:
    n_rows, n_columns = data.values.shape
    rows = spread_evenly(np.zeros(n_rows, np.intp), max(_SAMPLE_ROWS, cells // n_columns))
    return rows, spread_evenly(np.zeros(n_columns, np.intp) if strata is None else strata, cells // len(rows))


def _fit(data: ResponseLikelihood, size: int) -> Rotated:
    factors = None
    for _ in range(size - 1):
        factors = grow(data, factors, 10 * TOLERANCE)
    return Rotated.of(data, grow(data, factors))


def _no_holdout(size: int) -> pl.DataFrame:
    return pl.DataFrame({"n_dimensions": [size], "chosen": [True]})


def _choose(data: ResponseLikelihood, limit: int) -> tuple[int, pl.DataFrame]:
    """Add dimensions while the held-out loss falls by two standard errors and by half a percent."""
    fold = np.random.default_rng(0).integers(_FOLDS, size=data.values.shape)
    n_folds = min(_FOLDS, int(np.ceil(_ENOUGH_HELD_OUT * _FOLDS / data.observed.sum())))
    splits = [(data.keeping(fold != number), data.keeping(fold == number)) for number in range(n_folds)]
    counts = np.sum([test.observed.sum(axis=1) for _, test in splits], axis=0)
    fits: list[FactorPosterior | None] = [None] * n_folds
    rows: list[dict[str, float]] = []
    chosen, previous = 1, np.zeros(len(counts))
    for size in range(1, limit + 1):
        losses = np.zeros(len(counts))
        for number, (train, test) in enumerate(splits):
            fits[number] = fit = grow(train, fits[number], 2 * TOLERANCE)
            losses += test.losses(*fit.logits())
        rows.append({"n_dimensions": size, "holdout_loss": losses.sum() / counts.sum()})
        if size > 1:
            gain = (previous - losses).sum() / counts.sum()
            error = np.linalg.norm(previous - losses - gain * counts) / counts.sum()
            rows[-1] |= {"gain": gain, "gain_se": error}
            if gain <= max(_CLEAR * error, _LEAST_GAIN * rows[0]["holdout_loss"]):
                break
        chosen, previous = size, losses
    return chosen, pl.DataFrame(rows).with_columns(chosen=pl.col("n_dimensions") == chosen)


def _stability(data: ResponseLikelihood, reference: Rotated, plan: Plan) -> tuple[Floats, Floats]:
    """Each dimension's lowest congruence over random starts, and its mean over random halves of the models.

    A half varies about as much as a bootstrap sample, whose repeated models would look like dimensions of their own.
    """
    random, (n_rows, size) = np.random.default_rng(1), reference.ability.shape

    def congruence(part: ResponseLikelihood, start: Floats) -> Floats:
        again = Rotated.of(part, fit_factors(part, start, 1.5 * TOLERANCE))
        return match(reference.standardised, again.standardised)[1]

    restarts = [congruence(data, random.standard_normal((n_rows, size))) for _ in range(plan.restarts)]
    halves = [half for _ in range(plan.resamples) for half in np.array_split(random.permutation(n_rows), 2)]
    resamples = [
        congruence(data.take(half, np.arange(data.values.shape[1])), reference.factors.ability[half])
        for half in halves[: plan.resamples]
    ]
    unknown = np.full(size, np.nan)
    return np.min(restarts, axis=0) if restarts else unknown, np.mean(resamples, axis=0) if resamples else unknown
