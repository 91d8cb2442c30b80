"""HELM: a run's folder, with `run_spec.json` as its main file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.loaders import load_json
from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.records import (
    Count,
    Day,
    Id,
    LogRecord,
    Number,
    existing,
    given_path,
    load,
    named,
    opening_keys,
    parse,
    parse_each,
    short_answer,
    with_selection,
)
from benchmetry.sources.logs.runs import OTHER_METRIC, SAMPLING, Headline, ItemResult, Run, RunLedger
from benchmetry.sources.reading import Document, Reading

NAME = "HELM"

_STATS, _INSTANCES, _STATE = "stats.json", "per_instance_stats.json", "scenario_state.json"
_UNUSED = ("scenario.json", "instances.json", "display_predictions.json", "display_requests.json")
# A run's files do not say which metric leads. A scenario's own comes before those that most scenarios compute.
_MAIN_METRICS = (
    "safety_score",
    "wildbench_score_rescaled",
    "f1_set_match",
    "chain_of_thought_correctness",
    "ifeval_strict_accuracy",
    "omni_math_accuracy",
    "math_equiv_chain_of_thought",
    "math_equiv",
    "final_number_exact_match",
    "exact_match_indicator",
    "f1_score",
    "quasi_exact_match",
    "exact_match",
)
# These compute the common metrics too, but HELM's schemas rank them by another.
_SCENARIO_METRICS = {
    r"wmt|translat|flores|language_pair|target_language": ("bleu_4",),
    r"summariz": ("rouge_2",),
    r"^code\b": ("pass", "test_avg"),
    r"^(the_pile|ice|twitter_aae)\b": ("bits_per_byte",),
    r"^(lextreme|lex_glue)\b": ("classification_macro_f1",),
    r"^msmarco.*trec": ("NDCG@10",),
    r"^msmarco": ("RR@10",),
}
_SELECTORS = ("dataset", "subject", "subset", "task", "language_pair")


class _Adapter(LogRecord, extra="allow"):
    model: Id
    method: str = ""
    max_train_instances: Count | None = None
    max_eval_instances: Count | None = None


class _Scenario(LogRecord):
    args: dict[str, Any] = Field(default_factory=dict)


class _RunSpec(LogRecord):
    name: Id
    adapter_spec: _Adapter
    scenario_spec: _Scenario = Field(default_factory=_Scenario)

    @property
    def benchmark(self) -> str:
        """Where each dataset has a scenario class without arguments, only the run's name tells which was run."""
        name, _, listed = self.name.partition(":")
        stated = {key: value for key, _, value in (pair.partition("=") for pair in listed.split(","))}
        arguments = self.scenario_spec.args
        if name == "commonsense" and "dataset" in stated:
            return stated["dataset"]
        return with_selection(name, named(arguments, arguments) or named(stated, _SELECTORS))


class _StatName(LogRecord):
    name: str
    split: str | None = None
    sub_split: str | None = None
    perturbation: Any = None


class _Stat(LogRecord):
    name: _StatName
    mean: Number = None

    @property
    def is_plain(self) -> bool:
        return self.name.perturbation is None and self.name.sub_split is None and self.mean is not None


class _StatList(LogRecord):
    stats: list[_Stat]


class _InstanceStats(_StatList):
    instance_id: Id
    train_trial_index: int = 0
    perturbation: Any = None


class _Text(LogRecord):
    text: str = ""


class _Reference(LogRecord):
    output: _Text = Field(default_factory=_Text)
    tags: list[str] = Field(default_factory=list)


class _Instance(LogRecord):
    id: Id
    input: _Text = Field(default_factory=_Text)
    references: list[_Reference] = Field(default_factory=list)
    perturbation: Any = None


class _Reply(LogRecord):
    success: bool = True
    completions: list[_Text] = Field(default_factory=list)
    request_datetime: Day = None


class _Request(LogRecord):
    instance: _Instance
    train_trial_index: int = 0
    output_mapping: dict[str, str] = Field(default_factory=dict)
    result: _Reply = Field(default_factory=_Reply)


class _State(LogRecord):
    request_states: list[_Request]


def claims(document: Document) -> bool:
    keys = opening_keys(document)
    is_stats = {"sum_squared", "count", "name"} <= opening_keys(document, 2).keys()
    return keys.get("adapter_spec") == "{" or is_stats or {"instance_id", "stats"} <= opening_keys(document, 2).keys()


def companions(path: Path) -> list[Path]:
    if "scenario_spec" not in opening_keys(Document(path.name, path)):
        return []
    return existing(path.with_name(name) for name in (_STATS, _INSTANCES, _STATE, *_UNUSED))


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main = documents[0]
    files = {given_path(document).name: document for document in documents[1:]}
    if _STATS not in files:
        raise InputError(main.name, f"a HELM run needs its run_spec.json and {_STATS} together; give the run's folder")
    spec = load(_RunSpec, main)
    adapter = spec.adapter_spec
    ledger = RunLedger(main, options, adapter.model)
    stats = parse(_StatList, {"stats": load_json(files[_STATS])}, files[_STATS].name).stats
    plain = {(stat.name.name, stat.name.split): stat.mean for stat in stats if stat.is_plain}
    split = "test" if any(each == "test" for _, each in plain) else "valid"
    means = {name: mean for (name, each), mean in plain.items() if each == split and mean is not None}
    metric = _choose_metric(ledger, list(means), spec)
    ledger.skip(OTHER_METRIC, sum(stat.name.name != metric for stat in stats))
    ledger.skip("another split, or a perturbed copy", sum(stat.name.name == metric for stat in stats) - 1)

    requests = _requests(ledger, files.get(_STATE))
    results = _results(ledger, files[_INSTANCES], metric, split, requests) if _INSTANCES in files else []
    n_sampled = sum(mean or 0 for (name, _), mean in plain.items() if name == "num_instances")
    n_items = round(min(max(means.get("num_instances", 0), 0), 1e12)) or None
    shots = adapter.max_train_instances
    run = Run(
        spec.benchmark,
        ["helm", adapter.method, None if shots is None else f"{shots}-shot", metric],
        Headline(means[metric], 1 if metrics.is_proportion(metric) else None, n_items=n_items),
        means[metric],
        results,
        # The cap was reached, so HELM drew a sample; the scenario's size is not recorded.
        partial=adapter.max_eval_instances is not None and n_sampled >= adapter.max_eval_instances,
        measured_on=max(filter(None, (each.result.request_datetime for each in requests.values())), default=None),
        settings={"split": split}
        | named(adapter.model_extra or {}, (*SAMPLING, "num_train_trials", "model_deployment")),
    )
    ledger.add_run(run)
    return ledger.close(NAME, f"The model is adapter_spec.model, the benchmark the scenario, and the score {metric}.")


def leading_metrics(benchmark: str) -> list[str]:
    """The metrics that may be a scenario's main one, the likeliest first."""
    own = (names for pattern, names in _SCENARIO_METRICS.items() if re.search(pattern, benchmark))
    return [*next(own, ()), *_MAIN_METRICS]


def _choose_metric(ledger: RunLedger, available: Sequence[str], spec: _RunSpec) -> str:
    ledger.require_metric(available)
    is_choice = spec.adapter_spec.method.startswith("multiple_choice")
    leading = ("chain_of_thought_correctness", "exact_match") if is_choice else ()
    known = [
        name
        for name in (ledger.options.metric, *leading, *leading_metrics(spec.benchmark))
        if name and name in available
    ]
    if not known:
        raise InputError(ledger.name, f"its main metric is unknown; give --metric, from: {', '.join(available)}")
    return ledger.choose_metric(known, known[0])


def _requests(ledger: RunLedger, document: Document | None) -> dict[tuple[str, int], _Request]:
    """Requests add only answers and errors, so a run still loads when their file is too large or damaged."""
    try:
        requests = load(_State, document).request_states if document else []
    except InputError as error:
        ledger.warnings.append(f"Chosen answers were not read: {error}.")
        return {}
    return {(each.instance.id, each.train_trial_index): each for each in requests if not each.instance.perturbation}


def _results(
    ledger: RunLedger, document: Document, metric: str, split: str, requests: dict[tuple[str, int], _Request]
) -> list[ItemResult]:
    entries = load_json(document)
    if not isinstance(entries, list):
        raise InputError(document.name, "a list of instances is expected")
    attempts: dict[tuple[str, int], tuple[int, dict[str, float | None]]] = {}
    for row, entry in parse_each(_InstanceStats, entries, ledger, document.name):
        values = {stat.name.name: stat.mean for stat in entry.stats if stat.name.split == split}
        place = (entry.instance_id, entry.train_trial_index)
        if entry.perturbation or not values or any(stat.name.perturbation for stat in entry.stats):
            ledger.skip("another split, or a perturbed copy")
        else:
            # Each of a run's metric classes writes its own entry for an instance.
            ledger.skip(OTHER_METRIC, place in attempts)
            attempts.setdefault(place, (row, {}))[1].update(values)
    return [
        _result(ledger, ItemResult(document.name, row, place[0], values.get(metric)), values, requests.get(place))
        for place, (row, values) in attempts.items()
    ]


def _result(
    ledger: RunLedger, result: ItemResult, values: dict[str, float | None], request: _Request | None
) -> ItemResult:
    tokens = sum(values.get(name) or 0 for name in ("num_prompt_tokens", "num_completion_tokens"))
    result = result._replace(tokens=tokens or None, seconds=values.get("inference_runtime"))
    if request is None:
        return result
    correct = [reference.output.text for reference in request.instance.references if "correct" in reference.tags]
    choices = list(request.output_mapping.values())
    result = result._replace(wording=ledger.item_text(request.instance.input.text, choices, correct))
    if not request.result.success:
        return result._replace(score=None, errored=True)
    if not request.output_mapping:
        return result
    return result._replace(
        answer=short_answer([completion.text for completion in request.result.completions[:1]]),
        key=short_answer([letter for letter, text in request.output_mapping.items() if text in correct]),
    )
