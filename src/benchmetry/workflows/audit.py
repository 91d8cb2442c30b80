"""One benchmark's audit, with the verdicts that await a run, and second opinions on its items."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.audit_sections import ROWS, SECTIONS
from benchmetry.workflows.lookup import find_benchmark
from benchmetry.workflows.result import Count, Result
from benchmetry.workflows.verdicts import unapplied_verdicts, written_verdicts


@dataclass(frozen=True)
class Audit(Result):
    """`card` is the benchmark's row of `benchmark_audit`. `rows` has the section's rows, and `more_rows` those past
    the limit. `subsets` gives each item's subset. `pending` warns of verdicts that no run has applied yet.
    """

    benchmark: str
    version: int
    simulated: bool
    findings: pl.DataFrame
    rows: pl.DataFrame
    pending: str | None
    card: dict[str, Any] = field(repr=False)
    more_rows: pl.DataFrame = field(repr=False)
    subsets: dict[str, str] = field(repr=False)


def audit(
    warehouse: Warehouse, benchmark: str, *, section: str | None = None, limit: Count | None = None, text: bool = False
) -> Audit:
    """A benchmark's report card and findings, with the 20 items to read first or with all the rows of one `section`.

    `text` adds each item's question, its key and the strongest models' answers.
    """
    if section is not None and section not in SECTIONS:
        raise UsageError(f"There is no section {section!r}. Choose from {', '.join(SECTIONS)}.")
    name = audited_benchmark(warehouse, benchmark)
    rows = _section(warehouse, name, section or "items")
    shown = rows.head(limit or (rows.height if section else ROWS))
    if text:
        from benchmetry.workflows.item_texts import with_questions  # It loads every reader.

        if "item" not in rows:
            raise UsageError("--text goes with the summary, or with a section that lists items.")
        shown = with_questions(warehouse, name, shown)
    subsets = warehouse.query("SELECT item, subset FROM items WHERE benchmark = ? AND subset IS NOT NULL", [name])
    return Audit(
        benchmark=name,
        version=warehouse.version,
        simulated=bool(warehouse.query("SELECT bool_or(simulated) FROM sources").item()),
        findings=_section(warehouse, name, "findings"),
        rows=shown,
        pending=unapplied_verdicts(warehouse, name),
        card=_section(warehouse, name, "card").row(0, named=True),
        more_rows=rows[shown.height :],
        subsets=dict(subsets.rows()),
    )


def _section(warehouse: Warehouse, benchmark: str, name: str) -> pl.DataFrame:
    listing = SECTIONS[name]
    return warehouse.query(
        f"FROM {listing.table} WHERE benchmark = ? AND {listing.where} ORDER BY {listing.order}", [benchmark]
    )


def audited_benchmark(warehouse: Warehouse, wanted: str) -> str:
    audited = warehouse.query("SELECT benchmark FROM benchmark_audit ORDER BY ALL")["benchmark"].to_list()
    name = find_benchmark(warehouse, wanted)
    if name not in audited:
        others = f" These have them: {', '.join(audited[:10])}." if audited else ""
        raise BenchmetryError(f"{name} has only overall scores, and an audit needs per-item results or votes.{others}")
    return name


def review_queue(warehouse: Warehouse, benchmark: str, limit: int | None) -> pl.DataFrame:
    """The flagged items that have no verdict yet, in review order, with their questions and evidence."""
    from benchmetry.workflows.item_texts import with_questions

    settled = written_verdicts(warehouse.root, benchmark).filter(pl.col("verdict") != "unsure")
    rows = warehouse.query(
        "SELECT item, subset, reasons, n_runs, pass_rate, opinion, opinion_reason, "
        "if(n_contradicting > 0, key, other_answer) AS suggested_key "
        "FROM item_audit JOIN (SELECT benchmark, item, subset, key FROM items) USING (benchmark, item) "
        "WHERE benchmark = ? AND reasons <> 'always solved' ORDER BY review_rank",
        [benchmark],
    ).join(settled, on="item", how="anti", maintain_order="left")
    return with_questions(warehouse, benchmark, rows[:limit], need_text=False)


def second_opinions(
    warehouse: Warehouse, benchmark: str, file: Path, limit: int, on_wait: Callable[[str], None]
) -> tuple[pl.DataFrame, Counter[str]]:
    """The first flagged items with a language model's opinion on each, and a count of how those were come by."""
    from benchmetry.sources.second_opinion import OPINIONS_FILE, Opinions, check_configured, consult, read_item_texts

    project, benchmark = Project.open(warehouse.root), audited_benchmark(warehouse, benchmark)
    check_configured(project.settings.audit)
    texts = read_item_texts(file)
    items = warehouse.query(
        "SELECT item, key, reasons FROM item_audit JOIN items USING (benchmark, item) WHERE benchmark = ? AND flagged "
        "AND NOT always_solved AND coalesce(verdict, 'unsure') = 'unsure' ORDER BY review_rank LIMIT ?",
        [benchmark, limit],
    )
    if items.is_empty():
        raise BenchmetryError(f"No item of {benchmark} is waiting for review, so nothing was sent.")
    known = items.filter(pl.col("item").is_in(list(texts))).rows()
    sent = {item: texts[item] + (f"\nexpected answer: {key}" if key else "") for item, key, _ in known}
    if not sent:
        raise BenchmetryError(f"{file.name} has no text for the flagged items, such as {items['item'][0]!r}.")
    with project.lock(on_wait):
        outcomes = Counter(consult(project.root, benchmark, sent, project.settings.audit))
    if all(outcome.startswith("failed") for outcome in outcomes):
        raise BenchmetryError(f"Every item {outcomes.most_common(1)[0][0]}.")
    outcomes["without text in the file"] = items.height - len(sent)
    opinions = (
        Opinions.load_or_start(project.root / OPINIONS_FILE).frame().filter(benchmark=benchmark).drop("benchmark")
    )
    return items.drop("key").join(opinions, on="item", how="left", maintain_order="left"), +outcomes
