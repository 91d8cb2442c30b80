from functools import cache

import numpy as np
import polars as pl
import pytest

from benchmetry import irt
from benchmetry.compression import evaluate, evaluation
from benchmetry.compression.model import ScoreModel
from benchmetry.compression.quality import SizeSweep, advised_size, quality, smallest_size
from benchmetry.compression.splits import splits
from benchmetry.errors import TooLittleData


@cache
def evaluated():
    return evaluate(irt.simulate(80, 150, seed=4).responses, [10, 30, 60], dates=np.arange(80), target_mae=3)


def test_every_method_is_measured_under_every_protocol():
    rows = evaluated().by_size
    assert rows.select("protocol", "method", "n_items").n_unique() == rows.height == 4 * 4 * 3
    assert dict(rows.select("protocol", "n_models").unique().rows()) == {
        "folds": 80,
        "strongest": 16,
        "newest": 16,
        "far stronger": 23,
    }
    mae = dict(rows.filter(protocol="folds").group_by("method").agg(pl.col("mae").mean()).rows())
    assert mae["adaptive"] < mae["greedy"] < mae["random"]
    assert not evaluated().summary.filter(protocol="folds", method="adaptive")["random_as_good"].item()


def test_pure_noise_looks_good_in_sample_only():
    found = evaluate(np.random.default_rng(0).random((40, 400)) < 0.5, [20, 40])
    row = found.by_size.filter(protocol="folds", method="greedy", n_items=40).row(0, named=True)
    assert row["in_sample_spearman"] > 0.8 > 0.55 > row["spearman"]
    summary = found.summary.filter(protocol="folds", method="greedy").row(0, named=True)
    assert summary["random_as_good"] and summary["items_for_spearman"] is None


def test_no_held_out_run_has_its_twin_in_training():
    scores = np.tile(irt.simulate(20, 200, seed=5).responses, (2, 1))
    divisions = dict(splits(scores, ScoreModel(scores), np.arange(40), 40, np.random.default_rng(0)))
    assert set(divisions) == {"folds", "strongest", "newest", "far stronger"}
    for train, test in (split for found in divisions.values() for split in found):
        assert not set(train % 20) & set(test % 20)


def test_the_figures_on_a_worked_example():
    truth, score = np.array([0.50, 0.44, 0.43, 0.9]), np.array([[0.48, 0.47, 0.42, 0.9]])
    row = quality(SizeSweep(score[None], np.full((1, 1, 4), 0.015), np.full((1, 1, 4), 0.1)), truth, 5)
    expected = {"mae": 1.5, "spearman": 1, "coverage": 0.75, "gate_missed": 0.5, "gate_false_alarms": 0}
    assert {name: row[name][0] for name in expected} == pytest.approx(expected)
    assert row["interval_scale"][0] == pytest.approx(2 / 1.645, abs=1e-3)


def test_one_lucky_size_does_not_count():
    assert smallest_size(np.array([10, 20, 30, 40]), np.array([0.9, 0.991, 0.989, 0.995]) >= 0.99) == 40


def test_too_few_runs_are_not_measured():
    with pytest.raises(TooLittleData, match="held-out"):
        evaluate(irt.simulate(6, 50, seed=0).responses)


def test_the_advised_size_is_safe_for_stronger_models():
    errors = {"folds": [3, 2, 1.5, 1], "strongest": [5, 3, 1.9, 1.4]}
    columns = {"method": "greedy", "for_models": "next", "n_items": [10, 20, 30, 40], "spearman": [0.9, 0.99, 1, 1]}
    rows = pl.concat(pl.DataFrame(columns | {"protocol": k, "mae": v}, strict=False) for k, v in errors.items())
    assert [advised_size(rows, *targets) for targets in ((0.99, None), (None, 2), (1, None))] == [30, 30, 40]
    assert advised_size(rows, None, 1) is None
    for older in ("known", None):
        assert advised_size(rows.with_columns(for_models=pl.lit(older, pl.String)), 0.99, 2) == 20


def test_the_plain_error_is_that_of_drawing_items():
    scores, rng = irt.simulate(80, 150, seed=4).responses, np.random.default_rng(0)
    errors = [np.abs(scores[:, rng.permutation(150)[:30]].mean(axis=1) - scores.mean(axis=1)) for _ in range(200)]
    stated = evaluated().by_size.filter(protocol="folds", method="greedy", n_items=30)["plain_mae"].item()
    assert stated == pytest.approx(100 * np.mean(errors), rel=0.06)


def test_a_thinned_bank_is_not_flattered(monkeypatch):
    scores = irt.simulate(60, 600, seed=1).responses
    whole = evaluate(scores, [20]).by_size.filter(protocol="folds")
    for name, value in {"_AMPLE_RUNS": 40, "_CELLS_TO_ORDER": 30_000, "_CELLS_TO_MEASURE": 8000}.items():
        monkeypatch.setattr(evaluation, name, value)
    thinned = evaluate(scores, [20]).by_size.filter(protocol="folds")
    assert set(thinned["n_models"]) == {40}
    assert 0.9 < thinned["mae"].mean() / whole["mae"].mean() < 1.4
