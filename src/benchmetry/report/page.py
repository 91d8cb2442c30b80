"""Put one version's findings, data, scripts and styles into one file."""

import base64
import hashlib
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from benchmetry.errors import BenchmetryError
from benchmetry.report.banks import bank_tables
from benchmetry.report.findings import findings, inventory
from benchmetry.report.history import change_tables
from benchmetry.report.matrix import matrix_tables
from benchmetry.report.packing import pack
from benchmetry.report.summaries import summary_tables
from benchmetry.text import printable
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.reader import Warehouse

_STATIC = files("benchmetry.report.static")
# The scripts share one scope. These go first and `app.js` last; the rest only declare things.
_FIRST_SCRIPTS = ("dom.js", "format.js", "data.js")


def write_report(project: Path, output: Path, version: int | None = None) -> None:
    """Write a version of the project, by default the current one, as one HTML page that needs no network."""
    if output.exists() and not (output.is_file() and output.suffix.lower() in {".html", ".htm"}):
        raise BenchmetryError(f"{output} exists and is no HTML file, so it is left alone. Choose another --output.")
    with Warehouse(project, version) as warehouse:
        summary = summary_tables(warehouse) | change_tables(warehouse, project)
        banks = bank_tables(warehouse)
        cells, provenance = matrix_tables(warehouse)
        about = warehouse.query("FROM versions WHERE version = ?", [warehouse.version]).row(0, named=True)
    tables = summary | banks
    html = _render(
        name=project.resolve().name,
        about=about,
        inventory=inventory(tables),
        findings=findings(tables),
        packs={"summary": pack(summary), "banks": pack(banks), "cells": pack(cells), "provenance": pack(provenance)},
    )
    write_whole(output, html.encode())


def _render(**content: object) -> str:
    from jinja2 import Environment, StrictUndefined

    names = sorted(file.name for file in _STATIC.iterdir())
    others = [name for name in names if name.endswith(".js") and name not in (*_FIRST_SCRIPTS, "app.js")]
    scripts = [_plotly(), '"use strict";\n' + _joined(*_FIRST_SCRIPTS, *others, "app.js")]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string(_joined("page.html")).render(
        styles=_joined(*(name for name in names if name.endswith(".css"))),
        scripts=scripts,
        script_hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        **content,
    )


def _joined(*names: str) -> str:
    return "\n".join(_STATIC.joinpath(name).read_text(encoding="utf-8") for name in names)


def _plotly() -> str:
    """The library's bundled script, found without the cost of importing it."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
