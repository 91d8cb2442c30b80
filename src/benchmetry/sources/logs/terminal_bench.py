"""Terminal-Bench 1: a run's `results.json`, with its `run_metadata.json`. Later versions are run by Harbor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs.harbor_datasets import benchmark_of
from benchmetry.sources.logs.records import (
    Count,
    Day,
    Id,
    LogRecord,
    existing,
    has_keys,
    load,
    model_of_path,
    named,
    parse_each,
    seconds_between,
)
from benchmetry.sources.logs.runs import SAMPLING, ItemResult, RunLedger, mean_run, with_effort
from benchmetry.sources.reading import Document, Reading

NAME = "Terminal-Bench"


class _TaskTrial(LogRecord):
    task_id: Id
    instruction: str | None = None
    is_resolved: bool | None = None
    total_input_tokens: Count = 0
    total_output_tokens: Count = 0
    trial_started_at: str = ""
    trial_ended_at: str = ""


class _Trials(LogRecord):
    results: list[Any]


class _RunMetadata(LogRecord):
    agent_name: str | None = None
    model_name: str | None = None
    agent_kwargs: dict[str, Any] = Field(default_factory=dict)
    dataset_name: str | None = None
    dataset_version: str | None = None
    dataset_size: Count = 0
    n_tasks: Count | None = None
    exclude_task_ids: Any = None
    start_time: Day = None


def claims(document: Document) -> bool:
    keys = ("trial_name", "task_id", "is_resolved")
    return has_keys(document, *(f"results.{key}" for key in keys)) or (
        has_keys(document, *keys, "instruction") and document.name.endswith("results.json")
    )


def companions(path: Path) -> list[Path]:
    return existing([path.with_name("run_metadata.json")])


def by_products(path: Path) -> list[Path]:
    """Each trial repeats its result in TASK/TRIAL/results.json, beside its transcripts."""
    return [path.with_name("tb.lock"), *(file.parent for file in path.parent.glob("*/*-of-*/results.json"))]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main, *others = documents
    run = load(_RunMetadata, others[0]) if others else _RunMetadata()
    settings = named(run.agent_kwargs, SAMPLING)
    model = run.model_name or named(run.agent_kwargs, ["model_name"]).get("model_name")
    ledger = RunLedger(main, options, with_effort(str(model), settings) if model else model_of_path(main))
    if not has_keys(main, "results"):
        raise ledger.refusal("it is one trial of a Terminal-Bench run; give the run's folder")
    attempts = [
        ItemResult(
            main.name,
            row,
            trial.task_id,
            None if trial.is_resolved is None else float(trial.is_resolved),
            errored=trial.is_resolved is None,
            tokens=trial.total_input_tokens + trial.total_output_tokens or None,
            seconds=seconds_between(trial.trial_started_at, trial.trial_ended_at),
            wording=ledger.item_text(trial.instruction),
        )
        for row, trial in parse_each(_TaskTrial, load(_Trials, main).results, ledger)
    ]
    # `dataset_size` counts the tasks that were chosen, so it only shows a run that was stopped.
    partial = bool(run.n_tasks or run.exclude_task_ids) or len({each.item for each in attempts}) < run.dataset_size
    benchmark = ledger.benchmark(benchmark_of(run.dataset_name, run.dataset_version))
    facts = {"partial": partial, "measured_on": run.start_time, "settings": settings}
    ledger.add_run(mean_run(benchmark, [run.agent_name], attempts, **facts))
    source = "from run_metadata.json" if model else "named by the file or its folder"
    return ledger.close(NAME, f"The model is {source}, the item task_id, and the score is_resolved.")
