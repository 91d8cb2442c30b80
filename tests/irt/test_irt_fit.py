import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from benchmetry import irt
from benchmetry.errors import TooLittleData
from benchmetry.irt import responses as response_arrays
from benchmetry.stats.ranks import spearman
from support import DATA, needs_data


def probability_error(fit, bank):
    return np.sqrt(np.mean((fit.predict() - bank.items.probability(bank.ability)) ** 2))


def held(estimate, error, truth):
    return np.mean(np.abs(estimate - truth) <= 1.96 * error)


@needs_data
@pytest.mark.parametrize("model", ["1pl", "2pl"])
@pytest.mark.parametrize("name", ["LSAT6", "LSAT7"])
def test_estimates_and_errors_match_r_mirt(name, model):
    patterns = pl.read_csv(DATA / f"reference/{name.lower()}_patterns.csv").to_numpy()
    published = pl.read_csv(DATA / "reference/lsat_item_estimates.csv", null_values="NA")
    want = published.filter(data=name, model=model.upper())
    fit = irt.fit(np.repeat(patterns[:, :5], patterns[:, 5], axis=0), model, prior=False)
    found = np.c_[fit.discrimination, fit.discrimination_se, fit.intercept, fit.intercept_se]
    assert fit.converged
    assert found == pytest.approx(want["a", "se_a", "d", "se_d"].to_numpy(), abs=0.003)
    assert fit.difficulty_se == pytest.approx(want["se_b"].to_numpy(), rel=0.01)


@pytest.mark.parametrize("floor", [0.0, 0.2])
def test_plain_fit_with_missing_cells_is_the_maximum_that_an_optimiser_finds(floor):
    y = irt.simulate(600, 6, guessing=floor, difficulty_sd=0.5, slope_spread=0.1, missing=0.15, seed=4).responses
    nodes, weights = np.polynomial.hermite_e.hermegauss(41)

    def loss(values):
        p = (floor + (1 - floor) * expit(nodes[:, None] * values[:6] + values[6:])).clip(1e-12, 1 - 1e-12)
        return -logsumexp((y == 1) @ np.log(p).T + (y == 0) @ np.log1p(-p).T, b=weights, axis=1).sum()

    fit = irt.fit(y, "3pl", guessing=floor, prior=False) if floor else irt.fit(y, prior=False)
    best = minimize(loss, np.r_[np.ones(6), np.zeros(6)]).x
    assert np.r_[fit.discrimination, fit.intercept] == pytest.approx(best, abs=0.02)


def test_thousands_of_items_give_distinct_abilities_with_honest_errors():
    bank = irt.simulate(150, 4000, seed=1)
    fit = irt.fit(bank.responses)
    assert len(np.unique(fit.ability.round(4))) > 145
    assert 0.9 <= held(fit.ability, fit.ability_se, bank.ability) <= 0.99
    assert held(fit.difficulty, fit.difficulty_se, bank.items.difficulty) > 0.92
    truth = bank.items.probability(bank.ability)
    unavoidable = np.sqrt(np.mean(truth * (1 - truth)) * 2 / 150)
    assert probability_error(fit, bank) < 1.05 * unavoidable, "the error is that of two parameters from 150 responses"


def test_item_intervals_hold_when_the_prior_has_the_right_form():
    random = np.random.default_rng(0)
    ability = irt.simulate(100, 1).ability
    slope, intercept = random.normal(1.2, 0.5, 1500), random.normal(0, 1.3, 1500)
    fit = irt.fit(random.random((100, 1500)) < expit(ability[:, None] * slope + intercept))
    assert 0.93 <= held(fit.discrimination, fit.discrimination_se, slope) <= 0.97
    assert 0.93 <= held(fit.intercept, fit.intercept_se, intercept) <= 0.97


def test_learned_priors_beat_plain_likelihood_with_few_models():
    bank = irt.simulate(20, 400, seed=2)
    plain = probability_error(irt.fit(bank.responses, prior=False), bank)
    assert probability_error(irt.fit(bank.responses), bank) < 0.85 * plain


def test_a_learned_ability_distribution_helps_when_it_is_not_normal():
    bank = irt.simulate(1000, 15, shape="bimodal", seed=3)
    learned, normal = (irt.fit(bank.responses, normal_ability=normal).ability for normal in (False, True))
    assert np.mean((learned - bank.ability) ** 2) < 0.9 * np.mean((normal - bank.ability) ** 2)


def test_reversed_items_get_negative_slopes_and_the_scale_follows_accuracy():
    bank = irt.simulate(150, 200, difficulty_sd=0.5, seed=5)
    y = bank.responses.copy()
    y[:, :10] = 1 - y[:, :10]
    fit = irt.fit(y)
    assert (fit.discrimination[:10] < 0).all()
    assert (fit.discrimination[10:] > 0).all()
    assert spearman(irt.fit(1 - y).ability, fit.ability) < -0.999


def test_the_1pl_learns_one_slope():
    fit = irt.fit(irt.simulate(100, 300, slope_spread=0, seed=6).responses, "1pl")
    assert np.ptp(fit.discrimination) < 1e-3
    assert abs(fit.discrimination[0] - 1.2) < 3 * fit.discrimination_se[0] < 0.1


@pytest.mark.parametrize("floor", [0.0, 0.25])
def test_estimated_guessing_finds_the_floor_with_few_models(floor):
    fit = irt.fit(irt.simulate(60, 1000, guessing=floor, seed=7).responses, "3pl")
    assert fit.converged
    assert fit.guessing.mean() == pytest.approx(floor, abs=0.06)
    assert (fit.guessing_se > 0).all()


def test_fixed_guessing_restores_the_slopes_that_the_2pl_flattens():
    bank = irt.simulate(150, 400, guessing=0.25, seed=8)
    fixed, plain = irt.fit(bank.responses, "3pl", guessing=0.25), irt.fit(bank.responses)
    assert set(fixed.guessing) == {0.25}
    assert not fixed.guessing_se.any()
    assert fixed.discrimination.mean() == pytest.approx(bank.items.discrimination.mean(), rel=0.12)
    assert probability_error(fixed, bank) < probability_error(plain, bank)


def test_independent_trials_narrow_the_errors_and_identical_ones_do_not():
    bank = irt.simulate(80, 150, trials=5, seed=9)
    once = irt.simulate(80, 150, seed=9).responses
    independent, identical, single = irt.fit(bank.responses, trials=5), irt.fit(once, trials=5), irt.fit(once)
    assert independent.repeat_correlation < 0.03
    assert identical.repeat_correlation > 0.93
    assert single.repeat_correlation is None
    assert np.median(independent.ability_se / single.ability_se) == pytest.approx(5**-0.5, abs=0.05)
    assert np.median(identical.ability_se / single.ability_se) == pytest.approx(1, abs=0.05)


def test_partial_credit_has_errors_that_match_its_smaller_noise():
    bank = irt.simulate(200, 100, seed=10)
    p = bank.items.probability(bank.ability)
    fit = irt.fit(np.random.default_rng(0).beta(6 * p, 6 * (1 - p)))
    assert np.std((fit.ability - bank.ability) / fit.ability_se) == pytest.approx(1, abs=0.15)


def test_missing_is_not_wrong():
    bank = irt.simulate(60, 600, seed=11)
    y = bank.responses.copy()
    y[0, bank.items.difficulty < 0] = np.nan
    fit = irt.fit(y)
    assert abs(fit.ability[0] - bank.ability[0]) < 3 * fit.ability_se[0]
    assert irt.fit(np.ma.masked_invalid(y)).ability == pytest.approx(fit.ability)


def test_order_and_precision_do_not_matter(monkeypatch):
    y = irt.simulate(40, 300, missing=0.1, seed=12).responses
    fit = irt.fit(y)
    assert irt.fit(y[::-1, ::-1]).ability[::-1] == pytest.approx(fit.ability, abs=1e-6)
    monkeypatch.setattr(response_arrays, "SINGLE_PRECISION_CELLS", 0)
    assert irt.fit(y).ability == pytest.approx(fit.ability, abs=1e-3)


@pytest.mark.parametrize("prior", [True, False])
def test_empty_and_uniform_rows_and_columns_stay_finite_and_are_reported(prior):
    y = irt.simulate(30, 60, seed=13).responses
    y[0], y[:, 0], y[:, 1], y[:, 2] = 1, 1, 0, np.nan
    y[1] = np.nan
    fit = irt.fit(y, prior=prior)
    assert np.isfinite([getattr(fit.items, name) for name in fit.items.to_frame().columns]).all()
    assert fit.ability_se[1] == pytest.approx(1, abs=0.1)
    assert fit.predict()[2:, 0].min() > 0.7 > 0.3 > fit.predict()[2:, 1].max()
    for words in ("1 model without any response", "1 item without any response", "solved by all or by none"):
        assert words in str(fit)


def test_stopping_early_is_reported():
    fit = irt.fit(irt.simulate(30, 60).responses, max_iterations=2)
    assert not fit.converged
    assert "still moving after 2 iterations" in fit.warnings[0]


@pytest.mark.parametrize("seed", range(24))
def test_degenerate_banks_give_finite_fits(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([2, 3, 8, 30]), random.choice([2, 6, 60])
    y = [
        random.random(shape) < 0.5,
        random.normal(size=(shape[0], 1)) > random.normal(size=shape[1]),
        np.zeros(shape),
        random.random(shape),
    ][seed % 4]
    fit = irt.fit(y, ["1pl", "2pl", "3pl"][seed % 3], prior=seed % 5 > 0, max_iterations=40)
    assert np.isfinite([fit.ability, fit.ability_se]).all()
    assert np.abs(fit.discrimination).max() <= 20.01
    assert 0 <= fit.reliability <= 1


@needs_data
def test_real_items_that_are_almost_steps_converge():
    y = pl.read_csv(DATA / "responses/metabench_arc.csv").drop("model").to_numpy()[::8]
    fit = irt.fit(y)
    assert fit.converged
    assert fit.discrimination.max() > 8
    assert spearman(fit.ability, y.mean(axis=1)) > 0.98


GOOD = np.eye(3)


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        ([1, 0, 1], {}, r"models x items array, not one of shape \(3,\)"),
        ([[1, 0], [1]], {}, "rectangular array of numbers"),
        ([["yes", "no"], ["no", "no"]], {}, "rectangular array of numbers"),
        ([[1, 0], [85, 1]], {}, r"responses\[1, 0\] is 85"),
        ([[1, -1], [0, 1]], {}, "NaN for missing"),
        ([[1, np.inf], [0, 1]], {}, r"responses\[0, 1\] is inf"),
        (GOOD, {"model": "4pl"}, "one of 1pl, 2pl, 3pl"),
        (GOOD, {"trials": np.ones((2, 2))}, r"trials has shape \(2, 2\)"),
        (GOOD, {"trials": -1}, r"trials\[0, 0\] is -1"),
        (GOOD, {"guessing": 0.25}, "belongs to the 3pl"),
        (GOOD, {"model": "3pl", "guessing": 25}, "below 1"),
        (GOOD, {"max_iterations": 0}, "at least 1"),
    ],
)
def test_bad_arguments_are_named(responses, options, message):
    with pytest.raises(ValueError, match=message):
        irt.fit(responses, **options)


@pytest.mark.parametrize("responses", [np.zeros((0, 4)), np.ones((1, 9)), np.ones((9, 1)), np.full((4, 4), np.nan)])
def test_too_little_data(responses):
    with pytest.raises(TooLittleData, match="at least 2 models on at least 2 items"):
        irt.fit(responses)
