"""The holdout: hide measured scores, repeat the whole fit and its tuning without them, and score every method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from benchmetry.calibration.baselines import column_mean, rank2
from benchmetry.calibration.estimator import Estimator
from benchmetry.calibration.intervals import TIERS
from benchmetry.calibration.masks import deal_counts, keep_only
from benchmetry.calibration.matrix import ScoreMatrix
from benchmetry.calibration.pairs import Bars
from benchmetry.threads import one_thread

PROTOCOLS = {
    "random": "there are too few scores",
    "sparse": "too few models have three or more scores",
    "newest": "too few models have a release date and four or more scores",
}
"""Each protocol, and why it may have nothing to hide."""
_HIDDEN_SHARE = 0.15
_NEWEST_SHARE, _NEWEST_KEEP = 0.1, 3
_LEAST_HIDDEN = 5


@dataclass(frozen=True)
class Trial:
    matrix: ScoreMatrix
    bars: Bars
    strict: bool
    multivariate: bool
    hidden: np.ndarray
    protocol: np.ndarray
    """Per model, the name under which its hidden cells are reported; empty for none."""


def draw(matrix: ScoreMatrix, protocol: str, repeat: int) -> tuple[np.ndarray, np.ndarray]:
    """The hidden cells, and each model's protocol name."""
    if protocol not in PROTOCOLS:
        raise ValueError(f"There is no protocol {protocol!r}; the protocols are {', '.join(PROTOCOLS)}.")
    random = np.random.default_rng([1 + list(PROTOCOLS).index(protocol), repeat])
    measured, counts = matrix.measured, matrix.measured.sum(1)
    if protocol == "random":
        return measured & (random.random(measured.shape) < _HIDDEN_SHARE), np.full(len(counts), protocol)
    if protocol == "sparse":
        rich = random.permutation(np.flatnonzero(counts >= 3))
        chosen = rich[: len(rich) // 3]
        # Only a model with more than five scores can be cut to five.
        keep = deal_counts(measured, chosen[counts[chosen] <= 5], (1, 2))
        keep = np.minimum(keep, deal_counts(measured, chosen[counts[chosen] > 5], (1, 2, 5)))
        return keep_only(measured, keep, random), np.strings.add("keep_", keep.astype(str))
    released = matrix.model_likeness.released
    dates = released[(counts > _NEWEST_KEEP) & ~np.isnan(released)]
    newest = released > (np.quantile(dates, 1 - _NEWEST_SHARE, method="lower") - 1e-9 if len(dates) >= 10 else np.inf)
    if len(dates) and newest[counts > _NEWEST_KEEP].sum() > len(dates) / 2:
        newest &= released > released[newest].min()
    return keep_only(measured, np.where(newest, _NEWEST_KEEP, counts), random), np.full(len(counts), protocol)


@one_thread()
def run_trial(trial: Trial) -> pl.DataFrame:
    """A row per hidden cell and method, with the error in points, or NULL if the method left a gap."""
    matrix, rest = trial.matrix, trial.matrix.without(trial.hidden)
    estimator, fillable = Estimator(rest, trial.bars), rest.fillable(trial.hidden)
    rows, columns = hidden = np.nonzero(trial.hidden)
    truth, point = matrix.values[hidden], matrix.link.point[columns]

    def spread(cells: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> np.ndarray:
        grid = np.full(matrix.values.shape, np.nan)
        grid[cells] = values
        return grid[hidden]

    nothing = np.full(len(rows), np.nan)
    results = {
        "rank2": (rank2(rest)[hidden], nothing, nothing),
        "column_mean": (column_mean(rest)[hidden], nothing, nothing),
    }
    tier = np.full(len(rows), len(TIERS))
    for method, strict in (("default", False), ("strict", True)):
        found = estimator.estimate(fillable, strict=strict, multivariate=trial.multivariate)
        cells = found.draft.cells
        results[method] = spread(cells, found.draft.score), spread(cells, found.lo), spread(cells, found.hi)
        if strict == trial.strict:
            tier = np.nan_to_num(spread(cells, found.tier), nan=len(TIERS)).astype(int)
    return pl.concat(
        pl.DataFrame(
            {
                "protocol": trial.protocol[rows],
                "method": method,
                "tier": pl.Series([*TIERS, None]).gather(tier),
                "error": np.abs(score - truth) / point,
                "default_error": np.abs(results["default"][0] - truth) / point,
                "held": np.where(np.isnan(lo), np.nan, (lo <= truth) & (truth <= hi)),
                "width": (hi - lo) / point,
            },
            nan_to_null=True,
        )
        for method, (score, lo, hi) in results.items()
    )


def holdout(
    scores: pl.DataFrame,
    *,
    models: pl.DataFrame | None = None,
    benchmarks: pl.DataFrame | None = None,
    protocols: Sequence[str] = tuple(PROTOCOLS),
    repeats: int = 1,
    published: pl.DataFrame | None = None,
    strict: bool = False,
    multivariate: bool = True,
    min_models: int = Bars.min_models,
    min_r2: float = Bars.min_r2,
    max_loo_rmse: float = Bars.max_loo_rmse,
    map: Callable[[Any, Any], Any] = map,
) -> pl.DataFrame:
    """The `holdout` table: the errors of the default, strict mode, rank-2 completion and the column mean.

    `random` hides 15% of the scores. `sparse` cuts a third of the models to 1, 2 or 5 scores. `newest` cuts the newest
    tenth to 3. A protocol with nothing to hide has no rows. `published` is a completion's `cells`, whose mix of tiers
    gives the `published_mix` rows. `map` runs the trials, perhaps in parallel. The rest is as in `complete`.
    """
    matrix, bars = ScoreMatrix.of(scores, models, benchmarks), Bars(min_models, min_r2, max_loo_rmse)
    draws = (draw(matrix, protocol, repeat) for protocol in dict.fromkeys(protocols) for repeat in range(repeats))
    trials = [
        Trial(matrix, bars, strict, multivariate, hidden, names)
        for hidden, names in draws
        if _LEAST_HIDDEN <= hidden.sum() < matrix.measured.sum()
    ]
    return summarise(pl.concat(map(run_trial, trials)), published) if trials else pl.DataFrame()


def summarise(errors: pl.DataFrame, published: pl.DataFrame | None) -> pl.DataFrame:
    tiered = errors.drop_nulls("tier")
    views = [errors.with_columns(tier=pl.lit("all"), weight=1.0), tiered.with_columns(weight=1.0)]
    if published is not None:
        mix = published.filter(pl.col("tier") != "measured").group_by("tier").agg(n_published=pl.len())
        # Without a hidden cell of some published tier, the reweighted error would leave that tier out and mislead.
        views.append(
            tiered.join(mix, on="tier", maintain_order="left")
            .filter(pl.col("tier").n_unique().over("protocol") == mix.height)
            .with_columns(weight=pl.col("n_published") / pl.len().over("protocol", "method", "tier"))
            .with_columns(tier=pl.lit("published_mix"))
            .drop("n_published")
        )
    groups = pl.concat(views).partition_by("protocol", "method", "tier", as_dict=True)
    rows = [
        {"protocol": protocol, "method": method, "tier": tier, **_measures(cells)}
        for (protocol, method, tier), cells in sorted(groups.items())
    ]
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)


def _measures(cells: pl.DataFrame) -> dict[str, float]:
    error, default, held, width, weight = cells.select("error", "default_error", "held", "width", "weight").to_numpy().T
    filled = ~np.isnan(error)

    def mean(values: np.ndarray) -> float:
        known = filled & ~np.isnan(values)
        return float(np.average(values[known], weights=weight[known])) if known.any() else np.nan

    def median(values: np.ndarray) -> float:
        known = ~np.isnan(values)
        return (
            float(np.quantile(values[known], 0.5, weights=weight[known], method="inverted_cdf"))
            if known.any()
            else np.nan
        )

    return {
        "n_cells": len(error),
        "share_filled": float(np.average(filled * 1.0, weights=weight)),
        "mae": mean(error),
        "median_error": median(error),
        "rmse": mean(error**2) ** 0.5,
        "default_mae": mean(default),
        "within_5": mean(1.0 * (error <= 5)),
        "within_10": mean(1.0 * (error <= 10)),
        "coverage": mean(held),
        "median_width": median(width),
    }
