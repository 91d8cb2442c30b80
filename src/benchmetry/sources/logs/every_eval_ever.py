"""Every Eval Ever, schemas 0.1 to 0.3: a record of one model's scores, with its samples file if that is beside it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from string import ascii_uppercase
from typing import Any

from pydantic import Field

from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.loaders import load_json, parse_json
from benchmetry.sources.logs import helm, metrics
from benchmetry.sources.logs.records import (
    Count,
    Day,
    Id,
    LogRecord,
    Number,
    existing,
    folded,
    load,
    named,
    number,
    opening_keys,
    parse_each,
    parse_lines,
    short_answer,
    try_parse,
    with_selection,
)
from benchmetry.sources.logs.runs import (
    OTHER_METRIC,
    SAMPLING,
    SUBTASK,
    WITH_TOOLS,
    Headline,
    ItemResult,
    Run,
    RunLedger,
)
from benchmetry.sources.reading import Document, Reading

NAME = "Every Eval Ever"

_SCHEMAS = ("0.1", "0.2", "0.3")
_OVERALL = re.compile(r"(?:^|\s*[(/.:-]\s*|\s+)(overall|average)\)?$|\.overall\.\w+$|^(score|total)$", re.I)
_FULL_MARKS = {"proportion": 1, "fraction": 1, "percent": 100, "percentage": 100}

_NO_SCORE_KINDS = {"rank", "cost", "latency", "throughput", "length", "difference", "count", "tokens", "duration"}
_NO_SCORE_UNITS = {"position", "rank", "usd", "ms", "milliseconds", "seconds", "tokens", "tokenspersecond"}


class _Data(LogRecord):
    dataset_name: str = ""
    samples_number: Count | None = None
    sample_ids: list[Any] = Field(default_factory=list)
    additional_details: Any = None

    def detail(self, key: str) -> str:
        """Converters write whatever the schema has no field for as text."""
        value = self.additional_details.get(key) if isinstance(self.additional_details, dict) else None
        return "" if value is None else value if isinstance(value, str) else json.dumps(value)

    @property
    def name(self) -> str:
        """With a HELM scenario's arguments, as the HELM reader spells it."""
        try:
            arguments = parse_json(self.detail("scenario_args"), self.dataset_name)
        except InputError:
            return self.dataset_name
        return with_selection(self.dataset_name, named(arguments, arguments) if isinstance(arguments, dict) else {})

    @property
    def n_run(self) -> int:
        return len(set(map(str, self.sample_ids)) or set(filter(None, self.detail("sample_ids").split(","))))

    @property
    def n_planned(self) -> int | None:
        stated = self.detail("samples_number")
        return self.samples_number or (int(stated) if re.fullmatch(r"[0-9]{1,12}", stated) else None)


class _MetricConfig(LogRecord):
    evaluation_description: str = ""
    metric_id: str = ""
    metric_kind: str = ""
    metric_unit: str = ""
    lower_is_better: bool = False
    min_score: Number = None
    max_score: Number = None
    llm_scoring: dict[str, Any] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.metric_id or self.evaluation_description

    @property
    def is_score(self) -> bool:
        return folded(self.metric_kind) not in _NO_SCORE_KINDS and folded(self.metric_unit) not in _NO_SCORE_UNITS


class _Uncertainty(LogRecord):
    standard_error: dict[str, Any] = Field(default_factory=dict)
    num_samples: Count | None = None


class _ScoreDetails(LogRecord):
    score: Number = None
    uncertainty: _Uncertainty = Field(default_factory=_Uncertainty)


class _Generation(LogRecord):
    generation_args: dict[str, Any] = Field(default_factory=dict)
    additional_details: Any = None


class _Entry(LogRecord):
    evaluation_name: Id
    evaluation_result_id: str | None = None
    evaluation_timestamp: Day = None
    source_data: _Data = Field(default_factory=_Data)
    metric_config: _MetricConfig = Field(default_factory=_MetricConfig)
    score_details: _ScoreDetails
    generation_config: _Generation = Field(default_factory=_Generation)


class _Source(LogRecord):
    source_name: str | None = None
    source_type: str = "documentation"


class _Model(LogRecord):
    id: str | None = None
    name: str | None = None


class _Evaluation(LogRecord):
    schema_version: str
    evaluation_id: str = ""
    evaluation_timestamp: Day = None
    source_metadata: _Source = Field(default_factory=_Source)
    model_info: _Model
    evaluation_results: list[Any]
    detailed_evaluation_results: Any = None

    @property
    def is_run(self) -> bool:
        """Converted from a harness's log, rather than copied from a leaderboard."""
        return self.source_metadata.source_type == "evaluation_run"


class _InstanceLine(LogRecord):
    sample_id: Id
    evaluation_name: str = ""
    evaluation_result_id: str | None = None
    evaluation: _ScoreDetails
    input: dict[str, Any] = Field(default_factory=dict)
    answer_attribution: list[dict[str, Any]] = Field(default_factory=list)
    token_usage: dict[str, Any] = Field(default_factory=dict)
    performance: dict[str, Any] = Field(default_factory=dict)
    error: Any = None


def claims(document: Document) -> bool:
    keys = opening_keys(document)
    return "evaluation_id" in keys and ("schema_version" in keys or "evaluation_results" in keys)


def companions(path: Path) -> list[Path]:
    stem = path.name.removesuffix(".gz")
    if not stem.endswith(".json"):
        return []
    names = [f"{stem[:-5]}_samples.jsonl", f"{stem}l"]
    try:
        stated = load_json(Document(path.name, path))["detailed_evaluation_results"]["file_path"]
        # Only the name counts: a record must not point the reader at another folder.
        names.insert(0, PurePosixPath(stated.replace("\\", "/")).name)
        return existing(path.parent / name for name in names if name.endswith(".jsonl"))[:1]
    except (InputError, LookupError, TypeError, AttributeError, OSError):
        return existing(path.parent / name for name in names[-2:])[:1]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main = documents[0]
    if "sample_id" in opening_keys(main):
        raise InputError(main.name, "Every Eval Ever samples are read with their record; give the .json file beside it")
    log = load(_Evaluation, main)
    ledger = RunLedger(main, options, log.model_info.id or log.model_info.name)
    if log.schema_version[:3] not in _SCHEMAS:
        ledger.warnings.append(f"Schema {log.schema_version[:20]} is read as if it were {_SCHEMAS[-1]}.")
    entries = dict(parse_each(_Entry, log.evaluation_results, ledger))
    ledger.require_metric(entry.metric_config.name for entry in entries.values())
    benchmarks = _benchmarks(ledger, log, entries)
    results = _results(ledger, documents[1], entries, benchmarks) if len(documents) > 1 else {}
    if log.detailed_evaluation_results and len(documents) == 1:
        ledger.notes.append("Its samples file is not beside it, so only its scores were read.")
    for row, benchmark in benchmarks.items():
        ledger.add_run(_run(ledger, log, entries[row], row, benchmark, results.get(row, [])))
    return ledger.close(NAME, "The model is model_info.id; each of evaluation_results gives a benchmark and its score.")


def _precedence(log: _Evaluation, entry: _Entry) -> tuple[int, bool]:
    """A converted HELM run lists every metric on every split and perturbation: the main one on `test` comes first."""
    if not (log.is_run and folded(log.source_metadata.source_name or "") == "helm"):
        return 0, False
    metric, *qualifiers = (entry.evaluation_result_id or entry.metric_config.name).split(":")
    order = [*map(folded, helm.leading_metrics(entry.source_data.name)), folded(metric)]
    return order.index(folded(metric)) + len(order) * (len(qualifiers) > 1), qualifiers[:1] != ["test"]


def _benchmarks(ledger: RunLedger, log: _Evaluation, entries: dict[int, _Entry]) -> dict[int, str]:
    """The benchmark of each entry to read: one metric for each name, and no subtasks beside their overall score."""
    by_name: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    scores = {row: entry for row, entry in entries.items() if entry.metric_config.is_score}
    for row, entry in sorted(scores.items(), key=lambda each: _precedence(log, each[1])):
        if not metrics.is_spread(entry.metric_config.name):
            by_name[entry.source_data.name, entry.evaluation_name].setdefault(entry.metric_config.name, row)
    ledger.skip("a rank, cost, time or length, which is no score", len(entries) - len(scores))
    ledger.skip(OTHER_METRIC, len(scores) - len(by_name))

    def is_overall(dataset: str, name: str) -> bool:
        return not log.is_run and bool(_OVERALL.search(name) or folded(name) == folded(dataset))

    covered = {dataset for dataset, name in by_name if is_overall(dataset, name)}
    sizes = Counter(dataset for dataset, _ in by_name)
    benchmarks = {}
    for (dataset, name), rows in by_name.items():
        if dataset and dataset in covered and not is_overall(dataset, name):
            ledger.skip(SUBTASK)
            continue
        row = rows[ledger.choose_metric(rows, next(iter(rows)), name)]
        collection = dataset or log.evaluation_id.partition("/")[0]
        shares_dataset = dataset and sizes[dataset] > 1
        if log.is_run:
            # A converter puts the scorer or filter in the entry's name.
            benchmarks[row] = dataset or name
        elif shares_dataset and dataset not in covered and folded(dataset) not in folded(name):
            benchmarks[row] = f"{dataset}: {name}"
        else:
            benchmarks[row] = _OVERALL.sub("", name) or collection or name
    return benchmarks


def _results(
    ledger: RunLedger, document: Document, entries: dict[int, _Entry], benchmarks: dict[int, str]
) -> dict[int, list[ItemResult]]:
    by_id = {entry.evaluation_result_id: row for row, entry in entries.items() if entry.evaluation_result_id}
    by_name = {entry.evaluation_name: row for row, entry in reversed(entries.items())}
    only = next(iter(benchmarks)) if len(benchmarks) == 1 else None
    results: dict[int, list[ItemResult]] = defaultdict(list)
    for row, sample in parse_lines(_InstanceLine, document, ledger):
        owner = by_id.get(sample.evaluation_result_id or "") or by_name.get(sample.evaluation_name) or only
        if owner is None:
            ledger.reject(row, "it belongs to none of the record's results", sample.sample_id, file=document.name)
        elif owner not in benchmarks:
            ledger.skip("a sample of a subtask or metric that is not read")
        else:
            answers = [each.get("extracted_value") for each in sample.answer_attribution if each.get("is_terminal")]
            milliseconds = number(sample.performance.get("latency_ms"))
            answer, choices = short_answer(answers[-1:]), sample.input.get("choices")
            reference = sample.input.get("reference")
            # `is_correct` is not used: one converter sets it for any score above 0.
            result = ItemResult(
                document.name,
                row,
                sample.sample_id,
                None if sample.error and not sample.evaluation.score else sample.evaluation.score,
                errored=bool(sample.error),
                answer=answer,
                key=_key(answer, choices, reference),
                wording=ledger.item_text(sample.input.get("raw"), choices, reference),
                tokens=number(sample.token_usage.get("total_tokens")),
                seconds=milliseconds and milliseconds / 1000,
            )
            results[owner].append(result)
    return results


def _key(answer: str | None, choices: object, reference: object) -> str | None:
    """In the answer's terms: the letter of the reference among the choices, unless the answer is a choice's text."""
    expected = reference[0] if isinstance(reference, list) and len(reference) == 1 else reference
    if isinstance(choices, list) and expected in choices[:26] and answer not in choices:
        return ascii_uppercase[choices.index(expected)]
    return short_answer(reference)


def _headline(ledger: RunLedger, log: _Evaluation, entry: _Entry, row: int) -> Headline | None:
    """Converters write bounds of 0 to 1 and "higher is better" by default, so a run's metric name overrules them."""
    config, details = entry.metric_config, entry.score_details
    if details.score is None or (details.score == -1 and config.min_score == 0):
        ledger.reject(row, "the score is missing or not a number", entry.evaluation_name)
        return None
    bounded = config.min_score == 0 and config.max_score in (1, 100) and metrics.is_proportion(config.name)
    full_marks = _FULL_MARKS.get(config.metric_unit.lower(), config.max_score if bounded else None)
    lower = config.lower_is_better or (log.is_run and metrics.higher_is_better(config.name) is False)
    stderr = number(details.uncertainty.standard_error.get("value"))
    n_items = entry.source_data.n_run or details.uncertainty.num_samples or None
    return Headline(details.score, full_marks, stderr, n_items, False if lower else None)


def _run(
    ledger: RunLedger, log: _Evaluation, entry: _Entry, row: int, benchmark: str, results: Sequence[ItemResult]
) -> Run:
    headline = _headline(ledger, log, entry, row)
    arguments, details = entry.generation_config.generation_args, entry.generation_config.additional_details
    shots = named(details, ["num_fewshot"]) if isinstance(details, dict) else {}
    agent = arguments.get("agentic_eval_config")
    n_planned, n_items = entry.source_data.n_planned, headline and headline.n_items
    limit = entry.source_data.detail("limit") or (details.get("limit") if isinstance(details, dict) else None)
    harness = [
        log.source_metadata.source_name,
        *(f"{count}-shot" for count in shots.values()),
        WITH_TOOLS if isinstance(agent, dict) and agent.get("available_tools") else None,
        *(
            [entry.evaluation_name.removeprefix(entry.source_data.dataset_name or benchmark).strip("/ ")]
            if log.is_run
            else []
        ),
        *(named({"metric": entry.metric_config.name}, ["metric"]).values() if log.is_run else []),
        *(f"judge {judge}" for judge in _judges(entry.metric_config)),
    ]
    return Run(
        benchmark,
        harness,
        headline,
        headline.value / headline.full_marks if headline and headline.full_marks else None,
        results,
        n_planned=n_planned,
        partial=n_items < n_planned if n_items and n_planned else bool(number(limit)),
        row=row,
        measured_on=entry.evaluation_timestamp or log.evaluation_timestamp,
        origin=log.source_metadata.source_name or "Every Eval Ever",
        settings=named(arguments, (*SAMPLING, "reasoning")),
    )


class _Judge(LogRecord):
    model_info: _Model


def _judges(metric: _MetricConfig) -> list[str]:
    listed = metric.llm_scoring.get("judges")
    judges = [try_parse(_Judge, judge) for judge in listed] if isinstance(listed, list) else []
    return [judge.model_info.id for judge in judges if isinstance(judge, _Judge) and judge.model_info.id]
