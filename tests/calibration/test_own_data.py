"""Own data is placed on the reference's fit, and changes only the rows of its own models and benchmarks."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmetry.calibration import complete
from support.score_worlds import KEY, judged, long, run_score_stages, world

SCORES, HIDDEN, BENCHMARKS = world(200, 24, 0.5)
IS_OURS, IS_PRIVATE = pl.col("model") >= "m100", pl.col("benchmark") >= "b012"
PUBLIC = SCORES.filter(~IS_OURS, ~IS_PRIVATE)
OF_MODELS = ("completed_scores", "estimate_sources", "empty_cells", "suspect_scores")
OF_BOARDS = ("overall_abilities", "capability_abilities", "benchmark_parameters", "overall_fit", "calibrations")


def tables(own=None, **settings):
    return run_score_stages(PUBLIC, None, BENCHMARKS, own=own, **settings)[0]


def junk(benchmarks):
    random = np.random.default_rng(0)
    scores = long({name: random.uniform(5, 95, 60) for name in benchmarks})
    return scores.with_columns(model="junk-" + pl.col("model"))


@pytest.fixture(scope="module")
def alone():
    return tables()


@pytest.fixture(scope="module")
def lab(alone):
    """A hundred own models, on twelve private benchmarks and a few public ones."""
    return tables(SCORES.filter(IS_OURS, IS_PRIVATE | (pl.col("benchmark") < "b003")), fitted=alone)


@pytest.mark.parametrize("name", [*OF_MODELS, *OF_BOARDS])
def test_own_models_and_benchmarks_only_add_rows(alone, lab, name):
    assert set(alone[name].rows()) <= set(lab[name].rows())


def test_an_own_score_of_a_reference_model_changes_that_models_estimates_and_no_other_row(alone):
    score = HIDDEN.filter(~IS_PRIVATE, model="m007").head(1).with_columns(score=1.0)
    after = tables(score, fitted=alone)
    for name in OF_MODELS:
        assert_frame_equal(*(each[name].filter(pl.col("model") != "m007") for each in (alone, after)), check_exact=True)
    for name in OF_BOARDS:
        assert set(alone[name].rows()) <= set(after[name].rows())
    cells = alone["completed_scores"].filter(model="m007").join(after["completed_scores"], on=KEY)
    assert cells.join(score, on=KEY, how="semi")["tier_right", "score_right"].row() == ("measured", 1)
    assert (cells["score"] != cells["score_right"]).sum() > 1


def test_own_models_on_public_benchmarks_do_not_move_each_other(alone):
    one = SCORES.filter(~IS_PRIVATE, model="m150")
    few, many = (tables(own, fitted=alone) for own in (one, pl.concat([one, junk(["b000", "b001", "b002", "b003"])])))
    for name in ("completed_scores", "overall_abilities"):
        assert_frame_equal(*(each[name].filter(model="m150") for each in (few, many)), abs_tol=0.011)


def test_an_own_model_takes_the_place_of_its_twin_in_the_reference(alone):
    twin = alone["overall_abilities"].filter(rank=20).row(0, named=True)
    found = tables(PUBLIC.filter(model=twin["model"]).with_columns(model=pl.lit("ours")), fitted=alone)[
        "overall_abilities"
    ]
    ours = found.filter(model="ours").row(0, named=True)
    assert ours["ability"] == pytest.approx(twin["ability"], abs=1e-3) and ours["rank"] in (20, 21)
    assert ours["hi"] - ours["lo"] == pytest.approx(twin["hi"] - twin["lo"], rel=0.15) and not ours["reference"]


def test_private_benchmarks_are_estimated_as_well_as_in_a_fit_of_everything(lab):
    hidden = HIDDEN.filter(IS_OURS, IS_PRIVATE)
    placed = judged(lab["completed_scores"], hidden)
    pooled = judged(complete(lab["scores"], benchmarks=BENCHMARKS).cells, hidden)
    assert placed.height == hidden.height and placed["error"].mean() < 1.03 * pooled["error"].mean()
    assert 0.86 < placed["held"].mean() < 0.95
    assert judged(lab["completed_scores"], SCORES.filter(~IS_OURS, IS_PRIVATE))["held"].mean() > 0.8


def test_every_named_curve_is_stored(lab):
    named = lab["completed_scores"].select(source_benchmark="curve_source", target_benchmark="benchmark").drop_nulls()
    assert named.filter(pl.col("target_benchmark") >= "b012").height > 100
    assert named.join(lab["calibrations"], on=named.columns, how="anti").is_empty()


def test_an_own_benchmark_can_anchor_the_scale(alone):
    found = tables(SCORES.filter(IS_OURS), fitted=alone, anchor_benchmark="b020")
    assert found["overall_fit"]["anchor", "anchor_rule"].row(0) == ("b020", "named benchmark")
    curve = found["benchmark_parameters"].filter(benchmark="b020")["difficulty", "discrimination"].row()
    assert curve == pytest.approx((0, 1))


def test_a_benchmark_that_the_reference_hardly_has_is_fitted_on_own_scores():
    rare = pl.concat([PUBLIC, SCORES.filter(~IS_OURS, benchmark="b020").head(1)])
    own = SCORES.filter(IS_OURS, ~IS_PRIVATE | (pl.col("benchmark") == "b020"))
    found = run_score_stages(rare, None, BENCHMARKS, own=own)[0]
    assert found["empty_cells"].is_empty()
    assert judged(found["completed_scores"], HIDDEN.filter(IS_OURS, benchmark="b020"))["error"].mean() < 8


def test_strict_mode_places_own_data_too():
    alone = tables(mode="strict")
    before, after = (
        each["completed_scores"] for each in (alone, tables(SCORES.filter(IS_OURS), fitted=alone, mode="strict"))
    )
    assert set(before.rows()) < set(after.rows())
    assert after.filter(IS_OURS, IS_PRIVATE, method="curve").height > 100
