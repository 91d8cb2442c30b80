"""The ledger that accounts for every row of a source: accepted, rejected with a reason, or skipped by a rule."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmetry.errors import InputError
from benchmetry.sources.reading import Reading
from benchmetry.tables.ingest import REJECTED_ROWS
from benchmetry.tables.readings import READ_BENCHMARKS, READ_MODELS, READ_REGISTRY
from benchmetry.tables.schema import Table

_SHOWN_CHARACTERS = 500
# Many rows of a source may state the same fact.
_FACTS = {READ_MODELS, READ_BENCHMARKS, READ_REGISTRY}


class BadRow(Exception):
    """Rejects the row being read; the message is the reason."""


class SkipRow(Exception):
    """Skips the row being read; the message names the rule."""


@dataclass
class Ledger:
    """Collects what a file holds, row by row (`row`, `add`, `reject`) or in bulk (`reject_rows`, `reading`)."""

    name: str
    accepted: int = field(default=0, init=False)
    skipped: Counter[str] = field(default_factory=Counter, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    warnings: list[str] = field(default_factory=list, init=False)
    losses: list[str] = field(default_factory=list, init=False)
    _rows: dict[Table, list[Mapping[str, Any]]] = field(default_factory=lambda: defaultdict(list), init=False)
    _rejected: list[pl.DataFrame] = field(default_factory=list, init=False)
    _place: dict[str, Any] = field(default_factory=dict, init=False)

    @contextmanager
    def row(self, number: int, record: object = None, file: str | None = None) -> Iterator[None]:
        """Read one row. It is accepted, unless `BadRow` or `SkipRow` ends it: then what it added is taken back."""
        self._place = {"file": file or self.name, "row": number}
        sizes = list(map(len, self._rows.values()))
        try:
            yield
            self.accepted += 1
        except (BadRow, SkipRow) as cause:
            for rows, size in zip(self._rows.values(), chain(sizes, repeat(0)), strict=False):
                del rows[size:]
            if isinstance(cause, SkipRow):
                self.skip(str(cause))
            else:
                shown = json.dumps(record, default=str, ensure_ascii=False, skipkeys=True)[:_SHOWN_CHARACTERS]
                self.reject(number, str(cause), None if record is None else shown, file)

    def add(self, table: Table, **values: Any) -> None:
        """Add a row to a table. Within `row`, a table that keeps the file and row gets them."""
        self._rows[table].append(self._place | values if "file" in table.schema else values)

    def extend(self, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows[table] += rows

    def skip(self, rule: str, rows: int = 1) -> None:
        if rows:
            self.skipped[rule] += int(rows)

    def reject(self, row: int, reason: str, text: str | None = None, file: str | None = None) -> None:
        self.add(REJECTED_ROWS, file=file or self.name, row=row, reason=reason, text=text)

    def reject_rows(self, rows: NDArray[Any], reason: str, texts: pl.Series | None = None) -> None:
        """Reject many rows for one reason, with one text for each or for all."""
        text = pl.lit(None, pl.String) if texts is None else pl.lit(texts[0]) if len(texts) == 1 else texts
        frame = pl.DataFrame({"row": np.asarray(rows, np.int64)})
        self._rejected.append(frame.select(file=pl.lit(self.name), row="row", reason=pl.lit(reason), text=text))

    @property
    def rejected(self) -> pl.DataFrame:
        """The rejected rows: first those rejected singly, as they came, then the others in the file's order."""
        single = _frame(REJECTED_ROWS, self._rows.get(REJECTED_ROWS, []))
        if not self._rejected:
            return single
        return pl.concat([single, pl.concat(self._rejected).sort("row", maintain_order=True)], how="diagonal")

    def refusal(self, cause: str, row: int | None = None) -> InputError:
        return InputError(self.name, cause, f"row {row}" if row else None)

    def nothing_usable(self) -> InputError:
        for first in self.rejected.head(1).iter_rows(named=True):
            return InputError(first["file"], f"no row is usable; in this one, {first['reason']}", f"row {first['row']}")
        reasons = ", ".join(f"{rule}: {number:,}" for rule, number in self.skipped.items())
        return self.refusal(f"it holds no usable rows{f' ({reasons})' if reasons else ''}")

    def reading(self, format: str, frames: Mapping[Table, pl.DataFrame] | None = None, accepted: int = 0) -> Reading:
        """All that was added, with any tables that were built in bulk from `accepted` more rows."""
        if not self.accepted + accepted:
            raise self.nothing_usable()
        tables = {table: _frame(table, rows) for table, rows in self._rows.items() if rows}
        tables |= {table: tables[table].unique(maintain_order=True) for table in tables.keys() & _FACTS}
        tables |= {**(frames or {}), REJECTED_ROWS: self.rejected}
        notes, warnings = list(dict.fromkeys(self.notes)), list(dict.fromkeys(self.warnings))
        return Reading(format, tables, self.accepted + accepted, dict(+self.skipped), notes, warnings, self.losses)


def _frame(table: Table, rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={name: dtype for name, dtype in table.schema.items() if name != "source"})
