"""One Markov chain over abilities, items and the items' prior: Metropolis within Gibbs (Patz and Junker, 1999).

It shares the model with the EM fit, but none of its grids, expansions or likelihood code.
"""

import numpy as np
from scipy.special import expit

from benchmetry.irt.em import Specification
from benchmetry.irt.fitting import Fit
from benchmetry.irt.priors import PSEUDO_ITEMS, START_COVARIANCE
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array

# Near the best rate for a random walk in few dimensions (Gelman, Roberts and Gilks, 1996).
ACCEPTANCE = 0.35


class Chain:
    """`guide` gives a scattered start and the shapes of the proposals. Neither changes what the chain converges to."""

    def __init__(self, data: Responses, specification: Specification, guide: Fit, random: np.random.Generator) -> None:
        self.specification, self.random = specification, random
        self.credit, self.attempts = data.credit.astype(np.float32), data.weights().astype(np.float32)
        self.failures = self.attempts - self.credit
        self.prior = specification.initial_prior()
        size = len(self.prior.mean)
        self.mean, self.precision = self.prior.mean.copy(), self.prior.precision
        # Under the 1PL the slope belongs to no single item, and has a move of its own.
        self.own = slice(1 if specification.common_slope else 0, size)

        items, floor = guide.items, np.clip(guide.guessing, 1e-6, None)
        self.shape = np.zeros((size, size, data.n_items))
        self.together = np.repeat([[1.0], [0.0]], data.n_items, axis=1) if specification.common_slope else None
        if not specification.common_slope:
            self.shape[:2, 0] = items.discrimination_se, items.covariance / items.discrimination_se
        self.shape[1, 1] = np.sqrt(np.maximum(items.intercept_se**2 - self.shape[1, 0] ** 2, 1e-6))
        if size == 3:
            self.together = _ridge(guide, self.attempts)
            self.shape[:, 2] = self.together * items.guessing_se / (floor * (1 - floor))
        centre = np.array([items.discrimination, items.intercept, np.log(floor / (1 - floor))])[:size]
        self.parameters = centre + 1.5 * self._item_noise()
        if specification.common_slope:
            self.parameters[0] = items.discrimination.mean()
        self.ability = random.normal(guide.ability, 1.5 * guide.ability_se)
        self.ability_step, self.item_step = 2.4 * guide.ability_se, np.full(data.n_items, 1.5)
        self.joint_step = np.array([0.05])
        self.cells = self._log_likelihood(self.ability, self.parameters)

    def sweep(self, tuning: float) -> None:
        """Update everything once. `tuning` is how fast the step sizes adapt, and must be 0 for draws that are kept."""
        if self.specification.informative:
            self._draw_prior()
        self._move_abilities(tuning)
        self._move_items(tuning)
        if self.together is not None:
            self._move_together(self.together, tuning)

    def standardised(self) -> tuple[Array, Array]:
        """The current abilities and item parameters, on the scale where the abilities have mean 0 and deviation 1."""
        answered = self.ability[self.attempts.any(axis=1)]
        centre, scale = answered.mean(), answered.std()
        parameters = self.parameters.copy()
        parameters[1] += parameters[0] * centre
        parameters[0] *= scale
        return (self.ability - centre) / scale, parameters

    def _log_likelihood(self, ability: Array, parameters: Array) -> Array:
        slope, intercept = parameters[:2].astype(np.float32)
        logit = ability.astype(np.float32)[:, None] * slope + intercept
        softplus = np.maximum(logit, 0) + np.log1p(np.exp(-np.minimum(np.abs(logit), 50)))
        floor = expit(parameters[2]) if len(parameters) == 3 else self.specification.floor
        if floor is None:
            return self.credit * logit - self.attempts * softplus
        floor = np.clip(floor, 1e-30, 1 - 1e-6).astype(np.float32)
        success = np.log(floor + (1 - floor) * np.exp(logit - softplus))
        return self.credit * success + self.failures * (np.log1p(-floor) - softplus)

    def _accept(self, log_ratio: Array, step: Array, tuning: float) -> Array:
        accepted = self.random.standard_exponential(len(step)) > -log_ratio
        step *= np.exp(tuning * (accepted - ACCEPTANCE))
        return accepted

    def _item_noise(self) -> Array:
        return (self.shape * self.random.standard_normal(self.shape.shape[1:])).sum(axis=1)

    def _move_abilities(self, tuning: float) -> None:
        proposal = self.ability + self.ability_step * self.random.standard_normal(len(self.ability))
        cells = self._log_likelihood(proposal, self.parameters)
        log_ratio = (cells - self.cells).sum(axis=1) - (proposal**2 - self.ability**2) / 2
        accepted = self._accept(log_ratio, self.ability_step, tuning)
        self.ability[accepted], self.cells[accepted] = proposal[accepted], cells[accepted]

    def _move_items(self, tuning: float) -> None:
        proposal = self.parameters + self.item_step * self._item_noise()
        cells = self._log_likelihood(self.ability, proposal)
        log_ratio = (cells - self.cells).sum(axis=0) + self._log_prior(proposal, self.mean)
        log_ratio -= self._log_prior(self.parameters, self.mean)
        accepted = self._accept(log_ratio, self.item_step, tuning)
        self.parameters = np.where(accepted, proposal, self.parameters)
        self.cells = np.where(accepted, cells, self.cells)

    def _move_together(self, direction: Array, tuning: float) -> None:
        """Move all items and their prior's mean at once: the common slope, or the floors, which mix slowly singly."""
        move = self.joint_step * self.random.standard_normal() * direction
        proposal, mean = self.parameters + move, self.mean + move.mean(axis=1) * self.specification.informative
        cells = self._log_likelihood(self.ability, proposal)
        log_ratio = (cells - self.cells).sum() + self._log_joint_prior(proposal, mean)
        if self._accept(log_ratio - self._log_joint_prior(self.parameters, self.mean), self.joint_step, tuning)[0]:
            self.parameters, self.mean, self.cells = proposal, mean, cells

    def _log_prior(self, parameters: Array, mean: Array) -> Array:
        deviation = (parameters - mean[:, None])[self.own]
        return -(deviation * (self.precision[self.own, self.own] @ deviation)).sum(axis=0) / 2

    def _log_joint_prior(self, parameters: Array, mean: Array) -> float:
        offset = mean - self.prior.centre
        if self.specification.common_slope:
            offset[0] = parameters[0, 0] - self.prior.centre[0]
        return self._log_prior(parameters, mean).sum() - offset @ self.prior.centre_precision @ offset / 2

    def _draw_prior(self) -> None:
        """Conjugate draws: a normal for the mean, then a Wishart for the precision."""
        own, prior, n_items = self.own, self.prior, self.parameters.shape[1]
        precision, centre_precision = self.precision[own, own], prior.centre_precision[own, own]
        covariance = np.linalg.inv(n_items * precision + centre_precision)
        mean = covariance @ (precision @ self.parameters[own].sum(axis=1) + centre_precision @ prior.centre[own])
        self.mean[own] = mean + np.linalg.cholesky(covariance) @ self.random.standard_normal(len(mean))

        learned = prior.learned
        deviation = (self.parameters - self.mean[:, None])[learned]
        scatter = deviation @ deviation.T + PSEUDO_ITEMS * START_COVARIANCE[learned, learned]
        noise = self.random.standard_normal((len(scatter), n_items + PSEUDO_ITEMS))
        root = np.linalg.cholesky(np.linalg.inv(scatter)) @ noise
        self.precision[learned, learned] = root @ root.T


def _ridge(guide: Fit, attempts: Array) -> Array:
    """For a unit rise in each floor's logit, the change of all three parameters that least alters the curve."""
    chance, floor = guide.predict().clip(1e-6, 1 - 1e-6), guide.guessing
    by_logit, by_floor = (chance - floor) / (1 - floor) / chance, floor / chance
    design = np.stack([by_logit * guide.ability[:, None], by_logit])
    weighted = design * attempts * chance * (1 - chance)
    normal = np.einsum("aij,bij->jab", weighted, design) + 0.1 * np.eye(2)
    change = np.linalg.solve(normal, -(weighted * by_floor).sum(axis=1).T[..., None])[..., 0]
    return np.vstack([change.T, np.ones(len(floor))])
