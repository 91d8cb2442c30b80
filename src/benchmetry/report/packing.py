"""Tables as compact text that can sit inside a page. `static/lib/data.js` reads it back."""

import base64
import gzip
import json
from collections.abc import Mapping

import polars as pl

from benchmetry.text import printable

_SIGNIFICANT_FIGURES = 5
_FAST_GZIP = 3
"""Higher levels take twice as long to save a tenth."""


def pack(tables: Mapping[str, pl.DataFrame]) -> str:
    """Base64 of gzip of JSON, column by column. No character of it means anything to HTML."""
    members = (f"{json.dumps(name)}:{_as_json(frame)}" for name, frame in tables.items())
    text = "{" + ",".join(members) + "}"
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=_FAST_GZIP, mtime=0)).decode()


def _as_json(frame: pl.DataFrame) -> str:
    if frame.is_empty():
        return "{}"
    columns = (_encoded(column).alias(column.name) for column in frame)
    return frame.lazy().select(columns).collect(engine="in-memory").write_ndjson()


def _encoded(column: pl.Series) -> pl.Expr:
    """Text becomes positions in a list of its distinct values, and numbers lose the digits that nobody reads."""
    values = pl.col(column.name)
    if column.dtype.is_temporal() or column.dtype == pl.String:
        words = column.unique().drop_nulls().cast(pl.String).sort()
        places = values.cast(pl.String).cast(pl.Enum(words)).to_physical()
        return pl.struct(words=pl.lit(list(map(printable, words)), pl.List(pl.String)), values=places.implode())
    if column.dtype.is_float() or column.dtype.is_decimal():
        number = values.cast(pl.Float64)
        short = (
            pl.when(number.abs() < 1000).then(number.round_sig_figs(_SIGNIFICANT_FIGURES)).otherwise(number.round(2))
        )
        # The page rounds again: 13.7496 must not become 13.75, and then 13.8.
        halfway = (((short.abs() * 10**places) % 1 - 0.5).abs() < 1e-6 for places in range(3))
        values = pl.when(pl.any_horizontal(halfway)).then(number).otherwise(short)
    return pl.struct(values=values.implode())
