"""Boards of one's own: their intervals against planted truth, the deciding run, and the commands."""

import json
import re

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from benchmetry.assets.boards import score_boards
from benchmetry.assets.harness import adjust_scores, compare_harnesses
from benchmetry.assets.prices import price_models
from benchmetry.cli.main import cli
from benchmetry.comparison.boards import board_scores, deciding_run, with_representatives
from benchmetry.errors import InputError
from benchmetry.settings.project import load_settings
from benchmetry.stats.intervals import Z_90
from benchmetry.tables.catalog import BENCHMARKS
from support import query
from support.projects import RANKING, invoke, only_stages, write

NAMES = list("abcdef")


def facts(**columns):
    return BENCHMARKS.conform(
        pl.DataFrame({"benchmark": NAMES, "unit": "percent", "higher_is_better": True, **columns})
    )


def cells(scores, errors):
    """Models x benchmarks. A standard error of 0 marks a measured score."""
    scores, errors = np.array(scores, float), np.array(errors, float)
    model, benchmark = np.indices(scores.shape).reshape(2, -1)
    arm = np.where(errors > 0, Z_90 * errors, np.nan).ravel()
    rows = {
        "model": [f"m{at:04}" for at in model],
        "benchmark": np.take(NAMES, benchmark),
        "score": scores.ravel(),
        "lo": scores.ravel() - arm,
        "hi": scores.ravel() + arm,
        "tier": np.where(errors > 0, "low", "measured").ravel(),
    }
    return pl.DataFrame(rows).fill_nan(None)


def test_the_interval_holds_nine_in_ten_when_errors_move_together():
    random = np.random.default_rng(0)
    truth, errors = (
        random.uniform(30, 70, (3000, 6)),
        random.uniform(2, 8, (3000, 6)) * (random.random((3000, 6)) < 0.7),
    )
    together = np.sqrt(0.6) * random.normal(size=(3000, 1)) + np.sqrt(0.4) * random.normal(size=(3000, 6))
    seen = np.where(errors > 0, truth + errors * together, random.binomial(200, truth / 100) / 2)
    share = np.arange(1, 7) / 21

    def coverage(correlation):
        rows = board_scores(dict(zip(NAMES, share, strict=True)), cells(seen, errors), facts(n_items=200), correlation)
        np.testing.assert_allclose(rows["score"], seen @ share)
        np.testing.assert_allclose(rows["measured_share"], (errors == 0) @ share, atol=1e-8)
        return np.mean((rows["lo"].to_numpy() < truth @ share) & (truth @ share < rows["hi"].to_numpy()))

    assert coverage(0.6) == pytest.approx(0.9, abs=0.02)
    assert coverage(0.0) < 0.8


def test_lower_is_better_counts_the_other_way_and_a_model_needs_every_cell():
    rows = cells([[80, 10], [70, 20]], [[0, 1], [0, 0]]).with_columns(pl.col("hi") + 5)[:3]
    found = board_scores({"a": 0.5, "b": 0.5}, rows, facts(higher_is_better=[True, *[False] * 5]))
    assert found.select("score", "lo", "hi").rows() == [pytest.approx((85, 82.5 - Z_90 / 2, 85 + Z_90 / 2))]
    assert board_scores({"a": 0.5, "c": 0.5}, rows, facts()).is_empty()


@pytest.mark.parametrize("seed", range(3))
def test_the_deciding_run_is_the_best_in_a_simulation_of_every_run(seed):
    random = np.random.default_rng(seed)
    scores, errors = random.normal(60, 3, (5, 6)), random.uniform(2, 12, (5, 6)) * (random.random((5, 6)) < 0.6)
    rows = board_scores(dict.fromkeys(NAMES, 1 / 6), cells(scores, errors), facts(), 0.4)
    run, now, outcomes = deciding_run(rows.sort("score", descending=True)), scores.mean(axis=1), {}
    draws = random.multivariate_normal(np.zeros(6), 0.4 + 0.6 * np.eye(6), 40_000)
    for model, column in zip(*np.nonzero(errors), strict=True):
        later = np.tile(now, (len(draws), 1))
        later[:, model] += np.polyfit(draws[:, column], draws @ errors[model] / 6, 1)[0] * draws[:, column]
        chosen = later.argmax(axis=1)
        gain = np.mean(later.max(axis=1) - later[:, now.argmax()])
        outcomes[f"m{model:04}", NAMES[column]] = gain, np.mean(chosen != now.argmax())
    gain, chance = outcomes[run.model, run.benchmark]
    assert gain >= 0.97 * max(outcomes.values())[0]
    assert run.chance == pytest.approx(chance, abs=0.01)


def test_nothing_is_left_to_run_on_a_measured_board():
    rows = board_scores({"a": 1.0}, cells([[70], [69]], [[0], [0]]), facts(n_items=100))
    assert deciding_run(rows) is None
    assert (rows["hi"] - rows["lo"]).min() > 14


def test_the_most_measured_variant_represents_its_model_and_not_the_luckiest():
    scores = pl.DataFrame({"model": [*"abcd"], "score": [90, 80, 99, 70], "measured_share": [0.2, 0.6, 0, 0]})
    models = pl.DataFrame({"model": [*"abcd"], "canonical": [*"xxcd"]})
    abilities = pl.DataFrame({"model": [*"abcd"], "rank": [1, 2, None, 3], "n_measured": 3, "represents": True})
    assert with_representatives(scores, models, abilities).filter("represents")["model"].to_list() == ["b", "d"]


@pytest.mark.parametrize(
    ("text", "place"),
    [("weights = { a = 0 }", "weights.a"), ("weights = { a = nan }", "weights.a"), ("weights = {}", "weights")],
)
def test_bad_weights_in_the_settings_are_refused(tmp_path, text, place):
    write(tmp_path / "benchmetry.toml", f"[boards.mine]\n{text}\n")
    with pytest.raises(InputError, match=f"boards.mine.{place}"):
        load_settings(tmp_path)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """`thinker` is the cheaper per token, and the dearer per task."""
    root = tmp_path_factory.mktemp("boards")
    rows = "thinker,Exam One,80,100,50\nthinker,b,40,,\nterse,Exam One,70,100,10\nterse,b,60,,\n"
    write(root / "prices.csv", "model,input_price,output_price\nthinker,1,1\nterse,3,3\n")
    boards = '[boards.mine]\nweights = { "exam one" = 3, b = 1 }\n[boards.typo]\nweights = { bb = 1 }\n'
    write(root / "benchmetry.toml", boards)
    with only_stages(*RANKING, price_models, score_boards):
        invoke(root, "run", write(root / "s.csv", "model,benchmark,score,n_items,cost\n" + rows))
    return root


def ranking(project, *arguments):
    return [
        (row["variant"], row["score"]) for row in json.loads(invoke(project, "best", *arguments, "--format", "json"))
    ]


def test_a_board_is_published_and_ranks_as_the_same_weights_do(project):
    expected = [("thinker", 70), ("terse", 67.5)]
    assert query(project, "SELECT variant, score FROM board_leaderboard") == expected
    assert ranking(project, "Mine") == ranking(project, "--weights", "exam_one=3, b") == expected
    assert ranking(project, "--weights", "b", "--weights", "exam one") == [("terse", 65), ("thinker", 60)]
    assert "Nearest: 'b'" in query(project, "SELECT message FROM notices WHERE subject = 'typo'")[0][0]


def test_the_cost_per_task_is_shown_beside_the_price(project):
    assert query(project, "SELECT model, cost_per_task FROM task_costs") == [("terse", 0.1), ("thinker", 0.5)]
    told = invoke(project, "best", "mine")
    assert "could also be terse" in told
    assert "thinker is the cheapest per token, but terse per task" in told
    assert "$/task" not in invoke(project, "best", "--benchmark", "b")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["typo"], "no benchmark 'bb'"),
        (["--weights", "b=-1"], "must be above 0"),
        (["--weights", "b=much"], "not a valid float"),
        (["--weights", "b=1,B=2"], "the same benchmark"),
        (["mine", "--weights", "b"], "only one of them"),
    ],
)
def test_a_faulty_board_is_refused(project, arguments, cause):
    result = CliRunner().invoke(cli, ["-C", str(project), "best", *arguments])
    assert result.exit_code
    assert cause in f"{result.output}{result.exception}"


def test_a_model_far_behind_is_never_the_one_to_run():
    rows = pl.DataFrame(
        {"model": ["a", "b", "far"], "score": [95.0, 95, 10], "lo": [94.0, 94, 0], "hi": [96.0, 96, 83]}
    )
    assert deciding_run(rows.with_columns(next_benchmark=pl.lit("x"), next_shift=pl.Series([None, None, 25.0]))) is None


def test_a_board_says_when_its_leader_had_another_harness(tmp_path):
    both = [f"m{n},exam,{way},{20 + 3 * n + gain}" for n in range(8) for way, gain in (("plain", 0), ("tools", 15))]
    rows = [*both, "bare,exam,plain,50", "rival,exam,plain,48", "helped,exam,tools,60"]
    with only_stages(*RANKING, compare_harnesses, adjust_scores):
        invoke(tmp_path, "run", write(tmp_path / "s.csv", "\n".join(["model,benchmark,harness,score", *rows])))
    told = " ".join(invoke(tmp_path, "best", "--weights", "exam").split())
    assert "counts 1 score here from another harness" in told
    [expected] = re.findall(r"helped has 60.0 on exam under “tools”, which would be about (\d+) under “plain”", told)
    assert int(expected) == pytest.approx(60 - 15, abs=2)
