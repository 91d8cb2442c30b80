"""A second opinion on the full score, from the known runs that answered most alike."""

from dataclasses import replace

import numpy as np

from benchmetry.compression.model import Floats, Indices, ScoreModel
from benchmetry.compression.prediction import Prediction
from benchmetry.compression.splits import systematic_sample

# The regression's largest weight, and the number of known runs at which it gets half of that.
_WEIGHT, _HALF_WEIGHT_RUNS = 0.4, 15
# Keeps near-duplicate runs from making the kernel singular.
_RIDGE = 0.2
# A run beyond the known ones has no neighbours.
_FADING_SPAN = 0.02
_MOST_RUNS = 300


def with_neighbours(found: Prediction, model: ScoreModel, items: Indices, responses: Floats) -> Prediction:
    """For models like the known ones, move the curves' prediction part way to a regression on the known runs.

    That is a line in the accuracy on `items`, plus kernel ridge regression of the line's residuals r on the answers:
    k' (K + ridge I)^-1 r, with K = exp(-d / mean d) and d the squared distance between two runs' answers
    (Rasmussen and Williams, 2006, section 6.2). It assumes no curves, so the two err differently.
    """
    if model.for_models != "known":
        return found
    totals = model.filled.mean(axis=1)
    runs = systematic_sample(np.flatnonzero(model.used), totals, _MOST_RUNS)
    known, answered, opinion = model.filled[np.ix_(runs, items)], np.isfinite(responses), found.score.copy()
    for pattern in np.unique(answered[found.n_items > 0], axis=0):
        rows = (answered == pattern).all(axis=-1)
        opinion[rows] = _regress(known[:, pattern], totals[runs], responses[rows][:, pattern])
    least = np.nansum(responses, axis=-1) / model.n_items
    most = least + 1 - found.n_items / model.n_items
    inside = (1 - model.beyond_known(found.score) / _FADING_SPAN).clip(0)
    shift = _WEIGHT * len(runs) / (len(runs) + _HALF_WEIGHT_RUNS) * inside * (opinion - found.score)
    score, lo, hi = ((end + shift).clip(least, most) for end in (found.score, found.lo, found.hi))
    return replace(found, score=score, lo=lo, hi=hi)


def _regress(known: Floats, totals: Floats, new: Floats) -> Floats:
    both, n = np.r_[known, new], len(known)
    accuracy, squares = both.mean(axis=1) - known.mean(), (both**2).sum(axis=1)
    # Runs that hardly differ leave the slope at 1, that of a fair sample.
    slope = (accuracy[:n] @ totals + 0.01) / (accuracy[:n] @ accuracy[:n] + 0.01)
    line = totals.mean() + slope * accuracy
    distances = squares[:, None] + squares[:n] - 2 * both @ known.T
    kernel = np.exp(-distances / max(distances[:n].mean(), 1e-6))
    return line[n:] + kernel[n:] @ np.linalg.solve(kernel[:n] + _RIDGE * np.eye(n), totals - line[:n])
