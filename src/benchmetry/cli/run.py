"""`benchmetry run`."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchmetry.cli.dates import PastDate
from benchmetry.cli.outcomes import running, show_run
from benchmetry.cli.output import format_option
from benchmetry.cli.progress import verbose_option
from benchmetry.cli.read_options import read_options, show_dry_run

if TYPE_CHECKING:
    from benchmetry.settings.reading import ReadOptions


@click.command("run")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--public", is_flag=True, help="Add the built-in public sources.")
@click.option(
    "--mirror",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="BENCHMETRY_MIRROR",
    help="Read the public sources from DIRECTORY/<source>/<file>, and open no connection.",
)
@click.option("--as-of", type=PastDate(), help="File the given files under this date and publish it. Default: today.")
@click.option(
    "--accept-changes", is_flag=True, help="Accept a feed that has shrunk or changed scale, as PATHS always may."
)
@click.option("--dry-run", is_flag=True, help="Show how each of PATHS would be read, and store nothing.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress, so that standard error holds only problems.")
@read_options
@format_option
@verbose_option
@click.pass_obj
def command(
    root: Path,
    paths: tuple[Path, ...],
    public: bool,
    mirror: Path | None,
    as_of: date | None,
    accept_changes: bool,
    dry_run: bool,
    quiet: bool,
    options: ReadOptions,
    output_format: str,
    verbose: bool,
) -> None:
    """Ingest PATHS (files or folders) and the configured feeds, then compute, check and publish a version.

    Sources from earlier runs stay in. One that cannot be read does not stop the others, but the exit status is 1. It is
    2 for a wrong option, and 130 after Ctrl-C. A file outside the project folder is known by its absolute path.

    With --quiet, or without a terminal, a failure also goes to `on_failure` under [schedule].
    """
    if dry_run:
        if not paths:
            raise click.UsageError("--dry-run needs a file or folder to look at.")
        raise SystemExit(0 if show_dry_run(root, paths, options, output_format) else 1)
    if output_format != "table":
        raise click.UsageError("--format goes with --dry-run. After a run, use `benchmetry versions --format json`.")
    from benchmetry.workflows.alerts import failure_told
    from benchmetry.workflows.run import run

    is_watched = sys.stderr.isatty() and not quiet
    with nullcontext(list[str]()) if is_watched else failure_told(root, partial(click.echo, err=True)) as problems:
        with running(verbose=verbose, quiet=quiet) as means:
            done = run(
                root, paths, options, public=public, mirror=mirror, as_of=as_of, accept_changes=accept_changes, **means
            )
        problems += [failure for version in done.published for failure in version.failures]
        show_run(root, done)
