"""Compare named runs of a published version."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from benchmetry.bank import Bank
from benchmetry.comparison.paired import CANNOT_TELL, LEVEL_WITHIN, compare_all, turned
from benchmetry.comparison.run_settings import settings_differ
from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.settings.comparison import MOST_RUNS, ComparisonSettings
from benchmetry.settings.project import load_settings
from benchmetry.sql import sql_text
from benchmetry.tables.catalog import ITEMS, RUNS
from benchmetry.tables.comparison import PAIRWISE_DECISIONS
from benchmetry.text import counted
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.lookup import ModelNames, find_bank
from benchmetry.workflows.result import Level, Result
from benchmetry.workflows.run_names import matching_runs

_MOST_SUBSETS = 8
_WON = pl.col("score_a") > pl.col("score_b")
_KEY = ("benchmark", "run_a", "run_b")


@dataclass(frozen=True)
class Standings:
    """Several runs on one benchmark. `pairs` has the higher-placed run as `run_a`, and a `leader` beats all others."""

    runs: pl.DataFrame
    pairs: pl.DataFrame
    leader: str | None
    unbeaten: list[str]


@dataclass(frozen=True)
class Matchups(Result):
    """`rows` has a decision for each pair on each benchmark, and `flips` the items on which a pair differs.

    `standings` covers the benchmarks with more than one pair. `undecided_among_all` names those with one pair whose
    decision does not survive a correction for all the benchmark's pairs.
    """

    rows: pl.DataFrame
    alpha: float
    warnings: list[str]
    undecided_among_all: list[str]
    flips: pl.DataFrame = field(repr=False)
    standings: dict[str, Standings] = field(repr=False)

    def flipped(self, decision: Mapping[str, object]) -> dict[str, list[str]]:
        """The items that the pair's first run won and lost."""
        flips = self.flips.filter(pl.col(name).eq(decision[name]) for name in _KEY)
        return {"won": flips.filter(_WON)["item"].to_list(), "lost": flips.filter(~_WON)["item"].to_list()}

    def by_subset(self, benchmark: str) -> list[tuple[str, int, int]]:
        """Each subset's wins and losses, if there are few enough to show."""
        flips = self.flips.filter(benchmark=benchmark).drop_nulls("subset")
        counts = flips.group_by("subset").agg(wins=_WON.sum(), losses=(~_WON).sum()).sort("subset")
        return counts.rows() if 1 < counts.height <= _MOST_SUBSETS else []


def compare(warehouse: Warehouse, *names: str, benchmark: str | None = None, alpha: Level | None = None) -> Matchups:
    """Tell whether one model really beats another, from their results on the same items.

    Every pair of the `names` is compared, or with none every pair of a small project's runs. The p-values are corrected
    for the number of pairs on each benchmark.
    """
    if len(names) == 1:
        raise UsageError("Name at least two models or runs, or none to compare them all.")
    settings = load_settings(warehouse.root).comparison
    settings = settings.model_copy(update={"alpha": alpha or settings.alpha})
    runs = warehouse.table(RUNS)
    voted_on = warehouse.query("SELECT model FROM ratings EXCEPT SELECT model FROM runs")["model"]
    if rated := [name for name in names if name in voted_on]:
        raise BenchmetryError(f"{rated[0]} has votes but no per-item results. See the `ratings` table.")
    if runs.is_empty():
        raise BenchmetryError("A comparison needs per-item results, and this version has none.")
    if benchmark is not None:
        runs = runs.filter(benchmark=find_bank(warehouse, benchmark))
    if not names and not 2 <= runs["run"].n_unique() <= MOST_RUNS:
        found = counted(runs["run"].n_unique(), "run")
        raise BenchmetryError(f"Name the runs to compare: there are {found}. `pairwise_decisions` has every pair.")
    models = ModelNames.read(warehouse)
    sides = [matching_runs(runs, name, models) for name in names or runs["run"].unique(maintain_order=True)]
    warnings: list[str] = []
    pairs = pl.concat([pl.DataFrame(schema=dict.fromkeys(_KEY, pl.String)), *_pairs(sides, warnings)])
    parts = [
        part
        for (name,), chosen in pairs.unique(maintain_order=True).group_by("benchmark", maintain_order=True)
        if (part := _compare(warehouse, runs.filter(benchmark=name), chosen, settings, warnings))
    ]
    if not parts:
        raise BenchmetryError(
            " ".join(warnings) or "No benchmark has per-item results for two different runs of these."
        )
    decisions, flips = (pl.concat(frames) for frames in zip(*parts, strict=True))
    decisions = decisions.sort("benchmark", maintain_order=True)
    differing = decisions.drop_nulls("settings_differ").select(*_KEY, "settings_differ").rows()
    warnings = ["On {}, {} and {} were run differently ({}).".format(*row) for row in differing] + warnings
    is_only_pair = pl.len().over("benchmark") == 1
    decided = decisions.filter(is_only_pair, pl.col("verdict") != CANNOT_TELL).select(_KEY).rows()
    several = decisions.filter(~is_only_pair).partition_by("benchmark")
    return Matchups(
        rows=decisions,
        alpha=settings.alpha,
        warnings=list(dict.fromkeys(warnings)),
        undecided_among_all=[pair[0] for pair in decided if _is_undecided_among_all(warehouse, *pair)],
        flips=flips,
        standings={rows["benchmark"][0]: _standings(warehouse, rows) for rows in several},
    )


def _run_scores(warehouse: Warehouse, benchmark: str, runs: Sequence[str]) -> pl.DataFrame:
    """The runs by their score on their own items, best first, with a column for each of a few subsets."""
    rows = warehouse.query(sql_text("subset_credit"), {"benchmark": benchmark, "runs": list(runs)})

    def score(chosen: pl.Expr) -> pl.Expr:
        return (pl.col("credit").filter(chosen).sum() / pl.col("items").filter(chosen).sum()).fill_nan(None)

    sizes = rows.drop_nulls("subset").group_by("subset").agg(pl.col("items").max()).sort("subset").rows()
    shown = sizes if 1 < len(sizes) <= _MOST_SUBSETS else []
    by_subset = [score(pl.col("subset") == name).alias(f"{name} ({size})") for name, size in shown]
    table = rows.group_by("run").agg(score(pl.col("items") > 0).alias("score"), pl.col("items").sum(), *by_subset)
    return table.sort(pl.col("score").round(9), "run", descending=[True, False])


def _standings(warehouse: Warehouse, decisions: pl.DataFrame) -> Standings:
    runs = _run_scores(warehouse, decisions["benchmark"][0], sorted({*decisions["run_a"], *decisions["run_b"]}))
    order = runs["run"].to_list()
    place_a, place_b = (pl.col(side).replace_strict(order, range(len(order))) for side in ("run_a", "run_b"))
    decided = turned(decisions, pl.col("verdict") == "b", "run_a", "run_b").filter(verdict="a")
    leaders = (run for run in order if (decided["run_a"] == run).sum() == len(order) - 1)
    pairs = turned(decisions, place_a > place_b, "run_a", "run_b").sort(place_a, place_b)
    better = pl.when(verdict="a").then("run_a").when(verdict="b").then("run_b").otherwise("verdict")
    unbeaten = [run for run in order if run not in decided["run_b"]]
    return Standings(runs, pairs.with_columns(better=better), next(leaders, None), unbeaten)


def _is_undecided_among_all(warehouse: Warehouse, benchmark: str, *pair: str) -> bool:
    undecided = warehouse.table(PAIRWISE_DECISIONS, benchmark=benchmark, verdict=CANNOT_TELL)
    return not undecided.filter(pl.col("run_a").is_in(pair), pl.col("run_b").is_in(pair)).is_empty()


def _pairs(sides: Sequence[pl.DataFrame], warnings: list[str]) -> Iterator[pl.DataFrame]:
    """A model with several runs is compared under the harnesses that it shares with the other."""
    for first, second in combinations(sides, 2):
        both = first.rename({"run": "run_a"}).join(second.rename({"run": "run_b"}), on="benchmark")
        both = both.filter(pl.col("run_a") != pl.col("run_b")).sort(_KEY)
        for (benchmark,), options in both.group_by("benchmark", maintain_order=True):
            alike = options.filter(pl.col("harness") == pl.col("harness_right"))
            if alike.height or options.height == 1:
                yield (alike if alike.height else options).select(_KEY)
            else:
                choices = ", ".join(map(repr, sorted({*options["run_a"], *options["run_b"]})))
                warnings.append(f"On {benchmark} they share no harness, so name two of these runs: {choices}.")


def _compare(
    warehouse: Warehouse, runs: pl.DataFrame, pairs: pl.DataFrame, settings: ComparisonSettings, warnings: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    benchmark, wanted = pairs["benchmark"][0], sorted({*pairs["run_a"], *pairs["run_b"]})
    runs = runs.filter(pl.col("run").is_in(wanted))
    for run, reason in (
        runs.filter(~pl.col("in_fit"), pl.col("earlier_checkpoint").ne_missing(True))
        .select("run", "reason")
        .iter_rows()
    ):
        warnings.append(f"On {benchmark}, {run} is held out of the fits: {reason}")
    responses = warehouse.query(
        "SELECT benchmark, run, item, score FROM responses WHERE benchmark = ? AND list_contains(?, run)",
        [benchmark, wanted],
    )
    bank = Bank.of(responses, runs.with_columns(in_fit=True), warehouse.table(ITEMS, benchmark=benchmark))
    names, scores = bank.runs["run"].to_list(), bank.scores
    rows = [(names.index(a), names.index(b)) for a, b in pairs.select("run_a", "run_b").iter_rows()]
    found = compare_all(
        scores,
        pairs=rows,
        clusters=bank.items["subset"].to_numpy(),
        alpha=settings.alpha,
        min_clusters=settings.min_clusters,
        correction=settings.correction_for(len(names)),
    )
    described, flips = [], []
    scored = np.isfinite(scores)
    # Among many runs, one warning for each short run says what a warning for each pair would.
    for name, lacking in zip(names, (scored.any(axis=0) & ~scored).sum(axis=1), strict=True):
        if lacking and len(rows) > 1:
            warnings.append(
                f"On {benchmark}, {name} has no result for {counted(int(lacking), 'item')}. Its pairs leave them out: "
                "a missing or errored item is not counted as wrong."
            )
    for a, b in rows:
        shared = scored[a] & scored[b]
        if not shared.any():
            warnings.append(f"On {benchmark}, {names[a]} and {names[b]} have no scored item in common.")
            continue
        if len(rows) == 1 and (lone := int((scored[a] != scored[b]).sum())):
            warnings.append(
                f"On {benchmark}, {counted(lone, 'item')} scored for only one of {names[a]} and {names[b]} "
                "cannot be compared: a missing or errored item is not counted as wrong."
            )
        key = dict(zip(_KEY, (benchmark, names[a], names[b]), strict=True))
        described.append(key | {"score_a": 100 * scores[a, shared].mean(), "score_b": 100 * scores[b, shared].mean()})
        items = bank.items.select("item", "subset").with_columns(score_a=scores[a], score_b=scores[b])
        flipped = items.filter(np.abs(scores[a] - scores[b]) > LEVEL_WITHIN)
        flips.append(flipped.with_columns(pl.lit(value).alias(name) for name, value in key.items()))
    if not described:
        return None
    decisions = pl.DataFrame(described).hstack(found.with_columns(settings_differ(bank.runs, found)).drop("a", "b"))
    return decisions, pl.concat(flips).select(*_KEY, pl.exclude(_KEY))
