"""Publish a repaired benchmark beside the old one, and write it out to be shared."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import polars as pl

from benchmetry.catalog.answer_keys import KEY_SEPARATOR, plain_answer, plain_keys
from benchmetry.errors import BenchmetryError, InputError
from benchmetry.irt.text.frames import OPTIONS
from benchmetry.sources.item_lists import REVISIONS_FILE, VERDICTS_FILE, read_revisions
from benchmetry.tables.catalog import ITEMS
from benchmetry.tables.revisions import REVISION_LEADS, REVISION_SCORES, REVISIONS
from benchmetry.text import file_name, fold, listed, tidy
from benchmetry.warehouse.export import write_table
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.item_texts import stored_texts
from benchmetry.workflows.lookup import find_bank, find_benchmark
from benchmetry.workflows.result import Result
from benchmetry.workflows.run import Run, backfill
from benchmetry.workflows.verdicts import written_verdicts

SHARED_FOLDER = "revised"
_NO_ANSWERS = "Its key is wrong, and no answers are stored to score again."


@dataclass(frozen=True)
class Revise(Result):
    """`rows` has each run's score and rank before and after, and `leads` the leads that changed beyond noise.

    `n_not_fixable` counts the fixes that became drops because no chosen answers are stored. `n_unscored` counts the
    responses to fixed items that could not be scored again.
    """

    benchmark: str
    revises: str
    rows: pl.DataFrame
    leads: pl.DataFrame
    changes: pl.DataFrame
    has_answers: bool
    n_not_fixable: int
    n_unscored: int
    item_file: Path
    change_file: Path
    run: Run = field(repr=False)


def revise(
    root: Path, benchmark: str, *, name: str, current_keys: bool = False, out: Path | None = None, **means: Any
) -> Revise:
    """Publish `benchmark` with the verdicts `fix` and `drop` applied, as its successor `name`.

    `current_keys` also fixes each item whose scores contradict its current key. The repaired items and the list of
    changes are written to the folder `out`, by default revised/NAME in the project. Giving a name again replaces that
    revision; otherwise later verdicts do not change it.
    """
    with Warehouse(root) as warehouse:
        old = find_bank(warehouse, benchmark)
        name = _free_name(warehouse, tidy(name), old)
        answers = warehouse.query("SELECT DISTINCT answer FROM responses WHERE benchmark = ? AND answer NOTNULL", [old])
        changes = _changes(warehouse, old, answers["answer"], current_keys)
    not_fixable = (pl.col("change") == "fix") & answers.is_empty()
    n_not_fixable = changes.filter(not_fixable).height
    changes = changes.with_columns(
        benchmark=pl.lit(name),
        revises=pl.lit(old),
        change=pl.when(not_fixable).then(pl.lit("drop")).otherwise("change"),
        key=pl.when(~not_fixable).then("key"),
        note=pl.when(not_fixable).then(pl.coalesce("note", pl.lit(_NO_ANSWERS))).otherwise("note"),
    )
    with Project.open(root).lock(means["progress"]):
        _record(root / REVISIONS_FILE, REVISIONS.conform(changes))
    done = backfill(root, None, today(), **means)  # Unlike a run, it fetches nothing.
    folder = out or root / SHARED_FOLDER / (name if re.fullmatch(r"\w[\w.-]{0,80}", name) else file_name(name))
    with Warehouse(root) as warehouse:
        changes = warehouse.table(REVISIONS, benchmark=name)
        unscored = (
            "SELECT count(*) FROM responses JOIN revisions USING (benchmark, item) "
            "WHERE benchmark = ? AND status = 'unscored'"
        )
        scores = warehouse.table(REVISION_SCORES, benchmark=name)
        change = (pl.col("lead_after") - pl.col("lead_before")).abs()
        return Revise(
            name,
            old,
            scores.sort("rank_after", "run", nulls_last=True),
            warehouse.table(REVISION_LEADS, benchmark=name).sort(
                pl.col("outcome") != "reversed", -change, maintain_order=True
            ),
            changes,
            not answers.is_empty(),
            n_not_fixable,
            warehouse.query(unscored, [name]).item(),
            *_write_out(warehouse, name, changes, folder),
            done,
        )


def _free_name(warehouse: Warehouse, name: str, old: str) -> str:
    """The name, unless it means a benchmark that is not an earlier revision of this one."""
    if not name:
        raise BenchmetryError("The repaired benchmark needs a name.")
    try:
        taken = find_benchmark(warehouse, name)
    except BenchmetryError:
        return name
    if warehouse.table(REVISIONS, benchmark=taken, revises=old).is_empty():
        raise BenchmetryError(f"{name!r} already means the benchmark {taken}. Choose another name.")
    return taken


def _changes(warehouse: Warehouse, benchmark: str, answers: pl.Series, current_keys: bool) -> pl.DataFrame:
    """The `item`, `change`, `old_key`, `key` and `note` of each verdict that changes the benchmark."""
    items = warehouse.table(ITEMS, benchmark=benchmark).select("item", "n_runs", old_key="key")
    verdicts = written_verdicts(warehouse.root, benchmark).filter(pl.col("verdict") != "unsure")
    changes = verdicts.filter(pl.col("verdict") != "keep").select(
        "item", "key", "row", change="verdict", note="verdict_note"
    )
    for item, row in changes.join(items, on="item", how="anti").sort("row").select("item", "row").head(1).rows():
        raise InputError(VERDICTS_FILE, f"{benchmark} has no item {item!r}", f"line {row}")
    texts = stored_texts(warehouse).filter(benchmark=benchmark)
    known = items.join(texts.select("item", n_options=OPTIONS.list.len()), on="item", how="left")
    changes = with_usable_keys(changes, known, answers).drop("row")
    if current_keys:
        stale = warehouse.query(
            "SELECT item, key, 'fix' AS change, 'Scored again by its current key.' AS note "
            "FROM item_audit JOIN items USING (benchmark, item) WHERE benchmark = ? AND n_contradicting > 0",
            [benchmark],
        )
        changes = pl.concat([changes, stale.join(verdicts, on="item", how="anti")])
    if changes.is_empty():
        raise BenchmetryError(
            f"There is nothing to repair: {VERDICTS_FILE} has no fix or drop for {benchmark}. "
            f"`benchmetry audit {benchmark} --review` records them."
        )
    gone = changes.filter((pl.col("change") == "drop") | answers.is_empty())
    if items.filter(pl.col("n_runs") > 0).join(gone, on="item", how="anti").is_empty():
        raise BenchmetryError(f"These verdicts would leave {benchmark} with no item that has been run.")
    return changes.join(items.drop("n_runs"), on="item").sort("item")


def with_usable_keys(changes: pl.DataFrame, items: pl.DataFrame, answers: pl.Series) -> pl.DataFrame:
    """Where answers are options' letters or numbers, a key must be one of its item's, and `A, C` means two keys.

    `items` has each one's `old_key` and `n_options`. Where that is unknown, an option is any answer or key in use.
    """
    given = set(pl.select(plain_answer(pl.lit(answers))).to_series())
    keys = set(items.select(plain_keys(pl.col("old_key")).explode().drop_nulls()).to_series())
    numbers = list("0123456789" if "0" in given | keys else "123456789")
    labels = next((labels for labels in (list(ascii_lowercase), numbers) if given and given <= set(labels)), None)
    key, fixes = pl.col("key"), changes.join(items, on="item").drop_nulls("key").sort("row")
    if labels:
        key = key.str.replace_all(r"(?i)\s*(?:[,;/|]|\s(?:or|and)\s)\s*|\s+", KEY_SEPARATOR)
    elif keys and keys <= set(ascii_lowercase):
        # Some answers are free text, so only a letter can be told to be no option.
        labels = list(ascii_lowercase)
        fixes = fixes.filter(plain_keys(key).list.eval(pl.element().is_in(labels)).list.all())
    else:
        return changes
    for written, wanted, n_options, row in fixes.select(
        "key", plain_keys(key).alias("keys"), "n_options", "row"
    ).rows():
        options = labels[:n_options] if n_options else [label for label in labels if label in given | keys]
        if not set(wanted) <= set(options):
            named = listed([option.upper() for option in options], len(options))
            cause = f"the key {written!r} is not among the item's options, {named}"
            if not n_options:
                cause = (
                    f"the key {written!r} could match no run: the answers and keys in use are {named}. "
                    "If it is an option too, give `benchmetry run` an item file with the options"
                )
            raise InputError(VERDICTS_FILE, cause, f"line {row}")
    return changes.with_columns(key=key)


def _record(path: Path, changes: pl.DataFrame) -> None:
    earlier = REVISIONS.conform(read_revisions(path).drop("row")) if path.exists() else REVISIONS.empty()
    same = [name for name in earlier["benchmark"].unique() if fold(name) == fold(changes["benchmark"][0])]
    write_table(pl.concat([earlier.filter(~pl.col("benchmark").is_in(same)), changes]), path)


def _write_out(warehouse: Warehouse, name: str, changes: pl.DataFrame, folder: Path) -> tuple[Path, Path]:
    """The items go in JSON Lines, which keeps a question that starts with a minus sign as it is."""
    texts = stored_texts(warehouse).filter(benchmark=name).select("item", "text", OPTIONS, "reference")
    items = warehouse.table(ITEMS, benchmark=name).join(texts, on="item", how="left", maintain_order="left")
    items = items.select(
        "benchmark",
        "item",
        "text",
        "options",
        pl.coalesce("key", "reference"),
        "subset",
        "task",
        "sample_id",
        "harmful",
    )
    item_file, change_file = folder / "items.jsonl", folder / "changes.csv"
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(item_file, items.select(column for column in items if column.count()).write_ndjson().encode())
    write_table(changes, change_file)
    return item_file, change_file
