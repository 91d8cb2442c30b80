"""Write the reference pages from the declarations. A test fails when they are out of date."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from benchmetry.assets.stages import STAGES
from benchmetry.runner.build import READ_TABLES
from benchmetry.settings.boards import BoardSettings
from benchmetry.settings.operations import Feed
from benchmetry.settings.project import Settings
from benchmetry.tables import declared_tables
from benchmetry.tables.schema import Column, Table
from benchmetry.warehouse.database import create_schema
from benchmetry.warehouse.engine import connect, fetch
from benchmetry.warehouse.views import view_queries

GENERATED = "`make docs` writes this page from the code."
GROUP_ORDER = ("ingest", "catalog", "scores", "calibration", "harnesses", "irt", "audit", "compression", "comparison")

# The relations that most people need: what a row is, and the columns that identify it.
MAIN_RELATIONS = {
    "model_leaderboard": ("A released model, with its overall rank and price", ("canonical",)),
    "models": ("A variant: a released model under one effort, host and quantisation", ("model",)),
    "benchmarks": ("A benchmark, with its unit, direction and capability", ("benchmark",)),
    "scores": ("The one measured score that counts for a variant and a benchmark", ("model", "benchmark")),
    "completed_scores": ("A measured score, or an estimate with its interval", ("model", "benchmark")),
    "observations": ("A score as one source reports it, whether or not it counts", ()),
    "sources": ("A feed or file, with its licence", ("source",)),
    "runs": ("A variant's per-item results on a benchmark, under one harness", ("benchmark", "run")),
    "responses": ("A run's result on one item", ("benchmark", "run", "item")),
}
# In each join, a row on the left finds exactly one row on the right.
MAIN_JOINS = (
    "model_leaderboard JOIN models ON variant = model",
    "scores JOIN models USING (model)",
    "scores JOIN benchmarks USING (benchmark)",
    "scores JOIN completed_scores USING (model, benchmark)",
    "completed_scores JOIN models USING (model)",
    "completed_scores JOIN benchmarks USING (benchmark)",
    "observations JOIN models USING (model)",
    "observations JOIN sources USING (source)",
    "runs JOIN models USING (model)",
    "responses JOIN runs USING (benchmark, run)",
)
_EXAMPLES = """Two things often trip a first join. `model_leaderboard` has no `model`: join its `variant` for the
variant that was ranked, or its `canonical` to `models` for all variants. `responses` has no `model` either, so go
through `runs`.

```sql
SELECT l.rank, l.display_name, c.benchmark, c.score, c.tier
FROM model_leaderboard l JOIN completed_scores c ON c.model = l.variant
WHERE l.rank <= 3 ORDER BY l.rank, c.benchmark;

SELECT runs.model, benchmark, item, responses.score
FROM responses JOIN runs USING (benchmark, run) LIMIT 10;
```
"""


def _row(*cells: str) -> str:
    return "| " + " | ".join(re.sub(r"\s+", " ", cell).replace("|", "\\|") for cell in cells) + " |"


def _rules(table: Table, column: Column) -> str:
    rules = ["key"] * (column.name in table.key) + ["not NULL"] * column.required
    if column.between:
        rules.append("..".join("" if end is None else f"{end:g}" for end in column.between))
    rules += [f"<= `{larger}`" for smaller, larger in table.ordered if smaller == column.name]
    return ", ".join([*rules, *(f"`{value}`" for value in column.values or ())])


def _start_here() -> Iterator[str]:
    yield "## Start here\n\nMost questions need only these.\n"
    yield from (_row("Relation", "A row is", "Key"), _row(*["---"] * 3))
    for name, (row, key) in MAIN_RELATIONS.items():
        yield _row(f"[{name}](#{name})", row, ", ".join(f"`{column}`" for column in key) or "None")
    yield "\nIn each of these joins, a row on the left finds exactly one row on the right.\n"
    yield from (f"- `{join}`" for join in MAIN_JOINS)
    yield f"\n{_EXAMPLES}"


def data_dictionary() -> Iterator[str]:
    group_of = {table: stage.group for stage in STAGES for table in stage.outputs}
    group_of |= dict.fromkeys(READ_TABLES, "ingest")
    groups: dict[str, list[Table]] = {group: [] for group in GROUP_ORDER}
    for table in declared_tables().values():
        if table.published:
            groups.setdefault(group_of.get(table, "release"), []).append(table)
    yield f"# Data dictionary\n\n{GENERATED} The same text is in the warehouse's SQL comments, and the rules are"
    yield "the blocking checks. `main` holds the current version; `history.<table>` holds every version, with a"
    yield "`version` column. The [views](#views) and [macros](#macros) come last.\n"
    yield from _start_here()
    yield "## All tables\n"
    yield from (_row("Stage", "Tables"), _row("---", "---"))
    for group, tables in groups.items():
        if tables:
            yield _row(group, ", ".join(f"[{table.name}](#{table.name})" for table in tables))
    for table in (table for tables in groups.values() for table in tables):
        yield f"\n## {table.name}\n\n{table.description}\n"
        yield from (_row("Column", "Type", "Meaning", "Rules"), _row(*["---"] * 4))
        for column in table.columns:
            yield _row(f"`{column.name}`", column.type, column.description, _rules(table, column))
    yield from _views_and_macros()


def _views_and_macros() -> Iterator[str]:
    with connect() as connection:
        create_schema(connection)
        yield "\n## Views"
        for view in view_queries():
            about = "SELECT comment FROM duckdb_views() WHERE view_name = ?"
            yield f"\n### {view}\n\n{fetch(connection, about, [view]).item()}\n"
            yield from (_row("Column", "Type", "Meaning"), _row(*["---"] * 3))
            columns = "SELECT column_name, data_type, comment FROM duckdb_columns() WHERE table_name = ?"
            yield from (_row(f"`{name}`", *rest) for name, *rest in fetch(connection, columns, [view]).rows())
        yield "\n## Macros\n"
        macros = "FROM duckdb_functions() WHERE NOT internal AND schema_name = 'main' ORDER BY function_name"
        yield from (f"- {comment}" for comment in fetch(connection, macros)["comment"])


def _docstrings(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """Each field's. Pydantic could read them, but would do so at the start of every command."""
    for section in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for statements in pairwise(ast.parse(inspect.getsource(section)).body[0].body):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, inspect.cleandoc(text)


def _keys(model: type[BaseModel]) -> Iterator[str]:
    yield from (_row("Key", "Default", "Meaning"), _row(*["---"] * 3))
    meanings = dict(_docstrings(model))
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if name != "feeds" and not isinstance(default, BaseModel):
            shown = "" if field.is_required() or default in (None, {}, (), []) else f"`{json.dumps(default)}`"
            yield _row(f"`{name}`", shown, meanings.get(name, ""))


def settings() -> Iterator[str]:
    yield f"# Settings\n\n{GENERATED} `benchmetry.toml` in the project folder is optional, and so is each key."
    yield "An unknown key is an error. Paths are relative to the project.\n\n## Top level\n"
    yield from _keys(Settings)
    sections = {"feeds.NAME": Feed, "boards.NAME": BoardSettings}
    sections |= {name: type(value) for name, value in Settings() if isinstance(value, BaseModel)}
    for name, section in sections.items():
        if section.model_fields:
            yield f"\n## [{name}]\n"
            yield from _keys(section)


def pages() -> dict[Path, str]:
    here = Path(__file__).parent
    made = {here / "data-dictionary.md": data_dictionary(), here / "settings.md": settings()}
    return {path: "\n".join(lines) + "\n" for path, lines in made.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
