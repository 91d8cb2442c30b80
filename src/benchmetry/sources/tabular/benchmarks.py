"""Which benchmark each score is on, from the labels down a table and the headers across it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmetry.settings.plans import HELD
from benchmetry.sources.tabular.fields import SPELLINGS, header_key
from benchmetry.sources.tabular.grid import Cells
from benchmetry.sources.tabular.records import Records
from benchmetry.sources.tabular.words import REPEAT, SUMMARY, meaning, metrics_among, plain_name, quantity


@dataclass(frozen=True)
class Named:
    """Each record's key in the plan, its benchmark, and all that is said of it. Keys run `down` the table or across."""

    keys: Cells
    benchmarks: Cells
    headings: list[Cells]
    down: bool

    def said(self, record: int) -> list[str]:
        return [text for each in self.headings if (text := each.text(record))]


def lead_measure(names: list[str]) -> str | None:
    """The metric that stands for a benchmark under its bare name: the only one, or the one headed as the score."""
    if len(names) == 1:
        return names[0]
    by_key = {header_key(name): name for name in reversed(names)}
    return next((by_key[key] for key in SPELLINGS["score"] if key in by_key), None)


def _suffixes(records: Records, subjects: Cells, measures: Cells) -> Cells:
    """Each record's measure, but blank for the one that leads in its benchmark, and for repeats."""
    measures = measures.only(~measures.where(REPEAT.fullmatch))
    held = {name for name, entry in records.ledger.columns.items() if entry.role == HELD}
    by_subject: dict[str, list[str]] = defaultdict(list)
    for subject, name in records.distinct(subjects, measures):
        by_subject[subject] += [name] if name else []
    lead = {
        key: lead_measure([name for name in names if name not in held] or names) for key, names in by_subject.items()
    }
    codes = {text: at for at, text in enumerate(measures.texts)}
    leads = subjects.each(lambda subject: codes[lead.get(subject) or ""], np.uint32)
    return measures.only(leads != measures.codes)


def name_benchmarks(records: Records) -> Named:
    """A name is a subject and, where that has several, a measure: `MMLU`, `tickets F1`. The file is the last resort."""
    options = records.ledger.options
    blank = Cells.filled("", len(records.lines))
    labels = records.benchmark() if "benchmark" in records else blank
    if (parts := records.label("part")) is not None:
        totals = parts.where(lambda name: quantity(name) == SUMMARY)
        records.skip(totals & labels.blank & (not options.benchmark), "total or average")
        # A benchmark that has only one part keeps the name under which others know it.
        counts = pl.DataFrame({"label": labels.codes, "part": parts.codes}).select(
            pl.col("part").n_unique().over("label")
        )
        labels = labels.joined(parts.only(~totals & (labels.blank | (counts["part"].to_numpy() > 1))), " ")
    headers = records.tidy_name("measure") if "measure" in records else blank
    metrics, several = records.label("metric") or blank, len(headers.distinct()) > 1
    # A header such as `F1` says how a benchmark was scored, and not which one.
    metric_names = metrics_among(headers.distinct().to_list())
    generic = headers.where(lambda name: name in metric_names or REPEAT.fullmatch(name))
    generic &= not (several and options.layout == "wide")
    generic |= "benchmark" in records or (not several and "score" in options.columns) or "successes" in options.columns
    subjects = labels.joined(headers.only(~generic), " ")
    may_name = len(metrics.distinct()) > 1 or not options.benchmark
    telling = subjects.blank & metrics.where(lambda name: name and not meaning(name).generic) & may_name
    subjects = subjects.joined(metrics.only(telling), " ")
    records.choose_metric(subjects, several=True)
    measures = headers.only(generic & (metrics.blank | several)).joined(metrics.only(~telling), " ")
    suffixes = _suffixes(records, subjects, measures)
    down = bool({"benchmark", "metric", "part"} & records.fields.keys()) or "column" not in records
    keys = subjects.joined(measures.only(subjects.blank), " ").joined(suffixes.only(~subjects.blank), " ")
    unnamed = subjects.blank | (
        parts is not None and "benchmark" not in records and bool(options.benchmark) and generic
    )
    if "benchmark" not in records and (unnamed & records.alive).any():
        subjects = records.benchmark().only(unnamed).joined(subjects, " ")
    keys = keys.joined(subjects.only(keys.blank), " ")
    spelt = {key.lower(): key for key in sorted(keys.distinct(), reverse=True)}
    keys = keys.compact().rewrite(lambda key: spelt[key.lower()]) if down else records.fields["column"]
    return Named(
        keys, subjects.rewrite(plain_name).joined(suffixes.rewrite(plain_name), " "), [metrics, headers, labels], down
    )
