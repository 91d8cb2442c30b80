"""What of a user's cells may be copied into a table: names and ids, but no prompt and no secret."""

import hashlib
import re
from collections.abc import Callable, Sequence

import polars as pl

from benchmetry.sources import limits
from benchmetry.sources.secrets import MAY_HOLD_SECRET, names_a_secret, redact
from benchmetry.sources.tabular.grid import LIST_SEPARATOR, Cells

_OMITTED = "…"
_PROMPT_HEADER = re.compile(
    r"(?i)(?:^|[\W_])(?:prompt|question|problem|input|instruction|query|message|conversation|completion|response"
    r"|output|text|content|template|transcript|rationale)s?(?:[\W_](?:text|[ab]))?$"
)
_PROSE = r"(?s)^.{201}|\n|\?$|(?:\S+\s+){5}"
_LONG = re.compile(r"(?s)^.{101}|(?:^|\s)(?:\S+\s+){5}")
_NO_PLAIN_ID = r"(?s)^.{101}|[^A-Za-z0-9_.:/#@+-]"


def is_private(header: str) -> bool:
    return names_a_secret(header) or bool(_PROMPT_HEADER.search(header[-100:]))


def _change_where(cells: Cells, pattern: str, change: Callable[[str], str]) -> Cells:
    """Prompts are long and ids are many, so Polars finds the few that need a change."""
    found = cells.texts.str.contains(pattern)
    if not found.any():
        return cells
    changed = [change(text) for text in cells.texts.filter(found)]
    return cells.with_texts(cells.texts.clone().scatter(found.arg_true(), changed))


def without_secrets(cells: Cells) -> Cells:
    return _change_where(cells, MAY_HOLD_SECRET, redact)


def _fingerprint(text: str) -> str:
    return "text-" + hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]


def as_ids(cells: Cells, header: str) -> Cells:
    """Ids as they are written. Where a question's text serves as its id, a hash of the text stands in for it."""
    cells = _change_where(cells, _NO_PLAIN_ID if is_private(header) else _PROSE, _fingerprint)
    return _change_where(cells, MAY_HOLD_SECRET, lambda text: text if redact(text) == text else _fingerprint(text))


def short_only(cells: Cells, length: int = limits.ANSWER_LENGTH) -> Cells:
    return without_secrets(cells.rewrite(lambda text: text.replace(LIST_SEPARATOR, ", ") * (len(text) <= length)))


def quotable(text: str) -> str:
    """The text as a message or a rejected row may show it."""
    return _OMITTED if _LONG.search(text[:102]) else redact(text)


def row_texts(columns: Sequence[Cells | None]) -> pl.Series:
    """Each row's cells joined by commas. A column that is None is shown as left out."""
    shown = [column and column.compact().rewrite(quotable) for column in columns]
    texts = (pl.lit(column.gather(column.texts) if column else _OMITTED) for column in shown)
    return pl.select(pl.concat_str(texts, separator=",").alias("text")).to_series()


def listed(names: Sequence[str], most: int = 6) -> str:
    """Headers or names for a message, such as `a, b and 7 more`."""
    shown = ", ".join(quotable(name) or "(blank)" for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
