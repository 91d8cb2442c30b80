"""Per-item results, as the public sources give them: a mapping from item to result."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from benchmetry.sources.ledger import BadRow, Ledger
from benchmetry.sources.loaders import json_lines
from benchmetry.sources.public.entries import mapping, numbered_entries
from benchmetry.sources.public.source import GITHUB, PublicSource
from benchmetry.sources.reading import Document
from benchmetry.tables.readings import READ_ITEMS, READ_RESPONSES, READ_RUNS

_COLLECTOR = "dariakryvosheieva/agent-psychometrics"
Describe = Callable[[str], Mapping[str, Any]]


def add_responses(
    ledger: Ledger, run: Mapping[str, Any], results: Mapping[str, Any], costs: Mapping[str, float | None]
) -> None:
    """Add a run's results, from within the ledger's row. A null result is an item that was not scored."""
    for item, result in results.items():
        if result is not None and not (isinstance(result, int | float) and 0 <= result <= 1):
            raise BadRow(f"the result for {item[:80]} is not from 0 to 1")
    rows = (
        {**run, "item": item, "cost": costs.get(item)}
        | ({"status": "unscored"} if result is None else {"score": float(result)})
        for item, result in results.items()
    )
    ledger.extend(READ_RESPONSES, rows)


def add_repositories(ledger: Ledger, instances: Iterable[tuple[str, str]]) -> None:
    """An instance's id is `owner__repository-change`, and its repository is its subset."""
    for benchmark, item in sorted(instances):
        parts = re.fullmatch(r"(.+?)__(.+?)-(?:\d+|[\da-f]{7,40}(?:-v\w+)?)", item)
        ledger.add(READ_ITEMS, benchmark=benchmark, item=item, subset=parts and f"{parts[1]}/{parts[2]}")


def _read_subjects(benchmark: str, describe: Describe, document: Document, ledger: Ledger) -> None:
    seen = set[tuple[str, str]]()
    for entry in numbered_entries(json_lines(document)):
        with ledger.row(entry.line, {"subject_id": entry.raw.get("subject_id")}):
            run, results = describe(entry.name("subject_id", "subject_id")), mapping(entry.raw.get("responses"))
            if not results:
                raise BadRow("it has no responses")
            ledger.add(READ_RUNS, benchmark=benchmark, **run)
            subject = {"benchmark": benchmark, "model": run["model"], "harness": run["harness"]}
            add_responses(ledger, subject, results, {})
            seen.update((benchmark, item) for item in results)
    add_repositories(ledger, seen)


def bank_of_subjects(title: str, folder: str, benchmark: str, describe: Describe) -> PublicSource:
    """A bank with a line for each run. `describe` turns a `subject_id` into columns of `read_runs`."""
    return item_bank(title, folder, partial(_read_subjects, benchmark, describe))


def item_bank(title: str, folder: str, reader: Callable[[Document, Ledger], None]) -> PublicSource:
    """One of the banks that the agent-psychometrics project collected."""
    return PublicSource(
        format=f"{title}'s responses",
        file="responses.jsonl",
        url=f"{GITHUB}/{_COLLECTOR}/62851ff8e54d39e51ab968e370cedbf9016a21bd/data/{folder}/responses.jsonl",
        licence="MIT",
        credit=f"{title} results collected by https://github.com/{_COLLECTOR}",
        reader=reader,
    )
