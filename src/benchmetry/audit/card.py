"""The report card's measurements: how well a benchmark separates models, and what its ranking depends on."""

from typing import Any

import numpy as np
import polars as pl

from benchmetry.audit.evidence import Evidence
from benchmetry.audit.fitted_bank import FittedBank
from benchmetry.audit.review import MIN_RUNS
from benchmetry.bank import position_in
from benchmetry.irt.items import located_difficulty
from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.labels import codes, group_sums
from benchmetry.stats.ranks import kendall_tau

Card = dict[str, Any]
CEILING, FLOOR = 0.95, 0.05
WELL_MEASURED = 0.32
"""The standard error at which reliability is 0.9."""
_TOP = 10
_PERCENTILES = (10, 50, 90)
_MIN_ITEMS = 10
_RESAMPLES, _SPLITS = 200, 20
_MOST_SUBSETS = 200


def measure(
    fitted: FittedBank, review: pl.DataFrame, flagged: Array, chance: float | None, decisions: pl.DataFrame
) -> tuple[Card, pl.DataFrame]:
    """All the measurements that the responses allow, and how much the ranking depends on each subset."""
    evidence = fitted.evidence
    card = item_spread(evidence, chance) | {
        "n_runs": fitted.runs.height,
        "n_items": review.height,
        "n_flagged": review["flagged"].sum(),
        "n_reversed": review["reversed"].sum(),
        "n_negative": (review["ability_correlation"] < 0).sum(),
    }
    if evidence.is_fitted:
        card |= measured_range(evidence)
    if fitted.runs.height < 2 or (ranked := contenders(evidence)).sum() < 2:
        return card, pl.DataFrame()
    field, names = (
        evidence if ranked.all() else Evidence(evidence.scores[ranked]),
        fitted.runs["run"].to_numpy()[ranked],
    )
    mixture, subsets = mixture_sensitivity(field, fitted.items["subset"].to_numpy(), names)
    card |= separation(field, names, decisions) | item_sensitivity(field) | mixture
    return card | without_flagged(field, flagged, names), subsets


def ranks(values: Array, peers: Array | slice = slice(None)) -> Array:
    """Each value's place among the `peers`: 1 for the highest. Ties share the better rank, and NaN stays NaN."""
    return np.where(np.isnan(values), np.nan, 1 + np.searchsorted(np.sort(-values[peers]), -values))


def _mean(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else np.nan


def contenders(evidence: Evidence) -> Array:
    """The runs that the card ranks. One with under half of the usual number of items could lead by luck."""
    counts = evidence.seen.sum(axis=1)
    return counts >= np.median(counts) / 2


def item_spread(evidence: Evidence, chance: float | None) -> Card:
    """The shares of items at the ceiling and at chance, and the percentiles of difficulty and discrimination."""
    card: Card = {}
    rates = evidence.pass_rate[evidence.n_runs >= MIN_RUNS].round(9)
    if len(rates):
        card = {
            "share_at_ceiling": np.mean(rates >= CEILING),
            "share_at_chance": np.mean(rates <= max(chance or 0, FLOOR)),
        }
    if evidence.is_fitted:
        # The curve of an item that all or none solve is the prior's, so it says nothing about this bank.
        mixed = np.abs(evidence.pass_rate - 0.5) < 0.5
        items = evidence.fit[1]
        for name, values in (("difficulty", located_difficulty(items)), ("discrimination", items.discrimination)):
            if len(known := values[mixed & np.isfinite(values)]):
                card |= {
                    f"{name}_p{p}": value
                    for p, value in zip(_PERCENTILES, np.percentile(known, _PERCENTILES), strict=True)
                }
    return card


def measured_range(evidence: Evidence) -> Card:
    """Where one pass gives a standard error of at most 0.32, looking no further than 1 beyond the fitted runs."""
    ability, items = evidence.fit
    grid = np.linspace(ability.min() - 1, ability.max() + 1, 121)
    good = grid[items.test_information(grid) >= WELL_MEASURED**-2]
    if not len(good):
        return {}
    below, above = np.sum(ability < good[0]), np.sum(ability > good[-1])
    return {"measures_from": good[0], "measures_to": good[-1], "n_runs_below_range": below, "n_runs_above_range": above}


def separation(evidence: Evidence, names: Array, decisions: pl.DataFrame) -> Card:
    """What the rows of `pairwise_decisions` say of the leader and the best ten. The card runs no test of its own."""
    order = names[np.argsort(-evidence.accuracy(), kind="stable")].tolist()
    if decisions.is_empty():
        return {"leader": order[0]}
    pairs = decisions.select(
        *(position_in(pl.Series(order), side) for side in ("run_a", "run_b")), "verdict"
    ).drop_nulls()
    first, second, verdict = (column.to_numpy() for column in pairs)
    # On the items that two runs share, the less accurate one can be ahead. That does not confirm their order.
    confirmed, level = (verdict == "a") & (first < second), np.ones(min(_TOP, len(order)), int)
    for worse in range(1, len(level)):
        level[worse] = 1 + level[first[confirmed & (second == worse)]].max(initial=0)
    n_compared = np.sum((first == 0) | (second == 0))
    return {
        "leader": order[0],
        "n_compared_with_leader": n_compared,
        "n_tied_with_leader": n_compared - np.sum(confirmed & (first == 0)),
        "n_top": len(level),
        "n_top_levels": level.max(),
    }


def _leader_holds(accuracy: Array, resampled: Array) -> float:
    """The share of columns in which the leader is first. A tie for first place is shared."""
    scores = np.nan_to_num(resampled, nan=-1).round(12)
    first = scores == scores.max(axis=0)
    return float(np.mean(first[accuracy.argmax()] / first.sum(axis=0)))


def item_sensitivity(evidence: Evidence) -> Card:
    """Kendall's tau between 20 random pairs of halves of the items, and the leader's share of 200 resamples."""
    n_items, rng = evidence.scores.shape[1], np.random.default_rng(0)
    if n_items < _MIN_ITEMS:
        return {}
    halves = rng.permuted(np.tile(np.arange(n_items) % 2, (_SPLITS, 1)), axis=1).T
    one, other = evidence.accuracy(halves), evidence.accuracy(1 - halves)
    resampled = evidence.accuracy(rng.poisson(1, (n_items, _RESAMPLES)))
    return {
        "split_half_tau": _mean([kendall_tau(one[:, split], other[:, split]) for split in range(_SPLITS)]),
        "leader_holds_items": _leader_holds(evidence.accuracy(), resampled),
    }


def mixture_sensitivity(evidence: Evidence, subsets: Array, names: Array) -> tuple[Card, pl.DataFrame]:
    """How far the ranking moves under uniform Dirichlet weights on the subsets, and without each large one."""
    labels, group = codes(subsets)
    if len(labels) < 2:
        return {}, pl.DataFrame()
    sizes, member = np.bincount(group[group >= 0]), group_sums(group).T
    credit, seen = evidence.credit @ member, evidence.seen.astype(float) @ member
    accuracy = evidence.accuracy()
    mixtures = np.random.default_rng(0).dirichlet(np.ones(len(labels)), _RESAMPLES).T
    mixed = ratio(ratio(credit, seen, 0) @ mixtures, (seen > 0) @ mixtures).round(12)
    card = {
        "mixture_tau": _mean([kendall_tau(accuracy, mixed[:, draw]) for draw in range(_SPLITS)]),
        "leader_holds_mixture": _leader_holds(accuracy, mixed),
    }
    alone = ratio(credit, seen).round(12)
    rest = ratio(evidence.credit.sum(axis=1)[:, None] - credit, evidence.seen.sum(axis=1)[:, None] - seen).round(12)
    rows = [
        {
            "subset": labels[at],
            "n_items": sizes[at],
            "tau_alone": kendall_tau(accuracy, alone[:, at]),
            "tau_without": kendall_tau(accuracy, rest[:, at]),
            "leader_without": _leader(rest[:, at], accuracy, names),
        }
        for at in np.argsort(-sizes, kind="stable")[:_MOST_SUBSETS]
    ]
    return card, pl.DataFrame(rows, infer_schema_length=None)


def without_flagged(evidence: Evidence, flagged: Array, names: Array) -> Card:
    """What dropping the flagged items does to the ranking by accuracy."""
    before, after = evidence.accuracy(), evidence.accuracy(~flagged)
    if np.isnan(after).all():
        return {}
    return {
        "unflagged_tau": kendall_tau(before, after),
        "unflagged_max_move": int(np.nanmax(np.abs(ranks(before) - ranks(after)))),
        "unflagged_leader": _leader(after, before, names),
    }


def _leader(scores: Array, tie_break: Array, names: Array) -> str | None:
    return None if np.isnan(scores).all() else names[np.lexsort((-tie_break, -np.nan_to_num(scores, nan=-1)))[0]]


def leader_by_votes(ratings: pl.DataFrame) -> Card:
    ranked = ratings.drop_nulls(["rank", "rank_lo"]).sort("rank", "model")
    if ranked.is_empty():
        return {}
    return {"leader": ranked["model"][0], "n_tied_with_leader": ranked[1:].filter(rank_lo=1).height}
