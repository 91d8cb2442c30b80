"""The visible worksheets of an Excel workbook."""

import re

import fastexcel
import numpy as np
import polars as pl

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.archive import Archive
from benchmetry.sources.decoding import read_bytes
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.grid import Grid, GridBuilder

_COLUMN = r"""\sr\s*=\s*["']\$?([A-Za-z]+)"""
_ROW = r"""\sr\s*=\s*["'][A-Za-z$]*([0-9]+)"""
_SPAN = re.compile(rb"<(?:\w+:)?sheetData\b")


def is_workbook(archive: Archive) -> bool:
    return "xl/workbook.xml" in archive


def _check_extent(xml: bytes, name: str) -> None:
    """The library fills the whole rectangle between the cells, so two far-apart cells could exhaust the memory."""
    text = pl.Series([xml.decode(errors="replace")])
    letters = text.str.extract_all(_COLUMN).explode().unique().str.extract(_COLUMN).drop_nulls().str.to_uppercase()
    digits = text.str.extract_all(_ROW).explode().str.extract(_ROW).cast(pl.Float64).drop_nulls()
    last = max(letters.to_list(), key=lambda each: (len(each), each), default="A")[:8]
    columns = sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(last)))
    if columns * max(digits.to_numpy().max(initial=1), xml.count(b"row>") // 2) > limits.SHEET_CELLS:
        raise InputError(name, f"a worksheet spans more than the limit of {limits.SHEET_CELLS:,} cells; save it as CSV")


def read_workbook(document: Document, wanted: str | None) -> list[Grid]:
    with Archive(document) as archive:
        if not is_workbook(archive):
            cause = "it is a zip file, but neither an xlsx workbook nor an Inspect log; unzip it, or save it as xlsx"
            raise InputError(document.name, cause)
        for member in archive.names:
            if _SPAN.search(content := archive.read(member)):
                _check_extent(content, document.name)
    grids = []
    try:
        workbook = fastexcel.read_excel(read_bytes(document))
        for title in workbook.sheet_names:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.width and (sheet.visible == "visible" or title == wanted):
                builder = GridBuilder(document.name)
                builder.add_columns(sheet.to_polars().get_columns(), np.arange(sheet.height) + 1)
                cells, lines, _ = builder.finish()
                grids.append(Grid("Excel", cells, lines, title=title))
    except BaseException as error:
        # A panic in the library is raised as a BaseException whose class cannot be imported.
        if not isinstance(error, fastexcel.FastExcelError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(document.name, f"the workbook is damaged ({str(error).splitlines()[0]})") from None
    return grids
