"""The key plots that the Dagster UI shows beside their tables. Each is drawn from its own table alone."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from benchmetry.conventions import TIERS, TOLERANCES
from benchmetry.pipelines.sketch import BLUE, GREY, ORANGE, Series, sketch

_MAX_ROWS = 12
_MAX_BENCHMARKS = 4
_PROMISED_PERCENT = 90


def key_plots(table: str, rows: pl.LazyFrame) -> list[str]:
    """SVG images of a table. Most tables have none, and then no row is read."""
    return list(_PLOTS[table](rows.collect())) if table in _PLOTS else []


def _row_plot(title: str, label: str, rows: pl.DataFrame, name: str, **marks: float) -> Iterator[str]:
    """The first rows, whose columns are a label, a value and, if it has one, the two ends of its interval.

    Each of `marks` names a value at which to draw an upright line.
    """
    if (rows := rows.drop_nulls().head(_MAX_ROWS)).is_empty():
        return
    labels, values, *ends = (column.to_list() for column in rows)
    series = [Series(name, values, range(len(values)), spans=list(zip(*ends, strict=True)))]
    series += [Series(mark, [at, at], [-0.5, len(values) - 0.5], "dashed", ORANGE) for mark, at in marks.items()]
    yield sketch(title, series, label, rows=labels)


def _largest_benchmarks(rows: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    sizes = rows.group_by("benchmark").len().sort("len", "benchmark", descending=[True, False])
    for place, name in enumerate(sizes["benchmark"].head(_MAX_BENCHMARKS), start=1):
        cut = f" ({place} of {sizes.height} benchmarks)" if sizes.height > _MAX_BENCHMARKS else ""
        yield name + cut, rows.filter(benchmark=name)


def _promises(holdout: pl.DataFrame) -> Iterator[str]:
    trials = holdout.filter(pl.col("tier").is_in(TIERS), protocol="random").drop_nulls("median_error")
    promises = [
        (tier, f"within_{points:g}", f"within {points:g}") for tier, points in zip(TIERS, TOLERANCES, strict=False)
    ]
    promises += [(tier, "coverage", "in its interval") for tier in TIERS]
    for method in ("default", "strict"):
        kept = [
            (f"{tier}: {words} (n = {trial['n_cells'] * trial['share_filled']:,.0f})", 100 * trial[column])
            for tier, column, words in promises
            for trial in trials.filter(method=method, tier=tier).drop_nulls(column).iter_rows(named=True)
        ]
        rows = pl.DataFrame(kept, {"promise": pl.String, "percent": pl.Float64}, orient="row")
        title = f"Promised against realised: {method} method"
        yield from _row_plot(title, "Percent of randomly hidden scores", rows, "realised", promised=_PROMISED_PERCENT)


def _harness_gaps(pairs: pl.DataFrame) -> Iterator[str]:
    pairs = pairs.filter(unit="percent", small_overlap=False).sort(-pl.col("mean_delta").abs(), maintain_order=True)
    name = pl.format("{}: {} - {}", "benchmark", "harness_a", "harness_b")
    rows = pairs.select(name, "mean_delta", "mean_delta_lo", "mean_delta_hi")
    yield from _row_plot("The largest harness gaps", "Points", rows, "mean gap, 90% interval", none=0)


def _overall(abilities: pl.DataFrame) -> Iterator[str]:
    rows = abilities.drop_nulls("rank").sort("rank", "model").select("model", "ability", "lo", "hi")
    yield from _row_plot("The ablest models, from measured scores", "Ability", rows, "ability, 90% interval")


def _abilities(abilities: pl.DataFrame) -> Iterator[str]:
    for name, runs in _largest_benchmarks(abilities):
        rows = runs.sort("rank", "run").select("run", "ability", "ability_lo", "ability_hi")
        yield from _row_plot(f"The ablest runs: {name}", "Ability", rows, "ability, 90% interval")


def _lines(rows: pl.DataFrame, x: str, y: str) -> tuple[Sequence[float], Sequence[float]]:
    points = rows.drop_nulls([x, y]).sort(x)
    return points[x].to_list(), points[y].to_list()


def _information(curves: pl.DataFrame) -> Iterator[str]:
    for name, curve in _largest_benchmarks(curves):
        series = [
            Series("beyond the runs", *_lines(curve, "ability", "information"), "dashed", GREY),
            Series("where the runs sit", *_lines(curve.filter("calibrated"), "ability", "information"), "line", BLUE),
        ]
        yield sketch(f"Test information: {name}", series, "Ability", "Information")


def _compression(trials: pl.DataFrame) -> Iterator[str]:
    for name, rows in _largest_benchmarks(trials.filter(protocol="folds").drop_nulls("mae")):
        series = [
            Series("chosen items", *_lines(rows.filter(method="greedy"), "n_items", "mae"), "line", BLUE),
            Series("random items", *_lines(rows.filter(method="random"), "n_items", "mae"), "dashed", ORANGE),
        ]
        yield sketch(f"Compression against random: {name}", series, "Items", "Mean error on unseen runs, points")


_PLOTS: dict[str, Callable[[pl.DataFrame], Iterator[str]]] = {
    "holdout": _promises,
    "harness_disagreement": _harness_gaps,
    "overall_abilities": _overall,
    "abilities": _abilities,
    "test_information": _information,
    "compression": _compression,
}
