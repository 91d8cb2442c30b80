"""Build the DuckDB file from the versions. It holds nothing that they do not, so it can always be rebuilt."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, groupby, product
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from benchmetry.sql import sql_text
from benchmetry.tables import versioned_tables
from benchmetry.tables.schema import Table
from benchmetry.tables.versions import VERSIONS
from benchmetry.text import sql_string
from benchmetry.warehouse.engine import connect, fetch
from benchmetry.warehouse.parts import Part, row_count
from benchmetry.warehouse.store import PART_ROWS, Store
from benchmetry.warehouse.versions import Version
from benchmetry.warehouse.views import create_views, layout

# DuckDB 1.x cannot read the default of 2.0.
STORAGE_VERSION = "v1.4.0"
# Every table takes at least a block, and most tables are small. Large tables compress better in large blocks.
_SMALL_BLOCK, _LARGE_BLOCK = 16_384, 262_144
Connection = duckdb.DuckDBPyConnection


def fill_database(path: Path, store: Store, versions: Sequence[Version], current: Version) -> frozenset[str]:
    """Write every version into a new file, or into a copy of an earlier build, to which it adds what is missing.

    Schema `store` keeps each distinct part once; the `history` views repeat it for each version that has it.
    An old version's table with a lost part is left out whole. Returns the hashes of such parts.
    """
    is_new = not path.exists()
    is_large = any(row_count(parts) > PART_ROWS for parts in current.tables.values())
    block = f", BLOCK_SIZE {_LARGE_BLOCK if is_large else _SMALL_BLOCK}" if is_new else ""
    with connect(storage_compatibility_version=STORAGE_VERSION, temp_directory=f"{path}.spill") as connection:
        options = f"STORAGE_VERSION '{STORAGE_VERSION}'{block}"
        connection.execute(f"ATTACH {sql_string(str(path))} AS warehouse ({options})")
        if is_large:
            # A vacuum would write the new rows a second time, only to even out their groups.
            connection.execute("SET max_vacuum_tasks = 0")
        connection.execute("USE warehouse; BEGIN")
        if is_new:
            create_schema(connection)
        changed = _clear_changed(connection, current)
        lost = _update_history(connection, store, versions)
        for table in changed:
            _fill_main(connection, store, table, current)
        _create_main(connection, VERSIONS)
        _insert(connection, "main.versions", _versions(versions, current))
        connection.execute("COMMIT; CHECKPOINT")
    return lost


def create_schema(connection: Connection) -> None:
    # Each of a thousand comments is a statement, which takes longer to optimise and to hand to a thread than to run.
    connection.execute("PRAGMA disable_optimizer; SET threads = 1")
    connection.execute(sql_text("store"))
    for table in versioned_tables():
        _create_history(connection, table)
    for table in (*versioned_tables(), VERSIONS):
        _create_main(connection, table)
    create_views(connection)
    connection.execute(f"CREATE MACRO store.layout() AS '{layout()}'")
    connection.execute("PRAGMA enable_optimizer; RESET threads")


def stored_rows(path: Path, table: Table, part: Part) -> pl.DataFrame | None:
    """A part's rows as a warehouse file holds them, if it can be read."""
    with suppress(duckdb.Error), connect(path, read_only=True) as connection:
        number = "SELECT any_value(part) FROM store.version_parts WHERE name = ? AND sha256 = ?"
        query = f'SELECT * EXCLUDE (_part) FROM store."{table.name}" WHERE _part = ({number}) ORDER BY rowid'
        return fetch(connection, query, [table.name, part.sha256])
    return None


def _clear_changed(connection: Connection, current: Version) -> list[Table]:
    """Empty the tables whose parts differ from those of the version that the file shows."""
    shown = "store.version_parts JOIN versions USING (version) WHERE is_current"
    before = dict(connection.execute(f"SELECT name, list(sha256) FROM {shown} GROUP BY name").fetchall())
    hashes = {table: [part.sha256 for part in current.tables.get(table.name, ())] for table in versioned_tables()}
    changed = [table for table, now in hashes.items() if sorted(now) != sorted(before.get(table.name, ()))]
    if before:
        copied = connection.execute("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'").fetchall()
        for table in changed:
            connection.execute(f'DROP {"TABLE" if (table.name,) in copied else "VIEW"} main."{table.name}"')
            _create_main(connection, table)
        # Only a checkpoint frees the old rows' blocks for the new ones.
        connection.execute("COMMIT; CHECKPOINT; BEGIN")
    return changed


def _fill_main(connection: Connection, store: Store, table: Table, current: Version) -> None:
    """A large table is a view of its stored parts, since a second copy would double the time and the file."""
    parts = current.tables.get(table.name, ())
    stored = "SELECT part FROM store.version_parts WHERE version = ? AND name = ?"
    if row_count(parts) > PART_ROWS and (found := connection.execute(stored, [current.number, table.name]).fetchall()):
        # With the numbers written out, DuckDB skips the other versions' rows unread.
        wanted = f"_part IN ({', '.join(str(number) for (number,) in found)})"
        connection.execute(f'DROP TABLE main."{table.name}"')
        _create_main(connection, table, f'SELECT * EXCLUDE (_part) FROM store."{table.name}" WHERE {wanted}')
    else:
        for batch in _batches(parts):
            _insert(connection, f'main."{table.name}"', store.load(table, batch))


def _update_history(connection: Connection, store: Store, versions: Sequence[Version]) -> frozenset[str]:
    stored = connection.execute("SELECT DISTINCT name, sha256, part FROM store.version_parts").fetchall()
    numbers = {(name, sha256): number for name, sha256, number in stored}
    membership, lost = [], set()
    for table, version in product(versioned_tables(), versions):
        parts = version.tables.get(table.name, ())
        new = [part for part in parts if (table.name, part.sha256) not in numbers]
        if absent := {part.sha256 for part in new if not store.has([part])}:
            lost |= absent
            continue
        for batch in _batches(list(dict.fromkeys(new))):
            fresh = np.arange(len(batch), dtype=np.int32) + len(numbers)
            numbers |= {(table.name, part.sha256): int(number) for part, number in zip(batch, fresh, strict=True)}
            column = pl.Series("_part", fresh.repeat([part.rows for part in batch]))
            _insert(connection, f'store."{table.name}"', store.load(table, batch).insert_column(0, column))
        membership += [(version.number, table.name, numbers[table.name, part.sha256], part.sha256) for part in parts]
    connection.execute(sql_text("store"))
    rows = pl.DataFrame(membership, ["version", "name", "part", "sha256"], orient="row")
    _insert(connection, "store.version_parts", rows)
    return frozenset(lost)


def _batches(parts: Sequence[Part]) -> list[list[Part]]:
    """Many small parts go in together, which is quick, and large ones apart, which bounds memory."""
    ends = zip(accumulate(part.rows for part in parts), parts, strict=True)
    return [[part for _, part in batch] for _, batch in groupby(ends, lambda end: (end[0] - 1) // PART_ROWS)]


def _insert(connection: Connection, target: str, rows: pl.DataFrame) -> None:
    # DuckDB would read `*` or `[` in the project's path as a pattern, so Polars opens the files.
    connection.register("new_rows", rows.to_arrow(compat_level=pl.CompatLevel.newest()))
    connection.execute(f"INSERT INTO {target} FROM new_rows")
    if rows.height >= PART_ROWS // 2:
        # An open transaction keeps its rows in memory.
        connection.execute("COMMIT; BEGIN")


def _create_main(connection: Connection, table: Table, query: str | None = None) -> None:
    """An empty table, or a view of the query."""
    name = f'main."{table.name}"'
    kind, definition = ("VIEW", f"AS {query}") if query else ("TABLE", f"({_columns(table)})")
    statements = [
        f"CREATE OR REPLACE {kind} {name} {definition}",
        f"COMMENT ON {kind} {name} IS {sql_string(table.description)}",
        *(f'COMMENT ON COLUMN {name}."{column.name}" IS {sql_string(column.description)}' for column in table.columns),
    ]
    connection.execute("; ".join(statements))


def _columns(table: Table) -> str:
    return ", ".join(f'"{column.name}" {column.type}' for column in table.columns)


def _create_history(connection: Connection, table: Table) -> None:
    connection.execute(f"""
        CREATE TABLE store."{table.name}" (_part INTEGER, {_columns(table)});
        COMMENT ON TABLE store."{table.name}" IS 'Internal: each stored part once. Query `history` instead.';
        CREATE VIEW history."{table.name}" AS
        SELECT parts.version, stored.* EXCLUDE (_part)
        FROM store."{table.name}" AS stored JOIN store.version_parts AS parts
        ON parts.part = stored._part AND parts.name = '{table.name}';
        COMMENT ON VIEW history."{table.name}" IS 'The rows of `main.{table.name}` in each `version`.'
    """)


def _versions(versions: Sequence[Version], current: Version) -> pl.DataFrame:
    rows = [
        {
            "version": version.number,
            "as_of": version.as_of,
            "is_current": version.number == current.number,
            "published_at": version.published_at.replace(tzinfo=None),
            "simulated": version.simulated,
            **{f"{name}_fingerprint": value for name, value in version.fingerprints},
        }
        for version in versions
    ]
    return VERSIONS.conform(pl.DataFrame(rows)).sort("version")
