"""Each fault leaves the last version whole and queryable, and the next run recovers."""

import dataclasses
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys

import dagster as dg
import duckdb
import polars as pl
import pytest

from benchmetry.assets import stages
from benchmetry.assets.catalog import reconcile_runs
from benchmetry.assets.irt import fit_items
from benchmetry.assets.scores import score_matrix
from benchmetry.errors import BenchmetryError
from benchmetry.pipelines import build_definitions
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.feeds import file_offers
from benchmetry.sources.intake import take_in
from benchmetry.tables.catalog import SCORES
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.publish import publish, refresh_warehouse
from benchmetry.warehouse.versions import Version, load_versions
from support import PROGRAM, query
from support.processes import background
from support.projects import (
    APRIL,
    MAY,
    copy_of,
    invoke,
    only_stages,
    release,
    responses_csv,
    scores_csv,
    using_stages,
    write,
)

STATE = """SELECT (SELECT count(*) FROM observations), (SELECT count(*) FROM scores), (SELECT count(*) FROM versions)"""
OLD, NEW = [(6, 6, 1)], [(10, 10, 2)]

# For the nth folder that it is given, a child dies at the nth step of publish: any file operation, or the middle of the
# database's transaction. The imports are made once, before the forks.
KILLED_PUBLISH = """
import os, signal, sys
from pathlib import Path
import pandas, pyarrow.dataset
from benchmetry.warehouse import database
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.publish import publish
from benchmetry.warehouse.versions import Version

def step():
    global steps_left
    steps_left -= 1
    if steps_left < 0:
        os.kill(os.getpid(), signal.SIGKILL)

def on_event(event, arguments):
    writes = event in {"os.rename", "os.chmod", "os.remove"} or event == "open" and "w" in str(arguments[1])
    if writes and str(project.root) in str(arguments[0]):
        step()

update = database._update_history
database._update_history = lambda *arguments: (step(), update(*arguments))[1]
for steps_left, folder in enumerate(sys.stdin):
    if not os.fork():
        project, version = Project.open(Path(folder.strip())), Version.load(Path(sys.argv[1]))
        sys.addaudithook(on_event)
        publish(project, version)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def stage_april(root):
    """File four more scores under April, without publishing them."""
    project = Project.open(root)
    [offer] = file_offers(project, [[write(root / "second.csv", scores_csv(range(3, 5)))]], ReadOptions())
    take_in(project, offer, APRIL)


def recovers(root):
    invoke(root, "run", "--as-of", APRIL)
    return query(root, STATE) == NEW and not list(root.glob("store/scratch/*"))


def replacing(stage, compute):
    """The runs within it call `compute` with the stage's real function and its inputs."""

    def replacement(inputs):
        return compute(stage.compute, inputs)

    replacement.__name__ = stage.name
    changed = dataclasses.replace(stage, compute=replacement)
    return using_stages(tuple(changed if each is stage else each for each in stages.STAGES))


def test_a_kill_between_any_two_steps_of_publish(project, tmp_path):
    stage_april(project)
    rehearsal = copy_of(project, tmp_path / "rehearsal")
    release(rehearsal, APRIL)
    manifest = rehearsal / "store/releases/000002.json"
    for folder in ("store/tables", "store/cache"):
        shutil.copytree(rehearsal / folder, project / folder, dirs_exist_ok=True, ignore=lambda *_: ["warehouse.json"])
    seen = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with background(sys.executable, "-c", KILLED_PUBLISH, manifest, **pipes) as publisher:
        for step in itertools.count():
            victim = copy_of(project, tmp_path / f"step{step}")
            print(victim, file=publisher.stdin, flush=True)
            code = int(publisher.stdout.readline())
            if code == 0:
                break
            assert code == -signal.SIGKILL
            seen.append(query(victim, STATE))
            # What the next run does: it finishes a committed swap, or else publishes again.
            opened = Project.open(victim)
            with opened.lock():
                if len(load_versions(opened)) == 2:
                    refresh_warehouse(opened)
                else:
                    publish(opened, Version.load(manifest))
            assert query(victim, STATE) == NEW and not list(victim.glob("store/scratch/*"))
    assert len(seen) >= 8, "the hook no longer sees the steps of publish"
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert OLD in seen and NEW in seen


@pytest.mark.parametrize("room", [100, 3000, 100_000])
def test_a_full_disk(project, room):
    """A cap on file size fails writes as a full disk does: of a record, of a table, of the database."""
    second = write(project / "second.csv", scores_csv(range(3, 5)))
    done = subprocess.run(
        [PROGRAM, "-C", project, "run", second, "--as-of", str(APRIL)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, query(project, STATE)) == (1, OLD)
    assert ("File too large" in done.stderr or "If the disk is full" in done.stderr) and "Traceback" not in done.stderr
    stage_april(project)
    assert recovers(project)


def test_a_run_waits_for_another_and_then_publishes_under_an_analyst_who_holds_the_file_open(project):
    command = [PROGRAM, "-C", project, "run", write(project / "third.csv", scores_csv([5]))]
    with Project.open(project).lock():
        waiting = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "Waiting for another run" in waiting.stderr.readline()
        stage_april(project)
        release(project, APRIL)
        analyst = duckdb.connect(str(project / "warehouse.duckdb"), read_only=True)
    with analyst:
        _, errors = waiting.communicate()
        assert waiting.returncode == 0, errors
        assert analyst.execute(STATE).fetchall() == NEW
    assert query(project, STATE) == [(12, 12, 3)]


def test_a_failed_check_names_the_rows_and_blocks_every_way_to_publish(project, through_dagster):
    def miscounted(real, inputs):
        tables = real(inputs)
        return {**tables, SCORES: tables[SCORES].with_columns(n_observations=pl.lit(0))}

    stage_april(project)
    with (
        replacing(score_matrix, miscounted),
        pytest.raises(BenchmetryError, match=r"scores: n_observations is outside 1\.\. in 10 .*\('m0', 'a'\)"),
    ):
        invoke(project, "run", "--as-of", APRIL)
    job = build_definitions(project).resolve_job_def("release")
    with pytest.raises(BenchmetryError, match=r"not passed their checks.*scores"):
        job.execute_in_process(partition_key=str(APRIL), asset_selection=[dg.AssetKey("warehouse")])
    assert query(project, STATE) == OLD
    # In real life the cure is new code, which has its own cache.
    for entry in (project / "store/cache").iterdir():
        entry.unlink()
    assert recovers(project)


def test_an_analysts_unsaved_changes_are_neither_swapped_over_nor_deleted(project):
    stage_april(project)
    warehouse, log = project / "warehouse.duckdb", project / "warehouse.duckdb.wal"
    assert warehouse.stat().st_mode & 0o222 == 0
    warehouse.chmod(0o644)
    with duckdb.connect(str(warehouse)) as analyst:
        analyst.execute("CREATE TABLE mine AS SELECT 1")
        with pytest.raises(BenchmetryError, match=r"warehouse\.duckdb\.wal holds changes"):
            invoke(project, "run", "--as-of", APRIL)
        assert log.exists()
    assert query(project, STATE) == OLD
    assert recovers(project)


@pytest.mark.parametrize("damage", [lambda path: None, lambda path: path.write_text("not a database")])
def test_a_lost_warehouse_is_rebuilt_from_the_releases(project, damage):
    (project / "warehouse.duckdb").unlink()
    damage(project / "warehouse.duckdb")
    assert "Nothing changed" in invoke(project, "run")
    assert query(project, STATE) == OLD


def test_a_moved_folder_keeps_its_history_and_its_sources(project, tmp_path):
    moved = project.rename(tmp_path / "elsewhere")
    assert query(moved, "SELECT count(*) FROM history.observations") == [(6,)]
    assert "Nothing changed" in invoke(moved, "run", moved / "first.csv")
    stage_april(moved)
    assert recovers(moved)


def test_one_benchmarks_failed_fit_is_recorded_and_tried_again(project):
    files = [write(project / f"{name}.csv", responses_csv(name, seed)) for seed, name in enumerate(["fine", "cursed"])]
    failed = "SELECT subject, message FROM notices WHERE kind = 'failed'"
    with only_stages(reconcile_runs, fit_items):
        with replacing(fit_items, lambda real, inputs: 1 / 0 if inputs.benchmark == "cursed" else real(inputs)):
            invoke(project, "run", *files, "--as-of", MAY)
            assert query(project, "SELECT DISTINCT benchmark FROM item_parameters") == [("fine",)]
            assert query(project, failed) == [("cursed", "ZeroDivisionError: division by zero")]
            assert "Nothing changed" in invoke(project, "run")
        invoke(project, "run")
    assert query(project, "SELECT count(DISTINCT benchmark) FROM item_parameters") == [(2,)]
    assert query(project, failed) == []
