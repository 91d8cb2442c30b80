"""`benchmetry audit`."""

from __future__ import annotations

import textwrap
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchmetry.cli.output import format_option, say, show, show_json, version_option
from benchmetry.cli.questions import say_questions, text_option
from benchmetry.cli.review import review
from benchmetry.text import counted
from benchmetry.workflows.audit_sections import ROWS, SECTIONS

if TYPE_CHECKING:
    import polars as pl

    from benchmetry.workflows.audit import Audit

_QUESTION = ("text", "options", "key", "strongest_chose")


@click.command()
@click.argument("benchmark")
@click.option("--section", type=click.Choice(list(SECTIONS)), help="Show one table in place of the summary.")
@click.option(
    "--limit", type=click.IntRange(1), help=f"Rows to show. Default: {ROWS}, or all in a section's CSV or JSON."
)
@click.option(
    "--second-opinion",
    "texts",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send the first flagged items, with their text from this file, to the endpoint in the settings.",
)
@click.option("--review", "reviewing", is_flag=True, help="Show one flagged item at a time, and record each verdict.")
@text_option
@version_option
@format_option
@click.pass_obj
def command(
    project: Path,
    benchmark: str,
    section: str | None,
    limit: int | None,
    texts: Path | None,
    reviewing: bool,
    with_text: bool,
    version: int | None,
    output_format: str,
) -> None:
    """Show BENCHMARK's report card and the items to read first.

    Findings are leads to check. Record what you decide with --review, or in the project's verdicts.csv, with
    the columns benchmark, item, verdict (keep, fix, drop or unsure), key and note. As CSV, the summary lists the items.
    """
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows.audit import audit, audited_benchmark, second_opinions

    if texts and (section or with_text):
        raise click.UsageError("--second-opinion does not go with --section or --text.")
    if reviewing:
        from benchmetry.workflows.audit import review_queue

        if texts or section or output_format != "table":
            raise click.UsageError("--review does not go with --second-opinion, --section or --format.")
        with Warehouse(project, version) as warehouse:
            name = audited_benchmark(warehouse, benchmark)
            queue = review_queue(warehouse, name, limit)
        review(project, name, queue)
        return
    with Warehouse(project, version) as warehouse:
        if texts:
            waiting = partial(say, output_format=output_format)
            _show_opinions(*second_opinions(warehouse, benchmark, texts, limit or ROWS, waiting), output_format)
            return
        limit = limit or (ROWS if output_format == "table" else None)
        found = audit(warehouse, benchmark, section=section, limit=limit, text=with_text)
    if section:
        _show_section(found, section, output_format)
    else:
        _show_summary(found, output_format)
    if version is None and found.pending:
        say(found.pending, output_format)


def _brief(found: Audit, section: str) -> pl.DataFrame:
    import polars as pl

    rows = found.rows.drop("benchmark")
    if not SECTIONS[section].columns:
        return rows
    if section == "items":
        rows = rows.with_columns(subset=pl.col("item").replace_strict(found.subsets, default=None))
    rows = rows.select(*SECTIONS[section].columns.split(", "), *(name for name in _QUESTION if name in rows))
    return rows.rename({"opinion": "model_labelled_opinion"}, strict=False)


def _show_filled(rows: pl.DataFrame) -> None:
    import polars as pl

    show(rows.select(column for column in rows if column.count() and column.name not in _QUESTION))
    if "text" in rows.columns:
        named = [name for name in ("item", "reasons") if name in rows.columns]
        say_questions(rows.unique("item", maintain_order=True), pl.concat_str(named, separator=": ", ignore_nulls=True))


def _say_findings(findings: pl.DataFrame, output_format: str) -> None:
    for part, finding in findings.select("part", "finding").rows():
        text = f"{part.capitalize()}: {finding}"
        say(
            textwrap.fill(
                text, 110, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False, break_long_words=False
            ),
            output_format,
        )


def _show_section(found: Audit, name: str, output_format: str) -> None:
    import polars as pl

    if part := SECTIONS[name].part:
        _say_findings(found.findings.filter(pl.col("part").is_in(["trust", "responses", part])), output_format)
    if output_format != "table":
        show(found.rows, output_format)
    elif name == "card":
        card = {measure: value for measure, value in found.card.items() if measure != "benchmark"}
        values = [str(round(value, 3)) if isinstance(value, float) else value for value in card.values()]
        show(pl.DataFrame({"measure": list(card), "value": pl.Series(values, dtype=pl.String, strict=False)}))
    elif found.rows.height:
        say()
        _show_filled(_brief(found, name))
        if found.more_rows.height:
            say(f"{counted(found.more_rows.height, 'more row')}; --limit or --format csv shows them.")


def _show_summary(found: Audit, output_format: str) -> None:
    import polars as pl

    card, findings = found.card, found.findings
    if output_format == "json":
        show_json(
            {"version": found.version, "card": card, "findings": findings.to_dicts(), "items": found.rows.to_dicts()}
        )
        return
    sizes = [counted(card[f"n_{noun}s"], noun) for noun in ("run", "item", "vote") if card[f"n_{noun}s"] is not None]
    marks = " (simulated)" if found.simulated else ""
    say(f"{found.benchmark}, version {found.version}: {', '.join(sizes)}{marks}", output_format)
    _say_findings(findings.filter(part="trust"), output_format)
    for status, title in {"lead": "Leads to check", "info": "Also measured", "no data": "Not measured"}.items():
        if (chosen := findings.filter(pl.col("part") != "trust", status=status)).height:
            say(f"\n{title}", output_format)
            _say_findings(chosen, output_format)
    if output_format == "csv":
        show(found.rows, output_format)
    elif found.rows.height:
        review = pl.concat([found.rows.select(found.more_rows.columns), found.more_rows])
        _show_reading_list(review, _brief(found, "items"), card["item_trust"] or "no fit")
    say("\nFor the rows behind a finding, add --section; --help lists them.", output_format)


def _show_reading_list(review: pl.DataFrame, first: pl.DataFrame, trust: str) -> None:
    """The `first` items of the review, without a gap, as far as the last one that has a flag and no verdict."""
    import polars as pl

    unsettled = pl.col("verdict").fill_null("unsure") == "unsure"
    waiting = unsettled & (pl.col("reasons") != "always solved").fill_null(False)
    shown = first.filter(pl.int_range(pl.len()) <= waiting.arg_true().max())
    rest = review[shown.height :]
    if shown.height:
        say(f"\nItems to read first (item claims: {trust})")
        _show_filled(shown.with_columns(pl.col("reasons").fill_null("no flag, but few runs pass it")))
        if tied := rest.filter(unsettled, (pl.col("priority") - shown["priority"][-1]).abs() < 1e-9).height:
            say(f"The last one's priority is shared by {counted(tied, 'more item')}; --limit shows more.")
    else:
        say("\nNo item stands out for review.")
    if later := rest.filter(waiting).height:
        say(f"Further down the list: {counted(later, 'flagged item')}; see --section items.")
    say("Priority is an order for reading, not a verdict. Record yours with --review, or in verdicts.csv.")


def _show_opinions(opinions: pl.DataFrame, outcomes: Counter[str], output_format: str) -> None:
    show(opinions, output_format)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    say(f"Items: {tally}. These labels are a language model's. The next run puts them in item_audit.", output_format)
