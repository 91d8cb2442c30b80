"""Projects that many tests read. Each is built once per test run, by the real command; copy one to change it."""

import os
from pathlib import Path

import pytest
from filelock import FileLock

from support import DATA, benchmetry


def built_once(tmp_path_factory, name, *arguments):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    # While developing, projects kept from an earlier run save half a minute each.
    shared = Path(os.environ.get("BENCHMETRY_TEST_PROJECTS", shared))
    project, output = shared / name, shared / f"{name}.txt"
    with FileLock(shared / f"{name}.lock"):
        if not output.exists():
            output.write_text(benchmetry(project, *arguments).stdout)
    return project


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
    return built_once(tmp_path_factory, "public", "run", "--public", "--mirror", DATA / "mirror")
