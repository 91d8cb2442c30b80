"""The default estimates: accuracy against planted truth, honest intervals, and parts that add up."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit

from benchmetry.calibration import complete, evaluate_curve, fit, selection
from benchmetry.calibration.baselines import rank2
from benchmetry.calibration.inputs import checked_matrix
from benchmetry.calibration.matrix import ScoreMatrix
from benchmetry.errors import BenchmetryError
from support import DATA, needs_data
from support.score_worlds import KEY, judged, long, world


@pytest.fixture(scope="module")
def large():
    scores, hidden, benchmarks = world(150, 18, 0.45)
    position = pl.int_range(pl.len()).shuffle(0).over("model")
    cut = (pl.col("model") < "m040") & (position > 0)
    scores, hidden = scores.filter(~cut), pl.concat([hidden, scores.filter(cut)])
    result = complete(scores, benchmarks=benchmarks)
    return scores, result, judged(result.cells, hidden)


def test_it_beats_rank_2(large):
    scores, _, cells = large
    matrix = ScoreMatrix.of(checked_matrix(scores, None, None))
    baseline = rank2(matrix)[~matrix.measured]
    assert cells["error"].mean() < 0.95 * np.abs(baseline - cells.sort(KEY)["truth"].to_numpy()).mean()


def test_intervals_hold_and_are_wider_for_one_score_models(large):
    sparse, rich = (large[2].filter((pl.col("model") < "m040") == side) for side in (True, False))
    assert 0.85 <= sparse["held"].mean() <= 0.98
    assert 0.87 <= rich["held"].mean() <= 0.95
    assert (sparse["hi"] - sparse["lo"]).median() > 1.3 * (rich["hi"] - rich["lo"]).median()


@pytest.mark.parametrize(("tier", "points"), [("high", 5), ("medium", 10)])
def test_tiers_keep_their_promise(large, tier, points):
    cells = large[2].filter(tier=tier)
    assert cells.height > 100, "enough cells to judge the promise"
    assert (cells["error"] <= points).mean() >= 0.87


def test_the_parts_reproduce_each_estimate(large):
    _, result, cells = large
    weight = pl.col("weight")
    totals = result.sources.group_by(KEY).agg(total=weight.sum(), again=(weight * pl.col("prediction")).sum())
    both = cells.join(totals, on=KEY)
    assert both.height == cells.height == totals.height
    np.testing.assert_allclose(both["total"], 1)
    np.testing.assert_allclose(both["again"], both["score"])


def test_an_estimate_is_a_monotone_curve_at_the_models_ability_plus_the_adjustments(large):
    _, result, cells = large
    parts = result.sources.with_columns(ability=pl.col("model").replace_strict(result.fitting.fit.abilities))
    total = parts.select(pl.sum_horizontal("curve", "similar_models", "related_benchmarks", "variants")).to_series()
    np.testing.assert_allclose(total, parts["prediction"], atol=1e-9)
    for _, rows in parts.sort("ability").group_by("benchmark"):
        assert rows["curve"].diff().min() >= 0
    both = cells.join(parts, on=KEY)
    assert np.corrcoef(both["curve"], both["score"])[0, 1] > 0.95
    assert both["error"].mean() < 0.9 * (both["curve"] - both["truth"]).abs().mean()


def test_the_best_single_curve_stands_beside_each_estimate(large):
    scores, result, cells = large
    inputs = scores.join(result.suspects, on=KEY, how="anti").select("model", curve_source="benchmark", x="score")
    curves = result.calibrations.rename({"source_benchmark": "curve_source", "target_benchmark": "benchmark"})
    usable = inputs.join(curves, on="curve_source").join(cells, on=KEY, how="semi")
    named = cells.drop_nulls("curve_score").join(usable, on=[*KEY, "curve_source"])
    assert named.height == usable.select(KEY).n_unique() == cells["curve_source"].count() > 1000
    for (family, parameters), rows in named.group_by("family", "parameters"):
        np.testing.assert_allclose(evaluate_curve(family, parameters, rows["x"]), rows["curve_score"], atol=1e-9)
    assert named["loo_rmse"].mean() < 1.05 * usable.group_by(KEY).agg(pl.col("loo_rmse").min())["loo_rmse"].mean()


def test_one_more_unsurprising_score_hardly_moves_another_models_estimates(large):
    scores, result, cells = large
    new = cells.filter(pl.col("error") < 2, pl.col("model") > "m100").head(1).select(*KEY, score="truth", unit="unit")
    after = complete(pl.concat([scores, new]), benchmarks=world(150, 18, 0.45)[2]).cells
    both = result.cells.filter(pl.col("model") != new["model"].item()).join(after, on=KEY)
    assert (both["score"] - both["score_right"]).abs().max() < 1
    assert (both["tier"] != both["tier_right"]).mean() < 0.02


def test_a_stored_fit_gives_the_same_estimates(large):
    _, result, _ = large
    stored = fit.ScoreFit.from_json(result.fitting.fit.to_json())
    again = stored.place(result.fitting.scores.of_family("m077")).rows_of("m077").cells
    assert_frame_equal(again, result.cells.filter(model="m077"), abs_tol=1e-3)


def test_erratic_models_in_the_reference_cost_the_others_little(large):
    scores, _, cells = large
    random = np.random.default_rng(0)
    junk = long({f"b{column:03d}": random.uniform(5, 95, 40) for column in range(8)})
    more = pl.concat([scores, junk.with_columns(model="junk-" + pl.col("model"))])
    after = judged(complete(more, benchmarks=world(150, 18, 0.45)[2]).cells, cells.with_columns(score="truth"))
    assert after["error"].mean() < 1.1 * cells["error"].mean()


def test_measured_scores_pass_through_and_marks_are_set(large):
    scores, result, cells = large
    assert_frame_equal(result.cells.filter(tier="measured").select(scores.columns), scores.sort(KEY))
    assert cells.filter(tier="high", extrapolated=True).is_empty()
    highest = cells.join(scores.group_by("benchmark").agg(top=pl.col("score").max()), on="benchmark")
    assert highest.filter(pl.col("score") > pl.col("top"))["extrapolated"].to_list().count(False) == 0
    assert 0 < cells["extrapolated"].mean() < 0.3
    own = int(scores.filter(model="m000")["benchmark"].item()[1:])
    for benchmark, same in cells.filter(model="m000").select("benchmark", "same_capability").iter_rows():
        assert same == (int(benchmark[1:]) % 3 == own % 3)
    assert repr(result).startswith("Completion of 150 models x 18 benchmarks")


def test_row_order_changes_nothing():
    scores, _, benchmarks = world(30, 6)
    first, second = complete(scores, benchmarks=benchmarks), complete(scores.reverse(), benchmarks=benchmarks.reverse())
    for name in ("cells", "sources", "calibrations"):
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_mirroring_and_rescaling_a_benchmark_carry_through():
    scores, hidden, _ = world(50, 6, seed=1)
    name, score = pl.col("benchmark"), pl.col("score")

    def changed(frame, scale):
        return frame.with_columns(
            score=pl.when(name == "b000")
            .then(100 - score)
            .when(name == "b001")
            .then(scale * (score - 300))
            .otherwise(score),
            unit=pl.when(name == "b001").then(pl.lit("rating")).otherwise("unit"),
        )

    lower = pl.DataFrame({"benchmark": ["b000"], "higher_is_better": [False]})
    plain = judged(complete(scores).cells, hidden)
    small, big = (judged(complete(changed(scores, s), benchmarks=lower).cells, changed(hidden, s)) for s in (1, 1000))
    for benchmark in ("b000", "b001"):
        assert (
            small.filter(benchmark=benchmark)["error"].mean() < 1.3 * plain.filter(benchmark=benchmark)["error"].mean()
        )
    small, big = (cells.filter(benchmark="b001") for cells in (small, big))
    np.testing.assert_allclose(big["hi"], 1000 * small["hi"], rtol=1e-4)
    assert big["tier"].to_list() == small["tier"].to_list()


def test_a_weak_model_stays_above_chance_and_above_zero_minutes():
    ability = np.r_[np.linspace(-4, -3, 4), np.linspace(-0.5, 2.5, 26)]
    seen = np.where(ability > -1, 1, np.nan)
    logistic = 100 / (1 + np.exp(-ability))
    columns = {"a": logistic, "b": 0.9 * logistic, "quiz": logistic * seen, "minutes": np.exp(2 * ability) * seen}
    chance = pl.DataFrame({"benchmark": ["quiz"], "chance": [25.0]})
    cells = complete(long(columns, ["minutes"]), benchmarks=chance).cells.filter(pl.col("tier") != "measured")
    assert cells["extrapolated"].all()
    assert cells.filter(benchmark="quiz")["score"].is_between(25, 40).all()
    assert cells.filter(benchmark="minutes").select((pl.col("lo") >= 0) & (pl.col("score") < 2)).to_series().all()


def test_metadata_helps_when_it_matters():
    scores, hidden, _ = world(70, 8, seed=2)
    maker = {f"m{row:03d}": int(code) for row, code in enumerate(np.random.default_rng(0).integers(0, 5, 70))}
    bonus = 7 * (pl.col("model").replace_strict(maker) - 2) * (pl.col("benchmark") == "b000")
    scores, hidden = (
        frame.with_columns((20 + 0.6 * pl.col("score") + bonus).clip(0, 100).alias("score"))
        for frame in (scores, hidden)
    )
    models = pl.DataFrame(
        {"model": list(maker), "developer": list(maker.values()), "released": ["2024-09", "2025"] * 35}
    )
    blind, told = (judged(complete(scores, models=m).cells, hidden).filter(benchmark="b000") for m in (None, models))
    assert told["error"].mean() < 0.7 * blind["error"].mean()


def test_batches_change_nothing(monkeypatch):
    scores = world(30, 6)[0]
    monkeypatch.setattr(selection, "_MOST_PER_BENCHMARK", 10)
    whole = complete(scores)
    monkeypatch.setattr(fit, "_BATCH_CELLS", 20)
    batched = complete(scores)
    assert not batched.fitting.is_fitted.all()
    assert_frame_equal(batched.cells, whole.cells, abs_tol=1e-3)


def test_models_outside_the_fit_cost_little_accuracy(monkeypatch):
    scores, hidden, _ = world(90, 8, seed=3)
    whole = judged(complete(scores).cells, hidden)["error"].mean()
    monkeypatch.setattr(selection, "_MOST_PER_BENCHMARK", 40)
    assert whole != judged(complete(scores).cells, hidden)["error"].mean() < 1.1 * whole


def test_cells_without_evidence_stay_empty_with_their_reason():
    x, gap = np.linspace(10, 90, 8), np.full(8, np.nan)
    rare = np.r_[50, 60, gap[2:]]
    scores = long(
        {"a": x, "b": np.r_[gap[:1], x[1:]], "charts": np.r_[gap[:2], x[2:]], "rare": rare, "island": np.r_[gap, x[:3]]}
    )
    models = pl.DataFrame({"model": ["m000", "m001"], "modalities": ["text", "Text, Image"]})
    result = complete(scores, models=models, benchmarks=pl.DataFrame({"benchmark": ["charts"], "modality": ["image"]}))
    reasons = {(model, benchmark): reason for model, benchmark, reason in result.empty.iter_rows()}
    assert "modality" in reasons["m000", "charts"]
    assert "fewer than 3" in reasons["m005", "rare"]
    assert "no chain" in reasons["m000", "island"] and "no chain" in reasons["m008", "a"]
    estimated = result.cells.filter(pl.col("tier") != "measured")
    assert estimated.select(*KEY, "tier").rows() == [("m000", "b", "low"), ("m001", "charts", "low")]
    assert result.cells.height + result.empty.height == 11 * 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_small_matrix_gives_finite_ordered_intervals(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 5), random.integers(1, 10)
    values = random.choice([[0.0, 100.0], [50.0], np.arange(101.0)][seed % 3], size)
    values[0] *= [1, -1e9, 1e-9, 1][seed % 4]
    values[random.random(size) < 0.25] = np.nan
    scores = long({f"b{column}": row for column, row in enumerate(values)}, ["b0"] * (seed % 4 > 0))
    benchmarks = pl.DataFrame({"benchmark": ["b0", "b1", "b2", "b3"], "capability": "one"})
    for strict in (False, True):
        result = complete(scores, benchmarks=benchmarks, strict=strict)
        cells = result.cells.filter(pl.col("tier") != "measured")
        lo, score, hi = cells.select("lo", "score", "hi").to_numpy().T
        assert np.isfinite([lo, hi]).all() and ((lo <= score) & (score <= hi) & (lo < hi)).all()
        assert result.cells.height + result.empty.height == scores["model"].n_unique() * scores["benchmark"].n_unique()
        assert result.sources.select(KEY).n_unique() == cells.height
        assert result.calibrations["r2"].is_finite().all() and result.mappings.height + result.suspects.height < 9


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("m", "b", 1.0, "percent"), ("m", "b", 2.0, "percent")], "'m' on 'b' appears twice"),
        ([("m", "b", 101.0, "percent")], "outside 0-100"),
        ([("m", "b", float("inf"), "rating")], "infinite"),
        ([("m", "b", 1.0, "elo")], "unit other than"),
        ([("m", "b", 1.0, "percent"), ("n", "b", 2.0, "rating")], "mixes units"),
        ([(None, "b", 1.0, "percent")], "no name"),
        ([("m", "b", "high", "percent")], "must hold numbers"),
    ],
)
def test_bad_scores_are_named(rows, message):
    with pytest.raises(BenchmetryError, match=message):
        complete(pl.DataFrame(rows, ["model", "benchmark", "score", "unit"], orient="row"))


def test_an_estimate_needs_a_reason_to_think_that_the_model_can_take_the_test():
    x, gap = np.linspace(10, 90, 8), [np.nan]
    scores = long({"quiz": np.r_[gap, x[1:]], "charts": np.r_[gap * 3, x[3:]], "grids": x, "grids2": np.r_[gap, x[1:]]})
    benchmarks = pl.DataFrame(
        {"benchmark": ["quiz", "charts", "grids", "grids2"], "modality": ["text", "image", "text", "text"]}
    ).with_columns(open_to_specialists=pl.col("benchmark").str.starts_with("grids"))
    models = pl.DataFrame({"model": ["m002"], "modalities": ["text,image"]})
    result = complete(scores, models=models, benchmarks=benchmarks)
    assert result.cells.filter(pl.col("tier") != "measured").select(KEY).rows() == [
        ("m000", "grids2"),
        ("m002", "charts"),
    ]
    reasons = {(model, benchmark): reason for model, benchmark, reason in result.empty.iter_rows()}
    assert "general language model" in reasons["m000", "quiz"]
    assert "nothing shows that the model takes" in reasons["m001", "charts"]


def test_no_promise_reaches_further_than_hidden_scores_can_test():
    """Only able models ran the four hard benchmarks, and nothing shows that weak ones would guess their way to 25."""
    random = np.random.default_rng(0)
    ability = random.uniform(-1.7, 1.7, (240, 1))
    hard = np.arange(14) >= 10
    truth = 100 * expit(1.5 * ability + np.where(hard, -3, np.linspace(-1, 1, 14)) + random.normal(0, 0.15, (240, 14)))
    truth[hard & (ability < -0.8)] = 25
    seen = (random.random(truth.shape) < 0.7) & ~(hard & (ability < 1))
    scores, hidden = (
        long({f"b{j:02d}": column for j, column in enumerate(np.where(mask, truth, np.nan).T)})
        for mask in (seen, ~seen)
    )
    cells = judged(complete(scores).cells, hidden)
    assert (cells.filter(truth=25)["tier"] == "low").mean() > 0.9
    assert (cells.filter(tier="medium")["error"] <= 10).mean() >= 0.9


@needs_data
def test_new_models_are_not_ranked_low_on_retired_benchmarks():
    scores = pl.read_csv(DATA / "scores/epoch.csv")
    best = scores.filter(benchmark="gpqa_diamond").top_k(20, by="score")["model"].to_list()
    retired = scores.filter(pl.col("benchmark").is_in(["mmlu", "gsm8k", "bbh"]))
    bars = retired.group_by("benchmark").agg(bar=pl.col("score").quantile(0.75))
    cells = complete(scores).cells.filter(pl.col("model").is_in(best)).join(bars, on="benchmark")
    assert cells.height == len(best) * bars.height
    assert (cells["score"] > cells["bar"]).all()


@needs_data
def test_one_benchpress_fold_beats_the_published_error():
    scores = pl.read_csv(DATA / "scores/benchpress.csv")
    fold = pl.read_csv(DATA / "scores/benchpress_folds.csv").filter(fold=7)
    result = complete(scores.join(fold, on=KEY, how="anti"), models=pl.read_csv(DATA / "scores/benchpress_models.csv"))
    cells = judged(result.cells, scores.join(fold, on=KEY, how="semi"))
    assert cells["error"].median() < 3.9, "the README gives 3.84 on all the folds, where BenchPress published 4.58"
    assert 0.86 < cells["held"].mean() < 0.94, "the 90% intervals hold on real scores"


@pytest.mark.parametrize("min_models", [0, 2])
def test_two_points_cannot_make_a_curve(min_models):
    scores = pl.DataFrame({"model": list("aabb"), "benchmark": list("xyxy"), "score": [10, 20, 60, 90]})
    with pytest.raises(ValueError, match="min_models must be at least 3"):
        complete(scores, min_models=min_models)


def test_a_test_that_only_strong_models_took_is_not_easy_for_far_weaker_ones():
    rng, ability = np.random.default_rng(0), np.linspace(-2, 2, 60)
    rows = [
        (f"m{at:02}", f"b{column}", 100 / (1 + np.exp(-1.4 * level + column / 3 - 1 + rng.normal(0, 0.15))))
        for at, level in enumerate(ability)
        for column in range(7)
    ]
    rows += [(f"m{at:02}", "plateau", 86 + ability[at] + rng.normal(0, 0.3)) for at in range(50, 60)]
    cells = complete(pl.DataFrame(rows, ["model", "benchmark", "score"], orient="row")).cells
    weakest, nearest = (cells.filter(model=name, benchmark="plateau").row(0, named=True) for name in ("m00", "m49"))
    assert weakest["score"] < 60 and weakest["hi"] > 75, "the plain curve gives 80, which must stay possible"
    assert nearest["score"] == pytest.approx(88, abs=3)
