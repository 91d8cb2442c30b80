"""MTEB: `ORG__MODEL/REVISION/[experiments/NAME/]TASK.json`, with the `model_meta.json` beside it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from benchmetry.conventions import COVERS, N_SUBSETS
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.loaders import load_json
from benchmetry.sources.logs.records import (
    Id,
    LogRecord,
    existing,
    folded,
    given_path,
    has_keys,
    load,
    named,
    number,
    parse,
    with_selection,
)
from benchmetry.sources.logs.runs import MACRO_AVERAGE, Headline, Run, RunLedger, digest
from benchmetry.sources.reading import Document, Reading

NAME = "MTEB"

_SPLITS = ("test", "dev", "validation")
# MTEB scores these on `dev`. Their `test` split, which older files also hold, is TREC's 43 queries.
_SCORED_ON_DEV = ("MSMARCO", "MSMARCO-Fa", "MSMARCO-VN", "mMARCO-NL")


class _TaskScores(LogRecord):
    task_name: Id
    scores: dict[str, list[dict[str, Any]]] = Field(min_length=1)


class _ModelMeta(LogRecord):
    name: str | None = None
    experiment_kwargs: dict[str, Any] = Field(default_factory=dict)


def claims(document: Document) -> bool:
    # A multilingual task's scores run past the first bytes, and sorted keys put its name after them.
    return (
        has_keys(document, "mteb_version", "scores")
        or has_keys(document, "mteb_dataset_name")
        or has_keys(document, "dataset_revision", "task_name", "scores")
    )


def companions(path: Path) -> list[Path]:
    return existing([path.with_name("model_meta.json")])


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main, *others = documents
    meta = load(_ModelMeta, others[0]) if others else _ModelMeta()
    ledger = RunLedger(main, options, _model(main, meta))
    content = load_json(main)
    if isinstance(content, dict) and "mteb_dataset_name" in content:
        raise ledger.refusal("MTEB before 1.11 does not record a task's main score; load and save it with a later MTEB")
    task = parse(_TaskScores, content, main.name)
    splits, metric = _scored_splits(task.task_name, task.scores), options.metric or "main_score"
    split, subsets = " and ".join(splits), [subset for name in splits for subset in task.scores[name]]
    ledger.skip("another split", sum(map(len, task.scores.values())) - len(subsets))
    values = [value for subset in subsets if (value := number(subset.get(metric))) is not None]
    if not values or len(values) < len(subsets):
        raise ledger.refusal(f"its {split} split has no number under {metric}")
    names = sorted({str(subset.get("hf_subset", "default")) for subset in subsets})
    covered = f"{MACRO_AVERAGE} of {len(names)} subsets {digest(names, 6)}" if len(names) > 1 else names[0]
    harness = [
        "mteb",
        None if split == "test" else split,
        None if folded(covered) == "default" else covered,
        options.metric,
    ]
    settings = {COVERS: f"{split}: {covered}", N_SUBSETS: len(subsets)}
    ledger.add_run(Run(task.task_name, harness, Headline(sum(values) / len(values), signed=True), settings=settings))
    return ledger.close(NAME, f"The benchmark is task_name, and the score {metric} on the {split} split.")


def _scored_splits(task: str, splits: Collection[str]) -> list[str]:
    """A task with none of the usual splits, such as one for each length of context, is the mean of those it has."""
    usual = [name for name in (("dev", *_SPLITS) if task in _SCORED_ON_DEV else _SPLITS) if name in splits]
    return usual[:1] or sorted(name for name in splits if name != "train") or ["train"]


def _model(document: Document, meta: _ModelMeta) -> str | None:
    """An experiment, such as a shorter embedding, is named apart from the model that it changes."""
    folders = given_path(document).parts[:-1]
    is_filed_apart = folders[-2:-1] == ("experiments",) and "__" in "".join(folders[-4:-3])
    above = folders[-4:-2] if is_filed_apart else folders[-2:]
    name = meta.name or next((each.replace("__", "/") for each in reversed(above) if "__" in each.strip("_")), None)
    if not (changes := meta.experiment_kwargs):
        return f"{name} ({folders[-1]})" if is_filed_apart else name
    shown = named(changes, changes)
    return name and with_selection(name, shown if shown == changes else shown | {"settings": digest(changes, 6)})
