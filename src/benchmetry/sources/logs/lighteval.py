"""lighteval: `results/MODEL/results_TIME.json`, with the Parquet files in `details/MODEL/TIME/`, or either alone."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from benchmetry.conventions import TASK_VERSION
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.lighteval_details import Detail, is_details, read_details
from benchmetry.sources.logs.records import (
    Count,
    LogRecord,
    day,
    existing,
    given_path,
    has_keys,
    load,
    named,
    number,
)
from benchmetry.sources.logs.runs import (
    MACRO_AVERAGE,
    OTHER_METRIC,
    SAMPLING,
    SUBTASK,
    Headline,
    ItemResult,
    Run,
    RunLedger,
    with_effort,
)
from benchmetry.sources.reading import Document, Reading

NAME = "lighteval"

_TIME = r"(?P<time>\d{4}-\d\d-\d\dT[\d.:-]+)"
_RESULTS = re.compile(rf"(?:(?P<root>.*/)?results/(?P<model>.+)/|.*)results_{_TIME}\.json")
_DETAILS = re.compile(rf"(?:(?P<root>.*/)?details/(?P<model>.+)/[^/]+/|.*/)?details_(?P<task>[^/]+)_{_TIME}\.parquet")
# lighteval averages whichever subtasks were run. A few, such as ARC's easy and challenge sets, are no one benchmark.
_MIN_SUBTASKS = 10


class _General(LogRecord, extra="allow"):
    model_name: str | None = None
    max_samples: Count | None = None
    model: dict[str, Any] = Field(default_factory=dict, alias="model_config")
    generation_parameters: dict[str, Any] = Field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        nested = self.model.get("generation_parameters")
        stated = self.model | self.generation_parameters | (nested if isinstance(nested, dict) else {})
        return named(stated, (*SAMPLING, "max_new_tokens", "dtype"))

    @property
    def name(self) -> str | None:
        revision = self.model.get("revision")
        suffix = "" if revision in (None, "main") else f"@{revision}"
        return self.model_name and with_effort(self.model_name + suffix, self.settings)


class _TaskSizes(LogRecord):
    original_num_docs: int = Field(default=-1, le=10**12)
    effective_num_docs: int = Field(default=-1, le=10**12)
    version: str | None = None


class _Summary(LogRecord):
    config_general: _General = Field(default_factory=_General)
    results: dict[str, dict[str, Any]] = Field(default_factory=dict)
    config_tasks: dict[str, _TaskSizes] = Field(default_factory=dict)


class _TaskKey(NamedTuple):
    """`[SUITE|]NAME[:SUBTASK]|SHOTS`. Where `|` cannot stand in a file's name, it has become `_`."""

    key: str
    suite: str
    name: str
    shots: str

    @classmethod
    def of(cls, key: str) -> "_TaskKey":
        parts = (key if "|" in key else re.sub(r"_(\d+)$", r"|\1", key)).split("|")
        shots = parts.pop() if len(parts) > 1 and parts[-1].isdigit() else ""
        return cls(key, "|".join(parts[:-1]), parts[-1], shots)


def claims(document: Document) -> bool:
    return (
        has_keys(document, "config_general.lighteval_sha")
        or has_keys(document, "config_general", "results")
        or is_details(document)
    )


def companions(path: Path) -> list[Path]:
    """A results file brings its details. A details file brings the others of its run, and their results file."""
    text = path.absolute().as_posix().removesuffix(".gz")
    if not (place := _RESULTS.fullmatch(text) or _DETAILS.fullmatch(text)):
        return []
    folders, results = [path.parent, path.parent / place["time"]], []
    if place["model"]:
        folders.append(Path(place["root"], "details", place["model"], place["time"]))
        results = existing([Path(place["root"], "results", place["model"], f"results_{place['time']}.json")])
    details = {file.absolute() for folder in folders for file in folder.glob(f"details_*_{place['time']}.parquet")}
    return [file for file in (*results, *sorted(details)) if file != path.absolute()]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    files = [document for document in documents if is_details(document)]
    summary = next((document for document in documents if document not in files), None)
    log = load(_Summary, summary) if summary else _Summary()
    path = given_path(documents[0]).as_posix()
    place = _RESULTS.fullmatch(path) or _DETAILS.fullmatch(path)
    ledger = RunLedger(documents[0], options, log.config_general.name or (place and place["model"]))
    details = {_task_of(ledger, file): read_details(ledger, file) for file in files}
    if not summary:
        ledger.warnings.append("Its results file is not with it, so a run that max_samples cut short cannot be told.")

    averages = [key for key in log.results if key == "all" or ":_average" in key]
    ledger.skip("an average of other tasks", len(averages))
    tasks = [_TaskKey.of(key) for key in (log.results or details) if key not in averages]
    by_spelling = {re.sub("[|:]", "_", key): rows for key, rows in details.items()}
    details = {task.key: by_spelling.get(re.sub("[|:]", "_", task.key), []) for task in tasks}
    ledger.require_metric(metric for task in tasks for metric in _metrics(log, task, details))
    families: dict[tuple[str, ...], list[_TaskKey]] = defaultdict(list)
    for task in tasks:
        families[task.name.partition(":")[0], task.suite, task.shots].append(task)
    for (family, _, _), members in families.items():
        is_one = len(members) >= _MIN_SUBTASKS
        for benchmark, group in [(family, members)] if is_one else [(task.name, [task]) for task in members]:
            if run := _run(ledger, log, benchmark, group, details):
                run.measured_on = day(place["time"][:10]) if place else None
                ledger.add_run(run)
    source = "config_general.model_name" if log.config_general.name else "named by the folder"
    return ledger.close(NAME, f"The model is {source}, and each task is a benchmark.")


def _task_of(ledger: RunLedger, file: Document) -> str:
    place = _DETAILS.fullmatch(given_path(file).as_posix())
    return place["task"] if place else ledger.benchmark(None)


def _metrics(log: _Summary, task: _TaskKey, details: Mapping[str, Sequence[Detail]]) -> list[str]:
    scored = (name for row in details[task.key] for name, value in row.values.items() if number(value) is not None)
    first = next((list(row.values) for row in details[task.key]), [])
    stated = log.results.get(task.key) or dict.fromkeys(scored) or first
    return [name for name in stated if not metrics.is_spread(name)]


def _main_metric(ledger: RunLedger, available: Sequence[str], *, is_ordered: bool) -> str:
    """A results file lists a task's main metric first. In details the first may be any, even a flag for failures."""
    proportions = list(filter(metrics.is_proportion, available)) or available
    candidates = proportions if is_ordered or len(proportions) == 1 else list(filter(metrics.is_accuracy, available))
    if not candidates and ledger.options.metric not in available:
        cause = "without their results file, the details do not say which metric is the score"
        raise ledger.refusal(f"{cause}; give --metric, from: {', '.join(available)}")
    return (candidates or available)[0]


def _run(
    ledger: RunLedger, log: _Summary, benchmark: str, tasks: Sequence[_TaskKey], details: Mapping[str, Sequence[Detail]]
) -> Run | None:
    if not (available := _metrics(log, tasks[0], details)):
        ledger.reject(1, "the task has no metric", tasks[0].key)
        return None
    metric = ledger.choose_metric(available, _main_metric(ledger, available, is_ordered=bool(log.results)), benchmark)
    ledger.skip(OTHER_METRIC, len(available) - 1)
    is_group, is_proportion = len(tasks) > 1, metrics.is_proportion(metric)
    ledger.skip(SUBTASK, len(tasks) * is_group)
    rows = [(task, row) for task in tasks for row in details[task.key]]
    attempts = [
        ItemResult(
            row.file,
            row.row,
            f"{task.name}/{row.id}",
            score,
            subset=task.name if is_group else None,
            wording=row.wording,
        )
        for task, row in rows
        if is_proportion and (score := number(row.values.get(metric))) is not None
    ]
    ledger.skip("the metric has no score for a single item", len(rows) - len(attempts))

    # Before 0.11, a task's configuration was keyed without its shots. Since then its sizes are left at -1.
    sizes = [log.config_tasks.get(task.key) or log.config_tasks.get(task.key.rpartition("|")[0]) for task in tasks]
    known = [size for size in sizes if size and min(size.original_num_docs, size.effective_num_docs) > 0]
    n_items, n_planned, cap = len(rows) or None, None, log.config_general.max_samples
    if len(known) == len(tasks):
        n_items, n_planned = (
            sum(size.effective_num_docs for size in known),
            sum(size.original_num_docs for size in known),
        )
        partial = n_items < n_planned or bool(cap and any(cap < size.original_num_docs for size in known))
    else:
        partial = bool(cap and not all(0 < len(details[task.key]) < cap for task in tasks))

    headline = None
    values = [value for task in tasks if (value := number(log.results.get(task.key, {}).get(metric))) is not None]
    if len(values) == len(tasks):
        stderr = None if is_group else number(log.results[tasks[0].key].get(f"{metric}_stderr"))
        direction = metrics.higher_is_better(metric)
        headline = Headline(sum(values) / len(values), 1 if is_proportion else None, stderr, n_items, direction)
    elif log.results:
        ledger.reject(1, "the score is not a number", f"{benchmark}: {metric}")
    suite, shots = tasks[0].suite, tasks[0].shots
    averaging = f"{MACRO_AVERAGE} of {len(tasks)} subtasks" if is_group and headline else None
    return Run(
        benchmark,
        [NAME, suite, shots and f"{shots}-shot", metric, averaging],
        headline,
        headline.value if headline and all(details[task.key] for task in tasks) else None,
        attempts,
        n_planned=n_planned,
        partial=partial,
        settings=log.config_general.settings | named({TASK_VERSION: sizes[0] and sizes[0].version}, [TASK_VERSION]),
    )
