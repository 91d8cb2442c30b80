"""How well subsets do on runs that their choice and their predictor never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from benchmetry.compression.adaptive import replay
from benchmetry.compression.model import Floats, ForModels, Indices, ScoreModel, checked_scores
from benchmetry.compression.neighbours import with_neighbours
from benchmetry.compression.prediction import factor_directions, predict_by_size
from benchmetry.compression.quality import SizeSweep, beats_random, quality, summarise
from benchmetry.compression.selection import cost_shares, full_order, greedy_orders, prices
from benchmetry.compression.splits import as_numbers, splits, systematic_sample
from benchmetry.errors import TooLittleData
from benchmetry.irt.fitting import point_estimates
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import FanOut, chunks

_RANDOM_DRAWS = 2
# A huge bank is thinned, first its runs and then its items: to order it, and further for the eight held-out fits.
_MOST_RUNS, _AMPLE_RUNS = 1000, 200
_CELLS_TO_ORDER, _CELLS_TO_MEASURE = 3_000_000, 700_000
# Folds take their steps together, up to this many runs x candidate items: more would outgrow the processor's cache.
_CELLS_IN_STEP = 50_000
_SIZES = (2, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100, 120, 140, 170, 200, 250, 300, 400, 500, 700, 1000)


@dataclass(frozen=True)
class Evaluation:
    """Frames shaped like the tables `compression` and `compression_summary`."""

    by_size: pl.DataFrame
    summary: pl.DataFrame

    def __repr__(self) -> str:
        return f"Evaluation\n{self.summary.select('protocol', 'method', 'items_for_spearman', 'items_for_mae')}"


def evaluate(
    responses: ArrayLike,
    sizes: Sequence[int] | None = None,
    *,
    costs: ArrayLike | None = None,
    dates: ArrayLike | None = None,
    target_spearman: float = 0.99,
    target_mae: float = 2.0,
    gate_drop: float = 5.0,
    seed: int = 0,
    for_models: ForModels = "next",
) -> Evaluation:
    """Compare greedy, adaptive, most discriminating and random items on held-out runs. Errors are in points.

    The curves, the factors and the items are all fitted again without the held-out runs. `folds` holds out each run
    in turn, together with its near-duplicates. `strongest` holds out the top fifth, `newest` the last fifth by
    `dates` (numbers or datetime64), and `far stronger` the top 30% from a fit to the weaker half. A run is scored if it
    answered 80% of the items; the rest of its full score is what the curves expect. Of a huge bank, an even sample of
    runs and items is used, and the errors are still taken against the full score.
    """
    scores, days = _thinned(checked_scores(responses), dates)
    model = ScoreModel(scores, for_models)
    sizes = sorted(set(default_sizes(model.n_items, 200) if sizes is None else sizes))
    if not sizes or sizes[0] < 1 or sizes[-1] > model.n_items:
        raise ValueError(f"sizes must be from 1 to {model.n_items}, the number of items")
    (order,) = greedy_orders([model], sizes[-1], [prices(model, costs)])
    by_size, as_good = held_out_quality(scores, model, order, sizes, costs, days, gate_drop, seed)
    return Evaluation(by_size, summarise(by_size, as_good, model.n_items, target_spearman, target_mae))


def order_and_evaluate(
    scores: Floats,
    items: pl.Series,
    costs: Floats | None,
    dates: ArrayLike | None,
    *,
    for_models: ForModels,
    max_items: int,
    gate_drop: float,
    target_spearman: float,
    target_mae: float,
    fan_out: FanOut = map,
) -> tuple[pl.DataFrame, Evaluation | TooLittleData]:
    """Rows of `compression_items`, with their evaluation or the reason why there is none."""
    scores, days = _thinned(scores, dates)
    model = ScoreModel(scores, for_models)
    order = full_order(model, max_items, costs)
    spent = None if costs is None else cost_shares(costs)[order].cumsum().clip(0, 1)
    columns = {"position": np.arange(1, len(order) + 1), "item": items[order], "cost_share": spent}
    ordered, sizes = pl.DataFrame(columns | {"for_models": for_models}), default_sizes(len(order), max_items)
    try:
        by_size, as_good = held_out_quality(scores, model, order, sizes, costs, days, gate_drop, fan_out=fan_out)
    except TooLittleData as reason:
        return ordered, reason
    return ordered, Evaluation(by_size, summarise(by_size, as_good, len(order), target_spearman, target_mae))


def _thinned(scores: Floats, dates: ArrayLike | None) -> tuple[Floats, Floats]:
    days, most = as_numbers(dates, len(scores)), max(_AMPLE_RUNS, _CELLS_TO_ORDER // max(scores.shape[1], 1))
    if len(scores) <= most:
        return scores, days
    means = np.array([np.nansum(run) / max(np.isfinite(run).sum(), 1) for run in scores])
    runs = systematic_sample(np.arange(len(scores)), means, most)
    return scores[runs], days[runs]


def default_sizes(n_items: int, most: int) -> list[int]:
    """Up to `most`, and to nine tenths of the benchmark: more is hardly a subset."""
    largest = max(1, min(most, int(0.9 * n_items)))
    return sorted({*(size for size in _SIZES if size < 0.95 * largest and (size > 2 or largest < 20)), largest})


def held_out_quality(
    scores: Floats,
    model: ScoreModel,
    order: Indices,
    sizes: Sequence[int],
    costs: ArrayLike | None,
    dates: Floats,
    gate_drop: float,
    seed: int = 0,
    fan_out: FanOut = map,
) -> tuple[pl.DataFrame, dict[tuple[str, str], bool | None]]:
    """The figures at each size, and whether random choice is as good over all sizes. `model` has seen every run."""
    generator = np.random.default_rng(seed)
    most_runs = int(np.clip(_CELLS_TO_MEASURE // model.n_items, _AMPLE_RUNS, _MOST_RUNS))
    most_items = max(_CELLS_TO_MEASURE // min(len(scores), most_runs), 10 * sizes[-1])
    items = systematic_sample(np.arange(model.n_items), model.fit.items.intercept, most_items)
    sample, sample_costs = scores[:, items], None if costs is None else np.asarray(costs, float)[items]
    shares = None if costs is None else cost_shares(costs)[items]
    protocols = dict(splits(scores, model, dates, most_runs, generator))
    due = [(each, generator.random((_RANDOM_DRAWS, len(items)))) for own in protocols.values() for each in own]
    batches = [
        due[part] for part in chunks(len(due), max(len(test) for (_, test), _ in due) * len(items), _CELLS_IN_STEP)
    ]
    trials = chain(*fan_out(partial(_trials, sample, model.for_models, sizes, sample_costs, shares), batches))
    parts, as_good, unknown = [], {}, np.full(len(sizes), np.nan)
    for protocol, own in protocols.items():
        folds = list(islice(trials, len(own)))
        sweeps = {method: SizeSweep.joined([fold[method] for fold in folds]) for method in folds[0]}
        held_out = np.concatenate([test for _, test in own])
        truth, plain = model.full_scores[held_out], _plain_errors(model.filled[held_out], sizes)
        for method, sweep in sweeps.items():
            each, overall = beats_random(sweep, sweeps["random"], truth)
            as_good[protocol, method] = None if method == "random" else not overall
            seen = {"spearman": unknown, "mae": unknown}
            if (protocol, method) == ("folds", "greedy"):
                seen = quality(_fixed(model, scores[held_out], [order], sizes, None), truth, gate_drop)
            labels = {"protocol": np.full(len(sizes), protocol), "method": np.full(len(sizes), method)}
            figures = labels | {"n_items": np.array(sizes)} | quality(sweep, truth, gate_drop)
            figures |= {"plain_mae": plain, "for_models": np.full(len(sizes), model.for_models)}
            figures |= {"random_as_good": ~each, "in_sample_spearman": seen["spearman"], "in_sample_mae": seen["mae"]}
            parts.append(figures)
    by_size = pl.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in figures}, nan_to_null=True)
    by_size = by_size.with_columns(pl.when(pl.col("method") != "random").then("random_as_good"))
    # At a tiny size, every held-out run may have missed every item.
    return by_size.filter((pl.col("n_models") > 0).all().over("protocol", "n_items")), as_good


def _plain_errors(scores: Floats, sizes: Sequence[int]) -> Floats:
    """E|error| of the mean of k of N items drawn without replacement: s sqrt(2 / pi x (1 / k - 1 / N))."""
    factor = np.sqrt(2 / np.pi * (1 / np.array(sizes) - 1 / scores.shape[1]))
    return 100 * scores.std(axis=1, ddof=1).mean() * factor


def _trials(
    scores: Floats,
    for_models: ForModels,
    sizes: Sequence[int],
    costs: Floats | None,
    shares: Floats | None,
    batch: Sequence[tuple[tuple[Indices, Indices], Floats]],
) -> list[dict[str, SizeSweep]]:
    """What each way of choosing items predicts, for each division into training and held-out runs and its draws."""
    divisions, draws = zip(*batch, strict=True)
    training, held_out = ([scores[runs] for runs in side] for side in zip(*divisions, strict=True))
    fits = point_estimates(list(map(Responses.of, training)))
    models = [ScoreModel(runs, for_models, fit) for runs, fit in zip(training, fits, strict=True)]
    price, found = [prices(model, costs) for model in models], []
    greedy, adaptive = greedy_orders(models, sizes[-1], price), replay(models, held_out, sizes, price)
    for model, runs, order, tested, drawn in zip(models, held_out, greedy, adaptive, draws, strict=True):
        keys = [-model.fit.items.discrimination, *drawn]
        steepest, *random = (np.lexsort((key, model.answer_rate < 0.5)) for key in keys)
        fixed = partial(_fixed, model, runs, sizes=sizes, shares=shares)
        chosen = {"greedy": fixed([order]), "adaptive": SizeSweep.of([tested], sizes, shares)}
        found.append(chosen | {"discrimination": fixed([steepest]), "random": fixed(random)})
    return found


def _fixed(
    model: ScoreModel, scores: Floats, orders: Sequence[Indices], sizes: Sequence[int], shares: Floats | None
) -> SizeSweep:
    draws, taken = [], np.arange(sizes[-1]) < np.array(sizes)[:, None]
    for items in (order[: sizes[-1]] for order in orders):
        panel, answers = model.panel(items), scores[:, items]
        found = predict_by_size(model, panel, answers, taken[None], factor_directions(panel.loadings, answers))
        found = with_neighbours(found, model, items, np.where(taken, answers[:, None], np.nan))
        draws.append((found, items[None]))
    return SizeSweep.of(draws, sizes, shares)
