import json
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from benchmetry import irt
from benchmetry.compression import Subset, select, selection
from benchmetry.compression.factors import similarity_factors
from benchmetry.compression.model import ScoreModel
from benchmetry.compression.prediction import Linearised, predict
from benchmetry.compression.uncertainty import Uncertainty
from benchmetry.errors import TooLittleData
from support import DATA, needs_data


@cache
def world():
    responses = irt.simulate(400, 200, seed=1).responses
    return responses[:100], responses[100:]


def error(subset, runs):
    return np.abs(subset.predict(runs[:, subset.items]) - runs.mean(axis=1)).mean()


@needs_data
def test_97_of_swebench_verified_ranks_unseen_models():
    lines = (DATA / "mirror/swebench-verified-items/responses.jsonl").read_text().splitlines()
    rows = [json.loads(line)["responses"] for line in lines]
    scores = np.array([[row[item] for item in sorted(rows[0])] for row in rows], float)
    truth, predictions = scores.mean(axis=1), []
    for seed in range(3):
        fold, predicted = np.random.default_rng(seed).permutation(len(scores)) % 5, np.empty(len(scores))
        for held in fold == np.arange(5)[:, None]:
            subset = select(scores[~held], 97, for_models="known")
            predicted[held] = subset.predict(scores[held][:, subset.items])
        predictions.append(predicted)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(scores.shape[1]), (200, 1)), axis=1)
    as_many, twice_as_many = (scores[:, orders[:, :size]].mean(axis=2).T for size in (97, 2 * 97))
    ours, plain = (np.mean([1 - spearmanr(each, truth)[0] for each in rows]) for rows in (predictions, as_many))
    assert ours < 0.8 * plain, "the ranks are clearly nearer the true ones than those from as many random tasks"
    ours, plain = (np.abs(rows - truth).mean() for rows in (np.array(predictions), twice_as_many))
    assert ours < plain, "the scores are nearer than those from twice as many random tasks"


def test_stepwise_conditioning_equals_the_dense_formula():
    rng = np.random.default_rng(0)
    loadings, spread, slope = rng.normal(size=(12, 3)), rng.uniform(0.2, 0.5, 12), rng.normal(size=12)
    sums = np.array([[spread @ slope]]), (spread @ loadings)[None, None], np.array([[spread @ spread]])
    local = Linearised(spread[None, None], slope[None, None], np.zeros((1, 1, 12)), *sums)
    uncertainty = Uncertainty([loadings], [1], 3)
    uncertainty.linearise([local])
    covariance = np.outer(spread, spread) * (np.outer(slope, slope) + loadings @ loadings.T + np.eye(12))

    def left(items):
        with_total = covariance[items].sum(axis=1)
        return np.sqrt(covariance.sum() - with_total @ np.linalg.solve(covariance[np.ix_(items, items)], with_total))

    for item in (3, 7, 0):
        uncertainty.add(np.array([item]))
    expected = [1 - left([3, 7, 0, item]) / left([3, 7, 0]) for item in (1, 5, 11)]
    assert uncertainty.gains()[0, [1, 5, 11]] == pytest.approx(expected)


@pytest.mark.parametrize(("for_models", "share"), [("known", 0.8), ("next", 0.85)])
def test_the_subset_beats_the_mean_of_random_items_and_its_intervals_hold(for_models, share):
    draws, ratios = np.random.default_rng(0).permuted(np.tile(np.arange(200), (10, 1)), axis=1)[:, :30], []
    for seed in range(1, 5):
        known, new = np.split(irt.simulate(400, 200, seed=seed).responses, [100])
        subset, truth = select(known, 30, for_models=for_models), new.mean(axis=1)
        ratios.append(error(subset, new) / np.abs(new[:, draws].mean(axis=2) - truth[:, None]).mean())
        found = subset.estimate(new[:, subset.items])
        assert 0.88 <= ((found.lo <= truth) & (truth <= found.hi)).mean() <= 0.99
    assert np.mean(ratios) < share and max(ratios) < 1


def test_items_that_leave_a_kind_out_get_a_wider_interval():
    known, new = world()
    model = ScoreModel(np.c_[known, np.zeros((100, 200))])
    answers, fair = np.c_[new, np.zeros((300, 200))], np.arange(0, 400, 10)
    narrow, wide = (Subset(items, model).estimate(answers[:, items]).stderr.mean() for items in (fair, fair // 2))
    assert wide > 1.2 * narrow


def test_neighbours_help_where_families_of_runs_leave_the_curves():
    rng = np.random.default_rng(0)
    families = rng.random((12, 200)) < rng.uniform(0.3, 0.7, (12, 1))
    known, new = np.split((families[rng.integers(12, size=200)] ^ (rng.random((200, 200)) < 0.05)).astype(float), 2)
    subset = select(known, 20, for_models="known")
    curves = predict(subset._model, subset._model.panel(subset.items), new[:, subset.items]).score
    assert error(subset, new) < 0.97 * np.abs(curves - new.mean(axis=1)).mean()


def test_each_subset_is_a_prefix_of_the_next_whatever_the_row_order():
    known, _ = world()
    assert select(known, 40).items[:15].tolist() == select(known[::-1], 15).items.tolist()


@pytest.mark.parametrize("for_models", ["next", "known"])
def test_all_the_items_give_the_exact_score(for_models):
    known, new = world()
    subset = select(known[:, :25], 25, for_models=for_models)
    found = subset.estimate(new[:, subset.items])
    for values in (found.score, found.lo, found.hi):
        assert values == pytest.approx(new[:, :25].mean(axis=1))


@pytest.mark.parametrize("for_models", ["next", "known"])
def test_missing_answers_widen_the_interval_and_are_not_wrong(for_models):
    known, new = world()
    subset = select(known, 40, for_models=for_models)
    whole = new[:, subset.items]
    part = np.where(np.random.default_rng(0).random(whole.shape) < 0.5, np.nan, whole)
    full, partial = subset.estimate(whole), subset.estimate(part)
    assert abs((partial.score - full.score).mean()) < 0.01
    assert partial.stderr.mean() > 1.2 * full.stderr.mean()
    assert partial.score[3] == pytest.approx(subset.predict(part[3]))
    assert np.isnan(subset.predict(np.full(40, np.nan)))


def test_gaps_in_the_known_runs_are_tolerated_and_rare_items_avoided():
    known, new = world()
    gappy = np.where(np.random.default_rng(0).random(known.shape) < 0.2, np.nan, known)
    gappy[3:, :20] = gappy[:, 20] = gappy[5] = np.nan
    subset = select(gappy, 30)
    assert subset.items.min() > 20, "items 0 to 20 have three results or none"
    assert error(subset, new) < 1.3 * error(select(known, 30), new)


def test_costs_buy_more_accuracy_for_the_same_money():
    known, new = world()
    costs = np.random.default_rng(0).choice([1.0, 10.0], 200)
    plain = select(known, 12)
    order = select(known, 100, costs=costs).items
    thrifty = select(known, int((costs[order].cumsum() <= costs[plain.items].sum()).sum()), costs=costs)
    assert error(thrifty, new) < 0.8 * error(plain, new)


def test_a_copy_of_a_chosen_item_is_passed_over():
    known, _ = world()
    items = select(np.tile(known[:, :60], 2), 20).items
    assert len(set(items % 60)) >= 19, "at most one of the 20 repeats another"


def test_a_run_far_beyond_six_alike_fine_tunes_is_predicted_to_be():
    rng = np.random.default_rng(0)
    subset = select(rng.random((6, 300)) < rng.beta(2, 3, 300), 60)
    assert subset.predict(np.ones(60)) > 0.75 and subset.predict(np.zeros(60)) < 0.15


def test_a_large_bank_is_searched_through_a_pool_and_ordered_in_full(monkeypatch):
    known, new = world()
    whole = error(select(known, 20), new)
    monkeypatch.setattr(selection, "MOST_CANDIDATES", 60)
    assert error(select(known, 20), new) < 1.15 * whole
    wide = ScoreModel(irt.simulate(12, 1200, seed=2).responses)
    assert sorted(selection.full_order(wide, 50, None)) == list(range(1200))


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_degenerate_banks_give_finite_answers(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 9), rng.integers(3, 9)
    scores = [np.zeros(shape), np.ones(shape), rng.random(shape), rng.random(shape).round()][seed % 4]
    subset = select(scores, 2, for_models="known" if seed > 7 else "next")
    found = subset.estimate([[0, 0], [1, 0.5], [1, 1]])
    assert (found.lo >= 0).all() and (found.lo <= found.score).all() and (found.score <= found.hi).all()
    assert (found.hi <= 1).all() and len(set(subset.items)) == 2


def test_bad_arguments_are_refused():
    known, _ = world()
    for k in (0, 201, 2.5):
        with pytest.raises(ValueError, match="k must be"):
            select(known, k)
    with pytest.raises(ValueError, match="from 0 to 1"):
        select(100 * known, 5)
    with pytest.raises(ValueError, match="costs"):
        select(known, 5, costs=-np.ones(200))
    with pytest.raises(ValueError, match="5 items"):
        select(known, 5).predict(known)
    with pytest.raises(TooLittleData, match="4 runs"):
        select(known[:4], 5)


def test_masked_answers_are_missing_and_no_runs_give_no_scores():
    subset = select(world()[0], 3)
    assert subset.predict(np.ma.masked_array([1, 1, 0], [0, 0, 1])) == subset.predict([1, 1, np.nan])
    assert subset.predict(np.zeros((0, 3))).shape == (0,)


def test_the_next_subset_holds_where_stronger_runs_leave_the_curves():
    """A third of the items are beyond the known runs, and the new ones have learnt just those."""
    errors, held = {"next": [], "known": []}, []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        known, new = (irt.simulate(90, 200, seed=seed).responses[rows] for rows in (slice(60), slice(60, None)))
        known, new = np.c_[known, np.zeros((60, 100))], np.c_[new, rng.random((30, 100)) < 0.7]
        for whom, found in errors.items():
            subset = select(known, 50, for_models=whom)
            found.append(error(subset, new))
            if whom == "next":
                guess = subset.estimate(new[:, subset.items])
                held.append((guess.lo <= new.mean(axis=1)) & (new.mean(axis=1) <= guess.hi))
    assert np.mean(errors["next"]) < 0.5 * np.mean(errors["known"]) and np.mean(held) > 0.7
    with pytest.raises(ValueError, match="for_models"):
        select(known, 5, for_models="new")


def test_the_similarity_factors_reproduce_their_kernel():
    scores = world()[0][:, :40]
    distances = cdist(scores.T, scores.T, "sqeuclidean")
    factors = similarity_factors(scores, 40)
    assert factors @ factors.T == pytest.approx(np.exp(-distances / distances.mean()), abs=1e-5)
