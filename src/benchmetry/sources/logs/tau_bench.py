"""tau-bench's trajectories, and the simulations of its successor, tau2-bench. Trials are repeats of a task."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, AliasPath, Field

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.decoding import head
from benchmetry.sources.loaders import is_json_lines, json_lines, load_json
from benchmetry.sources.logs.records import (
    Day,
    Id,
    LogRecord,
    Number,
    given_path,
    has_keys,
    load,
    model_of_path,
    named,
    parse,
    parse_each,
    spelt,
)
from benchmetry.sources.logs.runs import SAMPLING, ItemResult, RunLedger, mean_run, with_effort
from benchmetry.sources.public.known_benchmarks import known_benchmarks
from benchmetry.sources.reading import Document, Reading

NAME = "tau-bench"

_FILE_NAME = re.compile(
    r"(?P<agent>tool-calling|act|react|few-shot)-(?P<model>[^/]+)-[\d.]+_range_(?P<range>\d+--?\d+)"
    r"_user-(?P<user>.+)-[a-z]+_\d+\.json$"
)
# Only the system prompt tells the domain.
_POLICY = re.compile(r"# (airline|retail) agent policy", re.I)
_TASKS = {"airline": 50, "retail": 115}
_SIMULATIONS = "simulations"


class _Episode(LogRecord):
    task_id: Id
    reward: Number = None
    info: dict[str, Any] = Field(default_factory=dict)


class _Simulation(LogRecord):
    """A simulation, or its entry in the index of a run that keeps each in a file of its own."""

    task_id: Id
    reward: Number = Field(default=None, validation_alias=AliasChoices(AliasPath("reward_info", "reward"), "reward"))
    termination_reason: str = ""
    agent_cost: Number = None
    duration: Number = None


class _Party(LogRecord):
    implementation: str | None = None
    llm: str | None = None
    llm_args: dict[str, Any] = Field(default_factory=dict)


class _Environment(LogRecord):
    domain_name: str | None = None


class _Setup(LogRecord):
    agent_info: _Party
    user_info: _Party
    environment_info: _Environment = Field(default_factory=_Environment)
    retrieval_config: str | None = None
    retrieval_config_kwargs: dict[str, Any] = Field(default_factory=dict)
    audio_native_config: Any = None

    @property
    def harness(self) -> list[str | None]:
        return [
            self.agent_info.implementation,
            self.user_info.llm and f"user {self.user_info.llm}",
            self.retrieval_config and f"{self.retrieval_config} retrieval",
            *spelt(named(self.retrieval_config_kwargs, self.retrieval_config_kwargs)),
            "voice" if self.audio_native_config else None,
        ]


class _Simulations(LogRecord):
    timestamp: Day = None
    info: _Setup
    tasks: list[Any] = Field(default_factory=list)
    simulations: list[Any] = Field(default_factory=list)
    simulation_index: list[Any] = Field(default_factory=list)


def _is_tau2(document: Document) -> bool:
    return has_keys(document, "info.agent_info", "info.user_info")


def claims(document: Document) -> bool:
    return has_keys(document, "task_id", "reward", "info", "traj") or _is_tau2(document)


def companions(path: Path) -> list[Path]:
    """The files of a run's simulations, which can be large, are read only where it has no index of them."""
    files = sorted(path.with_name(_SIMULATIONS).glob("*.json")) if path.name == "results.json" else []
    log = load(_Simulations, Document(path.name, path)) if files else None
    return [] if log and (log.simulations or log.simulation_index) else files


def by_products(path: Path) -> list[Path]:
    return [path.with_name(name) for name in (_SIMULATIONS, "artifacts")] if path.name == "results.json" else []


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main = documents[0]
    content = [value for _, value in json_lines(main)] if is_json_lines(main) else load_json(main)
    if _is_tau2(main):
        log = parse(_Simulations, content, main.name)
        log.simulations = log.simulations or log.simulation_index or [load_json(file) for file in documents[1:]]
        return _read_simulations(main, log, options)
    stated = _FILE_NAME.search(given_path(main).as_posix())
    ledger = RunLedger(main, options, stated["model"] if stated else model_of_path(main))
    attempts = [
        ItemResult(main.name, row, each.task_id, None if "error" in each.info else each.reward, "error" in each.info)
        for row, each in parse_each(_Episode, content if isinstance(content, list) else [content], ledger)
    ]
    domain = policy[1].lower() if (policy := _POLICY.search(head(main))) else ""
    n_run, n_planned = len({each.item for each in attempts}), _TASKS.get(domain)
    partial = n_run < n_planned if n_planned else bool(stated and stated["range"] != "0--1")
    harness = [stated["agent"], f"user {stated['user']}"] if stated else []
    benchmark = ledger.benchmark(domain and f"tau_bench_{domain}")
    ledger.add_run(mean_run(benchmark, harness, attempts, n_planned=n_planned, partial=partial))
    return ledger.close(NAME, "The model is named by the file, the item is task_id, and the score reward.")


def _read_simulations(main: Document, log: _Simulations, options: ReadOptions) -> Reading:
    """A failure of the infrastructure is not the agent's, and tau2-bench leaves it out of the mean."""
    agent, domain = log.info.agent_info, log.info.environment_info.domain_name or ""
    settings = named(agent.llm_args, SAMPLING)
    ledger = RunLedger(main, options, agent.llm and with_effort(agent.llm, settings))
    if not log.simulations:
        raise ledger.refusal(f"it holds no simulations; give the run's folder, with its `{_SIMULATIONS}` folder")
    attempts = [
        ItemResult(
            main.name,
            row,
            each.task_id,
            None if each.termination_reason == "infrastructure_error" else each.reward,
            cost=each.agent_cost,
            seconds=each.duration,
        )
        for row, each in parse_each(_Simulation, log.simulations, ledger)
    ]
    benchmark = ledger.benchmark(domain and f"tau2_bench_{domain}")
    n_planned = max(len(log.tasks), known_benchmarks().get(benchmark, {}).get("n_items") or 0)
    run = mean_run(
        benchmark,
        log.info.harness,
        attempts,
        n_planned=n_planned or None,
        partial=len({each.item for each in attempts}) < n_planned,
        measured_on=log.timestamp,
        settings=settings,
    )
    ledger.add_run(run)
    return ledger.close("tau2-bench", "The model is info.agent_info.llm, the item task_id, and the score its reward.")
