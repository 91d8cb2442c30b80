"""Write a version's tables as files."""

from collections.abc import Sequence
from pathlib import Path

from benchmetry.errors import BenchmetryError
from benchmetry.sources.feeds import is_followed
from benchmetry.tables import declared_tables
from benchmetry.tables.texts import ITEM_TEXTS
from benchmetry.warehouse.export import write_table
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse, find_name
from benchmetry.warehouse.views import view_queries
from benchmetry.workflows.item_texts import stored_texts


def export_tables(
    root: Path, wanted: Sequence[str], output: Path, suffix: str, version: int | None
) -> tuple[list[str], int]:
    """The names that were written, by default every table's, and the version that they came from."""
    tables = {name: table for name, table in declared_tables().items() if table.published}
    names = [find_name(name, [*tables, *view_queries(), ITEM_TEXTS.name], "table or view") for name in wanted] or list(
        tables
    )
    with Warehouse(root, version) as warehouse:
        refuse_inputs(Project(root.resolve()), output.resolve(), [f"{name}.{suffix}" for name in names])
        for name in names:
            if name == ITEM_TEXTS.name:
                rows = stored_texts(warehouse)
            else:
                rows = warehouse.table(tables[name]) if name in tables else warehouse.query(f"FROM {name}")
            write_table(rows, output / f"{name}.{suffix}")
        return names, warehouse.version


def refuse_inputs(project: Project, output: Path, files: list[str]) -> None:
    """`models.csv` would replace the project's own, and estimates in a feed's folder would return as measurements."""
    is_fed = any(is_followed(project, output / file) for file in files)
    if is_fed or output == project.root or output.is_relative_to(project.store):
        raise BenchmetryError(f"{output} holds the project's inputs. Choose a folder of its own.")
