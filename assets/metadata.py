"""What the Dagster UI shows about a table."""

import re
from typing import Any

import dagster as dg

from benchmetry.assets.build import Build
from benchmetry.warehouse.parts import row_count
from benchmetry.warehouse.schema import Table

_PREVIEW_ROWS = 5


def declared_metadata(table: Table) -> dict[str, Any]:
    columns = [dg.TableColumn(column.name, column.type, column.description) for column in table.columns]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def table_metadata(build: Build, table: Table) -> dict[str, Any]:
    parts = build.parts(table)
    metadata: dict[str, Any] = {"dagster/row_count": row_count(parts)}
    if parts:
        rows = build.store.scan(table, parts[:1]).head(_PREVIEW_ROWS).collect().rows()
        lines = [map(_as_text, table.schema), ["---"] * len(table.columns), *(map(_as_text, row) for row in rows)]
        metadata["preview"] = dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return metadata


def _as_text(value: object) -> str:
    """A Markdown cell in which users' text cannot become a link, an image or HTML."""
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)[:80]
    return "`" + re.sub(r"[`|\s]", " ", text) + "`" if text.strip() else ""
