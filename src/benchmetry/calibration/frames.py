"""A fit's arrays as named frames."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from benchmetry.calibration.curves import CurveFit, Curves
from benchmetry.calibration.default import ADJUSTMENTS
from benchmetry.calibration.families import FAMILIES, SHAPE_FAMILY, describe
from benchmetry.calibration.gaps import GAP_REASONS, NO_CURVE, UNKNOWN_CAPABILITY
from benchmetry.calibration.intervals import Draft, ErrorModel
from benchmetry.calibration.matrix import Cells, ScoreMatrix
from benchmetry.conventions import TIERS
from benchmetry.stats.arrays import Array

KEY = ("model", "benchmark")


@dataclass(frozen=True)
class Rows:
    """Rows of `completed_scores`, `estimate_sources`, `empty_cells` and `suspect_scores`."""

    cells: pl.DataFrame
    sources: pl.DataFrame
    empty: pl.DataFrame
    suspects: pl.DataFrame

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> Self:
        by_table = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(pl.concat(frames, how="diagonal_relaxed").sort(KEY, maintain_order=True) for frames in by_table))

    def where(self, *conditions: pl.Expr) -> "Rows":
        return Rows(*(frame.filter(*conditions) for frame in vars(self).values()))

    def rounded(self) -> "Rows":
        """As published: to a hundredth of a percent, or a rating's five digits, which halves their size."""
        rating = pl.col("benchmark").is_in(self.cells.filter(unit="rating")["benchmark"].unique().implode())

        def short(name: str) -> pl.Expr:
            return pl.when(rating).then(pl.col(name).round_sig_figs(5)).otherwise(pl.col(name).round(2)) + 0.0

        score = pl.when(tier="measured").then("score").otherwise(short("score"))
        sources = self.sources.with_columns(short("prediction"))
        if "curve" in sources.columns:
            # One adjustment takes up the rounding, so that the parts still add up.
            first, *others = ADJUSTMENTS
            rest = pl.col("prediction") - pl.sum_horizontal("curve", *others)
            sources = sources.with_columns(map(short, ("curve", *others))).with_columns(
                (rest.round(6) + 0.0).alias(first)
            )
        cells = self.cells.with_columns(*map(short, ("lo", "hi", "curve_score")), score=score)
        return Rows(cells, sources, self.empty, self.suspects)


def _labels(labels: Iterable[str | None], codes: Array) -> pl.Series:
    return pl.Series(list(labels), dtype=pl.String).gather(codes.astype(np.int32))


def _flags(flags: Array, known: Array) -> pl.Series:
    return pl.Series([False, True, None]).gather(np.where(known, flags, 2))


def _scores(matrix: ScoreMatrix, cells: Cells, **scores: Array) -> pl.DataFrame:
    unit = _labels(("rating", "percent"), matrix.percent[cells[1]])
    return pl.DataFrame({**matrix.names(cells), **scores, "unit": unit})


def estimate_frame(matrix: ScoreMatrix, draft: Draft, errors: ErrorModel, sources: pl.DataFrame) -> pl.DataFrame:
    score, lo, hi, tier = errors.apply(draft, matrix.facts)
    is_last_part = pl.col("weight").cum_sum() % 1 == 0
    return _scores(matrix, draft.cells, score=score, lo=lo, hi=hi).with_columns(
        tier=_labels(TIERS, tier),
        method=sources.filter(is_last_part)["part"],
        extrapolated=draft.extrapolated,
        same_capability=_flags(matrix.n_same_capability[draft.cells] > 0, matrix.facts.capability[draft.column] > 0),
    )


def best_curves(curves: Curves, matrix: ScoreMatrix, trusted: Array, cells: Cells, *, strict: bool) -> pl.DataFrame:
    table, curve = curves.table, curves.best(matrix, trusted, cells, strict=strict)
    score, found = np.full(len(curve), np.nan), curve >= 0
    score[found] = curves.predict(matrix, curve[found], cells[0][found])
    source = _labels((*matrix.facts.names, None), np.r_[table["source"], len(matrix.facts.names)][curve])
    return pl.DataFrame({"curve_score": score, "curve_source": source}, nan_to_null=True)


def measured_frame(matrix: ScoreMatrix, wanted: Array) -> pl.DataFrame:
    rows, columns = np.nonzero(matrix.measured & wanted)
    scores = _scores(matrix, (rows, columns), score=matrix.values[rows, columns])
    return scores.with_columns(tier=pl.lit("measured"), method=pl.lit("measured"))


def empty_frame(matrix: ScoreMatrix, wanted: Array, draft: Draft, reasons: Array) -> pl.DataFrame:
    empty = wanted & ~matrix.measured
    empty[draft.cells] = False
    rows, columns = np.nonzero(empty)
    strictly = np.where(matrix.facts.capability[columns] > 0, NO_CURVE, UNKNOWN_CAPABILITY)
    reason = np.where(reasons[empty] > 0, reasons[empty], strictly)
    return pl.DataFrame({**matrix.names((rows, columns)), "reason": _labels(GAP_REASONS, reason)})


def calibration_frame(fit: CurveFit) -> pl.DataFrame:
    matrix, table, facts = fit.matrix, fit.curves.table, fit.matrix.facts
    source, target, family = table["source"], table["target"], SHAPE_FAMILY[table["shape"]]
    numbers = (table[name] for name in ("offset", "gain", "position", "width"))
    columns = (column.tolist() for column in (family, *numbers, np.c_[matrix.percent[source], matrix.percent[target]]))
    known = (facts.capability[source] > 0) & (facts.capability[target] > 0)
    return pl.DataFrame(
        {
            "source_benchmark": matrix.benchmarks.gather(source),
            "target_benchmark": matrix.benchmarks.gather(target),
            "family": _labels(FAMILIES, family),
            "parameters": pl.Series(list(map(describe, *columns)), dtype=pl.String),
            "n_models": table["n"],
            "r2": table["r2"],
            "robust_r2": table["robust_r2"],
            "loo_rmse": table["loo_rmse"] * facts.point[target],
            "source_min": table["lowest"],
            "source_max": table["highest"],
            "same_capability": _flags(facts.same_capability[source, target], known),
            "points": _points(fit),
        }
    ).sort("source_benchmark", "target_benchmark")


def _points(fit: CurveFit) -> pl.Series:
    source, target, matrix = fit.curves.table["source"], fit.curves.table["target"], fit.matrix
    pairs = pl.DataFrame({"first": np.minimum(source, target), "second": np.maximum(source, target)}).with_row_index()
    rows = pairs.join(fit.points, on=["first", "second"], maintain_order="left_right")
    curve, model = rows["index"].to_numpy(), rows["model"].to_numpy()
    values = {"source": matrix.values[model, source[curve]], "target": matrix.values[model, target[curve]]}
    points = pl.DataFrame({"model": matrix.models.gather(model), **values, "used": rows["used"]})
    encoded = points.select(curve=curve, point=pl.struct(pl.all()).struct.json_encode())
    joined = encoded.group_by("curve", maintain_order=True).agg(pl.col("point").str.join(","))
    return "[" + joined["point"] + "]"


def mapping_frame(matrix: ScoreMatrix, mappings: Array) -> pl.DataFrame:
    point = matrix.facts.point[mappings["target"]]
    parameters = [
        json.dumps({"intercept": intercept, "slope_a": a, "slope_b": b})
        for intercept, (a, b) in zip(mappings["intercept"].tolist(), mappings["slopes"].tolist(), strict=True)
    ]
    return pl.DataFrame(
        {
            "target_benchmark": matrix.benchmarks.gather(mappings["target"]),
            "source_a": matrix.benchmarks.gather(mappings["sources"][:, 0]),
            "source_b": matrix.benchmarks.gather(mappings["sources"][:, 1]),
            "parameters": pl.Series(parameters, dtype=pl.String),
            "n_models": mappings["n"],
            "r2": mappings["r2"],
            "loo_rmse": mappings["loo_rmse"] * point,
            "single_loo_rmse": mappings["single_loo_rmse"] * point,
        }
    )
