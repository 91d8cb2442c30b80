"""Published versions: immutable manifests over stored tables, and which of them is current."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from benchmetry.errors import BenchmetryError
from benchmetry.warehouse.files import Record
from benchmetry.warehouse.parts import Parts
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.snapshots import Content
from benchmetry.warehouse.store import Store

NAME_FILES = ("aliases.csv", "benchmarks.csv", "harnesses.csv", "models.csv", "prices.csv")


class Fingerprints(Record):
    data: str
    names: str
    settings: str
    code: str


class Version(Record):
    model_config = ConfigDict(serialize_by_alias=True)

    number: int = Field(alias="version")
    as_of: date
    published_at: datetime
    fingerprints: Fingerprints
    sources: dict[str, Content | None]
    files: dict[str, str | None]
    settings: dict[str, Any]
    simulated: bool
    had_failures: bool
    tables: dict[str, Parts]
    unpublished: dict[str, Parts] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The tables that only passed between stages. They let Dagster run one stage alone, and need not last."""
    repeats: int | None = None
    """The first version that had these inputs, if they have not changed since; a source's health may have."""

    @property
    def first_version(self) -> int:
        return self.repeats or self.number

    def parts_of(self, name: str) -> Parts | None:
        return self.tables.get(name, self.unpublished.get(name))

    def is_whole(self, store: Store) -> bool:
        return all(map(store.has, self.tables.values()))

    def has_inputs_of(self, other: "Version") -> bool:
        return self._inputs() == other._inputs()

    def _inputs(self) -> tuple[object, ...]:
        contents = {source: content for source, content in self.sources.items() if content}
        return contents, self.files, self.settings, self.fingerprints.code


class Rollback(Record):
    """`version` is current for as long as `instead_of`, or a version that repeats it, would otherwise be."""

    version: int
    instead_of: int


def manifest_path(project: Project, number: int) -> Path:
    return project.store / "releases" / f"{number:06d}.json"


def rollback_path(project: Project) -> Path:
    return project.store / "rollback.json"


def load_versions(project: Project) -> list[Version]:
    """Every version, oldest date first; of one date's versions, the last published comes last."""
    paths = (project.store / "releases").glob("[0-9]*.json")
    return sorted((_manifest(path, path.stat().st_ctime_ns) for path in paths), key=_age)


@lru_cache(maxsize=64)
def _manifest(path: Path, _changed_ns: int) -> Version:
    """One run asks many times, and a manifest of thousands of sources takes a while to parse."""
    return Version.load(path)


def last_version_number(project: Project) -> int:
    return max((int(path.stem) for path in (project.store / "releases").glob("[0-9]*.json")), default=0)


def _age(version: Version) -> tuple[date, int]:
    return version.as_of, version.number


def find_version(versions: Sequence[Version], number: int) -> Version:
    for version in versions:
        if version.number == number:
            return version
    raise BenchmetryError(f"There is no version {number}. `benchmetry versions` lists them.")


def in_effect(versions: Sequence[Version], as_of: date) -> Version | None:
    return max((version for version in versions if version.as_of <= as_of), key=_age, default=None)


def current_version(project: Project, versions: Sequence[Version]) -> Version:
    if not versions:
        raise BenchmetryError("No version has been published yet. `benchmetry run` makes one.")
    latest = max(versions, key=_age)
    rollback = Rollback.load(rollback_path(project)) if rollback_path(project).exists() else None
    if rollback and rollback.instead_of == latest.first_version:
        return find_version(versions, rollback.version)
    return latest
