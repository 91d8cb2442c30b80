"""Boards: intervals and ranks, among all variants and among released models."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmetry.irt.overall.matrix import Floats
from benchmetry.stats.intervals import Z_90
from benchmetry.stats.ranks import ranks_over_draws

# A benchmark this near its ceiling no longer tells the leaders apart.
_SATURATED = 0.9


def with_eligibility(rows: pl.DataFrame, min_scores: int) -> pl.DataFrame:
    """Whether each row takes a rank, `represents` its released model, and `competes`: counts in the others' ranks.

    A released model is represented by its most measured variant, and among equals by the highest effort. The choice
    never looks at a score, so having many variants gives a model no more chances. Own rows are placed among the
    reference's, and compete only on a board that has none of those.
    """
    overall = pl.col("capability").is_null()

    def enough(count: pl.Expr) -> pl.Expr:
        usual = count.filter(overall, "reference", linked_group=1).quantile(0.75, "lower")
        return count >= usual.clip(upper_bound=min_scores)

    order = ~pl.col("reference"), -pl.col("n_measured"), -pl.col("n_overall"), -pl.col("effort_level"), "model"
    first = pl.col("model").sort_by(*order, nulls_last=True).first().over("canonical", "capability")
    return rows.with_columns(in_all=pl.col("n_benchmarks").filter(overall).first().over("model")).with_columns(
        ranked=enough(pl.col("n_overall")),
        canonical_ranked=enough(pl.col("in_all")),
        represents=pl.col("model") == first,
        competes=pl.col("reference") | ~pl.col("reference").any().over("capability"),
    )


def standings(rows: pl.DataFrame) -> pl.DataFrame:
    """Intervals, and ranks on each board. A completed range covers the measured one and its shifted copy."""
    ability, completed, draws, ranked, canonical_ranked, represents, competes = (
        rows[name].to_numpy()
        for name in ("ability", "completed_ability", "draws", "ranked", "canonical_ranked", "represents", "competes")
    )
    half = Z_90 * draws.std(axis=1)
    ranks = np.full((9, len(ability)), np.nan)
    boards = rows.select("capability", "linked_group").with_row_index().filter(linked_group=1)
    for _, board in boards.group_by("capability"):
        at = board["index"].to_numpy()
        released = at[represents[at]]
        ranks[:3, at] = ranks_over_draws(ability[at], draws[at], (ranked & competes)[at])
        ranks[3:6, at] = ranks_over_draws(completed[at], draws[at], (ranked & competes)[at])
        ranks[6:, released] = ranks_over_draws(
            ability[released], draws[released], (canonical_ranked & competes)[released]
        )
    ranks[0, ~ranked] = ranks[3, ~ranked] = ranks[6, ~canonical_ranked] = np.nan
    found = pl.DataFrame(
        {
            "rank": ranks[0],
            "rank_lo": ranks[1],
            "rank_hi": ranks[2],
            "lo": ability - half,
            "hi": ability + half,
            "completed_rank": ranks[3],
            "completed_rank_lo": np.minimum(ranks[1], ranks[4]),
            "completed_rank_hi": np.maximum(ranks[2], ranks[5]),
            "completed_lo": np.minimum(ability, completed) - half,
            "completed_hi": np.maximum(ability, completed) + half,
            "canonical_rank": ranks[6],
            "canonical_rank_lo": ranks[7],
            "canonical_rank_hi": ranks[8],
        },
        nan_to_null=True,
    )
    return rows.drop("draws").hstack(found.with_columns(pl.col("^.*rank.*$").cast(pl.Int64)))


def with_expected_scores(rows: pl.DataFrame, baskets: pl.DataFrame) -> pl.DataFrame:
    """`baskets` has each board's curves, under its `capability`."""
    expected, ability = np.full(rows.height, np.nan), rows["ability"].to_numpy()
    boards = rows.select("capability", "linked_group").with_row_index().filter(linked_group=1)
    for (capability,), board in boards.group_by("capability"):
        at = board["index"].to_numpy()
        expected[at] = _expected_score(ability[at], baskets.filter(pl.col("capability").eq_missing(capability)))
    return rows.with_columns(expected_score=pl.Series(expected, nan_to_null=True))


def _expected_score(ability: Floats, curves: pl.DataFrame) -> Floats | float:
    """The test characteristic curve: the mean expected percent score on a basket of benchmarks that follow ability.

    The basket has the reference's benchmarks that are unsaturated and were run on a top model, as far as there are any.
    """
    basket = curves.filter("percent", pl.col("slope") > Z_90 * pl.col("slope_draws").arr.std(), linked_group=1)
    for preferred in (pl.col("reference"), pl.col("has_top_model") & (pl.col("saturation") < _SATURATED)):
        basket = basket.filter(preferred | ~preferred.any())
    if basket.is_empty():
        return np.nan
    floor, ceiling, slope, intercept = basket.select("floor", "ceiling", "slope", "intercept").to_numpy().T
    return 100 * (floor + (ceiling - floor) * expit(slope * ability[:, None] + intercept)).mean(axis=1)
