import random

import pytest
from polars.testing import assert_frame_equal

from support.catalogue import catalogue, responses, score

SIXTY = [1] * 120 + [0] * 80


def declared(headline, **others):
    return [{"model": "m", "benchmark": "x", "headline": headline, **others}]


def test_nothing_in_gives_empty_tables():
    tables = catalogue()
    assert tables.pop("notes") == []
    assert all(table.is_empty() for table in tables.values())


def test_a_run_without_a_reported_score_is_recomputed_with_both_denominators():
    tables = catalogue(read_responses=responses("m", [1] * 12 + [0] * 7 + ["errored"]))
    run = tables["runs"].row(0, named=True)
    assert (run["run"], run["n_attempted"], run["n_scored"], run["n_errored"]) == ("m", 20, 19, 1)
    assert (run["score"], run["score_of_attempted"]) == pytest.approx((100 * 12 / 19, 60))
    assert run["stderr"] == pytest.approx(100 * (12 / 19 * 7 / 19 / 18) ** 0.5)
    assert tables["observations"].select("recomputed", "status", "n_items").rows() == [(True, "counted", 19)]
    assert tables["responses"].select("score", "trials", "errors", "status").row(-1) == (None, 0, 1, "errored")


def test_repeats_combine_by_trials():
    rows = [
        *responses("m", [1], trials=3, answer="B", cost=1.0),
        *responses("M", [0], answer="A", cost=0.5),
        *responses("m", [1], answer="B"),
        *responses("m", ["errored", "unscored"]),
    ]
    found = catalogue(read_responses=rows)["responses"].select("score", "trials", "errors", "status", "answer", "cost")
    assert found.rows() == [(0.8, 5, 1, "scored", "B", 1.5), (None, 0, 0, "unscored", None, None)]


@pytest.mark.parametrize(
    ("results", "headline", "planned", "verdict"),
    [
        (SIXTY, 60, None, "matches"),
        ([1, 1, 0], 66.7, None, "rounding"),
        ([1, 1, 0], 66.6, None, "rounding"),
        (SIXTY, 60.3, None, "denominator"),
        ([*SIXTY, *["errored"] * 40], 50, None, "denominator"),
        (SIXTY, 71, 1000, "partial"),
        (SIXTY, 95, 1000, "contradicted"),
        (SIXTY, 63, None, "contradicted"),
        (SIXTY, 46.67, None, "chance-normalised"),
    ],
)
def test_a_headline_is_recomputed(results, headline, planned, verdict):
    tables = catalogue(
        read_responses=responses("m", results),
        read_runs=declared(headline, n_planned=planned),
        read_scores=[score("m", headline)],
        read_benchmarks=[{"benchmark": "x", "chance": 25.0}],
    )
    run = tables["runs"].row(0, named=True)
    assert (run["headline_check"], run["in_fit"]) == (verdict, verdict != "contradicted")
    assert (run["reason"] is None) == (verdict == "matches")
    assert tables["observations"]["score"].to_list() == [60 if verdict == "chance-normalised" else headline]
    assert tables["responses"].height == len(results)


@pytest.mark.parametrize("normalised_sources", [[], ["b"]])
def test_a_normalised_headline_and_its_error_are_put_on_the_raw_scale_once(normalised_sources):
    tables = catalogue(
        settings={"chance_normalised": normalised_sources},
        read_responses=responses("m", SIXTY),
        read_scores=[score("m", 46.67, source="b", stderr=4.0)],
        read_benchmarks=[{"benchmark": "x", "chance": 25.0}],
    )
    assert tables["observations"].select("score", "stderr").rows() == [(60, 3)]


def test_a_mean_of_responses_is_raw_even_in_a_normalised_source():
    tables = catalogue(
        settings={"chance_normalised": ["a"]},
        read_responses=responses("m", SIXTY),
        read_scores=[score("other", 20)],
        read_benchmarks=[{"benchmark": "x", "chance": 25.0}],
    )
    assert tables["scores"].select("model", "score").rows() == [("m", 60), ("other", 40)]


def test_a_mean_over_subsets_is_only_noted():
    items = [{"benchmark": "x", "item": f"q{at:03}", "subset": "a" if at < 2 else "b"} for at in range(10)]
    tables = catalogue(read_responses=responses("m", [1] * 4 + [0] * 6), read_runs=declared(62.5), read_items=items)
    assert tables["runs"].select("headline_check", "in_fit").rows() == [("averaging", True)]


@pytest.mark.parametrize(
    ("source", "value", "verdict", "n_scores"),
    [("b", 60, "matches", 1), ("b", 65, "noise", 2), ("b", 85, "contradicted", 1), ("epoch", 85, None, 2)],
)
def test_another_sources_score_gets_room_for_noise(source, value, verdict, n_scores):
    tables = catalogue(read_responses=responses("m", SIXTY), read_scores=[score("m", value, source=source)])
    assert tables["runs"]["headline_check"].item() == verdict
    assert tables["observations"].height == n_scores


def test_partial_runs_stay_out_of_the_matrix_by_default():
    rows = responses("whole", SIXTY) + responses("short", SIXTY[:50])
    tables = catalogue(read_responses=rows)
    assert tables["scores"]["model"].to_list() == ["whole"]
    assert tables["runs"]["in_fit"].all()
    assert catalogue(settings={"include_partial": True}, read_responses=rows)["scores"].height == 2


def test_a_source_can_say_that_its_run_is_partial():
    tables = catalogue(read_responses=responses("m", SIXTY), read_scores=[score("m", 60, partial=True)])
    assert tables["runs"]["partial"].item()
    assert tables["scores"].is_empty()


def test_shards_join_and_their_own_scores_become_partial():
    rows = responses("m", SIXTY[:100]) + responses("m", SIXTY[100:], start=100, source="b")
    tables = catalogue(read_responses=rows, read_scores=[score("m", 100), score("m", 20, source="b")])
    assert tables["runs"].select("run", "n_scored", "in_fit").rows() == [("m", 200, True)]
    assert sorted(tables["observations"].select("score", "status").rows()) == [
        (20, "partial"),
        (60, "counted"),
        (100, "partial"),
    ]


def test_a_retry_fills_the_errored_items():
    rows = responses("m", [1, 0, "errored"]) + responses("m", [0, 1], start=1, source="b")
    assert catalogue(read_responses=rows)["responses"]["score"].to_list() == [1, 0, 1]


def test_the_same_responses_count_once_and_a_rerun_stays_apart():
    copied = catalogue(read_responses=responses("m", SIXTY) + responses("M", SIXTY, source="b"))
    assert (copied["runs"].height, copied["responses"]["trials"].to_list()) == (1, [1] * 200)
    renamed = catalogue(read_responses=responses("m", SIXTY) + responses("m", SIXTY, source="b", harness="h"))
    assert renamed["runs"].filter("in_fit")["run"].to_list() == ["m [h]"]
    rerun = catalogue(read_responses=responses("m", SIXTY) + responses("m", SIXTY[::-1], source="b"))
    assert rerun["runs"].select("run", "in_fit").rows() == [("m [a]", True), ("m [b]", True)]
    assert rerun["scores"]["n_observations"].item() == 2
    twins = catalogue(read_responses=responses("m", SIXTY) + responses("tuned", SIXTY, source="b"))
    assert twins["runs"]["in_fit"].all()


def test_a_run_known_by_its_label_takes_the_entrys_names():
    tables = catalogue(
        read_responses=responses("entry-1", SIXTY, harness="entry-1"),
        read_runs=[
            {"model": "entry-1", "benchmark": "x", "harness": "entry-1", "label": "entry-1"},
            *declared(60, harness="h", label="entry-1", source="b"),
        ],
    )
    assert tables["runs"].select("model", "harness", "headline_check").rows() == [("m", "h", "matches")]


def test_shuffled_choices_do_not_compare():
    rows = responses("m", [1, 1], answer="A") + responses("n", [1, 1], answer="B", source="b")
    keys = [("a", "q000", "A"), ("b", "q000", "B"), ("a", "q001", "A")]
    items = [{"source": source, "benchmark": "x", "item": item, "key": key} for source, item, key in keys]
    tables = catalogue(read_responses=rows, read_items=items)
    assert tables["items"]["key"].to_list() == [None, "A"]
    assert tables["responses"]["answer"].to_list() == [None, "A", None, "B"]


@pytest.mark.parametrize("seed", range(4))
def test_random_responses_keep_their_means_in_any_order(seed):
    draw = random.Random(seed)
    rows = [
        row
        for _ in range(150)
        for row in responses(draw.choice("mnoMN"), [draw.random()], draw.randrange(8), cost=draw.random())
    ]
    scores = [score(draw.choice("pqrP"), draw.randrange(5), source=draw.choice("abc")) for _ in range(30)]
    tables = catalogue(read_responses=rows, read_scores=scores)
    for run, item, mean, trials in tables["responses"].select("run", "item", "score", "trials").rows():
        given = [row["score"] for row in rows if (row["model"].lower(), row["item"]) == (run.lower(), item)]
        assert (mean, trials) == pytest.approx((sum(given) / len(given), len(given)))
    shuffled = catalogue(read_responses=draw.sample(rows, len(rows)), read_scores=draw.sample(scores, len(scores)))
    for name in ("names", "models", "runs", "items", "responses", "observations", "scores"):
        assert_frame_equal(tables[name], shuffled[name], check_exact=True)
