"""The summary tables that lm-evaluation-harness and lighteval print, rewritten as a plain table of scores."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs import metrics
from benchmetry.sources.tabular.grid import CellGrid, GridBuilder
from benchmetry.sources.tabular.numbers import parse_numbers

_NEEDED = {"version", "metric", "value"}
_COLUMNS = ("task", "filter", "n-shot", "metric", "value", "stderr", "arrow")
_LIGHTEVAL_TASK = (
    r"^(?:(?:custom|leaderboard|lighteval|helm|original|harness|bigbench|extended|community)[:|])?(.+)[:|](\d+)$"
)
_ARGUMENTS = re.compile(r"\((?:.*[,{ ])?'?(?:pretrained|model)'?(?:=|: ')([^,)']+).*\), gen_kwargs")


def _headers(grid: CellGrid) -> list[str]:
    return [header.casefold() for header in grid.cells[0, :20].to_list()] if len(grid.lines) else []


def _is_printed(grid: CellGrid) -> bool:
    headers = _headers(grid)
    return set(headers) >= _NEEDED and headers[0] in ("task", "tasks", "groups") and "model" not in headers


def _rows(grid: CellGrid) -> pl.DataFrame:
    headers = ["task", *_headers(grid)[1:]]
    if not headers[after := min(headers.index("metric") + 1, len(headers) - 1)]:
        headers[after] = "arrow"
    frame = pl.DataFrame(
        {name: grid.cells[1:, headers.index(name)].series() for name in _COLUMNS if name in headers}
    ).with_columns(pl.lit(None, pl.String).alias(name) for name in _COLUMNS if name not in headers)
    # Some versions print the error as `np.float64(0.01)`.
    stderr = pl.col("stderr").str.replace(r"^np\.\w+\((.*)\)$", "${1}")
    number = pl.Series(parse_numbers(frame["value"].fill_null("")).value, nan_to_null=True)
    return frame.with_columns(pl.col("task").forward_fill(), stderr, line=grid.lines[1:], number=number)


def _rewritten(grid: CellGrid, name: str, options: ReadOptions) -> CellGrid:
    rows, task = _rows(grid), pl.col("task")
    lighteval = "filter" not in _headers(grid) and rows["task"].str.contains(_LIGHTEVAL_TASK).any()
    tool = "lighteval" if lighteval else "lm-eval"
    if lighteval:
        parts = task.str.extract_groups(_LIGHTEVAL_TASK).struct
        rows = rows.with_columns(parts[1].alias("n-shot"), task=pl.coalesce(parts[0], task))
        group = task.str.extract(r"^([^:]+):")
        member = task.str.ends_with(":_average").any().over(group, "n-shot") & ~task.str.ends_with(":_average")
    else:
        group = pl.when(~task.str.starts_with("- ")).then(task).forward_fill()
        member = task.str.starts_with("- ") & ((task == group) & pl.col("number").is_not_null()).any().over(group)
    proportions = [each for each in rows["metric"].drop_nulls().unique() if metrics.is_proportion(each)]
    metric, proportion = pl.col("metric"), pl.col("metric").is_in(proportions)
    preferred = [metric.str.to_lowercase() == (options.metric or "").lower(), proportion, metric.is_not_null()]
    chosen = pl.coalesce(metric.filter(each & (metric != "alias")).first().over("task") for each in preferred)
    rows = rows.with_columns(
        rule=pl.when((task == "all") & lighteval)
        .then(pl.lit("total or average"))
        .when(member)
        .then(pl.lit("subtask of a group"))
        .when(metric != chosen)
        .then(pl.lit("another metric"))
    )
    kept = rows.filter(pl.col("rule").is_null())
    in_percent = (pl.col("number").filter(proportion) > 1).mean() > 0.5
    filters = pl.col("filter").replace("none", None)
    stated = _ARGUMENTS.search(grid.lead[-2000:])
    table = kept.select(
        benchmark=task.str.strip_prefix("- ").str.strip_suffix(":_average"),
        harness=pl.concat_str(
            pl.lit(options.harness, pl.String), pl.lit(tool), pl.col("n-shot") + "-shot", metric, filters,
            separator=", ", ignore_nulls=True,
        ),
        metric=pl.concat_str(metric, pl.col("arrow").replace("↑", None), separator=" ", ignore_nulls=True),
        score="value",
        stderr="stderr",
        unit=pl.when(~proportion)
        .then(pl.lit("rating"))
        .when(in_percent | (pl.col("number") > 1).any().over("task"))
        .then(pl.lit("percent"))
        .otherwise(pl.lit("fraction")),
        **{"model": pl.lit(stated[1])} if stated and not options.model else {},
        **{"partial": pl.lit("true")} if re.search(r"\blimit: \d", grid.lead) else {},
    )  # fmt: skip
    builder = GridBuilder(name)
    builder.add_columns(table.head(len(kept)).get_columns(), kept["line"].to_numpy())
    cells, lines, _ = builder.finish(header=table.columns)
    used = ", ".join(kept["metric"].drop_nulls().unique(maintain_order=True).head(6))
    notes = (f"Columns: benchmark=Task, score=Value, for the metric {used}; --metric names another.",)
    skipped = dict(rows["rule"].drop_nulls().value_counts().sort("rule").rows())
    changes: dict[str, Any] = {"cells": cells, "lines": lines, "lengths": None, "notes": notes, "skipped": skipped}
    return replace(grid, format=f"{tool} summary", headed=True, mapped=True, **changes)


def plain_summaries(grids: Sequence[CellGrid], name: str, options: ReadOptions) -> list[CellGrid]:
    """The grids, with each printed summary rewritten. lm-eval's table of groups only repeats its table of tasks."""
    repeats = any(_is_printed(grid) and _headers(grid)[0] != "groups" for grid in grids)
    return [
        _rewritten(grid, name, options) if _is_printed(grid) else grid
        for grid in grids
        if not (repeats and _is_printed(grid) and _headers(grid)[0] == "groups")
    ]
