"""Options that say what a file does not. Each is a flag of `run` and a key of a feed."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from benchmetry.settings.section import Section

Kind = Literal["scores", "responses", "votes", "models", "benchmarks", "items"]
Layout = Literal["long", "wide", "transposed"]
Unit = Literal["percent", "fraction", "rating"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
# A setting that holds several values is a flag that repeats, under a singular name.
REPEATED = {
    "columns": ("--column", "FIELD=HEADER"),
    "units": ("--unit-of", "BENCHMARK=UNIT"),
    "ignore_columns": ("--ignore-column", "HEADER"),
    "where": ("--where", "HEADER=VALUE"),
}


def flag_of(setting: str) -> str:
    return REPEATED[setting][0] if setting in REPEATED else f"--{setting.replace('_', '-')}"


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


class ReadOptions(Section):
    # The docstrings are the flags' help.
    model_config = ConfigDict(use_attribute_docstrings=True)

    benchmark: str | None = Field(default=None, pattern=r"\S")
    """The benchmark's name, for a file that does not give one."""
    model: str | None = Field(default=None, pattern=r"\S")
    """The model's name, for a file that does not give one."""
    harness: str | None = Field(default=None, pattern=r"\S")
    """The harness's name, for a file that does not give one."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Which header holds a field, such as score=Accuracy. #2 is the second column, and Model+Size joins two."""
    ignore_columns: tuple[str, ...] = ()
    """A header to leave out; * matches any text."""
    where: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    """Read only the rows with this value under a header, such as category=overall. Repeat it for more values."""
    kind: Kind | None = None
    """What a table holds."""
    layout: Layout | None = None
    """A row per result (long), per model (wide), or per benchmark or item (transposed)."""
    unit: Unit | None = None
    """The scale of the scores: 0-100, 0-1 or any other."""
    units: dict[str, Unit] = Field(default_factory=dict)
    """The scale of one benchmark's scores, such as arena=rating."""
    max_score: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Full marks, for results such as 7 out of 10."""
    decimal: DecimalMark | None = None
    """The decimal mark."""
    date_order: DateOrder | None = None
    """The order of day, month and year in a date such as 01/02/2025."""
    separator: str | None = None
    """The character between cells, or `tab`."""
    encoding: str | None = None
    """The text encoding, such as cp1251."""
    header_row: int | None = Field(default=None, ge=0)
    """The line that holds the headers, counted from 1; 0 if there are none."""
    sheet: str | None = None
    """Which table of several: a worksheet, a Markdown heading, or a JSON or YAML key such as data.rows."""
    metric: str | None = None
    """The metric or scorer to read, where there are several; for a cell such as 42/80, 1, 2 or `share`."""
    item_text: bool = False
    """Keep the questions that logs or results hold, in the project only. An item file's text is always kept."""

    def flags(self) -> Iterator[str]:
        """The options as a command line gives them."""
        for setting, value in self.model_dump(exclude_defaults=True).items():
            if isinstance(value, dict):
                value = tuple(f"{key}={each}" for key, values in value.items() for each in _each(values))
            for each in _each(value):
                yield flag_of(setting)
                if each is not True:
                    yield "tab" if each == "\t" else str(each).removesuffix(".0" * isinstance(each, float))

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = "\t" if separator in ("tab", r"\t") else separator
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError("give one character other than a quote, or `tab`")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError(f"{encoding} is not a known text encoding") from None
        return encoding
