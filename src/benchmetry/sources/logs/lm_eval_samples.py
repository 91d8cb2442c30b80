"""lm-evaluation-harness samples: one line for each document and filter."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from pydantic import Field

from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.records import Count, LogRecord, number, opening_keys, parse_lines, short_answer
from benchmetry.sources.logs.runs import OTHER_METRIC, ItemResult, RunLedger
from benchmetry.sources.reading import Document

_QUESTION_KEYS = ("question", "problem", "query", "goal", "sentence", "input", "prompt")
# How each metric of a multiple-choice task measures a choice, to divide its log-likelihood by.
_LENGTH = {"acc": lambda _: 1, "acc_norm": len, "acc_bytes": lambda choice: len(choice.encode())}


class TaskConfig(LogRecord):
    """A task's entry in the results file's `configs`."""

    output_type: str | None = None
    target_delimiter: str = " "
    metric_list: list[dict[str, Any]] = Field(default_factory=list)
    filter_list: list[dict[str, Any]] = Field(default_factory=list)
    generation_kwargs: dict[str, Any] = Field(default_factory=dict)

    def filters(self) -> list[str]:
        return [str(entry.get("name")) for entry in self.filter_list]

    def is_mean(self, metric: str) -> bool:
        stated = [entry.get("aggregation") for entry in self.metric_list if entry.get("metric") == metric]
        return all(aggregation in (None, "mean", "nanmean") for aggregation in stated)


class _SampleLine(LogRecord, extra="allow"):
    doc_id: Count
    filter: str | None = None
    doc: Any = None
    target: Any = None
    arguments: Any = None
    filtered_resps: list[Any] = Field(default_factory=list)


def is_samples(document: Document) -> bool:
    keys = opening_keys(document)
    return "doc_id" in keys and (keys.get("doc") == "{" or "filtered_resps" in keys)


def read_samples(
    ledger: RunLedger,
    document: Document,
    task: str,
    config: TaskConfig,
    metric: str,
    order: Sequence[str],
    wanted: Sequence[str],
) -> list[tuple[str, ItemResult]]:
    """Each result with its filter. Older logs do not name the filter, but repeat a document in the filters' `order`."""
    found: dict[tuple[str, int], ItemResult] = {}
    occurrences: Counter[int] = Counter()
    for row, sample in parse_lines(_SampleLine, document, ledger):
        position = occurrences[sample.doc_id]
        occurrences[sample.doc_id] += 1
        name = sample.filter or (order[position] if position < len(order) else None)
        value = (sample.model_extra or {}).get(metric)
        if name is None or (name, sample.doc_id) in found:
            ledger.reject(row, "it repeats a document and filter", f"doc_id {sample.doc_id}", file=document.name)
        elif name not in wanted:
            ledger.skip(OTHER_METRIC)
        elif not metrics.is_proportion(metric) or not _is_item_score(value):
            ledger.skip("the metric has no score for a single item")
        else:
            answer, key = _answer_and_key(sample, config, metric)
            score = sum(value) / len(value) if isinstance(value, list) else number(value)
            found[name, sample.doc_id] = ItemResult(
                document.name,
                row,
                f"{task}/{sample.doc_id}",
                score,
                answer=answer,
                key=key,
                task=task,
                sample_id=str(sample.doc_id),
                wording=ledger.item_text(*_wording(sample, config)) if ledger.options.item_text else None,
            )
    # A task with its own scoring, or with the choices in its contexts, defeats the reconstruction.
    if config.output_type == "multiple_choice" and not all(map(_explains_score, found.values())):
        found = {place: result._replace(answer=None, key=None) for place, result in found.items()}
    return [(name, result) for (name, _), result in found.items()]


def _is_item_score(value: object) -> bool:
    """A list of booleans is partial credit. Other lists, such as (gold, prediction), feed a corpus-level metric."""
    if isinstance(value, list):
        return bool(value) and all(isinstance(part, bool) for part in value)
    return value is None or isinstance(value, float) or number(value) is not None


def _explains_score(result: ItemResult) -> bool:
    return not (result.answer and result.key) or (result.answer == result.key) == (result.score == 1)


def _requests(sample: _SampleLine) -> list[tuple[Any, Any]]:
    """Each request's prompt, with its continuation or its generation settings."""
    requests = sample.arguments.values() if isinstance(sample.arguments, dict) else sample.arguments
    return [(each.get("arg_0"), each["arg_1"]) if isinstance(each, dict) else (each[0], each[1]) for each in requests]


def _wording(sample: _SampleLine, config: TaskConfig) -> tuple[object, object, object]:
    """The question, options and reference. The document comes before the prompt, which holds the few-shot examples."""
    doc = {key.lower(): value for key, value in sample.doc.items()} if isinstance(sample.doc, dict) else {}
    try:
        requests = _requests(sample)
    except (TypeError, LookupError):
        requests = []
    texts = [*(doc.get(key) for key in _QUESTION_KEYS), *(prompt for prompt, _ in requests[:1])]
    question = next((text for text in texts if isinstance(text, str) and text), None)
    if config.output_type == "multiple_choice":
        choices = [str(choice).removeprefix(config.target_delimiter) for _, choice in requests]
        # The continuations are the options in the order asked, unless they are only their letters.
        if all(len(choice.strip("() ")) == 1 and choice.strip("() ").isupper() for choice in choices):
            choices = _listed_choices(doc)
        by_index = {str(index): choice for index, choice in enumerate(choices)}
        return question, choices, by_index.get(str(sample.target), sample.target)
    return question, _listed_choices(doc), sample.target


def _listed_choices(doc: dict[str, Any]) -> list[Any]:
    listed = doc.get("choices") or doc.get("options")
    listed = listed.get("text") if isinstance(listed, dict) else listed
    return listed if isinstance(listed, list) else []


def _answer_and_key(sample: _SampleLine, config: TaskConfig, metric: str) -> tuple[str | None, str | None]:
    if config.output_type == "generate_until":
        answer = short_answer(sample.filtered_resps)
        return None if answer == "[invalid]" else answer, short_answer(sample.target)
    if config.output_type != "multiple_choice" or metric not in _LENGTH:
        return None, None
    try:
        choices = [choice.removeprefix(config.target_delimiter) for _, choice in _requests(sample)]
        likelihoods = [
            float(response[0]) / _LENGTH[metric](choice)
            for response, choice in zip(sample.filtered_resps, choices, strict=True)
        ]
        answer = ascii_uppercase[likelihoods.index(max(likelihoods))]
        letters = dict(zip(choices, ascii_uppercase, strict=False))
        letters |= {str(index): letter for index, letter in enumerate(ascii_uppercase[: len(choices)])}
        return answer, letters.get(str(sample.target))
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return None, None
