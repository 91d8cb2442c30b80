"""Item curves at the grid's nodes, and the sums over them that the two steps of EM need."""

import numpy as np

from benchmetry.irt import blocks
from benchmetry.irt.responses import Array, Responses

# Beyond this, products of probabilities would underflow in single precision.
LOGIT_LIMIT = 25


class Curves:
    """Nodes x items arrays for p = c + (1 - c) s, where s = 1 / (1 + exp(-(slope x ability + intercept))).

    `parameters` has a row each for slope, intercept and, if it is estimated, the logit of c. `floor` is c, or None.
    """

    def __init__(self, nodes: Array, parameters: Array, floor: Array | None) -> None:
        self.parameters, self.floor = parameters, floor
        self.powers = np.vander(nodes, 4).astype(parameters.dtype)
        self.line, self.square = self.powers[:, 2:].copy(), self.powers[:, 1:].copy()
        odds = self.line @ parameters[:2]
        np.exp(np.clip(odds, -LOGIT_LIMIT, LOGIT_LIMIT, out=odds), out=odds)
        if floor is not None:
            # The share of successes that are not guesses, which is also d logit(p) / d logit(s).
            self.earned = odds / (odds + floor)
            self.s = odds / (1 + odds)
            odds = (odds + floor) / (1 - floor)
            self.logit = np.log(odds)
        self.q = odds + 1
        np.reciprocal(self.q, out=self.q)
        self.p = np.multiply(odds, self.q, out=odds)
        self.weight = self.p * self.q
        if floor is not None:
            self.weight *= self.earned**2

    def logit_variance(self, covariance: Array) -> Array:
        """The variance of slope x ability + intercept."""
        return self.square @ _coefficients(covariance)

    def log_likelihood(self, data: Responses, shift: Array | None = None, covariance: Array | None = None) -> Array:
        """Models x nodes. Given the items' posterior (mean less mode, and covariance), its second-order expectation.

        Without that, each model would be judged by curves bent towards its own answers, which stretches the scale.
        """
        if shift is None or covariance is None:
            shift, covariance = np.zeros_like(self.parameters[:2]), np.zeros((2, 2, 1), self.p.dtype)
            covariance = np.broadcast_to(covariance, (2, *shift.shape))
        cost = np.log(self.q)
        if self.floor is not None:
            half_variance = self.logit_variance(covariance) / 2
            moved = self.earned * (self.line @ shift + (1 - self.earned) * half_variance)
            cost -= half_variance * self.weight + moved * self.p
            return (data.credit @ (self.logit + moved).T).astype(float) + data.over_items(cost)
        if (self.line[[0, -1]] @ self.parameters[:2]).max(initial=0) > LOGIT_LIMIT:
            cost -= np.maximum(self.line @ self.parameters[:2] - LOGIT_LIMIT, 0)
        # Without guessing, a model's answers enter only through its slope-weighted score.
        gain = np.outer(data.credit @ (self.parameters[0] + shift[0]), self.line[:, 0].astype(float))
        if data.attempts is not None:
            cost -= self.logit_variance(covariance / 2) * self.weight
            cost -= (self.line @ shift) * self.p
            return gain + data.over_items(cost)
        blur = (self.square * (self.weight @ _coefficients(covariance).T)).sum(axis=1) / 2
        return gain + data.over_items(cost) - blur - (self.line * (self.p @ shift.T)).sum(axis=1)

    def total(self, basis: Array, attempts: Array, values: Array) -> Array:
        """The sum over nodes of basis x attempts x values. `attempts` is per node, or nodes x items."""
        return (basis.T * attempts) @ values if attempts.ndim == 1 else basis.T @ (attempts * values)

    def score_and_information(self, data: Responses, at_node: Array, attempts: Array) -> tuple[Array, Array]:
        """Each item's gradient and Fisher information, given each model's weight at each node."""
        size, n_items = self.parameters.shape
        information = np.empty((size, size, n_items), self.parameters.dtype)
        second, first, zeroth = self.total(self.square, attempts, self.weight)
        # Spline weights can be negative, so a flat curve's information may come out a hair below zero.
        information[0, 0], information[1, 1] = np.maximum(second, 0), np.maximum(zeroth, 0)
        limit = np.sqrt(information[0, 0] * information[1, 1])
        information[0, 1] = information[1, 0] = np.clip(first, -limit, limit)
        if self.floor is None:
            earned = np.stack([(at_node @ self.line[:, 0]) @ data.credit, data.item_credit], dtype=self.p.dtype)
            return earned - self.total(self.line, attempts, self.p), information
        attempts = attempts.reshape(len(self.p), -1)
        residual = at_node.T @ data.credit - attempts * self.p
        score = self.line.T @ (residual * self.earned)
        if size == 2:
            return score, information
        guessed = self.floor / self.p
        shared = attempts * self.q * self.floor
        information[:2, 2] = information[2, :2] = self.line.T @ (shared * self.earned)
        information[2, 2] = np.maximum((shared * guessed).sum(axis=0), 0)
        return np.vstack([score, (residual * guessed).sum(axis=0)]), information

    def mean_less_mode(self, attempts: Array, covariance: Array) -> Array:
        """The skew of each item's posterior, from the third derivative (Tierney and Kadane, 1986)."""
        bend = self.p - self.q
        if self.floor is not None:
            bend = 3 * (2 * self.s - 1) - 2 * self.earned * bend
        bend *= self.weight
        moments = self.total(self.powers, attempts, bend)
        pull = covariance[0, 0] * moments[:2] + 2 * covariance[0, 1] * moments[1:3] + covariance[1, 1] * moments[2:]
        shift = blocks.apply(covariance, pull) / 2
        # The expansion overshoots on very skewed posteriors, whose mean is still within about one deviation.
        return shift / np.sqrt(1 + np.maximum((shift * pull).sum(axis=0) / 2, 0))


def _coefficients(covariance: Array) -> Array:
    """Of the logit's variance, as a quadratic in ability."""
    return np.stack([covariance[0, 0], 2 * covariance[0, 1], covariance[1, 1]])
