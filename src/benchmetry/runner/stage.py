"""How a stage is declared. Each of its output tables becomes a Dagster asset."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from benchmetry.bank import Bank
from benchmetry.settings.section import Section
from benchmetry.tables.catalog import ITEMS, RESPONSES, RUNS
from benchmetry.tables.fitted import FITTED_ITEMS, FITTED_RESPONSES, FITTED_RUNS
from benchmetry.tables.schema import Table

Outputs = Mapping[Table, pl.DataFrame]
MapFunction = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
BANK_TABLES = (RESPONSES, RUNS, ITEMS)
FITTED_TABLES = (FITTED_RESPONSES, FITTED_RUNS, FITTED_ITEMS)


def map_in_turn(function: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    return [function(task) for task in tasks]


@dataclass
class Inputs:
    """All that a stage may look at, so that equal inputs mean that its stored outputs still hold.

    `files` has those of the stage's declared project files that exist. `benchmark` is set in a per-benchmark stage.
    In any other, `map` may run on a cluster, so its function must be importable and its tasks picklable.
    """

    load: Callable[[Table], pl.DataFrame]
    settings: Any = None
    files: Mapping[str, Path] = field(default_factory=dict)
    benchmark: str = ""
    map: MapFunction = map_in_turn
    notes: list[tuple[str | None, str]] = field(default_factory=list)
    load_lazily: Callable[[Table], pl.LazyFrame] | None = None
    load_bank: Callable[[], Bank] | None = None

    def __getitem__(self, table: Table) -> pl.DataFrame:
        return self.load(table).clone()

    def scan(self, table: Table) -> pl.LazyFrame:
        """The table unread, for one too large to hold whole."""
        return self.load_lazily(table) if self.load_lazily else self.load(table).lazy()

    @cached_property
    def bank(self) -> Bank:
        """The runs that the bank is fitted on, from `FITTED_TABLES`."""
        return self.load_bank() if self.load_bank else Bank.of(*map(self.load, FITTED_TABLES))

    def note(self, message: str, subject: str | None = None) -> None:
        """Record in `notices` why something is empty, withheld or worth a look."""
        self.notes.append((subject or self.benchmark or None, message))


@dataclass(frozen=True)
class Stage:
    compute: Callable[[Inputs], Outputs]
    group: str
    inputs: tuple[Table, ...]
    outputs: tuple[Table, ...]
    settings: type[Section] | None
    files: tuple[str, ...]
    each_benchmark_of: Table | None

    @property
    def name(self) -> str:
        return self.compute.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.compute) or ""

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent the name, and imports the stage itself."""
        return pkgutil.resolve_name, (f"{self.compute.__module__}:{self.name}",)


def stage(
    *,
    group: str,
    inputs: Sequence[Table],
    outputs: Sequence[Table],
    settings: type[Section] | None = None,
    files: Sequence[str] = (),
    each_benchmark_of: Table | None = None,
) -> Callable[[Callable[[Inputs], Outputs]], Stage]:
    """Declare a stage. An output that it does not return is empty, and `TooLittleData` empties them all.

    With `each_benchmark_of`, the function runs once for each benchmark in that table. It then sees only that
    benchmark's rows of any input that has a `benchmark` column (and, of `models`, only the models in its `runs`),
    need not fill that column in its outputs, and can fail without stopping the other benchmarks.
    """

    def declare(compute: Callable[[Inputs], Outputs]) -> Stage:
        return Stage(compute, group, tuple(inputs), tuple(outputs), settings, tuple(files), each_benchmark_of)

    return declare
