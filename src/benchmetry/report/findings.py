"""The findings that open the report, in plain words. Each is left out where the data cannot support it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

import polars as pl

from benchmetry.text import counted, printable

Tables = Mapping[str, pl.DataFrame]
_MAX_LEADERS = 2
_FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Finding:
    topic: str
    headline: str
    detail: str
    link: str
    warning: bool = False


def findings(tables: Tables) -> list[Finding]:
    finders = (_troubles, _leaders, _estimates, _harnesses, _items, _leaks, _compression, _votes, _changes)
    return [finding for finder in finders for finding in finder(tables)]


def inventory(tables: Tables) -> list[tuple[int, str]]:
    """What the version holds, as counts with their nouns."""
    tiers = dict(tables["tiers"].iter_rows())
    counts = {
        "model": tables["models"].height,
        "benchmark": tables["benchmarks"].height,
        "measured score": tiers.pop("measured", 0),
        "estimate": sum(tiers.values()),
        "per-item result": int(tables["runs"]["n_scored"].sum()),
        "vote": int(tables["vote_summary"]["n_votes"].sum()),
    }
    return [(count, counted(count, noun).split(" ", 1)[1]) for noun, count in counts.items() if count]


def _listed(names: Sequence[str], most: int = 3) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _page_of(benchmark: str) -> str:
    return f"#benchmarks/{quote(printable(benchmark), safe='')}"


def _troubles(tables: Tables) -> Iterator[Finding]:
    if stale := tables["sources"].filter(health="stale")["source"].to_list():
        detail = f"The last attempt to read {_listed(stale)} failed, so this version uses older data or none."
        yield Finding("Sources", f"{counted(len(stale), 'source')} could not be refreshed.", detail, "#sources", True)
    if failed := tables["notices"].filter(kind="failed")["message"].to_list():
        yield Finding("Run", f"{counted(len(failed), 'fit')} failed.", f"The first: {failed[0]}", "#sources", True)


def _leaders(tables: Tables) -> Iterator[Finding]:
    ranked = tables["overall_abilities"].drop_nulls("rank").sort("rank", "model")
    if ranked.height > 1:
        yield _first_place("Overall", ranked, "measured scores alone", "#leaderboards")
        return
    # With too few benchmarks for an overall ranking, each one's leader is the news.
    for benchmark in tables["pairs"]["benchmark"].unique(maintain_order=True).head(_MAX_LEADERS):
        yield _paired_leader(benchmark, tables["pairs"].filter(benchmark=benchmark), tables["runs"])


def _first_place(topic: str, ranked: pl.DataFrame, basis: str, link: str) -> Finding:
    leader, rivals = ranked["model"][0], ranked[1:].filter(rank_lo=1)["model"].to_list()
    start = f"It ranks first of {counted(ranked.height, 'model')} on {basis}"
    if not rivals:
        return Finding(topic, f"{leader} leads.", f"{start}. No other model's 90% rank range reaches first.", link)
    detail = f"{start}. Within their 90% rank ranges, {_listed(rivals)} could be first instead."
    return Finding(topic, f"{leader} leads, but not clearly.", detail, link)


def _paired_leader(benchmark: str, pairs: pl.DataFrame, runs: pl.DataFrame) -> Finding:
    leader = pairs["run_a"][0]
    score = runs.filter(benchmark=benchmark, run=leader)["score"][0]
    own = pairs.filter((pl.col("run_a") == leader) | (pl.col("run_b") == leader))
    beaten = (pl.col("run_a") == leader) & (pl.col("verdict") == "a")
    level = own.filter(~beaten)
    detail = (
        f"It scores {score:.1f}%. Item by item, it beats {own.height - level.height} of the next "
        f"{counted(own.height, 'run')}."
    )
    if level.is_empty():
        return Finding(benchmark, f"{leader} is clearly the best.", detail, _page_of(benchmark))
    rivals = [b if a == leader else a for a, b in level.select("run_a", "run_b").iter_rows()]
    if needed := level["items_needed"][0]:
        detail += (
            f" Settling the gap to {rivals[0]} would take about {needed:,} items; there are {level['n_items'][0]:,}."
        )
    return Finding(
        benchmark, f"{leader} leads, but cannot be told from {_listed(rivals)}.", detail, _page_of(benchmark)
    )


def _estimates(tables: Tables) -> Iterator[Finding]:
    tiers = dict(tables["tiers"].iter_rows())
    tiers.pop("measured", 0)
    if not (total := sum(tiers.values())):
        return
    trials = tables["holdout"].filter(protocol="random", tier="published_mix").drop_nulls("median_error")
    ours = trials.filter(method="default")
    mix = f"{tiers.get('high', 0) / total:.0%} of them are in the high tier and {tiers.get('low', 0) / total:.0%} in the low."
    if ours.is_empty():
        detail = f"Too few scores were measured to test them on hidden ones. {mix}"
        yield Finding(
            "Estimates", f"{counted(total, 'missing score')} got an untested estimate.", detail, "#matrix", True
        )
        return
    trial = ours.row(0, named=True)
    detail = f"That is the median error on {counted(trial['n_cells'], 'hidden score')}, weighted like the {total:,} estimates here"
    for error in trials.filter(method="column_mean")["median_error"]:
        detail += f"; a benchmark's mean is off by {error:.1f}"
    detail += f". The 90% intervals held {trial['coverage']:.0%} of the time. {mix}"
    for live in tables["live_accuracy"].filter(tier="all").iter_rows(named=True):
        detail += f" Of {counted(live['n_cells'], 'past estimate')} since measured, {live['coverage']:.0%} held."
    yield Finding("Estimates", f"A typical estimate is off by {trial['median_error']:.1f} points.", detail, "#accuracy")


def _harnesses(tables: Tables) -> Iterator[Finding]:
    pairs = tables["harness_disagreement"].filter(small_overlap=False, unit="percent")
    if pairs.is_empty():
        return
    clear = pairs.filter(pl.col("sign_q") <= _FALSE_DISCOVERIES)
    tested = f"{counted(pairs.height, 'pair')} of harnesses with enough shared models"
    if clear.is_empty():
        typical = pairs.select(pl.median("mean_abs_delta")).item()
        detail = f"Across {tested}, a model's score typically moves by {typical:.1f} points."
        yield Finding("Harnesses", "No harness is clearly ahead of another.", detail, "#harnesses")
        return
    gap = clear.sort(pl.col("mean_delta").abs(), maintain_order=True).row(-1, named=True)
    ahead, behind = (gap["harness_a"], gap["harness_b"])[:: 1 if gap["mean_delta"] > 0 else -1]
    lo, hi = sorted((1 if gap["mean_delta"] > 0 else -1) * gap[end] for end in ("mean_delta_lo", "mean_delta_hi"))
    detail = (
        f"On {gap['benchmark']}, the same {gap['n_models']} models score that much higher on average under “{ahead}” "
        f"than under “{behind}” (90% interval {lo:.1f} to {hi:.1f}). The gap is clear in {clear.height} of {tested}."
    )
    headline = f"The harness alone can be worth {abs(gap['mean_delta']):.1f} points."
    yield Finding("Harnesses", headline, detail, "#harnesses")


def _items(tables: Tables) -> Iterator[Finding]:
    cards = tables["benchmark_audit"].drop_nulls("n_flagged")
    if not (flagged := int(cards["n_flagged"].sum())):
        return
    worst = cards.sort("n_flagged", maintain_order=True).row(-1, named=True)
    detail = (
        f"{worst['benchmark']} has {worst['n_flagged']:,} of them"
        if cards.height > 1
        else "They are leads, not verdicts"
    )
    if worst["n_reversed"]:
        detail += f", and on {worst['n_reversed']:,} stronger models do worse"
    detail += "."
    if worst["unflagged_leader"]:
        same = worst["unflagged_leader"] == worst["leader"]
        detail += f" Without them {'the leader stays' if same else worst['unflagged_leader'] + ' would lead'}."
    if worst["item_trust"] != "trusted":
        detail += " There are too few models to be sure about single items."
    headline = f"{flagged:,} of {counted(int(cards['n_items'].sum()), 'item')} {'is' if flagged == 1 else 'are'} flagged for review."
    yield Finding("Items", headline, detail, _page_of(worst["benchmark"]))


def _leaks(tables: Tables) -> Iterator[Finding]:
    for lead in tables["leaks"].sort("p_value", maintain_order=True).head(1).iter_rows(named=True):
        detail = (
            f"It scores {lead['observed']:.0f}% on {counted(lead['n_items'], lead['kind'] + ' item')}, where its other "
            f"answers predict {lead['expected']:.0f}%. This is a lead, not proof."
        )
        headline = f"{lead['run']} may have seen part of {lead['benchmark']}."
        yield Finding("Leaks", headline, detail, _page_of(lead["benchmark"]), True)


def _compression(tables: Tables) -> Iterator[Finding]:
    sizes = tables["compression_summary"].filter(protocol="folds")
    share = pl.col("items_for_mae") / pl.col("n_items_total")
    for best in sizes.filter(share < 1, method="greedy").sort(share, "benchmark").head(1).iter_rows(named=True):
        random = sizes.filter(benchmark=best["benchmark"], method="random")["items_for_mae"].drop_nulls()
        against = f"need {random[0]:,}" if len(random) else "do not get there at any size tried"
        detail = (
            f"They predict an unseen model's full score with a mean error of at most {best['target_mae']:g} points. "
            f"Random items {against}{', which is not clearly worse' if best['random_as_good'] else ''}."
        )
        headline = f"{best['items_for_mae']:,} of {best['n_items_total']:,} items can stand in for {best['benchmark']}."
        yield Finding("Cheaper runs", headline, detail, _page_of(best["benchmark"]))


def _votes(tables: Tables) -> Iterator[Finding]:
    for arena in tables["vote_summary"].sort("n_votes", "benchmark").tail(1).iter_rows(named=True):
        name = arena["benchmark"]
        ranked = tables["ratings"].filter(benchmark=name).drop_nulls("rank").sort("rank", "model")
        if ranked.height > 1:
            yield _first_place("Votes", ranked, f"{counted(arena['n_votes'], 'vote')} in {name}", _page_of(name))


def _changes(tables: Tables) -> Iterator[Finding]:
    if "causes" not in tables:
        return
    causes = tables["causes"]["cause"].unique(maintain_order=True).to_list()
    counts = tables["change_counts"]
    headline = (
        f"{counted(int(counts['n_cells'].sum()), 'score')} changed since version {tables['compared']['version'][0]}."
    )
    kinds = "".join(f" {kind.capitalize()}: {count:,}." for kind, count in counts.iter_rows())
    yield Finding("Changes", headline, (f"The {_listed(causes, 4)} changed." if causes else "") + kinds, "#changes")
