"""Plan a table with a column per benchmark, item or model: which way it lies, and what its cells are."""

import re
from collections.abc import Sequence

import numpy as np

from benchmetry.settings.reading import Kind, Layout
from benchmetry.sources.tabular.columns import (
    Columns,
    Plan,
    describes_items,
    is_descriptive,
    is_summary,
    numeric_columns,
    profile,
)
from benchmetry.sources.tabular.fields import FIELDS, ID_HEADERS, MANY_ITEMS, QUESTION_HEADERS, SPELLINGS
from benchmetry.sources.tabular.ledger import NotResults
from benchmetry.sources.tabular.privacy import listed

_MODEL_NAME = re.compile(
    r"(?i)(?<![a-z])(gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|kimi|glm|olmo|falcon|pythia"
    r"|phi\W?\d|o[134]\b|sonnet|opus|haiku|model(?![a-z]))|\d(\.\d)?b\b"
)
_ITEM_ID = re.compile(r"(?i)(.*[\W_])?(i|q|item|question|problem|sample|example)[\W_]*\d+|\d+")
_BESIDE_MODELS = ("benchmark", "harness", "shots", "date", "origin", "temperature", "developer", "released")
_BESIDE_TESTS = ("benchmark", "harness", "shots", "unit", "metric", "n_items", "subset", "key", "task", "sample_id")
_NUMERIC_DETAILS = ("shots", "date", "temperature", "released", "n_items", "sample_id", "key")


def share_of_models(names: Sequence[str]) -> float:
    """The share of the names that are spelt like a model's, with a well-known family or a size."""
    return float(np.mean([bool(_MODEL_NAME.search(name[:100])) for name in names[:1000]] or [False]))


def _are_item_ids(names: Sequence[str]) -> bool:
    """Whether the names are such as q1, q2 and q3, or are many and all numbered."""
    if len(names) >= 50 and all(name[-1].isdigit() for name in names):
        return True
    return len(names) >= 3 and all(_ITEM_ID.fullmatch(name[-100:]) for name in names[:1000])


def listed_items(columns: Columns, candidates: Sequence[int]) -> int | None:
    """The first of these columns to hold many names that are numbered, put in categories or headed as questions."""
    for at in candidates:
        names = columns.body.column(at).distinct().sort().to_list()
        if len(names) >= MANY_ITEMS and share_of_models(names) < 0.5:
            numbered = np.mean([name[-1].isdigit() for name in names]) >= 0.9
            if numbered or columns.body.keys[at] in QUESTION_HEADERS or columns.find("subset") is not None:
                return at
    return None


def _marked_items(columns: Columns) -> int | None:
    """The items' column in a mark sheet, which has an id or a question down the side and a few columns of verdicts."""
    axis = listed_items(columns, columns.spelt(*ID_HEADERS, *QUESTION_HEADERS))
    if axis is None:
        return None
    body, marks = columns.body, [at for at in columns.measures([axis]) if not describes_items(columns.body.headers[at])]
    headers = [body.headers[at] for at in marks]
    if not 2 <= len(marks) <= len(body.lines) / 4 or _are_item_ids(headers):
        return None
    # Beside a true label of 0 or 1, the other columns may be predictions and no verdicts.
    labels = columns.spelt("label", "truelabel", "goldlabel", "truth", "ytrue", *SPELLINGS["key"])
    if labels and numeric_columns(body, labels, words=False):
        return None
    return axis if profile(body.cells[:, marks]).binary >= 0.9 else None


def _nothing_found(columns: Columns) -> NotResults:
    return NotResults(
        columns.ledger.name,
        f"no scores, responses, votes or metadata were found under its headers ({listed(columns.body.headers, 40)}); "
        "name the fields with --column FIELD=HEADER, the header with --header-row, or the content with --kind",
    )


def _axis(columns: Columns, layout: Layout | None) -> tuple[int, str | None]:
    """The column that names the rows, and what its header says that they are."""
    wanted = {"wide": ["model"], "transposed": ["item", "benchmark"], None: ["model", "item", "benchmark"]}
    if key := next((key for key in wanted[layout] if key in columns.keys), None):
        return columns.keys[key], key
    if layout != "wide" and (task := columns.find("task")) is not None:
        return task, "task"
    if layout != "wide" and columns.ledger.options.kind != "scores":
        items = listed_items(columns, columns.spelt(*ID_HEADERS)) if layout else _marked_items(columns)
        if items is not None:
            return items, "item"
    everything = columns.others([])
    return (columns.others(numeric_columns(columns.body, everything)) or everything)[0], None


def _orientation(columns: Columns, axis: int, key: str | None) -> Layout:
    """The header of the first column decides, unless the names say the opposite. Without one, only the names can."""
    body, ledger = columns.body, columns.ledger
    rows = body.column(axis).distinct().sort().to_list()
    if not (headers := [body.headers[at] for at in columns.measures([axis])]):
        raise _nothing_found(columns)
    in_rows, in_headers = share_of_models(rows), share_of_models(headers)
    seems_wide, seems_transposed = in_rows >= 0.5 and not in_headers, in_headers >= 0.5 and not in_rows
    if key == "model" and (not seems_transposed or len(headers) < 2 or "model" in columns.stated):
        return "wide"
    if key == "benchmark" and not in_headers and columns.find_all(("title", "higher_is_better", "chance")):
        cause = f"{listed(headers, 3)} could be models or could describe the benchmarks"
        raise ledger.refusal(f"{cause}; give --layout transposed or --kind benchmarks")
    if key not in (None, "model") and not seems_wide:
        return "transposed"
    if key is None and (seems_wide or seems_transposed):
        ledger.notes.append("The models' names show which way the table lies; --layout says otherwise.")
        return "wide" if seems_wide else "transposed"
    if len(headers) == 1 and columns.spelt(*ID_HEADERS):
        advice = "if it holds one model's results, give --column score=HEADER; otherwise --layout"
        raise NotResults(ledger.name, f"no header names the scores (it has {listed(body.headers, 40)}); {advice}")
    cause = (
        f"the models could be its rows ({listed(rows, 3)}) or its columns ({listed(headers, 3)}); give --layout "
        "wide for rows or --layout transposed for columns, or name the fields with --column FIELD=HEADER"
    )
    raise ledger.refusal(cause) if key else NotResults(ledger.name, cause)


def _kind(columns: Columns, measures: list[int], tests: Sequence[str]) -> Kind:
    """Responses are mostly 0 or 1, and whole benchmarks' scores seldom are."""
    options, values = columns.ledger.options, profile(columns.body.cells[:, measures])
    ids = _are_item_ids(tests)
    if values.binary >= 0.9 or (values.fractions and values.binary >= 0.5 and (len(tests) >= 10 or options.benchmark)):
        return "responses"
    if ids and (options.max_score or (values.fractions and (values.binary >= 0.1 or options.benchmark))):
        return "responses"
    one_benchmark = options.benchmark and len(tests) > 1 and (values.fractions or ids)
    if not one_benchmark and (values.large or (values.binary < 0.5 and not ids)):
        return "scores"
    raise columns.ledger.refusal(
        f"{listed(tests, 3)} could be benchmarks or the items of one; give --kind scores or --kind responses, "
        "or --column score=HEADER if only one column holds scores"
    )


def plan_matrix(columns: Columns, stated: Layout | None) -> Plan:
    body, headers = columns.body, columns.body.headers
    axis, key = _axis(columns, stated)
    layout = stated or _orientation(columns, axis, key)
    numeric = numeric_columns(body, columns.others([axis]))
    fields = {
        name: at
        for name, at in columns.find_all(_BESIDE_MODELS if layout == "wide" else _BESIDE_TESTS).items()
        if at != axis and (at not in numeric or name in _NUMERIC_DETAILS or name in columns.stated)
    }
    taken = set(fields.values())
    values = [at for at in numeric if at not in taken and headers[at] and columns.may_measure(at, is_summary)]
    measures = [at for at in values if columns.may_measure(at, is_descriptive)]
    if not measures:
        raise _nothing_found(columns)
    tests = [headers[at] for at in measures] if layout == "wide" else body.column(axis).distinct().sort().to_list()
    by_header: dict[str | None, Kind] = {"item": "responses", "benchmark": "scores"}
    kind = columns.ledger.options.kind or by_header.get(key) or _kind(columns, measures, tests)

    def is_binary(at: int) -> bool:
        return profile(body.cells[:, at]).binary == 1

    if kind == "scores":
        flags = columns.find_all(("reasoning", "open_weights")) if layout == "wide" else {}
        fields |= {name: at for name, at in flags.items() if is_binary(at)}
        fields.pop("benchmark", None)
        taken = set(fields.values())
        values = [at for at in numeric_columns(body, measures, words=False) or measures if at not in taken]
    else:
        # An item may well be called `speed` or `seed`, so only its values tell it from a description.
        doubtful = set(values) - set(measures) | set(columns.spelt(*SPELLINGS["score"]))
        values = [at for at in values if at not in doubtful or is_binary(at)]
        if layout == "transposed":
            values = [at for at in values if not describes_items(headers[at])]
    test = "benchmark" if kind == "scores" else "item"
    down, across = ("model", test) if layout == "wide" else (test, "model")
    return Plan(
        kind, layout, {down: axis} | {name: fields[name] for name in FIELDS[kind] if name in fields}, values, across
    )
