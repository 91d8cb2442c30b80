"""The schedule and the sensors."""

import time

import dagster as dg

from benchmetry.assets.stages import STAGES
from benchmetry.pipelines.history import is_own_history
from benchmetry.pipelines.jobs import ALREADY_FETCHED, PROJECT_TAG, AssetJob
from benchmetry.runner.build import Build
from benchmetry.sources.feeds import DROP_FOLDER, drop_folder, feed_names
from benchmetry.warehouse.attempts import forget_attempt
from benchmetry.warehouse.code_version import code_fingerprint
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.publish import warehouse_is_current
from benchmetry.warehouse.versions import in_effect, load_versions

_UNDER_WAY = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_ABANDONED_SECONDS = 300
_SETTLE_SECONDS = 3
_BEFORE_BACKFILLS = {"dagster/priority": "1"}
_AUTOMATIC_RELEASE = {ALREADY_FETCHED: "true", **_BEFORE_BACKFILLS}
RETRY_SECONDS = 1800


def _ingest_request(feed: str, run_key: str | None = None) -> dg.RunRequest:
    partition = dg.MultiPartitionKey({"date": today().isoformat(), "source": feed})
    return dg.RunRequest(run_key, tags=_BEFORE_BACKFILLS, partition_key=partition)


def daily_schedule(project: Project, job: AssetJob) -> dg.ScheduleDefinition:
    @dg.schedule(
        job=job,
        cron_schedule=project.settings.schedule.cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def fetch_feeds() -> list[dg.RunRequest]:
        """Fetch every feed, each in a run of its own."""
        return [_ingest_request(feed, run_key=feed) for feed in feed_names(project)]

    return fetch_feeds


def new_feeds_sensor(project: Project, job: AssetJob) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=project.settings.schedule.sensor_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def fetch_new_feeds() -> list[dg.RunRequest]:
        """Fetch each feed once when it is first seen, so that it need not wait for the schedule."""
        return [_ingest_request(feed, run_key=feed) for feed in feed_names(project) if feed != DROP_FOLDER]

    return fetch_new_feeds


def drop_folder_sensor(project: Project, job: AssetJob) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=project.settings.schedule.sensor_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch_drop_folder(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Ingest the drop folder when its files have changed and have stopped changing."""
        files = {str(path): path.stat() for path in drop_folder(project).rglob("*") if path.is_file()}
        seen = digest({name: (status.st_size, status.st_mtime_ns) for name, status in files.items()})
        if not files or seen == context.cursor or DROP_FOLDER not in feed_names(project):
            return dg.SkipReason("Nothing new.")
        if time.time() - max(status.st_ctime for status in files.values()) < _SETTLE_SECONDS:
            return dg.SkipReason("A file is still being written.")
        return dg.SensorResult([_ingest_request(DROP_FOLDER)], cursor=seen)

    return watch_drop_folder


def end_abandoned_runs(instance: dg.DagsterInstance, project: Project) -> None:
    """A live run holds the project's lock or waits for it. A killed one would stay open, and block, for ever."""
    tags = None if is_own_history(instance, project) else {PROJECT_TAG: str(project.root)}
    records = instance.get_run_records(dg.RunsFilter(statuses=_UNDER_WAY, tags=tags))
    old = [record for record in records if time.time() - record.update_timestamp.timestamp() > _ABANDONED_SECONDS]
    if old and not project.is_locked():
        for record in old:
            instance.report_run_failed(record.dagster_run, "The run's process is gone.")


def release_sensor(project: Project, job: AssetJob) -> dg.SensorDefinition:
    root, interval = project.root, project.settings.schedule.sensor_seconds

    @dg.sensor(job=job, minimum_interval_seconds=interval, default_status=dg.DefaultSensorStatus.RUNNING)
    def release_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Publish today when data, names, settings or code differ from the last version. Retries half-hourly."""
        end_abandoned_runs(context.instance, Project(root))
        # Runs take turns, so a release that is requested now comes after the fetches that are already queued.
        unfinished = dg.RunsFilter(
            statuses=[dg.DagsterRunStatus.QUEUED, *_UNDER_WAY], tags={**_AUTOMATIC_RELEASE, PROJECT_TAG: str(root)}
        )
        if context.instance.get_runs_count(unfinished):
            return dg.SkipReason("A release is under way.")
        # This process outlives a change to the code, and each run imports it anew.
        code_fingerprint.cache_clear()
        build = Build(Project(root), today(), STAGES)
        if not any(state.content for state in build.states):
            return dg.SkipReason("No source has been read yet.")
        now = build.fingerprints
        version = in_effect(load_versions(build.project), build.as_of)
        attempt = digest([now, version and version.number, time.time() // RETRY_SECONDS])
        if (
            version
            and version.fingerprints == now
            and version.is_whole(build.store)
            and warehouse_is_current(build.project)
        ):
            # Whatever made a later release fail has been taken back.
            forget_attempt(build.project)
            return dg.SkipReason(f"Version {version.number} is up to date.")
        if attempt == context.cursor:
            return dg.SkipReason("The last release of these inputs failed; it will be tried again.")
        request = dg.RunRequest(partition_key=build.as_of.isoformat(), tags=_AUTOMATIC_RELEASE)
        return dg.SensorResult([request], cursor=attempt)

    return release_changes
