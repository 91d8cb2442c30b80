"""`benchmetry rollback`."""

from pathlib import Path

import click

from benchmetry.cli.output import say


@click.command("rollback")
@click.argument("version", type=int)
@click.pass_obj
def command(root: Path, version: int) -> None:
    """Make VERSION current, until something changes and a newer version is published. Nothing is deleted.

    To keep bad data out of that next version too, correct it or use `benchmetry withdraw`.
    """
    from benchmetry.warehouse.project import Project
    from benchmetry.warehouse.publish import roll_back

    project = Project.open(root)
    with project.lock(say):
        roll_back(project, version)
    say(f"Version {version} is current.")
