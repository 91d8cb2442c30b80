"""Raw bytes and Parquet tables, each stored once under its hash, and a cache of the work that made them."""

import hashlib
import io
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeVar

import polars as pl

from benchmetry.errors import BenchmetryError
from benchmetry.tables.schema import Table
from benchmetry.warehouse.files import digest, file_digest, has_digest, move_into_place, scratch_file, write_whole
from benchmetry.warehouse.parts import Part, Parts, Work
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.snapshots import Content

PART_ROWS = 1_000_000
_CHUNK_ROWS = 4_096
W = TypeVar("W", bound=Work)


@dataclass(frozen=True)
class Store:
    project: Project

    def raw_path(self, sha256: str) -> Path:
        return self.project.store / "raw" / sha256

    def part_path(self, part: Part) -> Path:
        return self.project.store / "tables" / f"{part.sha256}.parquet"

    def has_raw(self, sha256: str) -> bool:
        return has_digest(self.raw_path(sha256), sha256)

    def has(self, parts: Iterable[Part]) -> bool:
        """Whether all of them are here, and undamaged."""
        return all(has_digest(self.part_path(part), part.sha256) for part in parts)

    def put_raw(self, path: Path) -> str:
        """Store a file's bytes. A damaged copy of them is replaced."""
        if self.has_raw(sha256 := file_digest(path)):
            return sha256
        with scratch_file(self.project.scratch) as copy:
            shutil.copyfile(path, copy)
            # The original may have changed since it was hashed.
            target = self.raw_path(file_digest(copy))
            target.parent.mkdir(exist_ok=True)
            move_into_place(copy, target)
        return target.name

    def put(self, table: Table, frame: pl.DataFrame, benchmark: str | None = None) -> Parts:
        """Store rows in a fixed order. `benchmark` says that they all belong to one."""
        by_benchmark = table.split_by == "benchmark"
        pieces = _pieces(table, frame)
        return tuple(self.put_part(table, rows, rows["benchmark"][0] if by_benchmark else benchmark) for rows in pieces)

    def put_part(self, table: Table, rows: pl.DataFrame, benchmark: str | None = None) -> Part:
        buffer = io.BytesIO()
        table.conform(rows).rechunk().write_parquet(buffer, row_group_size=250_000)
        part = Part(sha256=hashlib.sha256(buffer.getbuffer()).hexdigest(), rows=rows.height, benchmark=benchmark)
        if not self.has([part]):
            write_whole(self.part_path(part), buffer.getvalue())
        return part

    def paths(self, parts: Sequence[Part]) -> list[Path]:
        if lost := [self.part_path(part) for part in parts if not self.has([part])]:
            raise BenchmetryError(f"{lost[0]} is missing or damaged. Run `benchmetry verify --repair`.")
        return [self.part_path(part) for part in parts]

    def scan(self, table: Table, parts: Sequence[Part]) -> pl.LazyFrame:
        if not parts:
            return table.empty().lazy()
        # A part that an earlier release wrote may lack columns that were added since.
        return pl.scan_parquet(
            self.paths(parts),
            glob=False,
            hive_partitioning=False,
            schema=table.schema,
            missing_columns="insert",
            extra_columns="ignore",
        )

    def load(self, table: Table, parts: Sequence[Part]) -> pl.DataFrame:
        return self.scan(table, parts).collect()

    def cache_path(self, key: str) -> Path:
        return self.project.store / "cache" / f"{key}.json"

    def reading_path(self, source: str, content: Content) -> Path:
        """Where a snapshot's parsed tables are listed. It is no mere cache: they stand in for damaged bytes."""
        key = [source, content.files, content.options, content.public, *([content.plan] if content.plan else [])]
        return self.project.store / "readings" / f"{digest(key)}.json"

    def recall(self, kind: type[W], key: str) -> W | None:
        return self.recall_from(kind, self.cache_path(key))

    def recall_from(self, kind: type[W], path: Path) -> W | None:
        """Earlier work, if its tables are still whole."""
        work = kind.load_if_sound(path)
        return work if work and all(map(self.has, work.tables.values())) else None

    def remember(self, key: str, work: Work) -> None:
        # A record that a power cut empties is a mere miss, so it need not wait for the disk.
        path = self.cache_path(key)
        with scratch_file(path.parent) as scratch:
            scratch.write_text(work.model_dump_json(), "utf-8")
            scratch.replace(path)


def _pieces(table: Table, frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The rows in order, a split value and at most `PART_ROWS` at a time. Rows that come in order are not copied."""
    if frame.is_empty():
        return
    split = [table.split_by] if table.split_by in frame.columns else []
    # Readers' rows keep the order of their files.
    ordering = table.key or (table.schema if table.published else ())
    by = [name for name in dict.fromkeys([*split, *ordering]) if name in frame.columns and name]
    frame = frame.sort(by, maintain_order=True) if by and not frame.is_sorted(by) else frame
    lengths = [frame.height]
    if by[:1] == ["source"] == split or (table.key and by[:1] == ["model"]):
        lengths = _chunk_lengths(frame[by[0]])
    elif split:
        lengths = frame[by[0]].rle().struct.field("len").to_list()
    for start, end in pairwise(accumulate(lengths, initial=0)):
        yield from frame[start:end].iter_slices(PART_ROWS)


def _chunk_lengths(names: pl.Series) -> list[int]:
    """Cut long runs of sorted rows after the name that hashes lowest, so that a change to one changes one chunk."""

    def cut(runs: list[tuple[int, str]]) -> list[int]:
        if (rows := sum(length for length, _ in runs)) <= _CHUNK_ROWS or len(runs) == 1:
            return [rows]
        end = min(range(1, len(runs)), key=lambda place: zlib.crc32(str(runs[place - 1][1]).encode()))
        return cut(runs[:end]) + cut(runs[end:])

    return cut(names.rle().struct.unnest().rows())
