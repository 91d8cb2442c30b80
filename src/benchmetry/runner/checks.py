"""Great Expectations suites, derived from the table declarations."""

import threading
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import polars as pl

from benchmetry.runner.imports import great_expectations
from benchmetry.tables.schema import Table
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.parts import Parts, Work, row_count
from benchmetry.warehouse.store import PART_ROWS, Store

_NEW_KEY, _NOT_NULL = "(new key)", "ExpectColumnValuesToNotBeNull"
_EXAMPLES = 5
# A Great Expectations context is global to the process.
_ONE_AT_A_TIME = threading.Lock()


class CheckResult(Work):
    expectations: int
    failures: tuple[str, ...]


class _Passed(Work):
    hashes: frozenset[str]


def _verdict_key(table: Table, parts: Parts) -> str:
    return digest(["check", repr(table), parts])


def stored_verdict(store: Store, table: Table, parts: Parts) -> CheckResult | None:
    """The suite's verdict on exactly these bytes, if it is known. An empty table has nothing to fail."""
    return store.recall(CheckResult, _verdict_key(table, parts)) if parts else CheckResult(expectations=0, failures=())


def has_passed(store: Store, table: Table, parts: Parts) -> bool:
    verdict = stored_verdict(store, table, parts)
    return verdict is not None and not verdict.failures


def check_table(store: Store, table: Table, parts: Parts) -> CheckResult:
    """Run the suite on the parts that were not in the table when it last passed."""
    if verdict := stored_verdict(store, table, parts):
        return verdict
    last_pass = digest(["passed", repr(table)])
    passed = store.recall(_Passed, last_pass) or _Passed(hashes=frozenset())
    rows = pl.concat(_unchecked_rows(store, table, parts, passed.hashes))
    with _ONE_AT_A_TIME:
        rules = _rules(table)
        # Rows are stored in key order, so one row of overlap finds a repeated key across batches.
        starts = range(0, rows.select(pl.len()).collect().item(), PART_ROWS)
        batches = (rows.slice(start, PART_ROWS + 1).collect() for start in starts)
        failures = tuple(failure for batch in batches for failure in _failures(table, rules, batch))
    verdict = CheckResult(expectations=len(rules), failures=failures)
    store.remember(_verdict_key(table, parts), verdict)
    if not failures:
        store.remember(last_pass, _Passed(hashes=frozenset(part.sha256 for part in parts)))
    return verdict


def _unchecked_rows(store: Store, table: Table, parts: Parts, passed: frozenset[str]) -> Iterator[pl.LazyFrame]:
    """The new parts, and the rows on either side of them, whose keys they might repeat."""
    is_new = [part.sha256 not in passed for part in parts]
    if not any(is_new) or len({part.sha256 for part in parts}) < len(parts):
        is_new = [True] * len(parts)
    stretches = [
        (new, [part for _, part in pairs]) for new, pairs in groupby(zip(is_new, parts, strict=True), itemgetter(0))
    ]
    for place, (new, stretch) in enumerate(stretches):
        rows = store.scan(table, stretch)
        if new or row_count(tuple(stretch)) == 1:
            yield rows
            continue
        if place > 0:
            yield rows.head(1)
        if place < len(stretches) - 1:
            yield store.scan(table, stretch[-1:]).tail(1)


@cache
def _batches() -> Any:
    context = great_expectations().get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return (
        context.data_sources.add_pandas("store")
        .add_dataframe_asset("table")
        .add_batch_definition_whole_dataframe("all")
    )


class _Rule(NamedTuple):
    """`failure` describes rows that break it. Range checks pass on NULL, hence the not-null ones."""

    failure: str
    expectation: str
    arguments: Mapping[str, object]
    columns: tuple[str, ...]

    def build(self) -> Any:
        return getattr(great_expectations().expectations, self.expectation)(**self.arguments)

    def applies_to(self, frame: pl.DataFrame) -> bool:
        """Each expectation takes milliseconds, however few the rows. One about NULLs needs some, and others values."""
        nulls = [frame[name].null_count() for name in self.columns]
        return any(nulls) if self.expectation == _NOT_NULL else max(nulls) < frame.height


def _rules(table: Table) -> list[_Rule]:
    required = (column.name for column in table.columns if column.required)
    rules = [_Rule(f"{name} is NULL", _NOT_NULL, {"column": name}, (name,)) for name in required]
    for column in table.columns:
        name = column.name
        if column.values:
            failure, allowed = (
                f"{name} is not one of {', '.join(map(str, column.values))}",
                {"value_set": list(column.values)},
            )
            rules.append(_Rule(failure, "ExpectColumnValuesToBeInSet", {"column": name, **allowed}, (name,)))
        if column.between:
            low, high = column.between
            failure = f"{name} is outside {'' if low is None else low}..{'' if high is None else high}"
            arguments = {"column": name, "min_value": low, "max_value": high}
            rules.append(_Rule(failure, "ExpectColumnValuesToBeBetween", arguments, (name,)))
    for smaller, larger in table.ordered:
        pair = {"column_A": larger, "column_B": smaller, "or_equal": True, "ignore_row_if": "either_value_is_missing"}
        expectation = "ExpectColumnPairValuesAToBeGreaterThanB"
        rules.append(_Rule(f"{smaller} exceeds {larger}", expectation, pair, (smaller, larger)))
    if table.key:
        rules.append(_Rule("the key repeats", _NOT_NULL, {"column": _NEW_KEY}, (_NEW_KEY,)))
    return rules


def _failures(table: Table, rules: list[_Rule], frame: pl.DataFrame) -> Iterator[str]:
    if table.key:
        # The column is NULL in a row that repeats the key of the row above.
        differs = (pl.col(name).ne_missing(pl.col(name).shift()) for name in table.key)
        frame = frame.with_columns(pl.when(pl.any_horizontal(pl.row_index() == 0, *differs)).then(0).alias(_NEW_KEY))
    rules = [rule for rule in rules if rule.applies_to(frame)]
    if not rules:
        return
    checked = frame.select(*dict.fromkeys(name for rule in rules for name in rule.columns))
    suite = great_expectations().ExpectationSuite(name=table.name, expectations=[rule.build() for rule in rules])
    # Every rule is about one row, so the distinct rows settle it. A million responses have a handful.
    distinct = checked.lazy().unique().collect(engine="streaming")
    if _batch(distinct).validate(suite, result_format="BOOLEAN_ONLY").success:
        return
    batch = _batch(checked)
    outcomes = [(rule, batch.validate(rule.build(), result_format="SUMMARY")) for rule in rules]
    failed = [(rule, outcome.result) for rule, outcome in outcomes if not outcome.success]
    assert failed, f"{table.name}: the suite failed, but none of its expectations did"
    for rule, result in failed:
        positions = result.get("partial_unexpected_index_list", [])[:_EXAMPLES]
        examples = frame[positions].select(table.key or frame.columns[:3]).rows()
        count = result.get("unexpected_count", "some")
        yield f"{table.name}: {rule.failure} in {count} of its rows, such as {', '.join(map(str, examples))}"


def _batch(frame: pl.DataFrame) -> Any:
    return _batches().get_batch({"dataframe": frame.to_pandas()})
