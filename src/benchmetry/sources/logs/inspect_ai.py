"""Inspect logs: the `.eval` zip and the `.json` form."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import Field

from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.archive import Archive, is_zip
from benchmetry.sources.loaders import load_json
from benchmetry.sources.logs import metrics
from benchmetry.sources.logs.inspect_header import Header, Scorer, usage_of
from benchmetry.sources.logs.records import (
    Id,
    LogRecord,
    Number,
    named,
    number,
    opening_keys,
    parse,
    parse_each,
    short_answer,
)
from benchmetry.sources.logs.runs import (
    MACRO_AVERAGE,
    OTHER_METRIC,
    Headline,
    ItemResult,
    Run,
    RunLedger,
    digest,
)
from benchmetry.sources.reading import Document, Reading

NAME = "Inspect"

_HEADER, _START, _SUMMARIES = "header.json", "_journal/start.json", "summaries.json"
_SAMPLE_MEMBER = re.compile(r"samples/.*_epoch_\d+\.json", re.S)
_LETTERS = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_SUBSET_KEYS = ("subset", "subject", "category", "domain", "subdomain", "repo", "topic")


class _Score(LogRecord):
    value: Any = None
    answer: Any = None


class _Sample(LogRecord):
    id: Id
    epoch: int = 1
    input: Any = None
    choices: list[str] = Field(default_factory=list)
    target: Any = None
    scores: dict[str, _Score] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)
    model_usage: dict[str, dict[str, Any]] = Field(default_factory=dict)
    total_time: Number = None
    error: Any = None
    invalidation: Any = None
    wording: Any = None


def claims(document: Document) -> bool:
    if not is_zip(document):
        return opening_keys(document).get("eval") == "{" and {"created", "run_id"} <= opening_keys(document, 2).keys()
    try:
        with Archive(document) as archive:
            return _START in archive or (_HEADER in archive and _SUMMARIES in archive)
    except InputError:
        return document.name.endswith(".eval")


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    document = documents[0]
    if not is_zip(document):
        log = load_json(document)
        header = parse(Header, log, document.name)
        samples = log.get("samples") or []
        if not isinstance(samples, list):
            raise InputError(document.name, "a list is expected", "samples")
        return _read(document, options, header, samples)
    with Archive(document) as archive:
        header = parse(Header, archive.json(_HEADER if _HEADER in archive else _START), document.name)
        return _read(document, options, header, _archived_samples(archive, header, whole=options.item_text))


def _archived_samples(archive: Archive, header: Header, *, whole: bool) -> Iterator[object]:
    """The summaries where they say enough, since a whole sample holds its transcript. They cut long inputs short."""
    if _SUMMARIES in archive and not (whole or header.invalidated or header.has_shuffled_ids):
        summaries = archive.json(_SUMMARIES)
        if isinstance(summaries, list) and all(isinstance(each, dict) and "model_usage" in each for each in summaries):
            yield from summaries
            return
    yield from map(archive.json, filter(_SAMPLE_MEMBER.fullmatch, archive.names))


def _read(document: Document, options: ReadOptions, header: Header, records: Iterable[object]) -> Reading:
    ledger = RunLedger(document, options, header.model)
    samples = _latest(ledger, records)
    scorer = _choose_scorer(ledger, header, [sample for _, sample in samples])
    metric = header.metric_of(scorer)
    # Older logs do not mark a `grouped()` metric, whose names are the values of a key of the samples' metadata.
    if metric not in (None, "accuracy", "mean", scorer.overall) and any(
        metric in each.metadata.values() for _, each in samples
    ):
        metric = None
    results = [result for row, sample in samples if (result := _result(ledger, header, scorer, metric, row, sample))]
    if header.has_shuffled_ids:
        ledger.warnings.append(
            "The dataset was shuffled and has no ids, so items are named by a hash of their input and cannot be "
            "exported as a subset. Give the samples ids, for example with auto_id=True."
        )
    if header.status != "success":
        ledger.warnings.append(f"The evaluation did not finish: its status is {header.status}.")

    n_run = header.n_run or len({result.item for result in results})
    # An adaptive test's dataset is only its first batch.
    whole = header.eval.metadata.get("full_dataset_samples")
    n_planned = whole if isinstance(whole, int) and whole > 0 else header.eval.dataset.samples
    headline = None
    if metric and (value := number(scorer.metrics[metric].value)) is not None:
        stderr = next((number(each.value) for name, each in scorer.metrics.items() if "stderr" in name), None)
        n_items = min(n_run, scorer.scored_samples or n_run) or None
        headline = Headline(value, 1 if metrics.is_proportion(metric) else None, stderr, n_items)
    elif metric:
        ledger.reject(1, "the score is not a number", f"{scorer.name}: {metric}")
    ledger.skip(OTHER_METRIC, sum(len(each.reported) for each in header.results.scores) - bool(metric))

    def add(harness: Sequence[str | None], headline: Headline | None, results: Sequence[ItemResult]) -> None:
        run = Run(
            header.benchmark,
            [*header.harness(scorer), *harness],
            headline,
            headline.value if headline and not header.invalidated else None,
            results,
            n_planned=n_planned,
            partial=header.status != "success" or header.invalidated or n_run < (n_planned or 0),
            measured_on=header.eval.created,
            settings=header.settings,
            usage=header.usage,
        )
        ledger.add_run(run)

    reducer = None if scorer.reducer == "mean" or header.epochs == 1 else scorer.reducer
    other_metric = None if metric in (None, "accuracy", "mean", scorer.overall) else metric
    is_macro = metric == scorer.overall and scorer.grouping.get("all") == "groups"
    if reducer or other_metric:
        # Such as pass@5, which is another measurement than the mean of the attempts.
        add([other_metric, reducer], headline, ())
        headline = None
    add([MACRO_AVERAGE if is_macro else None], headline, results)
    return ledger.close(NAME, f"The model is eval.model, the benchmark eval.task, and the score that of {scorer.name}.")


def _latest(ledger: RunLedger, records: Iterable[object]) -> list[tuple[int, _Sample]]:
    samples: dict[tuple[str, int], tuple[int, _Sample]] = {}
    for row, sample in parse_each(_Sample, records, ledger):
        ledger.skip("an attempt that a later one replaced", (sample.id, sample.epoch) in samples)
        sample.wording = ledger.item_text(_question(sample), sample.choices, sample.target)
        sample.input = _fingerprint(sample)
        samples[sample.id, sample.epoch] = row, sample
    return list(samples.values())


def _question(sample: _Sample) -> object:
    """The input, or its last message from the user: earlier ones are few-shot examples."""
    if not isinstance(sample.input, list):
        return sample.input
    asked = [each.get("content") for each in sample.input if isinstance(each, dict) and each.get("role") == "user"]
    if asked and isinstance(asked[-1], list):
        return "\n".join(str(part.get("text", "")) for part in asked[-1] if isinstance(part, dict))
    return asked[-1] if asked else None


def _fingerprint(sample: _Sample) -> str:
    """Messages carry random ids, and choices may be shuffled."""
    messages = sample.input if isinstance(sample.input, list) else [sample.input]
    contents = [message.get("content") if isinstance(message, dict) else message for message in messages]
    return digest([contents, sorted(sample.choices)], 16)


def _choose_scorer(ledger: RunLedger, header: Header, samples: Sequence[_Sample]) -> Scorer:
    """The log's headline scorer or the one asked for. An unfinished log names its scorers only in its samples."""
    scorers = header.scorers()
    if not scorers:
        parts = {
            (part, name): None
            for sample in samples
            for name, score in sample.scores.items()
            for part in (score.value if isinstance(score.value, dict) else [name])
        }
        scorers = [Scorer(name=part, scorer=name) for part, name in parts]
        scorers = scorers or [Scorer(name=planned.name) for planned in header.eval.scorers]
    names = [scorer.name for scorer in scorers]
    ledger.require_metric(names)
    return scorers[names.index(ledger.choose_metric(names, names[0]))] if scorers else Scorer(name="")


def _result(
    ledger: RunLedger, header: Header, scorer: Scorer, metric: str | None, row: int, sample: _Sample
) -> ItemResult | None:
    score = sample.scores.get(scorer.name) or sample.scores.get(scorer.scorer) or _Score()
    value = score.value
    if isinstance(value, dict):
        value = value.get(scorer.name, value.get(metric, value))
    credit = _LETTERS.get(value, _WORDS.get(value.lower(), number(value))) if isinstance(value, str) else number(value)
    is_unscored = value is None or value != value
    if credit is None and not is_unscored:
        text = f"sample {sample.id}, epoch {sample.epoch}, value {short_answer(value) or '(not shown)'}"
        ledger.reject(row, "the score is neither a number nor C, I, P or N", text)
        return None
    cost, tokens = usage_of(sample.model_usage, header.eval.model)
    return ItemResult(
        ledger.name,
        row,
        sample.input if header.has_shuffled_ids else sample.id,
        None if sample.invalidation else credit,
        errored=sample.error is not None,
        answer=short_answer(score.answer),
        key=short_answer(sample.target),
        subset=next(
            map(str, named(sample.metadata, [str(scorer.grouping.get("group_key")), *_SUBSET_KEYS]).values()), None
        ),
        task=header.eval.task,
        sample_id=None if header.has_shuffled_ids else sample.id,
        seconds=sample.total_time,
        cost=cost,
        tokens=tokens,
        wording=sample.wording,
    )
