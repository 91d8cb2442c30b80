"""Choose the items that best predict the full score."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.compression.factors import principal_factors
from benchmetry.compression.model import (
    GRID,
    GRID_STEP,
    MOST_FACTORS,
    Floats,
    ForModels,
    Indices,
    ScoreModel,
    checked_scores,
)
from benchmetry.compression.neighbours import with_neighbours
from benchmetry.compression.prediction import Linearised, Prediction, joined_predictions, linearise, normalised, predict
from benchmetry.compression.uncertainty import Uncertainty
from benchmetry.stats.arrays import chunks, numbers
from benchmetry.text import counted

# Each greedy step looks at every candidate, so a larger bank is shortlisted.
MOST_CANDIDATES = 3000
# The search gains little past this many items.
_LONGEST_SEARCH = 1000
# Items are judged at this many quantiles of the known abilities.
_N_ABILITIES = {"known": 11, "next": 5}
# The next models are imagined these shares of the way from the best known score to a perfect one.
_HEADROOM_SHARES = np.array([0.15, 0.35])
# The sample covariance is noisy with few runs, so the curves' covariance gets the larger weight.
_SAMPLE_WEIGHT = 0.4
# Multiples of the golden ratio, modulo 1, spread evenly however many are taken.
_GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Subset:
    """`items` indexes the chosen items, best first, so that every prefix is a good subset too."""

    items: Indices
    _model: ScoreModel = field(repr=False)

    def predict(self, responses: ArrayLike) -> Floats:
        """The mean over the full benchmark, from 0 to 1. `responses` is runs x `items`, or one run; NaN is missing."""
        scores = self.estimate(responses).score
        return scores[0] if np.ndim(responses) == 1 else scores

    def estimate(self, responses: ArrayLike) -> Prediction:
        """The same with 90% intervals. A run with no answers gets NaN."""
        scores = checked_scores(np.atleast_2d(numbers(responses, "responses")), len(self.items))
        if not len(scores):
            return Prediction(*np.zeros((5, 0)))
        panel = self._model.panel(self.items)
        parts = [predict(self._model, panel, scores[runs]) for runs in chunks(*scores.shape)]
        found = joined_predictions(parts)
        return with_neighbours(found, self._model, self.items, scores)

    def __repr__(self) -> str:
        runs = counted(len(self._model.abilities), "run")
        return f"Subset({len(self.items):,} of {counted(self._model.n_items, 'item')}, chosen on {runs})"


def select(responses: ArrayLike, k: int, *, costs: ArrayLike | None = None, for_models: ForModels = "next") -> Subset:
    """Choose `k` columns of a runs x items array of scores from 0 to 1, with NaN for missing.

    Each step takes the item that removes most of the full score's standard error, per unit of `costs` if given.
    For the `next` models, which may be far stronger than the known runs, that is judged at abilities among and above
    theirs, allowing for drift from the curves. For models like the `known` ones, it is judged in two ways that err
    differently, with equal weight: by the curves at the known abilities, and by one linear model of all the runs.
    """
    model = ScoreModel(responses, for_models)
    if not isinstance(k, int | np.integer) or not 1 <= k <= model.n_items:
        raise ValueError(f"k must be a whole number from 1 to {model.n_items}, the number of items, not {k!r}")
    return Subset(greedy_orders([model], k, [prices(model, costs)])[0], model)


def prices(model: ScoreModel, costs: ArrayLike | None) -> Floats:
    """What one answer to each item costs, relative to the rest. An item that runs often miss costs more."""
    return filled_costs(costs, model.n_items) / np.maximum(model.answer_rate, 1e-3) ** 2


def filled_costs(costs: ArrayLike | None, n_items: int) -> Floats:
    """An unknown cost is the median, and none is so near zero that a useless item would come first."""
    given = np.ones(n_items) if costs is None else np.asarray(costs, float)
    if given.shape != (n_items,) or (given < 0).any() or np.isinf(given).any():
        raise ValueError(f"costs must hold a cost of 0 or more, or NaN, for each of {counted(n_items, 'item')}")
    typical = np.median(given[given > 0]) if (given > 0).any() else 1.0
    return np.nan_to_num(given / typical, nan=1).clip(0.01)


def known_costs(costs: Floats) -> Floats | None:
    """The costs, if most items have one."""
    return np.where(costs >= 0, costs, np.nan) if (costs > 0).mean() >= 0.5 else None


def cost_shares(costs: ArrayLike) -> Floats:
    filled = filled_costs(costs, np.size(costs))
    return filled / filled.sum()


def full_order(model: ScoreModel, n_chosen: int, costs: Floats | None) -> Indices:
    """Every item. Past the first thousand or `n_chosen`, the order is merely even."""
    (chosen,) = greedy_orders([model], min(model.n_items, max(n_chosen, _LONGEST_SEARCH)), [prices(model, costs)])
    return np.r_[chosen, spread_evenly(model, chosen)]


def candidates(model: ScoreModel, price: Floats, most: int) -> Indices:
    """All the items of a small bank. Of a large one: the most informative at each ability, and an even sample."""
    if model.n_items <= most:
        return np.arange(model.n_items)
    value = model.fit.items.information(_typical_abilities(model)) / price
    best_rank = np.argsort(np.argsort(-value, axis=1, kind="stable"), axis=1).min(axis=0)
    best = np.argsort(best_rank, kind="stable")[: most // 2]
    return np.sort(np.r_[best, spread_evenly(model, best)[: most - len(best)]])


def spread_evenly(model: ScoreModel, taken: Indices) -> Indices:
    """The other items, in an order in which every prefix spans the difficulties."""
    others = np.setdiff1d(np.arange(model.n_items), taken)
    others = others[np.argsort(model.fit.items.intercept[others], kind="stable")]
    return others[np.lexsort((np.arange(len(others)) * _GOLDEN % 1, model.answer_rate[others] < 0.5))]


def greedy_orders(models: Sequence[ScoreModel], k: int, price: Sequence[Floats]) -> Indices:
    """Models x k items, for models of the same items and for the same kind of run, each with its own prices."""
    for_next = models[0].for_models == "next"
    # Representing the items takes a smaller choice than finding the best of them does.
    most = max(MOST_CANDIDATES // 3 if for_next else MOST_CANDIDATES, 2 * k)
    pools = np.array([candidates(model, own, most) for model, own in zip(models, price, strict=True)])
    views = []
    for view in [_by_curves] if for_next else [_by_curves, _by_regression]:
        loadings, local = zip(*map(view, models, pools), strict=True)
        views.append(Uncertainty(loadings, [1] * len(models), k))
        views[-1].linearise(local)
    chosen, rows = np.empty((len(models), k), np.intp), np.arange(len(models))[:, None]
    cost, taken = np.array(price)[rows, pools], np.zeros(pools.shape)
    for step in range(k):
        chosen[:, step] = best = best_of(sum((view.gains() / cost for view in views), taken))
        taken[rows[:, 0], best] = -np.inf
        for each in views:
            each.add(best)
    return pools[rows, chosen]


def best_of(value: Floats) -> Indices:
    """The first of the largest along the last axis, so that rounding never decides between equal items."""
    top = value.max(axis=-1, keepdims=True)
    return (value >= top - 1e-6 * np.abs(top)).argmax(axis=-1)


def _typical_abilities(model: ScoreModel) -> Floats:
    """Spread over the known runs, with the best of them. For the next models, a quarter lie above that."""
    n = _N_ABILITIES[model.for_models]
    abilities = np.append(np.quantile(model.abilities, (np.arange(n) + 0.5) / n), model.abilities.max())
    if model.for_models == "next":
        best, expected = model.known_range[1], np.maximum.accumulate(model.totals.chance) / model.n_items
        abilities = np.append(abilities, np.interp(best + (1 - best) * _HEADROOM_SHARES, expected, GRID))
    return abilities.clip(-5, 5)


def _by_curves(model: ScoreModel, pool: Indices) -> tuple[Floats, Linearised]:
    model = model.detailed() if model.for_models == "known" else model
    weights = normalised(-(((GRID - _typical_abilities(model)[:, None]) / GRID_STEP) ** 2) / 2)[None]
    panel = model.panel(pool)
    return panel.loadings, linearise(model, panel, weights, np.zeros((1, 1, len(pool))))


def _by_regression(model: ScoreModel, pool: Indices) -> tuple[Floats, Linearised]:
    """The responses' sample covariance, shrunk towards the one that the curves imply."""
    scores, expected = model.filled[model.used], model.expected[model.used]
    weight = model.factor_weight * _SAMPLE_WEIGHT
    binomial = (expected * (1 - expected)).mean(axis=0)
    noise = binomial * ((scores - expected) ** 2).mean() / binomial.mean()
    spread = np.sqrt((1 - weight) * noise + 0.01)
    loadings = np.c_[
        np.sqrt(1 - weight) * principal_factors(expected - expected.mean(axis=0), 5),
        np.sqrt(weight) * principal_factors(scores - scores.mean(axis=0), MOST_FACTORS),
    ]
    none = np.zeros((1, 1, len(pool)))
    total_loadings, total_variance = loadings.sum(axis=0)[None, None], np.full((1, 1), spread @ spread)
    local = Linearised(spread[None, None, pool], none, none, np.zeros((1, 1)), total_loadings, total_variance)
    return loadings[pool] / spread[pool, None], local
