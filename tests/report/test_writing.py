"""The file itself, without a browser."""

import base64
import gzip
import json
from datetime import date

import polars as pl
import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.report import findings, write_report
from benchmetry.report.packing import pack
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


def test_one_version_always_gives_the_same_file(demo_project, tmp_path):
    for name in ("first.html", "new/second.html"):
        write_report(demo_project, tmp_path / name)
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "new/second.html").read_bytes()


def test_the_findings_quote_the_warehouse(demo_project, tmp_path):
    write_report(demo_project, tmp_path / "report.html")
    opening = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</main>")[0]
    sentences = {
        "{} leads": "SELECT model FROM leaderboard LIMIT 1",
        "off by {:.1f} points": """
            SELECT median_error FROM holdout WHERE (protocol, method, tier) = ('random', 'default', 'published_mix')
        """,
        "worth {:.1f} points": "SELECT max(abs(mean_delta)) FROM harness_disagreement",
        "{} of {} items are flagged": "SELECT count_if(flagged), count(*) FROM item_audit",
    }
    for sentence, sql in sentences.items():
        assert sentence.format(*query(demo_project, sql)[0]) in opening


def test_a_leader_whose_own_rank_is_in_doubt_is_not_called_clear():
    ranked = pl.DataFrame({"model": ["a", "b"], "rank_lo": [1, 2], "rank_hi": [79, 78]})
    assert findings._first_place("Overall", "leads", ranked, "scores", "").headline == "a leads, but not clearly."


@pytest.mark.parametrize(("for_spearman", "headlines"), [(None, []), (90, ["90 of 2,800 items can stand in for x."])])
def test_a_subset_stands_in_only_if_it_also_ranks(for_spearman, headlines):
    row = {"benchmark": "x", "protocol": "folds", "method": "greedy", "n_items_total": 2800, "random_as_good": False}
    row |= {"target_mae": 2.0, "items_for_mae": 20, "target_spearman": 0.99, "items_for_spearman": for_spearman}
    summary = pl.DataFrame([row], schema_overrides={"items_for_spearman": pl.Int64})
    assert [finding.headline for finding in findings._compression({"compression_summary": summary})] == headlines


def test_mistakes_lose_nothing(demo_project, tmp_path):
    data = tmp_path / "scores.csv"
    data.write_text("mine")
    with pytest.raises(BenchmetryError, match="is no HTML file"):
        invoke(demo_project, "report", "--output", data)
    with pytest.raises(BenchmetryError, match="no version 99"):
        invoke(demo_project, "report", "--output", tmp_path / "report.html", "--version", 99)
    with pytest.raises(BenchmetryError, match="does not exist yet"):
        invoke(tmp_path, "report")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
