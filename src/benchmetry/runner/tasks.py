"""Run one stage, or one benchmark's share of it, from stored tables to stored tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmetry.bank import Bank
from benchmetry.errors import BenchmetryError, TooLittleData
from benchmetry.runner.stage import FITTED_TABLES, Inputs, MapFunction, Outputs, Stage, map_in_turn
from benchmetry.settings.section import Section
from benchmetry.tables.fitted import FITTED_ITEMS, FITTED_RESPONSES, FITTED_RUNS
from benchmetry.tables.schema import Table
from benchmetry.warehouse.code_version import code_fingerprint
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.parts import Notice, Parts, Work
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.store import Store


@dataclass(frozen=True)
class Task:
    """Names and hashes only, so that it travels cheaply to any worker that sees the project folder."""

    root: Path
    stage: Stage
    benchmark: str | None
    inputs: dict[str, Parts]
    settings: Section | None
    files: dict[str, str | None]
    code: str

    @cached_property
    def key(self) -> str:
        return digest([self.stage.name, self.benchmark, self.inputs, self.settings, self.files, self.code])


def run_task(task: Task, map_function: MapFunction = map_in_turn) -> Work:
    if task.code != code_fingerprint():
        raise BenchmetryError("A worker runs other code than this machine. Install the same Benchmetry on all of them.")
    store = Store(Project(task.root))
    inputs = Inputs(
        load=cache(lambda table: store.load(table, task.inputs[table.name])),
        load_lazily=lambda table: store.scan(table, task.inputs[table.name]),
        load_bank=lambda: stored_bank(store, *(task.inputs[table.name] for table in FITTED_TABLES)),
        settings=task.settings,
        files={name: task.root / name for name, sha256 in task.files.items() if sha256},
        benchmark=task.benchmark or "",
        map=map_function,
    )
    # One benchmark's fit may break in any way; a stage that spans them all is excused only numerical trouble.
    excused = (Exception,) if task.benchmark else (ArithmeticError, np.linalg.LinAlgError)
    tables: dict[str, Parts] = {}
    ending = []
    try:
        tables = dict(_stored(store, task.stage.compute(inputs), task.benchmark))
    except TooLittleData as reason:
        ending = [Notice(kind="withheld", subject=task.benchmark, message=str(reason))]
    except (BenchmetryError, OSError):
        raise
    except excused as error:
        ending = [Notice(kind="failed", subject=task.benchmark, message=f"{type(error).__name__}: {error}")]
    notes = [Notice(kind="note", subject=subject, message=message) for subject, message in inputs.notes]
    return Work(tables=tables, notices=(*notes, *ending))


@lru_cache(maxsize=1)
def stored_bank(store: Store, responses: Parts, runs: Parts, items: Parts) -> Bank:
    """One stage after another reads the same bank, and decoding a large one takes as long as fitting it."""
    rows = store.scan(FITTED_RESPONSES, responses)
    return Bank.of(rows, store.load(FITTED_RUNS, runs), store.load(FITTED_ITEMS, items))


def _stored(store: Store, outputs: Outputs, benchmark: str | None) -> Iterator[tuple[str, Parts]]:
    """One frame may be the rows of two tables that are declared alike, and is then written once."""
    written: dict[object, Parts] = {}
    for table, frame in outputs.items():
        alike = id(frame), table.columns, table.key or table.name, table.split_by
        if alike not in written:
            written[alike] = _store(store, table, frame, benchmark)
        yield table.name, written[alike]


def _store(store: Store, table: Table, frame: pl.DataFrame, benchmark: str | None) -> Parts:
    if benchmark is not None and "benchmark" in table.schema and "benchmark" not in frame.columns and frame.height:
        frame = frame.with_columns(benchmark=pl.lit(benchmark))
    return store.put(table, frame, benchmark if "benchmark" in table.schema else None)
