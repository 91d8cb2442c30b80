import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pydantic import ValidationError
from scipy import stats
from scipy.special import expit

from benchmetry.calibration.fit import Fitting, Options
from benchmetry.calibration.inputs import checked_matrix
from benchmetry.errors import TooLittleData
from benchmetry.irt.overall import fitting
from benchmetry.irt.overall.fitting import fit_matrix
from benchmetry.irt.overall.matrix import SparseScores
from benchmetry.irt.overall.results import Population, fit_overall
from benchmetry.settings.overall import OverallSettings
from support.scales import benchmark_frame, long_frame, model_names
from support.score_worlds import run_score_stages

NAMES = [f"b{number:02d}" for number in range(18)]
CAPABILITIES = dict(zip(NAMES, ["code", "math", "prose"] * 6, strict=True))


class World:
    """b00 has slope 1 and difficulty 0 and every model takes it, so the truth is on the anchored scale."""

    def __init__(self, seed, n_models=120, filled=0.35):
        random = np.random.default_rng(seed)
        self.ability = random.normal(0.3, 1.1, n_models)
        self.skill = self.ability[:, None] + random.normal(0, 0.3, (n_models, 3))
        self.slope, self.difficulty = random.uniform(0.6, 2, 18), random.uniform(-1.5, 2, 18)
        self.slope[0], self.difficulty[0] = 1, 0
        self.share = expit(self.slope * (np.tile(self.skill, 6) - self.difficulty))
        self.full = random.binomial(150, self.share) / 1.5
        self.seen = random.random(self.full.shape) < filled
        self.seen[:, 0] = True
        self.scores = np.where(self.seen, self.full, np.nan)


def cells(values, names=NAMES):
    return long_frame(values, "benchmark", names).with_columns(unit=pl.lit("percent"))


def ranked(scores, benchmarks=None, models=None, **settings):
    return run_score_stages(
        scores, models, benchmark_frame(CAPABILITIES) if benchmarks is None else benchmarks, **settings
    )


def fitted(scores, **options):
    return ranked(scores, **options)[0]


def with_estimates(scores, values, half_width, **settings):
    """The overall board, with made-up estimates in place of the real ones."""
    estimates = cells(values).with_columns(lo=pl.col("score") - half_width, hi=pl.col("score") + half_width)
    benchmarks = benchmark_frame(CAPABILITIES)
    scale = fit_matrix(SparseScores.of(scores, benchmarks)).scale
    return fit_overall(Population(scores, estimates, scale), benchmarks, **settings).abilities


def changed(benchmark, **values):
    return benchmark_frame(CAPABILITIES).with_columns(
        pl.when(pl.col("benchmark") == benchmark).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in values.items()
    )


def inside(frame, truth, lo="lo", hi="hi"):
    return np.mean((frame[lo].to_numpy() <= truth) & (truth <= frame[hi].to_numpy()))


def test_planted_truth_comes_back_and_intervals_hold():
    covered = []
    for seed in range(6):
        world = World(seed)
        tables = fitted(cells(world.scores), min_scores=1)
        models, skills, curves = (
            tables[name] for name in ("overall_abilities", "capability_abilities", "benchmark_parameters")
        )
        assert np.corrcoef(models["ability"], world.ability)[0, 1] > 0.97
        assert np.median(abs(curves["difficulty"].to_numpy() - world.difficulty)) < 0.12
        assert np.median(abs(curves["discrimination"].to_numpy() / world.slope - 1)) < 0.1
        row = skills["model"].str.slice(1).cast(int).to_numpy()
        covered.append(
            [
                inside(models, world.ability),
                inside(models, stats.rankdata(-world.ability), "rank_lo", "rank_hi"),
                inside(skills, world.skill[row, skills["capability"].rank("dense").to_numpy() - 1]),
                (abs(curves["difficulty"] - world.difficulty) <= 1.645 * curves["difficulty_se"])[1:].mean(),
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.9] * 4, abs=0.05)


def test_few_scores_give_wide_intervals_and_a_caution():
    models = fitted(cells(World(0, filled=0.2).scores))["overall_abilities"].with_columns(
        width=pl.col("hi") - pl.col("lo")
    )
    sparse, rich = models.filter(n_measured=1), models.filter(pl.col("n_measured") >= 6)
    assert sparse["width"].min() > 1.3 * rich["width"].median()
    assert set(sparse["caution"]) == {"It rests on only 1 measured score."}
    assert rich["caution"].is_null().all()
    placed = models.drop_nulls("rank")
    assert (placed["n_measured"].min(), sorted(placed["rank"])) == (3, list(range(1, placed.height + 1)))
    place = (placed["ability"].to_numpy() > sparse["ability"].to_numpy()[:, None]).sum(axis=1) + 1
    assert inside(sparse, place, "rank_lo", "rank_hi") == 1


def test_a_project_with_one_benchmark_still_ranks_its_models():
    models = fitted(cells(np.array([[40.0], [70], [55], [55]]), names=["b00"]))["overall_abilities"]
    assert models["rank"].to_list() == [4, 1, 2, 2]


def test_estimates_count_by_their_uncertainty_and_never_narrow_or_touch_the_measured_fit():
    world = World(1)
    guesses = np.where(world.seen, np.nan, 100 * world.share)
    guesses[0] = np.minimum(guesses[0] + 20, 100)
    alone = with_estimates(cells(world.scores), guesses * np.nan, 1)
    shifts = []
    for half_width in (0.1, 90):
        both = with_estimates(cells(world.scores), guesses, half_width)
        assert_frame_equal(
            both.select("ability", "lo", "hi", "rank_lo"), alone.select("ability", "lo", "hi", "rank_lo")
        )
        assert (both["completed_hi"] - both["completed_lo"] >= both["hi"] - both["lo"]).all()
        assert both["n_estimated"].to_list() == (~world.seen).sum(axis=1).tolist()
        shifts.append(both["completed_ability"][0] - both["ability"][0])
    assert shifts[0] > 3 * shifts[1] > 0
    ignored = with_estimates(cells(world.scores), guesses, 1, estimate_weight=0)
    assert ignored["completed_ability"].to_numpy() == pytest.approx(ignored["ability"].to_numpy(), abs=0.01)


@pytest.mark.parametrize("settings", [{}, {"anchor_models": {"m0003": 100, "m0000": 150}}])
def test_the_scale_holds_when_many_abler_models_arrive(settings):
    world = World(2, n_models=200, filled=0.5)
    order = np.argsort(world.ability)
    scores = world.scores[np.r_[order[110], order[:110], order[111:]]]
    early, late = (fitted(cells(part), **settings)["overall_abilities"][:120] for part in (scores[:120], scores))
    assert (late["ability"] - early["ability"]).abs().median() < 0.1 * early["ability"].std()


def test_the_anchor_is_published_and_a_useless_one_is_explained():
    scores = cells(World(0).scores)
    tables, _ = ranked(scores, anchor_benchmark="b04")
    assert tables["overall_fit"].select("anchor", "anchor_rule").row(0) == ("b04", "named benchmark")
    assert tables["benchmark_parameters"].select("difficulty", "discrimination").row(4) == pytest.approx((0, 1))

    order = tables["overall_abilities"].drop_nulls("rank").sort("rank")["model"]
    tables, notes = ranked(scores, fitted=tables, anchor_models={order[5]: 150, order[-5]: 130})
    anchored = tables["overall_abilities"].drop_nulls("rank").sort("rank")["ability"]
    assert anchored[[5, -5]].to_list() == pytest.approx([150, 130])
    assert "anchor" not in notes

    for settings, cause in [
        ({"anchor_benchmark": "typo"}, "typo does not anchor"),
        ({"anchor_models": {"typo": 1, "m0000": 2}}, "has no typo"),
        ({"anchor_models": {order[0]: 1, order[-1]: 2}}, "do not clearly rise"),
    ]:
        tables, notes = ranked(scores, fitted=tables, **settings)
        assert tables["overall_fit"].select("anchor", "anchor_rule").row(0) == ("b00", "most measured benchmark")
        assert cause in notes
    with pytest.raises(ValidationError, match="two models"):
        OverallSettings(anchor_models={"only": 1})


def test_an_unlinked_group_gets_no_rank():
    world = World(3, filled=0.8)
    apart = np.zeros(world.full.shape, bool)
    apart[100:, :15] = apart[:100, 15:] = True
    tables, notes = ranked(cells(np.where(apart, np.nan, world.full)))
    main, other = tables["overall_abilities"][:100], tables["overall_abilities"][100:]
    assert sorted(main["rank"]) == list(range(1, 101))
    assert other.select("linked_group", "rank", "completed_rank", "n_estimated").unique().rows() == [(2, None, None, 0)]
    assert (other["hi"] - other["lo"]).min() > 3 * (main["hi"] - main["lo"]).median()
    assert np.corrcoef(other["ability"], world.ability[100:])[0, 1] > 0.9
    assert "20 models" in notes


def test_a_lower_is_better_score_is_its_mirror_image():
    scores = World(4).scores
    plain = fitted(cells(scores), benchmarks=changed("b01", chance=10.0))
    scores[:, 1] = 100 - scores[:, 1]
    mirrored = fitted(cells(scores), benchmarks=changed("b01", chance=90.0, higher_is_better=False))
    for name in ("overall_abilities", "benchmark_parameters"):
        assert_frame_equal(plain[name], mirrored[name], abs_tol=1e-6)
    undeclared = fitted(cells(scores))["benchmark_parameters"].row(1, named=True)
    assert (undeclared["discrimination"] < 0, undeclared["caution"]) == (True, "Abler models do worse.")


@pytest.mark.parametrize("rating", [lambda skill: 1200 + 90 * skill, lambda skill: np.exp(2 * skill)])
def test_a_rating_alone_places_a_model(rating):
    world = World(5)
    world.scores[:, 1] = rating(world.skill[:, 1])
    world.scores[:20, [0, *range(2, 18)]] = np.nan
    tables = fitted(cells(world.scores), benchmarks=changed("b01", unit="rating"))
    error = tables["overall_abilities"]["ability"][:20] - world.ability[:20]
    assert error.abs().mean() < 0.35
    assert tables["benchmark_parameters"].select("difficulty", "saturation").row(1) == (None, None)


def test_a_chance_floor_is_no_part_of_the_curve():
    world = World(6, filled=0.8)
    world.scores[:, 1] = 25 + 75 * expit(2 * (world.skill[:, 1] - 1))
    curve = fitted(cells(world.scores), benchmarks=changed("b01", chance=25.0))["benchmark_parameters"].row(
        1, named=True
    )
    assert (curve["difficulty"], curve["discrimination"]) == pytest.approx((1, 2), abs=0.15)
    assert (curve["informative_lo"], curve["informative_hi"]) == pytest.approx((-0.1, 2.1), abs=0.2)
    assert curve["saturation"] == pytest.approx(expit(2 * (np.sort(world.ability)[-5:] - 1)).mean(), abs=0.04)


def test_one_wild_score_hardly_moves_a_model():
    world = World(7, filled=0.8)
    best = int(np.argmax(world.ability))
    before = fitted(cells(world.scores))["overall_abilities"]["ability"][best]
    world.scores[best, 5] = 0
    assert fitted(cells(world.scores))["overall_abilities"]["ability"][best] == pytest.approx(before, abs=0.15)


def test_the_published_index_is_only_compared_and_row_order_is_irrelevant():
    world = World(8)
    scores = cells(world.scores)
    index = pl.DataFrame({"model": model_names(50), "published_index": world.ability[:50]})
    plain, compared = fitted(scores, min_scores=1), fitted(scores.reverse(), models=index, min_scores=1)
    assert_frame_equal(plain["overall_abilities"], compared["overall_abilities"], check_exact=True)
    expected = stats.spearmanr(plain["overall_abilities"]["ability"][:50], world.ability[:50]).statistic
    found = compared["overall_fit"].filter(fit="measured").select("index_n_models", "index_spearman").row()
    assert found == pytest.approx((50, expected))


@pytest.mark.parametrize("seed", range(25))
def test_tiny_and_degenerate_matrices_give_valid_tables(seed):
    random = np.random.default_rng(seed)
    scores = random.choice([0, 0, 50, 100, 100, 37.5, np.nan], (random.integers(2, 8), random.integers(1, 5)))
    scores[:2, 0] = random.choice([0, 60, 100], 2)
    benchmarks = (
        changed("b01", unit="rating", higher_is_better=bool(seed % 2)) if seed % 3 else changed("b00", chance=100.0)
    )
    tables = fitted(cells(scores, names=NAMES[: scores.shape[1]]), benchmarks=benchmarks)
    assert tables["overall_abilities"].height == (~np.isnan(scores)).any(axis=1).sum()


def test_one_model_cannot_be_compared():
    with pytest.raises(TooLittleData, match="two models"):
        fitted(cells(np.full((1, 18), 50.0)))


def test_with_one_benchmark_no_prior_overturns_the_scores():
    scores = np.random.default_rng(0).uniform(15, 80, (40, 1))
    names = model_names(40)
    models = pl.DataFrame({"model": names, "canonical": names[:20] * 2, "effort_level": [2.0] * 20 + [5.0] * 20})
    tables = fitted(cells(scores, names=["b00"]), models=models)
    assert stats.spearmanr(tables["overall_abilities"]["ability"], scores).statistic == pytest.approx(1)
    assert tables["overall_fit"]["anchor"][0] == "b00"


def test_erratic_models_are_named_and_leave_the_order_alone():
    world = World(9)
    junk = np.random.default_rng(0).uniform(5, 95, (60, 18))
    junk[:, 6:] = np.nan
    before, after = (fitted(cells(each))["overall_abilities"] for each in (world.scores, np.r_[world.scores, junk]))
    assert stats.spearmanr(before["ability"], after["ability"][:120]).statistic > 0.995
    erratic = after["caution"].str.contains("contradict").fill_null(False)
    assert erratic[120:].mean() > 0.8 and not erratic[:120].any()


def test_a_fit_that_does_not_settle_fails_its_check(monkeypatch):
    monkeypatch.setattr(fitting, "_MAX_STEPS", 3)
    with pytest.raises(AssertionError, match="converged"):
        fitted(cells(World(0).scores))


def test_the_agents_board_counts_the_agentic_benchmarks_of_other_capabilities():
    benchmarks = changed("b02", capability="agents").with_columns(agentic=pl.col("benchmark").is_in(["b00", "b02"]))
    boards = fitted(cells(World(0).scores), benchmarks=benchmarks)["capability_abilities"]
    assert boards.filter(capability="agents").height == boards.filter(capability="code").height == 120


@pytest.mark.parametrize("seed", range(12))
def test_the_fit_settles_where_the_benchmarks_share_no_ability(seed):
    random = np.random.default_rng(seed)
    logits = random.normal(0, random.choice([1, 3]), (random.choice([3, 8, 60]), random.choice([2, 6, 18])))
    scores = cells((100 * expit(logits)).round(), NAMES[: logits.shape[1]])
    assert Fitting(checked_matrix(scores, None, None), Options()).scale.converged


@pytest.mark.parametrize("n_models", [4, 14, 40])
@pytest.mark.parametrize("n_benchmarks", [1, 3])
@pytest.mark.parametrize("spread", [1, 8])
def test_models_that_lie_close_together_keep_their_measured_order(n_models, n_benchmarks, spread):
    level = np.random.default_rng(n_models).permutation(np.linspace(-spread, spread, n_models))
    scores = cells(80 + level[:, None] - 3 * np.arange(n_benchmarks), NAMES[:n_benchmarks])
    ability = Fitting(checked_matrix(scores, None, None), Options()).placed.parameters.ability
    assert (ability.argsort() == level.argsort()).all()
