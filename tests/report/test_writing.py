"""The file itself, without a browser."""

import base64
import gzip
import json
from datetime import date

import polars as pl
import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.report import write_report
from benchmetry.report.findings import answers, quality
from benchmetry.report.packing import pack
from benchmetry.workflows.leaderboards import Board
from support import query
from support.projects import invoke


def test_packing_keeps_gaps_and_small_and_large_numbers():
    frame = pl.DataFrame(
        {
            "name": ["b", None, "a\u202e", "b"],
            "day": [date(2026, 3, 1), None, None, None],
            "value": [1.23456789e-9, 123456.789, float("nan"), None],
        }
    )
    assert json.loads(gzip.decompress(base64.b64decode(pack({"t": frame}))))["t"] == {
        "name": {"words": ["a\\u202e", "b"], "values": [1, None, 0, 1]},
        "day": {"words": ["2026-03-01"], "values": [0, None, None, None]},
        "value": {"values": [pytest.approx(1.2346e-9, abs=1e-15), 123456.79, None, None]},
    }


def test_the_demo_ends_by_pointing_at_its_report(demo_project, demo_output):
    assert demo_output.split()[-1] == (demo_project / "report.html").resolve().as_uri()
    assert "Simulated data" in (demo_project / "report.html").read_text(encoding="utf-8")


def test_one_version_always_gives_the_same_file(demo_project, tmp_path):
    for name in ("first.html", "new/second.html"):
        write_report(demo_project, tmp_path / name)
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "new/second.html").read_bytes()


def test_the_findings_quote_the_warehouse(demo_project):
    opening = (demo_project / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    sentences = {
        "{} leads": "SELECT display_name FROM model_leaderboard LIMIT 1",
        "{} of {} benchmarks still have room": "SELECT count_if(status = 'active'), count(*) FROM benchmark_status",
        "{} overtook": "SELECT display_name FROM frontier WHERE overtaken IS NULL",
        "off by {:.1f} points": """
            SELECT median_error FROM holdout WHERE (protocol, method, tier) = ('random', 'default', 'published_mix')
        """,
        "worth {:.1f} points": "SELECT max(abs(mean_delta)) FROM harness_disagreement",
        "{} of {} items are flagged": "SELECT count_if(flagged), count(*) FROM item_audit",
    }
    for sentence, sql in sentences.items():
        assert sentence.format(*query(demo_project, sql)[0]) in opening


def test_a_leader_whose_own_rank_is_in_doubt_is_not_called_clear():
    ranked = pl.DataFrame({"display_name": ["a", "b"], "rank": [1, 2], "rank_lo": [1, 2], "rank_hi": [79, 78]})
    assert answers.first_place(ranked, "leads", "scores")[0] == "a leads, but not clearly."


@pytest.mark.parametrize(
    ("prices", "points", "headline"),
    [
        ([9, 4, 1], [80, 76, 71], "b is the cheapest within 5 points of the leader."),
        ([3, 4, 1], [80, 76, 71], "No model within 5 points of a costs less."),
        ([None, None, 1], [80, 76, 71], "c is the cheapest within 10 points of the leader."),
        ([None, None, 1], [80, 76, 50], "c is the best model with a known price."),
        ([None, 4, 1], [None] * 3, "b is the best model with a known price."),
        ([None] * 3, [80, 76, 71], "No ranked model has a price."),
    ],
)
def test_the_best_for_the_money(prices, points, headline):
    rows = {"display_name": list("abc"), "rank": [1, 2, 3], "open_weights": [None, False, True]}
    board = Board(pl.DataFrame(rows | {"price": prices, "points": points}))
    assert answers.best_value(board).headline == headline


@pytest.mark.parametrize(
    ("random_as_good", "for_spearman", "headlines"),
    [
        (False, [None, 90], []),
        (False, [90, None], ["120 of 2,800 items can stand in for x."]),
        (True, [90, 120], ["120 of 2,800 items, drawn at random, can stand in for x."]),
        (True, [90, 200], []),
    ],
)
def test_the_advised_subset_stands_in_only_if_it_also_ranks(random_as_good, for_spearman, headlines):
    columns = {"benchmark": "x", "protocol": "folds", "method": ["greedy", "random"], "n_items_total": 2800}
    columns |= {"random_as_good": [random_as_good, None], "advised_items": [120, None], "n_items": 120, "mae": 1.5}
    rows = pl.DataFrame(columns | {"items_for_spearman": for_spearman})
    tables = {
        "compression_summary": rows,
        "compression": rows,
        "benchmarks": pl.DataFrame({"benchmark": "x", "title": "x"}),
    }
    assert [finding.headline for finding in quality.subsets(tables)] == headlines


def test_a_packed_number_rounds_as_the_whole_one_does():
    numbers = [13.7496, 13.75004, -0.12499999, 2.4999999, 1.23456789]
    packed = json.loads(gzip.decompress(base64.b64decode(pack({"t": pl.DataFrame({"x": numbers})}))))["t"]["x"][
        "values"
    ]
    assert packed[-1] == 1.2346
    for places in range(3):
        assert [round(value, places) for value in packed] == [round(value, places) for value in numbers]


def test_the_leader_is_first_of_the_references_models():
    ranked = pl.DataFrame({"display_name": list("abc"), "rank": [1, 2, 2], "own": [False, True, False]})
    ranked = ranked.with_columns(rank_lo="rank", rank_hi="rank")
    assert answers.first_place(ranked, "leads", "scores")[1].startswith("It ranks first of 2 models")


def test_mistakes_lose_nothing(demo_project, projects, tmp_path):
    data = tmp_path / "scores.csv"
    data.write_text("mine")
    with pytest.raises(BenchmetryError, match="is no HTML file"):
        invoke(demo_project, "report", "--output", data)
    with pytest.raises(BenchmetryError, match="no version 99"):
        invoke(demo_project, "report", "--output", tmp_path / "report.html", "--version", 99)
    with pytest.raises(BenchmetryError, match="no items' text"):
        invoke(projects.four, "report", "--output", tmp_path / "report.html", "--text")
    with pytest.raises(BenchmetryError, match="does not exist yet"):
        invoke(tmp_path, "report")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
