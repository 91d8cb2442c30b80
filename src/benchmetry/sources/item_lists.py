"""The lists of items that users keep in a project folder: verdicts.csv and exposed.csv."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from benchmetry.errors import InputError
from benchmetry.sources.decoding import read_text
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.dates import parse_dates
from benchmetry.sources.tabular.fields import header_key
from benchmetry.sources.tabular.frames import text_frame

VERDICTS_FILE, EXPOSED_FILE = "verdicts.csv", "exposed.csv"
VERDICTS = ("keep", "drop", "unsure")


def read_verdicts(path: Path) -> pl.DataFrame:
    """`benchmark`, `item`, `verdict`, `verdict_note` and `row`. A blank verdict is `unsure`."""
    rows = _read(path, ["verdict"], ["note"]).with_columns(pl.col("verdict").str.to_lowercase().fill_null("unsure"))
    if (odd := rows.filter(~pl.col("verdict").is_in(VERDICTS))).height:
        cause = f"the verdict {odd['verdict'][0]!r} is not one of {', '.join(VERDICTS)}"
        raise InputError(path.name, cause, f"line {odd['row'][0]}")
    return rows.rename({"note": "verdict_note"})


def check_one_verdict_each(verdicts: pl.DataFrame) -> None:
    if (torn := verdicts.filter(pl.col("verdict").n_unique().over("benchmark", "item") > 1)).height:
        lines = torn.filter(benchmark=torn["benchmark"][0], item=torn["item"][0])["row"]
        cause = f"the item {torn['item'][0]!r} has different verdicts; leave one"
        raise InputError(VERDICTS_FILE, cause, f"lines {' and '.join(map(str, lines.sort()))}")


def read_exposed(path: Path) -> pl.DataFrame:
    """`benchmark`, `item`, `item_set`, `since` and `row`."""
    rows = _read(path, [], ["set", "since"])
    since = parse_dates(rows["since"], path.name, place="column since")
    if (odd := rows.filter(pl.col("since").is_not_null() & since.is_null())).height:
        raise InputError(path.name, f"{odd['since'][0]!r} is not a date such as 2025-01-31", f"line {odd['row'][0]}")
    return rows.with_columns(pl.col("set").fill_null(EXPOSED_FILE), since=since).rename({"set": "item_set"})


def _read(path: Path, required: Sequence[str], optional: Sequence[str]) -> pl.DataFrame:
    names = ["benchmark", "item", *required]
    rows = text_frame(read_text(Document(path.name, path)), path.name, required=names)
    for name in names[:2]:
        if (blank := rows.filter(pl.col(name).is_null())).height:
            raise InputError(path.name, f"the {name} is blank", f"line {blank['row'][0]}")
    headers = {header_key(header): header for header in rows.columns}
    found = {name: pl.col(headers[name]) if name in headers else pl.lit(None, pl.String) for name in optional}
    return rows.select(*names, "row", **found)
