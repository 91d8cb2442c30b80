"""Item curves at the grid's nodes, and the sums over them that the two steps of EM need."""

import numpy as np

from benchmetry.irt import blocks
from benchmetry.irt.responses import Array, Responses

LOGIT_LIMIT = 30


class Curves:
    """Nodes x items arrays for p = c + (1 - c) s, where s = 1 / (1 + exp(-(slope x ability + intercept))).

    `parameters` has a row each for slope, intercept and, if it is estimated, the logit of c. `floor` is c, or None.
    """

    def __init__(self, nodes: Array, parameters: Array, floor: Array | None) -> None:
        self.parameters, self.floor = parameters, floor
        self.powers = np.vander(nodes, 4).astype(parameters.dtype)
        self.line, self.square = self.powers[:, 2:].copy(), self.powers[:, 1:].copy()
        self.logit = np.clip(self.line @ parameters[:2], -LOGIT_LIMIT, LOGIT_LIMIT)
        odds = np.exp(self.logit)
        if floor is not None:
            # The share of successes that are not guesses, which is also d logit(p) / d logit(s).
            self.earned = odds / (odds + floor)
            self.s = odds / (1 + odds)
            odds = (odds + floor) / (1 - floor)
            self.logit = np.log(odds)
        self.q = 1 / (1 + odds)
        self.p = np.multiply(odds, self.q, out=odds)
        self.weight = self.p * self.q
        if floor is not None:
            self.weight *= self.earned**2

    def logit_variance(self, covariance: Array) -> Array:
        """The variance of slope x ability + intercept."""
        return self.square @ np.stack([covariance[0, 0], 2 * covariance[0, 1], covariance[1, 1]])

    def log_likelihood(self, data: Responses, shift: Array | None = None, covariance: Array | None = None) -> Array:
        """Models x nodes. Given the items' posterior (mean less mode, and covariance), its second-order expectation.

        Without that, each model would be judged by curves bent towards its own answers, which stretches the scale.
        """
        cost = np.log(self.q)
        gain, parameters = self.logit, self.parameters[:2]
        if shift is not None and covariance is not None:
            variance = self.logit_variance(covariance)
            variance *= 0.5
            moved = self.line @ shift
            if self.floor is None:
                parameters = parameters + shift
            else:
                moved = self.earned * (moved + (1 - self.earned) * variance)
                gain = gain + moved
            cost -= np.multiply(variance, self.weight, out=variance)
            cost -= np.multiply(moved, self.p, out=moved)
        if self.floor is None:
            return np.outer(data.credit @ parameters[0], self.line[:, 0].astype(float)) + data.over_items(cost)
        return (data.credit @ gain.T).astype(float) + data.over_items(cost)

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
