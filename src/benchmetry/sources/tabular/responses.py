"""Records of per-item results."""

import re
import shlex

import numpy as np
import polars as pl

from benchmetry.sources.tabular.fields import header_key
from benchmetry.sources.tabular.grid import Cells, Floats, Mask
from benchmetry.sources.tabular.item_texts import take_texts
from benchmetry.sources.tabular.metadata import item_details
from benchmetry.sources.tabular.numbers import ERRORED, UNSCORED, VERDICTS, as_flag, is_missing
from benchmetry.sources.tabular.privacy import listed, short_only
from benchmetry.sources.tabular.records import Records, report_repeats
from benchmetry.tables.readings import READ_ITEMS, READ_RESPONSES, READ_RUNS
from benchmetry.tables.schema import Table
from benchmetry.text import counted

_TROUBLED = r"(?i)time.?out|timed.out|error|exception|crash"
_FINE = re.compile(r"(?i)ok|okay|done|complete|completed|finished|scored|no.?errors?|\[\]|\{\}")
_ERROR_HEADERS = ("error", "errors", "err", "errormessage", "errormsg", "errortype", "exception", "errored", "iserror")
_STATUSES = pl.Series(["", "errored", "unscored"])


def _credit(records: Records) -> Floats:
    """Each result between 0 and 1, or NaN if there is none."""
    options, numbers = records.ledger.options, records.numbers("score")
    parsed = numbers.parsed
    # The options may be meant for another file of the same run.
    above_one = (parsed.value > 1).any()
    full_marks = options.max_score or (100 if options.unit == "percent" and above_one else 1)
    if full_marks > 1 and not above_one:
        records.ledger.warnings.append(f"Results are divided by --max-score {full_marks:g}, though none is over 1.")
    credit = np.where(np.isnan(parsed.value) | parsed.percent, parsed.result, parsed.value / full_marks)
    with np.errstate(over="ignore"):
        credit = credit if full_marks == 1 and not parsed.percent.any() else credit.round(15)
    unreadable = (np.isnan(credit) & ~parsed.excused)[numbers.codes]
    records.reject(unreadable, "the result is not a number, nor a word such as true or pass")
    values, outside = credit[numbers.codes], ((credit < 0) | (credit > 1))[numbers.codes] & records.alive
    if outside.sum() > max(1, (records.alive & ~np.isnan(values)).sum() / 20):
        advice = "give full marks with --max-score, or --kind scores if these are whole benchmarks' scores"
        example = records.example("score", outside)
        highest = np.nanmax(values) * full_marks
        choices = [{"max_score": marks} for marks in (5, 10, 100) if marks / 2 < highest <= marks]
        cause = f"many results, such as {example}, are not between 0 and {full_marks:g}"
        raise records.ledger.doubt(f"{cause}; {advice}", choices)
    records.reject(outside, f"the result is not between 0 and {full_marks:g}; --max-score gives full marks")
    return values


def _results(records: Records) -> tuple[Floats, pl.Series | None]:
    credit = _credit(records) if "score" in records else np.full(len(records.lines), np.nan)
    if "successes" in records and "trials" in records:
        successes, tried = records.numbers("successes"), records.numbers("trials")
        records.reject(successes.unreadable | tried.unreadable, "the successes or the trials are not a number")
        possible = (successes.value >= 0) & (successes.value <= tried.value)
        records.reject(~np.isnan(successes.value) & ~possible, "the successes are not between 0 and the trials")
        with np.errstate(all="ignore"):
            credit = np.where(np.isnan(credit), successes.value / tried.value, credit)
    trials = records.amount("trials", whole=True)
    if trials is not None:
        records.skip((trials == 0).fill_null(False).to_numpy(), "no trials")
    return credit, trials


def _status(records: Records, credit: Floats) -> Cells | None:
    """A result that the table calls errored or unscored has no credit, whatever number stands in for it."""
    codes = np.isnan(credit).astype(np.uint32) * 2
    for field in ("score", "status"):
        if field in records:
            cells = records.fields[field]
            codes[cells.containing(UNSCORED)] = 2
            timed_out = cells.containing(f"{_TROUBLED}|fail") & np.isnan(credit)
            codes[cells.containing(ERRORED) | timed_out] = 1
    if "error" in records:
        codes[_names_an_error(records.fields["error"])] = 1
    credit[codes > 0] = np.nan
    _warn_of_errors(records, credit)
    return Cells(codes, _STATUSES) if codes.any() else None


def _names_an_error(cells: Cells) -> Mask:
    """Anything but a blank, a no, or a word for a finished attempt, right or wrong."""
    return ~cells.compact().where(
        lambda text: is_missing(text) or _FINE.fullmatch(text) or text.lower() in VERDICTS or as_flag(text) is False
    )


def _warn_of_errors(records: Records, credit: Floats) -> None:
    """A timeout or an exception beside a 0 may be the model's failure or the harness's."""
    signs = {
        header: _names_an_error(cells)
        for header, cells in records.unused.items()
        if header_key(header) in _ERROR_HEADERS
    }
    if "status" in records:
        status = records.fields["status"]
        signs[records.header("status")] = status.containing(_TROUBLED) & ~status.where(_FINE.fullmatch)
    for header, troubled in signs.items():
        if count := int((troubled & (credit == 0) & records.alive).sum()):
            records.ledger.warnings.append(
                f"Counted as wrong, though {listed([header])} shows an error or a timeout: {counted(count, 'row')}. "
                f"If the model is not to blame, give --column {shlex.quote(f'error={listed([header])}')}."
            )


def _items(records: Records, benchmarks: Cells) -> Cells:
    """The item ids. Ids that restart in each task or subset get its name in front, or they would pass for repeats."""
    items = records.ids("item")
    records.reject(items.blank, "the item is missing")
    for field in ("task", "subset"):
        if (groups := records.label(field)) is not None:
            places = records.frame(benchmark=benchmarks.codes, item=items.codes, group=groups.codes).unique()
            if places.filter(pl.col("group") > 0).select("benchmark", "item").is_duplicated().any():
                header = records.header(field)
                records.ledger.warnings.append(
                    f"Item ids recur under more than one {header}, so each item is named {header}/id. "
                    f"If they are the same items, give --ignore-column {header}."
                )
                items = groups.joined(items, "/")
    return items


def read_responses(records: Records) -> dict[Table, pl.DataFrame]:
    texts, models = take_texts(records, of_results=True), records.model()
    benchmarks, harnesses = records.benchmark(), records.harness()
    items = _items(records, benchmarks)
    if (metrics := records.label("metric")) is not None and not records.ledger.options.metric:
        # Items that are each marked in a way of their own are as many benchmarks.
        marked = records.frame(benchmark=benchmarks.codes, item=items.codes, metric=metrics.codes).unique()
        if marked.n_unique(["benchmark", "metric"]) > marked["benchmark"].n_unique():
            benchmarks = benchmarks if marked.drop("metric").is_duplicated().any() else benchmarks.joined(metrics, " ")
    records.choose_metric(benchmarks)
    credit, trials = _results(records)
    status = _status(records, credit)
    if records.alive.any() and np.isnan(credit[records.alive]).all() and not {"status", "error"} & set(records.fields):
        raise records.ledger.refusal("no row has a result; name the column of results with --column score=HEADER")
    report_repeats(records, [models, benchmarks, harnesses, items])
    run = {"model": models, "benchmark": benchmarks, "harness": harnesses}
    tables = {
        READ_RESPONSES: records.frame(
            **run,
            item=items,
            score=credit,
            trials=trials,
            status=status,
            answer=short_only(answers) if (answers := records.label("answer")) is not None else None,
            **{field: records.amount(field) for field in ("cost", "tokens", "seconds")},
        )
    }
    if details := item_details(records) | texts:
        tables[READ_ITEMS] = records.frame(benchmark=benchmarks, item=items, **details).unique(maintain_order=True)
    if any(field in records for field in ("date", "temperature", "label")):
        about = {"measured_on": records.date("date"), "settings": records.settings(), "label": records.label("label")}
        runs = records.frame(**run, row=records.lines, **about)
        keys = [name for name in run if name in runs.columns]
        latest = pl.col("measured_on").max() if "measured_on" in runs.columns else pl.lit(None, pl.Date)
        shared = [pl.col(name).min() for name in ("row", "settings", "label") if name in runs.columns]
        runs = runs.group_by(keys, maintain_order=True).agg(*shared, measured_on=latest)
        tables[READ_RUNS] = runs.with_columns(file=pl.lit(records.ledger.name))
    return tables
