"""A Parquet file, read in batches."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmetry.errors import InputError
from benchmetry.sources import limits
from benchmetry.sources.archive import seekable
from benchmetry.sources.reading import Document
from benchmetry.sources.tabular.grid import Grid, GridBuilder
from benchmetry.sources.tabular.nested import child_header

_BATCH_CELLS = 1_000_000


def _as_text(column: pl.Series) -> list[pl.Series]:
    """The column as text: one per field of a struct, and none for what has no place in a cell."""
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        fields = (each.rename(child_header(column.name, each.name)) for each in column.struct.unnest())
        return [text for each in fields for text in _as_text(each)]
    if dtype == pl.List(pl.String):
        return [column.list.join(", ")]
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        return []
    if isinstance(dtype, pl.Duration):
        column = column.dt.total_milliseconds() / 1000
    # pandas turns whole-number ids into floats when one is missing.
    text = column.cast(pl.String)
    return [text.str.strip_suffix(".0") if column.dtype.is_float() else text]


def _check(metadata: pq.FileMetaData, document: Document) -> None:
    limits.check_shape(document.name, metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    limits.check_shape(document.name, sum(group.num_rows for group in groups), metadata.num_columns)
    limits.check_expansion(document.name, document.path.stat().st_size, sum(group.total_byte_size for group in groups))


def read_parquet(document: Document) -> Grid:
    limits.check_size(document.name, document.path.stat().st_size, limits.FILE_BYTES, "the file")
    builder, row = GridBuilder(document.name), 1
    headers: list[str] = []
    try:
        with seekable(document, b"PAR1") as stream:
            file = pq.ParquetFile(stream)
            _check(file.metadata, document)
            size = max(1000, _BATCH_CELLS // max(file.metadata.num_columns, 1))
            for batch in file.iter_batches(size, use_threads=False):
                batch.validate(full=True)
                columns = [
                    pl.Series(name, values) for name, values in zip(batch.schema.names, batch.columns, strict=True)
                ]
                texts = [text for column in columns for text in _as_text(column)]
                headers = ["" if text.name == "__index_level_0__" else text.name for text in texts]
                builder.add_columns(texts, row + np.arange(batch.num_rows))
                row += batch.num_rows
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(document.name, f"the Parquet file is damaged or cut short ({error!s:.120})") from None
    cells, lines, _ = builder.finish(header=headers)
    return Grid("Parquet", cells, lines, headed=True)
