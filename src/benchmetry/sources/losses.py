"""What a source has lost since an earlier snapshot: a file, a column, a benchmark or a large share of its rows."""

from collections.abc import Iterator

import polars as pl

from benchmetry.sources.stored import StoredReading, subject_scores
from benchmetry.tables import declared_tables
from benchmetry.tables.schema import Table
from benchmetry.text import counted, listed
from benchmetry.warehouse.store import Store

LARGE_SHARE = 0.25
_FEW_ROWS = 3


def losses(store: Store, before: StoredReading, now: StoredReading) -> Iterator[str]:
    """A sentence for each loss. Columns are named as in the warehouse."""
    for table in (declared_tables()[name] for name in sorted(before.tables) if name.startswith("read_")):
        noun, present = table.name.removeprefix("read_"), _filled(store, table, now)
        for file, had in sorted(_filled(store, table, before).items()):
            has, subject = present.get(file), file or "It"
            if has is None:
                yield f"{subject} no longer gives {noun} ({counted(had['rows'], 'row')} before)."
                continue
            if had["rows"] - has["rows"] >= max(_FEW_ROWS, LARGE_SHARE * had["rows"]):
                yield f"{subject} fell from {had['rows']:,} rows of {noun} to {has['rows']:,}."
            if columns := [name for name in table.schema if had[name] >= min(_FEW_ROWS, had["rows"]) and not has[name]]:
                yield f"{subject} no longer gives {', '.join(columns)} for {noun}."
    old, new = (set(subject_scores(store, reading).collect()["benchmark"]) for reading in (before, now))
    if new and (gone := sorted(old - new)):
        yield f"It no longer gives scores on {listed(gone)}."


def _filled(store: Store, table: Table, reading: StoredReading) -> dict[str, dict[str, int]]:
    """By file, the number of rows, and of values in each column."""
    file = pl.col("file") if "file" in table.schema else pl.lit("")
    rows = reading.scan(store, table).with_columns(place=file)
    counts = rows.group_by("place").agg(pl.all().count(), rows=pl.len()).collect(engine="streaming")
    return {row["place"]: row for row in counts.iter_rows(named=True)}
