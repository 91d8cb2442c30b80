"""Fit abilities and benchmark curves together.

    value[m, b] = curve_b(slope_b x standing[m, b] + intercept_b) + noise_b x Student t

This is a continuous-response model (Samejima, 1973) with testlet terms (Bradlow, Wainer and Wang, 1999), so ten related
benchmarks do not count as ten independent views of a model. `effects` says what a standing is made of. A released model
whose scores contradict one another is erratic: it is placed on the curves, but has no say in them.

Each benchmark's noise, each kind of effect's spread and the slopes' prior are learned. Every step is a joint
Gauss-Newton step, with the models eliminated by a Schur complement: alternating between models and benchmarks crawls
when old and new models meet on few benchmarks. The posterior is taken to be normal around the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.sparse import csr_array, diags_array
from scipy.special import expit

from benchmetry.irt.overall.effects import COVARIATE_SD, LEVEL, STRENGTH, Design
from benchmetry.irt.overall.matrix import Floats, Indices, SparseScores
from benchmetry.irt.overall.scale import PRIOR_NOISE, PRIOR_SLOPE, PRIOR_SLOPE_SD, Scale
from benchmetry.stats.arrays import sums

# The degrees of freedom of a score's noise, and that distribution's density at 0.
SCORE_TAIL, _T_PEAK = 5, 0.38
# Before its scores are seen, one model in twenty is taken to be erratic. Such a model keeps a trace of its weight.
_REGULAR_LOG_ODDS, _LEAST_SAY = 3.0, 0.01
# Each learned variance leans on its prior as if by this many observations.
_PRIOR_COUNT = 4
# The intercepts' prior is wide and the effects' narrow. No benchmark's noise may shrink until it alone sets the scale.
_INTERCEPT_SD, _PRIOR_SPREAD, _LEAST_NOISE = 5.0, 0.15, 0.02
_MAX_STEPS = 400
# The root mean square change of the abilities. A model's place must not depend on which others are placed with it.
_TOLERANCE, _PLACING_TOLERANCE = 1.5e-3, 1e-5
# The variances keep their usual values at first, so that erratic models stand out before they can inflate them.
_FIRST_STEPS = 8
# Where the benchmarks share no ability, the variances and weights would wander for ever. After this they are held.
_LEARNING_STEPS = 40
# Such a fit has also settled once a step lowers its chi-square by less than this.
_LEAST_GAIN = 0.02
# The Schur complement is the costly part of a step. It moves little after the first steps, and is renewed less often.
_RENEWAL_GROWTH = 1.4


@dataclass(frozen=True)
class Parameters:
    """A fit, or posterior deviations from a fit with one column per draw."""

    ability: Floats
    skill: Floats
    slope: Floats
    intercept: Floats


@dataclass(frozen=True)
class MatrixFit:
    """`free` lists what the fit may move of the shared terms: every slope, every intercept, then the covariates.

    `trust` weighs each score, and `regular` is each released model's chance of not being erratic. `slope_penalty`
    stands in for integrating over the abilities.
    """

    matrix: SparseScores
    design: Design
    scale: Scale
    free: Indices
    value: Floats
    effects: Floats
    trust: Floats
    regular: Floats
    slope_penalty: Floats
    level_prior: tuple[Floats, Floats] | None = None
    """Per released model, a mean and a variance in place of the standard normal's."""

    @property
    def shared(self) -> Floats:
        return np.r_[self.scale.slope, self.scale.intercept, self.scale.covariates]

    @cached_property
    def parameters(self) -> Parameters:
        return self.parameters_of(self.effects, self.shared)

    def parameters_of(self, effects: Floats, shared: Floats) -> Parameters:
        slope, intercept, covariates = np.split(shared, len(self.scale.slope) * np.array([1, 2]))
        effort = self.design.variant_covariates @ covariates
        skill = self.design.skill @ effects + effort[self.matrix.skill_model]
        return Parameters(self.design.ability @ effects + effort, skill, slope, intercept)

    @cached_property
    def standing(self) -> Floats:
        return self.design.cell @ self.effects + self.design.cell_covariates @ self.scale.covariates

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        """Each cell's fitted value on the working scale, and its derivative by the logit."""
        column, scale = self.matrix.cells.benchmark, self.scale
        return scale.units.curve(column, scale.slope[column] * self.standing + scale.intercept[column])

    @cached_property
    def cell_block(self) -> Indices:
        return self.model_block[self.matrix.cells.model]

    @cached_property
    def model_block(self) -> Indices:
        return self.design.block[self.design.ability.indices[self.design.ability.indptr[:-1]]]

    def moved(self, effects: Floats, shared: Floats) -> "MatrixFit":
        slope, intercept, covariates = np.split(self.shared + shared, len(self.scale.slope) * np.array([1, 2]))
        scale = replace(self.scale, slope=slope, intercept=intercept, covariates=covariates)
        return replace(self, scale=scale, effects=self.effects + effects)

    def level_evidence(self) -> tuple[Floats, Floats]:
        """Per variant, what its released model's scores say of the level, without the prior: a mean and a precision."""
        levels = self.design.levels
        variance = NormalEquations(self).effect_variance[levels]
        precision = np.maximum(1 / variance - 1, 1e-4)
        return (self.effects[levels] / variance / precision)[self.model_block], precision[self.model_block]


def fit_matrix(matrix: SparseScores, fixed: Sequence[Scale] = (), *, least_strength: float = 0) -> MatrixFit:
    """Fit everything that the `fixed` scales leave open.

    Holding a scale is fixed-parameter calibration (Kim, 2006): a model on its benchmarks alone moves nothing else.
    With `least_strength`, the strengths' spreads are learned again, and are at least that.
    With one benchmark nothing can tell noise from ability, so no variant borrows from another.
    """
    scale, held = Scale.starting(matrix), np.zeros(matrix.benchmarks.height, bool)
    for known in fixed:
        scale = scale.updated(known)
        held[scale.shared_with(known)[0]] = True
    pooled = len({name for known in (scale, *fixed) for name in known.benchmarks}) > 1
    strengths = any(kind.startswith(STRENGTH) for known in fixed for kind in known.spreads) or (
        not held.all() and matrix.benchmarks["capability"].n_unique() > 1
    )
    design, cells = Design.of(matrix, scale.by_maker, pooled=pooled, strengths=strengths), matrix.cells
    spreads = dict.fromkeys(design.kinds, _PRIOR_SPREAD) | scale.spreads | {LEVEL: 1.0}
    fit = MatrixFit(
        matrix,
        design,
        replace(scale, spreads=spreads),
        np.flatnonzero(np.r_[~held, ~held, np.full(len(COVARIATE_SD), not fixed)]),
        scale.units.encode(cells.benchmark, cells.score),
        np.zeros(len(design.kind)),
        np.ones(len(cells.score)),
        np.ones(design.block.max() + 1),
        np.zeros(len(held)),
    )
    return _settled(fit, least_strength)


def with_level_prior(fit: MatrixFit, mean: Floats, variance: Floats) -> MatrixFit:
    """Fit the curves again, with a prior on each released model's level from what else is known of it.

    This is a latent regression (Mislevy, 1987). Without it, a benchmark that mostly little-known weak models ran would
    take them for average ones. A prior that runs against the fitted levels is not used: among a few unrelated models,
    the others' mean is lowest for the best one, and following it would turn the scale over.
    """
    if (mean - mean.mean()) @ fit.effects[fit.design.levels] <= 0:
        return fit
    return _settled(replace(fit, level_prior=(mean, variance)), 0, _FIRST_STEPS)


def _settled(fit: MatrixFit, least_strength: float, first_step: int = 0) -> MatrixFit:
    held, whole = ~np.isin(np.arange(len(fit.scale.slope)), fit.free), len(fit.free) == len(fit.shared)
    learns, renewal = bool(len(fit.free) or least_strength), 0.0
    tolerance = _TOLERANCE if learns else _PLACING_TOLERANCE
    for number in range(first_step, _MAX_STEPS):
        system = NormalEquations(fit)
        if number >= renewal:
            root, renewal = system.shared_root(), min(_RENEWAL_GROWTH * number, number + _FIRST_STEPS)
        before, fit = fit, system.stepped(root)
        if number < _LEARNING_STEPS or not learns:
            fit = system.reweighed(fit)
        if learns and _FIRST_STEPS <= number < _LEARNING_STEPS:
            fit = system.with_variances(fit, held, whole=whole, least_strength=least_strength)
        if whole and not fit.level_prior and number < _LEARNING_STEPS:
            fit = system.standardised(fit)
        change = np.sqrt(np.mean((fit.parameters.ability - before.parameters.ability) ** 2))
        is_flat = (
            learns and number >= _LEARNING_STEPS and system.objective(before) - system.objective(fit) < _LEAST_GAIN
        )
        if is_flat or (number > _FIRST_STEPS and change < tolerance):
            return replace(fit, scale=replace(fit.scale, converged=True))
    return replace(fit, scale=replace(fit.scale, converged=False))


def _scaled(rows: csr_array, factors: Floats) -> csr_array:
    return csr_array((rows.data * factors.repeat(np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape)


class NormalEquations:
    """The normal equations at one point. `root` is R, where R'R is the effects' covariance given the shared terms."""

    def __init__(self, fit: MatrixFit) -> None:
        self.fit, scale, design, self.column = fit, fit.scale, fit.design, fit.matrix.cells.benchmark
        expected, self.gradient = fit.curve
        self.weight = fit.trust / scale.noise[self.column] ** 2
        self.say = fit.regular[fit.cell_block]
        self.force, self.information = (
            self.weight * (fit.value - expected) * self.gradient,
            self.weight * self.gradient**2,
        )
        self.slope = scale.slope[self.column]
        self.effect_prior = np.array([scale.spreads[kind] for kind in design.kinds])[design.kind] ** -2
        self.effect_mean = np.zeros(len(design.kind))
        if fit.level_prior:
            self.effect_mean[design.levels], self.effect_prior[design.levels] = (
                fit.level_prior[0],
                1 / fit.level_prior[1],
            )
        evidence = design.cell.T @ _scaled(design.cell, self.information * self.slope**2)
        self.root = design.inverse_root(evidence + diags_array(self.effect_prior))
        n, slope_prior = len(scale.slope), scale.slope_sd**-2 + fit.slope_penalty
        self.shared_prior = np.r_[slope_prior, np.full(n, _INTERCEPT_SD**-2), COVARIATE_SD**-2]
        self.shared_mean = np.pad(scale.slope_mean / scale.slope_sd**2 / slope_prior, (0, len(fit.shared) - n))

    @cached_property
    def effect_variance(self) -> Floats:
        return sums(self.root.indices, self.root.data**2)

    @cached_property
    def jacobian(self) -> csr_array:
        """Each cell's logit by the free shared terms."""
        fit, n = self.fit, len(self.fit.scale.slope)
        values = np.c_[fit.standing, np.ones_like(self.slope), self.slope[:, None] * fit.design.cell_covariates]
        columns = np.c_[self.column, self.column + n, np.tile(np.arange(2 * n, len(fit.shared)), (len(values), 1))]
        starts = values.shape[1] * np.arange(len(values) + 1)
        whole = csr_array((values.ravel(), columns.ravel(), starts), (len(values), len(fit.shared)))
        whole.eliminate_zeros()
        return whole if len(fit.free) == len(fit.shared) else whole[:, fit.free]

    def coupling(self) -> csr_array:
        """R times the precision between the effects and the free shared terms."""
        return self.root @ (self.fit.design.cell.T @ _scaled(self.jacobian, self.information * self.slope)).tocsr()

    def shared_root(self, order: Indices | slice = slice(None)) -> Floats:
        """The upper Cholesky factor of the free shared terms' precision, with the models integrated out."""
        own = _scaled(self.jacobian, np.sqrt(self.say * self.information))
        through_models = _scaled(self.coupling(), np.sqrt(self.fit.regular[self.fit.design.block]))
        # The well-filled rows are multiplied as a dense array.
        filled = np.diff(through_models.indptr) > 0.1 * through_models.shape[1]
        dense, sparse = through_models[filled].toarray(), through_models[~filled]
        rest = (own.T @ own - sparse.T @ sparse + diags_array(self.shared_prior[self.fit.free])).tocoo()
        precision = dense.T @ dense
        precision *= -1
        precision[rest.coords] += rest.data
        return cholesky(precision[order][:, order].T, overwrite_a=True, check_finite=False)

    def _effects_from(self, force: Floats, pull: Floats | float = 0) -> Floats:
        """The effects' response to a force on each cell's logit."""
        return self.root.T @ (self.root @ (self.fit.design.cell.T @ (force * self.slope) + pull))

    def stepped(self, shared_root: Floats) -> MatrixFit:
        """The fit after a step that lowers the objective."""
        fit, shared = self.fit, np.zeros_like(self.fit.shared)
        effects = self._effects_from(self.force, self.effect_prior * (self.effect_mean - fit.effects))
        if len(fit.free):
            force = self.force - self.information * self.slope * (fit.design.cell @ effects)
            on_shared = (
                self.jacobian.T @ (self.say * force) - (self.shared_prior * (fit.shared - self.shared_mean))[fit.free]
            )
            shared[fit.free] = cho_solve((shared_root, False), on_shared, check_finite=False)
            effects -= self._effects_from(self.information * (self.jacobian @ shared[fit.free]))
        before = self.objective(fit)
        for size in 0.5 ** np.arange(12):
            if self.objective(after := fit.moved(size * effects, size * shared)) <= before:
                return after
        return fit

    def objective(self, at: MatrixFit) -> float:
        misfit = (self.say * self.weight) @ (at.value - at.curve[0]) ** 2
        departures = (at.regular[at.design.block] * self.effect_prior) @ (at.effects - self.effect_mean) ** 2
        return float(misfit + departures + self.shared_prior @ (at.shared - self.shared_mean) ** 2)

    @cached_property
    def _standing_variance(self) -> Floats:
        return ((self.fit.design.cell @ self.root.T) ** 2).sum(axis=1)

    @cached_property
    def _curve_covariance(self) -> Floats:
        """Per benchmark, given the abilities: var(slope), cov(slope, intercept) and var(intercept)."""
        n, standing = len(self.fit.scale.slope), self.fit.standing
        slopes, cross, intercepts = (
            sums(self.column, self.say * self.information * standing**power) for power in (2, 1, 0)
        )
        slopes, intercepts = slopes + self.shared_prior[:n], intercepts + _INTERCEPT_SD**-2
        return (
            np.array([intercepts, -cross, slopes])
            * np.isin(np.arange(n), self.fit.free)
            / (slopes * intercepts - cross**2)
        )

    @cached_property
    def _fitted_variance(self) -> Floats:
        """Of each cell's fitted value."""
        slope, cross, intercept = self._curve_covariance[:, self.column]
        curve = (slope * self.fit.standing + 2 * cross) * self.fit.standing + intercept
        return self.gradient**2 * (self.slope**2 * self._standing_variance + curve)

    def reweighed(self, fit: MatrixFit) -> MatrixFit:
        """The fit with each score's Student t weight, and each released model's chance of being regular.

        An erratic model's values are uniform on the working scale. A regular one's likelihood is approximated as in
        Tierney and Kadane (1986).
        """
        design, noise = fit.design, fit.scale.noise[self.column]
        squared = ((fit.value - fit.curve[0]) / noise) ** 2
        trust = (SCORE_TAIL + 1) / (SCORE_TAIL + squared + self._fitted_variance / noise**2)
        by_score = np.log(_T_PEAK * np.pi / noise) - (SCORE_TAIL + 1) / 2 * np.log1p(squared / SCORE_TAIL)
        by_effect = (
            np.log(self.root.diagonal() * np.sqrt(self.effect_prior))
            - self.effect_prior * (fit.effects - self.effect_mean) ** 2 / 2
        )
        evidence = np.bincount(fit.cell_block, by_score) + np.bincount(design.block, by_effect)
        regular = expit(evidence + _REGULAR_LOG_ODDS).clip(_LEAST_SAY)
        penalty = sums(self.column, self.say * self.information * self._standing_variance)
        return replace(fit, trust=trust, regular=regular, slope_penalty=penalty)

    def with_variances(self, fit: MatrixFit, held: np.ndarray, *, whole: bool, least_strength: float) -> MatrixFit:
        """The fit with each variance as its sum of squares over its remaining degrees of freedom (Schall, 1991).

        The `held` benchmarks keep their noise. What all benchmarks share is learned only in a fit of the `whole`.
        """
        # A model's only score cannot tell noise from ability.
        scale, say = fit.scale, (fit.regular * (np.bincount(fit.cell_block) > 1))[fit.cell_block]
        squares = sums(self.column, say * fit.trust * (fit.value - fit.curve[0]) ** 2)
        freedom = sums(self.column, say * np.maximum(1 - self.weight * self._fitted_variance, 0))
        noise = _shrunk(squares, freedom, _shrunk(squares[~held].sum(), freedom[~held].sum(), PRIOR_NOISE))
        scale = replace(scale, noise=np.where(held, scale.noise, np.maximum(noise, _LEAST_NOISE)))
        if whole or least_strength:
            learned = self._spreads(fit.effects, fit.regular)
            strengths = {kind: max(sd, least_strength) for kind, sd in learned.items() if kind.startswith(STRENGTH)}
            scale = replace(scale, spreads=scale.spreads | (learned if whole else strengths))
        if whole:
            mean = float(scale.slope.sum() + _PRIOR_COUNT * PRIOR_SLOPE) / (len(held) + _PRIOR_COUNT)
            scatter = np.sum((scale.slope - mean) ** 2 + self._curve_covariance[0])
            scale = replace(scale, slope_mean=mean, slope_sd=float(_shrunk(scatter, len(held), PRIOR_SLOPE_SD)))
        return replace(fit, scale=scale)

    def standardised(self, fit: MatrixFit) -> MatrixFit:
        """The same fit in standard deviations of the levels. Only the priors resist a stretch, so it would drift."""
        levels, scale = fit.design.levels, fit.scale
        squares = (fit.effects**2 + self.effect_variance)[levels]
        unit = float(np.sqrt(np.average(squares, weights=fit.regular)))
        scale = replace(
            scale,
            slope=scale.slope * unit,
            slope_mean=scale.slope_mean * unit,
            slope_sd=scale.slope_sd * unit,
            covariates=scale.covariates / unit,
            spreads={kind: sd / unit for kind, sd in scale.spreads.items()} | {LEVEL: 1.0},
        )
        return replace(fit, scale=scale, effects=fit.effects / unit, slope_penalty=fit.slope_penalty / unit**2)

    def _spreads(self, effects: Floats, regular: Floats) -> dict[str, float]:
        """The standard deviation of each kind of effect. The strengths' are shrunk towards their pooled one."""
        design = self.fit.design
        say = regular[design.block]
        squares = sums(design.kind, say * effects**2)
        freedom = sums(design.kind, say * (1 - self.effect_variance * self.effect_prior))
        strengths = np.array([kind.startswith(STRENGTH) for kind in design.kinds])
        pooled = _shrunk(squares[strengths].sum(), freedom[strengths].sum(), _PRIOR_SPREAD)
        spreads = _shrunk(squares, freedom, np.where(strengths, pooled, _PRIOR_SPREAD))
        return dict(zip(design.kinds, spreads.tolist(), strict=True)) | {LEVEL: 1.0}


def _shrunk(squares: Floats | float, freedom: Floats | float, prior: Floats | float) -> Floats:
    return np.sqrt((squares + _PRIOR_COUNT * np.square(prior)) / (freedom + _PRIOR_COUNT))
