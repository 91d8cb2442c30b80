"""What a reader is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import polars as pl

from benchmetry.settings.plans import Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.tables.schema import Table

STEP = "@step"
"""A checkpoint's step travels to the catalogue in its model's name, after this. The word keeps it apart from an id such
as `mistral-large@2407`. The catalogue shortens the name to `RUN@STEP`."""


@dataclass(frozen=True)
class Document:
    """One file. Stored bytes are named by their hash, so only `name` tells what the file was called."""

    name: str
    path: Path
    heads: dict[tuple[int, str | None], str] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What `decoding.head` has found, since every format asks for it."""


@dataclass(frozen=True)
class Reading:
    """All that one source holds.

    `tables` maps a table of `warehouse.tables.readings`, or `REJECTED_ROWS`, to its rows. `accepted` counts the
    input rows that were used (cells, in a wide table); with the rejected and the skipped they are the rows read.
    `notes` tell the user about decisions, such as a unit or a separator; `warnings` tell of something to look into.
    `losses` tell of a file or column that the format should have and lacks, which makes the source degraded.
    """

    format: str
    tables: Mapping[Table, pl.DataFrame]
    accepted: int
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    losses: Sequence[str] = ()
    plan: Plan | None = None
    """What each column was taken to be, if the source is a table."""

    def rows(self, table: Table) -> pl.DataFrame:
        return table.conform(self.tables[table]) if table in self.tables else table.empty()


class Reader(Protocol):
    """A module that reads one format. It raises `InputError` for a file that it cannot read safely.

    It may also have `companions(path)`, the files beside a main file that belong to the same source, and
    `by_products(path)`, its tool's files and folders that hold no results, so that they are not taken for tables.
    """

    NAME: str

    def claims(self, document: Document) -> bool:
        """Whether this is a source's main file in this format, judged cheaply from its content."""

    def read(self, documents: Sequence[Document], options: ReadOptions) -> Reading:
        """Read the main file, which comes first, with its companions."""
