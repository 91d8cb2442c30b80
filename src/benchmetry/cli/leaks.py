"""`benchmetry leaks`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchmetry.cli.output import format_option, say, show, version_option
from benchmetry.cli.read_options import read_options
from benchmetry.text import counted

if TYPE_CHECKING:
    from benchmetry.workflows.leak_sets import Assigned
    from benchmetry.workflows.leaks import LeakTests


@click.group()
def command() -> None:
    """Assign fingerprint sets, and test for leaked items.

    Give each recipient of a private benchmark the anchor set and a fingerprint set of their own. A later model that is
    oddly good at one fingerprint set points to that recipient.

    To test items that are known to be public, list them in the project's exposed.csv (columns benchmark and item, and
    optionally set and since) and run again. `benchmetry audit BENCHMARK --section leaks` shows all results.
    """


@command.command()
@click.argument("benchmark")
@click.argument("recipients", nargs=-1, required=True)
@click.option("--anchor-size", type=click.IntRange(10), help="Items that all get. Default: 40%, at most 500.")
@click.option(
    "--size", type=click.IntRange(1), help="Items in each fingerprint set. Default: a share of the hardest 40%."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Decides who gets which items.")
@click.option("--add", is_flag=True, help="Add recipients, from unused items, and leave the existing sets alone.")
@click.option("--replace", is_flag=True, help="Start again. The old sets are kept in replaced_leak_sets/.")
@version_option
@format_option
@click.pass_obj
def assign(project: Path, version: int | None, output_format: str, **asked: Any) -> None:
    """Split BENCHMARK into an anchor set and a fingerprint set for each of the RECIPIENTS, and store them."""
    from benchmetry.sources.leak_records import SETS_FILE
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows import leak_sets

    if asked["add"] and (asked["replace"] or asked["anchor_size"] or version):
        raise click.UsageError(
            "--add keeps the anchor and its version: leave out --replace, --anchor-size and --version."
        )
    tell = partial(say, output_format=output_format)
    with Warehouse(project, version) as warehouse:
        found = leak_sets.assign(warehouse, **asked, on_wait=tell)
    _show(found, output_format)
    for name in found.too_easy:
        tell(f"Caution: the set of {name} is easy for an able model, so a leak would barely show.")
    tell(f"Stored in {project / SETS_FILE}, from version {found.version}. Keep that file secret, and back it up.")


def _show(found: Assigned | LeakTests, output_format: str) -> None:
    if trust := found.item_trust:
        say(f"Item claims: {trust.level}. {trust.reason}", output_format)
    show(found.rows, output_format)


@command.command()
@click.argument("benchmark")
@click.argument("recipient", required=False)
@format_option
@click.pass_obj
def export(project: Path, benchmark: str, recipient: str | None, output_format: str) -> None:
    """Print the items to give RECIPIENT, without saying which are their own; or, with none, the whole assignment."""
    from benchmetry.workflows.leak_sets import assigned_items

    show(assigned_items(project, benchmark, recipient), output_format)


@command.command("test")
@click.argument("benchmark")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--recipient", help="Test this recipient's set alone. Default: every set.")
@click.option("--save", is_flag=True, help="Keep the result, so that the next run puts it in leak_tests.")
@read_options
@format_option
@click.pass_obj
def test_model(project: Path, output_format: str, **asked: Any) -> None:
    """Test whether the models in PATHS beat their anchor-estimated ability on a fingerprint set of BENCHMARK."""
    from benchmetry.warehouse.reader import Warehouse
    from benchmetry.workflows.leaks import look_for_leaks

    tell = partial(say, output_format=output_format)
    with Warehouse(project) as warehouse:
        found = look_for_leaks(warehouse, **asked, on_wait=tell)
    _show(found, output_format)
    for run, name in found.rows.filter("flagged").select("run", "recipient").rows():
        tell(f"Lead: {run} does better on the set of {name} than its other results predict.")
    if found.untested:
        tell(f"Not tested, for lack of results on their sets: {', '.join(found.untested)}.")
    if found.n_sets_run < 2:
        tell("Without results on other recipients' sets, a model trained on the anchor too cannot show.")
    if not found.rows["flagged"].any():
        tell(f"No sign of a leak in {counted(found.rows.height, 'test')}. A small leak could go unseen.")
    if asked["save"]:
        tell("Saved. The next run puts it in leak_tests.")
