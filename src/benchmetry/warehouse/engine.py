"""DuckDB connections that never reach the network."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import duckdb
import polars as pl

from benchmetry.sql import sql_text

_NOT_IN_POLARS = re.compile(r"\b(INTERVAL|UNION|BIT|BIGNUM|VARIANT|BLOB|TIME WITH TIME ZONE)\b")


def connect(
    path: Path | None = None, *, read_only: bool = False, **config: str | int | bool
) -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(str(path or ":memory:"), read_only=read_only, config={**offline, **config})
    connection.execute("SET enable_progress_bar = false")
    return connection


def fetch(connection: duckdb.DuckDBPyConnection, sql: str, parameters: object = None) -> pl.DataFrame:
    rows = connection.sql(sql, params=parameters)
    if rows is None:
        return pl.DataFrame()
    casts = ["::VARCHAR" if _NOT_IN_POLARS.search(str(kind)) else "" for kind in rows.types]
    if len(set(rows.columns)) < len(rows.columns):
        rows = rows.project("*")  # DuckDB numbers the repeated names.
    if any(casts):
        names = (name.replace('"', '""') for name in rows.columns)
        columns = (f'#{i}{cast} AS "{name}"' for i, (cast, name) in enumerate(zip(casts, names, strict=True), 1))
        rows = rows.project(", ".join(columns))
    try:
        # `rows.pl()` would import PyArrow and NumPy, which take a third of a short command's time.
        return pl.DataFrame(rows)
    except pl.exceptions.ComputeError as error:
        raise duckdb.Error(str(error).removeprefix("got external error: ")) from None


@cache
def _scratch_database() -> duckdb.DuckDBPyConnection:
    """Each cursor has its own registered frames. One thread keeps sums the same from run to run."""
    return connect(threads=1)


def run_sql(name: str, frames: Mapping[str, pl.DataFrame], **parameters: object) -> pl.DataFrame:
    """Run a named query over frames."""
    with _scratch_database().cursor() as connection:
        for table, frame in frames.items():
            connection.register(table, frame.to_arrow())
        return fetch(connection, sql_text(name), parameters or None)
