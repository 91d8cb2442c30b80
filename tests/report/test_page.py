"""The report in a browser. The `open_report` fixture fails any test whose page logs an error or makes a request."""

import re
import shutil

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmetry.report import banks, matrix
from support import query
from support.reports import ARENA, BANK, BENCHMARKS, HARNESSES, ITEM, MODELS, SCRIPT, VIEWS

BROKEN = re.compile(r"\b(undefined|NaN|null|None|Infinity|false)\b|\[object|cannot be shown")


def visit_all(report, benchmarks):
    for view, name in [*((view, None) for view in VIEWS), *(("benchmarks", name) for name in benchmarks)]:
        assert not BROKEN.search(report.show(view, name)), (view, name)
        assert report.overflow() == 0, (view, name)
        assert report.misdrawn() == []


def test_the_demo_ends_by_pointing_at_its_report(demo_project, demo_output):
    assert demo_output.split()[-1] == (demo_project / "report.html").resolve().as_uri()
    assert "Simulated data" in (demo_project / "report.html").read_text(encoding="utf-8")


def test_every_view_of_the_demo_fits_a_phone(open_report, demo_project):
    report = open_report(demo_project, width=375)
    visit_all(report, ["sim-arena", "sim-contest", "sim-quiz"])
    plots = report.texts("figcaption")
    for title in ("Information against", "distribution of ability", "Error in the predicted", "lineage map", "quiz-"):
        assert any(title in plot for plot in plots), title
    report.page.set_viewport_size({"width": 1000, "height": 900})
    report.page.wait_for_selector(".chart svg[width='343']", state="detached", strict=False)
    assert report.misdrawn() == []
    assert "Dimensions" in report.texts("h2")
    assert "sim-fern-2-30b may have seen part of sim-quiz" in report.show("findings")


def test_the_public_report_is_small_and_complete(open_report, public_project):
    report = open_report(public_project)
    assert report.path.stat().st_size < 15e6
    visit_all(report, ["swe_bench_verified"])
    assert "Simulated data" not in report.text("header")
    assert "leaves out" not in report.show("matrix")
    assert "90% interval" in report.open(report.page.locator("button.cell.low"))
    sources = report.show("sources")
    for credit, licence in query(public_project, "SELECT credit, licence FROM sources"):
        assert credit in sources
        assert licence in sources


def test_names_stay_text(open_report, awkward_project):
    report = open_report(awkward_project)
    page = report.page
    assert f"{SCRIPT} leads" in report.show("findings")
    visit_all(report, [*BENCHMARKS[:3], ARENA, BANK])
    assert ITEM in report.open(page.get_by_role("button", name=ITEM, exact=True))
    for view in ("leaderboards", "matrix"):
        text = report.show(view)
        assert [model for model in MODELS if model not in text] == []
    for view, name in (("benchmarks", ARENA), ("benchmarks", BANK), ("models", SCRIPT)):
        assert SCRIPT in report.show(view, name)
    report.show("changes")
    page.get_by_label("Search").first.fill(SCRIPT)
    assert SCRIPT in report.texts("tbody a.name")
    assert "<s>scores.csv" in report.show("sources")
    report.show("harnesses")
    report.open(page.get_by_role("button", name=HARNESSES[0]))
    assert set(report.texts("dialog .xtitle, dialog .ytitle")) == set(HARNESSES)
    page.locator("dialog .chart").evaluate("chart => Plotly.Fx.hover(chart, [{curveNumber: 1, pointNumber: 0}])")
    labels = page.locator("dialog .chart").evaluate("chart => chart.data[1].hovertext")
    assert any(label.startswith("&lt;script&gt;<br>") for label in labels)
    assert page.locator("img, u, s, main script, dialog script").count() == 0


def test_the_page_forbids_requests_and_foreign_scripts(open_report, tiny_project):
    report = open_report(tiny_project)
    policy = report.page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    report.page.evaluate("document.body.append(h('script', 'window.ran = true'))")
    assert report.page.evaluate("window.ran") is None
    assert "Content Security Policy" in report.troubles.pop()


def test_the_matrix_searches_sorts_and_marks_estimates(open_report, awkward_project):
    report = open_report(awkward_project, "--version", 1)
    page = report.page
    report.show("matrix")
    assert all(
        re.fullmatch(r"~[\d.]+\N{EN DASH}[\d.]+", text)
        for text in report.texts(".matrix .cell:is(.high, .medium, .low)")
    )
    assert all(re.fullmatch(r"[\d.]+", text) for text in report.texts(".matrix .cell.measured"))
    page.get_by_label("Search benchmarks").fill("PLAIN")
    assert report.texts(".matrix thead th") == ["Model", "plain"]
    sql = "SELECT score FROM history.completed_scores WHERE version = 1 AND benchmark = 'plain' ORDER BY score DESC"
    expected = [score for (score,) in query(awkward_project, sql)]
    for order in (expected, expected[::-1]):
        page.get_by_role("button", name="plain").click()
        shown = page.locator(".matrix .cell").evaluate_all("cells => cells.map(cell => cell.firstChild.textContent)")
        assert [float(text.lstrip("~")) for text in shown] == pytest.approx(order, abs=0.051)
    page.get_by_label("Show").select_option("measured")
    assert report.texts(".matrix .cell")[-6:] == ["·"] * 6
    page.get_by_label("Search models").fill("<IMG onerror")
    assert report.texts(".matrix tbody th") == [MODELS[2]]


def test_an_estimate_shows_its_sources_curves_and_training_points(open_report, awkward_project):
    report = open_report(awkward_project, "--version", 1)
    report.show("models", "m0")
    detail = report.open(report.page.locator("button.cell:not(.measured)"))
    cell = ("m0", BENCHMARKS[0])
    sql = "SELECT score, lo, hi FROM history.completed_scores WHERE version = 1 AND model = ? AND benchmark = ?"
    shown = re.search(r"~([\d.]+)\s+90% interval\s+([\d.]+) to ([\d.]+)", detail).groups()
    assert list(map(float, shown)) == pytest.approx(query(awkward_project, sql, *cell)[0], abs=0.051)
    sql = """
        SELECT source_benchmark, prediction, n_models FROM history.estimate_sources AS e
        JOIN history.calibrations AS c USING (version, source_benchmark)
        WHERE version = 1 AND model = ? AND e.benchmark = ? AND target_benchmark = e.benchmark ORDER BY weight DESC
    """
    parts = query(awkward_project, sql, *cell)
    assert parts
    assert report.texts("dialog .xtitle") == [source for source, _, _ in parts]
    for plot, (_, prediction, n_models) in zip(report.page.locator("dialog .chart").all(), parts, strict=True):
        points, _, curve, own = plot.evaluate("chart => chart.data")
        assert len(points["x"]) == n_models
        assert np.interp(own["x"][0], curve["x"], curve["y"]) == pytest.approx(prediction, abs=0.3)
    assert "<s>scores.csv" in report.open(report.page.locator("button.cell.measured"))


def test_a_table_searches_sorts_and_pages(open_report, awkward_project):
    report = open_report(awkward_project)
    report.show("leaderboards")
    ranked = [model for (model,) in query(awkward_project, "SELECT model FROM leaderboard")]
    assert report.texts("tbody a.name") == ranked[:25]
    report.page.get_by_role("button", name="Show more").click()
    assert report.texts("tbody a.name") == ranked
    report.page.get_by_label("Search").fill("m2")
    report.page.get_by_role("button", name="Model").click()
    assert report.texts("tbody a.name") == ["m2", "m20", "m21", "m22", "m23", "m24"]


def test_an_earlier_version_with_scores_only(open_report, awkward_project):
    report = open_report(awkward_project, "--version", 1)
    visit_all(report, BENCHMARKS[:1])
    assert "need per-item results" in report.text("main")
    assert "Not the current version" in report.text("header")
    assert "no earlier version" in report.show("changes")
    assert "No estimate from an earlier version" in report.show("accuracy")


def test_changes_and_live_accuracy_with_and_without_the_store(open_report, awkward_project, tmp_path):
    report = open_report(awkward_project)
    assert "later.csv added" in report.show("changes")
    report.show("accuracy")
    live = report.page.locator("section", has_text="Live accuracy").locator("tbody").first.locator("tr")
    expected = query(awkward_project, "SELECT tier, n_cells, median_error FROM live_accuracy")
    *shown, total = (text.split("\t") for text in live.all_inner_texts())
    assert [(row[0].lower(), int(row[1]), pytest.approx(float(row[2]), abs=0.051)) for row in shown] == expected
    assert total[:2] == ["All", "8"]

    shutil.copy(awkward_project / "warehouse.duckdb", tmp_path)
    changes = open_report(tmp_path).show("changes")
    assert "warehouse file alone" in changes
    assert "Newly measured" in changes


def test_six_fine_tunes_get_a_decision(open_report, tiny_project):
    report = open_report(tiny_project, width=375)
    assert re.search(r"tune-[01] leads, but cannot be told from tune-[01]\.", report.show("findings"))
    visit_all(report, ["private"])
    verdicts = report.page.locator("section", has_text="Who beats whom").locator(".badge").all_text_contents()
    decided = query(tiny_project, "SELECT count_if(verdict = 'a'), count(*) FROM pairwise_decisions")
    assert [(verdicts.count("better"), len(verdicts))] == decided
    for (message,) in query(tiny_project, "SELECT message FROM notices"):
        assert message in report.show("sources")


def test_a_score_of_zero_still_has_an_interval(open_report, tiny_project):
    interval = open_report(tiny_project).page.evaluate("scoreInterval({score: 0, stderr: 0, n_scored: 10})")
    expected = binomtest(0, 10).proportion_ci(0.9, method="wilson")
    assert (interval["lo"], interval["hi"]) == pytest.approx((100 * expected.low, 100 * expected.high), abs=0.01)


def test_a_large_project_says_what_is_left_out(open_report, demo_project, monkeypatch):
    monkeypatch.setattr(matrix, "MAX_CELLS", 500)
    monkeypatch.setitem(banks.LIMITS, "flagged_items", 2)
    monkeypatch.setitem(banks.LIMITS, "plotted_items", 50)
    report = open_report(demo_project)
    left_out = int(re.search(r"leaves out (\d+) estimates", report.show("matrix"))[1])
    kept = report.page.evaluate("load('cells').then(pack => pack.cells.length)")
    assert [(kept + left_out,)] == query(demo_project, "SELECT count(*) FROM completed_scores")
    text = report.show("benchmarks", "sim-quiz")
    assert "These are the first 2 of" in text
    assert "a sample of 50 of 200 items" in text
