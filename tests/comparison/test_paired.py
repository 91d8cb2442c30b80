import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmetry.comparison import compare, compare_all
from benchmetry.comparison.paired import pairs_to_compare, turned
from benchmetry.comparison.run_settings import settings_differ
from benchmetry.errors import TooLittleData
from benchmetry.stats.significance import adjust, sign_test
from support import DATA, needs_data


def bash_only(name_a, name_b):
    boards = json.loads((DATA / "mirror/swebench/leaderboards.json").read_text())["leaderboards"]
    entries = next(board["results"] for board in boards if board["name"] == "bash-only")
    a, b = (next(e["per_instance_details"] for e in entries if e["name"].startswith(n)) for n in (name_a, name_b))
    items = sorted(a)
    repositories = [item.split("__")[0] for item in items]
    return compare([a[i]["resolved"] for i in items], [b[i]["resolved"] for i in items], clusters=repositories)


def flips(wins, losses, level):
    return np.r_[np.ones(wins), np.zeros(losses + level)], np.r_[np.zeros(wins), np.ones(losses), np.zeros(level)]


def many_pairs(a, b, **options):
    pairs = np.column_stack([np.arange(len(a)), len(a) + np.arange(len(a))])
    return compare_all(np.vstack([a, b]), pairs=pairs, correction="none", **options)


@needs_data
def test_claude_sonnet_beats_gpt_5_on_swebench():
    found = bash_only("Claude 4.5 Sonnet", "GPT-5 (2025")
    assert (found.wins, found.losses) == (53, 25), "the tasks that only one of the two resolved"
    assert (found.verdict, found.n_clusters) == ("a", 12), "the lead holds with the 12 repositories as clusters"
    assert round(found.sign_p, 3) == 0.002
    assert 0 < found.lo < found.difference == pytest.approx(5.6)


@needs_data
def test_claude_opus_and_gemini_cannot_be_told_apart():
    found = bash_only("Claude 4.5 Opus", "Gemini 3 Pro")
    assert (found.wins, found.losses, found.verdict) == (29, 28, "cannot tell")
    assert found.items_needed > 200_000, "a lead of one task in 500 is out of any benchmark's reach"
    assert "cannot tell" in repr(found)


@pytest.mark.parametrize(("wins", "losses"), [(53, 25), (0, 5), (7, 7), (1, 0), (400, 470)])
def test_sign_test_agrees_with_scipy(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_corrections_agree_with_references():
    p = np.random.default_rng(0).uniform(size=30) ** 4
    assert adjust(p, "fdr") == pytest.approx(stats.false_discovery_control(p))
    assert adjust(p, "fdr", 50) == pytest.approx(stats.false_discovery_control(np.r_[p, np.ones(20)])[:30])
    assert adjust(np.array([0.04, 0.01, 0.03, 0.005]), "holm") == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_a_few_flips_decide_nothing():
    assert compare(*flips(5, 0, 15)).verdict == "cannot tell"
    assert compare(*flips(0, 6, 15)).verdict == "b"
    assert compare([0.9, 0.8, 0.91, 0.7], [0.1, 0.05, 0.1, 0.0]).verdict == "cannot tell"


def test_equal_runs_still_have_an_interval():
    found = compare(*flips(0, 0, 20))
    assert (found.p_value, found.items_needed) == (1, None)
    assert found.lo < -10 and found.hi > 10


def test_missing_items_are_left_out_not_failed():
    found = compare([1, np.nan, 0, 1, 1], [0, 1, 1, np.nan, 1])
    assert (found.n_items, found.won, found.lost, found.difference) == (3, (0,), (2,), 0)
    with pytest.raises(TooLittleData):
        compare([1, np.nan], [np.nan, 1])


def test_partial_credit_agrees_with_the_paired_t_test():
    a, b = np.random.default_rng(1).uniform(size=(2, 400))
    found, reference = compare(a, b), stats.ttest_rel(a, b)
    assert found.p_value == pytest.approx(reference.pvalue, rel=0.02)
    assert [found.lo, found.hi] == pytest.approx(100 * np.array(reference.confidence_interval()), abs=0.02)


@pytest.mark.parametrize("n", [15, 200])
def test_intervals_cover_the_true_difference(n):
    rng = np.random.default_rng(n)
    found = many_pairs(rng.random((2000, n)) < 0.95, rng.random((2000, n)) < 0.85)
    assert 0.94 <= ((found["lo"] <= 10) & (found["hi"] >= 10)).mean() <= (0.97 if n > 100 else 0.999)


def test_clusters_stop_the_false_findings_of_grouped_items():
    rng = np.random.default_rng(2)
    clusters = np.repeat(np.arange(12), [150, 60, 40, 30, 30, 20, 20, 10, 10, 10, 10, 10])
    a, b = (rng.random((1500, 400)) < rng.uniform(0.25, 0.75, (1500, 12))[:, clusters] for _ in "ab")
    assert (many_pairs(a, b)["verdict"] != "cannot tell").mean() > 0.3
    assert (many_pairs(a, b, clusters=clusters)["verdict"] != "cannot tell").mean() < 0.1


def test_equal_clusters_give_the_t_test_of_their_means():
    rng = np.random.default_rng(3)
    a, b = np.repeat(rng.uniform(size=(2, 12)), 20, axis=1)
    found = compare(a, b, clusters=np.repeat(np.arange(12), 20))
    assert found.p_value == pytest.approx(stats.ttest_rel(a[::20], b[::20]).pvalue)
    assert compare(a, b, clusters=np.repeat(np.arange(4), 60)).n_clusters is None


def test_the_items_needed_do_settle_it_four_times_in_five():
    needed = compare(*flips(18, 10, 172)).items_needed
    draws = np.random.default_rng(4).random((1000, needed))
    assert 0.75 < (many_pairs(draws < 0.09, draws > 0.95)["verdict"] == "a").mean() < 0.87


def test_the_correction_holds_among_equal_fine_tunes():
    worlds = np.random.default_rng(5).random((150, 6, 300)) < 0.6

    def any_finding(correction):
        return np.mean([(compare_all(w, correction=correction)["verdict"] != "cannot tell").any() for w in worlds])

    assert any_finding("holm") <= 0.06 < 0.2 < any_finding("none")


def test_turning_a_pair_equals_comparing_it_the_other_way():
    a, b = flips(3, 20, 30)
    swapped = turned(compare_all([a, b]), pl.col("difference") < 0).drop("a", "b")
    assert swapped.equals(compare_all([b, a]).drop("a", "b"))


def test_many_runs_give_a_bounded_list_of_distinct_pairs():
    means = np.random.default_rng(6).random(5000)
    pairs = pairs_to_compare(means[:, None], 20_000)
    assert len({frozenset(pair) for pair in pairs.tolist()}) == len(pairs) <= 20_000
    assert (pairs[:, 0] == means.argmax()).sum() == 4999


def test_settings_that_differ_are_named():
    settings = ['{"temperature": 0, "shots": 5}', '{"shots": 5, "temperature": 0.0}', '{"temperature": 0.7}', None]
    runs = pl.DataFrame({"harness": ["chat", "chat", "agent", "chat"], "settings": settings})
    assert settings_differ(runs, pl.DataFrame({"a": [0, 0, 0], "b": [1, 2, 3]})).to_list() == [
        None,
        "harness: chat vs agent; shots: 5 vs not set; temperature: 0 vs 0.7",
        None,
    ]


@pytest.mark.parametrize(("a", "b"), [([1, 0], [1]), ([85, 70], [1, 0]), ([np.inf], [1])])
def test_bad_scores_are_refused(a, b):
    with pytest.raises(ValueError, match="score"):
        compare(a, b)


@pytest.mark.parametrize("options", [{"correction": "bonferroni"}, {"pairs": [(0, 3)]}, {"pairs": [(0, 1, 2)] * 2}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        compare_all(np.eye(3), **options)


def test_masked_scores_are_missing():
    scores = np.ma.masked_array([[1, 1, 0], [0, 1, 1]], [[0, 0, 1], [0, 0, 0]])
    assert (compare(*scores).n_items, compare(*scores).lost) == (2, ())
    assert compare_all(scores).select("n_items", "difference").row(0) == (2, 50)


@pytest.mark.parametrize("unknown", [None, np.nan])
def test_items_without_a_cluster_stand_alone(unknown):
    assert compare(*flips(20, 10, 10), clusters=[*range(10)] * 2 + [unknown] * 20).n_clusters == 30
