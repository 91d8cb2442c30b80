"""py-irt's records: `{"subject_id": ..., "responses": {item: result}}`, one per model.

A result is a number, true or false, or `{"successes": ..., "trials": ...}`.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.tabular.grid import CellGrid, Cells, GridBuilder, cell_text

_DETAILS = ("benchmark", "date")


def is_subject(record: Any) -> bool:
    return isinstance(record, dict) and "subject_id" in record and isinstance(record.get("responses"), dict)


def _result(value: Any) -> tuple[str, str, str]:
    """The score, successes and trials."""
    if isinstance(value, dict) and "successes" in value:
        return "", cell_text(value["successes"]), cell_text(value.get("trials"))
    return cell_text(value), "", ""


def _describe(subjects: list[dict[str, str]], options: ReadOptions) -> dict[str, list[str]]:
    """Each subject's fields. Where a record names its model and agent, those are the model and the harness."""

    def field(name: str, *keys: str) -> list[str]:
        keys = (options.columns[name],) if name in options.columns else keys
        return [next((subject[key] for key in keys if subject.get(key)), "") for subject in subjects]

    labels, models = field("label", "subject_id"), field("model", "model", "subject_id")
    harnesses = field("harness", "harness", "agent")
    # Subjects that share a model and an agent are still different runs, and not repeats of one.
    sharing = Counter((model, harness) for model, harness, _ in set(zip(models, harnesses, labels, strict=True)))
    harnesses = [
        f"{harness} ({label})".strip() if sharing[model, harness] > 1 else harness
        for model, harness, label in zip(models, harnesses, labels, strict=True)
    ]
    fields = {"model": models, "harness": harnesses, **{name: field(name, name) for name in _DETAILS}}
    fields["run_label"] = labels if labels != models else []
    return {name: texts for name, texts in fields.items() if name == "model" or any(texts)}


def subjects_grid(records: Iterable[tuple[int, Any]], name: str, options: ReadOptions) -> CellGrid:
    """A long grid with a row per response, headed by the fields' own names."""
    builder, subjects, counts, faults = GridBuilder(name), [], [], []
    rows: list[tuple[str, ...]] = []
    lines: list[int] = []
    for line, record in records:
        if not is_subject(record):
            faults.append((line, "the record lacks a subject_id or an object of responses"))
            continue
        responses = record["responses"]
        subjects.append({key: cell_text(value) for key, value in record.items() if key != "responses"})
        counts.append(len(responses))
        rows += [
            (item, value, "", "") if type(value) is str else (item, *_result(value))
            for item, value in responses.items()
        ]
        lines += [line] * len(responses)
        if len(rows) > 100_000:
            builder.add_rows(rows, lines)
            rows, lines = [], []
    builder.add_rows(rows, lines)
    cells, numbers, _ = builder.finish(header=["item", "score", "successes", "trials"])
    results = cells.codes.T[: 4 if cells.codes[1:, 2:].any() else 2]
    described = _describe(subjects, options)
    # One dictionary has to serve every column.
    merged = Cells.of(chain(cells.texts, *([field, *texts] for field, texts in described.items())))
    known, added = np.split(merged.codes, [len(cells.texts)])
    codes = np.vstack([added.reshape(len(described), -1).repeat([1, *counts], axis=1), known[results]]).T
    return CellGrid("py-irt", Cells(codes, merged.texts), numbers, headed=True, faults=faults, mapped=True)
