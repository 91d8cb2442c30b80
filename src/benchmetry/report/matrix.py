"""The score matrix, and where each of its cells came from."""

import numpy as np
import polars as pl

from benchmetry.calibration import evaluate_curve
from benchmetry.warehouse.reader import Warehouse

MAX_CELLS = 150_000
"""Past this, the page keeps the estimates of the most measured models only. It keeps every measured score."""
MAX_CURVE_POINTS = 300
_CURVE_STEPS = 25
_POINTS = pl.List(pl.Struct({"model": pl.String, "source": pl.Float64, "target": pl.Float64, "used": pl.Boolean}))
_PAIR = ["source_benchmark", "target_benchmark"]

_SIZES = """
    SELECT model, count(*) FILTER (tier <> 'measured') AS n_estimated,
        sum(count(*)) OVER (ORDER BY count(*) FILTER (tier = 'measured') DESC, model) > $most AS left_out
    FROM completed_scores GROUP BY model
"""
_KEPT = f"(SELECT model FROM ({_SIZES}) WHERE NOT left_out)"
_CURVES = f"""
    SELECT c.*, least(c.source_min, used.lowest) AS x_from, greatest(c.source_max, used.highest) AS x_to
    FROM calibrations AS c JOIN (
        SELECT e.source_benchmark, e.benchmark AS target_benchmark, min(s.score) AS lowest, max(s.score) AS highest
        FROM estimate_sources AS e JOIN scores AS s ON s.model = e.model AND s.benchmark = e.source_benchmark
        WHERE e.part = 'curve' AND e.model IN {_KEPT} GROUP BY ALL
    ) AS used USING (source_benchmark, target_benchmark)
    ORDER BY source_benchmark, target_benchmark
"""
_OBSERVATIONS = """
    SELECT model, benchmark, harness, score, stderr, status, note, measured_on, source, file, row
    FROM observations ORDER BY ALL
"""


def matrix_tables(warehouse: Warehouse) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """The cells, and apart from them the provenance that the page unpacks only when a cell is opened."""

    def query(sql: str) -> pl.DataFrame:
        return warehouse.query(sql, {"most": MAX_CELLS})

    cells = {
        "cells": query(f"FROM completed_scores WHERE tier = 'measured' OR model IN {_KEPT} ORDER BY benchmark, model"),
        "empty_cells": query(f"FROM empty_cells WHERE model IN {_KEPT} ORDER BY benchmark, model"),
        "left_out": query(f"SELECT model, n_estimated FROM ({_SIZES}) WHERE left_out AND n_estimated > 0 ORDER BY 1"),
    }
    curves = query(_CURVES)
    points = curves.select(*_PAIR, pl.col("points").str.json_decode(_POINTS)).explode("points").unnest("points")
    step = (pl.len() / MAX_CURVE_POINTS).ceil()
    points = points.filter((pl.int_range(pl.len()) % step == 0).over(_PAIR) | ~pl.col("used"))
    provenance = {
        "parts": query(f"FROM estimate_sources WHERE model IN {_KEPT} ORDER BY benchmark, model, source_benchmark"),
        "curves": curves.drop("parameters", "points").with_columns(y=_drawn(curves)),
        "points": points,
        "mappings": warehouse.query("SELECT * EXCLUDE (parameters) FROM multivariate_mappings ORDER BY ALL"),
        "choices": warehouse.query("SELECT model, benchmark, policy, n_observations FROM scores ORDER BY ALL"),
        "observations": warehouse.query(_OBSERVATIONS),
    }
    return cells, provenance


def _drawn(curves: pl.DataFrame) -> pl.Series:
    """Each curve at even steps from `x_from` to `x_to`, so that the page needs no copy of the equations."""
    heights = [
        evaluate_curve(family, parameters, np.linspace(start, end, _CURVE_STEPS))
        for family, parameters, start, end in curves.select("family", "parameters", "x_from", "x_to").iter_rows()
    ]
    return pl.Series(np.reshape(heights, (-1, _CURVE_STEPS)).round(3))
