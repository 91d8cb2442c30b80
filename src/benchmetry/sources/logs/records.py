"""Take named fields from a log. A field that no record declares is never copied, so prompts and secrets stay behind."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.decoding import head
from benchmetry.sources.ledger import Ledger
from benchmetry.sources.loaders import load_json, parse_json, text_lines
from benchmetry.sources.reading import Document
from benchmetry.sources.secrets import names_a_secret, redact
from benchmetry.sources.tabular.file_names import model_in_path

_WORDS = re.compile(r"[\w .,:+/()-]{1,60}")
_PREAMBLE = re.compile(r"\A\s*(?:(?://|```).*\s*)*")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?\s*:?|[][{}]')
_NO_NAME = re.compile(r"(?:eval|results?|output|runs?|jobs?|[\W\d_T])*+")
_OUTLINE_DEPTH = 6


def number(value: object) -> float | None:
    """A finite number. Logs also write `"N/A"`, `"Infinity"`, NaN and numbers in quotes."""
    try:
        result = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def day(value: object) -> date | None:
    """The UTC date of an ISO time, or of Unix seconds or milliseconds."""
    try:
        # As seconds, a date such as 20250101 would fall in 1970.
        if (seconds := number(value)) and seconds >= 1e8:
            return datetime.fromtimestamp(seconds / (1000 if seconds > 1e11 else 1), UTC).date()
        moment = datetime.fromisoformat(str(value))
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError, OSError):
        return None


def seconds_between(start: str, end: str) -> float | None:
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (ValueError, TypeError):
        return None


def whole(value: object) -> object:
    """Tools that pass JSON through floats write the id 12 as 12.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Number = Annotated[float | None, BeforeValidator(number)]
Day = Annotated[date | None, BeforeValidator(day)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Id = Annotated[str, Field(min_length=1, max_length=1000), BeforeValidator(whole)]


class LogRecord(BaseModel):
    """Part of a log. A null counts as an absent field."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=(), defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return {key: item for key, item in fields.items() if item is not None} if isinstance(fields, dict) else fields


R = TypeVar("R", bound=LogRecord)


def parse(kind: type[R], value: object, file: str) -> R:
    """The value as a record. The error names the field, and never quotes the log."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = "an object is expected" if first["type"] == "model_type" else first["msg"].lower()
        raise InputError(file, cause, ".".join(map(str, first["loc"])) or None) from None


def try_parse(kind: type[R], value: object) -> R | str:
    """The record, or the reason to reject it."""
    try:
        return parse(kind, value, "")
    except InputError as error:
        return f"{error.place}: {error.cause}" if error.place else error.cause


def load(kind: type[R], document: Document) -> R:
    return parse(kind, load_json(document), document.name)


def parse_each(
    kind: type[R], values: Iterable[object], ledger: Ledger, file: str | None = None
) -> Iterator[tuple[int, R]]:
    """Each record with its position. A value that is none is rejected."""
    for row, value in enumerate(values, 1):
        if isinstance(record := try_parse(kind, value), str):
            ledger.reject(row, record, file=file)
        else:
            yield row, record


def parse_lines(kind: type[R], document: Document, ledger: Ledger) -> Iterator[tuple[int, R]]:
    """Each record with its line's number. A line that is none is rejected."""
    for row, line in text_lines(document):
        try:
            record = try_parse(kind, parse_json(line, document.name, line=row))
        except InputError as error:
            record = error.cause
        if isinstance(record, str):
            ledger.reject(row, record, file=document.name)
        else:
            yield row, record


def opening_keys(document: Document, depth: int = 1) -> dict[str, str]:
    """The keys at one depth of the opening JSON value, each with its value's first character, from the first bytes."""
    return {key: start for level, _, key, start in _outline(head(document)) if level == depth}


def has_keys(document: Document, *paths: str) -> bool:
    """Whether the opening JSON value has all of these keys in its first bytes. `a.b` is `b` in `a`, or in its list."""
    return {path for _, path, _, _ in _outline(head(document))}.issuperset(paths)


@lru_cache(maxsize=1)
def _outline(text: str) -> list[tuple[int, str, str, str]]:
    """Each key's depth, path and name, and its value's first character. Every reader asks this of the same text."""
    # A log behind a comment or a code fence is still a log: it is refused as one, and not read as a table.
    text = _PREAMBLE.sub("", text)
    keys, trail = [], list[str]()
    for token in _TOKEN.finditer(text if text[:1] in ("{", "[") else ""):
        mark = token[0]
        if mark in ("{", "["):
            trail.append("")
        elif mark in ("}", "]"):
            trail.pop()
        elif mark.endswith(":") and len(trail) <= _OUTLINE_DEPTH:
            trail[-1] = mark[:-1].strip().strip('"')[:200]
            start = text[token.end() : token.end() + 200].lstrip()[:1]
            keys.append((len(trail), ".".join(filter(None, trail)), trail[-1], start))
        if not trail:
            break
    return keys


def given_path(document: Document) -> PurePath:
    """The path that the file was given under, as it was before any gzip."""
    path = PurePath(document.name.replace("\\", "/").removesuffix(".gz"))
    return path.with_suffix(".json") if path.suffix == ".JSON" else path


def model_of_path(document: Document) -> str | None:
    """The name of the file, or of the nearest folder that says more, unless that is only a date or `results`."""
    name = model_in_path(document.name)
    return None if is_only_a_date_or_role(name) else name.replace("__", "/")


def is_only_a_date_or_role(name: str) -> bool:
    """True of a file or folder such as `results_2025-03-04`, whose name says nothing of the model."""
    return bool(_NO_NAME.fullmatch(name))


def existing(paths: Iterable[Path]) -> list[Path]:
    """Those of the files that exist, plain or else gzipped."""
    found = (next(filter(Path.is_file, (path, Path(f"{path}.gz"))), None) for path in paths)
    return list(dict.fromkeys(filter(None, found)))


def short_answer(value: object) -> str | None:
    """A choice, number or few words. Anything longer is free text."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return text if 0 < len(text) <= limits.ANSWER_LENGTH and "\n" not in text and redact(text) == text else None


def named(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The values of these keys, where they are finite numbers, booleans or a few plain words."""

    def plain(value: object) -> bool:
        if isinstance(value, str):
            return bool(_WORDS.fullmatch(value)) and "://" not in value and redact(value) == value
        return number(value) is not None

    return {key: values[key] for key in keys if plain(values.get(key)) and not names_a_secret(key)}


def folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def with_selection(benchmark: str, selection: Mapping[str, Any]) -> str:
    """Such as `mmlu (subject=philosophy)`."""
    return f"{benchmark} ({', '.join(spelt(selection))})" if selection else benchmark


def spelt(values: Mapping[str, Any]) -> list[str]:
    """Such as `cot=true`, in the order of the keys."""
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in sorted(values.items())]
