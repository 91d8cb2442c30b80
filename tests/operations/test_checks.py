import math

import polars as pl
import pytest

from benchmetry.runner import checks
from benchmetry.tables.schema import Column, Table
from benchmetry.warehouse import store
from benchmetry.warehouse.project import Project

TABLE = Table(
    "sample",
    "A table with one rule of each kind.",
    (
        Column("name", "VARCHAR", "", required=True),
        Column("tier", "VARCHAR", "", values=("high", "low")),
        Column("lo", "DOUBLE", "", required=True, between=(0, 100)),
        Column("hi", "DOUBLE", ""),
    ),
    key=("name", "tier"),
    ordered=(("lo", "hi"),),
)
GOOD = [("a", "high", 1.0, 2.0), ("b", None, 0.0, None), ("c", "low", 100.0, 100.0)]


@pytest.fixture
def tables(tmp_path):
    return store.Store(Project.open(tmp_path, create=True))


def put(tables, rows):
    return tables.put(TABLE, pl.DataFrame(rows, TABLE.schema, orient="row"))


@pytest.mark.parametrize(
    ("row", "failure"),
    [
        ((None, "low", 1.0, 2.0), "name is NULL"),
        (("z", "low", math.nan, 2.0), "lo is NULL"),
        (("z", "best", 1.0, 2.0), "tier is not one of high, low"),
        (("z", "low", math.inf, None), "lo is outside 0..100"),
        (("z", "low", 3.0, 2.0), "lo exceeds hi"),
        (("b", None, 1.0, 2.0), "the key repeats"),
    ],
)
def test_each_kind_of_rule_can_fail_and_names_the_row(tables, monkeypatch, row, failure):
    for module in (checks, store):
        monkeypatch.setattr(module, "PART_ROWS", 2)
    parts = put(tables, [*GOOD, row])
    found = checks.check_table(tables, TABLE, parts).failures
    assert found and all(failure in text and repr(row[:2]) in text for text in found)
    assert not checks.has_passed(tables, TABLE, parts)


def test_a_pass_counts_only_for_the_bytes_that_were_checked(tables):
    parts = put(tables, GOOD)
    assert not checks.has_passed(tables, TABLE, parts)
    assert checks.check_table(tables, TABLE, parts).failures == ()
    assert checks.has_passed(tables, TABLE, put(tables, GOOD[::-1]))
    assert not checks.has_passed(tables, TABLE, put(tables, GOOD[:2]))


def test_only_new_parts_are_checked_and_a_key_cannot_hide_beside_an_old_one(tables, monkeypatch):
    first, middle, last = (put(tables, [(f"{name}{n}", "low", 1.0, 2.0) for n in range(5)]) for name in "amz")
    assert checks.check_table(tables, TABLE, first + middle + last).failures == ()
    seen, failures = [], checks._failures
    monkeypatch.setattr(checks, "_failures", lambda *given: seen.append(given[-1].height) or failures(*given))
    assert checks.check_table(tables, TABLE, first + put(tables, GOOD[1:2]) + last).failures == ()
    assert seen == [1 + 2], "the new row and its two neighbours"
    for name in ("a4", "z0"):
        [failure] = checks.check_table(tables, TABLE, first + put(tables, [(name, "low", 1.0, 2.0)]) + last).failures
        assert "the key repeats" in failure and name in failure
