"""Records of headline scores: the verdicts on their rows, their values, and which are held."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from benchmetry.settings.plans import HELD, IGNORED, SCORE, Entry
from benchmetry.sources.tabular import evidence
from benchmetry.sources.tabular.benchmarks import Named, name_benchmarks
from benchmetry.sources.tabular.fields import FIELDS, USAGE
from benchmetry.sources.tabular.grid import Cells, Floats, Integers, first_rows
from benchmetry.sources.tabular.metadata import model_details
from benchmetry.sources.tabular.privacy import listed
from benchmetry.sources.tabular.records import NumericField, Records, report_repeats
from benchmetry.sources.tabular.series import MOST_ROWS, measure
from benchmetry.sources.tabular.units import Scales, settle_units
from benchmetry.sources.tabular.words import SUMMARY, arrow, direction, meaning, says_lower_is_better
from benchmetry.tables.readings import READ_BENCHMARKS, READ_HELD, READ_MODELS, READ_SCORES
from benchmetry.tables.schema import Table

_MOST_COMPARED = 500
_MEASURERS = {
    **dict.fromkeys(["maker", "self", "selfreported", "vendor", "developer"], "maker"),
    **dict.fromkeys(["independent", "thirdparty"], "independent"),
}


def _measurer(text: str) -> str | None:
    return _MEASURERS.get(re.sub(r"[\W_]", "", text.lower()))


def _first_seen(cells: Cells, most: int) -> tuple[list[str], Integers]:
    """The first names in the table's order, and each cell's place among them, or -1."""
    first = cells[first_rows([cells.codes])[:most]]
    places = np.full(len(cells.texts), -1)
    places[first.codes] = np.arange(len(first))
    return first.to_list(), places[cells.codes]


def _pivot(records: Records, down: Cells, across: Cells) -> tuple[list[str], list[str], Cells]:
    """The first names down and across, and their scores."""
    scores = records.fields["score"][records.alive]
    runs, rows = _first_seen(down[records.alive], MOST_ROWS)
    names, columns = _first_seen(across[records.alive], _MOST_COMPARED)
    codes = np.zeros((len(runs) + 1, len(names) + 1), np.uint32)
    codes[rows, columns] = scores.codes
    return runs, names, Cells(codes[:-1, :-1], scores.texts)


def _skip_other_models(records: Records, models: Cells, named: Named) -> None:
    _, names, cells = _pivot(records, named.keys, models)
    planned = {name for name, entry in records.ledger.given.rows.items() if entry.role == "model"}
    found = evidence.other_than_models(measure(names, cells, records.ledger)) if len(names) > 1 else []
    if others := [name for name in found if name not in planned]:
        records.skip(models.where(others.__contains__), "a statistic or difference of other models")
        advice = 'To keep one, give it `role = "model"` under [tables.rows] in the plan'
        records.ledger.warnings.append(f"Left out as statistics or differences: {listed(others)}. {advice}.")


def _judge_rows(records: Records, models: Cells, named: Named) -> None:
    """Give the verdicts on the benchmarks that are named down the table."""
    ledger = records.ledger
    runs, names, cells = _pivot(records, models, named.keys)
    verdicts = evidence.stated(named.keys.distinct().to_list(), ledger.given.rows, ledger)
    metrics = dict(reversed(records.distinct(named.keys, named.headings[0])))
    headers = [name if metrics.get(name, "") in name else f"{name} {metrics[name]}" for name in names]
    table = evidence.Evidence(measure(names, cells, ledger, headers), verdicts, runs, declared=ledger.scale_declared)
    at_its_word = "measure" in records and (
        {"benchmark", "part"} & records.fields.keys() or len(records.fields["measure"].distinct()) > 1
    )
    found = evidence.judge(table, named=bool(at_its_word)) if names else {}
    # Where nothing shows which way is up, the table's word stands.
    unsure = [name for name, entry in found.items() if entry.role == HELD and not entry.better]
    if at_its_word and (unsure := [name for name in unsure if name not in ledger.given.rows]):
        ledger.warnings.append(f"Nothing shows which way is better: {listed(unsure)}. Say in the plan if it is lower.")
        found = {name: entry for name, entry in found.items() if name not in unsure}
    ledger.rows |= found
    ledger.context += [name for name in names if meaning(name).quantity == SUMMARY and not at_its_word]
    ignored = [name for name, entry in ledger.rows.items() if entry.role == IGNORED]
    records.skip(named.keys.where(ignored.__contains__), "not a score")
    if ignored and not records.alive.any():
        raise ledger.no_scores(ledger.rows)


def _groups(records: Records, keys: Cells) -> dict[str, Integers]:
    rows = np.flatnonzero(records.alive)
    rows = rows[np.argsort(keys.codes[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(keys.codes[rows])) + 1) if len(rows) else []
    return {keys.text(each[0]): each for each in sorted(groups, key=lambda each: each[0])}


def _directions(
    records: Records, named: Named, groups: Mapping[str, Integers], entries: dict[str, Entry]
) -> pl.DataFrame:
    """Write them into the entries too. Without an arrow or the user's word, a direction is only `inferred`."""
    said = {key: named.said(rows[0]) for key, rows in groups.items()}
    ways = {key: next(filter(None, map(direction, texts)), None) for key, texts in said.items()}
    by_caption = not any(ways.values()) and says_lower_is_better(" ".join(records.ledger.context)[:5000])
    found = []
    for key, rows in groups.items():
        entry = entries[key] = entries[key].but(
            better=entries[key].better or ways[key] or ("lower" if by_caption else None)
        )
        if entry.better and entry.role == SCORE:
            inferred = not (entry.confirmed or any(map(arrow, said[key])))
            found.append((named.benchmarks.text(rows[0]), entry.better == "higher", inferred))
    if lower := [name for name, higher, inferred in found if inferred and not higher]:
        advice = "a table of benchmarks that says otherwise comes first"
        records.ledger.warnings.append(f"Lower is better, going by the table: {listed(lower)}; {advice}.")
    return pl.DataFrame(found, ["benchmark", "higher_is_better", "inferred"], orient="row")


def _values(records: Records, numbers: NumericField, scales: Scales) -> dict[str, Any]:
    def scaled(values: Floats) -> Floats:
        # Rounding removes the noise that multiplying adds: 0.205 x 100 is 20.5.
        with np.errstate(all="ignore"):
            return np.where(scales.factor == 1, values, (values * scales.factor).round(12))

    score, stderr = scaled(numbers.value), scaled(numbers.parsed.error[numbers.codes])
    records.reject(~np.isfinite(scales.factor), "its full marks are missing, or are not a number above 0")
    outside = ~scales.rating & ((score < 0) | (score > 100))
    records.reject(outside, "the score is outside its benchmark's range; --unit-of NAME=rating allows any")
    if (given := records.amount("stderr")) is not None:
        signed = records.fields["stderr"].containing("%")
        stderr = np.where(given.is_null(), stderr, np.where(signed, given.to_numpy(), scaled(given.to_numpy())))
    elif not np.isnan(stderr).all():
        records.ledger.notes.append("The number after ± is read as a standard error.")
    stderr[np.isinf(stderr)] = np.nan
    unit = Cells.of(["percent", "rating"])[scales.rating.astype(int)]
    return {"score": score, "unit": unit, "unit_inferred": pl.Series(scales.inferred), "stderr": stderr}


def _restated(records: Records, models: Cells, named: Named, score: Floats) -> dict[str, str]:
    """The keys whose scores an earlier table gave under another name, and that name. Round scores tie by chance."""
    if not records.ledger.earlier:
        return {}
    before = pl.concat(each.rows(READ_SCORES) for each in records.ledger.earlier[-_MOST_COMPARED:])
    pairs = records.frame(key=named.keys, name=named.benchmarks, model=models, own=score).join(before, on="model")
    same = (pl.col("own") - pl.col("score")).abs() < 0.051
    telling = pl.col("own").filter(pl.col("own") % 5 != 0).n_unique()
    found = pairs.group_by("key", "name", "benchmark", maintain_order=True).agg(copy=same.all() & (telling > 1))
    return dict(found.filter("copy", ~pl.col("name").is_in(before["benchmark"].implode()))["key", "benchmark"].rows())


def _readable(records: Records) -> NumericField:
    if {"tier", "method"} <= records.unused.keys():
        # This is an export of `completed_scores`, and an estimate must never come back as a measurement.
        records.skip(records.unused["tier"].containing("^(high|medium|low)$"), "an estimate")
    if "unit" in records:
        records.skip(records.fields["unit"].containing(r"(?i)^(ms|[gm]i?b|tokens|.*/s(ec)?)$"), "not a score")
    numbers = records.numbers("score")
    records.reject(numbers.unreadable, "the score is not a number")
    records.reject(np.abs(numbers.value) > 1e100, "the score is too large to compute with")
    return numbers


def read_scores(records: Records) -> dict[Table, pl.DataFrame]:
    ledger, models, harnesses = records.ledger, records.model(), records.harness()
    named = name_benchmarks(records)
    _skip_other_models(records, models, named)
    if named.down:
        _judge_rows(records, models, named)
    numbers = _readable(records)
    groups, entries = _groups(records, named.keys), ledger.rows if named.down else ledger.columns
    # The benchmarks under a held column wait for that column, and get no entries of their own.
    columns = {
        key: ledger.columns[records.fields["column"].text(rows[0])]
        for key, rows in groups.items()
        if named.down and "column" in records
    }
    waiting = {key: column for key, column in columns.items() if column.role == HELD}
    for key in groups.keys() - entries.keys():
        entries[key] = Entry(role=SCORE, grounds="the table names it as a benchmark")
    entries |= waiting | {
        key: entries[key].but(better=each.better) for key, each in columns.items() if each.better and key not in waiting
    }
    vouched = [key for key in groups if entries[key].role == SCORE]
    values = _values(records, numbers, settle_units(records, named, groups, numbers, entries))
    directions = _directions(records, named, groups, entries)
    # Where only the unit is in doubt, the likeliest answer is to count it.
    entries |= {
        key: entries[key].but(better=entries[key].better or "higher") for key in vouched if entries[key].role == HELD
    }
    for key, name in _restated(records, models, named, values["score"]).items():
        if entries[key].role == SCORE and key not in ledger.given.columns | ledger.given.rows:
            entries[key] = entries[key].but(role=HELD, grounds=f"it repeats {listed([name])} of an earlier table")
    held = {key: entries[key].grounds for key in groups if entries[key].role == HELD}
    if named.down:
        ledger.rows = {key: entries[key] for key in [*groups, *entries] if key not in waiting}
    report_repeats(records, [models, named.benchmarks, harnesses])
    rows = records.frame(
        row=records.lines,
        model=models,
        benchmark=named.benchmarks,
        harness=harnesses,
        **values,
        n_items=records.amount("n_items", whole=True),
        item_set=records.label("item_set"),
        partial=records.flag("partial"),
        measured_on=records.date("date"),
        measured_by=records.parsed("measured_by", _measurer, "maker or independent"),
        origin=records.label("origin"),
        settings=records.settings(),
        **{field: records.amount(field) for field in USAGE},
        note=named.keys.rewrite(held.get) if held else None,
        file=Cells.filled(ledger.name, len(records.lines)),
    )
    tables = {READ_SCORES: rows, READ_BENCHMARKS: directions}
    if held:
        tables |= {READ_SCORES: rows.filter(pl.col("note").is_null()).drop("note"), READ_HELD: rows.drop_nulls("note")}
    if any(field in records for field in FIELDS["models"] if field != "model"):
        tables[READ_MODELS] = records.frame(model=models, **model_details(records)).unique(maintain_order=True)
    return {table: frame for table, frame in tables.items() if len(frame)}
