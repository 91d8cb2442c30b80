"""The report card in plain words. Each part is a lead, information, or a statement of what data it lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchmetry.audit import kinship
from benchmetry.audit.card import CEILING, WELL_MEASURED, Card
from benchmetry.audit.groups import MIN_GROUP
from benchmetry.audit.review import MIN_RUNS
from benchmetry.text import counted

LEAD, INFO, NO_DATA = "lead", "info", "no data"
USAGE = {"cost": "dollars", "tokens": "tokens", "seconds": "seconds"}
Finding = tuple[str, str]
# Rules of thumb for a lead: the usual bound on reliability, and how far a ranking may depend on the sample of items or
# on the subsets' weights (Kendall's tau).
_LEAST_RELIABILITY, _LEAST_SPLIT_HALF_TAU, _LEAST_MIXTURE_TAU = 0.8, 0.6, 0.8
# Beyond these, the ratings are the taste of a few people.
_MOST_VOTER_SHARE, _FEWEST_VOTERS = 0.2, 10
_NO_FIT = (NO_DATA, "This needs an IRT fit.")
_ONE_RUN = (NO_DATA, "This needs at least two runs with scored responses.")
_FLAGS = {
    "other_answer": "with strong models agreeing on another answer",
    "never_solved": "never solved",
    "rarely_solved": "rarely solved even by strong models",
    "always_solved": "always solved",
    "low_signal": "with low signal",
    "redundant_with": "redundant",
    "flaky": "flaky",
    "often_errored": "often errored",
}


@dataclass(frozen=True)
class Audit:
    """One benchmark's rows of the audit's tables, and of `irt_fits`."""

    card: Card
    fit: dict[str, Any]
    items: pl.DataFrame
    runs: pl.DataFrame
    neighbours: pl.DataFrame
    groups: pl.DataFrame
    group_items: pl.DataFrame
    leaks: pl.DataFrame
    texts: pl.DataFrame
    duplicates: pl.DataFrame

    @property
    def related_pairs(self) -> pl.DataFrame:
        pairs = self.neighbours.filter("stands_out").select(
            "correlation", run=pl.min_horizontal("run", "neighbour"), neighbour=pl.max_horizontal("run", "neighbour")
        )
        return pairs.sort(-pl.col("correlation"), "run", "neighbour").unique(
            ["run", "neighbour"], keep="first", maintain_order=True
        )

    def counts(self) -> Card:
        """How many leads each detector has, or None where it tested nothing."""
        n_group_items = self.group_items.filter("flagged")["item"].n_unique()
        return {
            "n_misfits": self.runs["misfit"].sum() if self.runs["person_fit"].count() else None,
            "n_related_pairs": self.related_pairs.height if self.neighbours.height else None,
            "n_group_items": n_group_items if self.groups["n_items_tested"].sum() else None,
            "n_leak_leads": self.leaks["flagged"].sum() if self.leaks["p_value"].count() else None,
        }

    def findings(self) -> Iterator[tuple[str, str, str]]:
        """Each part's name, status and text."""
        if self.card["n_items"] is not None:
            yield from ((name, *describe(self)) for name, describe in _PARTS.items())
        elif self.card["n_votes"] is None:
            yield "responses", NO_DATA, "The audit of the responses failed; `notices` says why."
        else:
            yield "top", *_top_by_votes(self.card)
            yield "responses", NO_DATA, "There are only votes, so items, model fit, groups and leaks are not audited."
        yield "voters", *_voters(self.card)


def _some(names: Iterable[str], most: int = 3) -> str:
    listed = list(names)
    return "; ".join(listed[:most]) + (f"; and {len(listed) - most:,} more" if len(listed) > most else "")


def _lead_if(condition: object) -> str:
    return LEAD if condition else INFO


def _trust(audit: Audit) -> Finding:
    if not audit.fit:
        return NO_DATA, "There is no IRT fit; `notices` says why."
    text = "Ranking: {ranking_verdict}. {ranking_reason} Item claims: {item_verdict}. {item_reason}"
    return INFO, text.format_map(audit.fit)


def _items(audit: Audit) -> Finding:
    card, items = audit.card, audit.items
    if card["n_runs"] < MIN_RUNS and not card["n_flagged"]:
        return NO_DATA, f"Judging items needs at least {MIN_RUNS} runs, and there are {card['n_runs']}."
    counts = {
        text: items[name].sum() if items[name].dtype == pl.Boolean else items[name].count()
        for name, text in _FLAGS.items()
    }
    counts["whose passes look like luck"] = items["reasons"].str.contains("look like luck").sum()
    counts["whose scores contradict the key"] = items["n_contradicting"].count()
    kinds = "".join(f", {count:,} {text}" for text, count in counts.items() if count)
    reversals = f"{card['n_reversed']:,} reversed (of {card['n_negative']:,} whose slope is negative at all)"
    settled = items["verdict"].is_in(["keep", "fix", "drop"]).sum()
    text = f"{card['n_flagged']:,} of {counted(card['n_items'], 'item')} flagged: {reversals}{kinds}."
    text += f" Your verdicts settle {settled:,}." if settled else ""
    text += "" if items["flip_rate"].count() else " Flakiness is untested, as there are no pass-or-fail repeats."
    return _lead_if(card["n_flagged"]), text


def _duplicates(audit: Audit) -> Finding:
    if audit.texts.is_empty():
        return NO_DATA, "This needs the items' text, from an item file or from logs read with --item-text."
    within = pl.col("other_benchmark") == pl.col("benchmark")
    pairs = audit.duplicates.filter(within, pl.col("item") < pl.col("other_item"))
    # A template that is filled in otherwise has another answer, and is another question.
    variant = (pl.col("similarity") < 1) & pl.col("same_key").eq_missing(False)
    same, variants = pairs.filter(similarity=1).height, pairs.filter(variant).height
    text = f"Pairs of its items: {same:,} in the same words, {pairs.height - same - variants:,} in nearly the same, "
    text += f"and {variants:,} more with another answer, as from a template."
    repeats = audit.duplicates.filter(~variant)
    shared = repeats.filter(~within).group_by("other_benchmark").agg(n=pl.col("item").n_unique())
    shared = shared.sort("n", "other_benchmark", descending=[True, False])
    if others := [f"{counted(n, 'item')} in {name}" for name, n in shared.rows()]:
        text += f" Asked elsewhere too: {_some(others)}."
    if torn := audit.duplicates.filter(similarity=1, same_key=False)["item"].n_unique():
        text += f" For {counted(torn, 'item')}, the same question has another key."
    return _lead_if(repeats.height), text


def _dropping(audit: Audit) -> Finding:
    card = audit.card
    if card["leader"] is None:
        return _ONE_RUN
    if not card["n_flagged"]:
        return INFO, "No item is flagged, so there is nothing to drop."
    if card["unflagged_tau"] is None:
        return NO_DATA, "No ranking is left to compare once the flagged items are dropped."
    changes = card["unflagged_leader"] != card["leader"]
    leader = f"{card['unflagged_leader']} takes the lead" if changes else "the leader stays"
    most = card["unflagged_max_move"]
    moves = f"runs move by at most {counted(most, 'place')}" if most else "no run moves"
    return _lead_if(changes), f"Without the flagged items {leader}, and {moves} (tau {card['unflagged_tau']:.2f})."


def _top(audit: Audit) -> Finding:
    card = audit.card
    if card["leader"] is None:
        return _ONE_RUN
    tied, compared = card["n_tied_with_leader"], card["n_compared_with_leader"]
    if not compared:
        return NO_DATA, f"The leader is {card['leader']}, but `pairwise_decisions` pairs it with no run; see `notices`."
    others = counted(compared, "other run")
    first = f"is not clearly ahead of {tied:,} of {others}" if tied else f"is clearly ahead of {others}"
    if rest := card["n_runs"] - 1 - compared:
        first += f" ({rest:,} more had too few items, or no comparison with it)"
    levels = f"The best {card['n_top']} fall into {card['n_top_levels']} levels that can be told apart"
    if card["n_top_levels"] == 1:
        levels = f"No two of the best {card['n_top']} are told apart"
    return _lead_if(tied), f"The leader, {card['leader']}, {first}. {levels}."


def _top_by_votes(card: Card) -> Finding:
    if card["leader"] is None:
        return NO_DATA, "The votes give no ranking."
    tied = card["n_tied_with_leader"]
    others = counted(tied, "other model")
    return _lead_if(tied), f"The leader is {card['leader']}. Allowing for all comparisons, {others} could be first."


def _reliability(audit: Audit) -> Finding:
    value = audit.card["reliability"]
    if value is None:
        return _NO_FIT
    return _lead_if(
        value < _LEAST_RELIABILITY
    ), f"{value:.1%} of the variance in ability is signal, and the rest is noise."


def _spread(audit: Audit) -> Finding:
    if audit.card["difficulty_p50"] is None:
        return NO_DATA, "This needs an IRT fit, and items that some runs solve and others do not."
    text = (
        "Among items with mixed results, the middle 80% of difficulties run from {difficulty_p10:.1f} to "
        "{difficulty_p90:.1f} (median {difficulty_p50:.1f}; the average run's ability is 0), and of discriminations "
        "from {discrimination_p10:.1f} to {discrimination_p90:.1f} (median {discrimination_p50:.1f})."
    )
    return INFO, text.format_map(audit.card)


def _extremes(audit: Audit) -> Finding:
    high, low = audit.card["share_at_ceiling"], audit.card["share_at_chance"]
    if high is None:
        return NO_DATA, f"This needs items that at least {MIN_RUNS} runs were scored on."
    text = (
        f"{high:.0%} of the items are passed at least {CEILING:.0%} of the time, and {low:.0%} are at chance or floor."
    )
    return _lead_if(high + low > 1 / 3), text


def _range(audit: Audit) -> Finding:
    card = audit.card
    if not audit.runs["ability"].count():
        return _NO_FIT
    if card["measures_from"] is None:
        return LEAD, f"One pass measures no ability with a standard error below {WELL_MEASURED}; more items may help."
    text = (
        "It measures abilities from {measures_from:.1f} to {measures_to:.1f} well. Runs above that range: "
        "{n_runs_above_range}; below it: {n_runs_below_range}."
    )
    return _lead_if(card["n_runs_above_range"]), text.format_map(card)


def _item_sample(audit: Audit) -> Finding:
    agreement, holds = audit.card["split_half_tau"], audit.card["leader_holds_items"]
    if agreement is None:
        return NO_DATA, "This needs at least ten items, and two runs whose scores differ."
    text = f"Two random halves of the items agree at tau {agreement:.2f}; the leader wins {holds:.0%} of resamples."
    return _lead_if(agreement < _LEAST_SPLIT_HALF_TAU), text


def _mixture(audit: Audit) -> Finding:
    agreement, holds = audit.card["mixture_tau"], audit.card["leader_holds_mixture"]
    if agreement is None:
        return NO_DATA, "This needs items in at least two subsets, and two runs whose scores differ."
    text = f"Random weights on the subsets, whatever their sizes, keep the ranking at tau {agreement:.2f}; "
    text += f"the leader wins {holds:.0%} of them."
    return _lead_if(agreement < _LEAST_MIXTURE_TAU or holds < 0.5), text


def _model_fit(audit: Audit) -> Finding:
    if audit.card["n_misfits"] is None:
        return NO_DATA, "This needs an IRT fit, and runs with at least ten responses."
    odd = audit.runs.filter("misfit").sort("relative_fit", "run")
    if odd.is_empty():
        return INFO, "No run's answers are unusually erratic."
    names = _some(f"{run} (person fit {lz:.1f}; 0 is usual)" for run, lz in odd.select("run", "person_fit").rows())
    return LEAD, f"Erratic answers, as from a mixed or degraded endpoint, a leak or an unusual model: {names}."


def _order(audit: Audit) -> Finding:
    if not audit.runs["ability"].count():
        return _NO_FIT
    ahead = audit.runs.drop_nulls("overtakes").sort(
        pl.col("ability_rank") - pl.col("accuracy_rank"), "ability_rank", "run"
    )
    if ahead.is_empty():
        return INFO, "Accuracy and ability put the runs in the same order."
    example = "{run} (rank {accuracy_rank} by accuracy, {ability_rank} by ability) over {overtakes}. {overtakes_reason}"
    text = f"Ability puts {counted(ahead.height, 'run')} above a more accurate one. Most of all: "
    return INFO, text + example.format_map(ahead.row(0, named=True))


def _lineage(audit: Audit) -> Finding:
    if audit.neighbours.is_empty():
        return NO_DATA, f"This needs an IRT fit of {kinship.MIN_RUNS} runs that share {kinship.MIN_SHARED_ITEMS} items."
    pairs = [f"{run} and {other} ({r:.2f})" for r, run, other in audit.related_pairs.rows()]
    if not pairs:
        return INFO, "No pair of runs answers unusually alike."
    return LEAD, f"These answer alike beyond ability, and may share a model, scaffold or skill: {_some(pairs)}."


def _cost(audit: Audit) -> Finding:
    fitted = audit.runs.drop_nulls("ability")
    usage = next((name for name in USAGE if fitted[name].count() > 1), None)
    if usage is None:
        return NO_DATA, "This needs the cost, tokens or time of at least two fitted runs."
    best = fitted.filter(pl.col("frontier").str.contains(usage)).sort("ability", descending=True)
    names = _some(
        f"{run} (ability {x:.2f} at {spent:,.4g})" for run, x, spent in best.select("run", "ability", usage).rows()
    )
    return (
        INFO,
        f"Of {counted(fitted[usage].count(), 'run')}, the ablest for their {USAGE[usage]} per attempt are: {names}.",
    )


def _groups(audit: Audit) -> Finding:
    tested = audit.groups.filter(pl.col("n_items_tested") > 0)
    if tested.is_empty():
        return NO_DATA, f"This needs a model attribute, such as open_weights, with {MIN_GROUP} models on each side."
    found = tested.filter(pl.col("n_items_flagged") > 0).sort(-pl.col("n_items_flagged"), "attribute", "level")
    if found.is_empty():
        return INFO, f"No item differs at matched ability by {', '.join(tested['attribute'].unique().sort())}."
    rows = found.select("attribute", "level", "n_items_flagged").rows()
    names = _some(f"{counted(count, 'item')} for {attribute} = {level}" for attribute, level, count in rows)
    return LEAD, f"At matched ability, some items may favour one side: {names}."


def _leaks(audit: Audit) -> Finding:
    tested = audit.leaks.drop_nulls("p_value")
    if tested.is_empty():
        return NO_DATA, "No run has been tested on a fingerprint or exposed set; see `benchmetry leaks --help`."
    text = "{run} on the {kind} set {item_set} ({observed:.0f}% against {expected:.0f}% expected)"
    found = [text.format_map(row) for row in tested.filter("flagged").sort("p_value", "run").iter_rows(named=True)]
    if not found:
        return INFO, f"None of {counted(tested.height, 'test')} of a run on a fingerprint or exposed set shows a leak."
    return LEAD, f"Possible leaks: {_some(found)}."


def _voters(card: Card) -> Finding:
    if card["n_votes"] is None:
        return NO_DATA, "There are no preference votes."
    votes = counted(card["n_votes"], "vote")
    if not card["n_voters"]:
        return NO_DATA, f"The {votes} do not say who voted."
    text = (
        f"{votes} by {counted(card['n_voters'], 'voter')}, as concentrated as {card['effective_voters']:.0f} equally "
        f"active ones; the busiest cast {card['top_voter_share']:.0%}. {card['tie_share']:.0%} are ties."
    )
    if card["first_wins_share"] is not None:
        text += f" The model listed first wins {card['first_wins_share']:.0%} of the rest."
    return _lead_if(card["top_voter_share"] > _MOST_VOTER_SHARE or card["effective_voters"] < _FEWEST_VOTERS), text


_PARTS = {
    "trust": _trust,
    "top": _top,
    "items": _items,
    "duplicates": _duplicates,
    "dropping items": _dropping,
    "model fit": _model_fit,
    "lineage": _lineage,
    "groups": _groups,
    "leaks": _leaks,
    "reliability": _reliability,
    "range": _range,
    "item spread": _spread,
    "ceiling and chance": _extremes,
    "item sample": _item_sample,
    "task mixture": _mixture,
    "accuracy and ability": _order,
    "cost": _cost,
}
