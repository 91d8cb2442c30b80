"""Item curves at the grid's nodes, and the sums over them that the two steps of EM need.

Arrays are nodes x items. `parameters` has a row each for slope, intercept and, if it is estimated, the floor's logit.
An item's posterior is described by `shift`, its mean less its mode, and by `covariance`. Several fits can
be evaluated together: see `blocks`.
"""

from functools import cached_property

import numpy as np

from benchmetry.irt.blocks import apply, inner, times
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array

# Beyond this, products of probabilities would underflow in single precision.
LOGIT_LIMIT = 25


class NodeCurves:
    """p = 1 / (1 + exp(-x)), where x = slope x ability + intercept."""

    def __init__(self, nodes: Array, parameters: Array) -> None:
        self.parameters = parameters
        self.powers = np.stack([nodes**2 * nodes, nodes**2, nodes, nodes**0], -1, dtype=parameters.dtype)
        self.line, self.square = self.powers[..., 2:].copy(), self.powers[..., 1:].copy()
        odds = times(self.line, parameters[:2])
        np.exp(odds.clip(-LOGIT_LIMIT, LOGIT_LIMIT, out=odds), out=odds)
        self.q = odds + 1
        np.reciprocal(self.q, out=self.q)
        self.p = np.multiply(odds, self.q, out=odds)

    @staticmethod
    def at(nodes: Array, parameters: Array, floor: Array | None) -> "NodeCurves":
        return NodeCurves(nodes, parameters) if floor is None else FlooredCurves(nodes, parameters, floor)

    @cached_property
    def weight(self) -> Array:
        """One response's information about x."""
        return self.p * self.q

    def x_variance(self, covariance: Array) -> Array:
        return times(self.square, _coefficients(covariance))

    def leverage(self, covariance: Array) -> Array:
        """The share of one response that goes into fitting its own item."""
        return self.weight * self.x_variance(covariance)

    def score_factors(self, node: int) -> list[Array]:
        """What multiplies a residual to give the gradient, for each parameter."""
        return list(self.line[node])

    def log_likelihood(self, data: Responses, shift: Array | None = None, covariance: Array | None = None) -> Array:
        """Models x nodes. Given the items' posterior, its expectation to second order.

        Without that, each model would be judged by curves bent towards its own answers, which stretches the scale.
        """
        cost = np.log(self.q)
        if times(self.line[..., [0, -1], :], self.parameters[:2]).max(initial=0) > LOGIT_LIMIT:
            cost -= np.maximum(times(self.line, self.parameters[:2]) - LOGIT_LIMIT, 0)
        # A model's answers enter only through its slope-weighted score.
        slope = self.parameters[0] if shift is None else self.parameters[0] + shift[0]
        gain = (data.credit @ slope[..., None]) * self.line[..., None, :, 0].astype(float)
        if shift is not None and covariance is not None:
            if data.attempts is None:
                gain -= (self.square * inner(self.weight, _coefficients(covariance))).sum(axis=-1)[..., None, :] / 2
                gain -= (self.line * inner(self.p, shift)).sum(axis=-1)[..., None, :]
            else:
                cost -= self.leverage(covariance / 2)
                cost -= times(self.line, shift) * self.p
        return gain + data.over_items(cost)

    def score_and_information(self, data: Responses, at_node: Array, attempts: Array) -> tuple[Array, Array]:
        """Each item's gradient and Fisher information, given each model's weight at each node.

        `attempts` is the expected number at each node and item, with one column if all items have the same.
        """
        earned = np.array(
            [((at_node @ self.line[..., :1]).mT @ data.credit)[..., 0, :], data.item_credit], dtype=self.p.dtype
        )
        return earned - _total(self.line, attempts, self.p), self._information(attempts)

    def _information(self, attempts: Array) -> Array:
        information = np.empty((len(self.parameters), *self.parameters.shape), self.parameters.dtype)
        second, first, zeroth = _total(self.square, attempts, self.weight)
        # Spline weights can be negative, so a flat curve's information may come out a hair below zero.
        information[0, 0], information[1, 1] = np.maximum(second, 0), np.maximum(zeroth, 0)
        limit = np.sqrt(information[0, 0] * information[1, 1])
        information[0, 1] = information[1, 0] = first.clip(-limit, limit)
        return information

    def mean_less_mode(self, attempts: Array, covariance: Array) -> Array:
        """The skew of each item's posterior, from the third derivatives (Lindley, 1980)."""
        pull = self._third_derivatives(attempts, covariance)
        shift = apply(covariance, pull) / 2
        # The expansion overshoots on very skewed posteriors, whose mean is still within about one deviation.
        return shift / np.sqrt(1 + np.maximum((shift * pull).sum(axis=0) / 2, 0))

    def _third_derivatives(self, attempts: Array, covariance: Array) -> Array:
        """Of the log likelihood, contracted with the covariance."""
        bend = self.p - self.q
        bend *= self.weight
        moments = _total(self.powers, attempts, bend)
        return covariance[0, 0] * moments[:2] + 2 * covariance[0, 1] * moments[1:3] + covariance[1, 1] * moments[2:]


class FlooredCurves(NodeCurves):
    """p = c + (1 - c) / (1 + exp(-x)). `by_x` and `by_floor` are the derivatives of logit(p) by x and by logit(c)."""

    def __init__(self, nodes: Array, parameters: Array, floor: Array) -> None:
        super().__init__(nodes, parameters)
        unguessed = self.p
        self.floor, self.p, self.q = floor, floor + (1 - floor) * unguessed, (1 - floor) * self.q
        self.by_x, self.by_floor = unguessed / self.p, floor / self.p
        self.estimated = len(parameters) == 3

    @cached_property
    def weight(self) -> Array:
        return self.p * self.q * self.by_x**2

    def _expansion(self, covariance: Array) -> tuple[Array, Array, Array]:
        """The variance of logit(p), its second derivatives contracted with the covariance, and both at once."""
        u, k, vxx = self.by_x, self.by_floor, self.x_variance(covariance)
        uu = u * (1 - u)
        if not self.estimated:
            reach = vxx * u
            return reach * u, uu * vxx, (uu * reach)[None]
        vxc, vcc = times(self.line, covariance[:2, 2]), covariance[2, 2]
        uk, kk = -u * k * self.q, k * (1 - self.floor - k * self.q)
        with_x, with_floor = vxx * u + vxc * k, vxc * u + vcc * k
        both = np.array([uu * with_x + uk * with_floor, uk * with_x + kk * with_floor])
        return u * with_x + k * with_floor, uu * vxx + 2 * uk * vxc + kk * vcc, both

    def leverage(self, covariance: Array) -> Array:
        return self.p * self.q * self._expansion(covariance)[0]

    def score_factors(self, node: int) -> list[Array]:
        return [self.by_x[node] * self.line[node, 0], self.by_x[node], self.by_floor[node]][: len(self.parameters)]

    def log_likelihood(self, data: Responses, shift: Array | None = None, covariance: Array | None = None) -> Array:
        gain, cost = np.log(self.p / self.q), np.log(self.q)
        if shift is not None and covariance is not None:
            variance, bend, _ = self._expansion(covariance)
            moved = self.by_x * times(self.line, shift[:2]) + bend / 2
            if self.estimated:
                moved += self.by_floor * shift[2]
            gain += moved
            cost -= self.p * (moved + self.q * variance / 2)
        return (data.credit @ gain.swapaxes(0, -2).mT).astype(float) + data.over_items(cost)

    def score_and_information(self, data: Responses, at_node: Array, attempts: Array) -> tuple[Array, Array]:
        information = self._information(attempts)
        residual = (at_node.mT @ data.credit).swapaxes(0, -2) - attempts * self.p
        score = times(self.line.mT, residual * self.by_x)
        if not self.estimated:
            return score, information
        shared = attempts * self.q * self.floor
        information[:2, 2] = information[2, :2] = times(self.line.mT, shared * self.by_x)
        information[2, 2] = np.maximum((shared * self.by_floor).sum(axis=0), 0)
        return np.array([*score, (residual * self.by_floor).sum(axis=0)]), information

    def _third_derivatives(self, attempts: Array, covariance: Array) -> Array:
        variance, bend, both = self._expansion(covariance)
        scale = -attempts * self.p * self.q
        common = (self.q - self.p) * variance + bend
        pull = times(self.line.mT, scale * (common * self.by_x + 2 * both[0]))
        if not self.estimated:
            return pull
        return np.array([*pull, (scale * (common * self.by_floor + 2 * both[1])).sum(axis=0)])


def _total(basis: Array, attempts: Array, values: Array) -> Array:
    """The sum over nodes of basis x attempts x values."""
    if attempts.shape[-1] == 1:
        return times((basis * attempts.swapaxes(0, -2)).mT, values)
    return times(basis.mT, attempts * values)


def _coefficients(covariance: Array) -> Array:
    """Of the variance of x, as a quadratic in ability."""
    return np.array([covariance[0, 0], 2 * covariance[0, 1], covariance[1, 1]])
