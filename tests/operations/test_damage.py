"""Damage never becomes published data, and whatever can be rebuilt is."""

import json
import os
import shutil
from datetime import timedelta

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmetry.cli.main import cli
from benchmetry.errors import BenchmetryError, explained
from benchmetry.pipelines import build_definitions
from benchmetry.sources import stored
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.snapshots import Content, Snapshot, Snapshots
from benchmetry.workflows.alerts import Alerts
from support import query
from support.projects import APRIL, MARCH, copy_of, invoke, only_stages, scores_csv, write

HISTORY = "SELECT version, count(*) FROM history.observations GROUP BY 1 ORDER BY 1"


def told(project, *arguments):
    result = CliRunner().invoke(cli, ["-C", str(project), *arguments, "--format", "json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.fixture(scope="module")
def _april(_march, tmp_path_factory):
    root = copy_of(_march, tmp_path_factory.mktemp("april") / "project")
    with only_stages():
        invoke(root, "run", write(root / "second.csv", scores_csv([3, 4])), "--as-of", APRIL)
    return root


@pytest.fixture
def april(_april, tmp_path, few_stages):
    return copy_of(_april, tmp_path / "project")


def cut_snapshot(project):
    [raw] = (project / "store/raw").iterdir()
    raw.write_text("".join(raw.read_text().splitlines(keepends=True)[:3]))


def test_a_cut_snapshot_keeps_its_rows_is_named_and_is_mended_by_the_original(project, monkeypatch):
    cut_snapshot(project)
    shutil.rmtree(project / "store/cache")
    monkeypatch.setattr(stored, "code_fingerprint", lambda: "an upgrade, after which every snapshot is read again")
    invoke(project, "run", write(project / "second.csv", scores_csv([3])))
    health = "SELECT health, rows_accepted FROM sources WHERE source = 'first.csv'"
    assert query(project, health) == [("stale", 6)]
    code, status = told(project, "status")
    assert code == 1 and "copy of first.csv" in status["failures"][0]
    assert [row["holds"] for row in told(project, "verify")[1]] == ["a snapshot of first.csv"]
    invoke(project, "run", project / "first.csv")
    assert query(project, health) == [("ok", 6)]
    assert (told(project, "status")[0], told(project, "verify")) == (0, (0, []))


def test_a_cut_snapshot_with_nothing_to_stand_in_stops_the_release(project):
    cut_snapshot(project)
    shutil.rmtree(project / "store/readings")
    with pytest.raises(BenchmetryError, match=r"copy of first\.csv.*missing or damaged"):
        invoke(project, "run", write(project / "second.csv", scores_csv([3])))
    assert query(project, HISTORY) == [(1, 6)]
    assert told(project, "verify", "--repair") == (0, [])


@pytest.mark.parametrize("lose_warehouse", [False, True])
def test_lost_and_damaged_tables_of_every_version_come_back(april, lose_warehouse, through_dagster):
    for number, path in enumerate(sorted((april / "store/tables").iterdir())):
        path.unlink() if number % 2 else path.write_bytes(path.read_bytes()[:-9])
    if lose_warehouse:
        (april / "warehouse.duckdb").unlink()
    assert told(april, "status")[0] == told(april, "verify")[0] == 1
    assert "Nothing changed" in invoke(april, "run")
    assert query(april, HISTORY) == [(1, 6), (2, 10)]
    assert told(april, "verify", "--repair") == (0, [])


def test_an_old_table_that_cannot_be_rebuilt_does_not_block_publishing(april):
    manifest = april / "store/releases/000001.json"
    release = json.loads(manifest.read_text())
    release["tables"]["observations"][0]["sha256"] = "0" * 64
    manifest.write_text(json.dumps(release))
    (april / "warehouse.duckdb").unlink()
    invoke(april, "run")
    assert query(april, HISTORY) == [(2, 10)]
    assert [row["holds"] for row in told(april, "verify")[1]] == ["observations, version 1"]
    assert told(april, "status")[0] == 1


def test_a_warehouse_damaged_in_place_is_rebuilt(project):
    path = project / "warehouse.duckdb"
    before = path.stat()
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:16384].ljust(before.st_size, b"\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert told(project, "status")[0] == 1
    invoke(project, "run")
    assert query(project, HISTORY) == [(1, 6)]


def test_a_backup_without_what_the_manual_leaves_out_restores(april, tmp_path):
    left_out = shutil.ignore_patterns("warehouse.duckdb", "cache", "scratch", "dagster")
    restored = shutil.copytree(april, tmp_path / "restored", ignore=left_out)
    assert told(restored, "verify", "--repair") == (0, [])
    assert query(restored, HISTORY) == query(april, HISTORY)


def test_a_failed_release_shows_until_it_is_cured_and_calls_the_hook_once(project, through_dagster):
    said = []
    write(project / "benchmetry.toml", 'schedule.on_failure = ["sh", "-c", "cat >> hook.txt"]')
    alerts = Alerts(Project(project), said.append)
    assert alerts.project.settings.schedule.on_failure
    write(project / "benchmetry.toml", "")
    assert told(project, "status")[1]["version"] == 1
    write(project / "aliases.csv", "alias,nmae\nm1,m2\n")
    with pytest.raises(BenchmetryError):
        invoke(project, "run")
    alerts.look()
    alerts.look()
    assert (project / "hook.txt").read_text().count("The last release failed: aliases.csv") == 1
    (project / "aliases.csv").unlink()
    invoke(project, "run")
    alerts.look()
    write(project / "benchmetry.toml", "pubic = true\n")
    alerts.look()
    assert len(said) == 3 and "well again" in said[1] and "no such setting" in said[2]


def test_a_release_that_fails_inside_dagster_shows_too(project):
    write(project / "aliases.csv", "alias,nmae\nm1,m2\n")
    job = build_definitions(project).resolve_job_def("release")
    assert not job.execute_in_process(partition_key=str(APRIL), raise_on_error=False).success
    assert told(project, "status")[1]["failures"][0].startswith("The last release failed: aliases.csv")


def test_a_bad_dropped_file_fails_one_run_and_is_kept(project):
    bad = write(project / "inbox/bad.csv", "nothing to see\n")
    with pytest.raises(BenchmetryError, match=r"bad\.csv"):
        invoke(project, "run")
    assert "Passed over inbox/bad.csv" in invoke(project, "run")
    assert bad.exists() and list(told(project, "status")[1]["stale_sources"]) == ["inbox/bad.csv"]


def test_a_system_error_names_the_place_and_the_cure(tmp_path):
    with pytest.raises(OSError) as caught:
        write_whole(write(tmp_path / "file", "") / "record.json", b"")
    assert explained(caught.value) == f"{tmp_path / 'file'}: File exists. Move it away, or choose another place."


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from("ab")), min_size=1, max_size=10))
def test_snapshots_give_each_day_its_content_in_whatever_order_they_came(tmp_path_factory, arrivals):
    snapshots = Snapshots(Project.open(tmp_path_factory.mktemp("snapshots"), create=True))
    for day, origin in arrivals:
        snapshots.save(Snapshot(source="s", date=MARCH + timedelta(day), content=Content(origin=origin, files=())))
    filed = dict(arrivals)
    for day in range(min(filed), 9):
        last = max(each for each in filed if each <= day)
        good = snapshots.state("s", MARCH + timedelta(day)).good
        assert (good.content.origin, good.date) == (filed[last], MARCH + timedelta(last))


def test_an_unchanged_file_adds_no_record(project):
    for day in range(1, 4):
        invoke(project, "run", project / "first.csv", "--as-of", MARCH + timedelta(day))
    [record] = Snapshots(Project.open(project)).all()
    assert record.repeats == ((MARCH + timedelta(1), MARCH + timedelta(3)),)
