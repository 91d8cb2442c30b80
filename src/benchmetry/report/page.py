"""Put one version's findings, data, script and styles into one file."""

import base64
import hashlib
import shlex
from dataclasses import asdict
from pathlib import Path

import polars as pl

from benchmetry.errors import BenchmetryError
from benchmetry.report import bundle
from benchmetry.report.contents import detail_tables, flagged_questions, summary_tables
from benchmetry.report.estimates import estimate_tables
from benchmetry.report.findings import findings, inventory
from benchmetry.report.history import change_tables
from benchmetry.report.packing import pack
from benchmetry.text import printable
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.reader import Warehouse


def write_report(
    project: Path, output: Path, version: int | None = None, *, with_text: bool = False, program: str = "benchmetry"
) -> None:
    """Write a version of the project, by default the current one, as one HTML page that needs no network.

    `program` starts the commands that the page suggests.
    """
    if output.exists() and not (output.is_file() and output.suffix.lower() in {".html", ".htm"}):
        raise BenchmetryError(f"{output} exists and is no HTML file, so it is left alone. Choose another --output.")
    with Warehouse(project, version) as warehouse:
        html = render_report(warehouse, project.resolve().name, project, with_text=with_text, program=program)
    write_whole(output, html.encode())


def render_report(
    warehouse: Warehouse,
    name: str,
    project: Path | None = None,
    *,
    with_text: bool = False,
    program: str = "benchmetry",
) -> str:
    """The page, titled `name`. Without the `project`'s folder it has no path to it, and nothing of other versions."""
    summary, details = summary_tables(warehouse), detail_tables(warehouse)
    this_version = summary["versions"].filter(version=warehouse.version)
    summary |= change_tables(warehouse, project) if project else {"versions": this_version}
    if project and with_text:
        details["questions"] = flagged_questions(warehouse, details)
    estimates, evidence = estimate_tables(warehouse)
    found = findings(warehouse, summary | details)
    summary["findings"] = pl.DataFrame([asdict(finding) for group in found.values() for finding in group])
    command = shlex.join([program, *(["-C", str(project.resolve())] if project else [])])
    summary["about"] = summary["about"].with_columns(command=pl.lit(command), version=warehouse.version)
    packs = {"summary": summary, "details": details, "estimates": estimates, "evidence": evidence}
    return _render(
        name=name,
        about=this_version.row(0, named=True),
        inventory=inventory(summary | details),
        packs={key: pack(tables) for key, tables in packs.items()},
        **found,
    )


def _render(**content: object) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    scripts = [bundle.libraries(), bundle.script()]
    return environment.from_string(bundle.static_text("page.html")).render(
        styles=bundle.styles(),
        scripts=scripts,
        script_hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        **content,
    )
