"""Simulated score matrices with known truth."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmetry.assets.calibration import complete_scores, fit_reference
from benchmetry.assets.overall import rank_models
from benchmetry.tables.catalog import (
    BENCHMARKS,
    MODELS,
    REFERENCE_BENCHMARKS,
    REFERENCE_MODELS,
    REFERENCE_SCORES,
    SCORES,
)
from support.scales import run_stage

KEY = ["model", "benchmark"]


def long(columns, ratings=()):
    """Scores from `{benchmark: values}`, where NaN is missing. Model i is `m00i`."""
    rows = [
        (f"m{row:03d}", name, float(value), "rating" if name in ratings else "percent")
        for name, values in columns.items()
        for row, value in enumerate(values)
        if not np.isnan(value)
    ]
    return pl.DataFrame(rows, ["model", "benchmark", "score", "unit"], orient="row")


def world(n_models=60, n_benchmarks=12, filled=0.6, seed=0):
    """(measured scores, hidden scores, benchmarks): a general ability, three skills and heavy-tailed noise."""
    random = np.random.default_rng(seed)
    skill = np.arange(n_benchmarks) % 3
    ability = random.normal(size=(n_models, 1)) + 0.4 * random.normal(size=(n_models, 3))[:, skill]
    noise = random.uniform(0.05, 0.25, n_benchmarks) * random.standard_t(5, ability.shape)
    truth = 100 * expit(random.uniform(0.6, 1.3, n_benchmarks) * ability + random.normal(size=n_benchmarks) + noise)
    seen = random.random(truth.shape) < filled
    names = [f"b{column:03d}" for column in range(n_benchmarks)]
    measured, hidden = (long(dict(zip(names, np.where(mask, truth, np.nan).T, strict=True))) for mask in (seen, ~seen))
    return measured, hidden, pl.DataFrame({"benchmark": names, "capability": [f"skill {s}" for s in skill]})


def judged(cells, hidden):
    """The estimates of the hidden scores, with `error` and `held`."""
    truth = pl.col("truth")
    return cells.join(hidden.select(*KEY, truth="score"), on=KEY).with_columns(
        error=(pl.col("score") - truth).abs(), held=truth.is_between("lo", "hi")
    )


def run_score_stages(scores, models=None, benchmarks=None, *, own=None, stages=None, fitted=None, **settings):
    """The stages from the score matrix to the boards. Returns every table, and the notes as one text.

    `fitted` has the tables of an earlier call with the same reference, whose fit is then kept, as a run would keep it.
    """

    def filled(rows, reference):
        return SCORES.conform(rows.with_columns(n_observations=1, policy=pl.lit("median"), reference=reference))

    if benchmarks is not None and "unit" in benchmarks:
        scores = scores.update(benchmarks.select("benchmark", "unit"), on="benchmark")
    reference = filled(scores, True)
    whole = reference if own is None else pl.concat([reference, filled(own, False)]).unique(KEY, keep="last")
    described = whole.select("benchmark", "unit").unique().with_columns(higher_is_better=True)
    if benchmarks is not None:
        described = BENCHMARKS.conform(described).update(benchmarks, on="benchmark")
    named = MODELS.conform(whole.select("model", canonical="model").unique())
    frames = {SCORES: whole, REFERENCE_SCORES: reference, BENCHMARKS: BENCHMARKS.conform(described)}
    frames[MODELS] = named if models is None else named.update(models, on="model")
    frames[REFERENCE_MODELS] = frames[MODELS].join(reference, on="model", how="semi")
    frames[REFERENCE_BENCHMARKS] = frames[BENCHMARKS].join(reference, on="benchmark", how="semi")
    notes = []
    for stage in stages or (fit_reference, complete_scores, rank_models):
        if fitted and stage is fit_reference:
            frames |= {table: fitted[table.name] for table in stage.outputs}
            continue
        chosen = {
            name: value for name, value in settings.items() if stage.settings and name in stage.settings.model_fields
        }
        tables, more = run_stage(stage, frames, **chosen)
        frames |= {table: tables[table.name] for table in stage.outputs}
        notes += more
    return {table.name: rows for table, rows in frames.items()}, " ".join(notes)
