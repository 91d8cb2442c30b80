"""What each source held on each date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from benchmetry.errors import BenchmetryError
from benchmetry.text import file_name
from benchmetry.warehouse.files import Record
from benchmetry.warehouse.project import Project


class RawFile(Record):
    name: str
    sha256: str


class Content(Record):
    """A source's bytes, and how to read them."""

    origin: str
    files: tuple[RawFile, ...]
    public: bool = False
    options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    licence: str | None = None
    credit: str | None = None
    simulated: bool = False


class Snapshot(Record):
    """A day's attempt at a source. With a `problem`, `content` is a good one from earlier that day, or None."""

    source: str
    date: date
    content: Content | None = None
    problem: str | None = None
    validators: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


@dataclass(frozen=True)
class SourceState:
    """A source as a date sees it: its newest good snapshot, and what has gone wrong since."""

    source: str
    good: Snapshot | None
    unchanged_since: date | None
    problem: str | None
    attempted: date

    @property
    def content(self) -> Content | None:
        return self.good.content if self.good else None


@dataclass(frozen=True)
class Snapshots:
    project: Project

    def _folder(self, source: str) -> Path:
        return self.project.store / "snapshots" / file_name(source)

    def save(self, snapshot: Snapshot) -> None:
        path = self._folder(snapshot.source) / f"{snapshot.date}.json"
        earlier = Snapshot.load(path) if path.exists() else None
        if earlier and snapshot.problem:
            snapshot = earlier.model_copy(update={"problem": snapshot.problem})
        if snapshot != earlier:
            snapshot.save(path)

    def state(self, source: str, as_of: date) -> SourceState | None:
        return _state(self._folder(source), as_of)

    def states(self, as_of: date, *, with_withdrawn: bool = False) -> list[SourceState]:
        folders = [folder for folder in self._folders() if with_withdrawn or not (folder / "withdrawn").exists()]
        states = (_state(folder, as_of) for folder in folders)
        # A source that has never been read is forgotten once it is no longer tried, as when a bad file is removed.
        seen = [state for state in states if state and (state.good or (as_of - state.attempted).days <= 1)]
        simulated = self.project.settings.simulated
        if odd := [state.source for state in seen if state.content and state.content.simulated != simulated]:
            raise BenchmetryError(
                f"{odd[0]} is {'real' if simulated else 'simulated'} data, and benchmetry.toml says `simulated = "
                f"{str(simulated).lower()}`. Real and simulated data are never mixed: use another project folder."
            )
        return sorted(seen, key=lambda state: state.source)

    def all(self) -> Iterator[Snapshot]:
        for folder in self._folders():
            yield from _newest_first(folder, date.max)

    def dates(self) -> list[date]:
        """Every date on which some source was tried."""
        paths = (self.project.store / "snapshots").glob("*/????-??-??.json")
        return sorted({date.fromisoformat(path.stem) for path in paths})

    def is_withdrawn(self, source: str) -> bool:
        return (self._folder(source) / "withdrawn").exists()

    def set_withdrawn(self, source: str, withdrawn: bool) -> None:
        marker = self._folder(source) / "withdrawn"
        if withdrawn:
            marker.touch()
        else:
            marker.unlink(missing_ok=True)

    def _folders(self) -> list[Path]:
        return sorted((self.project.store / "snapshots").glob("*"))


def _newest_first(folder: Path, as_of: date) -> Iterator[Snapshot]:
    paths = sorted(folder.glob("????-??-??.json"), reverse=True)
    return (Snapshot.load(path) for path in paths if path.stem <= as_of.isoformat())


def _state(folder: Path, as_of: date) -> SourceState | None:
    newest = good = since = None
    for snapshot in _newest_first(folder, as_of):
        newest = newest or snapshot
        if snapshot.content:
            good = good or snapshot
            if snapshot.content != good.content:
                break
            since = snapshot.date
    return SourceState(newest.source, good, since, newest.problem, newest.date) if newest else None
