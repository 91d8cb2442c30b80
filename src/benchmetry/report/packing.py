"""Tables as compact text that can sit inside a page. `static/data.js` reads it back."""

import base64
import gzip
import json
from collections.abc import Mapping

import polars as pl

from benchmetry.text import printable

_SIGNIFICANT_FIGURES = 5


def pack(tables: Mapping[str, pl.DataFrame]) -> str:
    """Base64 of gzip of JSON, column by column. No character of it means anything to HTML."""
    content = {name: {column.name: _encode(column) for column in frame} for name, frame in tables.items()}
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()


def _encode(column: pl.Series) -> dict[str, list]:
    """Text becomes positions in a list of its distinct values, and numbers lose the digits that nobody reads."""
    if column.dtype.is_temporal() or column.dtype == pl.String:
        text = column.cast(pl.String)
        words = text.drop_nulls().unique().sort()
        return {"words": list(map(printable, words)), "values": text.cast(pl.Enum(words)).to_physical().to_list()}
    if column.dtype.is_float() or column.dtype.is_decimal():
        number = pl.first().cast(pl.Float64)
        short = (
            pl.when(number.abs() < 1000).then(number.round_sig_figs(_SIGNIFICANT_FIGURES)).otherwise(number.round(2))
        )
        column = column.to_frame().select(pl.when(number.is_finite()).then(short)).to_series()
    return {"values": column.to_list()}
