"""Strict readers of the public sources' records and single values."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.public.ledger import BadRow, SkipRow

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_ISO_DATE = re.compile(r"(?P<year>\d{4})-?(?P<month>\d\d)-?(?P<day>\d\d)(?!\d)")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)[/.-](?P<month>\d\d?)[/.-](?P<year>\d{4})")


def text(value: object) -> str | None:
    """Text with its spacing tidied; None for a blank or for what is not text."""
    return (" ".join(value.split()) or None) if isinstance(value, str) else None


def name(value: object, what: str) -> str:
    found = text(value)
    if found is None or len(found) > limits.NAME_LENGTH:
        raise BadRow(f"the {what} is {'too long' if found else 'missing'}")
    return found


def number(value: object, scale: float = 1) -> float | None:
    """A finite number times `scale`, or None. A cell with a percent sign is a percentage already."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    cell = str(value).strip()
    digits = cell.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits):
        return None
    result = float(digits) * (1 if cell.endswith("%") else scale)
    return round(result, 10) if math.isfinite(result) else None


def count(value: object) -> int | None:
    found = number(value)
    return int(found) if found is not None and 0 < found < 2**53 else None


def score(value: object, unit: str = "percent", scale: float = 1) -> float:
    if value is None or str(value).strip() in ("", "N/A"):
        raise SkipRow("no score")
    found = number(value, scale)
    if found is None:
        raise BadRow(f"the score {str(value)[:40]!r} is not a number")
    if unit == "percent" and not 0 <= found <= 100:
        raise BadRow(f"the score {value} is outside 0 to {100 / scale:g}")
    return found


def day(value: object) -> date | None:
    """The date that a value starts with. The public sources write the year first or the day first, never the month."""
    match = _ISO_DATE.match(str(value).strip()) or _DAY_FIRST.match(str(value).strip())
    try:
        return date(int(match["year"]), int(match["month"]), int(match["day"])) if match else None
    except ValueError:
        return None


def flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def mapping(value: object) -> Mapping[Any, Any]:
    """The value if it is a mapping, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def json_object(**values: object) -> str | None:
    known = {key: value for key, value in values.items() if value is not None}
    return json.dumps(known, sort_keys=True, ensure_ascii=False) if known else None


def csv_rows(content: str, file: str) -> list[tuple[int, dict[str, str]]]:
    """Each record with the line that it starts on. A record of the wrong width means a damaged file."""
    reader = csv.reader(io.StringIO(content, newline=""), strict=True)
    rows, line = [], 1
    try:
        header = [cell.strip() for cell in next(reader, [])]
        line = reader.line_num + 1
        for cells in reader:
            if cells and len(cells) != len(header):
                cause = f"{len(cells)} cells stand under {len(header)} headers: the file is damaged or cut short"
                raise InputError(file, cause, f"line {line}")
            if cells:
                rows.append((line, {key: value for key, value in zip(header, cells, strict=True) if key}))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(file, f"the table is damaged or cut short ({error})", f"line {line}") from None
    return rows
