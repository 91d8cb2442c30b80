"""The demo finds what it planted."""

import dataclasses
import shlex

import polars as pl
import pytest

from benchmetry.demo import write_world
from benchmetry.demo.findings import defects, estimate_errors, rank_correlation, tool_gain
from benchmetry.warehouse.reader import Warehouse
from support import query
from support.projects import invoke


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world"))


@pytest.fixture
def warehouse(demo_project):
    with Warehouse(demo_project) as opened:
        yield opened


def test_planted_defects_are_found_with_few_other_flags(warehouse, truth):
    counts = defects(warehouse, truth)
    # With about 36 models in each group, that test is the only one short of power.
    may_miss = (pl.col("table") == "group_items").cast(int) * 2
    assert counts.filter(pl.col("found") < pl.col("planted") - may_miss).is_empty(), counts
    assert counts["other flags"].sum() <= counts["planted"].sum() / 3, counts


def test_the_count_is_of_what_the_tables_hold(warehouse, truth):
    elsewhere = dataclasses.replace(truth, planted=dataclasses.replace(truth.planted, never_solved=("quiz-001",)))
    row = defects(warehouse, elsewhere).filter(defect="Item that cannot be solved")
    assert row.select("planted", "found", "other flags").rows() == [(1, 0, 2)]


def test_hidden_truth_is_recovered(warehouse, truth):
    errors = estimate_errors(warehouse, truth)
    assert errors.height == truth.hidden_scores.height
    assert errors.filter(pl.concat_list("model", "benchmark") == list(truth.planted.estimated_cell)).height == 1
    assert errors["error"].median() < 3
    assert 0.85 < errors["covered"].mean() < 0.96
    assert rank_correlation(warehouse, truth) > 0.97
    assert tool_gain(warehouse) == pytest.approx(truth.harness_gap, abs=1)


def test_every_source_is_simulated_and_read_as_written(demo_project):
    assert query(demo_project, "SELECT count(*), bool_and(simulated), sum(rows_rejected) FROM sources") == [
        (16, True, 1)
    ]
    assert query(demo_project, "SELECT count(*), count(open_weights) FROM models WHERE step IS NULL") == [(81, 81)]
    unusual = "SELECT benchmark FROM benchmarks WHERE unit = 'rating' OR NOT higher_is_better ORDER BY 1"
    assert query(demo_project, unusual) == [("sim-arena",), ("sim-contest",), ("sim-hallucination",)]
    # The 24 text-only models, and the training run, of which nothing says that it takes images.
    assert query(demo_project, "SELECT benchmark, count(*) FROM empty_cells GROUP BY 1") == [("sim-charts", 25)]


def test_the_repair_clears_the_wrong_keys_and_the_duplicate(demo_project, truth):
    flagged = "SELECT item FROM item_audit WHERE benchmark = ? AND coalesce(other_answer, redundant_with) NOTNULL"
    assert {item for (item,) in query(demo_project, flagged, "sim-quiz")} > set(truth.planted.wrong_keys)
    assert query(demo_project, flagged, "sim-quiz-fixed") == []


def test_the_repaired_quiz_adds_no_dimension_to_its_predecessors_fit(demo_project):
    fits = "SELECT DISTINCT fit FROM benchmark_loadings WHERE benchmark = ? AND fit <> 'scores'"
    [(together,)] = query(demo_project, fits, "sim-quiz")
    assert (together,) not in query(demo_project, fits, "sim-quiz-fixed")
    assert query(demo_project, "SELECT stable FROM dimensions WHERE fit = ?", together) == [(True,), (True,)]


def test_a_headline_without_a_cost_takes_that_of_its_runs_attempts(demo_project):
    model = "sim-elm-3-120b"
    attempts = pl.read_parquet(demo_project / "data/repair.parquet").filter(model=model)
    found = query(demo_project, "SELECT cost_per_task FROM task_costs WHERE model = ?", model)
    assert found == [(pytest.approx(attempts["cost"].mean()),)]


def test_the_demo_tells_of_a_repair_a_training_run_and_a_board(demo_output):
    for sentence in ("sim-quiz-fixed is sim-quiz with", "The training run sim-juniper passed", "On the board support"):
        assert sentence in demo_output


def test_the_suggested_commands_work(demo_project, demo_output):
    assert "Wrong answer key" in demo_output
    commands = [shlex.split(line) for line in demo_output.splitlines() if "benchmetry -C " in line]
    assert all(command[:2] == ["benchmetry", "-C"] for command in commands)
    outputs = {command[3]: invoke(*command[2:]) for command in commands}
    assert outputs["gate"].startswith("Pass")
    assert "sim-functions" in outputs["checkpoints"]
    assert "support" in outputs["best"]
    assert "quiz-017" in outputs["audit"]
    assert "sim-olympiad" in outputs["sql"]
