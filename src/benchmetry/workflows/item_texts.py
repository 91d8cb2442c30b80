"""Items' text, for a user who asks to see it. The warehouse holds none, so it comes from a version's sources."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from benchmetry.catalog.naming import renamed
from benchmetry.catalog.revisions import with_revised_items
from benchmetry.catalog.texts import text_table
from benchmetry.errors import BenchmetryError
from benchmetry.irt.text.frames import OPTIONS
from benchmetry.sources.stored import read_content
from benchmetry.sql import sql_text
from benchmetry.tables.catalog import BENCHMARKS, ITEMS, NAMES
from benchmetry.tables.readings import READ_ITEMS
from benchmetry.tables.revisions import REVISIONS
from benchmetry.tables.texts import TEXT_FITS
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse
from benchmetry.warehouse.store import Store
from benchmetry.warehouse.versions import find_version, load_versions
from benchmetry.workflows.lookup import find_benchmark
from benchmetry.workflows.result import Count, Result


def _no_text(version: int, benchmark: str) -> BenchmetryError:
    advice = "Give `benchmetry run` an item file with the columns item and text, or the logs with --item-text."
    return BenchmetryError(f"Version {version} has no text for {benchmark}. {advice}")


def stored_texts(warehouse: Warehouse) -> pl.DataFrame:
    """This version's `item_texts`."""
    store = Store(Project.open(warehouse.root))
    item_files = warehouse.query("SELECT source FROM sources WHERE format LIKE '%items%'")["source"]
    parts = [
        part
        for source, content in find_version(load_versions(store.project), warehouse.version).sources.items()
        if content and (source in item_files or content.options.get("item_text"))
        for part in read_content(store, source, content).tables.get(READ_ITEMS.name, ())
    ]
    declared = renamed(store.load(READ_ITEMS, parts), warehouse.table(NAMES))
    return text_table(with_revised_items(declared, warehouse.table(REVISIONS)))


def with_questions(warehouse: Warehouse, benchmark: str, rows: pl.DataFrame, *, need_text: bool = True) -> pl.DataFrame:
    """The rows with their items' `text`, `options` and `key`, and what the `strongest_chose`."""
    texts = stored_texts(warehouse).filter(benchmark=benchmark).select("item", "text", OPTIONS, "reference")
    if need_text and texts.is_empty():
        raise _no_text(warehouse.version, benchmark)
    keys = warehouse.table(ITEMS, benchmark=benchmark).select("item", "key")
    answers = warehouse.query(sql_text("strongest_answers"), {"benchmark": benchmark, "items": rows["item"].to_list()})
    marked = pl.when(pl.col("credit") >= 0.5).then(pl.lit("passed")).otherwise(pl.lit("failed"))
    chose = pl.format("{} ({} of {})", pl.coalesce("answer", marked), "n_runs", pl.col("n_runs").sum())
    for known in (texts, keys, answers.group_by("item").agg(strongest_chose=chose.str.join(", "))):
        rows = rows.join(known, on="item", how="left", maintain_order="left")
    return rows.with_columns(key=pl.coalesce("reference", "key")).drop("reference")


@dataclass(frozen=True)
class Difficulty(Result):
    """`fit` is the benchmark's row of `text_fits`, and `rows` its predictions. `n_more` counts those past the limit."""

    benchmark: str
    version: int
    fit: dict[str, Any]
    rows: pl.DataFrame
    n_more: int


def difficulty(warehouse: Warehouse, benchmark: str, *, limit: Count | None = None, text: bool = False) -> Difficulty:
    """Predict from their text how hard the items are that few or no models have run. The hardest come first."""
    fits = warehouse.table(TEXT_FITS)
    # A benchmark that has only an item file is not yet in `benchmarks`.
    benchmark = find_benchmark(warehouse, benchmark, [*fits["benchmark"], *warehouse.table(BENCHMARKS)["benchmark"]])
    fits = fits.filter(benchmark=benchmark)
    if fits.is_empty():
        raise _no_text(warehouse.version, benchmark)
    predicted = warehouse.query(sql_text("item_predictions"), [benchmark])
    rows = predicted[:limit]
    rows = with_questions(warehouse, benchmark, rows) if text else rows
    return Difficulty(benchmark, warehouse.version, fits.row(0, named=True), rows, predicted.height - rows.height)
