"""The user's verdicts on one benchmark's items, as verdicts.csv has them."""

from pathlib import Path

import polars as pl

from benchmetry.errors import InputError
from benchmetry.sources.item_lists import VERDICTS_FILE, check_one_verdict_each, read_verdicts, verdict_cells
from benchmetry.text import counted, fold
from benchmetry.warehouse.export import write_table
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.reader import Warehouse

_SCHEMA = dict.fromkeys(("item", "verdict", "key", "verdict_note"), pl.String) | {"row": pl.Int64}


def written_verdicts(root: Path, benchmark: str) -> pl.DataFrame:
    """What verdicts.csv says now, whether or not a run has applied it."""
    if not (root / VERDICTS_FILE).exists():
        return pl.DataFrame(schema=_SCHEMA)
    rows = read_verdicts(root / VERDICTS_FILE)
    rows = rows.filter(_is_about(rows, benchmark)).with_columns(benchmark=pl.lit(benchmark))
    check_one_verdict_each(rows)
    return rows.unique("item", keep="last", maintain_order=True).select(*_SCHEMA)


def _is_about(rows: pl.DataFrame, benchmark: str) -> pl.Expr:
    spellings = [name for name in rows["benchmark"].unique().drop_nulls() if fold(name) == fold(benchmark)]
    return pl.col("benchmark").is_in(spellings)


def unapplied_verdicts(warehouse: Warehouse, benchmark: str) -> str | None:
    """A sentence on the verdicts that were written, changed or unreadable since the last run, if there are any."""
    if not (warehouse.is_current and (warehouse.root / VERDICTS_FILE).exists()):
        return None
    try:
        wanted = dict(written_verdicts(warehouse.root, benchmark).select("item", "verdict").rows())
    except InputError as error:
        return f"The next run will stop at {error}"
    applied = warehouse.query(
        "SELECT item, coalesce(verdict, 'unsure') FROM item_audit WHERE benchmark = ?", [benchmark]
    )
    if changed := sum(wanted.get(item, "unsure") != verdict for item, verdict in applied.rows()):
        return f"{VERDICTS_FILE} has {counted(changed, 'change')} that `benchmetry run` has not applied yet."
    return None


def record_verdict(root: Path, benchmark: str, item: str, verdict: str, key: str | None = None) -> None:
    """Put one verdict in verdicts.csv, in place of any earlier one on the item. Its note and other columns stay."""
    path = root / VERDICTS_FILE
    row = pl.DataFrame(
        [(benchmark, item, verdict, key)], dict.fromkeys(("benchmark", *list(_SCHEMA)[:3]), pl.String), orient="row"
    )
    if path.exists():
        cells = verdict_cells(path)
        same = _is_about(cells, benchmark) & (pl.col("item") == item)
        others = cells.filter(same).tail(1).drop(row.columns, strict=False)
        row = pl.concat([cells.filter(~same), row.hstack(others) if others.height else row], how="diagonal")
        # Writing it anew drops any title and comments, so a file that has more lines than rows is kept.
        if len((original := path.read_bytes()).splitlines()) > cells.height + 1:
            write_whole(path.with_suffix(".csv.bak"), original)
    write_table(row, path)
