"""`benchmetry explain`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmetry.cli.output import format_option, say, show, show_json, version_option
from benchmetry.conventions import TIERS, TOLERANCES
from benchmetry.text import counted

if TYPE_CHECKING:
    from benchmetry.workflows.explain import Explanation

_HEADINGS = {
    "corrections": "\nCorrections from corrections.csv:",
    "siblings": "\nOther variants of this model were measured on the benchmark:",
    "own_scores": "\nIts scores on the most closely related benchmarks, beside their curves:",
    "similar_models": "\nThe similar models that count most:",
}
_ADJUSTED_FOR = {
    "similar_models": "for where similar models lie on this benchmark",
    "related_benchmarks": "for its scores on related benchmarks",
    "variants": "for its other variants",
}
_STRICT_METHODS = {
    "curve": "It is the single best curve from a score on the same capability.",
    "multivariate": "It is a mapping from two scores on the same capability, which beat the best single curve.",
}


@click.command("explain")
@click.argument("model")
@click.argument("benchmark")
@format_option
@version_option
@click.pass_obj
def command(project: Path, model: str, benchmark: str, output_format: str, version: int | None) -> None:
    """Show where MODEL's score on BENCHMARK came from.

    A measured score lists its observations and corrections. An estimate gives the benchmark's curve at the model's
    ability, each adjustment to it, and the scores behind those. An empty cell gives its reason.
    """
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows.explain import explain

    with Warehouse(project, version) as warehouse:
        found = explain(warehouse, model, benchmark)
    cell, lines = found.cell, list(_sentences(found))
    details = {"parts" if cell["lo"] is not None else "observations": found.rows}
    details |= {name: getattr(found, name) for name in _HEADINGS}
    if output_format == "json":
        show_json({**cell, "explanation": lines, **{name: rows.to_dicts() for name, rows in details.items()}})
        return
    say("\n".join(lines), output_format)
    if output_format == "csv":
        show(found.rows, output_format)
        return
    for name, rows in details.items():
        if rows.height and (name, cell["method"]) != ("parts", "ability"):
            say(_HEADINGS.get(name, ""), output_format)
            show(rows.select(column for column in rows if column.count()), output_format)


def _number(value: float, sign: str = "") -> str:
    return f"{value:{sign},.1f}" if abs(value) >= 10 or value == round(value, 1) else f"{value:{sign}.3g}"


def _sentences(found: Explanation) -> Iterator[str]:
    cell, facts = found.cell, found.facts
    subject = f"{cell['model']} on {cell['benchmark']}"
    if "reason" in cell:
        yield f"{subject}: empty, because {cell['reason']}."
    elif cell["tier"] == "measured":
        yield (
            f"{subject}: measured at {_number(cell['score'])}, chosen from "
            f"{counted(facts['n_observations'], 'counted observation')} by the policy `{facts['policy']}`."
        )
        if "n_wild" in facts:
            instead = "disagree" if facts["expected"] is None else f"point to about {_number(facts['expected'])}"
            yield f"Suspect: the model's other scores {instead}. It is in no curve between benchmarks."
    else:
        yield (
            f"{subject}: estimated at {_number(cell['score'])} (90% interval {_number(cell['lo'])} to "
            f"{_number(cell['hi'])}), from {counted(facts['n_scores'], 'measured score')}."
        )
        yield from _steps(found) if cell["method"] == "ability" else filter(None, [_STRICT_METHODS.get(cell["method"])])
        yield from _trust(cell, facts)


def _steps(found: Explanation) -> Iterator[str]:
    facts, parts = found.facts, found.rows.row(0, named=True)
    yield (
        f"The benchmark's curve, fitted to {counted(facts['n_models'], 'model')}, gives {_number(parts['curve'])} at "
        f"this model's ability of {facts['ability']:.2f}."
    )
    yield from (f"{_number(parts[name], '+'):>9} {why}" for name, why in _ADJUSTED_FOR.items() if parts[name])


def _trust(cell: dict[str, Any], facts: dict[str, Any]) -> Iterator[str]:
    if tolerance := dict(zip(TIERS, TOLERANCES, strict=False)).get(cell["tier"]):
        here = "" if cell["unit"] == "percent" else f" ({_number(tolerance * facts['point'])} here)"
        yield f"Tier {cell['tier']}: such estimates are within {tolerance:g} points{here} nine times in ten."
    else:
        yield "Tier low: only the interval says how far off it may be."
    if facts.get("n_independent") is not None:
        yield (
            f"Of the model's {counted(facts['n_benchmarks'], 'benchmark')}, {facts['n_independent']} "
            f"{'has' if facts['n_independent'] == 1 else 'have'} a score that is known to be independent of its maker."
        )
    if cell["curve_source"] and cell["method"] != "curve":
        yield f"The best single curve, from {cell['curve_source']}, would give {_number(cell['curve_score'])}."
    if cell["extrapolated"]:
        yield (
            "Caution: it is extrapolated beyond the models that were measured on this benchmark. "
            "Tiers and intervals can be tested only a short way beyond them."
        )
    if cell["same_capability"] is False:
        yield "Caution: the model has no measured score on this benchmark's capability."
