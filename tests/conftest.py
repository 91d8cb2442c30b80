"""Projects that many tests read. Each is built once per test run, by the real command; copy one to change it."""

import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from threadpoolctl import threadpool_limits

from benchmetry.assets.calibration import complete_scores, fit_reference
from benchmetry.warehouse import database
from support import DATA, benchmetry
from support.projects import only_stages, write
from support.steps import with_dagster, without_dagster

# The longest go first, so that all workers end together. The second and third build the public project and the demo.
FIRST = (
    *("operations/test_serve.py", "operations/test_public.py", "docs/test_manual.py", "report"),
    *("operations/test_same_tables.py", "compression", "operations/test_publishing.py", "scales/test_overall.py"),
    *("logs/test_real_harnesses.py", "operations/test_faults.py", "calibration/test_complete.py"),
)


def built_once(tmp_path_factory, name, *arguments, settings=None):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    # While developing, projects kept from an earlier run save half a minute each.
    shared = Path(os.environ.get("BENCHMETRY_TEST_PROJECTS", shared))
    project, output = shared / name, shared / f"{name}.txt"
    with FileLock(shared / f"{name}.lock"):
        if not output.exists():
            if settings:
                write(project / "benchmetry.toml", settings)
            output.write_text(benchmetry(project, *arguments).stdout)
    return project


def pytest_configure():
    # Tests run side by side, and idle threads spin.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    threadpool_limits(1)
    # As in the command: most objects come from imports, and live on.
    gc.set_threshold(200_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes a whole file, or a whole folder if its files share projects."""

    def group(item):
        folder = item.path.parent.name
        return folder if folder in FIRST else f"{folder}/{item.path.name}"

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
    items.sort(key=lambda item: FIRST.index(group(item)) if group(item) in FIRST else len(FIRST))


@pytest.fixture(scope="session", autouse=True)
def _declare_the_tables_once(tmp_path_factory):
    """Declaring the tables is a third of a small run, so those in this process start from an empty warehouse."""
    fill, empty = database.fill_database, tmp_path_factory.mktemp("empty") / "warehouse.duckdb"

    def fill_a_copy(path, store, versions, current):
        if not empty.exists():
            blank = current.model_copy(update={"tables": {}})
            fill(empty, store, [blank], blank)
        if not path.exists():
            shutil.copyfile(empty, path)
        return fill(path, store, versions, current)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "fill_database", fill_a_copy)
        yield


@pytest.fixture(scope="session", autouse=True)
def _leave_dagster_out():
    """A command in this process runs its steps in a plain loop, unless the test asks for `through_dagster`."""
    with without_dagster():
        yield


@pytest.fixture
def through_dagster():
    with with_dagster():
        yield


@pytest.fixture
def few_stages():
    """Runs in this process make only the scores."""
    with only_stages():
        yield


@pytest.fixture
def with_estimates(few_stages):
    """They make the estimates too."""
    with only_stages(fit_reference, complete_scores):
        yield


@pytest.fixture(scope="session")
def demo_project(tmp_path_factory):
    return built_once(tmp_path_factory, "demo", "demo")


@pytest.fixture(scope="session")
def demo_output(demo_project):
    return demo_project.with_suffix(".txt").read_text()


@pytest.fixture(scope="session")
def public_project(tmp_path_factory):
    if not DATA.is_dir():
        pytest.skip("the real data is not beside the checkout")
    # The other three protocols would add half again to this run. The demo has all four.
    settings = 'calibration.holdout = ["random"]\n'
    return built_once(tmp_path_factory, "public", "run", "--public", "--mirror", DATA / "mirror", settings=settings)
