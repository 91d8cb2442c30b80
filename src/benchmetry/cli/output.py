"""Options and printing that the commands share."""

from __future__ import annotations

import json
import math
import sys
from decimal import Decimal
from typing import TYPE_CHECKING

import click

from benchmetry.text import printable

if TYPE_CHECKING:
    import polars as pl

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)
version_option = click.option("--version", type=int, help="The version to read. Default: the current one.")


def say(text: str = "", output_format: str = "table") -> None:
    """Print prose. Beside CSV or JSON it goes to standard error, so that the output stays parseable."""
    click.echo(printable(text, keep_lines=True), err=output_format != "table")


def show(frame: pl.DataFrame, output_format: str = "table") -> None:
    if output_format == "csv":
        from benchmetry.warehouse.export import spreadsheet_safe

        text = spreadsheet_safe(frame).write_csv()
        click.echo(printable(text, keep_lines=True) if sys.stdout.isatty() else text, nl=False)
    elif output_format == "json":
        show_json(frame.to_dicts())
    else:
        _show_table(frame)


def show_json(value: object) -> None:
    click.echo(json.dumps(_finite(value), indent=1, default=str))


def _finite(value: object) -> object:
    """JSON has no NaN, infinity or decimal type."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 or abs(value) >= 1e15 else str(round(value, 3))
    return "" if value is None else printable(str(value))


def _show_table(frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(Text(printable(name)), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in frame.iter_rows():
        table.add_row(*(Text(_cell(value)) for value in row))
    # Piped output is never wrapped, so that one row stays one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))
