"""Which spellings are one name: those equal but for case and spacing, and those that an alias joins.

A well-known benchmark is also found by its title, and with other separators.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from benchmetry.catalog.project_files import ALIASES, shipped
from benchmetry.errors import InputError
from benchmetry.sources.public.known_benchmarks import known_benchmarks
from benchmetry.text import fold, tidy

CANONICAL = "canonical"
"""The kind of alias that makes a model a variant of another, and leaves it its own row."""


@lru_cache(2**12)
def benchmark_key(name: str) -> tuple[str, ...]:
    """The letters, then each number. So `AIME'25` is `aime_2025`, and versions and subsets stay apart."""
    text = unicodedata.normalize("NFKC", name).casefold().replace("τ", "tau").replace("+", "plus")
    text = re.sub(r"(?<![a-z])v(?=\d)|(?<=\d)\.0(?![\d.])|(?<!\d)20(?=2\d(?!\d))", "", text)
    return ("".join(re.findall(r"[^\W\d_]", text)), *re.findall(r"\d+", text))


@dataclass(frozen=True)
class Alias:
    """`line` is its line in the project's file, and None for a shipped alias or one made `by_rule`."""

    alias: str
    name: str
    line: int | None
    by_rule: bool = False


class Aliases:
    """The shipped aliases, overridden by a project's. An alias with a source applies to that source alone.

    `project` holds a project's by kind, source and folded alias.
    """

    def __init__(self, project: Iterable[Mapping[str, Any]] = (), public_benchmarks: Iterable[str] = ()) -> None:
        self._shipped = {
            (row["kind"], source, fold(row["alias"])): Alias(row["alias"], row["name"], None)
            for row in shipped(ALIASES)
            for source in row["source"].split(" ")
        }
        known = [(name, name) for name in known_benchmarks()]
        known += [(facts["title"], name) for name, facts in known_benchmarks().items() if facts["title"]]
        known += [(one.alias, one.name) for key, one in self._shipped.items() if key[:2] == ("benchmark", "")]
        self._benchmarks: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for spelling, name in known:
            self._benchmarks[benchmark_key(spelling)].add(name)
        for name in sorted(public_benchmarks):
            self._benchmarks.setdefault(benchmark_key(name), {name})
        self.project: dict[tuple[str, str, str], Alias] = {}
        for row in project:
            alias = Alias(row["alias"], tidy(row["name"]), row["row"])
            first = self.project.setdefault((row["kind"] or "model", row["source"] or "", fold(alias.alias)), alias)
            if fold(first.name) != fold(alias.name):
                cause = f"{alias.alias!r} is already an alias of {first.name!r} on line {first.line}"
                raise InputError(ALIASES, cause, f"line {alias.line}")
        for (kind, source, _), alias in self.project.items():
            self.chain(kind, source, alias.alias)

    def _step(self, kind: str, source: str, name: str, *, first: bool) -> Alias | None:
        key = fold(name)
        # A shipped alias for one source describes that source's own spelling, not a name that an alias led to.
        return (
            self.project.get((kind, source, key))
            or self.project.get((kind, "", key))
            or (self._shipped.get((kind, source, key)) if first else None)
            or self._shipped.get((kind, "", key))
            or (self._known_benchmark(name) if kind == "benchmark" else None)
        )

    def _known_benchmark(self, spelling: str) -> Alias | None:
        name, *others = self._benchmarks.get(benchmark_key(spelling)) or [spelling]
        return None if others or fold(name) == fold(spelling) else Alias(spelling, name, None, by_rule=True)

    def chain(self, kind: str, source: str, spelling: str) -> list[Alias]:
        """The aliases that lead from a spelling to its name. An alias of itself ends the chain."""
        keys, steps = [fold(spelling)], list[Alias]()
        while alias := self._step(kind, source, steps[-1].name if steps else spelling, first=not steps):
            steps.append(alias)
            key = fold(alias.name)
            if key == keys[-1]:
                break
            if key in keys:
                return self._break_cycle(steps, keys.index(key))
            keys.append(key)
        return steps

    @staticmethod
    def _break_cycle(steps: list[Alias], start: int) -> list[Alias]:
        """A project's alias that reverses a shipped one wins. A cycle among its own aliases is a mistake."""
        cycle = steps[start:]
        last = [
            alias for alias, after in zip(cycle, cycle[1:] + cycle[:1], strict=True) if alias.line and not after.line
        ]
        if not last:
            path = " -> ".join([*(alias.alias for alias in cycle), cycle[0].alias])
            raise InputError(ALIASES, f"the aliases form a cycle: {path}", f"line {cycle[-1].line}")
        return [*steps[:start], min(last, key=lambda alias: alias.name)]
