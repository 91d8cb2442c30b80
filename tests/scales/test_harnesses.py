import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

from benchmetry.assets.harness import adjust_scores, compare_harnesses
from benchmetry.comparison.harness import rank_agreement
from benchmetry.conventions import VAGUE_HARNESSES
from benchmetry.errors import TooLittleData
from benchmetry.tables.catalog import BENCHMARKS, HARNESSES, OBSERVATIONS, REFERENCE_SCORES, RESPONSES, RUNS
from support.scales import benchmark_frame, long_frame, model_names, run_stage, shuffled


def observed(harness, scores, benchmark="exam", **columns):
    frame = pl.DataFrame({"model": model_names(len(scores)), "score": np.array(scores, float)})
    values = {"benchmark": benchmark, "harness": harness, "unit": "percent", "status": "counted", "source": "s"}
    values["reference"] = True
    return frame.with_columns(**{name: pl.lit(value) for name, value in (values | columns).items()})


def world(*sides, agentic=None):
    observations = pl.concat(sides, how="diagonal_relaxed")
    harnesses = observations.select("benchmark", "harness").unique()
    return {
        OBSERVATIONS: observations,
        HARNESSES: harnesses.with_columns(
            n_models=1,
            agentic=pl.Series([(agentic or {}).get(name) for name in harnesses["harness"]], dtype=pl.Boolean),
        ),
        BENCHMARKS: benchmark_frame(dict.fromkeys(observations["benchmark"]))
        .drop("unit")
        .join(observations.select("benchmark", "unit").unique(), on="benchmark"),
    }


def pair(frames):
    return run_stage(compare_harnesses, frames)[0]["harness_disagreement"].row(named=True)


def test_the_summary_matches_scipy():
    a, b = np.array([50, 61, 70, 42, 55, 80, 33, 64.0]), np.array([45, 63, 58, 42, 49, 60, 30, 66.0])
    found = pair(world(observed("a", a), observed("b", b)))
    assert found["mean_delta"] == pytest.approx(5.25)
    assert (found["mean_delta_lo"], found["mean_delta_hi"]) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval(0.9)
    )
    assert (found["mean_abs_delta_lo"], found["mean_abs_delta_hi"]) == pytest.approx(
        stats.ttest_1samp(abs(a - b), 0).confidence_interval(0.9)
    )
    assert (found["n_a_higher"], found["n_b_higher"]) == (5, 2)
    assert found["sign_p"] == pytest.approx(stats.binomtest(5, 7).pvalue)
    assert found["kendall_tau"] == pytest.approx(stats.kendalltau(a, b).statistic)
    assert (found["rank_flips"], found["model_pairs"]) == (4, 28)
    assert (found["item_set"], found["noise_share"], found["item_flips"]) == ("unknown", None, None)


@pytest.mark.parametrize("seed", range(5))
def test_tau_with_ties_matches_scipy(seed):
    a, b = np.random.default_rng(seed).integers(5, size=(2, 15)).astype(float)
    assert rank_agreement(a, b)[0] == pytest.approx(stats.kendalltau(a, b).statistic)


@pytest.mark.parametrize("label", VAGUE_HARNESSES)
def test_a_score_that_names_no_harness_pairs_with_nothing(label):
    with pytest.raises(TooLittleData, match="two named harnesses"):
        pair(world(observed("a", [1, 2, 3]), observed(label, [4, 5, 6])))


def test_no_observations_give_a_reason():
    with pytest.raises(TooLittleData):
        pair({})


def test_repeats_give_their_median_and_uncounted_scores_nothing():
    repeats = [observed("a", [score]) for score in (10, 20, 90)]
    found = pair(world(*repeats, observed("a", [99], status="republished"), observed("b", [15])))
    assert (found["mean_delta"], found["mean_delta_lo"], found["kendall_tau"]) == (5, None, None)
    assert (found["small_overlap"], found["sign_q"]) == (True, None)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ({"item_set": "v1"}, {"item_set": "v1"}, "same"),
        ({"item_set": "v1"}, {"item_set": "v2"}, "different"),
        ({"n_items": 500}, {"n_items": 477}, "different"),
        ({"n_items": 500}, {"n_items": 500}, "unknown"),
        ({"item_set": "v1"}, {}, "unknown"),
    ],
)
def test_only_a_named_item_set_is_known_to_be_the_same(a, b, expected):
    assert pair(world(observed("a", [1, 2], **a), observed("b", [2, 3], **b)))["item_set"] == expected


@pytest.mark.parametrize(("gap", "low", "high"), [(0, 0.9, 1), (0.2, 0.15, 0.23)])
def test_noise_explains_a_gap_only_when_the_harnesses_agree(gap, low, high):
    random = np.random.default_rng(0)
    truth = random.uniform(0.3, 0.6, 400)
    a, b = (
        observed(name, random.binomial(200, truth + shift) / 2, n_items=200) for name, shift in [("a", gap), ("b", 0)]
    )
    assert low <= pair(world(a, b))["noise_share"] <= high


def test_pools_weigh_benchmarks_evenly_and_leave_out_small_overlaps_and_ratings():
    base = np.arange(10.0, 70, 10)
    frames = world(
        *(observed("plain", base), observed("tools", base + 10)),
        *(observed("plain", base[:5], "quiz"), observed("tools", base[:5] + 20, "quiz")),
        *(observed("plain", base[:4], "few"), observed("tools", base[:4] + 45, "few")),
        *(observed("plain", base, "elo", unit="rating"), observed("tools", base + 300, "elo", unit="rating")),
        *(observed("agent", base[::-1], "shell"), observed("tools", base, "shell")),
        agentic={"plain": False, "tools": True, "agent": True},
    )
    tables, _ = run_stage(compare_harnesses, frames)
    agentic, mixed = tables["harness_pools"].rows(named=True)
    assert (mixed["pool"], mixed["n_benchmarks"], mixed["n_models"]) == ("tools against none", 2, 6)
    assert (mixed["mean_abs_delta"], mixed["tool_gain"], mixed["flip_share"]) == (15, 15, 0)
    assert (agentic["kendall_tau"], agentic["flip_share"], agentic["tool_gain"]) == (-1, 1, None)
    assert agentic["mean_abs_delta_lo"] < 30 < agentic["mean_abs_delta_hi"]
    assert tables["harness_disagreement"].filter("small_overlap")["benchmark"].to_list() == ["few"]
    for name, frame in run_stage(compare_harnesses, shuffled(frames))[0].items():
        assert_frame_equal(frame, tables[name], check_exact=True)


def test_tools_that_cut_an_error_rate_are_a_gain():
    rates = np.arange(20.0, 70, 10)
    frames = world(observed("plain", rates), observed("tools", rates - 8), agentic={"plain": False, "tools": True})
    frames[BENCHMARKS] = frames[BENCHMARKS].with_columns(higher_is_better=False)
    tables, _ = run_stage(compare_harnesses, frames)
    assert (tables["harness_disagreement"]["mean_delta"].item(), tables["harness_pools"]["tool_gain"].item()) == (-8, 8)


def test_items_that_flip_are_counted_where_both_sides_are_scored_and_trusted():
    sides = {"a": [[1, 1, 1, 1, 0, 1], [1, 0, 0, 0, 0, 0]], "b": [[0, 0, 0, 1, 1, np.nan], [0, 1, 1, 1, 1, 1]]}
    responses = pl.concat(
        long_frame(np.array(values, float), "item", "uvwxyz").with_columns(harness=pl.lit(harness))
        for harness, values in sides.items()
    ).with_columns(benchmark=pl.lit("exam"), run=pl.col("harness") + pl.col("model"))
    runs = responses.select("benchmark", "run", "model", "harness").unique()
    frames = world(observed("a", [83, 17]), observed("b", [40, 83])) | {
        RESPONSES: responses.drop("model", "harness").with_columns(trials=1, errors=0, status=pl.lit("scored")),
        RUNS: runs.with_columns(source=pl.lit("s"), in_fit=pl.col("run") != "bm0001"),
    }
    tables, notes = run_stage(compare_harnesses, frames)
    trusted, held_out = tables["harness_deltas"].rows(named=True)
    assert (trusted["items_compared"], trusted["items_a_higher"], trusted["items_b_higher"]) == (5, 3, 1)
    assert (trusted["item_set"], trusted["items_p"]) == ("different", pytest.approx(stats.binomtest(3, 4).pvalue))
    assert (held_out["items_compared"], held_out["items_p"]) == (None, None)
    assert tables["harness_disagreement"].select("items_compared", "item_flips").row() == (5, 4)
    assert "nothing is pooled" in notes[0]


def test_effects_match_a_dummy_regression_and_reach_through_a_third_harness():
    random = np.random.default_rng(0)
    level, models = random.uniform(30, 70, 12), model_names(12)
    sides = [
        observed(harness, level + effect + random.normal(0, 1, 12)).filter(pl.col("model").is_in(models[part]))
        for harness, effect, part in (("a", 0, slice(6)), ("b", 5, slice(12)), ("c", 12, slice(6, 12)))
    ]
    found = run_stage(compare_harnesses, world(*sides))[0]["harness_effects"]
    rows = pl.concat(sides)
    design = rows.select("model", "harness").to_dummies().drop("harness_a").to_numpy().astype(float)
    effects, squares, *_ = np.linalg.lstsq(design, rows["score"].to_numpy())
    half = stats.t.ppf(0.95, 10) * np.sqrt(squares / 10 * np.linalg.inv(design.T @ design).diagonal())
    assert found.select("reference", "n_models").rows() == [("a", 6), ("a", 12), ("a", 6)]
    assert found["effect"].to_list() == pytest.approx([0, *effects[-2:]])
    assert (found["hi"] - found["effect"]).to_list() == pytest.approx([0, *half[-2:]])
    assert found["effect"][2] == pytest.approx(12, abs=2 * half[-1])


def test_an_effect_is_clear_only_on_two_models_shared_with_the_reference():
    level = np.arange(30.0, 70, 5) + np.random.default_rng(0).normal(0, 0.3, (4, 8))
    sides = [observed("a", level[0])[:6], observed("b", level[1] + 5), observed("one", level[2] + 20)[:1]]
    sides.append(observed("through b", level[3] + 20)[6:])
    found = run_stage(compare_harnesses, world(*sides))[0]["harness_effects"]
    assert (found["lo"][1:] > 0).all()
    assert found.select("n_shared", "clear").rows() == [(6, False), (6, True), (1, False), (0, False)]


def adjusted(*sides):
    observations = pl.concat(sides, how="diagonal_relaxed")
    cells = observations.filter("reference").select("model", "benchmark", "harness", "score", "unit")
    cells = cells.with_columns(n_observations=1, conflict=False, policy=pl.lit("common_harness"))
    return run_stage(adjust_scores, {OBSERVATIONS: observations, REFERENCE_SCORES: cells})[0]["adjusted_scores"]


def test_adjusted_scores_recover_planted_scores_under_the_common_harness():
    random, errors, covered = np.random.default_rng(0), [], []
    for _ in range(60):
        truth = random.uniform(30, 65, 40) + random.normal(0, 2, (4, 40))
        parts = {"a": slice(24), "b": slice(16, 32), "c": slice(24, 40), "d": slice(10)}
        effects = dict(zip(parts, (0, 10, 15, -5), strict=True))
        found = adjusted(*(observed(h, truth[at] + effects[h])[parts[h]] for at, h in enumerate(parts)))
        assert found["basis"].to_list() == ["measured"] * 24 + ["linked"] * 16
        assert found["score"][:24].to_list() == pytest.approx(truth[0, :24])
        errors += list(found["score"][24:].to_numpy() - truth[0, 24:])
        covered += list((found["lo"][24:].to_numpy() <= truth[0, 24:]) & (truth[0, 24:] <= found["hi"][24:].to_numpy()))
    assert abs(np.mean(errors)) < 1, "under a tenth of the harnesses' effects is left"
    assert 0.83 < np.mean(covered) < 0.97


def test_one_shared_model_adjusts_no_other():
    level = np.array([40.0, 50, 60, 70, 80])
    found = adjusted(observed("a", level)[:3], observed("b", level + 1)[:2], observed("odd", [0, 0, 95, 70, 80])[2:])
    assert found["model"].to_list() == model_names(3)


def test_own_runs_are_adjusted_and_move_no_model_of_the_reference():
    level = np.arange(30.0, 70, 5)
    public = [observed("a", level)[:6], observed("b", level + 8)[3:]]
    own = observed("b", [90, 5, 90, 5, 90, 5, 90, 5, 60], reference=False)
    found = adjusted(*public, own)
    assert_frame_equal(found[:8], adjusted(*public))
    assert found["basis"][8] == "linked"


def test_one_shared_model_gives_an_effect_but_no_interval():
    found = run_stage(compare_harnesses, world(observed("a", [50]), observed("b", [53])))[0]["harness_effects"]
    assert found.select("effect", "lo").rows() == [(0, None), (pytest.approx(3), None)]


@pytest.mark.parametrize(("agentic_gaps", "verdict"), [((9, 11, 13), "disagree more than"), ((1, 3, 9), "cannot tell")])
def test_agentic_against_tool_free_is_welchs_interval(agentic_gaps, verdict):
    scores, plain_gaps = np.arange(40, 70, 5), (1, 2, 4)
    sides = [
        observed(kind + side, scores + lift, f"{kind}{gap}")
        for kind, gaps in (("agent", agentic_gaps), ("plain", plain_gaps))
        for gap in gaps
        for side, lift in (("1", 0), ("2", gap))
    ]
    frames = world(*sides, agentic={"agent1": True, "agent2": True, "plain1": False, "plain2": False})
    conclusion = run_stage(compare_harnesses, frames)[0]["harness_pools"]["conclusion"][0]
    lo, hi = stats.ttest_ind(agentic_gaps, plain_gaps, equal_var=False).confidence_interval(0.9)
    assert conclusion.endswith(f"(90% interval {lo:+.1f} to {hi:+.1f}).")
    assert verdict in conclusion
    assert ("cannot tell" in conclusion) == (lo < 0)
