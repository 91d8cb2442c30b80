"""The reader of tables: scores, responses, votes and metadata, in any of the table formats."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from benchmetry.errors import InputError
from benchmetry.settings.plans import Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import limits
from benchmetry.sources.archive import PARQUET
from benchmetry.sources.decoding import head, head_bytes
from benchmetry.sources.reading import Document, Reading
from benchmetry.sources.secrets import redact
from benchmetry.sources.tabular.delimited import find_separator, sample_rows
from benchmetry.sources.tabular.fields import is_header, share_of_models
from benchmetry.sources.tabular.file_names import file_stem, model_in_path
from benchmetry.sources.tabular.formats import read_grids, text_format
from benchmetry.sources.tabular.grid import CellGrid
from benchmetry.sources.tabular.interpret import interpret
from benchmetry.sources.tabular.ledger import Doubt, NotResults, TableLedger
from benchmetry.sources.tabular.printed import plain_summaries
from benchmetry.sources.tabular.privacy import listed
from benchmetry.tables.readings import READ_BENCHMARKS, READ_RESPONSES, READ_SCORES

NAME = "a table"

_MOST_RETRIED_CELLS, _MOST_TRIES = 2_000_000, 10
_DOCUMENTS = ("Markdown", "HTML", "LaTeX")
_DOCUMENT_SUFFIXES = ("", ".txt", ".json", ".yaml", ".yml", ".md", ".markdown", ".tex", ".log")
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson", ".parquet", ".pq", ".eval"),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
}


def claims(document: Document) -> bool:
    """Whether a file in a folder is meant as a table, even if a faulty one. Notes and settings files are not."""
    name = PurePosixPath(document.name.lower().removesuffix(".gz"))
    if name.suffix in _TABLE_SUFFIXES or head_bytes(document, 4) == PARQUET:
        return True
    text = head(document)
    kind = text_format(text)
    if kind == "CSV":
        if name.suffix not in ("", ".txt", ".dat", ".data"):
            return name.suffix == ".json"
        rows = sample_rows(text, separator) if (separator := find_separator(text)) != " " else []
        return any(is_header(row) and len(row) == len(below) for row, below in pairwise(rows[:10]))
    if name.stem == "readme" or name.suffix not in _DOCUMENT_SUFFIXES:
        return False
    if document.path.stat().st_size > limits.MIB:
        return True
    try:
        grids = plain_summaries(read_grids(document, ReadOptions()), document.name, ReadOptions())
    except InputError:
        return name.suffix == ".json" or (kind != "Markdown" and "model" in text and "score" in text)
    headed = any(_has_header(grid) for grid in grids)
    return headed or (name.suffix == ".json" and any(grid.title is None or len(grid.lines) > 2 for grid in grids))


def _has_header(grid: CellGrid) -> bool:
    """Whether one of the first two rows names a key, as `Benchmark (Metric)` does, or names models."""
    rows = [grid.cells[at, :200].to_list() for at in range(min(len(grid.lines), 1 if grid.headed else 2))]
    return any(is_header([cell.partition("(")[0] for cell in row]) or share_of_models(row[1:]) >= 0.5 for row in rows)


def _changed(options: ReadOptions, choice: Mapping[str, Any]) -> ReadOptions:
    grown = {key: getattr(options, key) | value for key, value in choice.items() if isinstance(value, dict)}
    return options.model_copy(update={**choice, **grown})


def _commands(doubt: Doubt, name: str, options: ReadOptions, attempt: Callable[[ReadOptions], Reading]) -> list[str]:
    """A command for each choice with which the evidence lets scores or results through. A new doubt branches."""
    pending, working = [_changed(options, choice) for choice in doubt.choices], []
    for tried in islice(pending, _MOST_TRIES):
        try:
            working += [tried] * bool(attempt(tried).accepted)
        except InputError as error:
            pending += [_changed(tried, choice) for choice in error.choices[:2]] if isinstance(error, Doubt) else []
    path = f"./{name}" if name.startswith("-") else name
    return list(dict.fromkeys(shlex.join(["benchmetry", "run", path, *each.flags()]) for each in working))[:4]


def _read_grid(
    grid: CellGrid, name: str, options: ReadOptions, plan: Plan, earlier: Sequence[Reading] | None = None
) -> Reading:
    """Without `earlier` tables, even none, it is read as if it were alone in its file."""
    alone = earlier is None
    benchmark, model, label = file_stem(name), model_in_path(name), name
    if not alone and grid.title:
        label, benchmark, model = f"{name} [{grid.title}]", grid.title, grid.title

    def attempt(tried: ReadOptions) -> Reading:
        tried = tried.model_copy(update={"columns": {}}) if grid.mapped else tried
        given = plan.table("" if alone else redact(str(grid.title)))
        in_document = grid.format in _DOCUMENTS
        return interpret(
            grid, TableLedger(label, tried, given, benchmark, model, grid.habit, in_document, earlier or ())
        )

    try:
        return attempt(options)
    except Doubt as doubt:
        retried = alone and grid.cells.codes.size <= _MOST_RETRIED_CELLS
        if retried and (found := _commands(doubt, name, options, attempt)):
            doubt.cause += f". Run {' or '.join(f'`{command}`' for command in found)}"
        raise


def _kept_apart(readings: dict[str, Reading]) -> Iterator[Reading]:
    """Where two tables give a model different scores under one header, their titles tell two benchmarks apart."""
    key = ["model", "benchmark", "harness"]
    scores = pl.concat(
        each.rows(READ_SCORES).select(*key, "score", title=pl.lit(title)) for title, each in readings.items()
    )
    clashes = scores.filter((pl.col("score").n_unique().over(key) > 1) & (pl.col("title").n_unique().over(key) > 1))
    for title, reading in readings.items():
        own = reading.rows(READ_SCORES)["benchmark"]
        names = {name: f"{redact(title)} {name}" for name in clashes["benchmark"] if name in own}
        renamed = {
            table: reading.rows(table).with_columns(pl.col("benchmark").replace(names))
            for table in reading.tables.keys() & {READ_SCORES, READ_BENCHMARKS}
        }
        notes = [f"Named after their table, since another has the same headers: {listed(list(names.values()))}."]
        yield replace(reading, tables={**reading.tables, **renamed}, notes=[*reading.notes, *notes * bool(names)])


def _merged(readings: Sequence[Reading]) -> Reading:
    tables = dict.fromkeys(table for reading in readings for table in reading.tables)
    return Reading(
        "; ".join(dict.fromkeys(reading.format for reading in readings)),
        {table: pl.concat([reading.rows(table) for reading in readings]) for table in tables},
        sum(reading.accepted for reading in readings),
        dict(sum((Counter(reading.skipped) for reading in readings), Counter())),
        list(dict.fromkeys(note for reading in readings for note in reading.notes)),
        [warning for reading in readings for warning in reading.warnings],
        plan=Plan(tables=tuple(table for reading in readings if reading.plan for table in reading.plan.tables)),
    )


def _read_several(grids: Sequence[CellGrid], name: str, options: ReadOptions, plan: Plan) -> Reading:
    """Every table that holds results. Two of responses or votes may be one and its draft, so they need a choice."""
    readings, faults = dict[str, Reading](), dict[str, InputError]()
    choice = f"name one with --sheet (it has {listed([str(grid.title) for grid in grids], 20)})"
    for grid in grids:
        try:
            readings[str(grid.title)] = _read_grid(grid, name, options, plan, list(readings.values()))
        except InputError as error:
            faults[str(grid.title)] = error
    if options.sheet != "*" and any(READ_RESPONSES in each.tables for each in readings.values()):
        # A script's one record of totals would pass for a benchmark beside its items.
        for title in (str(grid.title) for grid in grids if grid.headed and len(grid.lines) == 2):
            if title in readings and READ_RESPONSES not in readings[title].tables:
                del readings[title]
    kinds = Counter(reading.format.split()[-1] for reading in readings.values())
    if not readings or (faults and not kinds.keys() & {"scores", "responses", "votes"}):
        title = max(
            faults,
            key=lambda title: (not isinstance(faults[title], NotResults), bool(getattr(faults[title], "choices", ()))),
        )
        try:
            read_alone = next(grid for grid in grids if grid.title == title)
            _read_grid(read_alone, name, _changed(options, {"sheet": title}), plan)
        except InputError as error:
            faults[title] = error
        raise NotResults(
            f"{name} [{title}]", f"{faults[title].cause}. For another table, {choice}", faults[title].place
        )
    if options.sheet != "*" and (twice := [kind for kind in ("responses", "votes") if kinds[kind] > 1]):
        raise InputError(
            name, f"it holds more than one table of {twice[0]}; {choice}, or read them all with --sheet '*'"
        )
    if len(readings) == 1:
        merged = _read_grid(next(grid for grid in grids if grid.title in readings), name, options, plan)
    else:
        merged = _merged(list(_kept_apart(readings)))
    unread = [f"Not read: {error}." for error in faults.values() if not isinstance(error, NotResults) or error.choices]
    if passed := [str(grid.title) for grid in grids if grid.title not in readings]:
        unread.append(f"Tables that were not read: {listed(passed)}. --sheet NAME reads one, or says why it cannot.")
    return replace(merged, warnings=[*merged.warnings, *unread])


def _titled(grids: Sequence[CellGrid]) -> list[CellGrid]:
    """Give every table a title of its own, short enough to be shown, so that `--sheet` can name it."""
    titles = [
        " ".join(str(grid.title or "").split(" ")[:4])[:80] if grid.format in _DOCUMENTS else grid.title
        for grid in grids
    ]
    counts = Counter(titles)
    return [
        replace(
            grid,
            title=title if title and counts[title] == 1 else f"{title or 'table'} {at}",
            lead=f"{grid.title or ''} {grid.lead}",
        )
        for at, (grid, title) in enumerate(zip(grids, titles, strict=True), 1)
    ]


def read(documents: Sequence[Document], options: ReadOptions, plan: Plan | None = None) -> Reading:
    """`plan` is that of the source's last file, if it had one."""
    name, plan = documents[0].name, plan or Plan()
    grids = plain_summaries(read_grids(documents[0], options), name, options)
    if not grids:
        raise NotResults(name, "it holds no table, and is not a log of a known harness")
    if options.sheet not in (None, "*") and grids[0].format.endswith(("Excel", *_DOCUMENTS, "summary")):
        titled, wanted = _titled(grids), str(options.sheet).strip().casefold()
        pairs = zip(titled, grids, strict=True)
        grids = [grid for short, grid in pairs if wanted in (str(short.title).casefold(), str(grid.title).casefold())]
        if not grids:
            found = listed([str(grid.title) for grid in titled], 20)
            raise InputError(name, f"--sheet names {options.sheet}, but its tables are {found}")
    if len(grids) == 1:
        return _read_grid(grids[0], name, options, plan)
    return _read_several(_titled(grids), name, options, plan)
