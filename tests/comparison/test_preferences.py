import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from benchmetry.comparison import bradley_terry
from benchmetry.errors import TooLittleData
from support import DATA, needs_data

ELO = 400 / np.log(10)
TRUTH = np.linspace(1, -1, 8)


def votes_of(*rows):
    return pl.DataFrame(list(rows), schema=["model_a", "model_b", "winner"], orient="row")


def simulated(seed, n=1500, tie_weight=0.0, taste=0.0, slopes=(1.0,)):
    rng = np.random.default_rng(seed)
    a, voter, prompt = rng.integers(8, size=n), rng.integers(25, size=n), rng.integers(len(slopes), size=n)
    b = (a + rng.integers(1, 8, size=n)) % 8
    liking = TRUTH + taste * rng.normal(size=(25, 8))
    gap = np.array(slopes)[prompt] * (liking[voter, a] - liking[voter, b])
    tied = rng.random(n) < tie_weight / (tie_weight + 2 * np.cosh(gap / 2))
    winner = np.where(tied, "tie", np.where(rng.random(n) < expit(gap), "a", "b"))
    return pl.DataFrame({"model_a": a, "model_b": b, "winner": winner, "voter": voter, "prompt": prompt})


def by_model(votes, **options):
    return bradley_terry(votes, **options).ratings.sort("model")


@needs_data
def test_llmfao_reproduces_evalica():
    votes = pl.read_csv(DATA / "battles/llmfao.csv").rename({"left": "model_a", "right": "model_b", "worker": "voter"})
    found = bradley_terry(votes.with_columns(pl.col("winner").replace({"left": "a", "right": "b"})))
    both = found.ratings.join(pl.read_csv(DATA / "reference/llmfao_bradley_terry.csv"), on="model")
    assert both.height == pl.concat([votes["model_a"], votes["model_b"]]).n_unique(), "every model is rated"
    assert np.ptp(both["rating"].to_numpy() / ELO - np.log(both["strength"].to_numpy())) < 1e-4
    assert found.summary.select("n_votes", "n_prompts", "n_voters").row(0) == (
        votes.height,
        votes["prompt"].n_unique(),
        votes["voter"].n_unique(),
    )


def test_two_models_have_the_closed_form():
    found = by_model(votes_of(*[("x", "y", "a")] * 8, *[("y", "x", "tie")] * 2))
    assert found["rating"][0] - found["rating"][1] == pytest.approx(400 * np.log10(9))
    assert found.select("wins", "ties", "losses", "n_voters", "caveat").row(0) == (8, 2, 0, None, None)


def test_davidson_recovers_what_half_wins_shrink():
    votes = simulated(0, n=40_000, tie_weight=1.5)
    assert by_model(votes, ties="davidson")["rating"].to_numpy() == pytest.approx(1000 + ELO * TRUTH, abs=12)
    assert by_model(votes)["rating"].std() < 0.7 * ELO * TRUTH.std(ddof=1)


def test_intervals_and_rank_ranges_cover_the_truth():
    found = pl.concat([by_model(simulated(seed, tie_weight=0.7), ties="davidson") for seed in range(40)])
    truth, rank = np.tile(1000 + ELO * TRUTH, 40), np.tile(np.arange(1, 9), 40)
    assert 0.87 <= ((found["lo"].to_numpy() <= truth) & (truth <= found["hi"].to_numpy())).mean() <= 0.97
    assert ((found["rank_lo"].to_numpy() <= rank) & (rank <= found["rank_hi"].to_numpy())).mean() >= 0.9
    assert (found["rank_hi"] - found["rank_lo"]).mean() < 4


def test_voters_with_tastes_widen_the_intervals_to_the_real_spread():
    worlds = [simulated(seed, n=4000, taste=1.0) for seed in range(20)]
    fits = [by_model(votes) for votes in worlds]
    spread = np.sqrt(np.var([fit["rating"] for fit in fits], axis=0, ddof=1).mean())
    assert pl.concat(fits)["stderr"].mean() == pytest.approx(spread, rel=0.2)
    assert by_model(worlds[0].drop("voter"))["stderr"].mean() < 0.6 * spread


def test_noisy_and_reversed_prompts_are_found():
    found = bradley_terry(simulated(1, n=8000, slopes=[0.0, -1.0, *[1.0] * 8])).prompts
    noise, backwards, *sound = found["discrimination"]
    assert abs(noise) < 3 * found["discrimination_se"][0]
    assert backwards < -0.7 and min(sound) > 0.9


def test_pure_noise_does_not_discriminate_by_fitting_itself():
    slopes = [bradley_terry(simulated(seed, 3000, slopes=[0.0] * 4)).prompts["discrimination"] for seed in range(15)]
    assert np.mean(slopes) < 0.6


@pytest.mark.parametrize("ties", ["half", "davidson"])
def test_unbeaten_winless_and_unlinked_models_say_so(ties):
    core = [("m", "n", "a"), ("n", "o", "a"), ("o", "m", "a"), ("m", "o", "tie")] * 5
    others = [*[("top", "m", "a")] * 4, ("low", "n", "b"), ("far", "off", "a")]
    ratings = {row["model"]: row for row in by_model(votes_of(*core, *others), ties=ties).to_dicts()}
    assert ratings["top"]["rank"] == 1 and ratings["top"]["hi"] is None and "unbeaten" in ratings["top"]["caveat"]
    assert ratings["low"]["rank"] == 5 and ratings["low"]["lo"] is None and "winless" in ratings["low"]["caveat"]
    assert ratings["far"]["rating"] is None and "no chain" in ratings["far"]["caveat"]
    assert ratings["m"]["caveat"] is None


@pytest.mark.parametrize("ties", ["half", "davidson"])
@pytest.mark.parametrize("seed", range(12))
def test_a_handful_of_votes_stays_finite(ties, seed):
    found = by_model(simulated(seed, n=1 + seed, tie_weight=3), ties=ties).drop_nulls("rating")
    assert found["rating"].is_between(-1500, 3500).all() and found["stderr"].is_between(1, 3000).all()
    assert found.select(pl.col("rank").is_between("rank_lo", "rank_hi").all()).item()


def test_row_order_does_not_matter():
    votes = simulated(2, tie_weight=1, slopes=[1.0] * 12)
    first, second = bradley_terry(votes), bradley_terry(votes.sample(fraction=1, shuffle=True, seed=0))
    assert first.ratings.equals(second.ratings) and first.prompts.equals(second.prompts)


def test_bad_votes_are_refused():
    with pytest.raises(ValueError, match="'left'"):
        bradley_terry(votes_of(("x", "y", "left")))
    with pytest.raises(TooLittleData):
        bradley_terry(votes_of(("x", "x", "a")))
