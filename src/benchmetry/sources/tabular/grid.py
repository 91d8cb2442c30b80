"""Every table format is first turned into one shape: a grid of text, with each distinct text stored once.

Parsing then costs one step per distinct text, and a wide or transposed table is only another view of the same codes.
Names are tested and rewritten in Python, since one call to Polars costs as much as a few hundred of them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmetry.sources import limits

Mask = NDArray[np.bool_]
Codes = NDArray[np.uint32]
Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
# Which decimal mark a format suggests: "typed" formats store numbers as numbers, so a point is nearly always decimal.
Habit = Literal["typed", "point", "unknown", "comma"]

LIST_SEPARATOR = ",\x1f"
"""Between the members of a list that stands in one cell."""
_PADDING = " \t\r\n\x0b\x0c\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"
_NULL = pl.Series([None], dtype=pl.String)


def cell_text(value: Any) -> str:
    """A JSON or YAML value, whose numbers are still text, as a cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return LIST_SEPARATOR.join(value)
    return "" if value is None or value == {} else "(nested)"


@dataclass(frozen=True)
class Cells:
    """An array of texts, as codes into `texts`. Code 0 is the blank cell."""

    codes: Codes
    texts: pl.Series

    @classmethod
    def of(cls, texts: Iterable[str | None]) -> "Cells":
        """Each text without its padding. None is the blank."""
        known = {"": 0}
        codes = [known.setdefault((text or "").strip(_PADDING), len(known)) for text in texts]
        return cls(np.array(codes, np.uint32), pl.Series(list(known), dtype=pl.String))

    @classmethod
    def filled(cls, text: str, size: int) -> "Cells":
        one = cls.of([text])
        return cls(np.broadcast_to(one.codes, size), one.texts)

    def __getitem__(self, index: Any) -> "Cells":
        return Cells(self.codes[index], self.texts)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def blank(self) -> Mask:
        return self.codes == 0

    def _used(self) -> Mask:
        used = np.zeros(len(self.texts), bool)
        used[self.codes] = True
        used[0] = True
        return used

    def distinct(self) -> pl.Series:
        """The texts that occur, without the blank."""
        return self.texts.filter(self._used()).slice(1)

    def compact(self) -> "Cells":
        """The same cells without the texts that they do not use."""
        if (used := self._used()).all():
            return self
        return Cells((np.cumsum(used) - 1).astype(np.uint32)[self.codes], self.texts.filter(used))

    def each(self, function: Callable[[str], object], dtype: type) -> NDArray[Any]:
        """Each cell's value under a function, which is asked once for each text."""
        return np.array(list(map(function, self.texts)), dtype)[self.codes]

    def where(self, test: Callable[[str], object]) -> Mask:
        return self.each(test, bool)

    def containing(self, pattern: str) -> Mask:
        """For a search through texts that may be long or many, which Polars does in linear time."""
        return self.texts.str.contains(pattern).to_numpy()[self.codes]

    def only(self, kept: Mask) -> "Cells":
        """The cells, with the others made blank."""
        return Cells(np.where(kept, self.codes, np.uint32(0)), self.texts)

    def rewrite(self, change: Callable[[str], str | None]) -> "Cells":
        """The cells with each text changed. The blank stays as it is."""
        return self.with_texts(pl.Series([text and (change(text) or "") for text in self.texts], dtype=pl.String))

    def with_texts(self, texts: pl.Series) -> "Cells":
        """The cells with a new text in the place of each."""
        return self if texts.equals(self.texts) else Cells.of(texts)[self.codes]

    def gather(self, per_text: pl.Series) -> pl.Series:
        """Give each cell of one column the value that was worked out for its text."""
        return per_text[pl.Series(np.ascontiguousarray(self.codes.ravel(), np.uint32))]

    def filled_down(self, gaps: Mask | None = None) -> "Cells":
        """Each of the gaps, by default the blanks, takes the cell above it."""
        return self[np.maximum.accumulate(np.where(self.blank if gaps is None else gaps, 0, np.arange(len(self))))]

    def repeat(self, counts: Integers) -> "Cells":
        return Cells(self.codes.repeat(counts), self.texts)

    def joined(self, other: "Cells", separator: str) -> "Cells":
        """Each cell followed by the other's, with the separator between them if neither is blank."""
        if not (self.codes.any() and other.codes.any()):
            return other if other.codes.any() else self
        size = len(other.texts)
        pairs, places = np.unique(self.codes.astype(np.int64) * size + other.codes, return_inverse=True)
        sides = self.texts[pairs // size], other.texts[pairs % size]
        return Cells.of(separator.join(filter(None, pair)) for pair in zip(*sides, strict=True))[places]

    def to_list(self) -> list[str]:
        return self.gather(self.texts).to_list()

    def text(self, index: Any) -> str:
        return self.texts[int(self.codes[index])]

    def series(self) -> pl.Series:
        """The cells as a column, with NULL for the blank. A long one is Categorical, at a quarter of the memory."""
        texts = pl.concat([_NULL, self.texts.slice(1)])
        return self.gather(texts.cast(pl.Categorical) if self.codes.size > 1_000_000 else texts)


def row_keys(columns: Sequence[NDArray[Any]]) -> NDArray[np.unsignedinteger[Any]]:
    """A number for each row of some columns of codes, which two rows share only if they are the same."""
    keys = columns[0]
    for codes in columns[1:]:
        size = int(codes.max(initial=0)) + 1
        if (span := (int(keys.max(initial=0)) + 1) * size) >= 2**64:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys) * size
        keys = keys.astype(np.uint32 if span < 2**32 else np.uint64) * size + codes
    return keys


def n_distinct(columns: Sequence[NDArray[Any]]) -> int:
    keys = np.sort(row_keys(columns))
    return len(keys) - int(np.count_nonzero(keys[1:] == keys[:-1]))


def first_rows(columns: Sequence[Codes]) -> Integers:
    """Where each distinct row first occurs, in order."""
    return np.sort(np.unique(row_keys(columns), return_index=True)[1])


@dataclass(frozen=True)
class CellGrid:
    """A table as the file lays it out, before anything is known about what it means.

    `lengths` counts the cells that each row wrote, where rows can be ragged. `headed` says that the first row is
    certainly the header. `faults` are the lines or records that could not even be split into cells.
    `mapped` says that the user's column mapping has been applied already, and `skipped` counts the rows that
    were dropped then. `results` are the headers that the file marks as results. `lead` is the text just above.
    """

    format: str
    cells: Cells
    lines: Integers
    lengths: Integers | None = None
    habit: Habit = "typed"
    headed: bool = False
    title: str | None = None
    notes: Sequence[str] = ()
    faults: Sequence[tuple[int, str]] = ()
    mapped: bool = False
    skipped: Mapping[str, int] = field(default_factory=dict)
    results: Sequence[str] = ()
    lead: str = ""


class GridBuilder:
    """Collects rows in batches, so that only codes stay in memory."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._categories = pl.Categories.random()
        # Polars forgets the categories once no column uses them.
        self._keeper = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._batches: list[tuple[Codes, Integers, Integers]] = []
        self._rows = self._width = self._written = 0

    def add(self, texts: pl.Series | Cells, lengths: Integers, lines: Integers) -> None:
        """Add rows, given as all their cells one after another."""
        self._reserve(lengths)
        self._batches.append((self._codes(texts), lengths, lines))

    def add_columns(self, columns: Sequence[pl.Series | Cells], lines: Integers) -> None:
        if columns:
            lengths = np.broadcast_to(np.int64(len(columns)), len(lines))
            self._reserve(lengths)
            self._batches.append((np.array([self._codes(column) for column in columns]).T, lengths, lines))

    def _codes(self, column: pl.Series | Cells) -> Codes:
        if isinstance(column, Cells):
            return self._codes(column.texts).take(column.codes)
        codes = column.cast(self._keeper.dtype).to_physical()
        return (codes.fill_null(0) if codes.has_nulls() else codes).to_numpy()

    def add_rows(self, rows: Sequence[Sequence[str]], lines: Iterable[int]) -> None:
        texts = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
        self.add(texts, np.fromiter(map(len, rows), np.int64), np.fromiter(lines, np.int64))

    def _reserve(self, lengths: Integers) -> None:
        self._rows += len(lengths)
        self._written += int(lengths.sum())
        self._width = max(self._width, int(lengths.max(initial=1)))
        limits.check_shape(self._name, self._rows, self._width)
        limits.check_filled(self._name, self._written, self._rows * self._width)

    def finish(self, *, header: Sequence[str] | None = None) -> tuple[Cells, Integers, Integers]:
        """The cells, and each row's line and length. A header that was only known at the end goes on top."""
        if header is not None:
            self.add_rows([header], [0])
            self._batches.insert(0, self._batches.pop())
        codes = np.zeros((self._rows, self._width), np.uint32, order="F")
        lengths, lines = np.zeros(self._rows, np.int32), np.zeros(self._rows, np.int64)
        end = self._rows
        while self._batches:
            flat, batch_lengths, batch_lines = self._batches.pop()
            rows = slice(end - len(batch_lines), end)
            if flat.size == len(batch_lines) * self._width:
                codes[rows] = flat.reshape(len(batch_lines), self._width)
            else:
                codes[rows][np.arange(self._width) < batch_lengths[:, None]] = flat.ravel()
            lengths[rows], lines[rows], end = batch_lengths, batch_lines, rows.start
        texts = self._categories.to_series()
        return Cells(codes, texts).with_texts(texts.str.strip_chars(_PADDING)), lines, lengths
