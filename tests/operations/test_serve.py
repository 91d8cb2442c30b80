"""The real Dagster daemon and UI, on loopback."""

import signal
import subprocess
import sys

import dagster as dg
import psutil
import pytest
import requests

from benchmetry.pipelines import automation, build_definitions
from benchmetry.warehouse import code_version
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.versions import in_effect, load_versions
from support import PROGRAM, query
from support.feed_server import Answer, feed_server
from support.processes import background, free_port, wait_until
from support.projects import APRIL, MAY, invoke, scores_csv, write

BACKFILL = """mutation($days: [String!]) { launchPartitionBackfill(backfillParams: {partitionNames: $days, selector: {
    partitionSetName: "release_partition_set",
    repositorySelector: {repositoryName: "__repository__", repositoryLocationName: "benchmetry"}}}) { __typename } }"""


def ask_ui(port, request, **variables):
    body = {"query": request, "variables": variables}
    return requests.post(f"http://127.0.0.1:{port}/graphql", json=body, timeout=120).json()["data"]


def sources(project, day):
    """From the manifests, since opening the warehouse at every poll would take a core."""
    return sorted(in_effect(load_versions(Project(project)), day).sources)


def test_a_dropped_file_and_a_backfill_from_the_ui_are_each_published(project):
    port = free_port()
    write(project / "benchmetry.toml", '[schedule]\nsensor_seconds = 2\ndated_folder = "archive"\n')
    # With a later copy published, April's file leaves today's sources alone, and starts no third release.
    write(project / "archive/old-2026-05-01.csv", scores_csv([8]))
    invoke(project, "backfill", "--from", MAY, "--to", MAY)
    write(project / "archive/old-2026-04-01.csv", scores_csv([7]))
    with background(PROGRAM, "-C", project, "serve", "--port", port, stdout=subprocess.PIPE, text=True) as server:
        write(project / "inbox/dropped.csv", scores_csv([5]))
        assert any(f"http://127.0.0.1:{port}" in line for line in server.stdout)
        snapshots = Snapshots(Project(project))
        wait_until(lambda: len(snapshots.states(today())) == 3, "the dropped file's snapshot")

        # The daemon looks for backfills every 30 seconds, so this one is asked for while the release is under way.
        launched = ask_ui(port, BACKFILL, days=[str(APRIL)])["launchPartitionBackfill"]
        assert launched["__typename"] == "LaunchBackfillSuccess"
        wait_until(lambda: "inbox/dropped.csv" in sources(project, today()), "the dropped file's version")
        wait_until(lambda: sources(project, APRIL) == ["archive/old.csv", "first.csv"], "the backfill")
        wait_until(lambda: query(project, "SELECT count(*) = 4 FROM versions") == [(True,)], "their warehouse")
        april = "SELECT source FROM table_as_of('sources', '2026-04-01') ORDER BY 1"
        assert query(project, april) == [("archive/old.csv",), ("first.csv",)]
        assert query(project, "SELECT as_of > ? FROM versions WHERE is_current", MAY) == [(True,)]

        started = psutil.Process(server.pid).children(recursive=True)
        server.send_signal(signal.SIGTERM)
        assert server.wait(120) == 0
        assert started and not psutil.wait_procs(started, timeout=30)[1]


@pytest.mark.filterwarnings("ignore:Non-compliant tag keys")  # Dagster's own, for any partition of two dimensions.
def test_a_new_feed_is_fetched_at_once_and_at_each_tick_and_the_sensor_then_publishes_once(
    project, monkeypatch, request
):
    with feed_server(Answer(scores_csv([3, 4]))) as feed, dg.DagsterInstance.ephemeral() as instance:
        write(project / "benchmetry.toml", f'[feeds.board]\nurl = "{feed.url}"\n')
        definitions = build_definitions(project)
        [schedule] = definitions.schedules
        new_feeds, sensor = map(definitions.resolve_sensor_def, ("fetch_new_feeds", "release_changes"))
        assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
        assert new_feeds.default_status == dg.DefaultSensorStatus.RUNNING

        def run(asker, context):
            for asked in asker.evaluate_tick(context).run_requests:
                definitions.resolve_job_def(asker.job_name).execute_in_process(instance=instance, tags=asked.tags)

        watching = dg.build_sensor_context(instance, definitions=definitions)
        run(new_feeds, watching)
        assert len(feed.requests) == 1
        run(schedule, dg.build_schedule_context(repository_def=definitions.get_repository_def()))
        assert len(feed.requests) == 2
        run(sensor, watching)
        assert query(project, "SELECT source FROM sources ORDER BY 1") == [("board",), ("first.csv",)]
        assert sensor.evaluate_tick(watching).skip_message == "Version 2 is up to date."

        request.addfinalizer(code_version.code_fingerprint.cache_clear)
        monkeypatch.setattr(code_version, "_added_formats", lambda: {"a new format": "its hash"})
        assert sensor.evaluate_tick(watching).run_requests, "other code, in the same process"


def test_a_killed_run_does_not_block_releases_for_ever(project, monkeypatch):
    opened = Project.open(project)
    monkeypatch.setattr(automation, "_ABANDONED_SECONDS", -1)
    with dg.DagsterInstance.ephemeral() as instance:
        tags = {automation.PROJECT_TAG: str(opened.root)}
        run = instance.add_run(dg.DagsterRun("release", status=dg.DagsterRunStatus.STARTED, tags=tags))
        teams = instance.add_run(dg.DagsterRun("release", status=dg.DagsterRunStatus.STARTED))
        holder = f"from filelock import FileLock\nwith FileLock({str(opened.store / 'lock')!r}): input('held\\n')"
        with background(sys.executable, "-c", holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            automation.end_abandoned_runs(instance, opened)
            assert not instance.get_run_by_id(run.run_id).is_finished
        automation.end_abandoned_runs(instance, opened)
        assert instance.get_run_by_id(run.run_id).is_failure
        assert not instance.get_run_by_id(teams.run_id).is_finished
