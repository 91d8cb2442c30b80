"""Simulated score matrices with known truth."""

import numpy as np
import polars as pl
from scipy.special import expit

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
