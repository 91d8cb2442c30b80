"""Progress on standard error: a spinner in a terminal, a line per step elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from benchmetry.text import printable

verbose_option = click.option(
    "-v", "--verbose", is_flag=True, envvar="BENCHMETRY_VERBOSE", help="Show Dagster's own log."
)


@contextmanager
def progress_display(*, plain: bool = False, quiet: bool = False) -> Iterator[Callable[[str], None]]:
    start = time.monotonic()

    def line(step: str) -> str:
        return f"[{time.monotonic() - start:5.1f} s] {printable(step)}"

    if quiet:
        yield lambda _: None
        return
    if plain or not sys.stderr.isatty():
        yield lambda step: click.echo(line(step), err=True)
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda step: status.update(Text(line(step)))
