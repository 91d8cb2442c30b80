"""The factor model logit[i, j] = loadings_j . ability_i + intercept_j, by variational EM.

Abilities are standard normal. The columns' loadings and intercepts share one normal prior, which is learned, so a
dimension that the data does not support fades away. Both sides keep a normal posterior and take Newton steps in turn
(Opper and Archambeau, 2009). With few models it is the columns' uncertainty that stops noise from becoming a dimension.
"""

from dataclasses import dataclass, replace

import numpy as np

from benchmetry.irt.blocks import kronecker_square
from benchmetry.irt.dimensions.likelihoods import Derivatives, ResponseLikelihood, Singles
from benchmetry.irt.overall.matrix import Floats, Indices
from benchmetry.stats.arrays import Array

# The items' prior is learned. It starts at these deviations, with the weight of a few items.
_PRIOR_COUNT, _PRIOR_LOADING_SD, _PRIOR_INTERCEPT_SD = 4, 0.5, 2.0
_WARM_UP, _CATCH_UP, _MAX_STEPS = 3, 6, 100
# A very large bank gets fewer steps, but no fewer than a quarter of the usual limit.
_CELL_STEPS = 300_000_000
# Damping of the covariances' and the prior's updates, which would otherwise oscillate.
_MEMORY, _PRIOR_RATE = 0.35, 0.7
TOLERANCE = 5e-3


@dataclass
class FactorPosterior:
    """Posterior means and covariances, unrotated. A row of `terms` is a column's loadings, then its intercept."""

    ability: Floats
    ability_covariance: Floats
    terms: Floats
    term_covariance: Floats
    prior_mean: Floats
    prior_precision: Floats
    noise: Floats | None = None
    last_step: Floats | float = 0.0
    converged: bool = False

    @property
    def loadings(self) -> Floats:
        return self.terms[:, :-1]

    def logits(self) -> tuple[Singles, Singles]:
        """Each cell's mean and variance."""
        inputs, inputs_squared = self._inputs()
        left = np.hstack([_flat(inputs_squared), _flat(self.ability_covariance)])
        right = np.hstack([_flat(self.term_covariance), _flat(_outer(self.loadings))])
        return _single(inputs) @ _single(self.terms).T, left @ right.T

    def derivatives(self, data: ResponseLikelihood) -> Derivatives:
        return data.derivatives(*self.logits(), self.noise)

    def _inputs(self) -> tuple[Floats, Floats]:
        """Each row's abilities followed by 1, and their expected outer product."""
        inputs = np.hstack([self.ability, np.ones((len(self.ability), 1))])
        squared = _outer(inputs)
        squared[:, :-1, :-1] += self.ability_covariance
        return inputs, squared

    def step(self, data: ResponseLikelihood, *, with_uncertainty: bool = True) -> float:
        """Update everything once, and say how far the abilities or the prior's mean moved."""
        ability, prior_mean = self.ability, self.prior_mean
        self.step_columns(data, learn_prior=True)
        self.step_rows(data)
        self._standardise(with_uncertainty)
        return max(np.sqrt(np.mean((self.ability - ability) ** 2)), np.abs(self.prior_mean - prior_mean).max() / 3)

    def step_columns(self, data: ResponseLikelihood, *, learn_prior: bool = False) -> None:
        first, second, self.noise = self.derivatives(data)
        inputs, inputs_squared = self._inputs()
        gradient = first.T @ _single(inputs) - (self.terms - self.prior_mean) @ self.prior_precision
        gradient[:, :-1] -= np.matvec(_summed(second.T, self.ability_covariance), self.loadings)
        covariance: Array = np.linalg.inv(_summed(second.T, inputs_squared) + self.prior_precision)
        self.terms = self.terms + _bounded(np.matvec(covariance, gradient))
        # Undamped, the mean and variance of an item that nobody solves chase each other for ever.
        self.term_covariance = covariance + _MEMORY * (self.term_covariance - covariance)
        if learn_prior:
            self._learn_prior(covariance)

    def step_rows(self, data: ResponseLikelihood) -> None:
        first, second, self.noise = self.derivatives(data)
        blur = _summed(second, self.term_covariance)[:, :-1]
        gradient = first @ _single(self.loadings) - np.matvec(blur, self._inputs()[0]) - self.ability
        precision = _summed(second, _outer(self.loadings)) + blur[:, :, :-1] + np.eye(self.ability.shape[1])
        covariance = np.linalg.inv(precision)
        step = _bounded(np.matvec(covariance, gradient))
        # A model that passes or fails nearly everything overshoots to and fro; half a step lands between.
        step[np.sum(step * self.last_step, axis=1) < 0] /= 2
        self.ability, self.last_step = self.ability + step, step
        self.ability_covariance = covariance + _MEMORY * (self.ability_covariance - covariance)

    def _standardise(self, with_uncertainty: bool) -> None:
        """Give the abilities mean 0 and unit covariance without changing any logit, which speeds EM up greatly."""
        centre = self.ability.mean(axis=0)
        centred = self.ability - centre
        covariance = centred.T @ centred / len(centred) + with_uncertainty * self.ability_covariance.mean(axis=0)
        values, vectors = np.linalg.eigh(covariance)
        root = np.sqrt(np.maximum(values, 1e-4))
        shrink = vectors / root @ vectors.T
        change = np.eye(len(centre) + 1)
        change[:-1, :-1], change[-1, :-1] = vectors * root @ vectors.T, centre
        self.ability, self.ability_covariance = centred @ shrink, _transformed(self.ability_covariance, shrink)
        self.terms, self.term_covariance = self.terms @ change.T, _transformed(self.term_covariance, change)
        back = np.linalg.inv(change)
        self.prior_mean, self.prior_precision = change @ self.prior_mean, back.T @ self.prior_precision @ back

    def _learn_prior(self, covariance: Floats) -> None:
        """A damped Fisher scoring step on the columns' marginal likelihood.

        With few models an EM step is tiny, and a fit that stopped early would lose to one with a spare dimension.
        """
        precision, size = self.prior_precision, len(self.prior_mean)
        scores = (self.terms - self.prior_mean) @ precision
        evidence = precision - _transformed(covariance, precision)
        total = evidence.sum(axis=0) + _PRIOR_COUNT * precision
        self.prior_mean = self.prior_mean + _PRIOR_RATE * _bounded(np.linalg.solve(total, scores.sum(axis=0))[None])[0]
        slope = scores.T @ scores + _PRIOR_COUNT * precision @ _first_prior(size - 1) @ precision - total
        flat = evidence.reshape(len(evidence), -1)
        fisher = (flat.T @ flat).reshape((size,) * 4).swapaxes(1, 2).reshape(size**2, -1)
        step = np.linalg.solve(fisher + _PRIOR_COUNT * kronecker_square(precision), slope.ravel())
        root = np.linalg.cholesky(precision)
        growth, vectors = np.linalg.eigh(root.T @ step.reshape(size, size) @ root)
        vectors = root @ vectors
        self.prior_precision = vectors / np.clip(1 + _PRIOR_RATE * growth, 0.5, 2) @ vectors.T


def fit_factors(data: ResponseLikelihood, start: Floats, tolerance: float = TOLERANCE) -> FactorPosterior:
    """Fit from these abilities, until a step moves them by less than `tolerance` (root mean square)."""
    factors = _blank(data, start)
    factors.step_columns(data)
    # At first every dimension is kept at full size, so that a poor start cannot fade before it finds its feet.
    for _ in range(_WARM_UP):
        factors.step(data, with_uncertainty=False)
    factors.step(data)
    factors.converged = any(factors.step(data) < tolerance for _ in range(_MAX_STEPS))
    return factors


def extend(sample: FactorPosterior, data: ResponseLikelihood, columns: Indices) -> FactorPosterior:
    """Carry the fit of a sample, which has these columns, over to all the data."""
    shape = len(data.values), sample.ability.shape[1]
    scored = replace(sample, ability=np.zeros(shape), ability_covariance=np.zeros((*shape, shape[1])), last_step=0.0)
    sampled = data.take(np.arange(shape[0]), columns)
    for _ in range(_CATCH_UP):
        scored.step_rows(sampled)
    factors = replace(
        _blank(data, scored.ability),
        ability_covariance=scored.ability_covariance,
        prior_mean=sample.prior_mean,
        prior_precision=sample.prior_precision,
    )
    factors.terms[:, :-1] = sample.prior_mean[:-1]
    factors.terms[columns] = sample.terms
    for _ in range(_CATCH_UP // 2):
        factors.step_columns(data)
    steps = np.clip(_CELL_STEPS // data.values.size, _MAX_STEPS // 4, _MAX_STEPS)
    factors.converged = any(factors.step(data) < TOLERANCE for _ in range(steps))
    return factors


def grow(data: ResponseLikelihood, factors: FactorPosterior | None, tolerance: float = TOLERANCE) -> FactorPosterior:
    """A fit with one more dimension, started from the leading pattern in the residuals."""
    if factors is None:
        known = np.empty((len(data.values), 0))
        mean = np.tile(_single(data.first_intercepts()), (len(known), 1))
        first, second, _ = data.derivatives(mean, np.zeros_like(mean), None)
    else:
        known, (first, second, _) = factors.ability, factors.derivatives(data)
    first /= np.sqrt(second.sum(axis=0) + 1)
    pattern = _single(np.random.default_rng(0).standard_normal((len(known), 4)))
    for _step in range(8):
        pattern = np.linalg.qr(first @ (first.T @ pattern))[0]
    leading = pattern @ np.linalg.eigh((seen := first.T @ pattern).T @ seen)[1][:, -1]
    return fit_factors(data, np.column_stack([known, leading * np.sqrt(len(known))]), tolerance)


def _blank(data: ResponseLikelihood, ability: Floats) -> FactorPosterior:
    (n_rows, size), n_columns = ability.shape, data.values.shape[1]
    terms = np.column_stack([np.zeros((n_columns, size)), data.first_intercepts()])
    return FactorPosterior(
        ability,
        np.zeros((n_rows, size, size)),
        terms,
        np.zeros((n_columns, size + 1, size + 1)),
        terms.mean(axis=0),
        np.diag(1 / (2 * _first_prior(size).diagonal())),
    )


def _first_prior(size: int) -> Floats:
    return np.diag([_PRIOR_LOADING_SD] * size + [_PRIOR_INTERCEPT_SD]) ** 2


def _single(values: Floats) -> Singles:
    return values.astype(np.float32)


def _flat(matrices: Floats) -> Singles:
    return _single(matrices.reshape(len(matrices), -1))


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]


def _summed(weights: Singles, matrices: Floats) -> Floats:
    """For each row of `weights`, the weighted sum of the matrices."""
    return (weights @ _flat(matrices)).reshape(-1, *matrices.shape[1:]).astype(float)


def _transformed(covariances: Floats, change: Floats) -> Floats:
    return (covariances.reshape(len(covariances), -1) @ kronecker_square(change).T).reshape(covariances.shape)


def _bounded(step: Floats) -> Floats:
    """A Newton step on the flat part of a curve can overshoot without limit."""
    return step / np.maximum(np.sqrt(np.vecdot(step, step)), 1)[:, None]
