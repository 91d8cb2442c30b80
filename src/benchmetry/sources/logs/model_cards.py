"""Hugging Face model cards: a `model-index` in YAML, JSON or a README's front matter, and `.eval_results/*.yaml`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import limits
from benchmetry.sources.decoding import head, read_text
from benchmetry.sources.loaders import load_json, parse_yaml
from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.records import Day, Id, LogRecord, given_path, has_keys, named, number, parse, parse_each
from benchmetry.sources.logs.runs import OTHER_METRIC, Headline, Run, RunLedger
from benchmetry.sources.reading import Document, Reading
from benchmetry.sources.secrets import redact
from benchmetry.sources.tabular import reader as tabular

NAME = "Hugging Face model card"
EVAL_RESULTS = ".eval_results"

_FRONT_MATTER = re.compile(r"\s*---[ \t\r]*\n(.*?)(?:\n---|\Z)", re.S)
_INDEX = re.compile(r"^model[-_]index:", re.M)
_METRICS = re.compile(r"^[ -]+metrics:", re.M)
_ENTRY = re.compile(r"^[ -] +dataset:[ \t\r]*(?:#.*)?\n +id:.*\n +task_id:", re.M)
_SHOTS = re.compile(r" ?\((\d+)[- ]shots?\)", re.I)
# MTEB's cards list every metric of a task in alphabetical order.
_MAIN_METRICS = ("main_score", "ndcg_at_10", "cos_sim_spearman", "cos_sim_ap")
_RATE = re.compile(
    r"acc|f1|match|^em$|pass|precision|recall|rouge|rate|resolved|mc\d|ndcg|map|mrr|auc|_at_|measure", re.I
)
_NO_SCORE = re.compile(r"runtime|latency|throughput|per.second|gen.len|^epoch$|^step$", re.I)
_MODEL_FILES = (
    "*config.json",
    "tokenizer*.json",
    "*_map.json",
    "*.index.json",
    "vocab.*",
    "merges.txt",
    "added_tokens.json",
)


class _Claimed(NamedTuple):
    row: int
    model: str | None
    benchmark: str
    harness: list[str | None]
    metric: str
    value: float
    origin: str | None
    measured_on: date | None = None


class _Provenance(LogRecord):
    name: str | None = None
    url: str = ""


class _CardDataset(LogRecord):
    name: str | None = None
    type: str | None = None
    id: str | None = None
    task_id: str | None = None
    config: str | None = None
    split: str | None = None
    args: Any = None


class _CardMetric(LogRecord):
    type: str = ""
    name: str = ""
    value: Any = None


class _CardResult(LogRecord):
    dataset: _CardDataset
    metrics: list[_CardMetric] = Field(default_factory=list)
    value: Any = None
    date: Day = None
    notes: str | None = None
    source: _Provenance = Field(default_factory=_Provenance)


class _Indexed(LogRecord):
    name: Id | None = None
    results: list[Any] = Field(default_factory=list)


class _Card(LogRecord):
    index: list[_Indexed]


def _metadata(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    front = _FRONT_MATTER.match(text)
    return front[1] if front else text


def claims(document: Document) -> bool:
    """A card whose index has no metrics, as a trainer writes it, may still have a table."""
    text = head(document)
    is_readme = document.name.lower().endswith((".md", ".markdown"))
    text = "" if is_readme and not _FRONT_MATTER.match(text) else _metadata(text)
    is_index = bool(_INDEX.search(text) and _METRICS.search(text)) or has_keys(document, "model-index.results.metrics")
    return is_index or bool(_ENTRY.search(text)) or given_path(document).parent.name == EVAL_RESULTS


def by_products(path: Path) -> list[Path]:
    repository = path.parent.parent if path.parent.name == EVAL_RESULTS else path.parent
    return [file for pattern in _MODEL_FILES for file in repository.glob(pattern)]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main = documents[0]
    if options.sheet:
        return tabular.read(documents, options)
    is_json = has_keys(main, "model-index")
    content = load_json(main) if is_json else parse_yaml(_metadata(read_text(main, limit=limits.YAML_BYTES)), main.name)
    ledger = RunLedger(main, options, _model_of_repository(main))
    if isinstance(content, dict):
        card = parse(_Card, {"index": content.get("model-index", content.get("model_index"))}, main.name)
        claimed = list(_indexed(ledger, card))
        understood = (
            "The model is model-index's name, and each result's dataset a benchmark. --sheet reads a table instead."
        )
    else:
        claimed = list(_listed(ledger, content if isinstance(content, list) else []))
        understood = "The model is named by its folder, and each entry's dataset and task_id are a benchmark."
    rates = [each for each in claimed if metrics.is_proportion(each.metric) and 1 < each.value <= 100]
    in_percent = {each.origin for each in rates}
    for each in claimed:
        _add(ledger, each, in_percent)
    return ledger.close(NAME, understood)


def _model_of_repository(document: Document) -> str | None:
    """The folder above `.eval_results`, or `models--ORG--NAME` in the Hub's cache."""
    folders = given_path(document).parts[:-1]
    if cached := [name for name in folders if name.startswith("models--")]:
        return cached[-1].removeprefix("models--").replace("--", "/")
    return folders[-2].strip("./").replace("__", "/") if len(folders) > 1 and folders[-1] == EVAL_RESULTS else None


def _value(stated: object) -> float | None:
    return None if isinstance(stated, bool) else number(stated.removesuffix("%") if isinstance(stated, str) else stated)


def _listed(ledger: RunLedger, entries: Sequence[object]) -> Iterator[_Claimed]:
    for row, entry in parse_each(_CardResult, entries, ledger):
        dataset, task, value = (entry.dataset.id or "").rpartition("/")[2], entry.dataset.task_id, _value(entry.value)
        if not dataset or value is None:
            ledger.reject(row, "it has no dataset id, or its value is not a number")
            continue
        is_whole = not task or task.casefold() in ("default", dataset.casefold())
        benchmark = dataset if is_whole else f"{dataset}: {task}"
        harness = list(named({"notes": entry.notes}, ["notes"]).values())
        yield _Claimed(row, None, redact(benchmark), harness, "", value, entry.source.name, entry.date)


def _indexed(ledger: RunLedger, card: _Card) -> Iterator[_Claimed]:
    models = [model.name for model in card.index for _ in model.results]
    results = list(parse_each(_CardResult, (result for model in card.index for result in model.results), ledger))
    ledger.require_metric(metric.type or metric.name for _, result in results for metric in result.metrics)
    configs, splits = defaultdict(set), defaultdict(set)
    for _, result in results:
        configs[result.dataset.name].add(result.dataset.config)
        splits[result.dataset.name].add(result.dataset.split)
    for row, result in results:
        dataset = result.dataset
        stated = reversed([(each.type or each.name, _value(each.value)) for each in result.metrics])
        values = {name: value for name, value in stated if value is not None and not _NO_SCORE.search(name)}
        available = [name for name in reversed(values) if not metrics.is_spread(name)]
        if not (name := dataset.name or dataset.type) or not available:
            ledger.reject(row, "it names no dataset, or has no score that is a number", name)
            continue
        order = [*_MAIN_METRICS, *filter(metrics.is_proportion, available), *available]
        metric = ledger.choose_metric(available, next(each for each in order if each in available), name)
        ledger.skip(OTHER_METRIC, len(result.metrics) - 1)
        arguments = named(dataset.args, ["num_few_shot"]) if isinstance(dataset.args, dict) else {}
        shots = [*arguments.values(), *_SHOTS.findall(name)][:1]
        benchmark = _SHOTS.sub("", name) + (f" ({dataset.config})" if len(configs[dataset.name]) > 1 else "")
        split = dataset.split if len(splits[dataset.name]) > 1 else None
        harness = [*(f"{count}-shot" for count in shots), split, metric]
        yield _Claimed(row, models[row - 1], redact(benchmark), harness, metric, values[metric], result.source.name)


def _add(ledger: RunLedger, claimed: _Claimed, in_percent: set[str | None]) -> None:
    """A card states no unit. A value up to 1 is on the scale of the others from its source, if it names one."""
    value, metric = claimed.value, claimed.metric
    unit: str | None = ledger.options.units.get(claimed.benchmark, ledger.options.unit)
    if not unit and (not metrics.is_proportion(metric) or (metric and 1 < value <= 10 and not _RATE.search(metric))):
        unit = "rating"
    if not unit and (value > 1 or value == 0 or (claimed.origin and claimed.origin in in_percent)):
        unit = "percent"
    if not unit and in_percent:
        reason = (
            "it may be a fraction or a percentage, as the card has both; give --unit-of NAME=fraction or NAME=percent"
        )
        ledger.reject(claimed.row, reason, f"{claimed.benchmark}: {value:g}")
        return
    full_marks = {"percent": 100, "fraction": 1}.get(unit or "fraction")
    headline = Headline(value, full_marks, higher_is_better=metrics.higher_is_better(metric))
    facts: dict[str, Any] = {"model": claimed.model, "origin": claimed.origin and redact(claimed.origin)}
    ledger.add_run(
        Run(claimed.benchmark, claimed.harness, headline, row=claimed.row, measured_on=claimed.measured_on, **facts)
    )
