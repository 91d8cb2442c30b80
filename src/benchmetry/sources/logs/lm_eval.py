"""lm-evaluation-harness: a results file, with the samples files that share its folder and timestamp."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from benchmetry.conventions import TASK_VERSION
from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.decoding import head
from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.lm_eval_samples import TaskConfig, is_samples, read_samples
from benchmetry.sources.logs.records import (
    Count,
    Day,
    LogRecord,
    given_path,
    has_keys,
    load,
    named,
    number,
    opening_keys,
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

NAME = "lm-evaluation-harness"

_TIMESTAMP = re.compile(r"_(\d{4}-\d\d-\d\dT[\d.-]+?)\.json$")
_SAMPLES_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl(\.gz)?")
_METRIC_KEY = re.compile(r'"(\w+_stderr,[^"]+|[\w@]+,none)"\s*:')
_GENERATION = (*SAMPLING, "do_sample", "max_gen_toks")
_MODEL_SETTINGS = ("dtype", "max_length", "max_model_len", "add_bos_token", "enable_thinking")
_RUN_SETTINGS = ("model_dtype", "model_sha", "limit", "fewshot_seed")
_LOG_SETTINGS = ("lm_eval_version", "fewshot_as_multiturn")


class _Size(LogRecord):
    original: Count | None = None
    effective: Count | None = None


class _Config(LogRecord, extra="allow"):
    model: str | None = None
    model_args: dict[str, Any] = Field(default_factory=dict)
    gen_kwargs: dict[str, Any] = Field(default_factory=dict)

    @field_validator("model_args", "gen_kwargs", mode="before")
    @classmethod
    def _from_text(cls, arguments: Any) -> Any:
        if not isinstance(arguments, str):
            return arguments
        pairs = (pair.partition("=") for pair in arguments.split(","))
        return {key.strip(): _typed(value.strip()) for key, _, value in pairs}


class _ResultsFile(LogRecord, extra="allow"):
    results: dict[str, dict[str, Any]]
    group_subtasks: dict[str, list[str]] = Field(default_factory=dict)
    configs: dict[str, TaskConfig] = Field(default_factory=dict)
    versions: dict[str, Any] = Field(default_factory=dict)
    shots: dict[str, Any] = Field(default_factory=dict, alias="n-shot")
    sizes: dict[str, _Size] = Field(default_factory=dict, alias="n-samples")
    higher_is_better: dict[str, dict[str, Any]] = Field(default_factory=dict)
    config: _Config = Field(default_factory=_Config)
    date: Day = None
    chat_template_sha: str | None = None
    system_instruction_sha: str | None = None

    def figures(self, task: str) -> dict[tuple[str, str], Any]:
        """A task's or group's values by metric and filter. Before version 0.4 there were no filters."""
        entry = self.results.get(task, {})
        keys = [key for key in entry if "," in key] or [key for key in entry if f"{key}_stderr" in entry]
        if not keys and not self.configs:
            keys = [key for key in entry if isinstance(entry[key], float)]
        pairs = ((*key.partition(",")[::2], entry[key]) for key in keys)
        return {(metric, name or "none"): value for metric, name, value in pairs if not metrics.is_spread(metric)}

    def stderr(self, task: str, metric: str, filter_name: str) -> float | None:
        entry = self.results[task]
        return number(entry.get(f"{metric}_stderr,{filter_name}", entry.get(f"{metric}_stderr")))

    def members(self, name: str, *, until_scored: bool = False) -> Iterator[str]:
        """The tasks under a name; or, with `until_scored`, the highest tasks and groups that have a score."""
        waiting, seen = [name], set()
        while waiting:
            if (current := waiting.pop()) not in seen:
                seen.add(current)
                children = self.group_subtasks.get(current)
                if children and not (until_scored and self.figures(current)):
                    waiting += reversed(children)
                else:
                    yield current


def claims(document: Document) -> bool:
    """Other tools also write `results` and `versions`, but not with these keys or with a filter in a metric's name."""
    keys = opening_keys(document)
    if keys.get("results") == "{" and "config_general" not in keys:
        is_own = keys.keys() & {"group_subtasks", "n-shot"} or has_keys(document, "versions", "config.model_args")
        # Before 0.4, `evaluate` alone gave only these two keys.
        is_own = is_own or keys.keys() == {"results", "versions"}
        return bool(is_own or _METRIC_KEY.search(head(document)))
    return {"config", "configs", "chat_template"} <= keys.keys() or is_samples(document)


def companions(path: Path) -> list[Path]:
    stamp = _TIMESTAMP.search(path.name.removesuffix(".gz"))
    names = ((file, _SAMPLES_NAME.fullmatch(file.name)) for file in path.parent.glob("samples_*")) if stamp else ()
    return sorted(file for file, name in names if stamp and name and name[2] == stamp[1])


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main, *others = documents
    if is_samples(main):
        raise InputError(
            main.name,
            "lm-evaluation-harness samples name neither model nor task; "
            "give the folder, or the results file with the same timestamp, which brings its samples along",
        )
    log = load(_ResultsFile, main)
    ledger = RunLedger(main, options, _model(log.config) or _model_of_folder(main))
    samples = {name[1]: file for file in others if (name := _SAMPLES_NAME.fullmatch(given_path(file).name))}
    children = {child for names in log.group_subtasks.values() for child in names}
    roots = [name for name in dict.fromkeys([*log.results, *log.group_subtasks]) if name not in children]
    tops = dict.fromkeys(top for root in roots for top in log.members(root, until_scored=True))
    benchmarks = [name for name in tops if log.figures(name)]
    ledger.require_metric(metric for name in benchmarks for metric, _ in log.figures(name))
    ledger.skip(SUBTASK, sum(len(log.figures(name)) for name in log.results if name not in benchmarks))
    for row, benchmark in enumerate(benchmarks, 1):
        _add_benchmark(ledger, log, benchmark, row, samples)
    tasks = {task for benchmark in benchmarks for task in log.members(benchmark)}
    ledger.warnings += [
        f"{file.name} was not read: the results have no score for its task."
        for task, file in samples.items()
        if task not in tasks
    ]
    return ledger.close(NAME, "The model is from config.model_args; each task or group in results is a benchmark.")


def _add_benchmark(
    ledger: RunLedger, log: _ResultsFile, benchmark: str, row: int, samples: dict[str, Document]
) -> None:
    """A run for each filter. A group is one benchmark, with its tasks as subsets."""
    figures = log.figures(benchmark)
    tasks = list(log.members(benchmark))
    listed = [entry.get("metric") for task in tasks[:1] for entry in log.configs.get(task, TaskConfig()).metric_list]
    available = sorted((name for name, _ in figures), key=lambda name: [*listed, name].index(name))
    metric = ledger.choose_metric(available, next(filter(metrics.is_proportion, available), available[0]), benchmark)
    filters = [name for each, name in figures if each == metric]
    ledger.skip(OTHER_METRIC, len(figures) - len(filters))
    results: dict[str, list[ItemResult]] = {name: [] for name in filters}
    for task in filter(samples.__contains__, tasks):
        config = log.configs.get(task, TaskConfig())
        order = config.filters() or list(dict.fromkeys(name for _, name in log.figures(task)))
        for name, result in read_samples(ledger, samples[task], task, config, metric, order, filters):
            results[name].append(result._replace(subset=None if task == benchmark else task))
    if absent := [task for task in tasks if task not in samples]:
        tasks_named = benchmark if absent == tasks else f"{len(absent)} of the {len(tasks)} tasks of {benchmark}"
        ledger.notes.append(f"There are no samples for {tasks_named}; lm-eval writes them with --log_samples.")

    sizes = [log.sizes.get(task, _Size()) for task in tasks]
    n_items, n_planned = _total([size.effective for size in sizes]), _total([size.original for size in sizes])
    partial = n_items < n_planned if n_items and n_planned else bool((log.config.model_extra or {}).get("limit"))
    direction = log.higher_is_better.get(benchmark, {}).get(metric)
    if not isinstance(direction, bool):
        direction = metrics.higher_is_better(metric)
    for name in filters:
        headline = None
        if (value := number(figures[metric, name])) is None:
            ledger.reject(row, "the score is not a number", f"{benchmark}: {metric},{name}")
        else:
            full_marks = 1 if metrics.is_proportion(metric) else None
            headline = Headline(value, full_marks, log.stderr(benchmark, metric, name), n_items, direction)
        averaging = _averaging(log, benchmark, metric, name)
        is_macro = averaging == "macro"
        claim = _item_mean(log, [task for task in tasks if task in samples], metric, name)
        is_flat = tasks == log.group_subtasks.get(benchmark)
        run = Run(
            benchmark,
            [*_harness(log, tasks), metric, None if name == "none" else name, MACRO_AVERAGE if is_macro else None],
            headline,
            value if is_macro and is_flat and claim is not None and not absent else claim,
            results[name],
            n_planned=n_planned,
            partial=partial,
            row=row,
            measured_on=log.date,
            settings=_settings(log, benchmark, tasks) | ({"averaging": averaging} if averaging else {}),
            # The log times all of its tasks together.
            usage={"seconds": _seconds(log) if set(log.sizes) == set(tasks) else None},
        )
        ledger.add_run(run)


def _averaging(log: _ResultsFile, group: str, metric: str, filter_name: str) -> str | None:
    """Whether a group's score weighs its items or its members equally. Only the figures tell; the log does not say."""
    members = log.group_subtasks.get(group, [])
    value, *parts = (number(log.figures(name).get((metric, filter_name))) for name in (group, *members))
    micro = _item_mean(log, list(log.members(group)), metric, filter_name)
    if value is None or micro is None or len(parts) < 2:
        return None
    if math.isclose(value, micro, abs_tol=1e-9):
        return "micro"
    return "macro" if math.isclose(value, sum(filter(None, parts)) / len(parts), abs_tol=1e-9) else None


def _item_mean(log: _ResultsFile, tasks: Sequence[str], metric: str, filter_name: str) -> float | None:
    """The mean over items that the tasks' scores imply. A group's own score may weigh its tasks equally."""
    total = weights = 0.0
    for task in tasks:
        value = number(log.figures(task).get((metric, filter_name)))
        weight = log.sizes.get(task, _Size()).effective or len(tasks) == 1
        if value is None or not weight or not log.configs.get(task, TaskConfig()).is_mean(metric):
            return None
        total, weights = total + weight * value, weights + weight
    return total / weights if weights else None


def _model(config: _Config) -> str | None:
    """The name with all that makes it another model. `model_name` lacks the revision, and may be a random id."""
    arguments = config.model_args

    def first(*keys: str) -> str | None:
        return next((str(arguments[key]) for key in keys if arguments.get(key)), None)

    if not (name := first("pretrained", "model", "model_name", "model_path", "path", "engine")):
        return None
    revision = first("revision") or (config.model_extra or {}).get("model_revision")
    bits = "4bit" if first("load_in_4bit") else "8bit" if first("load_in_8bit") else None
    parts = {
        "/": first("subfolder", "gguf_file"),
        "@": None if revision == "main" else revision,
        "+": first("peft", "delta", "lora_local_path"),
        "-": first("quantization") or bits,
    }
    name += "".join(f"{mark}{part}" for mark, part in parts.items() if part)
    return with_effort(name, named(arguments | config.gen_kwargs, ["reasoning_effort"]))


def _model_of_folder(document: Document) -> str | None:
    """The harness saves the results of `org/name` in a folder `org__name`."""
    folder = given_path(document).parent.name
    return folder.replace("__", "/") if re.fullmatch(r"[^_].*?__[A-Za-z].*", folder) else None


def _harness(log: _ResultsFile, tasks: Sequence[str]) -> list[str | None]:
    shots = sorted({count for task in tasks if (count := number(log.shots.get(task))) is not None})
    return [
        "lm-eval",
        f"{'/'.join(f'{count:g}' for count in shots)}-shot" if shots else None,
        "chat template" if log.chat_template_sha else None,
        log.system_instruction_sha and f"system prompt {log.system_instruction_sha[:6]}",
    ]


def _settings(log: _ResultsFile, benchmark: str, tasks: Sequence[str]) -> dict[str, Any]:
    generation = log.configs.get(tasks[0], TaskConfig()).generation_kwargs if tasks else {}
    facts = {"backend": log.config.model, TASK_VERSION: log.versions.get(benchmark)}
    return (
        named(facts, facts)
        | named(log.model_extra or {}, _LOG_SETTINGS)
        | named(log.config.model_extra or {}, _RUN_SETTINGS)
        | named(log.config.model_args, _MODEL_SETTINGS)
        | named(generation | log.config.gen_kwargs, _GENERATION)
    )


def _seconds(log: _ResultsFile) -> float | None:
    return number((log.model_extra or {}).get("total_evaluation_time_seconds"))


def _total(counts: Sequence[int | None]) -> int | None:
    return sum(filter(None, counts)) if counts and all(counts) else None


def _typed(text: str) -> object:
    """A value from `key=value` text. Other numbers stay text: a revision may be all digits."""
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
