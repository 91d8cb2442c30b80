"""Find a grid's header, and set aside the rows that are not data: titles, blanks, comments and broken rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from benchmetry.settings.plans import IGNORED, Entry
from benchmetry.sources.tabular.fields import SPELLINGS, header_key, is_field, is_key
from benchmetry.sources.tabular.grid import CellGrid, Cells, Integers, Mask, n_distinct
from benchmetry.sources.tabular.headers import NUMBER, is_data, is_second_header, joined_headers
from benchmetry.sources.tabular.ledger import NotResults, TableLedger
from benchmetry.sources.tabular.numbers import Numbers, parse_numbers
from benchmetry.sources.tabular.privacy import is_private, listed, row_texts
from benchmetry.sources.tabular.words import Meaning, meaning
from benchmetry.text import counted

_HEADER_SEARCH = 50
_UNIT_CELL = re.compile(r"[(\[]?(-|%|percent|\$|usd|s|seconds|units?|↑|↓)[)\]]?", re.IGNORECASE)
_RULED = re.compile(r"[-=_*:+ ]*")
_SHOWN_CELLS, _MOST_GROUPED = 12, 2000


@dataclass(frozen=True)
class Body:
    """The headers and the data rows under them.

    `results` gives the benchmark under each header that the format marks as a result. In a `run_log`, any column
    may be a setting. `positions` are the columns' places in the file, counted from 0.
    """

    headers: list[str]
    cells: Cells
    lines: Integers
    positions: list[int]
    results: Mapping[str, str] = field(default_factory=dict)
    run_log: bool = False
    doubts: Mapping[str, str] = field(default_factory=dict)
    """Why a column that was made from another's cells must be held."""

    @cached_property
    def labels(self) -> list[str]:
        """How a plan or a flag names each column: by its header, or its place if that is blank, shared or private."""
        counts, places = Counter(self.headers), zip(self.headers, self.positions, strict=True)
        return [name if counts[name] == 1 and listed([name]) == name else f"#{at + 1}" for name, at in places]

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(header) for header in self.headers]

    @cached_property
    def numbers(self) -> Numbers:
        """By the cells' codes."""
        return parse_numbers(self.cells.texts)

    def said(self, at: int) -> Meaning:
        return meaning(self.headers[at])

    def column(self, index: int) -> Cells:
        return self.cells[:, index].compact()

    def names(self, at: int | None) -> list[str]:
        """A column's distinct texts in order, if there is such a column."""
        return [] if at is None else self.cells[:, at].distinct().sort(multithreaded=False).to_list()

    def distinct(self, *places: int) -> int:
        """The number of different rows in these columns."""
        return n_distinct([self.cells.codes[:, at] for at in places]) if places else 1

    def named(self, columns: Sequence[int]) -> str:
        return listed([self.headers[index] for index in columns])

    def others(self, taken: Iterable[int | None]) -> list[int]:
        return sorted(set(range(len(self.headers))).difference(taken))

    def is_field(self, at: int, name: str) -> bool:
        return self.keys[at] in SPELLINGS[name]

    def has_key(self, name: str) -> bool:
        return not set(self.keys).isdisjoint(SPELLINGS[name])

    def locate(self, header: str) -> list[int]:
        names = (self.headers, [f"#{at + 1}" for at in self.positions], self.keys)
        wanted = (header, header, header_key(header) or None)
        found = ([at for at, each in enumerate(all) if each == one] for all, one in zip(names, wanted, strict=True))
        return next(filter(None, found), [])

    def place(self, header: str, flag: str, ledger: TableLedger) -> int:
        if len(found := self.locate(header)) != 1:
            fault = "more than one column has that header" if found else f"its headers are {listed(self.headers, 40)}"
            raise ledger.refusal(f"{flag} names {header}, but {fault}")
        return found[0]

    def rows(self, kept: Mask) -> "Body":
        return replace(self, cells=self.cells[kept], lines=self.lines[kept])

    def with_column(self, at: int, column: Cells, header: str = "") -> "Body":
        """The body with a column's cells replaced, or with one more column."""
        merged = Cells.of([*self.cells.texts, *column.texts])
        old, new = np.split(merged.codes, [len(self.cells.texts)])
        codes = old[self.cells.codes]
        cells = Cells(np.column_stack([codes[:, :at], new[column.codes], codes[:, at + 1 :]]), merged.texts)
        if at < len(self.headers):
            return replace(self, cells=cells)
        return replace(
            self, cells=cells, headers=[*self.headers, header], positions=[*self.positions, max(self.positions) + 1]
        )


def _find_header(grid: CellGrid, rows: Integers, ledger: TableLedger) -> int:
    """The first well-filled row, unless a later row without numbers names more fields."""
    if stated := ledger.options.header_row:
        if not (found := rows[grid.lines[rows] == stated]).size:
            raise ledger.refusal(f"--header-row {stated} names a row that is blank or absent")
        return int(found[0])
    if grid.headed:
        return 0
    rows = rows[:_HEADER_SEARCH]
    filled = (~grid.cells[rows].blank).sum(axis=1)
    texts = [grid.cells[row, :200].to_list() for row in rows]
    mapped = set(map(header_key, ledger.options.columns.values())) - {""}
    fields = [len({text for text in row if is_field(text) or header_key(text) in mapped}) for row in texts]
    enough = min(filled.max(), max(2, 0.6 * np.sort(filled)[int(0.9 * (len(filled) - 1))]))
    comment = [_is_comment(row[0]) for row in texts]
    fit = [at for at in range(len(rows)) if (filled[at] >= enough or fields[at] > 1) and not comment[at]]
    best = fit[0] if fit else 0
    numeric_rows = 0
    for at in fit[1:]:
        if any(NUMBER.fullmatch(text) for text in texts[at]):
            numeric_rows += filled[at] >= filled.max()
        elif not numeric_rows and filled[at] >= filled[best]:
            keyed = any(is_key(text) or header_key(text) in (*mapped, "name", "task") for text in texts[at])
            better = fields[at] > fields[best] or (fields[at] == fields[best] and filled[at] > filled[best])
            best = at if keyed and better else best
    return int(rows[best])


def _is_comment(text: str) -> bool:
    return text.startswith(("# ", "##", "// ")) and not is_field(text)


def _reject_broken(grid: CellGrid, broken: Mask, headers: list[str], reason: str, ledger: TableLedger) -> None:
    """A broken row's cells may have shifted, so nothing from the first private column on is shown."""
    if broken.any():
        private = [at for at, header in enumerate(headers[:_SHOWN_CELLS]) if is_private(header)]
        width = min([*private, _SHOWN_CELLS, grid.cells.codes.shape[1]])
        columns: list[Cells | None] = [grid.cells[broken, at] for at in range(width)]
        texts = row_texts([*columns, None] if width < grid.cells.codes.shape[1] else columns)
        ledger.reject_rows(grid.lines[broken], reason, texts.str.strip_chars_end(","))


def _drop_ragged(grid: CellGrid, top: int, headers: list[str], data: Mask, ledger: TableLedger) -> Mask:
    if grid.lengths is None:
        return data
    codes, width = grid.cells.codes, len(headers)
    long = data & codes[:, width:].any(axis=1)
    whole = data & (grid.lengths == width)
    if codes.shape[1] > width and not codes[whole, width - 1].all():
        # Where the last cell can be blank, a stray separator pushes only that blank out of the row.
        long |= data & (grid.lengths > width) & (codes[:, width - 1] > 0)
    reason = f"there are more cells than the header's {width}; quote a cell that holds the separator"
    _reject_broken(grid, long, headers, reason, ledger)
    named = int(np.flatnonzero(codes[top])[-1]) + 1
    short = data & (grid.lengths < named)
    # Some writers drop a row's trailing blanks. They do so in every row, so no whole row then ends in a blank.
    # Markdown allows it in any row.
    trimmed = short & (grid.lengths > 1)
    if (trimmed.sum() > 1 and codes[data & ~short, named - 1].all()) or (trimmed.any() and grid.format == "Markdown"):
        ledger.warnings.append(
            f"{counted(int(trimmed.sum()), 'row')}, from row {grid.lines[trimmed][0]}, have fewer cells than the "
            "header. Their last cells are read as blank."
        )
        short &= ~trimmed
    _reject_broken(grid, short, headers, f"there are fewer cells than the header's {named}", ledger)
    return data & ~long & ~short


def _drop_repeated_headers(grid: CellGrid, top: int, data: Mask, ledger: TableLedger) -> Mask:
    codes = grid.cells.codes
    first = int(np.flatnonzero(codes[top])[0])
    alike = np.flatnonzero(data & (codes[:, first] == codes[top, first]))
    same = (codes[alike] == codes[top]).all(axis=1)
    if not same.all() and is_field(grid.cells.text((top, first))) and not grid.headed:
        others = grid.cells[alike[~same][0], :200].to_list()
        if not any(NUMBER.fullmatch(text) for text in others):
            cause = "a second table with other headers starts here; give each table its own file or sheet"
            raise ledger.refusal(cause, grid.lines[alike[~same][0]])
    ledger.skip("repeated header", same.sum())
    data[alike[same]] = False
    return data


def _absorb_units(grid: CellGrid, headers: list[str], data: Mask, ledger: TableLedger) -> None:
    """Move a row of units, such as `%`, into the headers above it."""
    row = int(data.argmax())
    units = grid.cells[row, : len(headers)].to_list()
    if data[row] and all(_UNIT_CELL.fullmatch(unit) for unit in units if unit) and any(units):
        for at, unit in enumerate(units):
            headers[at] += f" ({unit.strip('()[]')})" if set(unit) & set("%↑↓") else ""
        data[row] = False
        ledger.skip("row of units", 1)


def _kept_columns(grid: CellGrid, headers: list[str], data: Mask, ledger: TableLedger) -> list[int]:
    patterns = [pattern.strip().casefold() for pattern in ledger.options.ignore_columns]
    ignored = [
        at
        for at, header in enumerate(headers)
        if not (header in ledger.given.columns and ledger.given.columns[header].confirmed)
        and any(each in (header.casefold(), f"#{at + 1}") or fnmatchcase(header.casefold(), each) for each in patterns)
    ]
    ledger.columns |= {listed([headers[at]]): Entry(role=IGNORED, grounds="--ignore-column") for at in ignored}
    empty = [at for at, header in enumerate(headers) if not header and not grid.cells.codes[data, at].any()]
    return sorted(set(range(len(headers))) - {*ignored, *empty})


def _headers(grid: CellGrid, top: int, data: Mask, ledger: TableLedger) -> tuple[list[str], int]:
    """The headers, which a row of groups above or a row of names below may complete, and their last row."""
    width = grid.cells.codes.shape[1] if grid.lengths is None else int(grid.lengths[top])

    def row(at: int) -> list[str]:
        return [" ".join(header.split()) for header in grid.cells[at, :width].to_list()]

    headers, rows = row(top), np.flatnonzero(data)
    if ledger.options.header_row is None and not grid.headed and is_data(headers):
        cause = "the first row holds results, so nothing says what the columns are; add a row of headers"
        advice = "or give --header-row 0 and name the columns by their places, as in --column model=#1"
        raise NotResults(ledger.name, f"{cause}, {advice} --column score=#2", f"row {grid.lines[top]}")
    after = rows[rows > top][:4]
    if ledger.options.header_row or grid.headed or width > _MOST_GROUPED or not len(after):
        return headers, top
    fullest = int(max(reversed(after), key=lambda at: np.count_nonzero(grid.cells.codes[at])))
    if fullest > after[0] and is_second_header(headers, lower := row(after[0]), row(fullest)):
        ledger.skip("second row of headers", 1)
        return joined_headers(headers, lower), int(after[0])
    above = row(top - 1) if top and data[top - 1] else []
    groups = sum(map(bool, above[1:]))
    if groups and (not above[0] or is_key(above[0])) and (groups > 1 or not any(map(is_field, headers[1:]))):
        return joined_headers(above, headers), top
    return headers, top


def _with_blank_header(grid: CellGrid) -> CellGrid:
    """For --header-row 0: each column is headed by its place."""
    width = grid.cells.codes.shape[1]
    merged = Cells.of([*grid.cells.texts, *(f"#{at + 1}" for at in range(width))])
    cells = Cells(np.vstack([merged.codes[-width:], merged.codes[grid.cells.codes]]), merged.texts)
    return replace(grid, cells=cells, lines=np.r_[0, grid.lines], lengths=None, headed=True)


def find_body(grid: CellGrid, ledger: TableLedger) -> Body:
    grid = _with_blank_header(grid) if ledger.options.header_row == 0 and not grid.headed else grid
    for line, reason in grid.faults:
        ledger.reject_rows(np.array([line]), reason)
    codes = grid.cells.codes
    data = np.asarray(codes.any(axis=1))
    if not data.any():
        raise ledger.nothing_usable() if grid.faults else NotResults(ledger.name, "it is empty")
    ledger.skip("blank row", (~data[: np.flatnonzero(data)[-1]]).sum())
    first = _find_header(grid, np.flatnonzero(data), ledger)
    headers, top = _headers(grid, first, data, ledger)
    if not any(headers):
        raise NotResults(ledger.name, "it has no headers")
    if above := int(data[:first].sum()):
        ledger.notes.append(f"The header is row {grid.lines[first]}; --header-row names another.")
        ledger.skip("above the header", above)
        ledger.context += grid.cells[:first, :20].to_list()
    data[: top + 1] = False
    if not grid.headed:
        opening = grid.cells[:, 0].compact()
        comments = data & opening.where(lambda text: text.startswith(("# ", "##", "// ", "```")))
        rules = data & opening.where(lambda text: len(text) > 2 and _RULED.fullmatch(text))
        rules[rules] = grid.cells[rules].compact().where(_RULED.fullmatch).all(axis=1)
        ledger.skip("comment", comments.sum())
        ledger.skip("ruled line", rules.sum())
        data = _drop_repeated_headers(grid, first, data & ~comments & ~rules, ledger)
        _absorb_units(grid, headers, data, ledger)
    data = _drop_ragged(grid, top, headers, data, ledger)
    if not data.any():
        recognised = ledger.rejected.height or any(map(is_field, headers[:200]))
        raise ledger.nothing_usable() if recognised else NotResults(ledger.name, "it holds no table")
    kept = _kept_columns(grid, headers, data, ledger)
    if not kept:
        raise ledger.refusal("--ignore-column leaves no column")
    # A slice shares the grid's memory.
    rows = slice(top + 1, None) if data[top + 1 :].all() else data
    cells = grid.cells[rows] if len(kept) == codes.shape[1] else grid.cells[rows][:, kept]
    body = Body([headers[at] for at in kept], cells, grid.lines[rows], kept, {each: each for each in grid.results})
    for header in ledger.options.columns.values():
        parts = [body.locate(part) for part in header.split("+")]
        if len(parts) == 2 and all(parts) and header not in body.headers:
            left, right = (body.cells[:, part[0]] for part in parts)
            body = body.with_column(len(body.headers), left.filled_down().joined(right, " "), header)
    return body
