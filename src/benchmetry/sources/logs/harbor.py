"""Harbor: a job's folder, with its own `result.json` and one in each trial's folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import AliasPath, Field

from benchmetry.conventions import TASK_VERSION
from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs.harbor_datasets import benchmark_of, item_of
from benchmetry.sources.logs.records import (
    Count,
    Day,
    Id,
    LogRecord,
    Number,
    existing,
    given_path,
    has_keys,
    is_only_a_date_or_role,
    load,
    named,
    number,
    parse,
    seconds_between,
)
from benchmetry.sources.logs.runs import SAMPLING, ItemResult, RunLedger, mean_run, names_a_model, with_effort
from benchmetry.sources.reading import Document, Reading

NAME = "Harbor"

_RESULT, _CONFIG = "result.json", "config.json"
# A trial's name holds the first 32 characters of its task's, less any dashes that those end with.
_CUT_LENGTH = 30


class _Named(LogRecord):
    name: str | None = None


class _Agent(_Named):
    version: str | None = None
    model_info: _Named = Field(default_factory=_Named)


class _AgentConfig(_Named):
    model_name: str = ""
    override_timeout_sec: Number = None
    arguments: dict[str, Any] = Field(default_factory=dict, validation_alias=AliasPath("kwargs"))

    @property
    def model(self) -> str:
        """Without the provider, as a trial's `model_info` has it."""
        return self.model_name.split("/", 1)[-1]

    @property
    def settings(self) -> dict[str, Any]:
        """Some agents have their own words for the effort and the thinking budget."""
        thinking, budget = self.arguments.get("thinking"), self.arguments.get("max_thinking_tokens")
        stated = {"reasoning_effort": thinking if isinstance(thinking, str) else None, "reasoning_tokens": budget}
        return named(stated, stated) | named(self.arguments, (*SAMPLING, "version", "max_turns"))


class _Timeouts(LogRecord):
    timeout_multiplier: Number = None
    agent_timeout_multiplier: Number = None


class _TrialConfig(_Timeouts):
    agent: _AgentConfig = Field(default_factory=_AgentConfig)

    @property
    def timeout(self) -> str | None:
        """The agent's time for a task, where that is not the task's own. More time solves more tasks."""
        factor = self.agent_timeout_multiplier or self.timeout_multiplier or 1
        if seconds := self.agent.override_timeout_sec:
            return f"{factor * seconds:g} s timeout"
        return None if factor == 1 else f"{factor:g}x timeout"


class _Usage(LogRecord):
    n_input_tokens: Count = 0
    n_output_tokens: Count = 0
    cost_usd: Number = None


class _Verified(LogRecord):
    rewards: dict[str, Number] = Field(default_factory=dict)


class _TrialResult(LogRecord):
    task_name: Id
    source: str | None = None
    config: _TrialConfig = Field(default_factory=_TrialConfig)
    agent_info: _Agent
    agent_result: _Usage = Field(default_factory=_Usage)
    verifier_result: _Verified = Field(default_factory=_Verified)
    reward_valid: bool = True
    started_at: str = ""
    finished_at: str = ""


class _Tally(LogRecord):
    reward_stats: dict[str, dict[str, list[str]]] = Field(default_factory=dict)
    exception_stats: dict[str, list[str]] = Field(default_factory=dict)


class _JobStats(LogRecord):
    evals: dict[str, _Tally] = Field(default_factory=dict)


class _DatasetChoice(_Named):
    version: str | None = None
    ref: str | None = None
    task_names: Any = None
    exclude_task_names: Any = None
    n_tasks: Any = None


class _JobConfig(_Timeouts):
    job_name: str = ""
    jobs_dir: str = ""
    n_attempts: Count = 1
    agents: list[_AgentConfig] = Field(default_factory=list)
    datasets: list[_DatasetChoice] = Field(default_factory=list)

    def trial_config(self, agent: str, model: str) -> _TrialConfig:
        """The settings behind a tally. An agent that was imported by its path has no name here."""
        matching = [each for each in self.agents if model in (each.model, each.model.replace("/", "-"))]
        matching = [each for each in matching if each.name == agent] or matching
        timeouts = self.model_dump(include=set(_Timeouts.model_fields))
        return _TrialConfig(agent=matching[0] if len(matching) == 1 else _AgentConfig(), **timeouts)

    def dataset(self, source: str | None) -> _DatasetChoice:
        chosen = (each for each in self.datasets if each.name == source or len(self.datasets) == 1)
        return next(chosen, _DatasetChoice())


class _Job(LogRecord):
    n_total_trials: Count = 0
    started_at: Day = None
    stats: _JobStats = Field(default_factory=_JobStats)
    trial_results: list[_TrialResult] = Field(default_factory=list)

    def tallied_trials(self, config: _JobConfig) -> Iterator[_TrialResult]:
        """What the job's own file knows. A tally is keyed `AGENT__MODEL__DATASET`, and a trial is `TASK__SUFFIX`."""
        for key, tally in self.stats.evals.items():
            agent, _, rest = key.partition("__")
            model, _, dataset = rest.rpartition("__")
            settings = config.trial_config(agent, model)
            rewards: dict[str, dict[str, str]] = {
                name: {} for names in tally.exception_stats.values() for name in names
            }
            for metric, by_value in tally.reward_stats.items():
                for value, name in ((value, name) for value, names in by_value.items() for name in names):
                    rewards.setdefault(name, {})[metric] = value
            for name, task in _tasks_of_trials(rewards, config.n_attempts).items():
                trial = {
                    "task_name": task,
                    "source": None if dataset == "adhoc" else dataset,
                    "config": settings,
                    "agent_info": {"name": agent, "model_info": {"name": settings.agent.model or model}},
                    "verifier_result": {"rewards": rewards[name]},
                }
                yield parse(_TrialResult, trial, _RESULT)


def _tasks_of_trials(trials: Iterable[str], n_attempts: int) -> dict[str, str]:
    """Tasks whose names were cut to one and the same cannot be told apart, so each of their trials is its own item."""
    tasks = {trial: trial.rpartition("__")[0] or trial for trial in trials}
    counts = Counter(tasks.values())
    most = max([n_attempts, *(count for task, count in counts.items() if len(task) < _CUT_LENGTH)])
    return {trial: trial if counts[task] > most else task for trial, task in tasks.items()}


def _is_job(document: Document) -> bool:
    return has_keys(document, "n_total_trials", "stats")


def claims(document: Document) -> bool:
    return (
        _is_job(document)
        or has_keys(document, "task_name", "trial_name", "agent_info")
        or has_keys(document, "trial_uri", "task_checksum")
    )


def companions(path: Path) -> list[Path]:
    """A trial brings the rest of its job: alone, it would pass for a whole run."""
    is_job = _is_job(Document(path.name, path))
    if not path.name.startswith(_RESULT) or not (is_job or "__" in path.absolute().parent.name):
        return []
    job = path.parent if is_job else path.absolute().parent.parent
    results = existing([job / _RESULT, *(folder / _RESULT for folder in sorted(job.glob("*/")))])
    others = [file for file in results if not file.samefile(path) and claims(Document(file.name, file))]
    return others + existing([job / _CONFIG])


def by_products(path: Path) -> list[Path]:
    trials = [
        file.parent for file in (path, *companions(path)) if "__" in file.parent.name and file.parent != path.parent
    ]
    return [
        *trials,
        *(path.with_name(name) for name in (_CONFIG, "lock.json", "job.log", "agent", "verifier", "artifacts")),
    ]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    ledger = RunLedger(documents[0], options)
    job, config, trials = _Job(), _JobConfig(), []
    for document in documents:
        if given_path(document).name == _CONFIG:
            config = load(_JobConfig, document)
        elif _is_job(document):
            job = load(_Job, document)
        else:
            try:
                trials.append((document.name, 1, load(_TrialResult, document)))
            except InputError as error:
                ledger.reject(1, error.cause, error.place, document.name)
    trials = trials or [
        (ledger.name, row, each) for row, each in enumerate(job.trial_results or job.tallied_trials(config), 1)
    ]
    rewards = list(dict.fromkeys(name for _, _, trial in trials for name in trial.verifier_result.rewards))
    ledger.require_metric(rewards)
    if len(rewards) > 1 and "reward" not in rewards and not options.metric:
        raise ledger.refusal(f"its trials have several rewards; give --metric, from: {', '.join(rewards)}")
    metric = ledger.choose_metric(rewards, rewards[0] if len(rewards) == 1 else "reward")

    tasks = {trial.task_name for _, _, trial in trials}
    is_distinct = len(set(map(item_of, tasks))) == len(tasks)
    runs: dict[tuple[str | None, ...], list[ItemResult]] = defaultdict(list)
    settings: dict[tuple[str | None, ...], dict[str, Any]] = {}
    for file, row, trial in trials:
        agent, usage = trial.agent_info, trial.agent_result
        score = trial.verifier_result.rewards.get(metric) if trial.reward_valid else None
        attempt = ItemResult(
            file,
            row,
            item_of(trial.task_name) if is_distinct else trial.task_name,
            score,
            errored=score is None,
            cost=usage.cost_usd,
            tokens=number(usage.n_input_tokens + usage.n_output_tokens) or None,
            seconds=seconds_between(trial.started_at, trial.finished_at),
        )
        stated = named({"version": agent.version}, ["version"]) | trial.config.agent.settings
        model = _model(ledger, agent.model_info.name, config)
        run = (model and with_effort(model, stated), agent.name, trial.config.timeout, trial.source)
        runs[run].append(attempt)
        settings[run] = stated
    is_unfinished = len(trials) < job.n_total_trials if job.n_total_trials else len(trials) == 1
    is_one = len({source for *_, source in runs}) == 1
    for subject, attempts in runs.items():
        model, *harness, source = subject
        dataset = config.dataset(source)
        name = benchmark_of(source, dataset.version, dataset.ref)
        facts = {
            "model": model,
            "partial": is_unfinished or bool(dataset.task_names or dataset.exclude_task_names or dataset.n_tasks),
            "measured_on": job.started_at,
            "settings": settings[subject] | ({TASK_VERSION: dataset.ref[:19]} if dataset.ref else {}),
        }
        benchmark = name if name and not is_one else ledger.benchmark(name)
        ledger.add_run(mean_run(benchmark, [*harness, None if metric == "reward" else metric], attempts, **facts))
    return ledger.close(
        NAME, f"The model is agent_info.model_info, the agent its harness, and a trial's score {metric}."
    )


def _model(ledger: RunLedger, stated: str | None, config: _JobConfig) -> str | None:
    """A model that was served as `unknown` takes the name that the user gave to the job or its folder."""
    if not stated or names_a_model(stated) or ledger.options.model:
        return stated
    labels = (config.job_name, Path(config.jobs_dir).name)
    label = next((each for each in labels if not is_only_a_date_or_role(each)), None)
    warning = f"The log calls its model {stated}, so it is named {label}, after the job; --model gives another name."
    if label:
        ledger.warnings.append(warning)
    return label
