"""Tables as files for other tools."""

import re

import polars as pl

from benchmetry.text import FORMULA_START


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame fit for CSV: text that a spreadsheet would run as a formula gets a leading apostrophe."""
    flat = frame.with_columns(
        pl.Series(name, [None if value is None else str(value) for value in frame[name].to_list()], pl.String)
        for name, dtype in frame.schema.items()
        if dtype.is_nested() or dtype in (pl.Duration, pl.Binary, pl.Categorical, pl.Enum)
    )
    guarded = flat.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1"))
    return guarded.rename(lambda name: re.sub(FORMULA_START, r"'\1", name))
