"""A browser, and small simulated projects whose names try to be markup."""

import shutil

import numpy as np
import pytest

from support import benchmetry
from support.projects import APRIL, MARCH, invoke, write
from support.reports import Report, awkward_files, fine_tunes

QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="module")
def browser():
    """It runs an event loop, in which Dagster cannot run: hence the short scope, and the runs in other processes."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Write a project's report and open it. Afterwards, no page may have logged an error or asked for anything."""
    reports = []

    def opened(project, *arguments, width=1280):
        path = tmp_path / f"report-{len(reports)}.html"
        invoke(project, "report", "--output", path, *arguments)
        reports.append(Report(browser.new_page(viewport={"width": width, "height": 900}), path))
        return reports[-1]

    yield opened
    for report in reports:
        report.page.close()
    assert [trouble for report in reports for trouble in report.troubles] == []


@pytest.fixture(scope="session")
def awkward_project(tmp_path_factory):
    """Version 1 has scores only. Version 2 adds responses, votes, and scores that version 1 estimated."""
    project = tmp_path_factory.mktemp("awkward")
    for day, files in zip((MARCH, APRIL), awkward_files(np.random.default_rng(0)), strict=True):
        benchmetry(project, "run", *(write(project / name, text) for name, text in files.items()), "--as-of", day)
    return project


@pytest.fixture(scope="session")
def tiny_project(tmp_path_factory):
    project = tmp_path_factory.mktemp("tiny")
    benchmetry(project, "run", write(project / "private.csv", fine_tunes(np.random.default_rng(0))))
    return project
