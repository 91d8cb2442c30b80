"""`best` and `versus` on the simulated world, against plain queries of its tables."""

import io
import re
from types import SimpleNamespace

import polars as pl
import pytest

from benchmetry.assets.catalog import reconcile_runs
from benchmetry.assets.texts import collect_texts
from benchmetry.errors import BenchmetryError
from benchmetry.workflows.best import first_trusted, first_well_measured, narrowed, rivals, tied, with_costs
from benchmetry.workflows.leaderboards import Board
from support import query
from support.projects import invoke, only_stages, responses_csv, write

STRONG, WEAK = "sim-aster-3-120b", "sim-birch-1-8b"


def rows(project, *arguments):
    return pl.read_csv(io.StringIO(invoke(project, *arguments, "--format", "csv")), try_parse_dates=True)


@pytest.fixture(scope="module")
def coding(demo_project):
    return rows(demo_project, "best", "Coding", "--top", 1000)


def test_best_names_the_ablest_released_model(demo_project, coding):
    assert coding["ability"].is_sorted(descending=True)
    assert coding["canonical"].is_unique().all()
    [(leader,)] = query(demo_project, "SELECT display_name FROM model_leaderboard WHERE rank = 1")
    assert invoke(demo_project, "best").startswith(f"Best overall: {leader}.")


def test_the_filters_combine(demo_project, coding):
    found = rows(demo_project, "best", "coding", "--open-weights", "--max-price", 1, "--released-by", "2024-12-31")
    expected = coding.filter("open_weights", pl.col("price") <= 1, pl.col("released").dt.year() <= 2024)
    assert found["canonical"].to_list() == expected["canonical"][:10].to_list()
    assert found["rank"][0] > 1
    assert "No ranked model overall meets" in invoke(demo_project, "best", "--max-price", 0)


def test_the_cheapest_within_reach_comes_first(demo_project, coding):
    found = rows(demo_project, "best", "coding", "--within", 20, "--top", 1000)
    near = coding.filter(pl.col("expected_score") >= pl.col("expected_score").max() - 20)
    assert 1 < found.height < coding.height
    assert set(found["canonical"]) == set(near["canonical"])
    assert found["price"].is_sorted()


def test_the_commands_frontier_is_the_views(demo_project):
    found = rows(demo_project, "best", "--frontier")
    assert found.select("canonical").rows() == query(demo_project, "SELECT canonical FROM frontier")


def test_a_lower_is_better_benchmark_puts_the_lowest_first(demo_project):
    scores = rows(demo_project, "best", "--benchmark", "Sim Hallucination")["score"]
    assert scores.is_sorted()
    assert [(scores[0],)] == query(demo_project, "SELECT min(score) FROM scores WHERE benchmark = 'sim-hallucination'")


def test_a_thinly_measured_leader_and_its_rivals_are_named():
    columns = {"display_name": list("abc"), "rank": [1, 2, 3], "rank_lo": [1, 1, 2], "n_benchmarks": [1, 2, 5]}
    board = pl.DataFrame(columns)
    assert rivals(board) == ["b"]
    assert first_well_measured(board) == ("c", 3)
    assert first_well_measured(board.reverse()) is None


def test_a_model_whose_adjusted_score_might_be_higher_is_a_rival():
    scores = {"points": [70, 68, 67, 50], "adjusted_lo": [None, None, 60, 45], "adjusted_hi": [None, None, 74, 55]}
    board = pl.DataFrame(scores | {"display_name": list("abcd")}).with_columns(adjusted_score="points")
    assert rivals(board) == ["c"]


def test_a_tie_and_a_suspect_leader_are_named():
    columns = {"display_name": list("abcd"), "rank": [1, 1, 1, 4], "points": [95, 95, 94, 70]}
    board = pl.DataFrame(columns | {"suspect": [True, True, True, False]})
    assert (tied(board), first_trusted(board), first_trusted(board.reverse())) == (["b"], ("d", 4), None)


def test_a_cost_does_not_depend_on_which_rows_are_listed():
    board = Board(pl.DataFrame({"variant": [f"m{n}" for n in range(30)]}))
    costs = board.rows.with_columns(benchmark=pl.Series(["new"] * 6 + ["old"] * 24), cost_per_task=1.0)
    warehouse = SimpleNamespace(query=lambda _: costs)
    for listed in (board.rows[:3], board.rows, board.rows[5:]):
        found, benchmark = with_costs(warehouse, listed, board)
        assert {benchmark, *found["cost_benchmark"].drop_nulls()} == {"new"}


def test_a_training_run_and_a_stray_item_file_get_plain_words(tmp_path):
    steps = "".join(f"lab,{1000 * n},GSM8K,{20 + n}\n" for n in range(1, 13))
    write(tmp_path / "corrections.csv", "model,benchmark,score,reason\nlab,GSM8K,71.5,A bad parser\n")
    said = invoke(tmp_path, "run", write(tmp_path / "train.csv", f"model,step,benchmark,score\n{steps}"))
    assert "Found 1 training run, 12 checkpoints, 1 benchmark" in said
    assert "The correction" not in said, "It is a warning, on standard error."
    [(note,)] = query(tmp_path, "SELECT message FROM notices WHERE subject = 'corrections.csv'")
    assert note.endswith("such as the last, lab@12000.")
    assert "No model is ranked overall. An ability scale needs scores of two models." in invoke(tmp_path, "best")

    items = write(tmp_path / "bank.csv", "item,text,key\n" + "".join(f"q{n},What is {n}?,A\n" for n in range(30)))
    with only_stages(reconcile_runs, collect_texts):
        said = invoke(tmp_path, "run", write(tmp_path / "r.csv", responses_csv("exam")), items)
    assert "give --benchmark exam" in said


def test_a_filter_names_the_unknowns_that_would_lead():
    columns = {"display_name": list("abcde"), "rank": [1, 2, 3, 4, 5]}
    columns |= {"open_weights": [None, None, False, True, None], "price": [9.0, 1.0, None, 1.0, 1.0]}
    kept, left_out = narrowed(pl.DataFrame(columns), open_weights=True, max_price=2, released_by=None)
    assert kept["display_name"].to_list() == ["d"]
    assert pl.concat(left_out).rows() == [("b", 2, "open_weights", True), ("e", 5, "open_weights", False)]


def test_the_conditions_are_stated(demo_project):
    said = invoke(demo_project, "best", "--open-weights", "--max-price", 2)
    assert said.startswith("Best overall (open weights, up to $2 per million tokens): ")


def test_a_board_says_what_it_rests_on_and_which_leaders_it_lacks(demo_project):
    evidence = re.search(r"were measured on (.*)\.", invoke(demo_project, "best", "coding"))[1]
    coding = {name for (name,) in query(demo_project, "SELECT benchmark FROM benchmarks WHERE capability = 'coding'")}
    assert len(set(re.findall(r"sim-[\w-]+", evidence)) & coding) == 4
    took = "SELECT canonical FROM scores JOIN models USING (model) WHERE benchmark = 'sim-olympiad'"
    absent = query(
        demo_project, f"SELECT display_name FROM model_leaderboard WHERE rank <= 10 AND canonical NOT IN ({took})"
    )
    note = invoke(demo_project, "best", "--benchmark", "sim-olympiad").partition("was measured for ")[2]
    assert absent
    assert re.findall(r"sim-[\w-]+", note) == [name for (name,) in absent]


def test_versus_keeps_measured_and_estimated_differences_apart(demo_project):
    found = rows(demo_project, "versus", STRONG, WEAK)
    both = "SELECT benchmark, a.score - b.score FROM scores a JOIN scores b USING (benchmark)"
    expected = dict(query(demo_project, f"{both} WHERE a.model = ? AND b.model = ?", STRONG, WEAK))
    measured, estimated = (found.filter(basis=basis) for basis in ("measured", "estimated"))
    assert dict(measured["benchmark", "difference"].rows()) == pytest.approx(expected)
    assert measured["lo"].is_null().all()
    assert estimated.height
    assert estimated["difference"].is_between(estimated["lo"], estimated["hi"]).all()
    assert estimated.select((pl.col("tier_a") == "measured") ^ (pl.col("tier_b") == "measured")).to_series().all()
    lower = pl.when(benchmark="sim-hallucination").then(-pl.col("difference")).otherwise("difference") < 0
    assert measured.select(lower == (pl.col("ahead") == "b")).to_series().all()
    wins = measured.filter(ahead="a").height
    assert f"on {len(expected)} benchmarks: a is ahead on {wins}," in invoke(demo_project, "versus", STRONG, WEAK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("best", "codeing"), "Nearest: 'coding'"),
        (("best", "sim-olympiad"), "use --benchmark"),
        (("diff",), "Version 1 is the earliest"),
        (("best", "--benchmark", "sim-olimpiad"), "sim-olympiad"),
        (("versus", WEAK, WEAK.upper()), "same model"),
        (("versus", WEAK, "sim-astr-3-120b"), STRONG),
    ],
)
def test_a_wrong_name_gets_help(demo_project, arguments, message):
    with pytest.raises(BenchmetryError, match=message):
        invoke(demo_project, *arguments)
