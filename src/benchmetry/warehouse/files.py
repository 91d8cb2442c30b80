"""Hashes, and writes that happen wholly or not at all."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from benchmetry.errors import BenchmetryError


def digest(value: object) -> str:
    """The SHA-256 of a value's canonical JSON."""

    def plain(item: object) -> object:
        return item.model_dump(mode="json") if isinstance(item, BaseModel) else str(item)

    return hashlib.sha256(json.dumps(value, sort_keys=True, default=plain).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_digest(path: Path, sha256: str) -> bool:
    """Whether the file exists and holds these bytes. It is hashed again only if it has been touched."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    return _remembered_digest(path, status.st_size, status.st_ctime_ns) == sha256


@lru_cache(maxsize=10_000)
def _remembered_digest(path: Path, _size: int, _changed_ns: int) -> str:
    return file_digest(path)


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A new name in the folder. Whatever still has that name afterwards is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f".{uuid.uuid4().hex}.tmp"
    try:
        yield path
    except OSError as error:
        # A failed write names no file, and the temporary name would mean nothing.
        if error.errno and error.filename in (None, str(path)):
            error.filename = str(folder)
        raise
    finally:
        path.unlink(missing_ok=True)


def move_into_place(finished: Path, target: Path) -> None:
    """Rename a file once its bytes are on disk, so that a power cut cannot leave an empty file under a real name."""
    with finished.open("rb") as file:
        os.fsync(file.fileno())
    finished.replace(target)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    with scratch_file(path.parent) as scratch:
        scratch.touch(mode)
        scratch.write_bytes(content)
        move_into_place(scratch, path)


class Record(BaseModel):
    """A small JSON file of the store. New fields need defaults, so that old folders still open."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def save(self, path: Path, mode: int = 0o666) -> None:
        write_whole(path, self.model_dump_json().encode(), mode)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise BenchmetryError(f"{path} is damaged. Restore it from a backup.") from error


class ProjectFile(Record):
    """A record that a project need not have yet."""

    @classmethod
    def load_or_start(cls, path: Path) -> Self:
        return cls.load(path) if path.exists() else cls()
