"""The report in a browser. Every page that a test reads must fit its window, log no error and make no request."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmetry.report import contents, estimates
from benchmetry.tables.calibration import ADJUSTMENTS
from support import query
from support.projects import invoke
from support.report_worlds import ARENA, BANK, BENCHMARKS, HARNESSES, ITEM, MODELS, PAPER, QUESTION, SCRIPT, TRAP
from support.reports import PAGES

PHONE = 360
LEADER = "sim-cedar-3-120b"


def visit_all(report, benchmarks, models):
    for view in PAGES:
        report.show(view)
    for view, names in {"models": models, "benchmarks": benchmarks}.items():
        for name in names:
            assert "No such" not in report.show(view, name)


def column(project, sql, *parameters):
    return [row[0] for row in query(project, sql, *parameters)]


def answer(project, *arguments):
    return json.loads(invoke(project, *arguments, "--format", "json"))


def numbers(rows, key):
    return [float(row[key]) for row in rows]


def find(report, text):
    report.show("sources")
    report.page.get_by_label("Find a model or benchmark").first.fill(text)
    report.follow(lambda: report.page.keyboard.press("Enter"))
    return report.texts("h1")[0]


class TestTheDemo:
    @pytest.fixture
    def report(self, open_report, demo_project):
        return open_report(demo_project)

    def test_it_opens_with_four_answers_and_their_pictures(self, report, demo_project):
        report.show("findings")
        assert report.texts(".answers .topic") == [
            *("Who leads?", "What is best for the money?", "Which benchmarks still tell models apart?", "What changed?")
        ]
        assert report.page.locator(".answers [data-figure]:has(table, svg)").count() == 4
        assert "Simulated data" in report.text("header")
        labels = report.texts("[data-figure=frontier] .labels text")
        assert labels[0] == column(demo_project, "SELECT display_name FROM frontier")[-1]
        assert set(labels) <= set(column(demo_project, "SELECT display_name FROM frontier"))

    def test_every_page_fits_a_phone_and_hides_no_figure(self, open_report, demo_project):
        report = open_report(demo_project, width=PHONE)
        visit_all(report, ["sim-arena", "sim-contest", "sim-quiz"], [LEADER])
        plots = report.texts("figcaption")
        for title in (
            "Information against",
            "distribution of ability",
            "Error in the predicted",
            "lineage map",
            "quiz-",
        ):
            assert any(title in plot for plot in plots), title
        assert "Dimensions" in report.texts("h2")
        report.page.set_viewport_size({"width": 1000, "height": 800})
        report.page.wait_for_selector(".chart svg[width='918']")
        assert "sim-fern-2-30b may have seen part of" in report.show("findings")
        report.show("models")
        wide = report.texts("tbody tr:first-child td:not(.plot)")
        report.page.set_viewport_size({"width": PHONE, "height": 800})
        assert report.texts("tbody tr:first-child td:not(.plot)") == wide

    def test_a_conclusion_comes_before_any_table_or_chart(self, report):
        bare = """() => [...document.querySelectorAll("#view section")]
            .filter((section) => section.querySelector(".conclusion, table, .chart")?.matches("table, .chart"))
            .map((section) => section.dataset.at)"""
        for place in [
            *((view,) for view in PAGES),
            ("models", LEADER),
            ("benchmarks", "sim-quiz"),
            ("benchmarks", "sim-arena"),
        ]:
            report.show(*place)
            assert report.page.evaluate(bare) == [], place

    def test_filters_narrow_a_board_as_the_command_does(self, report, demo_project):
        report.show("models")
        report.page.get_by_label("Weights").select_option("open")
        report.page.get_by_label("Max blended").fill("1")
        report.page.get_by_label("Released by").fill("2025-06-30")
        best = answer(
            demo_project, "best", "--open-weights", "--max-price", 1, "--released-by", "2025-06-30", "--top", 99
        )
        rows = report.rows("board")
        assert 1 < len(rows) < 60
        assert [row["canonical"] for row in rows] == [row["canonical"] for row in best]
        assert numbers(rows, "price") == pytest.approx(numbers(best, "price"), rel=1e-4)
        assert report.texts(".conclusion b")[0] == best[0]["display_name"]

        maker = best[0]["developer"]
        report.show("benchmarks", "sim-science", maker=maker, **{"from": "2024-06-01"})
        sql = """
            SELECT DISTINCT canonical FROM scores JOIN models USING (model)
            WHERE benchmark = 'sim-science' AND developer = ? AND released >= '2024-06-01' ORDER BY 1
        """
        assert sorted(report.texts("[data-table=scores] a.name")) == column(demo_project, sql, maker) != []
        assert "No model is known to meet" in report.show("models", price=0)

    @pytest.mark.parametrize("pair", [("sim-aster-3-120b", "sim-elm-2-30b"), (f"{LEADER}_high", f"{LEADER}_low")])
    def test_two_models_compare_as_the_command_has_it(self, report, demo_project, pair):
        a, b = (name.partition("_")[0] for name in pair)
        report.show("models", a)
        report.page.get_by_placeholder("Compare with").fill(b)
        report.follow(lambda: report.page.keyboard.press("Enter"))
        if a == b:
            assert "the same model" in report.text()
            for menu, variant in zip(report.page.locator("main select").all(), pair, strict=True):
                menu.select_option(variant)
        command = shlex.split(report.texts(".command code")[0])[3:]
        expected = {row["benchmark"]: row for row in answer(demo_project, *command)}
        bases = [basis for basis in ("measured", "estimated") if report.table(basis).count()]
        shown = {row["benchmark"]: row | {"basis": basis} for basis in bases for row in report.rows(basis)}
        assert shown.keys() == expected.keys()
        for name, row in expected.items():
            assert (shown[name]["basis"], shown[name]["ahead"] or None) == (row["basis"], row["ahead"])
            for key in ("difference", "lo", "hi"):
                assert float(shown[name][key] or 0) == pytest.approx(row[key] or 0, abs=0.02)
        won = [row["ahead"] == "a" for row in expected.values() if row["basis"] == "measured" and row["ahead"]]
        assert ("no more than chance" in report.text()) == (binomtest(sum(won), len(won)).pvalue >= 0.05)

    def test_a_suspect_score_is_marked_and_says_why(self, report, demo_project):
        model, benchmark, expected = query(demo_project, "SELECT model, benchmark, expected FROM suspect_scores")[0]
        report.show("models", model, scores__rows=99)
        report.follow(report.page.locator("td button:has([aria-label=suspect])").first.click)
        assert f"Suspect: the model's other scores point to about {expected:.1f}%" in report.text("dialog")
        assert benchmark in report.page.url

    def test_an_estimate_shows_its_curve_and_the_adjustments_that_explain_gives(self, report, demo_project):
        sql = "SELECT model, benchmark FROM estimate_sources WHERE curve < 100 ORDER BY -abs(variants), 1, 2 LIMIT 1"
        [cell] = query(demo_project, sql)
        assert "The benchmark's curve gives" in report.score(*cell)
        [part] = answer(demo_project, "explain", *cell)["parts"]
        shown = [float(text.replace("\u2212", "-").rstrip("%")) for text in report.texts(".reasons li b")]
        assert shown == pytest.approx([part[name] for name in ("curve", *ADJUSTMENTS) if part[name]], abs=0.51)
        [(n_measured,)] = query(demo_project, "SELECT count(*) FROM scores WHERE benchmark = ?", cell[1])
        assert report.page.locator("dialog .measured circle").count() == n_measured

    def test_the_address_brings_back_the_view(self, report):
        page = report.page

        def view():
            boxes = page.locator("main :is(input, select)")
            return report.text(), [box.input_value() for box in boxes.all()], round(page.evaluate("scrollY"))

        report.show("models")
        page.get_by_label("Board").select_option("capability:coding")
        page.get_by_label("Weights").select_option("open")
        report.table("board").get_by_role("button", name="Released").click()
        link = report.table("board").locator("tbody a").nth(17)
        link.scroll_into_view_if_needed()
        before, name, address = view(), link.text_content(), page.url
        assert before[2] > 0
        report.follow(link.click)
        assert (report.focused(), page.evaluate("scrollY")) == (name, 0)
        report.follow(page.go_back)
        assert (view(), report.focused()) == (before, name)
        page.reload()
        assert view() == before
        page.goto("about:blank")
        page.goto(address)
        assert view()[:2] == before[:2]

    def test_a_sheet_and_a_section_have_addresses(self, report):
        page = report.page
        report.show("benchmarks", "sim-quiz", at="subsets")
        assert report.focused() == "A smaller subset"
        assert 0 <= page.locator("[data-at=subsets]").bounding_box()["y"] < 50
        address = page.url
        for close in (page.go_back, lambda: page.keyboard.press("Escape")):
            report.follow(report.table("flagged").locator("td button").first.click)
            assert "Flagged as" in report.text("dialog")
            report.follow(close)
            assert (page.url, page.locator("dialog[open]").count()) == (address, 0)
            assert report.focused() == report.texts("[data-table=flagged] td button")[0]

    @pytest.mark.parametrize(
        ("address", "said"),
        [
            ("models/sim-ced", f"no model “sim-ced”.*{LEADER}"),
            ("benchmarks/%E0%A4%A", "no benchmark"),
            ("leaderb", "may have been cut short"),
            ("compare?a=nobody", "no model “nobody”"),
            ("models?board=x&price=y&from=z&board.sort=q&board.rows=-1&open=constructor", "is the best overall"),
            (f"models/{LEADER}_low", "one of its variants"),
        ],
    )
    def test_a_broken_address_says_what_it_lacks(self, report, address, said):
        assert re.search(said, text := report.show(address), re.DOTALL)
        assert "browser" not in text

    def test_the_keyboard_reaches_the_content_and_keeps_its_place(self, report):
        page = report.page
        report.show("matrix")
        page.reload()
        report.text()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert report.focused() == "All scores"
        assert page.locator(".matrix :is(a, button):not([tabindex='-1'])").count() == 1
        page.get_by_label("Scores", exact=False).last.focus()
        for key in ("Tab", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        assert report.texts(".matrix th[aria-sort] button") == [report.focused()] == [report.texts(".matrix .sort")[1]]
        page.keyboard.press("ArrowDown")
        score = report.focused()
        report.follow(lambda: page.keyboard.press("Enter"))
        assert score.rstrip("!") in report.text("dialog")
        report.follow(lambda: page.keyboard.press("Escape"))
        assert report.focused() == score

        report.show("models")
        page.get_by_label("Model name").press_sequentially("sim")
        assert page.evaluate("document.activeElement.value") == "sim"
        report.table("board").get_by_role("button", name="Show more").press("Enter")
        assert report.focused() == report.texts("[data-table=board] tbody tr")[20]

    def test_a_benchmark_says_if_it_is_saturated_and_who_scores_best(self, report, demo_project):
        sql = "SELECT DISTINCT ON (status) benchmark, status, evidence, best_model FROM benchmark_status"
        statuses = query(demo_project, f"{sql} WHERE progress IS NOT NULL ORDER BY benchmark")
        assert {"active", "saturated"} <= {status for _, status, *_ in statuses}
        for benchmark, status, evidence, model in statuses:
            assert evidence in report.show("benchmarks", benchmark)
            assert report.texts(".conclusion .badge") == [status]
            assert model in report.text("[data-at=scores] .conclusion")

    def test_lower_is_better_is_said_and_sorted(self, report, demo_project):
        assert "percent, lower is better" in report.show("benchmarks", "sim-hallucination")
        scores = numbers(report.rows("scores"), "score")
        assert scores == sorted(scores)

    def test_the_harness_pools_come_with_their_conclusions(self, report, demo_project):
        text, conclusions = report.show("harnesses"), column(demo_project, "SELECT conclusion FROM harness_pools")
        assert conclusions
        assert {text.count(sentence) for said in conclusions for sentence in said.split(". ")} == {1}

    def test_the_holdout_is_shown_under_every_protocol(self, report, demo_project):
        sql = "SELECT protocol, median_error FROM holdout WHERE (method, tier) = ('default', 'all')"
        errors = dict(query(demo_project, sql))
        assert len(errors) > 1
        for protocol, error in errors.items():
            assert f"the median error is {error:.1f} points" in report.show("accuracy", hidden=protocol)
            assert report.page.get_by_label("Hidden").input_value() == protocol

    def test_charts_follow_a_change_of_theme(self, report):
        report.show("findings")
        colours = """() => [["circle", "fill"], [".labels", "stroke"], [".labels", "fill"]].map(([part, property]) =>
            getComputedStyle(document.querySelector(`.chart ${part}`))[property])"""
        light = report.page.evaluate(colours)
        report.page.emulate_media(color_scheme="dark")
        dark = report.page.evaluate(colours)
        assert dark[2] == report.page.evaluate("getComputedStyle(document.body).color")
        report.page.emulate_media(color_scheme="light")
        assert not set(light) & set(dark)

    def test_a_point_of_a_chart_leads_to_its_model(self, report):
        report.show("findings")
        point = report.page.locator("[data-figure=prices] .records circle").first
        point.hover(force=True)
        name = [report.page.locator("[aria-label=tip] tspan").first.text_content().strip("\u200b")]
        report.follow(lambda: point.click(force=True))
        assert report.texts("h1") == name


class TestAwkwardNames:
    @pytest.fixture
    def report(self, open_report, projects):
        return open_report(projects.awkward)

    def test_names_stay_text(self, open_report, projects):
        report = open_report(projects.awkward, width=PHONE)

        def markup():
            return report.page.locator("video, kbd, var, s, main script, dialog script").count()

        assert f"{SCRIPT} leads" in report.show("findings")
        for place in [*((view,) for view in PAGES), *(("benchmarks", name) for name in [*BENCHMARKS, ARENA, BANK])]:
            assert "No such" not in report.show(*place)
            assert markup() == 0
        assert ITEM in report.show("benchmarks", BANK, open="item", of=[BANK, ITEM])
        for view in ("models", "matrix"):
            text = report.show(view)
            assert [model for model in MODELS if model not in text] == []
        for model in MODELS:
            assert (model in report.show("models", model), markup()) == (True, 0)
        report.show("changes")
        report.table("changed").get_by_label("Search").fill(SCRIPT)
        assert SCRIPT in report.texts("[data-table=changed] a.name")
        report.show("harnesses")
        report.follow(report.page.get_by_role("button", name=HARNESSES[0]).click)
        assert set(report.texts("dialog [aria-label$=label]:not([aria-label*=tick])")) == set(HARNESSES)
        report.page.locator("dialog circle").last.hover(force=True)
        report.page.wait_for_selector("dialog [aria-label=tip] tspan")
        assert markup() == 0

    def test_the_page_forbids_requests_and_foreign_scripts(self, report):
        policy = report.page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
        assert policy.startswith("default-src 'none'; script-src 'sha256-")
        report.page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
        assert report.page.evaluate("window.ran") is None
        assert "Content Security Policy" in report.troubles.pop()

    def test_search_finds_a_name_however_it_is_written(self, report):
        wanted = {
            "Émile 3.5 Turbo": ("emile-3-5-turbo", "Turbo Émile 3.5", "m8"),
            "Émile 3.5 Turbo+": ("EMILE3.5 turbo plus",),
        }
        for name, spellings in (wanted | {BENCHMARKS[1]: (BENCHMARKS[1],)}).items():
            assert {find(report, spelling) for spelling in spellings} == {name}
        report.page.get_by_label("Find a model or benchmark").first.fill("nobody")
        assert report.texts(".suggestions li") == ["Nothing has that name."]

    def test_a_measured_score_links_to_its_source(self, report):
        text = report.score("__proto__", "plain")
        assert all(part in text for part in ("Measured", "higher is better", "<s>later.csv · row 5", "non-commercial"))
        assert report.page.locator("dialog a.web").first.get_attribute("href") == PAPER
        assert TRAP in report.score("m1", "plain")
        assert report.page.locator("dialog a.web").count() == 0
        assert "Sources disagree" in report.score("m24", "plain")

    def test_flagged_items_and_a_subset_can_be_taken_away(self, report, projects, tmp_path):
        report.show("benchmarks", BANK)
        flagged = column(projects.awkward, "SELECT item FROM item_audit WHERE reasons IS NOT NULL ORDER BY review_rank")
        items, subsets = (report.page.locator(f"[data-at={name}]") for name in ("items", "subsets"))
        assert report.copied(items.get_by_role("button", name="Copy ids")).splitlines() == flagged
        with report.page.expect_download() as download:
            items.get_by_role("button", name="CSV").click()
        saved = csv.DictReader(io.StringIO(Path(download.value.path()).read_text(encoding="utf-8-sig")))
        assert [row["item"] for row in saved] == [f"'{item}" if item == ITEM else item for item in flagged]
        assert ITEM in flagged

        subsets.get_by_label("Items").first.select_option("10")
        chosen = report.copied(subsets.get_by_role("button", name="Copy ids"))
        line = report.copied(subsets.get_by_role("button", name="Copy command").last)
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
        assert (done.stdout, len(chosen.splitlines())) == (chosen, 10), done.stderr

    def test_every_command_runs_as_shown(self, report):
        lines = []
        for place, params in [
            (("benchmarks", BANK), {}),
            (("compare",), {}),
            (("sources",), {"open": "score", "of": ["m9", ARENA]}),
        ]:
            report.show(*place, **params)
            lines += map(shlex.split, report.texts(".command code"))
        assert {line[3] for line in lines} == {"compare", "versus", "audit", "subset", "explain"}
        for program, flag, project, *arguments in lines:
            assert (program, flag) == ("benchmetry", "-C")
            assert invoke(project, *arguments)

    def test_sources_show_licences_staleness_and_rejected_rows(self, report, projects):
        assert "1 source could not be refreshed" in report.show("findings")
        text = report.show("sources")
        [(problem,)] = query(projects.awkward, "SELECT problem FROM sources WHERE health = 'stale'")
        assert all(part in text for part in ("Stale: broken.csv", problem, "Not for commercial use: board/"))
        assert report.texts("[data-table=sources] .badge.bad") == ["stale", "non-commercial"]
        [(file, row)] = query(projects.awkward, "SELECT file, row FROM rejected_rows")
        assert "<s>later.csv" in file
        assert re.search(f"{re.escape(file)}\\W+row {row}", report.text("[data-table=unused]"))

    def test_votes_get_a_board(self, report, projects):
        assert f"{SCRIPT} is the voters' favourite" in report.show("findings")
        expected = query(projects.awkward, "SELECT model, rating, lo, hi FROM ratings ORDER BY rank")
        for place, params in [(("benchmarks", ARENA), {}), (("models",), {"board": f"votes:{ARENA}"})]:
            assert f"{SCRIPT} is the best in 300 votes" in report.show(*place, **params)
            assert report.texts("[data-table=ratings] a.name") == [model for model, *_ in expected]
            assert report.table("ratings").locator(".bar").count() == len(expected)
        assert "{:.0f}{:.0f} to {:.0f}".format(*expected[0][1:]) in report.texts("[data-table=ratings] td")

    def test_refusals_and_predictions_show_but_questions_only_on_request(self, report, open_report, projects):
        report.show("benchmarks", BANK)
        sql = "SELECT rate FROM refusal_rates WHERE failure = 'harmful_compliance' ORDER BY rate"
        assert numbers(report.rows("refusals"), "harmful_compliance") == pytest.approx(
            column(projects.awkward, sql), abs=0.01
        )
        predicted = column(projects.awkward, "SELECT item FROM item_predictions ORDER BY pass_rate, item")
        assert [row["item"] for row in report.rows("predicted")] == predicted != []
        assert {"item": f"'{ITEM}", "other_item": "q0"}.items() <= report.rows("repeats")[0].items()
        sheet = {"open": "item", "of": [BANK, ITEM]}
        assert QUESTION not in report.show("sources", **sheet)
        assert QUESTION in open_report(projects.awkward, "--text").show("sources", **sheet)

    def test_a_table_searches_sorts_and_pages(self, report, projects):
        report.show("models")
        ranked = column(projects.awkward, "SELECT display_name FROM model_leaderboard")
        assert report.texts("[data-table=board] a.name") == ranked[:20]
        report.page.get_by_role("button", name="Show more").click()
        assert report.texts("[data-table=board] a.name") == ranked
        report.page.get_by_label("Model name").fill("m2")
        report.page.get_by_role("button", name="Model").click()
        assert report.texts("[data-table=board] a.name") == ["m2", "m20", "m21", "m22", "m23", "m24"]

    def test_changes_and_live_accuracy_with_and_without_the_store(self, report, open_report, projects, tmp_path):
        changes = report.show("changes")
        assert "votes.csv added" in changes
        assert report.texts(".digest li") == [
            row["news"] for row in answer(projects.awkward, "diff", 1, 2, "--section", "digest")
        ]
        assert "8 percent scores measured after an earlier version" in report.show("accuracy")
        live = report.page.locator("[data-at=live] tbody").first.locator("tr")
        *shown, total = (text.split("\t") for text in live.all_inner_texts())
        expected = query(projects.awkward, "SELECT tier, n_cells, median_error FROM live_accuracy")
        assert [(row[0].lower(), int(row[1]), pytest.approx(float(row[2]), abs=0.051)) for row in shown] == expected
        assert total[:2] == ["All", "8"]

        shutil.copy(projects.awkward / "warehouse.duckdb", tmp_path)
        changes = open_report(tmp_path).show("changes")
        assert "warehouse file alone" in changes
        assert "Measured scores: " in changes


class TestAnEarlierVersion:
    @pytest.fixture
    def report(self, open_report, projects):
        return open_report(projects.awkward, "--version", 1)

    def test_it_says_what_it_lacks(self, report):
        visit_all(report, BENCHMARKS[:1], [SCRIPT])
        assert "need per-item results" in report.text()
        assert "Not the current version" in report.text("header")
        assert "compares no earlier version" in report.show("changes")
        assert "No estimate from an earlier version" in report.show("accuracy")

    def test_sorting_keeps_measured_scores_first(self, report, projects):
        page = report.page
        report.show("matrix")
        estimated = report.texts(".matrix .cell:is(.high, .medium, .low)")
        assert estimated
        assert all(re.fullmatch(r"(~[\d.]+%)?[\d.]+\N{EN DASH}[\d.]+%?", text) for text in estimated)
        assert all(re.fullmatch(r"[\d.]+%!?", text) for text in report.texts(".matrix .cell.measured"))
        page.get_by_label("Benchmark name").fill("PLAIN")
        assert report.texts(".matrix .sort") == ["plain"]
        sql = """
            SELECT score FROM history.completed_scores WHERE version = 1 AND benchmark = 'plain'
            ORDER BY tier <> 'measured',
        """
        for order in ("score DESC", "score"):
            page.get_by_role("button", name="plain").click()
            shown = page.locator(".matrix .cell").evaluate_all("cells => cells.map((cell) => cell.firstChild.data)")
            assert [float(text.strip("~%")) for text in shown] == pytest.approx(
                column(projects.awkward, sql + order), abs=0.051
            )
            assert report.texts(".divider") == ["Estimated on plain, not measured"]
        page.get_by_label("Scores").select_option("measured")
        assert report.texts(".matrix .cell")[-6:] == ["·"] * 6
        page.get_by_label("Model name").fill("<VIDEO onerror")
        assert report.texts(".matrix tbody th") == [MODELS[2]]

        # The best score on this benchmark is an estimate.
        report.show("benchmarks", BENCHMARKS[0], show="low", scores__sort="-score")
        rows = report.rows("scores")
        assert [row["tier"] == "measured" for row in rows] == [True] * 24 + [False] * 6
        assert rows[24]["model"] == SCRIPT

    def test_an_estimate_opens_with_the_curve_and_draws_the_measured_models(self, report, projects):
        sql = """
            SELECT model, benchmark, curve, score, lo, hi
            FROM history.estimate_sources JOIN history.completed_scores USING (version, model, benchmark)
            WHERE version = 1 ORDER BY 1, 2 LIMIT 1
        """
        [(model, benchmark, curve, *figures)] = query(projects.awkward, sql)
        text = report.score(model, benchmark)
        shown = re.search(r"~([\d.]+)%.*?90% interval\s+([\d.]+)% to ([\d.]+)%", text, re.DOTALL).groups()
        assert list(map(float, shown)) == pytest.approx(figures, abs=0.051)
        assert report.texts("dialog .reasons li")[0].startswith(f"The benchmark's curve gives {curve:.1f}%")
        assert report.page.locator("dialog .chart .measured circle").count() == 24


def test_a_strict_estimate_shows_its_sources_curves_and_training_points(open_report, projects):
    sql = """
        SELECT model, e.benchmark, list([prediction, n_models] ORDER BY weight DESC),
            list(source_benchmark ORDER BY weight DESC)
        FROM estimate_sources AS e JOIN calibrations AS c USING (source_benchmark)
        WHERE target_benchmark = e.benchmark AND part = 'curve' GROUP BY ALL ORDER BY 1, 2 LIMIT 1
    """
    [(*cell, parts, sources)] = query(projects.strict, sql)
    report = open_report(projects.strict)
    text = report.score(*cell)
    assert report.texts("dialog [aria-label='x-axis label']") == sources
    for plot, (prediction, n_models) in zip(report.page.locator("dialog .chart").all(), parts, strict=True):
        assert f"suggests {prediction:.1f}%" in text
        assert plot.locator(".measured circle").count() == n_models
        line = plot.locator("[aria-label=line] path").get_attribute("d")
        curve = np.array(re.findall(r"([\d.]+),([\d.]+)", line), float)
        x, y = (float(plot.locator(".own circle").get_attribute(name)) for name in ("cx", "cy"))
        assert np.interp(x, *curve.T) == pytest.approx(y, abs=1)


def test_a_version_that_the_first_release_stored_gets_a_report(open_report, projects):
    report = open_report(projects.stored, "--version", 2)
    visit_all(report, ["a", "quiz"], ["m1"])
    assert "Measured scores: 2 new." in report.show("changes")


def test_four_scores_get_a_report(open_report, projects):
    report = open_report(projects.four, width=PHONE)
    visit_all(report, ["math"], ["x"])
    assert all(
        said in report.show("findings") for said in ("but not clearly", "No ranked model has a price", "too early")
    )
    assert "x is ahead on 1 of 2 benchmarks measured for both, and y on 1" in report.show("compare", a="x", b="y")


def test_fine_tunes_get_a_decision(open_report, projects):
    report = open_report(projects.tunes, width=PHONE)
    assert re.search(r"tune-[01] leads, but cannot be told from tune-[01]\.", report.show("findings"))
    assert "tune-2 is clearly the best." in report.texts(".others h2")
    # A score of zero still has an interval.
    interval = binomtest(0, 150).proportion_ci(0.9, method="wilson")
    assert report.texts("[data-figure=runs] td.number")[-1] == f"0.0%0.0% to {interval.high:.1%}"
    visit_all(report, ["private"], ["tune-6"])
    verdicts = [row["verdict"] for row in report.rows("pairs")]
    assert [(verdicts.count("a"), len(verdicts))] == query(
        projects.tunes, "SELECT count_if(verdict = 'a'), count(*) FROM pairwise_decisions WHERE benchmark = 'private'"
    )
    sources = report.show("sources")
    assert all(message in sources for message in column(projects.tunes, "SELECT message FROM notices"))


def test_a_large_project_says_what_is_left_out(open_report, demo_project, monkeypatch):
    monkeypatch.setattr(estimates, "MAX_CELLS", 500)
    monkeypatch.setitem(contents.LIMITS, "flagged_items", 2)
    monkeypatch.setitem(contents.LIMITS, "plotted_items", 50)
    report = open_report(demo_project, afresh=True)
    left_out = int(re.search(r"leaves out (\d+) estimates", report.show("matrix"))[1])
    kept = report.copied(report.page.get_by_role("button", name="Copy")).count("\n") - 1
    assert [(kept + left_out,)] == query(demo_project, "SELECT count(*) FROM completed_scores")
    text = report.show("benchmarks", "sim-quiz")
    assert "This file holds the first 2 of" in text
    assert "a sample of 50 of 200 items" in text


def test_the_public_report_is_small_and_complete(open_report, public_project):
    report = open_report(public_project, width=PHONE)
    assert report.path.stat().st_size < 15e6
    visit_all(report, ["swe_bench_verified"], ["gpt-5"])
    assert "Simulated data" not in report.text("header")
    for name in ("GPT-5", "Claude Opus 4.5", "Gemini 2.5 Pro", "SWE-bench Verified", "Humanity's Last Exam", "MMLU"):
        assert find(report, name).startswith(name)
    assert "leaves out" not in report.show("matrix")
    report.follow(report.page.locator("button.cell.low").first.click)
    assert "The benchmark's curve gives" in report.text("dialog")
    assert "Left out for an unknown price" in report.show("models", price=1)
    sources = report.show("sources")
    for credit, licence in query(public_project, "SELECT credit, licence FROM sources"):
        assert credit in sources
        assert licence in sources
    for file, row in query(public_project, "SELECT file, min(row) FROM rejected_rows GROUP BY source, file, reason"):
        assert re.search(f"{re.escape(file)}, (first at )?row {row}", report.show("sources", unused__rows=99))
