"""A project folder: its paths, format version and lock."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from benchmetry.errors import BenchmetryError
from benchmetry.settings.project import Settings, load_settings
from benchmetry.warehouse.files import Record

FORMAT_VERSION = 1
FIRST_DATE = date(2020, 1, 1)


def today() -> date:
    return datetime.now(UTC).date()


class _Format(Record):
    format: int


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def open(cls, root: Path, *, create: bool = False) -> "Project":
        project = cls(root.resolve())
        marker = project.store / "format.json"
        if not marker.exists():
            if not create:
                raise BenchmetryError(f"{project.root} is not a project yet. `benchmetry run PATH` makes it one.")
            # The store's clean-up must never meet someone else's files.
            if any(not path.name.startswith(".") for path in project.store.glob("*")) and not marker.exists():
                raise BenchmetryError(f"{project.store} is not Benchmetry's. Choose another project folder with -C.")
            if project.warehouse.exists() and not marker.exists():
                raise BenchmetryError(
                    f"{project.warehouse} would be replaced, and there is no `store` folder to rebuild it from. "
                    "Move it away, or choose another project folder with -C."
                )
            _Format(format=FORMAT_VERSION).save(marker)
        if (found := _Format.load(marker).format) > FORMAT_VERSION:
            raise BenchmetryError(
                f"{project.root} has format {found}, and this Benchmetry reads up to {FORMAT_VERSION}. Upgrade it."
            )
        return project

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def scratch(self) -> Path:
        return self.store / "scratch"

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root)

    def is_locked(self) -> bool:
        try:
            with FileLock(self.store / "lock", timeout=0):
                return False
        except Timeout:
            return True

    @contextmanager
    def lock(self, on_wait: Callable[[str], None] = lambda _: None) -> Iterator[None]:
        """Be the only writer. The system frees the lock of a killed process, and a holder may take it again."""
        lock = FileLock(self.store / "lock", is_singleton=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait("Waiting for another run in this project to finish")
            lock.acquire()
        try:
            if lock.lock_counter == 1:
                shutil.rmtree(self.scratch, ignore_errors=True)
            yield
        finally:
            lock.release()
