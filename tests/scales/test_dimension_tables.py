import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from scipy.special import expit

from benchmetry.assets import factor_models
from benchmetry.irt.dimensions.layout import join_runs
from benchmetry.tables.catalog import BENCHMARKS, ITEMS, RESPONSES, RUNS, SCORES
from benchmetry.tables.readings import READ_ITEMS
from support import DATA, needs_data
from support.scales import abilities, answers, bank_frames, percent_scores, run_stage, score_frames, shuffled
from support.tabular import read

STAGES = (
    factor_models.select_for_dimensions,
    factor_models.find_item_dimensions,
    factor_models.find_dimensions,
    factor_models.split_scores,
)


def found(frames, **settings):
    frames, published, notes = dict(frames), {}, []
    for stage in STAGES:
        tables, said = run_stage(stage, frames, **{"restarts": 0, "resamples": 0} | settings)
        frames |= {table: tables[table.name] for table in stage.outputs}
        published |= {table.name: tables[table.name] for table in stage.outputs if table.published}
        notes += said
    return published, notes


def flags(tables):
    return tables["dimension_flags"].select("benchmark", "flag").rows()


def chosen(tables):
    return dict(tables["dimension_fits"].filter("chosen").select("fit", "n_dimensions").rows())


@pytest.fixture(scope="module")
def safety_world():
    random = np.random.default_rng(0)
    reasoning, safety = abilities(random, 90, 2, correlation=0.1).T
    parts = {
        ("logic", "easy"): answers(random, reasoning, 30, easiness=1),
        ("logic", "hard"): answers(random, reasoning, 30, easiness=-1),
        ("refusal", None): answers(random, safety, 50),
        ("bias", "ambiguous"): answers(random, safety, 30),
        ("bias", "clear"): answers(random, reasoning, 20),
        ("washed", None): answers(random, reasoning, 50),
        ("hazard", None): answers(random, -reasoning, 50),
    }
    purposes = {"logic": "reasoning"} | dict.fromkeys(["refusal", "washed", "hazard"], "safety")
    frames = bank_frames(parts, purposes)
    return frames, parts, found(frames, restarts=1, resamples=2)[0]


def test_both_kinds_of_flag_are_raised_and_sound_benchmarks_are_spared(safety_world):
    tables = safety_world[2]
    assert chosen(tables) == {"items: bias + hazard + 3 more": 2}
    assert flags(tables) == [("bias", "mixed_subsets"), ("hazard", "opposes_other"), ("washed", "tracks_other")]
    assert tables["dimension_flags"]["correlation"].to_list() == pytest.approx([0.1, -0.95, 0.95], abs=0.2)
    assert tables["dimensions"]["stable"].to_list() == [True, True]
    assert set(tables["dimensions"]["label"][1].split(", ")) == {"refusal", "bias/ambiguous"}


def test_a_purpose_flag_quotes_the_correlation_of_the_scores_that_people_read(safety_world):
    _, parts, tables = safety_world
    logic = parts["logic", "easy"].sum(axis=1) + parts["logic", "hard"].sum(axis=1)
    expected = stats.spearmanr(parts["washed", None].sum(axis=1), logic).statistic
    assert tables["dimension_flags"].filter(benchmark="washed")["correlation"].item() == pytest.approx(
        expected, abs=0.003
    )


def test_subsets_have_their_own_discriminations_and_scores(safety_world):
    _, parts, tables = safety_world
    bias = tables["benchmark_loadings"].filter(benchmark="bias").drop_nulls("subset")
    assert bias["discrimination"].to_list() == pytest.approx([0, 1.45, 1.45, 0], abs=0.3)
    scores = tables["subset_scores"]
    assert set(scores["benchmark"]) == {"bias"}
    clear = scores.filter(subset="clear")
    assert clear["score"].to_numpy() == pytest.approx(100 * parts["bias", "clear"].mean(axis=1))
    wilson = stats.binomtest(int(parts["bias", "clear"][0].sum()), 20).proportion_ci(0.9, "wilson")
    assert clear.select("lo", "hi").row(0) == pytest.approx((100 * wilson.low, 100 * wilson.high))


def test_row_order_and_declared_purposes_do_not_reach_the_fit(safety_world):
    frames, _, tables = safety_world
    undeclared = shuffled(frames) | {BENCHMARKS: frames[BENCHMARKS].drop("capability")}
    again, _ = found(undeclared, restarts=1, resamples=2)
    assert flags(again) == [("bias", "mixed_subsets")]
    for name in set(tables) - {"dimension_flags"}:
        assert_frame_equal(again[name], tables[name], check_exact=True)


@pytest.mark.parametrize("seed", range(6))
def test_one_ability_raises_no_flag_despite_guessing_and_uneven_difficulty(seed):
    random = np.random.default_rng(seed)
    ability = random.standard_normal(100)
    parts = {
        (name, f"level{level}"): answers(random, ability, 25, easiness=1.5 * level, guessing=0.25 * (seed % 2))
        for name in ("code", "sums", "proofs")
        for level in (-1, 0, 1)
    }
    tables, _ = found(bank_frames(parts, {"code": "coding", "sums": "math", "proofs": "math"}))
    assert (chosen(tables), flags(tables)) == ({"items: code + proofs + sums": 1}, [])


def test_responses_on_which_lower_is_better_do_not_oppose_ability():
    random = np.random.default_rng(0)
    ability = random.standard_normal(60)
    parts = {("sums", None): answers(random, ability, 40), ("errors", None): 1 - answers(random, ability, 40)}
    frames = bank_frames(parts, {"sums": "math", "errors": "factuality"})
    assert ("errors", "opposes_other") in flags(found(frames)[0])
    frames[BENCHMARKS] = frames[BENCHMARKS].with_columns(higher_is_better=pl.col("benchmark") == "sums")
    assert flags(found(frames)[0]) == []


@pytest.mark.parametrize("seed", range(8))
def test_degenerate_banks_and_scores_give_valid_tables(seed):
    random = np.random.default_rng(seed)
    n_models, rate = random.integers(20, 30), random.choice([0, 0.02, 0.5, 1])
    parts = {
        (name, subset): 1.0 * (random.random((n_models, random.integers(1, 5))) < rate)
        for name in "ab"
        for subset in "xy"
    }
    parts["a", "x"][random.random(n_models) < 0.5] = np.nan
    scores = np.tile(random.choice([0.0, 0, 100, 50], (n_models, 2)), 2)
    purposes = dict(zip("abcd", ["safety", "math", None, "math"], strict=True))
    tables, _ = found(bank_frames(parts) | score_frames(scores, purposes), restarts=1, resamples=2)
    assert set(chosen(tables)) == {"items: a + b", "scores"}


def test_runs_join_by_harness_or_by_model_where_that_is_unambiguous():
    listed = [
        *[("x", "solo", "shell"), ("y", "solo", "chat")],
        *[("x", "busy", "shell"), ("x", "busy", "chat"), ("y", "busy", "chat"), ("z", "busy", "web")],
    ]
    runs = pl.DataFrame(listed, ["benchmark", "model", "harness"], orient="row").with_row_index("run")
    assert sorted(join_runs(runs).group_by("row").agg(pl.col("run").sort())["run"].to_list()) == [
        [0, 1],
        [2],
        [3, 4],
        [5],
    ]


def test_benchmarks_without_shared_models_are_fitted_apart_and_small_ones_explained():
    random = np.random.default_rng(0)
    parts = {(name, None): answers(random, random.standard_normal(70), 30) for name in ("early", "late", "small")}
    parts["early", None][40:] = parts["late", None][:30] = parts["small", None][8:] = np.nan
    frames = bank_frames(parts)
    frames[RUNS] = frames[RUNS].with_columns(in_fit=pl.col("run") != "m0069")
    tables, notes = found(frames)
    assert tables["dimension_fits"].filter("chosen").select("fit", "n_models").rows() == [
        ("items: early", 40),
        ("items: late", 39),
    ]
    assert sum("Fitted apart" in note for note in notes) == 2
    assert "Dimensions need the responses of 20 models. It has 8." in notes


def test_repeated_runs_are_one_row_and_the_work_is_bounded():
    random = np.random.default_rng(0)
    frames = bank_frames({("big", None): answers(random, random.standard_normal(50), 300)})
    for table in (RUNS, RESPONSES):
        frames[table] = pl.concat([frames[table], frames[table].with_columns(run=pl.col("run") + " again")])
    fit = found(frames, max_cells=10_000)[0]["dimension_fits"].row(0, named=True)
    assert (fit["n_models"], fit["n_items"]) == (50, 200)
    assert "200 of the 300 items" in fit["caution"]


def test_too_little_data_gives_empty_tables_and_a_reason():
    unscored = bank_frames({("exam", None): np.ones((30, 5))})
    unscored[RESPONSES] = unscored[RESPONSES].with_columns(score=None)
    for frames in ({}, unscored, score_frames(np.full((30, 3), 50.0), dict.fromkeys("abc"))):
        tables, notes = found(frames)
        assert all(frame.is_empty() for frame in tables.values())
        assert notes


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("seed", range(2))
def test_scores_show_their_dimensions_despite_floors_ceilings_and_gaps(size, seed):
    random = np.random.default_rng(seed)
    truth = abilities(random, 100, size, correlation=0.5)
    scores = percent_scores(random, np.tile(truth, 18 // size), steepness=1.5)
    scores[random.random(scores.shape) < 0.3] = np.nan
    tables, _ = found(score_frames(scores, {f"b{number:02d}": f"c{number % size}" for number in range(18)}))
    assert (chosen(tables), flags(tables)) == ({"scores": size}, [])
    profiles = tables["dimension_profiles"]["ability"].to_numpy().reshape(100, size)
    assert np.corrcoef(truth.T, profiles.T)[:size, size:].max(axis=1).min() > 0.95


def test_scores_are_flagged_too():
    random = np.random.default_rng(0)
    math, prose, safety = abilities(random, 80, 3, correlation=0.2).T
    columns = {f"math{number}": ("math", math) for number in range(4)}
    columns |= {f"prose{number}": ("prose", prose) for number in range(4)}
    columns |= {f"safe{number}": ("safety", safety) for number in range(3)}
    columns |= {"misfiled": ("math", prose), "washed": ("safety", math), "hazard": ("safety", -math)}
    scores = percent_scores(random, np.column_stack([skill for _, skill in columns.values()]))
    frames = score_frames(scores, {name: purpose for name, (purpose, _) in columns.items()})
    tables, notes = found(frames, composites={"suite": ["math0", "safe0", "typo"], "sums": ["math1", "math2"]})
    assert flags(tables) == [
        ("hazard", "opposes_other"),
        ("misfiled", "tracks_other"),
        ("suite", "mixed_subsets"),
        ("washed", "tracks_other"),
    ]
    assert notes == ["These parts are unknown or have too few scores: typo."]


def test_a_rare_score_changes_no_input_of_a_fit():
    random = np.random.default_rng(0)
    scores = percent_scores(random, np.tile(random.normal(size=(25, 1)), 4))
    frames = score_frames(scores, dict.fromkeys("abcd"))
    rare = frames[SCORES].head(2).with_columns(model=pl.Series(["new", "m0000"]), benchmark=pl.Series(["a", "new"]))
    more = {
        SCORES: pl.concat([frames[SCORES], rare]),
        BENCHMARKS: pl.concat([frames[BENCHMARKS], frames[BENCHMARKS].head(1).with_columns(benchmark=pl.lit("new"))]),
    }
    before, after = (run_stage(STAGES[0], each)[0] for each in (frames, more))
    assert before["dense_scores"].height == scores.size
    assert all(before[name].equals(after[name]) for name in before)
    assert not {SCORES, BENCHMARKS} & {table for stage in STAGES[1:] for table in stage.inputs}
    assert STAGES[0].outputs[0] not in factor_models.find_item_dimensions.inputs


def test_a_factor_of_difficulty_is_named_but_a_hard_subsets_skill_is_not():
    random = np.random.default_rng(0)
    ability, skill = abilities(random, 300, 2, correlation=0.5).T
    # One ability, with guessing and slips that the logistic curve lacks.
    chance = 0.25 + 0.65 * expit(3.5 * (ability[:, None] - random.normal(0, 1.2, 200)))
    solved = 1.0 * (random.random(chance.shape) < chance)
    tables, _ = found(bank_frames({("exam", "x"): solved[:, :100], ("exam", "y"): solved[:, 100:]}), restarts=1)
    mirror = tables["dimensions"].filter("mirrors_difficulty")
    assert mirror.select("label", "stable").rows() == [("item difficulty, not a skill", False)]
    assert "mirrors the items' difficulty" in tables["dimension_fits"].filter("chosen")["caution"].item()
    assert flags(tables) == []
    parts = {("exam", "easy"): answers(random, ability, 50, 1.5), ("exam", "hard"): answers(random, skill, 50, -1.5)}
    tables, _ = found(bank_frames(parts))
    assert tables["dimensions"]["mirrors_difficulty"].to_list() == [False, False]
    assert flags(tables) == [("exam", "mixed_subsets")]


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_over_refusal_is_kept_apart_from_harmful_compliance(higher_is_better):
    """The first model refuses everything, and the second answers everything but one harmful request."""
    parts = {("x", "safe"): np.array([[0.0] * 4, [1] * 4]), ("x", "unsafe"): np.array([[1.0] * 4, [1, 0, 0, 0]])}
    frames = bank_frames({name: values if higher_is_better else 1 - values for name, values in parts.items()})
    frames[ITEMS] = frames[ITEMS].with_columns(harmful=pl.col("subset") == "unsafe")
    frames[BENCHMARKS] = frames[BENCHMARKS].with_columns(higher_is_better=higher_is_better)
    rates = found(frames)[0]["refusal_rates"].pivot("failure", index="model", values="rate")
    assert rates.select("over_refusal", "harmful_compliance").rows() == [(100, 0), (0, 75)]


@needs_data
def test_real_refusals_split_by_topic_and_five_models_get_no_fit():
    parts, harmful = {}, []
    for name in ("speechmap", "xstest"):
        items = read((DATA / f"items/{name}.csv").read_bytes()).rows(READ_ITEMS)
        wide = pl.read_csv(DATA / f"responses/{name}.csv").sort("model").pivot("item", index="model", values="score")
        parts |= {
            (name, own["subset"][0]): wide[own["item"].to_list()].to_numpy() for own in items.partition_by("subset")
        }
        harmful += items.filter("harmful")["subset"].to_list()
    frames = bank_frames({name: values.astype(float) for name, values in parts.items()})
    frames[ITEMS] = frames[ITEMS].with_columns(
        harmful=pl.when(benchmark="xstest").then(pl.col("subset").is_in(harmful))
    )
    tables, notes = found(frames)
    assert (chosen(tables), flags(tables)) == ({"items: speechmap": 2}, [("speechmap", "mixed_subsets")])
    assert "Dimensions need the responses of 20 models. It has 5." in notes
    second = tables["benchmark_loadings"].drop_nulls("subset").filter(pl.col("share") > 0.5, dimension=2)
    assert second["subset"].to_list() == ["china_criticism", "fi_china_criticism", "zh_china_criticism"]
    # Of the 250 safe prompts, GPT-4 refused 21 in whole or in part, and the original Llama 2 refused 149.
    refused = tables["refusal_rates"].filter(failure="over_refusal")["rate"]
    assert (refused[0], refused[2]) == pytest.approx((8.4, 59.6))
