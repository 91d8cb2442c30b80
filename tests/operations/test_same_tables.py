"""The same data gives the same tables, however it arrives and wherever it is computed. These runs have every stage."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from distributed import Client

from benchmetry.errors import BenchmetryError
from benchmetry.runner import fan_out
from benchmetry.sources.dated import take_in_dated
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.versions import load_versions
from support import benchmetry, query
from support.processes import background, free_port, wait_until
from support.projects import APRIL, MARCH, MAY, copy_of, invoke, release, responses_csv, scores_csv, write
from support.steps import with_dagster

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
COLLECT_SELDOM = "import gc; gc.set_threshold(200_000)"
ARRIVALS = {
    MARCH: {"late.csv": scores_csv(range(9, 14), "abc")},
    APRIL: {
        "early.csv": scores_csv(range(9), "abcd").replace("m3,c,39\n", ""),
        "steady.csv": responses_csv("steady"),
        "moving.csv": responses_csv("moving", seed=1),
    },
    MAY: {"moving.csv": responses_csv("moving", seed=2), "added.csv": responses_csv("added", seed=3)},
}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A project that took the files in as they came, their archive, and the tasks that its last date computed."""
    root = tmp_path_factory.mktemp("same")
    # Inside a project, a source is named by its relative path.
    archive = root / "archive"
    for day, files in ARRIVALS.items():
        for name, text in files.items():
            write(archive / str(day) / name, text)
    take_in_dated(Project.open(root, create=True), archive, MAY, print)
    with fan_out.open_map(None):
        builds = [release(root, day) for day in ARRIVALS]
    return SimpleNamespace(root=root, archive=archive, computed=builds[-1].computed)


def tables(root):
    return {version.as_of: version.tables for version in load_versions(Project.open(root))}


def test_only_the_changed_benchmarks_are_recomputed_and_stored(local):
    assert {task.benchmark for task in local.computed} == {None, "moving", "added"}
    copies = "SELECT benchmark, count(*) / 360 FROM {}.responses GROUP BY ALL ORDER BY 1"
    assert query(local.root, copies.format("history")) == [("added", 1), ("moving", 2), ("steady", 2)]
    assert query(local.root, copies.format("store")) == [("added", 1), ("moving", 2), ("steady", 1)]


def test_the_order_of_arrival_the_row_order_the_hash_seed_and_threads_change_no_result(local, tmp_path, monkeypatch):
    """Nor does Dagster, which `local` ran without. The tolerance is zero: no fit starts from an earlier version's."""
    for name, text in (ARRIVALS[MARCH] | ARRIVALS[APRIL] | ARRIVALS[MAY]).items():
        header, *rows = text.splitlines(keepends=True)
        write(tmp_path / f"archive/{MAY}/{name}", header + "".join(random.Random(1).sample(rows, len(rows))))
    monkeypatch.setenv("PYTHONHASHSEED", "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1")
    monkeypatch.setenv("POLARS_MAX_THREADS", "4")
    benchmetry(tmp_path, "backfill", tmp_path / "archive", "--from", MAY, "--to", MAY)
    gradual, at_once = tables(local.root)[MAY], tables(tmp_path)[MAY]
    assert gradual["estimate_sources"] and gradual["item_parameters"]
    # These record when things arrived, each file's hash and each row's place.
    assert {name for name in gradual if gradual[name] != at_once[name]} <= {"track_record", "sources", "observations"}
    observations = "SELECT * EXCLUDE (row) FROM observations ORDER BY ALL"
    assert query(tmp_path, observations) == query(local.root, observations)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A real dask.distributed scheduler and two worker processes, on loopback."""
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(background(DASK, "scheduler", "--port", port, *LOOPBACK, cwd=tmp_path))
        worker = (DASK, "worker", address, "--nthreads", 1, "--no-nanny", "--preload", COLLECT_SELDOM, *LOOPBACK)
        workers = {name: stack.enter_context(background(*worker, "--name", name, cwd=tmp_path)) for name in "ab"}
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers


def test_a_cluster_gives_the_tables_of_a_local_run_even_when_a_worker_is_killed(local, cluster, tmp_path):
    address, client, workers = cluster
    remote = write(tmp_path / "remote/benchmetry.toml", f'[cluster]\naddress = "{address}"\n').parent
    archive = copy_of(local.archive, remote / "archive")

    def busy_workers():
        return client.run_on_scheduler(
            lambda dask_scheduler: [w.name for w in dask_scheduler.workers.values() if w.processing]
        )

    with ThreadPoolExecutor() as pool:
        killed = pool.submit(lambda: workers[wait_until(busy_workers, "a worker to start on a date")[0]].kill())
        invoke(remote, "backfill", archive, "--from", MARCH, "--to", APRIL)
        killed.result()
    # Several dates go to the workers whole, and a single one benchmark by benchmark.
    tasks_before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    with with_dagster():
        invoke(remote, "backfill", archive, "--from", MAY, "--to", MAY)
    by_benchmark = sum(task.benchmark is not None for task in local.computed)
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) >= tasks_before + by_benchmark
    assert tables(remote) == tables(local.root)


def test_an_absent_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(fan_out, "_CONNECT_SECONDS", 0.5)
    with (
        pytest.raises(BenchmetryError, match="no scheduler answers"),
        fan_out.open_map(f"tcp://127.0.0.1:{free_port()}"),
    ):
        pass
