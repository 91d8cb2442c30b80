"""One browser, and the small projects whose reports it opens."""

import shutil
from functools import cache
from types import SimpleNamespace

import pytest

from support import report_worlds
from support.projects import invoke
from support.reports import Report

QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    worlds = {
        "awkward": report_worlds.awkward_project,
        "strict": report_worlds.strict_project,
        "tunes": report_worlds.fine_tunes,
        "four": report_worlds.four_scores,
        "stored": report_worlds.first_release,
    }
    return SimpleNamespace(**{name: build(tmp_path_factory.mktemp(name)) for name, build in worlds.items()})


@pytest.fixture(scope="module")
def tab(projects):
    """It runs an event loop, in which Dagster cannot run: hence the short scope, and the projects built before it."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield Report(browser.new_page(permissions=["clipboard-read", "clipboard-write"]))


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    @cache
    def write(project, *arguments):
        path = tmp_path_factory.mktemp("report") / "report.html"
        invoke(project, "report", "--output", path, *arguments)
        return path

    return write


@pytest.fixture
def open_report(tab, written):
    """Open a project's report, unless it is open. Afterwards, it may not have logged an error or asked for anything.

    A test that patches the writer asks for a file of its own, with `afresh`.
    """

    def opened(project, *arguments, width=1280, afresh=False):
        tab.page.set_viewport_size({"width": width, "height": 800})
        path = (written.__wrapped__ if afresh else written)(project, *arguments)
        return tab if tab.path == path else tab.load(path)

    yield opened
    troubles, tab.troubles[:] = [*tab.troubles], []
    assert troubles == []
