"""`benchmetry best`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmetry.cli.dates import PastDate
from benchmetry.cli.output import format_option, say, show, version_option
from benchmetry.text import counted, listed

if TYPE_CHECKING:
    import polars as pl

    from benchmetry.workflows.best import Best

_NAMED = 4
_COSTS = ("price", "cost_per_task")
_FACTS = {"open_weights": "licence", "price": "price", "released": "release date"}


def _weights(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for part in filter(str.strip, ",".join(given).split(",")):
        name, _, weight = map(str.strip, part.rpartition("=") if "=" in part else (part, "", "1"))
        if name in weights:
            raise click.BadParameter(f"{name!r} is given twice.")
        weights[name] = click.FLOAT(weight, _option, _context)
    return weights


@click.command("best")
@click.argument("capability", metavar="[CAPABILITY or BOARD]", required=False)
@click.option("--benchmark", help="Rank on one benchmark, under one common harness, in place of a capability.")
@click.option(
    "--weights",
    multiple=True,
    callback=_weights,
    metavar="BENCHMARK=WEIGHT,...",
    help="Rank by a weighted mean of these benchmarks. A name alone has the weight 1.",
)
@click.option("--open-weights", is_flag=True, help="Only models whose weights are published.")
@click.option("--max-price", type=click.FloatRange(0), help="Dollars per million tokens, at 3 input to 1 output.")
@click.option("--released-by", type=PastDate(), help="Only models released on or before this date.")
@click.option(
    "--within", type=click.FloatRange(0), help="List those within this many points of the best, cheapest first."
)
@click.option("--frontier", is_flag=True, help="List each model that was the best when it was released.")
@click.option("--top", type=click.IntRange(1), help="Rows to list. Default: 10, or the whole frontier.")
@format_option
@version_option
@click.pass_obj
def command(project: Path, output_format: str, version: int | None, **asked: Any) -> None:
    """Name the best model, overall or at a CAPABILITY such as coding, from measured scores.

    A row is a released model, at the effort of its most measured variant. `score` is the mean percent score to
    expect on the board's unsaturated benchmarks, and `could be` its 90% range of ranks.

    A BOARD is your own mix of benchmarks, named in the settings. Its score uses estimates where nothing was measured.
    """
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows.best import best

    with Warehouse(project, version) as warehouse:
        found = best(warehouse, **asked)
    if output_format != "table":
        show(found.rows, output_format)
    else:
        say(_headline(found, asked))
        if found.rows.height:
            say()
            show(_readable(found.rows))
    if notes := list(_notes(found)):
        say("\n" + "\n".join(notes), output_format)


def _headline(found: Best, asked: dict[str, Any]) -> str:
    topic = "overall" if found.name is None else f"{'at' if found.kind == 'capability' else 'on'} {found.name}"
    if found.weights:
        topic = f"on the board {found.name}" if found.name else "on this mix"
    if found.rests_on:
        topic = f"on {found.rests_on}, the main evidence for {found.name}"
    if common := _common_harness(found.rows):
        topic += f" under {common}"
    if found.why_unranked:
        return f"No model is ranked {topic}. {found.why_unranked}"
    if found.leader is None:
        return f"No ranked model {topic} meets these conditions."
    conditions = ["open weights"] if asked["open_weights"] else []
    if asked["max_price"] is not None:
        conditions.append(f"up to ${asked['max_price']:g} per million tokens")
    if asked["released_by"] is not None:
        conditions.append(f"released by {asked['released_by']}")
    title = topic + (f" ({', '.join(conditions)})" if conditions else "")
    if found.rows.is_empty():
        lack = "has a known release date" if asked["frontier"] else "is near the best and has a known price"
        return f"No ranked model {title} {lack}."
    leaders = f"{listed([found.leader, *found.tied], _NAMED)}{', tied' * bool(found.tied)}."
    if found.first_trusted:
        leaders += " That score is suspect; the first without a suspect one is {}, at rank {}.".format(
            *found.first_trusted
        )
    if asked["frontier"]:
        return f"The best model {title}, by release date."
    if asked["within"] is not None:
        cheapest = found.rows["display_name"][0]
        return f"Best {title}: {leaders} Cheapest within {asked['within']:g} points of it: {cheapest}."
    doubt = f" Within the uncertainty, it could also be {listed(found.rivals, _NAMED, 'or')}." if found.rivals else ""
    return f"Best {title}: {leaders}{doubt}"


def _notes(found: Best) -> Iterator[str]:
    from benchmetry.workflows.best import WELL_MEASURED
    from benchmetry.workflows.leaderboards import LEADERS, narrow_caveat

    if found.weights:
        yield from _board_notes(found)
    if found.cost_benchmark:
        yield from _cost_notes(found.rows.drop_nulls(["cost_per_task", "price"]), found.cost_benchmark)
    if found.first_well_measured:
        name, count = found.rows.select("display_name", "n_benchmarks").row(0)
        other = "The first with {} or more is {}, at rank {}.".format(WELL_MEASURED, *found.first_well_measured)
        yield f"{name} has only {counted(count, 'benchmark')} here. {other}"
    if common := _common_harness(found.rows):
        yield from _adjustment_notes(found.rows, common)
    if "suspect" in found.rows and found.rows["suspect"].any():
        yield "A suspect score is one that the model's other scores contradict. `benchmetry explain` shows its source."
    if found.rests_on:
        yield narrow_caveat(found.name, found.rests_on)
    elif found.evidence:
        yield f"The first {LEADERS} at {found.name} were measured on {listed(found.evidence, _NAMED)}."
    if found.status:
        yield "It is {}. {}".format(*found.status)
    if found.unmeasured and not found.why_unranked:
        absent = listed(found.unmeasured, LEADERS)
        lack = (
            "one of these benchmarks has no score or estimate"
            if found.weights
            else f"no {found.name} score was measured"
        )
        yield f"Among the overall top {LEADERS}, {lack} for {absent}."
    for (fact,), rows in found.left_out.group_by("unknown", maintain_order=True):
        placed = [f"{name} (rank {rank})" for name, rank in rows.select("display_name", "rank").rows()]
        above = placed[: int(rows["above"].sum())]
        first = f"Above all those listed: {listed(above, _NAMED)}." if above else f"The best is {placed[0]}."
        yield f"Left out for an unknown {_FACTS[fact]}: {counted(rows.height, 'model')}. {first}"


def _board_notes(found: Best) -> Iterator[str]:
    shares = sorted(found.weights.items(), key=lambda pair: -pair[1])
    yield f"The weights are {listed([f'{name} {share:.0%}' for name, share in shares], 10)}."
    for row in found.other_harness.head(1).iter_rows(named=True):
        yield (
            f"This board counts {counted(found.other_harness.height, 'score')} here from another harness than the "
            "usual one. {display_name} has {score:.1f} on {benchmark} under “{harness}”, which would be about "
            "{adjusted_score:.0f} under “{adjusted_to}”. `best --benchmark` compares like with like.".format(**row)
        )
    if run := found.deciding_run:
        chance = f"a {run.chance:.0%} chance" if run.chance >= 0.01 else "under a 1% chance"
        yield f"To settle first place, run {run.model} on {run.benchmark}. That has {chance} of changing it."


def _cost_notes(priced: pl.DataFrame, benchmark: str) -> Iterator[str]:
    yield f"$/task is what one task of {benchmark} cost, where a source says."
    if priced.height > 1:
        by_token, by_task = (priced.sort(*order)["display_name"][0] for order in (_COSTS, _COSTS[::-1]))
        if by_token != by_task:
            yield f"Of those, {by_token} is the cheapest per token, but {by_task} per task."


def _common_harness(rows: pl.DataFrame) -> str | None:
    return next(iter(rows["adjusted_to"].drop_nulls()), None) if "adjusted_to" in rows else None


def _adjustment_notes(rows: pl.DataFrame, common: str) -> Iterator[str]:
    if rows["adjusted_lo"].count():
        yield f"~ marks a score under {common} that is predicted from other harnesses, with its 90% interval."
    if rows["adjusted_score"].has_nulls():
        yield f"? marks a score from another harness, which too few models link to {common}. It is not adjusted."


def _readable(rows: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    if "ability" in rows:
        rows = rows.select(
            pl.format("{}-{}", "rank_lo", "rank_hi").alias("could be"),
            pl.col("expected_score").round(1).alias("score"),
            pl.col("n_benchmarks").alias("benchmarks"),
            *[pl.col("n_independent").alias("independent")] * bool(rows["n_independent"].sum()),
            pl.all(),
        )
    if "measured_share" in rows:
        rows = rows.with_columns(
            pl.col("score").round(1),
            pl.when(pl.col("lo") < pl.col("hi"))
            .then(pl.format("{}-{}", pl.col("lo").round(1), pl.col("hi").round(1)))
            .otherwise(pl.lit("needs n_items"))
            .alias("90% interval"),
            measured=pl.format("{}%", (100 * pl.col("measured_share")).round().cast(int)),
        )
    measures = ["could be", "score", "90% interval", "measured", "ability", "benchmarks", "independent", "harness"]
    measures = [name for name in measures if name in rows]
    if "best_score" in rows:
        rows = rows.with_columns(pl.col("^(adjusted|best)_(score|lo|hi)$").round(1), pl.col("score").round(2))
        if _common_harness(rows):
            predicted = pl.format("~{} ({}-{})", "adjusted_score", "adjusted_lo", "adjusted_hi")
            unadjusted = pl.format("{}?", pl.col("score").round(1))
            rows = rows.with_columns(score=pl.coalesce(predicted, pl.col("adjusted_score").cast(pl.String), unadjusted))
            measures = ["score"]
        if measures == ["score"] or ((rows["best_score"] - rows["score"]).abs() > 0.06).any():
            rows = rows.with_columns(pl.format("{} ({})", "best_score", "best_harness").alias("best run"))
            measures.append("best run")
        if rows["suspect"].any():
            rows = rows.with_columns(doubt=pl.when("suspect").then(pl.lit("suspect")))
            measures.insert(1, "doubt")
    weights = pl.col("open_weights").replace_strict({True: "open", False: "closed"}, return_dtype=pl.String)
    shown = rows.select("rank", "display_name", "effort", *measures, "released", weights, "price")
    names = {"display_name": "model", "open_weights": "weights", "price": "$/M tokens"}
    costs = [rows["cost_per_task"].round_sig_figs(3).alias("$/task")] if rows["cost_per_task"].count() else []
    return shown.with_columns(pl.col(pl.Float64).round(2), *costs).rename(names)
