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
    counts = {
        "model": tables["models"].height,
        "benchmark": tables["benchmarks"].height,
        "measured score": int(tables["tiers"].filter(tier="measured")["n_cells"].sum()),
        "estimate": sum(_estimates_by_tier(tables).values()),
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
    if tables["about"]["opens_with_overall"].item():
        ranked = tables["overall_abilities"].drop_nulls("rank").sort("rank", "model")
        yield _first_place("Overall", "leads", ranked, "measured scores alone", "#leaderboards")
        return
    for benchmark in tables["pairs"]["benchmark"].unique(maintain_order=True).head(_MAX_LEADERS):
        yield _paired_leader(benchmark, tables["pairs"].filter(benchmark=benchmark), tables["runs"])


def _first_place(topic: str, verb: str, ranked: pl.DataFrame, basis: str, link: str) -> Finding:
    leader, rivals = ranked["model"][0], ranked[1:].filter(rank_lo=1)["model"].to_list()
    leads = f"{leader} {verb}"
    start = f"It ranks first of {counted(ranked.height, 'model')} on {basis}"
    if not rivals and ranked["rank_hi"][0] == 1:
        return Finding(topic, f"{leads}.", f"{start}. No other model's 90% rank range reaches first.", link)
    detail = f"{start}, but its 90% rank range reaches down to {ranked['rank_hi'][0]}."
    if rivals:
        detail = f"{start}. Their 90% rank ranges do not rule out {_listed(rivals)} for first place."
    return Finding(topic, f"{leads}, but not clearly.", detail, link)


def _paired_leader(benchmark: str, pairs: pl.DataFrame, runs: pl.DataFrame) -> Finding:
    leader = pairs["run_a"][0]
    score = runs.filter(benchmark=benchmark, run=leader)["score"][0]
    own = pairs.filter((pl.col("run_a") == leader) | (pl.col("run_b") == leader))
    level = own.filter((pl.col("run_a") != leader) | (pl.col("verdict") != "a"))
    beaten = f"{own.height - level.height or 'none'} of the next {own.height} runs"
    if own.height == 1:
        beaten = "no other run" if level.height else "the other run"
    detail = f"It scores {score:.1f}% on {benchmark}. Compared item by item, it clearly beats {beaten}."
    if level.is_empty():
        return Finding("Leader", f"{leader} is clearly the best.", detail, _page_of(benchmark))
    rivals = [b if a == leader else a for a, b in level.select("run_a", "run_b").iter_rows()]
    needed, shared = level.select("items_needed", "n_items").row(0)
    if needed:
        about = round(needed, 2 - len(str(needed)))
        detail += f" Settling the gap to {rivals[0]} would take about {about:,} items; there are {shared:,}."
    doubt = f"cannot be told from {_listed(rivals)}" if len(rivals) <= 2 else "not clearly"
    return Finding("Leader", f"{leader} leads, but {doubt}.", detail, _page_of(benchmark))


def _estimates(tables: Tables) -> Iterator[Finding]:
    tiers = _estimates_by_tier(tables)
    if not (total := sum(tiers.values())):
        return
    high, low = (tiers.get(tier, 0) / total for tier in ("high", "low"))
    mix = f"Of {counted(total, 'estimate')}, {high:.0%} are in the high tier and {low:.0%} in the low."
    published = tables["about"]["method"].item()
    trials = tables["holdout"].drop_nulls("median_error")
    # Weighting the tiers as they are published needs hidden scores in each of them.
    tier = "published_mix" if trials.filter(protocol="random", tier="published_mix").height else "all"
    random = trials.filter(protocol="random", tier=tier)
    if random.filter(method=published).is_empty():
        yield Finding("Estimates", "The estimates were not tested on randomly hidden scores.", mix, "#accuracy", True)
        return
    trial = random.filter(method=published).row(0, named=True)
    tested = round(trial["n_cells"] * trial["share_filled"])
    weighted = ", weighted to the tiers published here" if tier == "published_mix" else ""
    detail = [f"That is the median error on {counted(tested, 'hidden score')}{weighted}."]
    for error in random.filter(method="column_mean")["median_error"]:
        detail.append(f"Guessing the benchmark's mean is off by {error:.1f}.")
    # That trial hides other cells, so a smaller error there would not mean that fewer scores are better.
    worse = trials.filter(pl.col("median_error") > trial["median_error"])
    for error in worse.filter(protocol="keep_1", method=published, tier=tier)["median_error"]:
        detail.append(f"From a single measured score, expect {error:.1f}.")
    if trial["coverage"] is not None:
        detail.append(f"The 90% intervals held {trial['coverage']:.0%} of the time.")
    for count, coverage in tables["live_accuracy"].filter(tier="all").select("n_cells", "coverage").iter_rows():
        detail.append(f"For {counted(count, 'past estimate')} since measured, they held {coverage:.0%} of the time.")
    headline = f"A typical estimate is off by {trial['median_error']:.1f} points."
    yield Finding("Estimates", headline, " ".join([*detail, mix]), "#accuracy")


def _estimates_by_tier(tables: Tables) -> dict[str, int]:
    return dict(tables["tiers"].filter(pl.col("tier") != "measured").iter_rows())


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
    detail = [f"{worst['benchmark']} has the most flags, {worst['n_flagged']:,}."] if cards.height > 1 else []
    if easy := tables["always_solved"].item():
        detail.insert(0, f"Every run solves {easy:,} of the flagged items, which need no reading.")
    if worst["n_reversed"]:
        detail.append(f"On {counted(worst['n_reversed'], 'item')} stronger models do worse.")
    if leader := worst["unflagged_leader"]:
        outcome = "its leader stays" if leader == worst["leader"] else f"{leader} would lead it"
        detail.append(f"Without the flagged items {outcome}.")
    if worst["item_trust"] != "trusted":
        detail.append("Its data is too thin to be sure about a single item.")
    items = counted(int(cards["n_items"].sum()), "item")
    headline = f"{flagged:,} of {items} {'is' if flagged == 1 else 'are'} flagged for review."
    yield Finding("Items", headline, " ".join(detail), _page_of(worst["benchmark"]))


def _leaks(tables: Tables) -> Iterator[Finding]:
    for lead in tables["leaks"].sort("p_value", maintain_order=True).head(1).iter_rows(named=True):
        detail = (
            f"It scores {lead['observed']:.0f}% on {counted(lead['n_items'], lead['kind'] + ' item')}, where its other "
            f"answers predict {lead['expected']:.0f}%. This is a lead, not proof."
        )
        headline = f"{lead['run']} may have seen part of {lead['benchmark']}."
        yield Finding("Leaks", headline, detail, _page_of(lead["benchmark"]), True)


def _compression(tables: Tables) -> Iterator[Finding]:
    sizes = tables["compression_summary"]
    # Where the models lie close together, a small error alone would not show that they can be ranked.
    targets = pl.col("items_for_mae", "items_for_spearman")
    sizes = sizes.with_columns(
        needed=pl.when(pl.all_horizontal(targets.is_not_null())).then(pl.max_horizontal(targets))
    )
    share = pl.col("needed") / pl.col("n_items_total")
    useful = sizes.filter(share < 1, protocol="folds", method="greedy").sort(share, "benchmark")
    if useful.is_empty():
        return
    best = useful.row(0, named=True)
    sizes = sizes.filter(benchmark=best["benchmark"])
    random = sizes.filter(protocol="folds", method="random")["needed"].drop_nulls()
    detail = [
        f"They rank unseen models at a Spearman correlation of {best['target_spearman']:g} or more, and predict their "
        f"full scores with a mean error of at most {best['target_mae']:g} points.",
        f"Random items need {random[0]:,}." if len(random) else "Random items never got there.",
    ]
    if level := sizes.filter(method="greedy", random_as_good=True)["protocol"].to_list():
        where = "Over all sizes" if "folds" in level else f"On the {_listed(level)} models"
        detail.append(f"{where}, random items may do as well or better.")
    headline = f"{best['needed']:,} of {best['n_items_total']:,} items can stand in for {best['benchmark']}."
    yield Finding("Subsets", headline, " ".join(detail), _page_of(best["benchmark"]))


def _votes(tables: Tables) -> Iterator[Finding]:
    for arena in tables["vote_summary"].sort("n_votes", "benchmark").tail(1).iter_rows(named=True):
        name = arena["benchmark"]
        ranked = tables["ratings"].filter(benchmark=name).drop_nulls("rank").sort("rank", "model")
        if ranked.height > 1:
            basis = f"{counted(arena['n_votes'], 'vote')} in {name}"
            yield _first_place("Votes", "is the voters' favourite", ranked, basis, _page_of(name))


def _changes(tables: Tables) -> Iterator[Finding]:
    if "causes" not in tables:
        return
    causes = tables["causes"]["cause"].unique(maintain_order=True).to_list()
    counts = tables["change_counts"]
    changed = counted(int(counts["n_cells"].sum()), "score") if counts.height else "No score"
    detail = [f"The {_listed(causes, most=4)} changed."] if causes else []
    detail += [f"{kind.capitalize()}: {count:,}." for kind, count in counts.iter_rows()]
    headline = f"{changed} changed since version {tables['compared']['version'][0]}."
    yield Finding("Changes", headline, " ".join(detail), "#changes")
