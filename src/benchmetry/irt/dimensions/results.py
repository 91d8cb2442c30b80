"""One fit of several dimensions, as tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmetry.irt.dimensions.difficulty_factors import difficulty_factors, mirror_warnings
from benchmetry.irt.dimensions.flags import Flag, Thresholds, against_purpose, mixed_subsets
from benchmetry.irt.dimensions.layout import Layout
from benchmetry.irt.dimensions.parts import Parts
from benchmetry.irt.dimensions.rotation import rotated_loadings
from benchmetry.irt.dimensions.search import STABLE, Plan, Solution, solve
from benchmetry.irt.overall.matrix import Floats
from benchmetry.stats.arrays import Array

_LABEL_NAMES, _LABEL_ITEMS = 3, 5


@dataclass(frozen=True)
class Findings:
    """Frames in the shape of the dimension tables. `items` is empty for a fit of scores."""

    fits: pl.DataFrame
    dimensions: pl.DataFrame
    profiles: pl.DataFrame
    items: pl.DataFrame
    benchmarks: pl.DataFrame
    flags: pl.DataFrame


def analyse(layout: Layout, plan: Plan, purposes: Mapping[str, str | None], thresholds: Thresholds) -> Findings:
    """Fit the layout. Its benchmarks, subsets and their `purposes` are looked at only afterwards."""
    solution = solve(layout.data, plan, layout.strata)
    fit, of_items = solution.fit, layout.of_items
    parts = Parts.of(layout, fit)

    discrimination = rotated_loadings(parts.loadings, fit.axes)
    if not of_items:
        discrimination /= (parts.membership @ fit.size / parts.names["n_items"].to_numpy())[:, None]
    share = discrimination**2 / np.maximum(np.sum(discrimination**2, axis=1, keepdims=True), 1e-300)
    benchmarks = _long(parts.names, discrimination=discrimination, share=share)
    items, correlation, mirrors = pl.DataFrame(), np.full(len(fit.axes), np.nan), np.zeros(len(fit.axes), bool)
    if of_items:
        correlation, mirrors = difficulty_factors(layout.data, fit, layout.finest_parts)
        items = _long(layout.columns.with_columns(intercept=fit.factors.terms[:, -1]), loading=fit.loadings)
    flags = [
        *mixed_subsets(parts.along(fit.axes, ~mirrors), thresholds.same_construct),
        *against_purpose(layout, fit, parts, purposes, thresholds),
    ]
    caution = " ".join(mirror_warnings(mirrors) + solution.warnings + layout.warnings)
    fits = solution.holdout.with_columns(
        n_models=layout.rows.height,
        n_benchmarks=layout.columns["benchmark"].n_unique(),
        n_items=layout.columns.height if of_items else None,
        caution=pl.when("chosen").then(pl.lit(caution or None, pl.String)),
    )
    frames = (
        fits,
        _dimensions(solution, _labels(benchmarks, items), correlation, mirrors),
        _long(layout.rows, ability=fit.ability, ability_se=fit.ability_se),
        items,
        benchmarks if of_items else benchmarks.drop("n_items"),
        pl.DataFrame(flags, Flag._fields, orient="row"),
    )
    return Findings(*(frame.with_columns(fit=pl.lit(layout.name)) if frame.height else frame for frame in frames))


def _long(names: pl.DataFrame, **values: Floats) -> pl.DataFrame:
    """One row per name and dimension."""
    size = next(iter(values.values())).shape[1]
    return names[np.repeat(np.arange(names.height), size)].with_columns(
        dimension=np.tile(np.arange(1, size + 1), names.height), **{key: array.ravel() for key, array in values.items()}
    )


def _dimensions(solution: Solution, labels: pl.Series, correlation: Floats, mirrors: Array) -> pl.DataFrame:
    fit = solution.fit
    squares = np.sum(fit.standardised**2, axis=0)
    frame = pl.DataFrame(
        {
            "dimension": np.arange(1, len(squares) + 1),
            "share": squares / max(squares.sum(), 1e-300),
            "general_correlation": fit.general_correlation,
            "difficulty_correlation": correlation,
            "mirrors_difficulty": mirrors,
            "restart_stability": solution.restart_stability,
            "resample_stability": solution.resample_stability,
        },
        nan_to_null=True,
    )
    return frame.with_columns(
        stable=(pl.min_horizontal("restart_stability", "resample_stability") >= STABLE) & ~pl.col("mirrors_difficulty"),
        label=pl.when("mirrors_difficulty").then(pl.lit("item difficulty, not a skill")).otherwise(labels),
    )


def _labels(benchmarks: pl.DataFrame, items: pl.DataFrame) -> pl.Series:
    """Per dimension, the finest named parts that lean on it most; single items if the fit has only one part."""
    named = benchmarks.filter(pl.col("subset").is_not_null() & (pl.col("n_items") >= _LABEL_ITEMS))
    named = pl.concat([named, benchmarks.filter(pl.col("subset").is_null()).join(named, on="benchmark", how="anti")])
    named = named.select(
        "dimension",
        name=pl.concat_str("benchmark", "subset", separator="/", ignore_nulls=True),
        lean=pl.col("discrimination") * pl.col("share"),
    )
    if named["name"].n_unique() == 1 and named.height > 1:
        named = items.select("dimension", name=pl.format("item {}", "item"), lean="loading")
    lean = pl.col("lean")
    return (
        named.filter(lean.abs() >= lean.abs().max().over("dimension") / 2)
        .sort("dimension", -lean.abs(), "name")
        .with_columns(pl.when(lean < 0).then(pl.format("{} (reversed)", "name")).otherwise("name").alias("name"))
        .group_by("dimension", maintain_order=True)
        .agg(pl.col("name").head(_LABEL_NAMES).str.join(", "))["name"]
    )
