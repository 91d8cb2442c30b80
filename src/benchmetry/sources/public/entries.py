"""A public source's records, and strict readers of their values."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from typing import Any

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.ledger import BadRow, SkipRow
from benchmetry.sources.tabular.dates import parse_date
from benchmetry.sources.tabular.numbers import Marks, is_missing, parse_number


@dataclass(frozen=True)
class Entry:
    """One record. A value that is absent or unreadable is None, but `name` and `score` end the ledger's row."""

    line: int
    raw: Mapping[Any, Any]
    fault: str | None = None

    def text(self, key: str | None) -> str | None:
        return text(self.raw.get(key))

    def name(self, key: str, what: str = "model") -> str:
        if self.fault:
            raise BadRow(self.fault)
        found = self.text(key)
        if found is None or len(found) > limits.NAME_LENGTH:
            raise BadRow(f"the {what} is {'too long' if found else 'missing'}")
        return found

    def flag(self, key: str) -> bool | None:
        return value if isinstance(value := self.raw.get(key), bool) else None

    def day(self, key: str | None) -> date | None:
        # The public sources write the year first or the day first, never the month.
        return parse_date(str(self.raw[key]), "dmy") if key in self.raw else None

    def number(self, key: str | None, scale: float = 1) -> float | None:
        """The number times `scale`. With a percent sign it is a percentage already."""
        value, _, percent = parse_number(str(self.raw[key]), Marks()) if key in self.raw else (math.nan, 0, False)
        return None if math.isnan(value) else round(value * (1 if percent else scale), 10)

    def count(self, key: str, scale: float = 1) -> int | None:
        found = self.number(key, scale)
        return round(found) if found is not None and 0 < found < 2**53 else None

    def score(self, key: str, unit: str = "percent", scale: float = 1) -> float:
        found = self.number(key, scale)
        if found is None and is_missing(str(self.raw.get(key)).strip()):
            raise SkipRow("no score")
        if found is None:
            raise BadRow(f"the score {str(self.raw[key])[:40]!r} is not a number")
        if unit == "percent" and not 0 <= found <= 100:
            raise BadRow(f"the score {self.raw[key]} is outside 0 to {100 / scale:g}")
        return found


def entries(records: Iterable[object]) -> list[Entry]:
    return numbered_entries(enumerate(records, 1))


def numbered_entries(numbered: Iterable[tuple[int, object]]) -> list[Entry]:
    return [Entry(line, mapping(record)) for line, record in numbered]


def require(records: list[Entry], file: str, *keys: str) -> list[Entry]:
    """The records, unless none of them has one of the keys, as when a publisher renames it."""
    for key in keys:
        if not any(key in record.raw for record in records):
            raise InputError(file, f"it has no record with the field {key!r}")
    return records


def csv_entries(content: str, file: str, *required: str) -> list[Entry]:
    """Each record with the line that it starts on. One of the wrong width has a `fault`.

    A file that is cut exactly at the end of a record cannot be told from a shorter one.
    """
    reader = csv.reader(io.StringIO(content, newline=""), strict=True)
    rows, faults, line = {}, {}, 1
    try:
        header = [cell.strip() for cell in next(reader, [])]
        if absent := [name for name in required if name not in header]:
            raise InputError(file, f"it has no column {absent[0]!r}")
        line = reader.line_num + 1
        for cells in reader:
            if cells and len(cells) != len(header):
                faults[line] = f"{len(cells)} cells stand under {len(header)} headers"
            if cells:
                rows[line] = {key: value for key, value in zip_longest(header, cells, fillvalue="") if key}
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(file, f"the table is damaged or cut short ({error})", f"line {line}") from None
    if (last := max(rows, default=0)) in faults and not content.endswith(("\n", "\r")):
        raise InputError(file, f"{faults[last]}: the file is cut short", f"line {last}")
    return [Entry(line, row, faults.get(line)) for line, row in rows.items()]


def text(value: object) -> str | None:
    """Text with its spacing tidied; None for a blank or for what is not text."""
    return (" ".join(value.split()) or None) if isinstance(value, str) else None


def mapping(value: object) -> Mapping[Any, Any]:
    """The value if it is a mapping, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    """The value if it is a list, and otherwise an empty one."""
    return value if isinstance(value, list) else []


def json_object(**values: object) -> str | None:
    known = {key: value for key, value in values.items() if value is not None}
    return json.dumps(known, sort_keys=True, ensure_ascii=False) if known else None
