"""The recovery check: simulate from a fit, fit again, and see what comes back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from benchmetry.irt.embedding import Embedding, embed
from benchmetry.irt.fitting import Estimate, Fit, rough_fits
from benchmetry.irt.items import Items
from benchmetry.irt.responses import Responses
from benchmetry.irt.simulation import draw
from benchmetry.stats.arrays import Array
from benchmetry.stats.ranks import spearman_by_row

MOST_CELLS = 4_000_000
MOST_REPLICATES = 8
# Small banks are noisy and cheap, so they are simulated until about this many responses have been drawn.
CELLS_TO_DRAW = 300_000


def recover(
    fit: Fit | Embedding, attempts: Array, models: Array, items: Array, random: np.random.Generator
) -> tuple[float, float, float]:
    """Spearman correlations of ability, difficulty and slope with their simulated truth, on `models` and `items`.

    The truth is drawn from the fit's errors, and the responses have the same missing cells and repeats as the data.
    """
    if len(models) * len(items) > MOST_CELLS:
        # Ranks depend on the number of items, and items on the number of models, so each keeps its own in full.
        some_models = random.permutation(models)[: max(MOST_CELLS // len(items), 50)]
        some_items = random.permutation(items)[: max(MOST_CELLS // len(models), 50)]
        rank = _replicate(fit, attempts, some_models, items, 1, random)[0]
        return rank, *_replicate(fit, attempts, models, some_items, 1, random)[1:]
    replicates = min(MOST_REPLICATES, math.ceil(CELLS_TO_DRAW / (len(models) * len(items))))
    return _replicate(fit, attempts, models, items, replicates, random)


def _replicate(
    fit: Fit | Embedding, attempts: Array, models: Array, items: Array, replicates: int, random: np.random.Generator
) -> tuple[float, float, float]:
    curves, weights = fit.items[items], attempts[np.ix_(models, items)]
    trials = np.maximum(np.rint(weights), 1).astype(int) if weights.max() >= 1.5 else None
    # A flat or reversed curve has no midpoint that could be called its difficulty.
    rising = curves.discrimination >= np.median(curves.discrimination) / 2
    truths, samples = [], []
    for _ in range(replicates):
        if isinstance(fit, Embedding):
            truth, chances = Estimate(fit.ability[models], curves), fit.predict()[np.ix_(models, items)]
        else:
            truth = Estimate(random.normal(fit.ability[models], fit.ability_se[models]), _plausible(curves, random))
            chances = truth.predict()
        responses = draw(random, chances, 1 if trials is None else trials)
        responses[weights == 0] = np.nan
        truths.append(truth)
        samples.append(Responses.of(responses, trials))
    refits = _refits(fit, samples, curves)

    def correlation(values: Callable[[Estimate | Embedding], Array]) -> float:
        true, found = (np.array([values(each) for each in side]) for side in (truths, refits))
        # Equal responses give equal estimates, which must tie whatever the order in which the sums were taken.
        return float(spearman_by_row(true, found.round(9)).mean())

    return (
        correlation(lambda each: each.ability),
        correlation(lambda each: each.items.difficulty[rising]),
        correlation(lambda each: each.items.discrimination),
    )


def _refits(fit: Fit | Embedding, samples: list[Responses], curves: Items) -> Sequence[Estimate | Embedding]:
    if isinstance(fit, Embedding):
        return [embed(data, fit.item_embeddings.shape[1]) for data in samples]
    return rough_fits(samples, fit.model, curves.guessing if fit.model == "3pl" and not fit.guessing_se.any() else None)


def _plausible(items: Items, random: np.random.Generator) -> Items:
    """A draw from the items' errors. The estimates themselves are shrunk, and vary less than real items do."""
    first, second, third = random.standard_normal((3, len(items)))
    shared = items.covariance / np.maximum(items.discrimination_se, 1e-12)
    own = np.sqrt(np.maximum(items.intercept_se**2 - shared**2, 0))
    floor = items.guessing
    if items.guessing_se.any():
        floor = np.minimum(expit(logit(floor) + third * items.guessing_se / (floor * (1 - floor))), 0.99)
    return replace(
        items,
        discrimination=items.discrimination + first * items.discrimination_se,
        intercept=items.intercept + first * shared + second * own,
        guessing=floor,
    )
