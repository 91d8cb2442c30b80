"""A Parquet file, read in batches."""

import numpy as np
import polars as pl
import pyarrow as pa

from benchmetry.errors import InputError
from benchmetry.sources.archive import open_parquet
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.grid import LIST_SEPARATOR, CellGrid, Cells, GridBuilder
from benchmetry.sources.tabular.nested import child_header

_BATCH_CELLS = 1_000_000


def _as_text(column: pl.Series) -> list[pl.Series]:
    """The column as text: one per field of a struct, and none for what has no place in a cell."""
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        fields = (each.rename(child_header(column.name, each.name)) for each in column.struct.unnest())
        return [text for each in fields for text in _as_text(each)]
    if isinstance(dtype, pl.List | pl.Array) and (dtype.inner == pl.String or dtype.inner.is_numeric()):
        return [column.cast(pl.List(pl.String)).list.join(LIST_SEPARATOR)]
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        return []
    if isinstance(dtype, pl.Duration):
        column = column.dt.total_milliseconds() / 1000
    # pandas turns whole-number ids into floats when one is missing.
    text = column.cast(pl.String)
    return [text.str.strip_suffix(".0") if column.dtype.is_float() else text]


def _columns(name: str, values: pa.Array) -> dict[str, pl.Series | Cells]:
    """A column that is stored as a dictionary stays one, since a long text may be repeated in every row."""
    if pa.types.is_integer(values.type) or values.type in (pa.bool_(), pa.float32(), pa.float64()):
        # Each distinct number is then written as text once.
        values = values.dictionary_encode()
    if not pa.types.is_dictionary(values.type):
        return {text.name: text for text in _as_text(pl.Series(name, values))}
    codes = (pl.Series(values.indices).cast(pl.UInt32) + 1).fill_null(0).to_numpy()
    texts = _as_text(pl.Series(name, values.dictionary))
    return {text.name: Cells(codes, pl.concat([pl.Series([""]), text])).compact() for text in texts}


def read_parquet(document: Document) -> CellGrid:
    builder, row = GridBuilder(document.name), 1
    columns: list[tuple[str, pl.Series | Cells]] = []
    with open_parquet(document) as file:
        if len(set(names := file.schema_arrow.names)) < len(names):
            raise InputError(document.name, "two of its columns have the same name; rename one")
        size = max(1000, _BATCH_CELLS // max(file.metadata.num_columns, 1))
        for batch in file.iter_batches(size, use_threads=False):
            batch.validate(full=True)
            columns = [each for name in names for each in _columns(name, batch[name]).items()]
            builder.add_columns([column for _, column in columns], row + np.arange(batch.num_rows))
            row += batch.num_rows
    # pandas saves an unnamed index under this name.
    cells, lines, _ = builder.finish(header=["" if name == "__index_level_0__" else name for name, _ in columns])
    return CellGrid("Parquet", cells, lines, headed=True)
