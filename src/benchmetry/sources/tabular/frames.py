"""A CSV file as a plain frame of text, for the callers that know its columns."""

import io
from collections.abc import Sequence

import numpy as np
import polars as pl

from benchmetry.errors import InputError
from benchmetry.sources.tabular.delimited import split_text
from benchmetry.sources.tabular.fields import header_key


def text_frame(text: str, name: str, *, required: Sequence[str] = ()) -> pl.DataFrame:
    """The table's cells as stripped text, NULL when blank, and each row's line in `row`.

    The header is the first row that holds every `required` header, in any case or spacing; those columns take the
    spelling in `required`. Blank rows, rows that start with `# `, and columns with a blank header are left out.
    """
    grid = split_text(io.StringIO(text, newline=None), name)
    wanted = {header_key(header): header for header in required}
    cells = grid.cells
    if not cells.codes.any():
        return pl.DataFrame(schema={**dict.fromkeys(required, pl.String), "row": pl.Int64})
    used = np.flatnonzero(cells.codes.any(axis=1) & ~cells[:, 0].where(lambda text: text.startswith("# ")))
    top = next((at for at in used[:30] if set(wanted) <= set(map(header_key, cells[at].to_list()))), None)
    if top is None:
        raise InputError(name, f"no line has the headers {', '.join(required)}")
    headers = [wanted.get(header_key(header), header) for header in cells[top].to_list()]
    rows = used[used > top]
    width = len(headers) if grid.lengths is None else grid.lengths[top]
    if len(long := rows[cells.codes[rows, width:].any(axis=1)]):
        cause = f"the row has more cells than the header's {width}; quote a cell that holds the separator"
        raise InputError(name, cause, f"line {grid.lines[long[0]]}")
    named = [header for header in headers if header]
    if repeated := sorted({header for header in named if named.count(header) > 1}):
        raise InputError(name, f"the header {repeated[0]} occurs twice", f"line {grid.lines[top]}")
    columns = {header: cells[rows, at].series().cast(pl.String) for at, header in enumerate(headers) if header}
    return pl.DataFrame({**columns, "row": grid.lines[rows]})
