"""The work behind each asset of one date. Dagster orders the steps, and hands each one its inputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import polars as pl

from benchmetry.errors import BenchmetryError
from benchmetry.runner.checks import CheckResult, check_table, has_passed, stored_verdict
from benchmetry.runner.fingerprints import analysis_settings, fingerprint, project_file_hashes
from benchmetry.runner.shares import Shares
from benchmetry.runner.stage import MapFunction, Stage, map_in_turn
from benchmetry.runner.tasks import Task, run_task, stored_bank
from benchmetry.runner.track_record import track_record
from benchmetry.sources.logs.extensions import FORMATS
from benchmetry.sources.stored import read_sources
from benchmetry.tables import readings, versioned_tables
from benchmetry.tables.catalog import SCORES
from benchmetry.tables.ingest import REJECTED_ROWS, SKIPPED_ROWS, SOURCES
from benchmetry.tables.schema import Table
from benchmetry.tables.versions import NOTICES, TRACK_RECORD
from benchmetry.warehouse.code_version import code_fingerprint
from benchmetry.warehouse.parts import Parts, Work, merge, row_count
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.publish import publish, refresh_warehouse
from benchmetry.warehouse.snapshots import Snapshots, SourceState
from benchmetry.warehouse.store import Store
from benchmetry.warehouse.versions import Fingerprints, Version, in_effect, load_versions

_ROWS_FOR_THREADS = 200_000
READ_TABLES = (SOURCES, REJECTED_ROWS, SKIPPED_ROWS, *(t for t in vars(readings).values() if isinstance(t, Table)))


class Materialised(Work):
    """An asset's value: where its table is stored, and the notices of the step that made it."""

    as_of: date
    after_version: int
    """The highest version number when it was made."""
    basis: Fingerprints | None
    """The data, names, settings and code that it follows from. None if an input followed from others."""


Tables = Mapping[str, Materialised]


def _parts(tables: Tables) -> dict[str, Parts]:
    return {name: table.tables[name] for name, table in tables.items()}


def _is_large(task: Task) -> bool:
    """Small tasks spend their time in Python, where threads only wait for one another."""
    return sum(map(row_count, task.inputs.values())) > _ROWS_FOR_THREADS


def _check_stored(root: Path, task: tuple[Table, Parts]) -> CheckResult:
    return check_table(Store(Project(root)), *task)


@dataclass
class Build:
    """The caller holds the project's lock, so the snapshots stay as they were first seen."""

    project: Project
    as_of: date
    stages: Sequence[Stage]
    map: MapFunction = map_in_turn
    progress: Callable[[str], None] = lambda _: None
    as_in: Version | None = None
    """A version whose sources to use, in place of the date's newest snapshots."""
    computed: list[Task] = field(default_factory=list)

    @cached_property
    def store(self) -> Store:
        return Store(self.project)

    @cached_property
    def states(self) -> list[SourceState]:
        if self.as_in is None:
            return Snapshots(self.project).states(self.as_of)
        states = {state.source: state for state in Snapshots(self.project).states(self.as_of, with_withdrawn=True)}
        return [states[source].holding(content) for source, content in self.as_in.sources.items() if source in states]

    @cached_property
    def files(self) -> dict[str, str | None]:
        return project_file_hashes(self.project, chain([FORMATS], *(stage.files for stage in self.stages)))

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return fingerprint(self.project, self.states, self.files)

    @cached_property
    def _versions(self) -> list[Version]:
        return load_versions(self.project)

    @cached_property
    def _shares(self) -> Shares:
        return Shares(self.store)

    @cached_property
    def last_number(self) -> int:
        return max((version.number for version in self._versions), default=0)

    def materialised(self, work: Work, outputs: Iterable[Table], inputs: Tables) -> dict[str, Materialised]:
        """A step's work as one value for each of its tables. The first one carries the notices."""
        basis = self.fingerprints if self._are_current(inputs) else None
        return {
            table.name: Materialised(
                tables={table.name: work.tables.get(table.name, ())},
                notices=() if place else work.notices,
                as_of=self.as_of,
                after_version=self.last_number,
                basis=basis,
            )
            for place, table in enumerate(outputs)
        }

    def _are_current(self, tables: Tables) -> bool:
        return all(table.basis == self.fingerprints for table in tables.values())

    def read(self, _: Tables) -> Work:
        return read_sources(self.store, self.states)

    def compute(self, stage: Stage, inputs: Tables) -> Work:
        """Run the stage, or those benchmarks' shares of it, whose inputs the cache has not seen."""
        files = {name: self.files[name] for name in stage.files}
        settings = self.project.settings.section(stage.settings)
        tasks = [
            Task(self.project.root, stage, benchmark, share, settings, files, code_fingerprint())
            for benchmark, share in self._shares.of(stage, _parts(inputs)).items()
        ]
        known = {task.key: work for task in tasks if (work := self.store.recall(Work, task.key))}
        if due := [task for task in tasks if task.key not in known]:
            self.progress(stage.name.replace("_", " ").capitalize())
            on_cluster = self.project.settings.cluster.address
            fan_out = self.map if on_cluster or not stage.each_benchmark_of or any(map(_is_large, due)) else map_in_turn
            # A lone task fans out its own work, but a cluster is never sent a bank's arrays.
            is_alone = len(due) == 1 and not (on_cluster and stage.each_benchmark_of)
            made = [run_task(due[0], fan_out)] if is_alone else fan_out(run_task, due)
            if project_file_hashes(self.project, files) != files:
                raise BenchmetryError(f"One of {', '.join(files)} changed during the run. Run again.")
            for task, work in zip(due, made, strict=True):
                known[task.key] = work
                if not work.failed:
                    self.store.remember(task.key, work)
            self.computed += due
        return merge([known[task.key] for task in tasks])

    def review(self, inputs: Tables) -> Work:
        """Gather every step's notices, and score the earlier versions' estimates."""
        steps = {"read_sources": SOURCES} | {stage.name: stage.outputs[0] for stage in self.stages}
        rows = [
            {"stage": step, **dict(notice)} for step, first in steps.items() for notice in inputs[first.name].notices
        ]
        earlier = [version for version in self._versions if self.as_in is None or version.number < self.as_in.number]
        return Work(
            tables={
                NOTICES.name: self.store.put(NOTICES, pl.DataFrame(rows, NOTICES.schema)),
                TRACK_RECORD.name: track_record(self.store, earlier, _parts(inputs)[SCORES.name], self.as_of),
            }
        )

    def check(self, tables: Mapping[Table, Parts]) -> dict[Table, CheckResult]:
        known = {
            table: result for table, parts in tables.items() if (result := stored_verdict(self.store, table, parts))
        }
        due = {table: parts for table, parts in tables.items() if table not in known}
        # Great Expectations checks one table at a time in a process, so only a cluster gains by fanning out.
        fan_out = self.map if due and self.project.settings.cluster.address else map_in_turn
        found = fan_out(partial(_check_stored, self.project.root), list(due.items()))
        return known | dict(zip(due, found, strict=True))

    def publish(self, tables: Tables) -> Version | None:
        """Publish this date's tables, unless a version already has them. None means that no source exists yet."""
        stored_bank.cache_clear()
        previous, parts = in_effect(self._versions, self.as_of), _parts(tables)
        if not previous and not any(state.content for state in self.states):
            return None
        published = {table.name: parts.pop(table.name, ()) for table in versioned_tables()}
        # With equal inputs, only a failed fit that has now succeeded, or a backfilled estimate, makes a difference.
        if (
            previous
            and previous.fingerprints == self.fingerprints
            and all(previous.tables[table.name] == published[table.name] for table in (NOTICES, TRACK_RECORD))
            and previous.is_whole(self.store)
        ):
            refresh_warehouse(self.project)
            return previous
        # A blocking check stops only its own run, and the last step can be launched alone.
        if unchecked := [t.name for t in versioned_tables() if not has_passed(self.store, t, published[t.name])]:
            raise BenchmetryError(
                f"Nothing was published: these tables have not passed their checks: {', '.join(unchecked)}."
            )
        if not self._are_current(tables):
            raise BenchmetryError(
                "Nothing was published: some tables were made from earlier data, settings or code. "
                "Run the whole `release` job."
            )
        version = Version(
            version=self.last_number + 1,
            as_of=self.as_of,
            published_at=datetime.now(UTC).replace(microsecond=0),
            fingerprints=self.fingerprints,
            sources={state.source: state.content for state in self.states},
            files=self.files,
            settings=analysis_settings(self.project),
            simulated=self.project.settings.simulated,
            tables=published,
            unpublished=parts,
            had_failures=any(table.failed for table in tables.values()),
        )
        if previous and version.has_inputs_of(previous):
            version = version.model_copy(update={"repeats": previous.first_version})
        self.progress("Publishing")
        publish(self.project, version)
        return version
