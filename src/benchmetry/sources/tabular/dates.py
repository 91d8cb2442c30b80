"""Dates as people write them. The order of day and month is decided for the column, never for one cell."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from benchmetry.errors import InputError
from benchmetry.settings.reading import DateOrder

_TIME = re.compile(r"(?i)(?:T|,?\s++(?:at\s++)?)[0-9]{1,2}:[0-9]{2}.*$")
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_NUMERIC = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\.?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. 年] ?(\d{1,2})(?:[-/. 月] ?(\d{1,2}))?[.日月]?", re.ASCII)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T_-]?\d{6}Z?)?", re.ASCII)
_SPREADSHEET_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)


def _date(year: str | int, month: str | int, day: str | int) -> date | None:
    year, month, day = int(year), int(month), int(day)
    year += (2000 if year < 70 else 1900) if year < 100 else 0
    real = 1900 <= year <= 2200 and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    return date(year, month, day) if real else None


def _with_month_name(text: str) -> date | None:
    from dateutil import parser

    try:
        # The default's leap year is too early to be accepted, so a date without a year has none.
        day = parser.parse(text, default=datetime(1600, 1, 1), ignoretz=True)
    except (ValueError, ArithmeticError):
        return None
    return _date(day.year, day.month, day.day)


def _evident(text: str) -> date | None:
    """A date whose spelling leaves no doubt. A month without a day is its first day."""
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return _date(match[1], match[2], match[3] or 1)
    if match := re.fullmatch(r"(\d{1,2})[-/.](\d{4})", text, re.ASCII):
        return _date(match[2], match[1], 1)
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text, re.ASCII):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5]))
    if re.fullmatch(r"[12]\d{9}(\d{3}){0,3}(\.\d+)?", text, re.ASCII):
        return _UNIX_EPOCH + timedelta(seconds=int(text[:10]))
    return _with_month_name(text) if re.search("[A-Za-z]{3}", text) else None


def _in_order(match: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, (match[1], match[3], match[4]), strict=True))
    return _date(parts["y"], parts["m"], parts["d"])


def _is_recent(year: str) -> bool:
    return int(year) >= 18


def _find_order(matches: list[re.Match[str]], name: str, place: str | None) -> str:
    day_first = [match[0] for match in matches if _in_order(match, "dmy") and not _in_order(match, "mdy")]
    month_first = [match[0] for match in matches if _in_order(match, "mdy") and not _in_order(match, "dmy")]
    year_first = all(len(match[4]) == 2 and _is_recent(match[1]) for match in matches)
    if year_first and not all(_is_recent(match[4]) for match in matches):
        cause = f"{matches[0][0]} could have the year first or last"
        raise InputError(name, f"{cause}; say which with --date-order ymd or --date-order dmy", place)
    if bool(day_first) != bool(month_first):
        return "dmy" if day_first else "mdy"
    doubtful = [match for match in matches if _in_order(match, "dmy") != _in_order(match, "mdy")]
    # Nobody writes the month first with dots.
    if not day_first and all(match[2] == "." for match in doubtful):
        return "dmy"
    if day_first:
        cause = f"{day_first[0]} puts the day first and {month_first[0]} the month"
    else:
        cause = f"{doubtful[0][0]} could have the day or the month first"
    raise InputError(name, f"{cause}; say which with --date-order dmy or --date-order mdy", place)


def _without_time(text: str) -> str:
    return _WEEKDAY.sub("", _TIME.sub("", text.strip()[:100]))[:40]


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str) -> date | None:
    """`order` is that of a date such as 01/02/2024. Any time of day is dropped."""
    day = _without_time(text)
    return _in_order(match, order) if (match := _NUMERIC.fullmatch(day)) else _evident(day)


def parse_dates(
    texts: Iterable[str | None], name: str, *, order: DateOrder | None = None, place: str | None = None
) -> pl.Series:
    """Each text's date, or NULL. Refuses a column whose order is in doubt."""
    days = [_without_time(text or "") for text in texts]
    chosen = order or _find_order(list(filter(None, map(_NUMERIC.fullmatch, sorted(set(days))))), name, place)
    return pl.Series([parse_date(day, chosen) for day in days], dtype=pl.Date)
