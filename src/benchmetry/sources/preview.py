"""What is said of a source when it is first read, and in a dry run: the decisions, the counts and the first rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from benchmetry.errors import InputError
from benchmetry.settings.plans import Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import read_documents
from benchmetry.sources.reading import STEP, Document, Reading
from benchmetry.tables.ingest import REJECTED_ROWS
from benchmetry.tables.readings import READ_HELD, READ_SCORES
from benchmetry.text import counted

_SAMPLE_ROWS, _SHOWN_REJECTS = 5, 3


@dataclass(frozen=True)
class Preview:
    file: str
    error: str | None = None
    format: str | None = None
    accepted: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict)
    distinct: Mapping[str, int] = field(default_factory=dict)
    counts: Mapping[str, int] = field(default_factory=dict)
    samples: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    plan: Plan | None = None

    @property
    def held(self) -> int:
        return self.counts.get("held", 0)

    @property
    def rejected(self) -> int:
        return self.counts.get("rejected_rows", 0)

    def lines(self) -> list[str]:
        if self.error:
            return [f"Refused: {self.error}"]
        names = ", ".join(counted(number, noun) for noun, number in self.distinct.items() if number)
        skipped, held = sum(self.skipped.values()), f"{self.held:,} held, " * bool(self.held)
        return [
            f"{self.file}: {self.format}",
            f"  {self.accepted:,} accepted, {held}{self.rejected:,} rejected, {skipped:,} skipped; {names}",
            *(f"  Skipped {number:,}: {rule}" for rule, number in self.skipped.items()),
            *(f"  {note}" for note in self.notes),
            *(f"  Warning: {warning}" for warning in self.warnings),
        ]

    def to_dict(self) -> dict[str, Any]:
        samples = {table: rows.to_dicts() for table, rows in self.samples.items()}
        return {
            **vars(self),
            "held": self.held,
            "rejected": self.rejected,
            "samples": samples,
            "plan": self.plan and self.plan.model_dump(),
        }


def _distinct(frames: Sequence[pl.DataFrame]) -> dict[str, int]:
    """How many of each thing the rows name. A training run's steps are checkpoints, and not so many models."""

    models, benchmarks, items = (
        {name for frame in frames for column in columns if column in frame for name in frame[column].unique()} - {None}
        for columns in (("model", "model_a", "model_b"), ("benchmark",), ("item",))
    )
    runs = [run for run, mark, step in (name.rpartition(STEP) for name in models) if mark and step.isdecimal()]
    steps = {"training run": len(set(runs)), "checkpoint": len(runs)} if runs else {}
    return {"model": len(models) - len(runs), **steps, "benchmark": len(benchmarks), "item": len(items)}


def understood(reading: Reading) -> list[str]:
    """How a source was taken, in any format: the reader's notes, what was found, and what was left out and why."""
    frames = [rows for table, rows in reading.tables.items() if table != READ_HELD]
    found = [counted(number, noun) for noun, number in _distinct(frames).items() if number]
    units = sorted(reading.tables[READ_SCORES]["unit"].unique()) if READ_SCORES in reading.tables else []
    scale = f"; the unit is {' or '.join(units)}" if units else ""
    skipped = "; ".join(f"{rule} ({number:,})" for rule, number in reading.skipped.items() if number)
    rejected = reading.tables[REJECTED_ROWS].head(_SHOWN_REJECTS)
    shown = zip(rejected["file"], rejected["row"], rejected["reason"], strict=True)
    return [
        *reading.notes,
        *[f"Found {', '.join(found)}{scale}."] * bool(found),
        *[f"Skipped: {skipped}."] * bool(skipped),
        *(f"Rejected {InputError(file, reason, row and f'row {row}')}." for file, row, reason in shown),
    ]


def preview(bundle: Sequence[Path], options: ReadOptions, project: Path | None = None) -> Preview:
    try:
        reading = read_documents([Document(str(path), path) for path in bundle], options, project)
    except InputError as error:
        return Preview(str(bundle[0]), error=str(error))
    tables = {table.name.removeprefix("read_"): rows for table, rows in reading.tables.items() if len(rows)}
    samples = {}
    for table, rows in tables.items():
        first = rows.head(_SAMPLE_ROWS).drop("source", *["file"] * (table != REJECTED_ROWS.name), strict=False)
        samples[table] = first.select(column.name for column in first if not column.is_null().all())
    return Preview(
        str(bundle[0]),
        format=reading.format,
        accepted=reading.accepted,
        skipped=dict(reading.skipped),
        distinct=_distinct(list(tables.values())),
        counts={table: len(rows) for table, rows in tables.items()},
        samples=samples,
        notes=list(reading.notes),
        warnings=list(reading.warnings),
        plan=reading.plan,
    )


def overview(previews: Sequence[Preview]) -> pl.DataFrame:
    """One row per source."""
    return pl.DataFrame(
        {
            "file": [each.file for each in previews],
            "format": [each.format for each in previews],
            "accepted": [each.accepted for each in previews],
            "rejected": [each.rejected for each in previews],
            "skipped": [sum(each.skipped.values()) for each in previews],
            "notes": [" ".join([*each.notes, *each.warnings]) for each in previews],
            "error": [each.error for each in previews],
        }
    )
