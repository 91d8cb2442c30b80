"""What every log comes down to: runs, their results, and an account of each row read."""

import hashlib
import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import limits
from benchmetry.sources.ledger import Ledger
from benchmetry.sources.logs.records import number
from benchmetry.sources.reading import Document, Reading
from benchmetry.sources.secrets import redact
from benchmetry.tables.readings import READ_BENCHMARKS, READ_ITEMS, READ_RESPONSES, READ_RUNS, READ_SCORES
from benchmetry.text import counted

WITH_TOOLS = "with tools"
OTHER_METRIC = "another metric than the one read"
MACRO_AVERAGE = "macro average"
SUBTASK = "a subtask's score, which its benchmark's score covers"
SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "seed", "reasoning_effort")


class ItemText(NamedTuple):
    text: str | None = None
    options: str | None = None
    reference: str | None = None


class ItemResult(NamedTuple):
    """One attempt at one item. `score` is on the log's own scale, and None unless it was scored."""

    file: str
    row: int
    item: str
    score: float | None
    errored: bool = False
    answer: str | None = None
    key: str | None = None
    subset: str | None = None
    task: str | None = None
    sample_id: str | None = None
    cost: float | None = None
    tokens: float | None = None
    seconds: float | None = None
    wording: ItemText | None = None

    @property
    def status(self) -> str:
        return "scored" if self.score is not None else "errored" if self.errored else "unscored"


class Headline(NamedTuple):
    """A score as the log gives it. `full_marks` is None on a scale without a top.

    A `signed` metric, such as a correlation, can fall as far below 0 as it can rise above it.
    """

    value: float
    full_marks: float | None = 1
    stderr: float | None = None
    n_items: int | None = None
    higher_is_better: bool | None = None
    signed: bool = False


@dataclass
class Run:
    """`claim` is what the log says that the mean of `results` is, where its headline is such a mean."""

    benchmark: str
    harness: Sequence[str | None]
    headline: Headline | None = None
    claim: float | None = None
    results: Sequence[ItemResult] = ()
    n_planned: int | None = None
    partial: bool = False
    row: int = 1
    label: str | None = None
    measured_on: date | None = None
    origin: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    usage: Mapping[str, float | None] = field(default_factory=dict)
    model: str | None = None


def mean_run(benchmark: str, harness: Sequence[str | None], attempts: Sequence[ItemResult], **facts: Any) -> Run:
    """The run of a tool whose headline is the mean over its attempts, with an error as a failure."""
    judged = [each for each in attempts if each.status != "unscored"]
    if any(each.score is not None for each in judged):
        mean = sum(each.score or 0 for each in judged) / len(judged)
        facts |= {"headline": Headline(mean, n_items=len({each.item for each in judged})), "claim": mean}
    return Run(benchmark, harness, results=attempts, **facts)


class RunLedger(Ledger):
    """Collects one log's runs. Each headline and each attempt counts as a row."""

    def __init__(self, document: Document, options: ReadOptions, model: str | None = None) -> None:
        """`model` is that of every run that names no other."""
        super().__init__(document.name)
        self.options, self._model = options, model
        self._results: list[ItemResult] = []
        self._subjects: list[tuple[str | None, ...]] = []
        self._benchmarks: set[str] = set()
        self._models: set[str] = set()

    def benchmark(self, stated: str | None) -> str:
        """The name for a benchmark that the log names loosely or not at all, so that `--benchmark` overrules it."""
        if not (name := self.options.benchmark or stated):
            raise self.refusal("the log does not name its benchmark; give it with --benchmark")
        return name

    def item_text(self, question: object, choices: object = None, reference: object = None) -> ItemText | None:
        """An item's wording, which is kept only when the user asks for it."""
        if not self.options.item_text:
            return None
        options = [redact(str(each)) for each in choices] if isinstance(choices, list) and len(choices) > 1 else None
        expected = reference[0] if isinstance(reference, list) and reference else reference
        return ItemText(
            redact(question) if isinstance(question, str) and question.strip() else None,
            (options and json.dumps(options, ensure_ascii=False)) or None,
            redact(str(expected)) or None if isinstance(expected, str | int | float) else None,
        )

    def choose_metric(self, available: Iterable[str], default: str, subject: str = "") -> str:
        """The metric that was asked for, or else the default, with a note of the others."""
        available = list(dict.fromkeys(available))
        chosen = self.options.metric if self.options.metric in available else default
        if others := [name for name in available if name != chosen]:
            self.notes.append(f"Read {chosen}{subject and ' for '}{subject}; --metric chooses {', '.join(others)}.")
        return chosen

    def require_metric(self, available: Iterable[str]) -> None:
        available = sorted(set(available))
        if self.options.metric and self.options.metric not in available:
            raise InputError(self.name, f"it has no metric {self.options.metric}; it has {', '.join(available)}")

    def add_run(self, run: Run) -> None:
        harness = ", ".join(dict.fromkeys(filter(None, [self.options.harness, *run.harness])))
        names = {
            "model": self._model_name(run.model or self._model),
            "benchmark": self._checked(run.benchmark, "benchmark"),
            "harness": self._checked(harness, "harness") if harness else None,
        }
        self._benchmarks.add(run.benchmark)
        full_marks = self.options.max_score or 1
        results = self._on_scale(run.results, full_marks)
        shared = names | {"file": self.name, "row": run.row, "measured_on": run.measured_on, **run.usage}
        shared["settings"] = json.dumps(dict(run.settings), sort_keys=True) if run.settings else None
        if run.headline and math.isfinite(run.headline.value):
            self._add_score(run, run.headline, shared, results)
        if results:
            claim = None if run.claim is None else number(_rounded(100 * run.claim / full_marks))
            self.add(READ_RUNS, **shared, label=run.label, headline=claim, n_planned=run.n_planned)
            self._results += results
            self._subjects += [tuple(names.values())] * len(results)
            self._tell_denominators(run.benchmark, results, full_marks)
        if run.partial:
            self.notes.append(f"The run covers only part of {run.benchmark}, so it is marked partial.")

    def close(self, format: str, understood: str) -> Reading:
        """`understood` tells the user which keys gave the model, the benchmark and the score."""
        self.notes.append(understood)
        if self.options.benchmark and self.options.benchmark not in self._benchmarks:
            self.warnings.append("--benchmark was not used, as the log names its benchmark; an alias renames it.")
        if not self._results:
            return self.reading(format)
        results = self._frame()
        items = results.select(name for name in results.columns if name in READ_ITEMS.schema).drop("cost")
        frames = {
            READ_RESPONSES: results.select(name for name in results.columns if name in READ_RESPONSES.schema),
            READ_ITEMS: items.unique(["benchmark", "item"], keep="first", maintain_order=True),
        }
        return self.reading(format, frames, results.height)

    def _frame(self) -> pl.DataFrame:
        results, types = self._results, READ_ITEMS.schema | READ_RESPONSES.schema
        columns = {name: [getattr(each, name) for each in results] for name in (*ItemResult._fields, "status")}
        wordings = [wording or ItemText() for wording in columns.pop("wording")]
        for names, rows in ((("model", "benchmark", "harness"), self._subjects), (ItemText._fields, wordings)):
            columns |= {name: [row[at] for row in rows] for at, name in enumerate(names)}
        frame = pl.DataFrame(
            [pl.Series(name, values, types[name]) for name, values in columns.items() if name in types]
        )
        return frame.with_columns((pl.col("score") / (self.options.max_score or 1)).clip(0, 1))

    def _model_name(self, stated: str | None) -> str:
        stated, asked = redact(stated).strip() if stated and names_a_model(stated) else "", self.options.model
        self._models.add(stated)
        if not (asked or stated):
            raise self.refusal("the log does not name its model; give it with --model")
        if asked and len(self._models) > 1:
            raise self.refusal("it holds several models, which --model would merge; rename them with aliases")
        if asked and stated and asked != stated:
            self.notes.append(f"The model is named {asked}, as asked; the log says {stated}.")
        return self._checked(asked or stated, "model")

    def _checked(self, name: str, what: str) -> str:
        if not name.strip() or len(name) > limits.NAME_LENGTH:
            raise InputError(self.name, f"the {what}'s name is empty or over {limits.NAME_LENGTH} characters")
        return unicodedata.normalize("NFC", name)

    def _on_scale(self, results: Sequence[ItemResult], full_marks: float) -> Sequence[ItemResult]:
        """All of a run's results or none: a 1 on a scale of 1 to 10 is not full credit."""
        if all(0 <= (result.score or 0) <= full_marks for result in results):
            return results
        for result in results:
            reason = f"the run has scores outside 0 to {full_marks:g}; give their full marks with --max-score"
            self.reject(result.row, reason, f"item {result.item}, score {result.score}", result.file)
        return ()

    def _add_score(self, run: Run, headline: Headline, shared: dict[str, Any], results: Sequence[ItemResult]) -> None:
        top = self.options.max_score or headline.full_marks
        # Results off the scale show that a mean below 1 is no proportion.
        is_percent = top is not None and 0 <= headline.value / top <= 1 + 1e-12 and len(results) == len(run.results)
        is_negative = bool(headline.signed and top and -top <= headline.value < 0)
        factor = 100 / top if top and (is_percent or is_negative) else 1
        items = sorted({result.item for result in results})
        is_whole = items and len(items) == headline.n_items
        self.accepted += 1
        self.add(
            READ_SCORES,
            **shared,
            score=_rounded(headline.value * factor) if is_percent or is_negative else headline.value,
            unit="percent" if is_percent else "rating",
            stderr=None if headline.stderr is None or headline.stderr < 0 else number(headline.stderr * factor),
            n_items=headline.n_items,
            item_set=digest(items, 16) if is_whole else None,
            partial=run.partial,
            origin=run.origin,
        )
        if is_negative:
            self.add(READ_BENCHMARKS, benchmark=run.benchmark, scale_min=-100, scale_max=100)
            self.notes.append(f"The score on {run.benchmark} is negative, so its scale runs from -100 to 100.")
        elif not is_percent:
            self.notes.append(f"The score on {run.benchmark} is no proportion, so it is kept as a rating.")
        if headline.higher_is_better is not None:
            self.add(READ_BENCHMARKS, benchmark=run.benchmark, higher_is_better=headline.higher_is_better)

    def _tell_denominators(self, benchmark: str, results: Sequence[ItemResult], full_marks: float) -> None:
        states = Counter(result.status for result in results)
        total = 100 * sum((result.score or 0) / full_marks for result in results)
        if not states["scored"]:
            self.warnings.append(f"None of the {counted(len(results), 'attempt')} on {benchmark} was scored.")
        elif states["scored"] < len(results):
            self.warnings.append(
                f"On {benchmark}, {states['errored']} errored and {states['unscored']} went unscored: "
                f"{total / states['scored']:.1f} over the {states['scored']} scored attempts, "
                f"{total / len(results):.1f} over all {len(results)}."
            )


def names_a_model(name: str) -> bool:
    """False for the word that a tool writes when it was not told the model, as in `openai/unknown`."""
    return name.rpartition("/")[2].strip().casefold() != "unknown"


def digest(value: object, length: int) -> str:
    """Tells texts apart without keeping them."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def with_effort(model: str, settings: Mapping[str, Any]) -> str:
    """The name with its reasoning effort or budget, written as leaderboards write it."""
    budget = number(settings.get("reasoning_tokens"))
    effort = settings.get("reasoning_effort") or settings.get("effort")
    effort = effort or (budget and f"{budget / (1000 if budget % 1024 else 1024):g}K")
    return f"{model}_{effort}" if effort else model


def _rounded(percent: float) -> float:
    """Without the noise of the conversion, so that a headline and its run's claim are equal."""
    return round(percent, 8)
