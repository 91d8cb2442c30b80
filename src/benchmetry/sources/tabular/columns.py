"""Match a table's headers to fields, and tell what kind of values its other columns hold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from benchmetry.settings.plans import IGNORED, JOINS, SCORE
from benchmetry.sources.tabular.body import Body
from benchmetry.sources.tabular.fields import SPELLINGS, header_key, share_of_models
from benchmetry.sources.tabular.grid import Cells
from benchmetry.sources.tabular.ledger import TableLedger
from benchmetry.sources.tabular.numbers import as_step, is_missing
from benchmetry.sources.tabular.words import meaning

_OPAQUE = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|[0-9]+|20\d\d-\d\d-\d\d([T ]\d.*)?|\w+://.*")


@dataclass(frozen=True)
class Profile:
    """What the numbers in some cells look like."""

    count: int
    binary: float
    fractions: bool
    large: bool


def is_opaque(cells: Cells) -> bool:
    """Whether these are hashes, row numbers, dates or addresses, which tell nobody what they stand for."""
    return all(map(_OPAQUE.fullmatch, cells.distinct()))


def numeric_columns(body: Body, columns: list[int], *, words: bool = True) -> list[int]:
    """The columns in which at least half of the filled cells are numbers, or with `words` verdicts such as `pass`."""
    codes, parsed = body.cells.codes[:, columns], body.numbers
    kinds = (~np.isnan(parsed.value), ~np.isnan(parsed.result if words else parsed.value), ~parsed.excused)
    numbers, verdicts, filled = (kind[codes].sum(axis=0) for kind in kinds)
    return [columns[at] for at in np.flatnonzero((filled > 0) & ((2 * numbers >= filled) | (2 * verdicts > filled)))]


class Columns:
    """Which column holds each field. The flags come first, then the plan, and a column serves one field.

    The plan is `followed` in the table's kind and layout as long as the table has all the keys that it names.
    """

    def __init__(self, body: Body, ledger: TableLedger) -> None:
        self.body, self.ledger = body, ledger
        self.stated: dict[str, int] = {}
        self._withheld: set[str] = set()
        for written, header in ledger.options.columns.items():
            name = self._field(written)
            if header:
                self.stated[name] = body.place(header, "--column", ledger)
            else:
                self._withheld.add(name)
        self.flagged = set(self.stated)
        self._by_key: dict[str, list[int]] = {}
        given, roles = ledger.given, {}
        for at, label in enumerate(body.labels):
            entry = given.columns.get(label)
            roles[at] = role = entry.role if entry else ""
            if entry and role in SPELLINGS and (role != SCORE or given.kind != "scores"):
                if entry.confirmed or at not in self.stated.values():
                    self.stated[role] = at if entry.confirmed else self.stated.get(role, at)
            elif not (entry and entry.confirmed and role in (IGNORED, *JOINS)):
                self._by_key.setdefault(body.keys[at], []).append(at)
        keys = {entry.role for entry in given.columns.values()} & {"model", "benchmark", "item", "model_a"}
        self.followed = keys <= set(roles.values())
        self.keys = self._find_keys()

    def _find_keys(self) -> dict[str, int]:
        body, keys = self.body, self.find_all(("model", "benchmark", "item"))
        if not keys and self.find_all(("developer", "released")):
            keys = dict(zip(["model"], self.spelt("id", "name"), strict=False))
        # Such as `Benchmark (Metric)`, `Models` or `config.model`.
        bare = [header_key(re.sub(r"\(.*|\[.*|s$|.*\.(?=\w)", "", header[:100])) for header in body.headers[:50]]
        for name in {"model", "benchmark"} - keys.keys() - self._withheld:
            found = [at for at in self.texts(keys.values()) if at < 50 and bare[at] in SPELLINGS[name]]
            if found := [at for at in found if not meaning(body.headers[at].partition("(")[0]).has("not_tested")]:
                keys[name] = found[0]
        if "model" in keys and "model" not in self.stated:
            # `model` may hold a hash or a back end, with the name beside it.
            opaque = is_opaque(body.cells[:, keys["model"]])
            rivals = self.spelt(*SPELLINGS["model"], *SPELLINGS["title"] * opaque)
            named = [at for at in rivals if not is_opaque(body.cells[:, at])] or [keys["model"]]
            keys["model"] = max(named, key=lambda at: share_of_models(body.names(at)) > 0)
        return keys

    def _field(self, written: str) -> str:
        key = header_key(written)
        exact = [field for field in SPELLINGS if header_key(field) == key]
        if found := exact or [field for field, spellings in SPELLINGS.items() if key in spellings]:
            return found[0]
        raise self.ledger.refusal(f"--column names the field {written}; the fields are {', '.join(SPELLINGS)}")

    def spelt(self, *keys: str) -> list[int]:
        """The columns with one of these headers, likeliest first, that have not been given another field."""
        return [at for key in keys for at in self._by_key.get(key, []) if at not in self.stated.values()]

    def find(self, field: str) -> int | None:
        if field in self.stated or field in self._withheld:
            return self.stated.get(field)
        found = self.spelt(*SPELLINGS[field])
        if field == "step":
            found = [at for at in found if at != self.keys.get("model") and self._holds_steps(at)]
        if not found:
            return None
        twins = self._by_key[self.body.keys[found[0]]]
        if field != "score" and (self.body.cells.codes[:, twins[1:]] != self.body.cells.codes[:, twins[:1]]).any():
            if field in ("model", "benchmark", "item"):
                raise self.ledger.refusal(f"two columns are headed {self.body.headers[found[0]]}; rename one")
            return None
        return found[0]

    def _holds_steps(self, at: int) -> bool:
        """A `checkpoint` may be a model's name, and an `iteration` that stays small is a repeat."""
        steps = [as_step(text) for text in self.body.names(at) if not is_missing(text)]
        least = 0 if "step" in self.body.keys[at] else 100
        return None not in steps and any((step or 0) >= least for step in steps)

    def find_all(self, fields: Iterable[str]) -> dict[str, int]:
        return {field: at for field in fields if (at := self.find(field)) is not None}

    def profile(self, places: int | Sequence[int]) -> Profile:
        parsed = self.body.numbers
        times = np.bincount(self.body.cells.codes[:, places].ravel(order="K"), minlength=len(parsed.value))
        used = (times > 0) & ~np.isnan(parsed.result)
        results, count = parsed.result[used], int(times[used].sum())
        binary = times[used][(results == 0) | (results == 1)].sum()
        large = bool(parsed.percent[used].any() or (results > 10).any())
        return Profile(count, binary / max(count, 1), not (large or ((results < 0) | (results > 1)).any()), large)

    def tells_apart(self, *places: int | None) -> bool:
        """Whether no two rows are the same in these columns and the keys."""
        chosen = {*self.keys.values(), *(at for at in places if at is not None)}
        return self.body.distinct(*chosen) == len(self.body.lines)

    def choices(self, name: str, candidates: Iterable[int]) -> list[dict[str, Any]]:
        """The options that would give a field to each of some columns."""
        return [{"columns": {name: self.body.labels[at]}} for at in islice(candidates, 4)]

    def texts(self, taken: Iterable[int | None]) -> list[int]:
        """The columns that could hold names."""
        others = self.body.others([*taken, *self.stated.values()])
        filled = [at for at in others[:50] if self.body.cells.codes[:, at].any()]
        return sorted(set(filled) - set(numeric_columns(self.body, filled)))
