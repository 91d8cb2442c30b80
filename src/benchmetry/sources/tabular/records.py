"""A table in long form, a record per result, with the means to parse its fields and to set records aside."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from benchmetry.sources import limits
from benchmetry.sources.reading import STEP
from benchmetry.sources.secrets import redact
from benchmetry.sources.tabular.dates import parse_dates
from benchmetry.sources.tabular.fields import TOTAL
from benchmetry.sources.tabular.grid import Cells, Codes, Floats, Integers, Mask, first_rows, n_distinct, row_keys
from benchmetry.sources.tabular.ledger import TableLedger
from benchmetry.sources.tabular.names import bare_names
from benchmetry.sources.tabular.numbers import (
    Marks,
    Numbers,
    as_flag,
    as_step,
    find_marks,
    has_decimal_comma,
    is_missing,
    parse_numbers,
)
from benchmetry.sources.tabular.privacy import as_ids, is_private, listed, quotable, row_texts
from benchmetry.sources.tabular.words import SUMMARY, meaning, quantity
from benchmetry.text import counted, tidy

_AMOUNTS = ("out_of", "tokens", "n_items", "trials", "successes", "cost", "seconds")
_MEASURES = ("score", "stderr", "chance")
is_total = re.compile(rf"(?i)\W*+{TOTAL}\W*+").fullmatch
_SHOTS = re.compile(r"^([0-9]+)(?:\.0)?$")
_AVERAGING = re.compile(r"(m[ai]cro)(?:$|[ _-]?av)")


def _tidy(text: str) -> str:
    usable = len(text) <= limits.NAME_LENGTH and not is_missing(text)
    return redact(tidy(text)) if usable else ""


@dataclass(frozen=True)
class NumericField:
    """A field's numbers, parsed once per distinct text and then given for each record."""

    codes: Codes
    parsed: Numbers

    @cached_property
    def value(self) -> Floats:
        return self.parsed.value[self.codes]

    @property
    def percent(self) -> Mask:
        return self.parsed.percent[self.codes]

    @property
    def unreadable(self) -> Mask:
        return self.parsed.unreadable[self.codes]


class Records:
    """`fields` holds a column of cells per field, and `headers` what the file calls it. `alive` marks the accepted."""

    def __init__(
        self, fields: Mapping[str, Cells], headers: Mapping[str, str], lines: Integers, ledger: TableLedger
    ) -> None:
        self.fields, self.headers, self.lines, self.ledger = dict(fields), dict(headers), lines, ledger
        self.alive = np.ones(len(lines), bool)
        self.unused: dict[str, Cells] = {}
        # The headers among `unused` that a reader found a use for after all.
        self.kept: set[str] = set()

    def __contains__(self, field: str) -> bool:
        return field in self.fields

    def header(self, field: str) -> str:
        return self.headers.get(field) or field

    def skip(self, chosen: Mask, rule: str) -> None:
        self.ledger.skip(rule, (chosen & self.alive).sum())
        self.alive &= ~chosen

    def reject(self, chosen: Mask, reason: str) -> None:
        chosen = chosen & self.alive
        if chosen.any():
            shown = [
                None if is_private(self.header(field)) or field in ("answer", "key", "error") else cells[chosen]
                for field, cells in self.fields.items()
                if field not in ("column", "out_of") and (field != "measure" or len(cells.texts) > 2)
            ]
            self.ledger.reject_rows(self.lines[chosen], reason, row_texts(shown))
            self.alive &= ~chosen

    def example(self, field: str, chosen: Mask) -> str:
        at = int(chosen.argmax())
        return f"{quotable(self.fields[field].text(at))!r} in row {self.lines[at]}"

    def _detail(self, field: str, per_text: pl.Series, expected: str) -> pl.Series:
        """Each record's value. A detail that cannot be read does not cost the row its result."""
        cells = self.fields[field]
        values = cells.gather(per_text)
        unreadable = self.alive & ~cells.only(values.is_null().to_numpy()).compact().where(is_missing)
        if unreadable.any():
            self.ledger.warnings.append(
                f"Left blank in {self.header(field)}, for not being {expected}: "
                f"{counted(int(unreadable.sum()), 'value')}, such as {self.example(field, unreadable)}."
            )
        return values

    def label(self, field: str) -> Cells | None:
        """Text with its spacing tidied, and with the words for `missing` made blank."""
        return self.fields[field].rewrite(_tidy) if field in self else None

    def tidy_name(self, field: str) -> Cells:
        written = self.fields[field]
        self.fields[field] = bare = bare_names(written, in_document=self.ledger.in_document)
        if bare is not written and (changed := sorted(set(bare.distinct()) - set(written.distinct()))):
            self.ledger.notes.append(f"Named without their links or marks: {listed(changed)}.")
        return self.label(field) or bare

    def name(self, field: str, default: str | None = None) -> Cells:
        """A name that every record needs. `default` stands in if the table has no such column."""
        if field not in self:
            if default is None:
                raise self.ledger.refusal(
                    f"no column names the {field}; give --{field} NAME or --column {field}=HEADER"
                )
            return Cells.filled(redact(default.strip()), len(self.lines))
        names, cells = self.tidy_name(field), self.fields[field]
        if field in ("model", "benchmark"):
            self.skip(cells.where(is_total), "total or average")
        spanning = cells.where(lambda text: re.search(r"[,;\t]", text.rpartition("\n")[0]))
        self.reject(spanning, f"the {field} spans lines; is a quote misplaced?")
        too_long = cells.where(lambda text: len(text) > limits.NAME_LENGTH)
        self.reject(too_long, f"the {field} is longer than {limits.NAME_LENGTH} characters")
        self.reject(names.blank, f"the {field} is missing")
        return names

    def model(self) -> Cells:
        """The model, with its variant and its training step. Scripts often save one file per model."""
        ledger = self.ledger
        if "model" not in self and not ledger.options.model:
            ledger.warnings.append(f"The model is called {ledger.default_model}, after the file; --model renames it.")
        models = self.qualified(self.name("model", ledger.options.model or ledger.default_model), "variant")
        if "step" not in self:
            return models
        steps = self.fields["step"].rewrite(lambda text: "" if (step := as_step(text)) is None else str(step))
        self.reject(steps.blank & ~self.fields["step"].where(is_missing), "the step is not a whole number")
        return models.joined(steps, STEP)

    def qualified(self, names: Cells, role: str, separator: str = " ") -> Cells:
        return names if (added := self.label(role)) is None else names.joined(added, separator)

    def benchmark(self) -> Cells:
        stated = self.ledger.options.benchmark
        if "benchmark" in self and stated:
            self.ledger.notes.append("The table names its benchmarks, so --benchmark is not used.")
        elif "benchmark" not in self and not stated:
            named = self.ledger.default_benchmark
            self.ledger.notes.append(
                f"The benchmark is called {named}, after the file; --benchmark gives another name."
            )
        return self.name("benchmark", stated or self.ledger.default_benchmark)

    def harness(self) -> Cells:
        """The harness, with the number of shots and the averaging if the table gives them."""
        harness = Cells.filled(redact(self.ledger.options.harness or ""), len(self.lines))
        if (written := self.label("harness")) is not None:
            harness = written.joined(harness.only(written.blank), "")
        if (shots := self.label("shots")) is not None:
            harness = harness.joined(shots.rewrite(lambda text: _SHOTS.sub(r"\1-shot", text)), ", ")
        if (said := self.label("averaging") or self.label("metric")) is not None:
            how = said.rewrite(lambda text: (found := _AVERAGING.match(text.lower())) and f"{found[1]} average")
            harness = harness.joined(how, ", ")
        return self.qualified(harness, "condition", ", ")

    def settings(self) -> pl.Series | None:
        """Only named settings are copied, so that no other column can carry a secret in."""
        temperature = self.amount("temperature")
        return None if temperature is None else '{"temperature": ' + temperature.cast(pl.String) + "}"

    def choose_metric(self, benchmarks: Cells, *, several: bool = False) -> None:
        """Skip the rows of a metric column that hold no results. Unless `several` may stay, keep one per benchmark."""
        metrics, stated = self.label("metric"), self.ledger.options.metric
        if metrics is None:
            return
        others = metrics.where(lambda name: meaning(name).certain or quantity(name) not in (None, SUMMARY))
        self.skip(others & ~benchmarks.blank & (not stated and not others.all()), "not a score")
        n_metrics = Counter(benchmark for benchmark, _ in self.distinct(benchmarks, metrics.rewrite(str.lower)))
        rivals = benchmarks.where(lambda benchmark: n_metrics[benchmark] > 1)
        names = metrics.distinct().sort().to_list()
        if stated:
            wanted = metrics.where(lambda name: name.lower() == stated.lower())
            if rivals.any() and not wanted.any():
                raise self.ledger.refusal(f"no row has the metric {stated}; it has {listed(names)}")
            self.skip(rivals & ~wanted, "another metric")
        elif rivals.any() and not several:
            cause = f"one benchmark has several metrics ({listed(names)}); choose one with --metric NAME"
            raise self.ledger.doubt(cause, [{"metric": name} for name in names[:4]])

    def ids(self, field: str) -> Cells:
        cells = self.fields[field]
        return as_ids(cells.with_texts(cells.texts.str.normalize("NFC")), self.header(field))

    def numbers(self, field: str) -> NumericField:
        cells, ledger, marks = self.fields[field], self.ledger, Marks()
        # Only a number such as 1.234 or 1,234 is in doubt. The table's measures and amounts settle it together.
        if ledger.options.decimal or cells.texts.str.contains(r"(^|[^0-9.,])[1-9][0-9]{0,2}[.,][0-9]{3}").any():
            texts = pl.concat([self.fields[each].texts for each in (*_MEASURES, *_AMOUNTS) if each in self])
            counts = field in _AMOUNTS
            marks = find_marks(texts, ledger.name, stated=ledger.options.decimal, habit=ledger.habit, counts=counts)
        if field == "score" and (not marks.comma_groups or has_decimal_comma(cells.texts)):
            ledger.notes.append("The decimal mark is a comma.")
        return NumericField(cells.codes, parse_numbers(cells.texts, marks))

    def amount(self, field: str, *, whole: bool = False) -> pl.Series | None:
        """An optional field that is never negative."""
        if field not in self:
            return None
        value = self.numbers(field).parsed.value
        usable = (value >= 0) & ((value == value.round()) & (value < 2**53) if whole else True)
        values = pl.Series(np.where(usable, value, np.nan), nan_to_null=True).cast(pl.Int64 if whole else pl.Float64)
        return self._detail(field, values, "a count" if whole else "a number from 0 up")

    def parsed(self, field: str, parse: Callable[[str], object], expected: str) -> pl.Series | None:
        if field not in self:
            return None
        return self._detail(field, pl.Series([parse(text) for text in self.fields[field].texts]), expected)

    def flag(self, field: str) -> pl.Series | None:
        flags = self.parsed(field, as_flag, "true or false")
        return None if flags is None else flags.cast(pl.Boolean)

    def date(self, field: str) -> pl.Series | None:
        if field not in self:
            return None
        order, place = self.ledger.options.date_order, f"column {self.header(field)}"
        dates = parse_dates(self.fields[field].texts, self.ledger.name, order=order, place=place)
        return self._detail(field, dates, "a date")

    def distinct(self, *columns: Cells) -> list[Any]:
        """The different rows of texts that the accepted records have, in the table's order."""
        alive = [each[self.alive] for each in columns]
        rows = first_rows([each.codes for each in alive])
        return list(zip(*(each[rows].to_list() for each in alive), strict=True))

    def frame(self, **columns: Cells | pl.Series | Floats | Integers | Codes | None) -> pl.DataFrame:
        """The accepted records' rows. A column that is None or all blank is left out."""
        series = {
            name: column.series() if isinstance(column, Cells) else pl.Series(column, nan_to_null=True)
            for name, column in columns.items()
            if column is not None and not (isinstance(column, Cells) and name == "harness" and column.blank.all())
        }
        frame = pl.DataFrame(series)
        return frame if self.alive.all() else frame.filter(self.alive)


def report_repeats(records: Records, keys: Sequence[Cells]) -> None:
    combined = row_keys([cells.codes for cells in keys])
    combined = combined if records.alive.all() else combined[records.alive]
    if not (repeats := len(combined) - n_distinct([combined])):
        return
    differing = [
        header
        for header, cells in records.unused.items()
        if not (meaning(header).has("repeat") or is_private(header) or header.startswith("#"))
        and n_distinct([combined, cells.codes[records.alive]]) > len(combined) - repeats
    ]
    what = "result on the item" if "item" in records else "score"
    message = f"Read as repeats of an earlier {what}: {counted(repeats, 'row')}."
    if differing:
        option = shlex.quote(f"harness={listed(differing[:1])}")
        advice = f"They differ in another column; if it tells runs or items apart, map it, as in --column {option}."
        records.ledger.warnings.append(f"{message} {advice}")
    else:
        records.ledger.notes.append(message)
