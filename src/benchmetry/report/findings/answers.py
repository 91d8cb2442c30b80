"""Who leads, what is best for the money, which benchmarks still work, and what changed. Each says why if it cannot."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from benchmetry.report.findings.wording import Finding, Tables, page_of, title_of, with_names
from benchmetry.text import counted, listed
from benchmetry.workflows import best
from benchmetry.workflows.leaderboards import Board

_WHO_LEADS = "Who leads?"
_NEAR, _FAR = 5, 10
"""Points behind the leader that a buyer may accept."""


def leader(tables: Tables) -> Finding:
    if tables["about"]["opens_with_overall"].item():
        ranked = tables["models"].drop_nulls("rank")
        basis = f"its measured scores on {counted(ranked['n_benchmarks'][0], 'benchmark')}"
        headline, detail = first_place(ranked, "leads", basis)
        return Finding(_WHO_LEADS, headline, detail, "#models", figure="leaders")
    if tables["pairs"].height:
        return _paired_leader(tables, tables["pairs"]["benchmark"][0])
    if tables["scores"].is_empty():
        return Finding(_WHO_LEADS, "No model has a score yet.", "Sources lists what was read.", "#sources")
    top = tables["benchmarks"].row(0, named=True)
    headline = f"{top['best_model']} has the best score on {top['title']}."
    if top["n_tied"]:
        headline = f"{top['best_model']} and {top['n_tied']:,} more share the best score on {top['title']}."
    detail = "There are too few scores to rank models overall, or to say whether that lead is real."
    link = page_of(top["benchmark"], "scores")
    return Finding(_WHO_LEADS, headline, detail, link, figure="scores", subject=top["benchmark"])


def first_place(ranked: pl.DataFrame, verb: str, basis: str) -> tuple[str, str]:
    """A headline and its grounds. The lead is clear if the 90% ranges of ranks leave first place to one model."""
    first, rivals = ranked.row(0, named=True), best.rivals(ranked)
    leads = f"{first['display_name']} {verb}"
    # Ranks are places among the reference's models.
    among = ranked.height - (int(ranked["own"].sum()) if "own" in ranked else 0)
    start = f"It ranks first of {counted(among, 'model')}, by {basis}"
    if first.get("own"):
        start = f"It would rank first among the {counted(among, 'reference model')}, by {basis}"
    if rivals:
        return f"{leads}, but not clearly.", f"{start}, but {listed(rivals, last='or')} could be first."
    if first["rank_hi"] > 1:
        return f"{leads}, but not clearly.", f"{start}, but its 90% range of ranks reaches down to {first['rank_hi']}."
    return f"{leads}, and clearly.", f"{start}. No other model's 90% range of ranks reaches first."


def _paired_leader(tables: Tables, benchmark: str) -> Finding:
    answer = partial(Finding, _WHO_LEADS, link=page_of(benchmark, "pairs"), figure="runs", subject=benchmark)
    pairs = tables["pairs"].filter(benchmark=benchmark)
    first = pairs["run_a"][0]
    score = tables["runs"].filter(benchmark=benchmark, run=first)["score"][0]
    own = pairs.filter((pl.col("run_a") == first) | (pl.col("run_b") == first))
    level = own.filter((pl.col("run_a") != first) | (pl.col("verdict") != "a"))
    beaten = f"{own.height - level.height or 'none'} of the next {own.height} runs"
    if own.height == 1:
        beaten = "no other run" if level.height else "the other run"
    detail = f"It scores {score:.1f}% on {title_of(tables, benchmark)}. Item by item, it clearly beats {beaten}."
    if level.is_empty():
        return answer(f"{first} is clearly the best.", detail)
    rivals = [b if a == first else a for a, b in level.select("run_a", "run_b").iter_rows()]
    needed, shared = level.select("items_needed", "n_items").row(0)
    if needed:
        about = round(needed, 2 - len(str(needed)))
        detail += f" Settling the gap to {rivals[0]} would take about {about:,} items; there are {shared:,}."
    doubt = f"cannot be told from {listed(rivals)}" if len(rivals) <= 2 else "not clearly"
    return answer(f"{first} leads, but {doubt}.", detail)


def second_leader(tables: Tables) -> Iterator[Finding]:
    """Where runs are compared in place of an overall ranking, the next benchmark may have another leader."""
    if not tables["about"]["opens_with_overall"].item():
        for benchmark in tables["pairs"]["benchmark"].unique(maintain_order=True)[1:2]:
            yield replace(_paired_leader(tables, benchmark), topic=title_of(tables, benchmark))


def votes(tables: Tables) -> Iterator[Finding]:
    for arena in tables["vote_summary"].sort("n_votes", "benchmark").tail(1).iter_rows(named=True):
        name = arena["benchmark"]
        ranked = with_names(tables, tables["ratings"].filter(benchmark=name).drop_nulls("rank").sort("rank", "model"))
        if ranked.height > 1:
            basis = f"{counted(arena['n_votes'], 'vote')} in {title_of(tables, name)}"
            yield Finding("Votes", *first_place(ranked, "is the voters' favourite", basis), page_of(name, "ratings"))


def best_value(board: Board) -> Finding:
    answer = partial(Finding, "What is best for the money?")
    if not board.rows["price"].count():
        advice = "Prices come with the public sources, or from the project's prices.csv."
        return answer("No ranked model has a price.", advice, "#models")
    answer = partial(answer, link="#models?at=price", figure="prices")
    first = board.rows.row(0, named=True)
    picks = {
        points: pick
        for points in (() if first["points"] is None else (_NEAR, _FAR))
        for pick in best.cheapest_within(board.rows, points).head(1).iter_rows(named=True)
    }
    if not picks:
        pick = board.rows.drop_nulls("price").row(0, named=True)
        standing = f"It ranks {pick['rank']}, at a blended {_dollars(pick)} per million tokens."
        return answer(f"{pick['display_name']} is the best model with a known price.", standing)
    (points, pick), far = next(iter(picks.items())), picks[_FAR]
    headline = f"{pick['display_name']} is the cheapest within {points} points of the leader."
    detail = [f"Its blended price is {_dollars(pick)} per million tokens."]
    if pick == first:
        headline = f"No model within {points} points of {first['display_name']} costs less."
    elif first["price"] is not None:
        detail = [f"Its blended price is {_dollars(pick)} per million tokens, against the leader's {_dollars(first)}."]
    if far != pick:
        detail.append(f"Within {_FAR} points, the cheapest is {far['display_name']}, at {_dollars(far)}.")
    for best_open in board.rows.filter("open_weights").head(1).iter_rows(named=True):
        detail.append(f"The best known to have open weights is {best_open['display_name']} (rank {best_open['rank']}).")
    return answer(headline, " ".join(detail))


def _dollars(model: dict[str, float]) -> str:
    return f"${model['price']:,.2f}"


def useful_benchmarks(benchmarks: pl.DataFrame) -> Finding:
    answer = partial(Finding, "Which benchmarks still tell models apart?", link="#benchmarks")
    if benchmarks.filter(pl.col("status") != "unknown").is_empty():
        return answer("It is too early to say.", "That takes three models' scores, on a scale with a known ceiling.")
    active = benchmarks.filter(status="active").height
    detail = []
    for status, meaning in {"saturated": "Saturated", "stale": "Out of date", "too hard": "Too hard so far"}.items():
        if titles := benchmarks.filter(status=status)["title"].to_list():
            detail.append(f"{meaning}: {listed(titles, most=3 if status == 'saturated' else 1)}.")
    headline = f"{active:,} of {counted(benchmarks.height, 'benchmark')} still {'has' if active == 1 else 'have'}"
    return answer(f"{headline} room at the top.", " ".join(detail) or "None is saturated.", figure="statuses")


def changes(tables: Tables) -> Finding:
    figure = "frontier" if tables["frontier"].height > 1 else ""
    answer = partial(Finding, "What changed?", link="#changes", figure=figure)
    if "digest" not in tables:
        detail = "This report compares no earlier version."
        if not figure:
            return answer("There is nothing to compare.", detail)
        before, last = tables["frontier"].tail(2).iter_rows(named=True)
        headline = f"{last['display_name']} overtook {before['display_name']} on {last['released']}."
        said = filter(None, ["That is by release date, on today's scores.", last["caution"], detail])
        return answer(headline, " ".join(said), link="#models?at=progress")
    since = f"since version {tables['baseline']['version'].item()}"
    causes = tables["causes"]["cause"].unique(maintain_order=True).to_list()
    if not (digest := tables["digest"]["news"].to_list()):
        return answer(f"No measured score changed {since}.", f"The {listed(causes, 4)} did." if causes else "")
    return answer(digest[0], " ".join([*digest[1:], f"All that is {since}."]))
