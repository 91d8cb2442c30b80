"""Every run is a Dagster run, in a history that Dagster's own classes read and that stays bounded."""

from hashlib import sha256

import dagster as dg
import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.pipelines.history import open_history, trim_history
from benchmetry.pipelines.jobs import FROM_COMMAND
from benchmetry.warehouse.project import Project
from support.projects import MARCH, write

pytestmark = pytest.mark.usefixtures("through_dagster")


def test_a_plain_run_is_kept_with_its_assets_checks_and_lineage(project):
    with dg.DagsterInstance.from_config(str(project / "store/dagster")) as history:
        [run] = history.get_runs()
        assert (run.job_name, run.is_success, run.tags["dagster/partition"]) == ("release", True, str(MARCH))
        scores = history.get_latest_materialization_event(dg.AssetKey("scores")).asset_materialization
        assert scores.metadata["dagster/row_count"].value == 6
        source = history.fetch_materializations(dg.AssetKey("observations"), limit=1).records[0]
        assert scores.tags["dagster/input_event_pointer/observations"] == str(source.storage_id)
        check = history.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(scores.asset_key, "expectations"))
        assert check.evaluation.passed and check.evaluation.metadata["expectations"].value > 0
        [checked] = history.fetch_materializations(scores.asset_key, limit=2).records
        assert check.evaluation.target_materialization_data.storage_id == checked.storage_id
        version = source.asset_materialization.tags["dagster/data_version"]
        assert scores.tags["dagster/input_data_version/observations"] == sha256(version.encode()).hexdigest()
        assert "warehouse" in {step.step_key for step in history.get_run_step_stats(run.run_id)}


def test_old_runs_go_with_their_files_unless_a_sensor_needs_them(project):
    write(project / "benchmetry.toml", "[retention]\nkeep_runs = 2\n")
    opened, fetched = Project.open(project), {"dagster/sensor_name": "fetch_new_feeds", "dagster/run_key": "board"}
    with open_history(opened) as history:
        [oldest] = history.get_runs()
        kept = [
            history.add_run(dg.DagsterRun("ingest", status=dg.DagsterRunStatus.SUCCESS, tags=tags)).run_id
            for tags in (fetched, {}, {})
        ]
        trim_history(history, opened)
        assert {run.run_id for run in history.get_runs()} == set(kept)
    assert not list((project / "store/dagster").rglob(f"{oldest.run_id}*"))


def test_the_next_command_closes_a_killed_commands_run(project):
    with open_history(Project.open(project)) as history:
        run = history.add_run(dg.DagsterRun("release", status=dg.DagsterRunStatus.STARTED, tags={FROM_COMMAND: "true"}))
    with open_history(Project.open(project)) as history:
        assert history.get_run_by_id(run.run_id).is_failure


def test_a_damaged_history_is_named_with_its_cure(project):
    write(project / "store/dagster/history/runs.db", "not a database" * 100)
    with pytest.raises(BenchmetryError, match=r"delete .*history"), open_history(Project.open(project)):
        pass


def test_a_materialisation_of_this_run_is_not_given_for_another_date(tmp_path):
    @dg.asset(partitions_def=dg.StaticPartitionsDefinition(["first", "second"]))
    def dated():
        pass

    with open_history(Project.open(tmp_path, create=True)) as history:
        for day in ("first", "second"):
            dg.materialize([dated], instance=history, partition_key=day)
        for day in ("first", "second"):
            asked = dg.AssetRecordsFilter(dated.key, asset_partitions=[day])
            assert [record.partition_key for record in history.fetch_materializations(asked, 1).records] == [day]
            tags = history.event_log_storage.get_latest_tags_by_partition(
                dated.key, dg.DagsterEventType.ASSET_MATERIALIZATION, ["dagster/data_version"], asset_partitions=[day]
            )
            assert list(tags) == [day]
