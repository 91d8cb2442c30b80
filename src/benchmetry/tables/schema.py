"""One declaration per table. The DDL, SQL comments, expectations and data dictionary all derive from it."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Literal

import polars as pl
import polars.selectors as cs

SqlType = Literal["VARCHAR", "DOUBLE", "BIGINT", "BOOLEAN", "DATE", "TIMESTAMP"]
POLARS_TYPES: dict[SqlType, pl.DataType] = {
    "VARCHAR": pl.String(),
    "DOUBLE": pl.Float64(),
    "BIGINT": pl.Int64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "TIMESTAMP": pl.Datetime("us"),
}


@dataclass(frozen=True)
class Column:
    """A column and what every value in it must satisfy."""

    name: str
    type: SqlType
    description: str
    _: KW_ONLY
    required: bool = False
    between: tuple[float | None, float | None] | None = None
    values: tuple[str | bool, ...] | None = None


@dataclass(frozen=True)
class Table:
    """A table.

    `key` is unique (NULL counts as a value) and sets the row order. Each pair in `ordered` says that its first
    column never exceeds its second. `split_by` names a column whose values are stored apart, so that a version
    stores only the parts that changed. An unpublished table passes between stages and stays out of the warehouse.
    """

    name: str
    description: str
    columns: tuple[Column, ...]
    _: KW_ONLY
    key: tuple[str, ...] = ()
    ordered: tuple[tuple[str, str], ...] = ()
    split_by: str | None = None
    published: bool = True

    def __hash__(self) -> int:
        # Tables are keys of many dictionaries, and the default would hash every column each time.
        return hash(self.name)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {column.name: POLARS_TYPES[column.type] for column in self.columns}

    @cached_property
    def _empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def empty(self) -> pl.DataFrame:
        return self._empty.clone()

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with this table's columns, order and types. Absent optional columns and NaN become NULL."""
        if frame.is_empty():
            return self.empty()
        unknown = [name for name in frame.columns if name not in self.schema]
        absent = [column.name for column in self.columns if column.required and column.name not in frame.columns]
        if unknown or absent:
            raise ValueError(f"table {self.name}: undeclared columns {unknown}, absent columns {absent}")
        nulls = (pl.lit(None, dtype).alias(name) for name, dtype in self.schema.items() if name not in frame)
        filled = frame.lazy().with_columns(cs.float().fill_nan(None), *nulls)
        return filled.select(cs.by_name(self.schema)).cast(pl.Schema(self.schema)).collect(engine="in-memory")


MODEL = Column("model", "VARCHAR", "The model's catalogue name.", required=True)
BENCHMARK = Column("benchmark", "VARCHAR", "The benchmark's catalogue name.", required=True)
HARNESS = Column("harness", "VARCHAR", "How the model was run: agent, tools, shots, filter, judge.", required=True)
RUN = Column("run", "VARCHAR", "One model under one harness on this benchmark; see `runs`.", required=True)
ITEM = Column("item", "VARCHAR", "The question's id within the benchmark.", required=True)
SOURCE = Column("source", "VARCHAR", "The feed or file that this came from; see `sources`.", required=True)
