"""Find the sources among files and folders, and hand each to the reader that its content calls for."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import logs
from benchmetry.sources.reading import Document, Reader, Reading
from benchmetry.sources.tabular import reader as tabular

_TEMPORARY_SUFFIXES = ("~", ".tmp", ".temp", ".part", ".partial", ".crdownload", ".swp", ".bak", ".lock", ".wal")
_TOOL_FOLDERS = {"__MACOSX", "__pycache__", "node_modules"}
_PROJECT_MARKS = ("benchmetry.toml", "warehouse.duckdb", "store/format.json")
_PROJECT_FILES = {
    *(
        "benchmetry.toml",
        "warehouse.duckdb",
        "store",
        "models.csv",
        "benchmarks.csv",
        "harnesses.csv",
        "verdicts.csv",
        "exposed.csv",
    ),
    *("leak_sets.json", "leak_results.json", "second_opinions.json", "replaced_leak_sets", "report.html"),
}
# What a parser trips on when a file has a format's outline and other content.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, pl.exceptions.PolarsError)


@dataclass(frozen=True)
class Discovery:
    """Each bundle is one source: its main file, then its companions. `ignored` says why a file was passed over."""

    bundles: list[list[Path]]
    ignored: list[tuple[Path, str]]


def _claimant(document: Document, readers: Sequence[Reader]) -> Reader | None:
    for reader in readers:
        try:
            if reader.claims(document):
                return reader
        except (InputError, OSError, *_MALFORMED):
            continue
    return None


def reason_to_pass(path: Path, in_project: bool) -> str | None:
    if path.name.startswith(".") or path.name in _TOOL_FOLDERS:
        return "hidden"
    if path.name.startswith(("~$", "#")) or path.name.lower().endswith(_TEMPORARY_SUFFIXES):
        return "a temporary file"
    own = path.name == "aliases.csv" or (in_project and path.name in _PROJECT_FILES)
    return "part of a Benchmetry project" if own else None


def _walk(folder: Path, visited: set[str], ignored: list[tuple[Path, str]]) -> Iterator[Path]:
    """The files under a folder in sorted order. A folder that cannot be listed is given itself, to be refused."""
    pending = [folder]
    while pending:
        path = pending.pop()
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a path that may not be searched)
            yield path
        elif (real := os.path.realpath(path)) not in visited:
            visited.add(real)
            try:
                entries = sorted(path.iterdir())
                in_project = any((path / mark).exists() for mark in _PROJECT_MARKS)
            except OSError:
                yield path
                continue
            reasons = {entry: reason_to_pass(entry, in_project) for entry in entries}
            ignored.extend((entry, reason) for entry, reason in reasons.items() if reason)
            pending.extend(entry for entry in reversed(entries) if not reasons[entry])


def _companions(reader: Reader, path: Path) -> list[Path]:
    try:
        return reader.companions(path)
    except (InputError, OSError, *_MALFORMED):
        return []  # Reading the main file reports the fault.


def discover(paths: Sequence[Path]) -> Discovery:
    """Group files into sources. A bad file never raises here: it becomes a bundle that `read_documents` refuses."""
    ignored: list[tuple[Path, str]] = []
    visited: set[str] = set()
    files: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path, visited, ignored):
            files.setdefault(os.path.realpath(file), file)
    named = {os.path.realpath(path) for path in paths}
    claimants = {real: _claimant(Document(str(file), file), [*logs.READERS, tabular]) for real, file in files.items()}
    companions = {real: _companions(reader, files[real]) for real, reader in claimants.items() if reader}
    taken = {os.path.realpath(path) for each in companions.values() for path in each}
    bundles = []
    for real, file in files.items():
        if real in taken and not companions.get(real):
            continue
        if claimants[real] or real in named or os.path.isdir(file):  # noqa: PTH112
            bundles.append([file, *companions.get(real, [])])
        else:
            ignored.append((file, "not recognised as a table or a log; name it to have it read"))
    return Discovery(bundles, sorted(ignored))


def read_documents(documents: Sequence[Document], options: ReadOptions) -> Reading:
    """Read one source, main file first, in the format that its content shows. Raises only `InputError`."""
    name = documents[0].name
    reader: Reader = _claimant(documents[0], logs.READERS) or tabular
    try:
        return reader.read(documents, options)
    except OSError as error:
        raise InputError(name, f"it cannot be read ({error.strerror or error})") from error
    except MemoryError:
        raise InputError(name, "there is not enough memory to read it; split it into smaller files") from None
    except (*_MALFORMED, RecursionError, pl.exceptions.PanicException) as error:
        raise InputError(name, f"its content is not as expected for {reader.NAME} ({type(error).__name__})") from error
