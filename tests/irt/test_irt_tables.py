import json
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from benchmetry import irt
from benchmetry.assets.irt import fit_items, link_scales
from benchmetry.cli.main import cli
from benchmetry.cli.simulate import SHAPES
from benchmetry.errors import BenchmetryError, TooLittleData
from benchmetry.irt import mcmc, selection, simulation
from benchmetry.runner.stage import Inputs
from benchmetry.settings.irt import IrtSettings
from benchmetry.tables.catalog import BENCHMARKS
from benchmetry.tables.fitted import FITTED_ABILITIES, FITTED_ITEMS, FITTED_RESPONSES, FITTED_RUNS
from benchmetry.tables.irt import ABILITIES, IRT_FITS, ITEM_PARAMETERS, SCALE_LINKS, TEST_INFORMATION
from support.projects import invoke


def fitted(y, benchmark="quiz", *, chance=None, trials=1, model_prefix="m", **settings):
    rows, columns = np.indices(y.shape).reshape(2, -1)
    models = pl.Series([f"{model_prefix}{row:03}" for row in range(y.shape[0])], dtype=pl.String)
    items = pl.Series([f"{column:03}" for column in range(y.shape[1])], dtype=pl.String)
    frames = {
        FITTED_RUNS: pl.DataFrame({"run": models, "model": models}).with_columns(
            harness=pl.lit("plain"), in_fit=True, reference=True, placed=None
        ),
        FITTED_ITEMS: pl.DataFrame({"item": items}),
        FITTED_RESPONSES: pl.DataFrame(
            {"run": models.gather(rows), "item": items.gather(columns), "score": y.ravel()}, nan_to_null=True
        ).with_columns(trials=trials),
        BENCHMARKS: pl.DataFrame({"chance": [chance]}),
    }
    named = partial(pl.DataFrame.with_columns, benchmark=pl.lit(benchmark))
    inputs = Inputs(lambda table: named(frames[table]), IrtSettings(**settings), benchmark=benchmark)
    made = {ABILITIES if each is FITTED_ABILITIES else each: rows for each, rows in fit_items.compute(inputs).items()}
    return {table: table.conform(named(rows)) for table, rows in made.items()}, inputs.notes


def test_tables_describe_the_fit():
    bank = irt.simulate(30, 150, seed=1)
    y = np.vstack([bank.responses, bank.responses[3], np.full(150, np.nan)])
    y[:, 7] = np.nan
    tables, notes = fitted(y)
    abilities, items, summary = tables[ABILITIES], tables[ITEM_PARAMETERS], tables[IRT_FITS].row(0, named=True)
    assert not notes
    assert (summary["n_models"], summary["n_items"], summary["n_near_duplicates"]) == (31, 149, 1)
    assert (summary["irt_model"], summary["ranking_verdict"], summary["item_verdict"]) == ("2pl", "trusted", "caution")
    assert summary["log_loss_3pl_fixed"] is None
    assert summary["log_loss_embedding"] is None
    asked = fitted(y, compare_embedding=True)[0][IRT_FITS].row(0, named=True)
    assert asked["log_loss_embedding"] == pytest.approx(summary["log_loss_2pl"], abs=0.03)
    assert "007" not in items["item"]
    assert abilities["accuracy"].to_numpy() == pytest.approx(100 * np.nanmean(y[:31], axis=1))
    twins = abilities.drop_nulls("duplicate_group")
    assert (twins["run"].to_list(), twins["rank"].n_unique()) == (["m003", "m030"], 1)
    assert all((abilities[low] <= abilities[high]).all() for low, high in ABILITIES.ordered)
    curve = tables[TEST_INFORMATION]
    frozen = irt.Items.from_frame(items)
    assert frozen.test_information(curve["ability"]) == pytest.approx(curve["information"].to_numpy())
    assert curve.filter("calibrated")["ability"].max() == pytest.approx(abilities["ability"].max(), abs=0.1)


@pytest.mark.parametrize("y", [np.zeros((0, 0)), np.eye(2, 50), np.ones((9, 1)), np.full((9, 9), np.nan)])
def test_too_little_data_withholds_the_verdicts(y):
    tables, notes = fitted(y)
    assert list(tables) == [IRT_FITS]
    assert tables[IRT_FITS]["ranking_verdict", "item_verdict"].row(0) == ("withheld", "withheld")
    assert "needs scored responses of 5 runs" in notes[0][1]


def test_the_smallest_bank_is_fitted_without_a_choice():
    assert "default" in fitted(np.tri(5, 3))[0][IRT_FITS]["choice_reason"][0]


@pytest.mark.parametrize(
    ("settings", "model", "guessing"),
    [
        ({"model": "1pl"}, "1pl", None),
        ({"model": "1pl", "models": {"quiz": "3pl"}}, "3pl", "fixed"),
        ({"model": "3pl", "guessing": "estimated"}, "3pl", "estimated"),
    ],
)
def test_settings_choose_the_curve(settings, model, guessing):
    tables, _ = fitted(irt.simulate(20, 40, guessing=0.25).responses, chance=25.0, **settings)
    assert tables[IRT_FITS]["irt_model", "guessing"].row(0) == (model, guessing)
    assert (tables[ITEM_PARAMETERS]["guessing"] == 0.25).all() == (guessing == "fixed")
    assert tables[IRT_FITS]["log_loss_3pl_fixed"][0] > 0


@pytest.mark.parametrize(("asked", "published"), [("auto", "2pl"), ("3pl", "3pl")])
def test_a_3pl_that_does_not_converge_gives_way_unless_it_was_asked_for(asked, published, monkeypatch):
    y, real_fit = irt.simulate(20, 40, guessing=0.25).responses, irt.fit
    choice = irt.Choice("3pl", 0.25, {"2pl": 0.6, "3pl_fixed": 0.5}, "It wins.")
    monkeypatch.setattr(selection, "choose_model", lambda *_, **__: choice)
    monkeypatch.setattr(
        selection, "fit", lambda y, model, **rest: replace(real_fit(y, model, **rest), converged=model != "3pl")
    )
    tables, notes = fitted(y, chance=25.0, model=asked)
    summary, fell_back = tables[IRT_FITS].row(0, named=True), asked == "auto"
    assert (summary["irt_model"], summary["converged"], summary["log_loss_3pl_fixed"]) == (published, fell_back, 0.5)
    assert ("did not converge" in summary["choice_reason"]) == fell_back
    assert (summary["guessing"] is None) == (tables[ITEM_PARAMETERS]["guessing"] == 0).all() == (not notes) == fell_back
    assert ("did not converge" in summary["ranking_reason"]) != fell_back


def test_repeats_and_the_mcmc_check_are_published(monkeypatch):
    monkeypatch.setattr(mcmc, "sample", partial(mcmc.sample, chains=2, draws=200))
    tables, _ = fitted(irt.simulate(25, 50, trials=3).responses, trials=3, mcmc_check=True)
    summary = tables[IRT_FITS].row(0, named=True)
    assert summary["repeat_correlation"] < 0.1
    assert summary["mcmc_r_hat"] < 1.2
    assert summary["ability_se_ratio"] == pytest.approx(1, abs=0.12)


def test_links_follow_real_overlap_and_not_equal_item_numbers():
    bank = irt.simulate(120, 120, seed=2)
    fits = [
        fitted(bank.responses[:60, :60], "first")[0],
        fitted(bank.responses[60:, :60], "new-models", model_prefix="n")[0],
        fitted(bank.responses[:60, 60:], "new-items")[0],
    ]
    links = link_scales.compute(Inputs(lambda table: pl.concat(fit[table] for fit in fits)))[SCALE_LINKS]
    links = SCALE_LINKS.conform(links)
    assert set(links["source_benchmark", "target_benchmark", "via", "n_shared"].rows()) == {
        ("first", "new-models", "items", 60),
        ("new-models", "first", "items", 60),
        ("first", "new-items", "models", 60),
        ("new-items", "first", "models", 60),
    }
    link = links.filter(source_benchmark="new-models").row(0, named=True)
    assert link["slope"] == pytest.approx(bank.ability[60:].std() / bank.ability[:60].std(), abs=3 * link["slope_se"])
    assert link_scales.compute(Inputs(lambda table: table.empty()))[SCALE_LINKS].is_empty()


def test_the_simulator_plants_what_it_is_asked_for():
    bank = irt.simulate(200, 400, difficulty=6, guessing=0.25, leaked_items=0.1, leaked_models=0.05, missing=0.2)
    assert (bank.leaked_items.sum(), bank.leaked_models.sum()) == (40, 10)
    assert np.nanmin(bank.responses[np.ix_(bank.leaked_models, bank.leaked_items)]) == 1
    assert np.nanmean(bank.responses[~bank.leaked_models]) == pytest.approx(0.26, abs=0.015)
    assert np.isnan(bank.responses).mean() == pytest.approx(0.2, abs=0.01)
    assert tuple(SHAPES.choices) == simulation.SHAPES
    with pytest.raises(ValueError, match="leaked_items must be a share from 0 to 1, not 10"):
        irt.simulate(leaked_items=10)


def test_the_simulate_command(tmp_path):
    output = tmp_path / "bank.csv"
    options = ["--models", 12, "--items", 200, "--leaked-items", 0.3, "--fit", "2pl", "--output", output]
    done = CliRunner().invoke(cli, ["simulate", *map(str, options), "--format", "json"], catch_exceptions=False)
    rows = json.loads(done.stdout)
    assert [row["true_rank"] for row in rows] == list(range(1, 13))
    assert all(row["ability"] > row["true_ability"] for row in rows if row["saw_leak"])
    assert "None of this is real data" in done.stderr
    assert "The leak moved its models by +" in done.stderr
    written = pl.read_csv(output).filter(model=rows[0]["model"])
    assert 100 * written["correct"].mean() == pytest.approx(rows[0]["accuracy"])
    for arguments, message in ((options, "exists already"), (["--missing", 1], "at least 20 responses")):
        with pytest.raises((BenchmetryError, TooLittleData), match=message):
            invoke(tmp_path, "simulate", *arguments)
