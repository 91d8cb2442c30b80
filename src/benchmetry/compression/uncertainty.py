"""The variance of the full score, and what asking each item would leave of it."""

from collections.abc import Sequence

import numpy as np

from benchmetry.compression.model import Floats, Indices
from benchmetry.compression.prediction import Linearised, factor_directions, times_covariance


class Uncertainty:
    """Gaussian conditioning, one item at a time, for several tests at once and at several abilities in each.

    Var(total) = V + h^2 / t: V is left if ability is known, h is the total's slope on ability, and t is ability's
    precision. Item j, with conditional variance v, slope g and covariance c with the total, changes them to
    V - c^2 / v, h - c g / v and t + g^2 / v. None depends on the answer, and a step costs items x factors.

    The tests may rest on different fits, so that all the folds of an evaluation take each step together.
    """

    def __init__(self, loadings: Sequence[Floats], n_tests: Sequence[int], n_steps: int) -> None:
        """Each fit's items x factors `loadings` and its number of tests. Call `linearise` before `gains` or `add`."""
        self._tests, self._fit = np.arange(sum(n_tests)), np.repeat(np.arange(len(n_tests)), n_tests)
        # Fits x tests, in which a fit with fewer tests repeats its last, and each test's place in that.
        ends = np.cumsum(n_tests)[:, None]
        starts = ends - np.array(n_tests)[:, None]
        self._slots = np.minimum(starts + np.arange(max(n_tests)), ends - 1)
        self._slot = self._tests - starts[self._fit, 0]
        self._loadings = _joined([each[None] for each in loadings])
        self._by_factor = self._loadings.mT.copy()
        self._v = 1 + np.vecdot(self._loadings, self._loadings)[self._fit, None]
        self._directions, self._step = np.zeros((len(self._tests), n_steps, self._loadings.shape[2])), 0

    @property
    def directions(self) -> Floats:
        """Each test's `factor_directions` so far."""
        return self._directions[:, : self._step]

    def restart(self, test: int, items: Indices, responses: Floats) -> None:
        """Condition one test afresh on all the items that it was asked, leaving out those whose response is NaN."""
        loadings, self._step = self._loadings[self._fit[test]], len(items)
        self.directions[test] = directions = factor_directions(loadings[items], responses[None])[0]
        self._v[test] = 1 + np.vecdot(loadings - loadings @ (directions.T @ directions), loadings)

    def linearise(self, by_fit: Sequence[Linearised]) -> None:
        """Set the abilities at which the items are judged."""
        local = Linearised(*map(_joined, zip(*(vars(each).values() for each in by_fit), strict=True)))
        seen = self._by_fit(local.slope * local.answered, self._loadings)
        pulled_rest, pulled_seen = (times_covariance(self.directions, each) for each in (local.rest_loadings, seen))
        self._c = self._by_fit(pulled_rest, self._by_factor) + local.spread
        self._g = local.slope - self._by_fit(pulled_seen, self._by_factor)
        self._left = _dot(pulled_rest, local.rest_loadings) + local.rest_variance[..., None]
        self._h = local.rest_slope[..., None] - _dot(pulled_rest, seen)
        self._t = 1 + _dot(local.slope * local.answered, local.slope) - _dot(pulled_seen, seen)

    def gains(self) -> Floats:
        """Tests x items: the share of the standard error, summed over the abilities, that each item would remove."""
        # The item takes (c + h g / t)^2 / (v + g^2 / t) from the variance. In place, since this is the inner loop.
        scaled = self._g / self._t
        before, gain = self._left + self._h * self._h / self._t, scaled * self._h
        gain += self._c
        gain *= gain
        scaled *= self._g
        scaled += self._v
        gain /= scaled
        after = np.maximum(np.subtract(before, gain, out=gain), 0, out=gain)
        return 1 - np.einsum("tai->ti", np.sqrt(after, out=after)) / np.add.reduce(
            np.sqrt(np.maximum(before, 1e-12)), 1
        )

    def add(self, items: Indices) -> None:
        """Condition each test on its own one of `items`."""
        chosen = self._tests, slice(None), items, None
        root = np.sqrt(self._v[chosen])
        c, g = self._c[chosen] / root, self._g[chosen] / root
        loadings, directions = self._loadings[self._fit, items, None], self.directions
        direction = (loadings - loadings @ directions.mT @ directions) / root
        overlap = self._by_fit(direction, self._by_factor)
        self._left -= c * c
        self._h -= c * g
        self._t += g * g
        self._c -= c * overlap
        self._g -= g * overlap
        self._v -= overlap * overlap
        self._directions[:, self._step] = direction[:, 0]
        self._step += 1

    def _by_fit(self, stack: Floats, matrices: Floats) -> Floats:
        """Each test's rows times the matrix of its fit."""
        rows = stack[self._slots]
        product = rows.reshape(len(rows), -1, rows.shape[3]) @ matrices
        return product.reshape(*rows.shape[:3], -1)[self._fit, self._slot]


def _joined(parts: Sequence[Floats]) -> Floats:
    """Concatenated. A fit to few runs has fewer factors, and gets zeros for the others."""
    joined = np.zeros((sum(map(len, parts)), *max(part.shape[1:] for part in parts)))
    start = 0
    for part in parts:
        joined[start : start + len(part), ..., : part.shape[-1]] = part
        start += len(part)
    return joined


def _dot(first: Floats, second: Floats) -> Floats:
    return np.vecdot(first, second)[..., None]
