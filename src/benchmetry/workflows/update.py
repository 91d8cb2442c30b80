"""Bring dates up to date. Nothing heavy is imported unless one of them needs work."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmetry.pipelines.restore import restore_needed_tables
from benchmetry.runner.fingerprints import unchanged_version
from benchmetry.runner.imports import importing
from benchmetry.warehouse.attempts import recorded_attempt
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.publish import refresh_warehouse
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.versions import Version, in_effect, load_versions

Progress = Callable[[str], None]


def update_dates(
    project: Project, dates: Sequence[date], progress: Progress, *, verbose: bool = False
) -> list[Version]:
    """Publish each date on which something changed, and return the new versions. The caller holds the lock."""
    with recorded_attempt(project):
        before = load_versions(project)
        restore_needed_tables(project, before, progress)
        if due := _dates_to_publish(project, dates, before):
            progress("Starting")
            _publish_in_turn(project, due, progress, verbose=verbose)
        refresh_warehouse(project)
    known = {version.number for version in before}
    return [version for version in load_versions(project) if version.number not in known]


def _dates_to_publish(project: Project, dates: Sequence[date], before: Sequence[Version]) -> list[date]:
    due = _due_dates(project, dates, before)
    if due and all(version.as_of <= due[-1] for version in before):
        # An unchanged day has a snapshot but no version. Without one, this past date would become current over it.
        later = [day for day in Snapshots(project).dates() if day > dates[-1]]
        due = _due_dates(project, [*due, *later], before) if later else due
    return due


def later_versions_lag(project: Project, day: date) -> bool:
    """Whether the latest version is after this date, and was built from other snapshots than it would be now."""
    versions = load_versions(project)
    if not versions or versions[-1].as_of <= day:
        return False
    now = {state.source: state.content for state in Snapshots(project).states(versions[-1].as_of)}
    return now != versions[-1].sources


def _due_dates(project: Project, dates: Sequence[date], before: Sequence[Version]) -> list[date]:
    due: list[date] = []
    last_seen = None
    for day in dates:
        states = Snapshots(project).states(day)
        version = in_effect(before, day)
        if not version and not any(state.content for state in states):
            continue
        # A date that sees what the day before saw, and has no version of its own, is served by that day's.
        seen = digest([[state.inputs for state in states], version and version.number])
        if seen != last_seen and (due or not unchanged_version(project, day, before)):
            due.append(day)
        last_seen = seen
    return due


def _publish_in_turn(project: Project, dates: Sequence[date], progress: Progress, *, verbose: bool) -> None:
    with importing():
        from benchmetry.assets.stages import STAGES
        from benchmetry.pipelines.launch import run_release
        from benchmetry.runner.build import Build
        from benchmetry.runner.fan_out import open_map

    with open_map(project.settings.cluster.address) as map_function:
        if project.settings.cluster.address and len(dates) > 1:
            progress(f"Computing {len(dates)} dates on the cluster")
            map_function(_fill_cache, [(project.root, day) for day in dates])
        for day in dates:
            if not _is_settled(project, day):
                prefix = f"{day}: " if len(dates) > 1 else ""
                build = Build(project, day, STAGES, map_function, partial(_with_prefix, progress, prefix))
                run_release(build, verbose=verbose)


def _with_prefix(progress: Progress, prefix: str, step: str) -> None:
    progress(prefix + step)


def _is_settled(project: Project, day: date) -> bool:
    """False if an input has changed, or if an earlier date was backfilled later, which adds to the track record."""
    versions = load_versions(project)
    version, before = unchanged_version(project, day, versions), in_effect(versions, day - timedelta(1))
    return version is not None and (before is None or before.number <= version.number)


def _fill_cache(task: tuple[Path, date]) -> None:
    """Compute one date, so that its run, which must wait its turn, has little left to do."""
    from benchmetry.assets.stages import STAGES
    from benchmetry.pipelines.launch import compute_tables
    from benchmetry.runner.build import Build

    compute_tables(
        Build(Project.open(task[0]), task[1], STAGES), [table for stage in STAGES for table in stage.outputs]
    )
