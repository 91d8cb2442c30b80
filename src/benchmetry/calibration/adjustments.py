"""An estimate's logit: the benchmark's curve at the model's ability, and the adjustments to it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from benchmetry.calibration.profiles import Profiles, Residuals
from benchmetry.calibration.similar_models import SimilarModels
from benchmetry.calibration.similarity import ModelTraits, benchmark_kernels
from benchmetry.irt.overall.fitting import MatrixFit
from benchmetry.irt.overall.scale import Scale
from benchmetry.stats.arrays import Array
from benchmetry.stats.keyed import codes

_MARGIN = 0.01
"""A score at chance or at full marks has no logit. It is taken to lie this share of the way in."""
_ROUNDS, _FOLDS = 3, 4
"""The two regressions take this many turns. Pairs' covariances are judged on this many folds of the families."""
_PRIOR_SCORES = 4
"""A benchmark's spread leans on that of all benchmarks as if by this many scores."""
_USUAL_SPREAD, _LEAST_SPREAD, _LEVEL_SPREAD = 0.6, 0.02, 0.7
"""A benchmark's residual spread starts at the first, in logits, and keeps above the second. The last is the levels'."""
_WILD = 3.0
"""A standardised error counts towards a spread as at most this."""
# The regressions' cost is cubic in these.
_MOST_LEVELS, _MOST_VARIANTS, _MOST_IN_BLOCK = 1000, 24, 128


@dataclass(frozen=True)
class Evidence:
    """The scores of some placed models, as logits on a scale's curves. `residuals` are those of a model of level 0."""

    traits: ModelTraits
    family: Array
    effort: Array
    """Per variant, its released model and what its effort adds to that model's level."""
    harness: Array
    logit: Array
    residuals: Residuals

    @classmethod
    def of(cls, placed: MatrixFit, scale: Scale, ability: Array) -> Self:
        matrix, cells = placed.matrix, placed.matrix.cells
        column = np.searchsorted(scale.benchmarks, placed.scale.benchmarks)[cells.benchmark]
        slope, intercept = scale.slope[column], scale.intercept[column]
        logit = scale.units.logit(column, placed.value, _MARGIN)
        # Near the floor or the ceiling, a little noise in the score is much noise in the logit.
        gradient = scale.units.curve(column, (logit + slope * placed.standing + intercept) / 2)[1]
        part = pl.int_range(pl.len()).over("canonical") // _MOST_VARIANTS
        family = matrix.variants.select(pl.struct("canonical", part=part).rank("dense")).to_series().to_numpy()
        family = family.astype(np.intp)[cells.model]
        n_blocks = -(-np.bincount(family) // _MOST_IN_BLOCK)
        residuals = Residuals(
            family=family,
            block=family * n_blocks.max() + codes(matrix.benchmarks["benchmark"])[cells.benchmark] % n_blocks[family],
            variant=cells.model,
            benchmark=column,
            by_maker=cells.by_maker * 1.0,
            noise=((scale.noise[column] / gradient) ** 2).clip(0, 100),
            say=placed.regular[placed.cell_block],
            level_variance=np.ones(len(column)),
            value=logit - intercept - slope * (placed.design.cell_covariates @ scale.covariates),
            doubt=np.zeros(len(column)),
        )
        traits, effort = ModelTraits.of(matrix.variants, ability), placed.design.variant_covariates @ scale.covariates
        return cls(traits, matrix.released_model, effort, codes(matrix.scores["harness"]), logit, residuals)

    def levels(self, prior: SimilarModels) -> tuple[Array, Array]:
        """Per variant, the mean and variance of its family's level, from similar models alone."""
        first = np.unique(self.family, return_index=True)[1]
        mean, variance = prior.predict(self.traits.take(first).as_families(), np.ones((len(first), 1), bool))
        return mean[self.family, 0], variance[self.family, 0]

    def after(self, scale: Scale, levels: tuple[Array, Array], similar: tuple[Array, Array]) -> Residuals:
        """The residuals that are left once similar models have had their say."""
        own = self.residuals
        cells = own.variant, own.benchmark
        value = own.value - scale.slope[own.benchmark] * levels[0][own.variant] - similar[0][cells]
        return replace(own, value=value, doubt=similar[1][cells], level_variance=levels[1][own.variant])


@dataclass(frozen=True)
class Logits:
    """Variants x benchmarks. An estimate's logit is the sum of the first four, and `variance` is that of the sum.

    The variance of the adjustment for similar models counts twice. Where few models like this one were measured, they
    differ from it in ways that no left-out score shows.
    """

    curve: Array
    similar_models: Array
    related_benchmarks: Array
    variants: Array
    variance: Array

    @property
    def total(self) -> Array:
        return self.curve + self.similar_models + self.related_benchmarks + self.variants


@dataclass(frozen=True)
class Adjustments:
    """logit[m, b] = slope[b] x ability[m] + intercept[b] + similar models + related benchmarks + variants

    Two regressions take turns on the curves' residuals: one down each benchmark, and one along each family.
    Neither uses a family's scores to predict them, so their errors are those of scores that were left out.
    See Hastie and Tibshirani (1990), Generalized additive models, on backfitting.
    """

    levels: SimilarModels
    similar: SimilarModels
    profiles: Profiles

    @classmethod
    def fit(cls, placed: MatrixFit, ability: Array, groups: list[Array]) -> tuple[Self, Array, Array]:
        """The fit; then, for each labelling in `groups`, each score's logit and variance as predicted without its
        family's scores of the same label. The first labelling is by benchmark."""
        scale, evidence = placed.scale, Evidence.of(placed, placed.scale, ability)
        own, likeness = evidence.residuals, benchmark_kernels(placed.matrix.benchmarks)
        prior = _fit_levels(placed, evidence)
        levels, cells = evidence.levels(prior), (own.variant, own.benchmark)
        measured = np.zeros((len(ability), len(scale.slope)), bool)
        measured[cells] = True
        fold = (codes(placed.matrix.variants["canonical"]) % _FOLDS)[own.variant]
        spread = np.full(len(scale.slope), _USUAL_SPREAD)
        found = 0.0 * measured, 0.3 * measured * spread**2
        residuals, similar = evidence.after(scale, levels, found), None
        profiles = Profiles.fit(residuals, scale.slope, spread, likeness, None)
        for _round in range(_ROUNDS):
            error, variance, _ = profiles.left_out(residuals, own.benchmark[None])[0]
            spread[own.benchmark] = (spread[own.benchmark] * _spread_factors(own, error**2 / variance) ** 0.5).clip(
                _LEAST_SPREAD
            )
            noise = (variance - residuals.doubt).clip(1e-6) / own.say
            observed = own.variant, own.benchmark, evidence.harness, error + found[0][cells], noise
            similar = SimilarModels.fit(evidence.traits, spread, *observed, start=similar)
            found = similar.predict(evidence.traits, measured)
            residuals = evidence.after(scale, levels, found)
            profiles = Profiles.fit(residuals, scale.slope, spread, likeness, profiles)
        assert similar is not None
        *by_fold, whole = profiles.with_pairs(residuals, spread, fold, _FOLDS)
        labellings, left_out = np.array(groups), np.zeros((len(groups), 3, len(fold)))
        for number, without in enumerate(by_fold):
            left_out[..., fold == number] = without.left_out(
                residuals.take(fold == number), labellings[:, fold == number]
            )
        error, variance, _ = left_out[0]
        # A score must not help to set the spread that it is judged by.
        others = _spread_factors(own, error**2 / variance, left_out=True) / _spread_factors(own, error**2 / variance)
        return cls(prior, similar, whole), evidence.logit - left_out[:, 0], (left_out[:, 2] + residuals.doubt) * others

    def given(self, evidence: Evidence, scale: Scale) -> "Posterior":
        levels = evidence.levels(self.levels)
        similar = self.similar.predict(evidence.traits, np.ones((len(evidence.family), len(scale.slope)), bool))
        return Posterior(self.profiles, scale, evidence, levels[0], *similar, evidence.after(scale, levels, similar))


@dataclass(frozen=True)
class Posterior:
    """What other families say of some placed models, and the `residuals` that this leaves of their own scores."""

    profiles: Profiles
    scale: Scale
    evidence: Evidence
    level: Array
    similar: Array
    doubt: Array
    residuals: Residuals

    def logits(self) -> Logits:
        ability, slope = self.evidence.traits.ability, self.scale.slope
        own, variants, through, variance = self.profiles.predict(self.residuals, self.doubt, self.scale.by_maker)
        # What similar models say of the ability counts as theirs, as far as the model's own scores leave it open.
        pull = (self.level + self.evidence.effort - ability)[:, None]
        related = own - variants + pull * (slope - through)
        curve = np.outer(ability, slope) + self.scale.intercept
        return Logits(curve, self.similar + pull * through, related, variants, variance + self.doubt)

    def covariance(self, variant: int) -> Array:
        """Benchmarks x benchmarks, for one variant's logits."""
        return self.profiles.posterior_covariance(self.residuals, self.doubt, self.scale.by_maker, variant)


def _fit_levels(placed: MatrixFit, evidence: Evidence) -> SimilarModels:
    """The same regression over models, with a family's level in place of a benchmark's residual."""
    level, precision = placed.level_evidence()
    noise = 1 / (precision * placed.regular[placed.model_block])
    first = np.unique(evidence.family, return_index=True)[1]
    rows = np.sort(first[np.argsort(noise[first], kind="stable")[:_MOST_LEVELS]])
    zeros, spread = np.zeros(len(rows), int), np.array([_LEVEL_SPREAD])
    traits = evidence.traits.take(rows).as_families()
    return SimilarModels.fit(traits, spread, np.arange(len(rows)), zeros, zeros, level[rows], noise[rows])


def _spread_factors(residuals: Residuals, squared: Array, *, left_out: bool = False) -> Array:
    """Per score, the shrunk mean of its benchmark's squared standardised errors, with or without its own."""
    own = residuals.say * np.array([squared.clip(0, _WILD**2), np.ones(len(squared))])
    squares, count = (np.bincount(residuals.benchmark, each)[residuals.benchmark] - left_out * each for each in own)
    usual = (own[0].sum() + _PRIOR_SCORES) / (own[1].sum() + _PRIOR_SCORES)
    return (squares + _PRIOR_SCORES * usual) / (count + _PRIOR_SCORES)


def level_prior(placed: MatrixFit) -> tuple[Array, Array]:
    """Per released model, the mean and variance of its level from similar models alone."""
    evidence = Evidence.of(placed, placed.scale, placed.parameters.ability)
    mean, variance = np.zeros((2, len(placed.regular)))
    mean[placed.model_block], variance[placed.model_block] = evidence.levels(_fit_levels(placed, evidence))
    return mean, variance
