"""The catalogue's CSV files: those shipped in the package, and those with which a project extends them."""

import json
from pathlib import Path

import polars as pl

from benchmetry.errors import InputError
from benchmetry.sources.decoding import read_text
from benchmetry.sources.public.known_benchmarks import shipped_rows
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.dates import parse_dates
from benchmetry.sources.tabular.fields import header_key
from benchmetry.sources.tabular.frames import text_frame
from benchmetry.sources.tabular.numbers import as_flag, find_marks, parse_numbers
from benchmetry.tables.catalog import BENCHMARKS, HARNESSES, MODELS, OBSERVATIONS
from benchmetry.tables.schema import Column, Table

ALIASES, BENCHMARK_FILE, MODEL_FILE, HARNESS_FILE = "aliases.csv", "benchmarks.csv", "models.csv", "harnesses.csv"
PRICE_FILE, CORRECTIONS = "prices.csv", "corrections.csv"
MODALITIES = ("text", "image", "video", "audio")
KINDS = ("model", "benchmark", "harness", "developer", "canonical")


def _columns(table: Table, names: str) -> tuple[Column, ...]:
    return tuple(column for name in names.split() for column in table.columns if column.name == name)


# Each file's columns. Only those that are `required` must be there.
_COLUMNS = {
    ALIASES: (
        Column("alias", "VARCHAR", "", required=True),
        Column("name", "VARCHAR", "", required=True),
        Column("kind", "VARCHAR", "", values=KINDS),
        Column("source", "VARCHAR", ""),
    ),
    BENCHMARK_FILE: (
        *_columns(
            BENCHMARKS,
            "benchmark title chance capability agentic n_items scale_min scale_max ceiling superseded_by suite "
            "open_to_specialists",
        ),
        Column("unit", "VARCHAR", "", values=("percent", "rating")),
        Column("higher_is_better", "BOOLEAN", ""),
        Column("modality", "VARCHAR", "", values=MODALITIES),
    ),
    MODEL_FILE: (
        *_columns(MODELS, "model developer released reasoning open_weights modalities"),
        Column("is_system", "BOOLEAN", ""),
        Column("display_name", "VARCHAR", ""),
    ),
    HARNESS_FILE: (*_columns(HARNESSES, "harness agentic"), Column("benchmark", "VARCHAR", "")),
    CORRECTIONS: (
        *_columns(OBSERVATIONS, "model benchmark"),
        Column("score", "DOUBLE", ""),
        Column("reason", "VARCHAR", "", required=True),
        *(Column(name, "VARCHAR", "") for name in ("source", "harness")),
    ),
    PRICE_FILE: (
        *_columns(MODELS, "model"),
        *(Column(name, "DOUBLE", "", required=True, between=(0, None)) for name in ("input_price", "output_price")),
        Column("valid_from", "DATE", ""),
    ),
}
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_EXPECTED = {"BOOLEAN": "true or false", "DATE": "a date", "DOUBLE": "a number", "BIGINT": "a whole number above 0"}


def shipped(name: str) -> tuple[dict[str, str], ...]:
    return shipped_rows(name, "benchmetry.catalog.data")


def project_file(name: str, path: Path | None) -> pl.DataFrame:
    """A project's file with typed columns and each row's line in `row`; empty without a `path`.

    In `models.csv`, columns that the catalogue does not know become `attributes`. Elsewhere they are a mistake.
    """
    columns = {header_key(column.name): column for column in _COLUMNS[name]}
    required = [column.name for column in columns.values() if column.required]
    # A blank score removes an observation, so the column's absence must not pass for one.
    required += ["score"] * (name == CORRECTIONS)
    if path is None:
        extra = (Column("attributes", "VARCHAR", ""),) if name == MODEL_FILE else ()
        return Table(name, "", (Column("row", "BIGINT", ""), *_COLUMNS[name], *extra)).empty()
    frame = text_frame(read_text(Document(name, path)), name, required=required)
    headers = {header_key(header): header for header in frame.columns if header != "row"}
    others = [header for key, header in headers.items() if key not in columns and key not in _NOTES]
    if others and name != MODEL_FILE:
        known = ", ".join(column.name for column in columns.values())
        raise InputError(name, f"the column {others[0]!r} is not known; the columns are {known} and note")
    blank = pl.Series([None] * frame.height, dtype=pl.String)
    typed = frame.select(
        "row",
        *(
            _typed(name, column, frame[headers[key]] if key in headers else blank, frame["row"]).alias(column.name)
            for key, column in columns.items()
        ),
    )
    if name == CORRECTIONS:
        return typed.with_columns(is_percent=frame["score"].str.contains("%"))
    if name != MODEL_FILE:
        return typed
    attributes = [
        json.dumps(given, ensure_ascii=False) if (given := {key: row[key] for key in others if row[key]}) else None
        for row in frame.iter_rows(named=True)
    ]
    return typed.with_columns(attributes=pl.Series(attributes, dtype=pl.String))


def _typed(name: str, column: Column, texts: pl.Series, lines: pl.Series) -> pl.Series:
    expected = _EXPECTED.get(column.type)
    if column.type == "BOOLEAN":
        values = pl.Series([as_flag(text or "") for text in texts], dtype=pl.Boolean)
    elif column.type == "DATE":
        values = parse_dates(texts, name)
    elif column.type == "BIGINT":
        values = _numbers(texts, name, counts=True)
        values = _where(values, (values > 0) & (values % 1 == 0)).cast(pl.Int64, strict=False)
    elif column.name == "chance":
        values, expected = _numbers(texts, name), "a percentage from 0 to below 100, such as 25"
        # One in four written as 0.25 would otherwise pass as a quarter of a point.
        values = _where(values, (values == 0) | values.is_between(1, 100, "left") | texts.str.contains(r"^0\D\d+ ?%"))
    elif column.type == "DOUBLE":
        values = _numbers(texts, name)
        if column.between == (0, None):
            values, expected = _where(values, values >= 0), "a number of 0 or more"
    elif column.values:
        values, expected = texts.str.to_lowercase(), f"one of {', '.join(map(str, column.values))}"
        values = _where(values, values.is_in(column.values))
    elif column.name == "modalities":
        expected = f"a list of {', '.join(MODALITIES)}"
        listed = texts.str.to_lowercase().str.extract_all(r"\w+")
        values = _where(listed.list.join(","), listed.list.eval(pl.element().is_in(MODALITIES)).list.all())
    else:
        values = texts
    for at in (values.is_null() & (texts.is_not_null() | column.required)).arg_true().head(1):
        cause = f"{column.name} is {texts[at]!r}, but must be {expected}" if texts[at] else f"{column.name} is blank"
        raise InputError(name, cause, f"line {lines[at]}")
    return values


def _numbers(texts: pl.Series, name: str, *, counts: bool = False) -> pl.Series:
    texts = texts.fill_null("")
    return pl.Series(parse_numbers(texts, find_marks(texts, name, counts=counts)).value, nan_to_null=True)


def _where(values: pl.Series, valid: pl.Series) -> pl.Series:
    return pl.select(pl.when(valid).then(values)).to_series()
