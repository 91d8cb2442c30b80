"""`benchmetry predict`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmetry.cli.output import format_option, say, show, show_json, version_option
from benchmetry.conventions import TIERS, TOLERANCES
from benchmetry.errors import BenchmetryError
from benchmetry.text import counted

if TYPE_CHECKING:
    from benchmetry.workflows.predict import Outlook


@click.command("predict")
@click.argument("given", nargs=-1, metavar="[BENCHMARK=SCORE | FILE]...")
@click.option("--model", help="The model's name. It helps, since models with like names tend to score alike.")
@click.option("--developer", help="Who made it.")
@click.option("--released", type=click.DateTime(["%Y-%m-%d"]), help="Its release date.")
@click.option("--reasoning/--no-reasoning", default=None, help="Whether it reasons before it answers.")
@click.option("--modalities", metavar="text,image", help="Every input that it takes; other benchmarks stay empty.")
@click.option(
    "--next", "n_next", type=click.IntRange(0), help="Benchmarks to suggest. Default: 5, or all within --budget."
)
@click.option("--budget", type=click.FloatRange(0), help="The most to spend on them: items, or the unit of --cost.")
@click.option("--cost", "costs", multiple=True, metavar="BENCHMARK=COST", help="Repeat it for each one you could run.")
@click.option("--strict/--no-strict", default=None, help="Use strict mode. Default: as the project's settings say.")
@format_option
@version_option
@click.pass_obj
def command(
    project: Path,
    given: tuple[str, ...],
    costs: tuple[str, ...],
    output_format: str,
    version: int | None,
    **options: Any,
) -> None:
    """Estimate a new model's scores and overall rank from a few scores, and say what to run next. Nothing is stored.

    Give scores as BENCHMARK=SCORE, with percent scores from 0 to 100, or in a file that `run` can read.
    If --model names a model that the project has, its stored scores count too.
    """
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows.predict import predict

    files = [Path(each) for each in given if "=" not in each or Path(each).is_file()]
    scores = [_pair(each, "SCORE") for each in given if Path(each) not in files]
    with Warehouse(project, version) as warehouse:
        outlook = predict(warehouse, scores, files=files, costs=[_pair(cost, "COST") for cost in costs], **options)
    for note in outlook.notes:
        say(note, output_format)
    _print(outlook, output_format)


def _pair(argument: str, what: str) -> tuple[str, float]:
    name, equals, text = argument.rpartition("=")
    if not equals:
        raise BenchmetryError(f"Write {argument!r} as BENCHMARK={what}.")
    try:
        return name, float(text.strip().removesuffix("%"))
    except ValueError:
        raise BenchmetryError(f"In {argument!r}, {text!r} is not a number.") from None


def _print(result: Outlook, output_format: str) -> None:
    import polars as pl

    n_given = result.n_given
    if output_format == "json":
        tables = ("sources", "empty", "suspects", "run_next")
        rows = {name: getattr(result, name).to_dicts() for name in tables}
        show_json({"model": result.model, "standing": result.standing or None, "cells": result.rows.to_dicts(), **rows})
        return
    n_scores = result.rows.filter(tier="measured").height
    estimates = counted(result.rows.height - n_scores, "estimate")
    basis = counted(n_scores, "score") + (f" ({n_scores - n_given} stored)" if n_scores > n_given else "")
    say(f"{result.model}: {estimates} from {basis}, with 90% intervals.", output_format)
    if result.standing:
        say("Its overall rank is {rank_lo} to {rank_hi} of {ranked} models.".format(**result.standing), output_format)
    tolerances = (f"{tier} is within {points:g} points" for tier, points in zip(TIERS, TOLERANCES, strict=False))
    say(f"Nine times in ten, {' and '.join(tolerances)}; low promises nothing.\n", output_format)
    order = pl.col("tier").cast(pl.Enum(["measured", *TIERS]))
    cells = result.rows.sort(order, "benchmark")
    if output_format == "table":
        cells = cells.drop("model", "method").with_columns(pl.col("score").round_sig_figs(4))
    show(cells, output_format)
    for benchmark in result.suspects["benchmark"]:
        say(f"\nCheck the score on {benchmark}: the model's other scores contradict it.", output_format)
    for reason, count in result.empty["reason"].value_counts().sort("reason").iter_rows():
        say(f"\n{counted(count, 'benchmark')} left empty: {reason}.", output_format)
    if result.run_next.height:
        say("\nRun these next to sharpen the rest (with the share of the variance expected to be gone):", output_format)
    for place, step in enumerate(result.run_next.iter_rows(named=True), 1):
        cost = f", costs {step['cost']:,g}" if "cost" in step else ""
        say(f"  {place}. {step['benchmark']} ({step['variance_removed']:.0%}{cost})", output_format)
    if "cost" in result.run_next.columns:
        passed_over = f" No cost is known for {counted(result.n_unpriced, 'other benchmark')}." * bool(
            result.n_unpriced
        )
        say(f"\nThe plan costs {result.run_next['cost'].sum():,g} in all.{passed_over}", output_format)
