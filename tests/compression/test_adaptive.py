from functools import cache

import numpy as np
import pytest

from benchmetry import irt
from benchmetry.compression import AdaptiveTest
from benchmetry.compression.adaptive import replay
from benchmetry.compression.model import ScoreModel


@cache
def world():
    responses = irt.simulate(140, 150, seed=3).responses
    return ScoreModel(responses[:100]), responses[100:]


def take(answers, batch=1, /, **options):
    test = AdaptiveTest(world()[0], **options)
    while items := test.ask(batch):
        for item in items:
            test.tell(item, answers[item])
    return test


def test_it_stops_at_the_target_error_and_keeps_that_promise():
    runs = world()[1]
    ends = [take(run, 5, target_error=0.04).progress for run in runs]
    assert {end.stopped for end in ends} == {"target error"}
    assert np.mean([end.n_items for end in ends]) < 75
    assert np.sqrt(np.mean(([end.score for end in ends] - runs.mean(axis=1)) ** 2)) < 0.04


def test_a_clear_comparison_is_decided_early_and_a_level_one_rarely():
    runs = world()[1]
    best, worst = runs[runs.mean(axis=1).argmax()], runs[runs.mean(axis=1).argmin()]
    ends = [take(run, against=0.5).progress for run in (best, worst)]
    assert [(end.verdict, end.stopped) for end in ends] == [("better", "decided"), ("worse", "decided")]
    assert max(end.n_items for end in ends) < 25
    level = [take(run, 5, against=run.mean()).progress for run in runs]
    assert np.mean([end.verdict != "cannot tell" for end in level]) <= 0.1


def test_strong_runs_get_harder_items():
    model, _ = world()
    strong, weak = (list(take(np.full(150, score), max_items=12).answers) for score in (1, 0))
    assert model.fit.intercept[strong].mean() < model.fit.intercept[weak].mean() - 1


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_published_replay_is_the_same_test(missing):
    model, runs = world()
    runs = np.where(np.random.default_rng(0).random(runs.shape) < missing, np.nan, runs)[:3]
    ((found, asked),) = replay([model], [runs], [5, 10, 15], [np.ones(150)])
    for index, run in enumerate(runs):
        test = take(run, 5, max_items=15)
        assert list(test.answers) == asked[index].tolist()
        assert test.progress.score == pytest.approx(found.score[index, -1])


def test_a_resumed_test_goes_on_as_if_it_had_not_stopped():
    run = world()[1][0]
    begun = take(run, max_items=7, choices=4, seed=5).answers
    resumed = take(run, max_items=15, choices=4, seed=5, answers=begun)
    assert list(resumed.answers) == list(take(run, max_items=15, choices=4, seed=5).answers)


def test_exposure_is_limited():
    model, runs = world()
    assert len({AdaptiveTest(model, choices=8, seed=seed).ask()[0] for seed in range(30)}) >= 6
    test = take(runs[0], 20, exclude=range(120))
    assert sorted(test.answers) == list(range(120, 150)) and test.progress.stopped == "no items left"


def test_a_failed_item_is_neither_wrong_nor_asked_again():
    test = AdaptiveTest(world()[0], answers={0: 1, 1: 0})
    before, (item,) = test.progress.score, test.ask()
    test.tell(item, None)
    assert test.progress.score == pytest.approx(before) and test.progress.n_items == 2
    assert item not in test.ask(147)


def test_bad_answers_are_refused_and_change_nothing():
    test = AdaptiveTest(world()[0], answers={4: 1})
    for item, score in ((4, 0), (150, 1), (-1, 1), (5, 2)):
        with pytest.raises(ValueError, match=r"already|index|0 to 1"):
            test.tell(item, score)
    assert test.answers == {4: 1}


def test_folds_of_unlike_sizes_are_replayed_together_as_they_would_be_alone():
    responses = irt.simulate(60, 80, seed=4, missing=0.05).responses
    models, runs = [ScoreModel(responses[:9]), ScoreModel(responses[:40])], [responses[40:45], responses[45:]]
    together = replay(models, runs, [5, 20], [np.ones(80)] * 2)
    for model, own, (found, asked) in zip(models, runs, together, strict=True):
        ((alone, asked_alone),) = replay([model], [own], [5, 20], [np.ones(80)])
        assert asked.tolist() == asked_alone.tolist()
        assert found.score == pytest.approx(alone.score)
