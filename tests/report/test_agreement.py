"""What a page says agrees with the table beneath it and with the warehouse, whatever the reader has chosen."""

import csv
import io
import re
from pathlib import Path

import pytest

from benchmetry.report import contents, estimates
from support import query
from support.projects import invoke
from support.report_worlds import ARENA, BANK

PHONE = 360
FAMILY = "sim-cedar-3-120b"


@pytest.fixture
def report(open_report, demo_project):
    return open_report(demo_project)


def column(project, sql, *parameters):
    return [row[0] for row in query(project, sql, *parameters)]


def search(report, table, text):
    report.table(table).get_by_label("Search").fill(text)


class TestVariants:
    @pytest.fixture
    def variants(self, demo_project):
        """The variant at which the model is ranked, and another."""
        sql = """
            SELECT model FROM model_details JOIN model_leaderboard USING (canonical)
            WHERE canonical = ? ORDER BY model <> variant, model
        """
        return column(demo_project, sql, FAMILY)[:2]

    def test_only_the_ranked_variant_shows_the_models_rank(self, report, variants):
        ranked, other = variants
        assert "It ranks" in report.show("models", FAMILY, variant=ranked)
        assert "It ranks" not in report.show("models", FAMILY, variant=other)
        assert {row["model"] for row in report.rows("scores")} == {other}
        report.show("compare", a=FAMILY, b=FAMILY, b__variant=other)
        first, second = report.texts("td.rank")
        assert (first[0].isdigit(), second) == (True, "\N{EN DASH}")

    def test_a_variants_link_keeps_it_and_every_score_has_its_label(self, report, variants):
        report.show("models", FAMILY)
        rows = report.rows("scores")
        assert len({row["label"] for row in rows if row["label"]}) == len({row["model"] for row in rows}) > 1
        report.follow(report.table("variants").locator(f"a[href$='{variants[1]}']").click)
        assert report.page.get_by_label("Variant").first.input_value() == variants[1]

    def test_a_comparison_takes_one_variant_a_side_and_its_file_names_both(self, report, variants):
        report.show("compare", a=FAMILY, b="sim-elm-2-30b")
        with report.page.expect_download() as download:
            report.table("measured").get_by_role("button", name="CSV").click()
        rows = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text(encoding="utf-8-sig"))))
        [(a, b)] = {(row["model_a"], row["model_b"]) for row in rows}
        assert (a, download.value.suggested_filename) == (variants[0], f"{a} against {b}, measured.csv")
        most = max(sum(row["ahead"] == side for row in rows) for side in "ab")
        assert f"is ahead on {most} of {len(rows)} benchmarks" in report.text()

    @pytest.mark.parametrize("key", ["Tab", "Escape"])
    def test_a_box_that_is_left_names_the_model_on_show(self, report, key):
        report.show("compare", a=FAMILY, b="sim-elm-2-30b")
        box = report.page.get_by_label("First model").first
        box.fill("sim-aster")
        box.press(key)
        assert box.input_value() == FAMILY


class TestFilteredLists:
    def test_the_first_of_a_filtered_board_is_not_called_the_best(self, report, open_report, projects):
        def check(shown, table):
            first = shown.rows(table)[0]
            said = shown.texts(f".controlled:has([data-table={table}]) > .conclusion")[0]
            assert int(first["rank"]) > 1
            assert re.match(rf"Of the \d+ ranked that match, the best .* \(at rank {first['rank']}\)", said)

        report.show("models", name="elm")
        check(report, "board")
        report.show("benchmarks", "sim-quiz", runs__name="elm")
        check(report, "runs")
        awkward = open_report(projects.awkward)
        awkward.show("benchmarks", ARENA, ratings__name="m0")
        check(awkward, "ratings")

    def test_copied_ids_and_conclusions_follow_the_search(self, report):
        report.show("benchmarks", "sim-quiz")
        everything = report.rows("flagged")
        search(report, "flagged", "reversed")
        found = [row["item"] for row in report.rows("flagged")]
        assert 0 < len(found) < len(everything)
        assert report.copied(report.table("flagged").get_by_role("button", name="Copy ids")).split() == found

        search(report, "pairs", report.rows("pairs")[-1]["run_b"])
        verdicts = [row["verdict"] for row in report.rows("pairs")]
        said = report.text("[data-table=pairs] .conclusion")
        assert said.startswith(f"Of the {len(verdicts)} rows that match the search")
        assert f"settle {verdicts.count('a') or 'none'} of {len(verdicts)} pairs" in said

    def test_every_overlap_is_listed_and_counted(self, report, demo_project):
        sql = """
            SELECT benchmark_a, count(*), count_if(verdict = 'same story') FROM benchmark_overlap
            GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 1
        """
        [(benchmark, n_pairs, n_same)] = query(demo_project, sql)
        assert f"much as {n_same} other benchmark" in report.show("benchmarks", benchmark)
        assert len(report.rows("similar")) == n_pairs > 10

    def test_the_matrix_counts_the_cells_on_show(self, report):
        said = report.show("matrix", name="elm", benchmark="sim-science")
        cells, measured = (report.page.locator(f".matrix .cell{kind}").count() for kind in ("", ".measured"))
        assert f"Of these {cells} cells, {measured} were measured" in said

    def test_the_filter_finds_what_the_search_finds(self, report, demo_project):
        sql = "SELECT developer, list(canonical) FROM model_leaderboard GROUP BY 1 HAVING developer NOTNULL ORDER BY 1"
        maker, models = query(demo_project, sql)[0]
        report.show("models", name=maker)
        assert {row["canonical"] for row in report.rows("board")} >= set(models)
        report.show("models", name=f"{FAMILY}_low")
        assert [row["canonical"] for row in report.rows("board")] == [FAMILY]


class TestABenchmark:
    def test_its_ranking_is_the_warehouses_and_names_the_best_run(self, report, demo_project):
        sql = """
            SELECT benchmark, list(variant ORDER BY rank, canonical), max(best_score) FROM benchmark_leaderboard
            WHERE points > 0 GROUP BY 1 HAVING max(best_score) > arg_min(score, rank) ORDER BY 1 LIMIT 1
        """
        [(benchmark, variants, best)] = query(demo_project, sql)
        report.show("benchmarks", benchmark)
        assert [row["model"] for row in report.rows("scores")] == variants
        assert f"The best single run scored {best:.1f}%" in report.text("[data-at=scores] .conclusion")

    def test_a_joint_fit_is_not_its_own_verdict(self, report):
        report.show("benchmarks", "sim-quiz")
        assert re.match("It was fitted together with .* For them all together", report.text("[data-at=dimensions] p"))

    def test_one_size_of_subset_is_advised(self, report, demo_project):
        report.show("findings")
        headline = report.page.get_by_role("link", name="can stand in for")
        size = headline.text_content().split()[0]
        report.follow(headline.click)
        assert report.text("[data-at=subsets] .conclusion").startswith(f"{size} of ")
        assert report.texts("[data-at=subsets] code")[0].split()[-3] == size
        assert int(size) in column(demo_project, "SELECT advised_items FROM compression_summary")

    def test_its_status_is_explained(self, report, demo_project):
        sql = "SELECT benchmark, chance FROM benchmarks WHERE chance > 0 ORDER BY 1 LIMIT 1"
        [(benchmark, chance)] = query(demo_project, sql)
        assert f"Guessing scores {chance:.1f}%" in report.show("benchmarks", benchmark)
        report.show("benchmarks")
        assert set(report.texts("[data-at=statuses] .badge")) == {row["status"] for row in report.rows("benchmarks")}

    def test_a_non_commercial_source_is_marked(self, open_report, projects):
        report = open_report(projects.awkward)
        assert "Not for commercial use: the results from board/" in report.show("benchmarks", "plain", scores__rows=99)
        restricted = [row for row in report.rows("scores") if row["source"].startswith("board/")]
        assert report.texts("[data-table=scores] .badge.bad") == ["non-commercial"] * len(restricted) != []
        assert "commercial" not in report.show("benchmarks", BANK)

    def test_items_that_favour_a_group_are_listed(self, report, demo_project):
        items = column(demo_project, "SELECT item FROM group_items WHERE flagged AND benchmark = 'sim-quiz'")
        assert f"On {len(set(items))} items, a group does" in report.show("benchmarks", "sim-quiz")
        assert sorted(row["item"] for row in report.rows("groups")) == sorted(items)


def test_a_model_that_memorised_items_is_marked_on_its_page(report):
    assert "It may have seen part of" in report.show("models", "sim-fern-2-30b")
    assert {row["run"] for row in report.rows("leaks")} == {"sim-fern-2-30b"}
    assert "may have seen" not in report.show("models", FAMILY)


def test_a_blended_price_is_called_one(report):
    for place in [("findings",), ("models",), ("compare",), ("models", FAMILY), ("benchmarks", "sim-science")]:
        report.show(*place)
        titles = [title for title in report.texts("th") if title.startswith("Price")]
        assert titles and all("blended" in title for title in titles), place


def test_a_wide_estimate_shows_only_its_range(open_report, demo_project, monkeypatch):
    for module in (contents, estimates):
        monkeypatch.setattr(module, "WIDEST_INTERVAL", 15)
    report = open_report(demo_project, afresh=True)
    sql = """
        SELECT model, benchmark FROM completed_scores
        WHERE unit = 'percent' AND tier <> 'measured' AND (hi - lo > 15) = ? ORDER BY ALL LIMIT 1
    """
    for is_wide in (True, False):
        [(model, benchmark)] = query(demo_project, sql, is_wide)
        report.show("benchmarks", benchmark, show="low", rows="variants", name=model)
        row = report.table("scores").locator("tr:has(.cell:not(.measured))").first
        assert ("~" in row.locator(".cell").text_content(), row.locator(".dot").count()) == (not is_wide, not is_wide)
        report.score(model, benchmark)
        assert ("~" in report.text("dialog .figures")) != is_wide


class TestKeyboardAndPhone:
    def test_back_returns_to_the_search_box_and_to_the_menu(self, report):
        page = report.page
        report.show("sources")
        page.locator("#find").fill(FAMILY)
        report.follow(lambda: page.keyboard.press("Enter"))
        report.follow(page.go_back)
        assert page.evaluate("document.activeElement.id") == "find"
        report.follow(lambda: page.locator("header nav").get_by_text("Harnesses").press("Enter"))
        report.follow(page.go_back)
        assert (report.focused(), report.texts("h1")) == ("Harnesses", ["Sources"])

    def test_escape_from_a_score_opened_by_its_address_leaves_the_focus_on_the_page(self, report, demo_project):
        report.score(*query(demo_project, "SELECT model, benchmark FROM scores LIMIT 1")[0])
        report.page.reload()
        report.text("dialog")
        report.page.keyboard.press("Escape")
        assert report.focused() == "Sources"

    def test_a_phone_has_a_way_back_to_the_contents_and_no_line_through_text(self, open_report, demo_project):
        report = open_report(demo_project, width=PHONE)
        report.show("benchmarks", "sim-quiz", at="lineage")
        report.page.get_by_role("button", name="Contents").click()
        assert report.focused() == report.texts(".contents .link")[0]
        assert 0 < report.page.locator(".contents").bounding_box()["y"] < 800
        inside = """(marks) => marks.map((mark) => {
            const [own, cell] = [mark, mark.closest("td")].map((element) => element.getBoundingClientRect());
            return own.top >= cell.top && own.bottom <= cell.bottom;
        })"""
        assert set(report.page.locator(".interval .mark").evaluate_all(inside)) == {True}


class TestThePublicData:
    @pytest.fixture
    def report(self, open_report, public_project):
        return open_report(public_project)

    def test_a_family_name_offers_its_own_releases_first(self, report):
        report.page.locator("#find").fill("GPT-4")
        assert re.match(r"GPT-4( \(|Model)", report.texts(".suggestions li")[0])

    def test_unknown_weights_can_be_listed(self, report, public_project):
        assert "Left out" not in report.show("models", weights="unknown")
        weights = [row["open_weights"] for row in report.rows("board")]
        assert set(weights) == {""}
        assert len(weights) >= column(public_project, "SELECT count_if(open_weights ISNULL) FROM model_leaderboard")[0]

    def test_a_ceiling_is_explained_and_livebench_links_to_its_publisher(self, report, public_project):
        sql = "SELECT benchmark, ceiling FROM benchmarks SEMI JOIN scores USING (benchmark) WHERE ceiling NOTNULL"
        benchmark, ceiling = query(public_project, f"{sql} ORDER BY 1")[0]
        assert f"Its ceiling, {ceiling:.1f}%, is an estimate" in report.show("benchmarks", benchmark)
        report.score(*query(public_project, "SELECT model, benchmark FROM scores WHERE source = 'livebench'")[0])
        links = report.page.locator("dialog a.web").evaluate_all("links => links.map((link) => link.href)")
        assert links and not any(link.endswith(".js") for link in links)

    def test_a_benchmark_has_one_best_score_wherever_it_is_given(self, report, public_project):
        sql = "SELECT display_name, adjusted_score FROM benchmark_leaderboard WHERE benchmark = 'hle' AND rank = 1"
        [(name, score)] = query(public_project, sql)
        report.show("benchmarks")
        [row] = [row for row in report.rows("benchmarks") if row["benchmark"] == "hle"]
        assert (row["best_model"], float(row["best_score"])) == (name, score)
        said = report.show("benchmarks", "hle")
        assert f"{name} comes first, with {score:.1f}%" in said
        assert re.search(rf"to {score:.1f}% on \S+ \({name}\)", report.text("[data-at=progress]"))
        assert "mix the harnesses" in said
        assert "The widest gap is on" not in said

    def test_tied_and_suspect_leaders_are_called_so_as_on_the_command_line(self, report, public_project):
        told = invoke(public_project, "best", "--benchmark", "supergpqa")
        assert "Claude Opus 4.6 and Claude Sonnet 4.6, tied. That score is suspect" in told
        assert "tie for first, with 95.0%. That score is suspect" in report.show("benchmarks", "supergpqa")

    def test_a_board_that_rests_on_one_benchmark_says_so(self, report, public_project):
        caveat = re.search("This board rests mostly.*", invoke(public_project, "best", "safety"))[0]
        assert caveat in report.show("models", board="capability:safety")
        report.show("findings")
        assert "Rests mostly on" in report.text(".capabilities li:has([href*=safety])")

    def test_random_items_are_advised_where_they_do_as_well(self, report):
        assert "so take random ones" in report.show("benchmarks", "swe_bench_verified")
        assert "--random --size" in report.texts("[data-at=subsets] code")[0]

    def test_sentences_count_what_their_tables_do(self, report):
        said = report.show("harnesses")
        assert re.search(r"of (\d+) pairs of harnesses", said)[1] == re.search(r"shared models \((\d+)\)", said)[1]
        lo, hi = re.search(r"Tools do better.*interval \+(\S+) to \+(\S+)\)", said).groups()
        assert re.search(rf"{lo}\D+{hi}", report.text("[data-at=pools] table"))
        report.show("benchmarks", "swe_bench_verified")
        assert f"of {len(report.rows('runs'))}" in report.text("[data-at=card] .figures")

    def test_no_maker_is_listed_under_two_names(self, public_project):
        makers = column(public_project, "SELECT DISTINCT lower(developer) FROM models WHERE developer NOTNULL")
        stems = [re.sub(r" (ai|labs?|research)\b|\W", "", maker) for maker in makers]
        assert len(set(stems)) == len(stems)
        assert column(public_project, "SELECT DISTINCT developer FROM models WHERE model LIKE 'vicuna%'") == ["LMSYS"]
