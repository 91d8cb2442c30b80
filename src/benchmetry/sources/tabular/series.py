"""A column of numbers as evidence: what its header says, how its cells are spelt, and where its values lie."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from benchmetry.errors import InputError
from benchmetry.sources.tabular import arithmetic, words
from benchmetry.sources.tabular.fields import is_benchmark
from benchmetry.sources.tabular.grid import Cells, Floats
from benchmetry.sources.tabular.ledger import TableLedger
from benchmetry.sources.tabular.numbers import Marks, find_marks, parse_numbers
from benchmetry.sources.tabular.words import COUNT, EXPENSE, ROW_NUMBER, SIZE, SUMMARY, arrow

_SIGN, _PLUS = re.compile(r"\W?[-+\u2212↑↓▲▼] ?[0-9.]"), re.compile(r"\W?\+")
_DECIMAL, _MONEY = re.compile(r"\W*+\d++[.,]\d\d?\b"), re.compile(r"^(US)?\$ ?[0-9.]|(\$|USD)$")
MOST_ROWS = 2000
"""Further rows would add little to the evidence."""


class Series:
    """A column of numbers, with what its header and its cells' spelling say."""

    def __init__(self, name: str, header: str, values: Floats, spelt: Mapping[str, bool]) -> None:
        self.name, self.values, self.said = name, values, words.meaning(header)
        given = values[~np.isnan(values)]
        self.given = given[~arithmetic.strays(given)] if len(given) else np.zeros(1)
        self.money, self.signed = spelt["money"], spelt["signed"]
        self.percent = spelt["percent"] or not {"%", "pct", "percent"}.isdisjoint(self.said.words)
        self.whole = not (self.percent or (self.given % 1).any() or (spelt["decimal"] and len(given) < 3))
        self.level, self.better = float(np.median(self.given)), words.direction(header)
        self.stated = bool(arrow(header) or words.full_marks(header)[1])
        self.tally = self.whole and self.said.has("tally") and self.given.max() > 1 and "@" not in header
        self.tally &= not self.said.has("neutral")
        self.quantity = self.said.quantity or (COUNT if self.tally else None)
        # No cost or size is written with a percent sign, no row number has decimals, and no count is a rate.
        self.certain = self.said.certain and not (spelt["percent"] and self.quantity in (EXPENSE, SIZE))
        refuted = arrow(header) and self.quantity not in (EXPENSE, SIZE)
        refuted = refuted or (self.quantity == ROW_NUMBER and not self.whole)
        is_rate = self.said.metric and not self.said.has("fault") and not self.whole and self.level < 1
        refuted = refuted or (self.quantity == COUNT and is_rate)
        if not self.said.certain and self.quantity != SUMMARY and (refuted or words.REPEAT.fullmatch(name)):
            self.quantity = None
        self.known = is_benchmark(words.last_key(header) if self.quantity else header) and not self.said.certain
        self.known &= not (self.quantity and self.whole)
        self.known &= self.quantity != SUMMARY
        self.named = self.said.has("higher", "lower", "tally") or self.stated or bool(self.better)

    @cached_property
    def scale(self) -> str:
        low, high = self.given.min(), self.given.max()
        unbounded = low < 0 or high > 100 or (self.said.has("unbounded") and not self.percent)
        return "other" if unbounded else "percent" if high > 1 or self.percent else "fraction"

    @property
    def vouched(self) -> bool:
        """Whether the catalogue, a metric's name or a mark says that it holds scores."""
        fits = self.scale != "other" or self.said.has("unbounded", "lower") or self.stated
        return self.known or ((self.named or self.percent) and fits and self.quantity in (None, SUMMARY))


def measure(names: Sequence[str], cells: Cells, ledger: TableLedger, headers: Sequence[str] = ()) -> list[Series]:
    """A series for each column of the cells. `headers` are what is said of them, where that is not their names."""
    cells, marks = cells[:MOST_ROWS].compact(), Marks(comma_groups=ledger.habit != "comma")
    with suppress(InputError):  # If the doubt touches a score, reading it will say so.
        marks = find_marks(cells.texts, ledger.name, stated=ledger.options.decimal, habit=ledger.habit)
    parsed = parse_numbers(cells.texts, marks)
    values = parsed.value.clip(-1e100, 1e100)[cells.codes]
    signs = cells.where(_SIGN.match) | np.isnan(values) | (values == 0)
    spelt = {
        "percent": parsed.percent[cells.codes].any(axis=0),
        "decimal": cells.where(_DECIMAL.match).any(axis=0),
        "money": cells.where(_MONEY.search).any(axis=0),
        "signed": signs.all(axis=0) & cells.where(_PLUS.match).any(axis=0),
    }
    return [
        Series(name, header, values[:, at], {key: bool(each[at]) for key, each in spelt.items()})
        for at, (name, header) in enumerate(zip(names, headers or names, strict=True))
    ]
