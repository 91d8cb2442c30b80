"""Which source a file is. A path does not settle that, since people reuse paths and move folders.

A path that has held several people's or checkpoints' results has a source for each: `PATH`, `PATH#2` and so on.
"""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

import polars as pl

from benchmetry.errors import BenchmetryError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.offers import Offer, file_stamp
from benchmetry.sources.plans import under_options
from benchmetry.sources.stored import StoredReading, read_content, subject_scores
from benchmetry.tables.readings import READ_HELD, READ_VOTES
from benchmetry.warehouse.files import has_digest
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.snapshots import Content, Snapshot, Snapshots
from benchmetry.warehouse.store import Store

# Two runs may tie on a score or two by chance. A file that repeats more than that is a copy.
_LEAST_EQUAL_SCORES = 3
TrialReading = Callable[[Offer, Content], StoredReading]


def _member_name(path: str, number: int) -> str:
    return path if number == 1 else f"{path}#{number}"


def sources_at(snapshots: Snapshots, path: str, day: date) -> list[Snapshot]:
    """The last good snapshot of each source that the path has held, oldest source first."""
    members: list[Snapshot] = []
    while (state := snapshots.state(_member_name(path, len(members) + 1), day)) and state.good:
        members.append(state.good)
    return members


@dataclass(frozen=True)
class Lineage:
    """`trial` reads an offer as the successor of some earlier content."""

    project: Project
    day: date
    trial: TrialReading

    def place(self, offer: Offer) -> tuple[Offer, str | None]:
        """The offer as the source that it continues or starts, and a remark if that is not the obvious one."""
        if not offer.may_be_reused:
            return offer, None
        path, remark = offer.source, None
        members = sources_at(self._snapshots, path, self.day)
        try:
            if not members and (old := self._former_path(offer)):
                members, remark = self._move(old, path), f"{path} takes the place of {old}, from where it has moved."
            if not members:
                return offer, None
            member = self._unchanged(offer, members) or self._continued(offer, members)
        except (BenchmetryError, OSError):
            # Taking it in will report the fault.
            return (replace(offer, source=members[-1].source, origin=path) if members else offer), remark
        for other in (other for other in members if other is not member):
            if (state := self._snapshots.state(other.source, self.day)) and state.problem:
                self._snapshots.save(other.on([self.day]).model_copy(update={"problem": None}))
        if member:
            return replace(offer, source=member.source, origin=path), remark
        if all(self._snapshots.is_withdrawn(each.source) for each in members):
            return replace(offer, source=members[-1].source), remark
        options = offer.options or ReadOptions.model_validate(_content(members[-1]).options)
        undo = "benchmetry withdraw " + shlex.quote(f"{path}#{len(members)}")
        remark = f"{path} held other results before, and they stay. If this file was to replace them, run `{undo}`."
        name, last = _member_name(path, len(members) + 1), _content(members[-1])
        plan = last.plan and under_options(last.plan, ReadOptions.model_validate(last.options), options)
        return replace(offer, source=name, origin=path, options=options, plan=plan), remark

    @cached_property
    def _snapshots(self) -> Snapshots:
        return Snapshots(self.project)

    def _unchanged(self, offer: Offer, members: Sequence[Snapshot]) -> Snapshot | None:
        """The source that holds this very file. Equal bytes, written anew under another `--model`, are not it."""
        stamp, model = file_stamp(self.project, offer), offer.options and offer.options.model
        for member in sorted(members, key=lambda member: member.stamp != stamp):
            content = _content(member)
            is_another = model and member.stamp and member.stamp != stamp and model != content.options.get("model")
            if not is_another and has_digest(offer.paths[0], content.files[0].sha256):
                return member
        return None

    def _continued(self, offer: Offer, members: Sequence[Snapshot]) -> Snapshot | None:
        """The source that the file is a new edition of: of those that it resembles, the one most like it."""
        now = self._scores(self.trial(replace(offer, source=members[-1].source), _content(members[-1])))
        overlaps = ((_Overlap.of(self._stored_scores(member), now), member) for member in reversed(members))
        alike = [(overlap.shared, member) for overlap, member in overlaps if overlap.is_edition]
        return max(alike, key=lambda pair: pair[0])[1] if alike else None

    def _former_path(self, offer: Offer) -> str | None:
        """Where the file was, if it has moved with the project, or if a file that is now gone had its content."""
        stamp, name = file_stamp(self.project, offer), PurePosixPath(offer.source).name
        beside, gone = self._earlier_files
        for old in (*beside.get(stamp.relative_path, ()), *_nearest(offer.source, gone.get(name, ()))):
            if not (members := sources_at(self._snapshots, old, self.day)):
                continue
            now = self._scores(self.trial(offer, _content(members[-1])))
            for member in members:
                overlap = _Overlap.of(self._stored_scores(member), now)
                moved_along = member.stamp is not None and member.stamp.relative_path == stamp.relative_path
                is_copy = overlap.equal >= max(_LEAST_EQUAL_SCORES, overlap.before / 2)
                if overlap.is_edition and (moved_along or is_copy or self._unchanged(offer, [member])):
                    return old
        return None

    @cached_property
    def _earlier_files(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The stored files' paths by where they lay from the project, and those that are gone by their name."""
        beside, gone = defaultdict(list), defaultdict(list)
        for state in self._snapshots.states(self.day, with_withdrawn=True):
            if state.good and state.content and state.content.origin == state.source:
                if state.good.stamp:
                    beside[state.good.stamp.relative_path].append(state.source)
                if not os.path.lexists(self.project.root / state.source):
                    gone[PurePosixPath(state.source).name].append(state.source)
        return beside, gone

    def _move(self, old: str, new: str) -> list[Snapshot]:
        """From this day on, the old path's sources go by the new one. Earlier dates keep the old name."""
        members = sources_at(self._snapshots, old, self.day)
        for number, member in enumerate(members, 1):
            name, content = _member_name(new, number), _content(member).model_copy(update={"origin": new})
            self._snapshots.save(Snapshot(source=name, date=self.day, content=content))
            self._snapshots.set_withdrawn(name, self._snapshots.is_withdrawn(member.source))
        for number, member in enumerate(members, 1):
            self._snapshots.save(Snapshot(source=member.source, date=self.day, moved_to=_member_name(new, number)))
        return sources_at(self._snapshots, new, self.day)

    def _stored_scores(self, member: Snapshot) -> pl.DataFrame:
        return self._scores(read_content(Store(self.project), member.source, _content(member)))

    def _scores(self, reading: StoredReading) -> pl.DataFrame:
        store = Store(self.project)
        voted = reading.scan(store, READ_VOTES).select("benchmark", model="model_a")
        held = reading.scan(store, READ_HELD).select("model", "benchmark", "harness", "score")
        return pl.concat([subject_scores(store, reading), voted.unique(), held], how="diagonal").collect()


@dataclass(frozen=True)
class _Overlap:
    """Counts of what is measured: a model on a benchmark, under a harness if both files name one."""

    before: int
    now: int
    shared: int
    equal: int

    @classmethod
    def of(cls, before: pl.DataFrame, now: pl.DataFrame) -> "_Overlap":
        by_harness = not (before["harness"].has_nulls() or now["harness"].has_nulls())
        key = ["model", "benchmark", *["harness"] * by_harness]
        old, new = (rows.group_by(key).agg(pl.max("score")) for rows in (before, now))
        return cls(old.height, new.height, old.join(new, on=key).height, old.join(new, on=[*key, "score"]).height)

    @property
    def is_edition(self) -> bool:
        """It keeps most of what was measured, or brings nothing of its own."""
        return self.shared > self.before / 2 or self.shared == self.now or not self.before


def _content(snapshot: Snapshot) -> Content:
    assert snapshot.content
    return snapshot.content


def _nearest(path: str, others: Iterable[str]) -> list[str]:
    """The other path that ends most like this one, if there is any."""

    def shared_ending(other: str) -> int:
        pairs = zip(reversed(path.split("/")), reversed(other.split("/")), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    return sorted(others, key=shared_ending)[-1:]


def sources_named(snapshots: Snapshots, name: str, day: date) -> list[str]:
    """A path stands for every source that it has held, and `PATH#1` for the first alone."""
    if name.endswith("#1") and snapshots.state(name.removesuffix("#1"), day):
        return [name.removesuffix("#1")]
    return [member.source for member in sources_at(snapshots, name, day)]
