from datetime import date

import pytest

from support.catalogue import catalogue, project_files, score

HARNESSES = [
    score("m", 40, harness="usual", measured_on=date(2025, 1, 1)),
    score("m", 90, harness="strong", measured_on=date(2025, 2, 1)),
    score("m", 50, harness="new", measured_on=date(2025, 3, 1)),
    score("n", 10, harness="usual"),
]


def statuses(tables):
    return dict(tables["observations"].select("score", "status").rows())


def column(values, benchmark="x", **others):
    return [score(f"m{at}", value, benchmark, **others) for at, value in enumerate(values)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (40, "usual")),
        ({"policy": "median"}, (50, None)),
        ({"policy": "mean"}, (60, None)),
        ({"policy": "latest"}, (50, "new")),
        ({"policy": "best"}, (90, "strong")),
        ({"prefer_harnesses": ["Strong"]}, (90, "strong")),
    ],
)
def test_the_policy_chooses_the_cell(settings, expected):
    cell = catalogue(settings=settings, read_scores=HARNESSES)["scores"].filter(model="m")
    assert cell.select("score", "harness", "n_observations").rows() == [(*expected, 3)]


def test_best_follows_the_benchmarks_direction():
    lower = [{"benchmark": "x", "higher_is_better": False}]
    assert (
        catalogue(settings={"policy": "best"}, read_scores=HARNESSES, read_benchmarks=lower)["scores"]["score"][0] == 40
    )


def test_ratings_without_a_caveat_enter_the_matrix():
    votes = [{"benchmark": "arena", "model_a": a, "model_b": b, "winner": "a"} for a, b in ("mn", "Mm")]
    fitted = {"benchmark": "arena", "n_votes": 1, "wins": 1, "ties": 0, "losses": 0}
    ratings = [{**fitted, "model": "m", "rating": 1100.0}, {**fitted, "model": "n", "rating": 900.0, "caveat": "few"}]
    tables = catalogue(read_votes=votes, ratings=ratings)
    assert tables["scores"].select("model", "score", "unit").rows() == [("m", 1100, "rating")]
    assert tables["benchmarks"]["unit"].item() == "rating"
    assert ("arena", "1 vote left out: both sides are one model.") in tables["notes"]


@pytest.mark.parametrize(
    ("other", "status"),
    [
        ({"score": 61.2, "harness": "h"}, "republished"),
        ({"score": 61.2, "origin": "a blog"}, "republished"),
        ({"score": 61.2, "origin": "a", "harness": "other"}, "republished"),
        ({"score": 61.2, "harness": "other"}, "counted"),
        ({"score": 61.2, "harness": "h", "measured_on": date(2025, 6, 1)}, "counted"),
        ({"score": 61.4, "harness": "h"}, "counted"),
    ],
)
def test_a_republished_score_counts_once(other, status):
    first = score("m", 61.237, harness="h", measured_on=date(2025, 1, 1))
    tables = catalogue(read_scores=[score("m", 0, source="b") | other, first])
    assert statuses(tables) == {61.237: "counted", other["score"]: status}
    assert tables["scores"]["n_observations"].item() == 1 + (status == "counted")


def test_a_column_filled_from_another_counts_once_only_in_a_collection():
    values = [11, 22, 33, 44, 55, 66, 77]
    for origin, cells in (("a paper", 9), (None, 15)):
        rows = column([*values, 88], origin=origin) + column([*values[:6], 70], "y", origin=origin)
        assert catalogue(read_scores=rows)["scores"].height == cells


def test_the_smaller_scale_of_a_mixed_column_is_held_out():
    rows = column([0.11, 0.12, 0.14, 0.15, 89, 91])
    tables = catalogue(read_scores=rows)
    assert sorted(tables["observations"].filter(status="mixed units")["score"]) == [89, 91]
    assert "mixes 4 scores of at most 1 with 2" in tables["notes"][0][1]
    assert catalogue(settings={"trust_units": ["x"]}, read_scores=rows)["scores"].height == 6


@pytest.mark.parametrize(
    "rows",
    [
        column([0, 0.4, 0.9, 35, 60]),
        column([0.3, 0.9, 6, 35, 60]),
        column([0.3, 0.9, *range(30, 40)]) + column(range(10, 22), "y"),
    ],
)
def test_a_hard_benchmark_is_not_mixed_units(rows):
    assert catalogue(read_scores=rows)["scores"].height == len(rows)


def test_two_units_never_share_a_column(tmp_path):
    rows = [*column([40, 50]), score("n", 1200, source="b") | {"unit": "rating"}]
    assert statuses(catalogue(read_scores=rows))[1200] == "mixed units"
    declared = catalogue(project_files(tmp_path, benchmarks="benchmark,unit\nx,rating\n"), read_scores=rows)
    assert declared["scores"]["unit"].to_list() == ["rating"] * 3


def test_a_chance_normalised_score_is_a_unit_and_no_harness_effect():
    raw = score("m", 53.09, "mmlu_pro")
    tables = catalogue(read_scores=[raw, score("m", 47.88, "mmlu_pro", source="b")])
    assert tables["observations"]["score"].to_list() == pytest.approx([53.09, 53.09], abs=0.01)
    assert tables["scores"]["n_observations"].item() == 1
    assert (
        catalogue(read_scores=[raw, score("m", 47.1, "mmlu_pro", source="b")])["scores"]["n_observations"].item() == 2
    )


def test_a_normalised_column_is_converted_whole():
    normalised = column([20, 40, 60, 80], "mmlu", source="b")
    detected = catalogue(read_scores=column([40, 55, 70], "mmlu") + normalised)
    declared = catalogue(settings={"chance_normalised": ["b"]}, read_scores=normalised)
    assert detected["scores"]["score"].to_list() == declared["scores"]["score"].to_list() == [40, 55, 70, 85]
