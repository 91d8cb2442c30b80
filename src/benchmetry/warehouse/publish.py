"""Publish a version, and keep `warehouse.duckdb` in step with the versions. Callers hold the project's lock.

Saving the manifest is the commit. A kill before it leaves nothing; after it, the next run finishes the swap.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmetry.errors import BenchmetryError
from benchmetry.warehouse.code_version import code_fingerprint
from benchmetry.warehouse.files import Record, file_digest, has_digest, move_into_place, scratch_file
from benchmetry.warehouse.parts import Part
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.store import Store
from benchmetry.warehouse.versions import (
    Rollback,
    Version,
    current_version,
    find_version,
    load_versions,
    manifest_path,
    rollback_path,
)


class _Stamp(Record):
    """What the warehouse file was built from, and its hash."""

    code: str
    versions: frozenset[int]
    current: int
    sha256: str
    lost: frozenset[str]
    """The parts that it lacks, because the store had lost them."""


def publish(project: Project, version: Version) -> None:
    versions = [*load_versions(project), version]
    with _rebuilding(project, versions, current_version(project, versions)):
        version.save(manifest_path(project, version.number))


def warehouse_is_current(project: Project) -> bool:
    versions, stamp = load_versions(project), _intact_stamp(project)
    if not versions or not stamp:
        return not versions
    numbers = {version.number for version in versions}
    return stamp.versions == numbers and stamp.current == current_version(project, versions).number


def refresh_warehouse(project: Project) -> None:
    """Rebuild the file if it is missing, is damaged, or lags behind the versions."""
    if not warehouse_is_current(project):
        versions = load_versions(project)
        with _rebuilding(project, versions, current_version(project, versions)):
            pass


def roll_back(project: Project, number: int) -> None:
    versions = load_versions(project)
    chosen = find_version(versions, number)
    with _rebuilding(project, versions, chosen):
        if chosen is versions[-1]:
            rollback_path(project).unlink(missing_ok=True)
        else:
            Rollback(version=number, instead_of=versions[-1].first_version).save(rollback_path(project))


def _stamp_path(project: Project) -> Path:
    return project.store / "cache" / "warehouse.json"


def _stamp(project: Project) -> _Stamp | None:
    return _Stamp.load_if_sound(_stamp_path(project))


def warehouse_is_sound(project: Project) -> bool:
    """False if the file is missing, or known to differ from what was built. It may still be out of date."""
    stamp = _stamp(project)
    return has_digest(project.warehouse, stamp.sha256) if stamp else project.warehouse.exists()


def lost_from_warehouse(project: Project) -> frozenset[str]:
    stamp = _stamp(project)
    return stamp.lost if stamp else frozenset()


def _intact_stamp(project: Project) -> _Stamp | None:
    if (stamp := _stamp(project)) is None:
        return None
    restored = any(Store(project).has([Part(sha256=sha256, rows=0)]) for sha256 in stamp.lost)
    is_intact = stamp.code == code_fingerprint() and not restored and has_digest(project.warehouse, stamp.sha256)
    return stamp if is_intact else None


@contextmanager
def _rebuilding(project: Project, versions: Sequence[Version], current: Version) -> Iterator[None]:
    """Build a new file, let the caller commit, and then rename it into place."""
    import duckdb

    from benchmetry.warehouse.database import fill_database

    stamp = _intact_stamp(project)
    with scratch_file(project.scratch) as path:
        if stamp and stamp.versions <= {version.number for version in versions}:
            shutil.copyfile(project.warehouse, path)
        try:
            lost = fill_database(path, Store(project), versions, current)
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise BenchmetryError(f"The new warehouse could not be written, so the last one stays: {error}") from error
        _refuse_foreign_log(project)
        numbers = frozenset(version.number for version in versions)
        stamp = _Stamp(
            code=code_fingerprint(), versions=numbers, current=current.number, sha256=file_digest(path), lost=lost
        )
        yield
        path.chmod(0o444)
        move_into_place(path, project.warehouse)
    stamp.save(_stamp_path(project))


def _refuse_foreign_log(project: Project) -> None:
    log = project.warehouse.with_name(f"{project.warehouse.name}.wal")
    if log.exists():
        raise BenchmetryError(
            f"{log} holds changes that someone made to the warehouse, and would corrupt a new one. Close their "
            "connection, or move that file away, then run again. Open the warehouse read-only to avoid this."
        )
