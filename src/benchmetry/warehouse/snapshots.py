"""What each source held on each date."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from benchmetry.errors import BenchmetryError
from benchmetry.settings.plans import Plan
from benchmetry.text import file_name
from benchmetry.warehouse.files import Record
from benchmetry.warehouse.project import Project

# `Snapshot.date` hides the name inside that class.
Day = date
_RECORD, _WITHDRAWN = re.compile(r"....-..-..\.json"), "withdrawn"
# By folder. Two writes within one tick of the clock can leave a file's inode and time as they were.
_SAVES = Counter[str]()


class RawFile(Record):
    name: str
    sha256: str


class Content(Record):
    """A source's bytes, and how to read them."""

    origin: str
    files: tuple[RawFile, ...]
    public: bool = False
    options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    plan: Plan | None = None
    licence: str | None = None
    credit: str | None = None
    simulated: bool = False


class FileStamp(Record):
    """Where a file lay as seen from the project, and when it was last written, in nanoseconds."""

    relative_path: str
    modified: int


class Snapshot(Record):
    """A day's attempt at a source. With a `problem`, `content` is a good one from earlier that day, or None."""

    source: str
    date: Day
    content: Content | None = None
    problem: str | None = None
    validators: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    losses: tuple[str, ...] = ()
    baseline: Content | None = None
    """The earlier content that has what this one lacks. The next snapshot is compared with it too."""
    stamp: FileStamp | None = None
    moved_to: str | None = None
    """The source ends here, and goes on under that name."""
    repeats: tuple[tuple[Day, Day], ...] = ()
    """The first and last day of each stretch of later days on which the attempt went the same way."""

    @property
    def days(self) -> list[Day]:
        later = (first + timedelta(n) for first, last in self.repeats for n in range((last - first).days + 1))
        return [self.date, *later]

    def on(self, days: Iterable[Day]) -> "Snapshot":
        first, *later = sorted(set(days))
        stretches = groupby(enumerate(later), lambda pair: pair[1] - timedelta(pair[0]))
        repeats = tuple((pairs[0][1], pairs[-1][1]) for _, stretch in stretches if (pairs := list(stretch)))
        return self.model_copy(update={"date": first, "repeats": repeats})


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

    @property
    def plan(self) -> Plan | None:
        return self.content.plan if self.content else None

    @property
    def losses(self) -> tuple[str, ...]:
        return self.good.losses if self.good else ()

    @property
    def inputs(self) -> tuple[object, ...]:
        """All that a version's tables depend on."""
        return (self.source, self.content, self.problem, *self.losses)

    def holding(self, content: Content | None) -> "SourceState":
        """The state as it was before a later snapshot of the same day replaced this content."""
        return replace(self, good=Snapshot(source=self.source, date=self.attempted, content=content))


@dataclass(frozen=True)
class Snapshots:
    project: Project

    def _folder(self, source: str) -> Path:
        return self.project.store.joinpath("snapshots", file_name(source))

    def save(self, snapshot: Snapshot) -> None:
        """File one day's attempt. If it went as the last one did, that record is extended and none is added."""
        folder, day = self._folder(snapshot.source), snapshot.date
        earlier = next(_newest_first(_listing(folder), day), None)
        if earlier and snapshot.problem and day in earlier.days:
            snapshot = earlier.on([day]).model_copy(update={"problem": snapshot.problem})
        if earlier is None:
            records = [snapshot]
        elif all(
            getattr(earlier, key) == getattr(snapshot, key) for key in ("content", "problem", "losses", "moved_to")
        ):
            records = [snapshot.on([*earlier.days, day])]
        else:
            # A backfill may fall inside a record's days, which then becomes two. Later days are saved first, so
            # that a kill in between loses none.
            before, after = [d for d in earlier.days if d < day], [d for d in earlier.days if d > day]
            records = [
                record.on(days) for record, days in [(earlier, after), (snapshot, [day]), (earlier, before)] if days
            ]
        for record in records:
            if record != earlier:
                record.save(folder / f"{record.date}.json")
        _SAVES[str(folder)] += 1

    def state(self, source: str, as_of: date) -> SourceState | None:
        return _state(_listing(self._folder(source)), as_of)

    def states(self, as_of: date, *, with_withdrawn: bool = False) -> list[SourceState]:
        listings = map(_listing, self._folders())
        states = (_state(each, as_of) for each in listings if with_withdrawn or not each.is_withdrawn)
        # A source that has never been read is forgotten once it is no longer tried, as when a bad file is removed.
        seen = [state for state in states if state and (state.good or (as_of - state.attempted).days <= 1)]
        seen = [state for state in seen if with_withdrawn or self._is_chosen(state)]
        simulated = self.project.settings.simulated
        if odd := [state.source for state in seen if state.content and state.content.simulated != simulated]:
            raise BenchmetryError(
                f"{odd[0]} is {'real' if simulated else 'simulated'} data, and benchmetry.toml says `simulated = "
                f"{str(simulated).lower()}`. Real and simulated data are never mixed: use another project folder."
            )
        return sorted(seen, key=lambda state: state.source)

    def _is_chosen(self, state: SourceState) -> bool:
        settings, content = self.project.settings, state.content
        if content is None:
            return state.source not in settings.sources.exclude
        # A licence that a feed was given later holds for its earlier snapshots too.
        feed = settings.feeds.get(state.source)
        return settings.sources.admits(state.source, (feed and feed.licence) or content.licence, public=content.public)

    def all(self) -> Iterator[Snapshot]:
        for folder in self._folders():
            yield from _newest_first(_listing(folder), date.max)

    def dates(self) -> list[date]:
        """Every date on which some source was tried."""
        return sorted({day for snapshot in self.all() for day in snapshot.days})

    def is_withdrawn(self, source: str) -> bool:
        return (self._folder(source) / _WITHDRAWN).exists()

    def with_former_names(self, sources: Iterable[str]) -> set[str]:
        """The sources, and the names under which earlier dates know those that have moved."""
        names, moves = set(sources), [(each.source, each.moved_to) for each in self.all() if each.moved_to]
        while former := {old for old, new in moves if new in names and not self.state(old, date.max)} - names:
            names |= former
        return names

    def set_withdrawn(self, source: str, withdrawn: bool) -> None:
        marker = self._folder(source) / _WITHDRAWN
        if withdrawn:
            marker.touch()
        else:
            marker.unlink(missing_ok=True)

    def _folders(self) -> list[str]:
        return sorted(entry.path for entry in _entries(self.project.store / "snapshots"))


class _Listing(NamedTuple):
    """A source's folder. `records` are its files, newest first, each with marks that a write changes."""

    records: tuple[tuple[str, str, object], ...]
    is_withdrawn: bool


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _listing(folder: Path | str) -> _Listing:
    entries = {entry.name: entry for entry in _entries(folder)}
    dated = (entries[name] for name in sorted(filter(_RECORD.fullmatch, entries), reverse=True))
    saves = _SAVES[str(folder)]
    records = tuple((each.name[:10], each.path, (each.inode(), each.stat().st_ctime_ns, saves)) for each in dated)
    return _Listing(records, _WITHDRAWN in entries)


def _newest_first(listing: _Listing, as_of: date) -> Iterator[Snapshot]:
    return (_load(path, marks) for day, path, marks in listing.records if day <= as_of.isoformat())


@lru_cache(maxsize=2**14)
def _load(path: str, _marks: object) -> Snapshot:
    return Snapshot.load(Path(path))


@lru_cache(maxsize=2**14)
def _state(listing: _Listing, as_of: date) -> SourceState | None:
    """A run asks for every source's state many times."""
    newest = good = since = None
    for snapshot in _newest_first(listing, as_of):
        if snapshot.moved_to:
            break
        last_seen = snapshot.on([max(day for day in snapshot.days if day <= as_of)])
        newest = newest or last_seen
        if snapshot.content:
            good = good or last_seen
            if snapshot.content != good.content:
                break
            since = snapshot.date
    return SourceState(newest.source, good, since, newest.problem, newest.date) if newest else None
