"""How the store's records point at stored tables."""

from typing import Literal

from benchmetry.warehouse.files import Record


class Part(Record):
    """One Parquet file of a table. `benchmark` is set when all its rows belong to one."""

    sha256: str
    rows: int
    benchmark: str | None = None


Parts = tuple[Part, ...]


class Notice(Record):
    kind: Literal["note", "withheld", "failed"]
    subject: str | None
    message: str


class Work(Record):
    """The tables that a step made, and what it had to say."""

    tables: dict[str, Parts] = {}  # noqa: RUF012 (pydantic copies defaults)
    notices: tuple[Notice, ...] = ()

    @property
    def failed(self) -> bool:
        return any(notice.kind == "failed" for notice in self.notices)


def row_count(parts: Parts) -> int:
    return sum(part.rows for part in parts)


def merge(works: list[Work]) -> Work:
    tables: dict[str, Parts] = {}
    for work in works:
        for name, parts in work.tables.items():
            tables[name] = tables.get(name, ()) + parts
    return Work(tables=tables, notices=tuple(notice for work in works for notice in work.notices))
