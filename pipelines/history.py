"""The project's Dagster instance, which keeps a bounded history of its runs."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import sqlalchemy

from benchmetry.errors import BenchmetryError
from benchmetry.pipelines.event_log import instance_for_one_run
from benchmetry.pipelines.jobs import FROM_COMMAND
from benchmetry.pipelines.server import dagster_home, prepare_home
from benchmetry.warehouse.project import Project

_UNFINISHED_BACKFILL = {"REQUESTED", "CANCELING", "FAILING"}


def is_own_history(instance: dg.DagsterInstance, project: Project) -> bool:
    """False in a team's deployment, whose runs are not ours to end or delete."""
    return Path(instance.root_directory) == dagster_home(project)


@contextmanager
def open_history(project: Project) -> Iterator[dg.DagsterInstance]:
    """The instance that `serve` shows, opened for a run in this process."""
    home = prepare_home(project)
    try:
        with instance_for_one_run(home) as instance:
            # The caller holds the lock, so any other command's run was killed. It would block `serve`'s queue.
            unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
            for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={FROM_COMMAND: "true"})):
                instance.report_run_failed(run, "The run's process is gone.")
            yield instance
    except (sqlalchemy.exc.DatabaseError, sqlite3.DatabaseError) as error:
        raise BenchmetryError(
            f"Dagster's history cannot be written: {getattr(error, 'orig', error)}. If the disk is full, free some "
            f"space. If the history is damaged, delete {home / 'history'}, which holds no results. Then run again."
        ) from error


def trim_history(instance: dg.DagsterInstance, project: Project) -> None:
    """Delete the runs before the last `retention.keep_runs`, except those that Dagster still relies on."""
    for run in instance.get_runs()[project.settings.retention.keep_runs :]:
        if run.is_finished and not _is_relied_on(instance, run):
            instance.delete_run(run.run_id)
            # Dagster empties a run's own database, but leaves the file.
            for path in (dagster_home(project) / "history" / "runs").glob(f"{run.run_id}.db*"):
                path.unlink()
            shutil.rmtree(dagster_home(project) / "storage" / run.run_id, ignore_errors=True)


def _is_relied_on(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """A sensor repeats a request whose run is gone, and a backfill counts its runs until it ends."""
    if "dagster/sensor_name" in run.tags and "dagster/run_key" in run.tags:
        return True
    backfill = instance.get_backfill(run.tags["dagster/backfill"]) if "dagster/backfill" in run.tags else None
    return backfill is not None and backfill.status.name in _UNFINISHED_BACKFILL
