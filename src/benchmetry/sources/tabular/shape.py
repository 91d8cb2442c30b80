"""What a table holds and which way it lies: the columns that name things, and those that may hold results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchmetry.settings.plans import JOINS
from benchmetry.settings.reading import Kind, Layout
from benchmetry.sources.tabular import words
from benchmetry.sources.tabular.columns import Columns, is_opaque, numeric_columns
from benchmetry.sources.tabular.fields import FIELDS, MANY_ITEMS, SPELLINGS, share_of_benchmarks, share_of_models
from benchmetry.sources.tabular.ledger import Doubt, NotResults, Unnamed
from benchmetry.sources.tabular.privacy import is_private, listed
from benchmetry.sources.tabular.words import DIFFERENCE, RANK, ROW_NUMBER, SUMMARY, meaning, quantity

_IDS = ("id", "testid", "caseid", "testcase", "testcaseid", "uid", "uuid", "idx")
_QUESTIONS = ("question", "problem", "sample", "example")
_ITEM_TEXTS = ("question", "questiontext", "text", "prompt", "problem", "problemstatement", "input", "stem")
_LABELS = ("label", "truelabel", "goldlabel", "truth", "ytrue", *SPELLINGS["key"])
_ITEM_ID = re.compile(r"(?i)(.*[\W_])?(i|q|item|question|problem|sample|example)[\W_]*\d+|\d+")
# The parts of a question are often numbered afresh in each, as its repeats are.
_PART_ID = re.compile(r"(test(case)?|case|step|turn|part|sub(question|problem|item|task|step))(id|idx|index)|turn")
_FINER_ID = re.compile(rf"u?id|.*(sample|item|example|instance|case|test|question|sub\w*)(id|idx)|{_PART_ID.pattern}")
_ITEM_ATTRIBUTE = re.compile(
    r"(?i)\W*(difficulty|level|weight|points|max[\W_]*(score|points)|length|priority|reviewed|verified|checked|approved"
    r"|include|included|exclude|excluded|active|(has|is|needs|requires)[ _][a-z]+([ _][a-z]+)?)\W*"
)
_HOW = ("benchmark", "harness", "shots", "averaging", "step", "measured_by")
_BESIDE_MODELS = (*_HOW, "date", "origin", "temperature", "developer", "released")
_BESIDE_TESTS = (*_HOW, "unit", "metric", "n_items", "subset", "key", "task", "sample_id")
_NUMERIC_DETAILS = ("shots", "date", "step", "temperature", "released", "sample_id", "key")
_FLAGS = ("reasoning", "open_weights", "partial", "agentic", "higher_is_better", "lower_is_better")


@dataclass(frozen=True)
class Shape:
    """`fields` gives each field's column. `values` may hold results, and their headers name what lies `across`."""

    kind: Kind
    layout: Layout
    fields: dict[str, int]
    values: Sequence[int] = ()
    across: str | None = None


def _lacks(columns: Columns, field: str, what: str, more: str = "") -> Doubt:
    body, keys = columns.body, list(columns.keys.values())
    if field == "score":
        found = _measures(columns, numeric_columns(body, body.others(keys)[:200]))
        found = [at for at in found if columns.profile(at).fractions or body.said(at).metric]
    else:
        found = [at for at in columns.texts(keys) if field == "item" or not is_private(body.headers[at])]
        found = [at for at in found if columns.tells_apart(at, columns.find("task") if field == "model" else None)]
        if field != "item":
            found = [at for at in found if _may_be_models(columns, at) or share_of_models(body.names(at)) >= 0.5]
    cause = f"no header names {what} (it has {listed(body.headers, 40)}); give --column {field}=HEADER{more}"
    return NotResults(columns.ledger.name, cause, None, columns.choices(field, found))


def _with_details(columns: Columns, kind: Kind, fields: dict[str, int]) -> Shape:
    for name, at in columns.find_all([name for name in FIELDS[kind] if name not in fields]).items():
        if at not in fields.values() or name == "sample_id" or name in columns.flagged:
            fields[name] = at
    if kind == "responses" and columns.body.is_field(fields["item"], "sample_id"):
        fields.setdefault("sample_id", fields["item"])
    # Beside a prediction, `answer` is the expected one.
    if kind == "responses" and (expected := columns.spelt("answer")) and expected[0] not in fields.values():
        fields.setdefault("key", expected[0])
    return Shape(kind, "long", fields)


def _votes(columns: Columns, kind: Kind | None) -> Shape | None:
    """In a transposed table, `model_a` and `model_b` can be the names of two models."""
    sides = list(columns.find_all(("model_a", "model_b")).values())
    won = len(sides) == 2 and (columns.find_all(("winner", "winner_a")) or not numeric_columns(columns.body, sides))
    if kind != "votes" and (kind or not won):
        return None
    shape = _with_details(columns, "votes", {})
    for needed in ("model_a", "model_b", "winner"):
        if needed not in shape.fields and not (needed == "winner" and {"winner_a", "winner_b"} <= set(shape.fields)):
            raise _lacks(columns, needed, f"the {needed.replace('_', ' ')} of each vote")
    return shape


def _described(columns: Columns, numeric: Sequence[int]) -> Kind | None:
    """What the table describes, if it has a key, a field of that kind or a question, and nothing like results."""
    body, keys = columns.body, columns.keys
    measures = [at for at in numeric if body.said(at).quantity in (None, SUMMARY) and body.headers[at]]
    if "model" not in keys and ("item" in keys or columns.spelt("id")) and columns.spelt(*_ITEM_TEXTS):
        own = re.compile(r"[a-j]|(option|choice|answer|label|target|gold)\w*|questionid")
        if all(own.fullmatch(body.keys[at]) or _ITEM_ATTRIBUTE.fullmatch(body.headers[at][:100]) for at in measures):
            return "items"
    kinds: dict[str, Kind] = {"model": "models", "item": "items", "benchmark": "benchmarks"}
    if not (kind := next((kind for key, kind in kinds.items() if key in keys), None)):
        return None
    details = {name: at for name, at in columns.find_all(FIELDS[kind]).items() if name not in keys}
    # Under `Reasoning`, anything but a yes or a no is a benchmark of that name.
    scored = [at for name, at in details.items() if name in (*_FLAGS, "capability") and columns.profile(at).binary < 1]
    results = set(numeric_columns(body, measures, words=False)) - (set(details.values()) - set(scored))
    if kind == "benchmarks" and results and details.keys() & {"title", "higher_is_better", "chance"}:
        cause = f"{body.named(sorted(results))} could be models or could describe the benchmarks"
        choices = [{"layout": "transposed"}, {"kind": "benchmarks"}]
        if not share_of_models([body.headers[at] for at in results]):
            raise columns.ledger.doubt(f"{cause}; give --layout transposed or --kind benchmarks", choices)
    return kind if details and not results and not (kind == "models" and len(keys) > 1) else None


def _are_item_ids(names: Sequence[str]) -> bool:
    """Whether the names are such as q1, q2 and q3, or are many and all numbered."""
    if len(names) >= 50 and all(name[-1].isdigit() for name in names):
        return True
    return len(names) >= 3 and all(_ITEM_ID.fullmatch(name[-100:]) for name in names[:1000])


def _may_be_models(columns: Columns, at: int) -> bool:
    """Items' ids, questions, dates and judges are never the models under test."""
    body, names = columns.body, columns.body.names(at)
    other = any(body.is_field(at, name) for name in ("item", "date", "task", "benchmark", "origin"))
    other |= body.is_field(at, "subset") and share_of_models(names) < 0.75  # A `subject` may be the one under test.
    other |= is_private(body.headers[at]) or body.said(at).has("not_tested") or _are_item_ids(names)
    return not other and not is_opaque(body.cells[:, at]) and not all(name.count(" ") > 5 for name in names[:100])


def _model_column(columns: Columns, taken: Sequence[int]) -> int | None:
    """The column that a header or its names show to hold the models."""
    if "model" in columns.keys or columns.ledger.options.model:
        return columns.keys.get("model")
    found = [at for at in columns.texts(taken) if share_of_models(columns.body.names(at)) >= 0.5]
    # An `id` numbers the rows only if it holds numbers.
    found = [at for at in found if columns.body.said(at).quantity in (None, ROW_NUMBER)]
    found = [at for at in found if _may_be_models(columns, at)]
    return max(found, key=lambda at: columns.body.keys[at] in words.WORDS["entrant"], default=None)


def _ids(columns: Columns, model: int | None) -> list[int]:
    """The columns that may name items, whatever their headers: ids, finest first, and then those of many names."""
    body = columns.body
    found = [at for at in body.others([model, *columns.keys.values()])[:50] if body.cells.codes[:, at].all()]
    found = [at for at in found if not body.said(at).has("repeat", "not_tested", *JOINS)]
    headed = [at for at in found if body.said(at).quantity == ROW_NUMBER or body.keys[at] in _IDS]
    texts = [at for at in columns.texts(headed) if at in found and not is_private(body.headers[at])]
    found = sorted(headed, key=body.distinct, reverse=True) + [at for at in texts if body.distinct(at) >= MANY_ITEMS]
    # Several models meet the same items, so an id that only numbers their rows names none.
    return [at for at in found if 1 < body.distinct(at) <= len(body.lines) * (0.75 if body.names(model)[1:] else 1)]


def _listed_items(columns: Columns, candidates: Sequence[int]) -> int | None:
    """The first of these columns to be headed as questions, or to hold many names that are numbered or categorised."""
    for at in candidates:
        names = columns.body.names(at)
        ordered = 10 * sum(name[-1].isdigit() for name in names) >= 9 * len(names) or columns.find("subset") is not None
        many = ordered and len(names) >= MANY_ITEMS
        if (many or columns.body.keys[at] in _QUESTIONS) and share_of_models(names) < 0.5:
            return at
    return None


def _item_column(columns: Columns, score: int, model: int | None, kind: Kind | None) -> int | None:
    """The items' column, in a table with a column of results. None if the rows are whole benchmarks' scores."""
    body = columns.body
    if "item" in columns.keys:
        return columns.keys["item"]
    several = model is not None and len(body.names(model)) > 1
    ids = [at for at in columns.spelt(*_IDS) if not (several and len(body.names(at)) == len(body.lines))]
    values = columns.profile(score)
    verdicts = values.binary >= 0.9 and (
        values.count > 3 or body.said(score).has("tally") or body.keys[score] in ("success", "iscorrect")
    )
    found = columns.spelt(*_QUESTIONS)
    if not (found or verdicts or kind == "responses"):
        # Partial credit looks like a benchmark's score, so the ids must be all that tells the rows apart.
        named = "benchmark" in columns.keys or columns.spelt("name", *SPELLINGS["task"], *SPELLINGS["harness"])
        return None if named else _listed_items(columns, ids)
    found = found or [*columns.spelt("prompt", *SPELLINGS["task"]), *ids, *columns.spelt("input")]
    if not (found := found or [at for at in _ids(columns, model) if columns.tells_apart(at, model)]):
        more = ", or --kind scores if these are whole benchmarks' scores"
        raise _lacks(columns, "item", "the item that each result is for", more)
    # An id joins other files, which the hash of a question cannot. A few prompts that every id meets are no items.
    is_prose = body.column(found[0]).containing(r"\S\s+\S+\s+\S").mean() >= 0.5
    finer = [at for at in ids if body.distinct(at) >= body.distinct(found[0])]
    return next((at for at in finer if is_prose or body.distinct(at) < body.distinct(at, found[0])), found[0])


def _measures(columns: Columns, numeric: Sequence[int]) -> list[int]:
    """The columns that may hold results on items, with verdicts before other numbers."""
    body = columns.body
    found = [at for at in numeric[:200] if not _ITEM_ATTRIBUTE.fullmatch(body.headers[at][:100])]
    found = [at for at in found if not body.said(at).quantity or body.said(at).has("tally")]
    found = [at for at in found if words.direction(body.headers[at]) != "lower" and not body.is_field(at, "answer")]
    return sorted(found, key=lambda at: not _holds_verdicts(columns, at))


def _holds_verdicts(columns: Columns, at: int) -> bool:
    return columns.profile(at).binary >= 0.9 and columns.body.distinct(at) > 1


def _require_finest_item(columns: Columns, fields: dict[str, int]) -> None:
    """Refuse an item id whose rows another id tells apart: it may be the item's parent, or the other a repeat's."""
    body, item = columns.body, fields["item"]
    run = [fields[name] for name in ("model", "benchmark") if name in fields]
    run += columns.find_all(("harness", "task", "subset", "step")).values()
    several = "model" in fields and len(body.names(fields["model"])) > 1
    for at in () if "item" in columns.stated else body.others(fields.values()):
        if not _FINER_ID.fullmatch(body.keys[at]) or body.is_field(at, "model"):
            continue
        both, is_part = body.distinct(*run, at, item), _PART_ID.fullmatch(body.keys[at])
        numbers_rows = body.distinct(at) == len(body.lines) and (several or body.keys[at] == "id")
        if both > body.distinct(*run, item) and (body.distinct(*run, at) == both or is_part) and not numbers_rows:
            finest = body.labels[at] if not is_part else f"{body.labels[item]}+{body.labels[at]}"
            cause = f"{body.named([at])} could tell the items apart, or the repeats of each {body.named([item])}"
            choices = [{"columns": {"item": finest}}, *columns.choices("item", [item])]
            raise columns.ledger.doubt(f"{cause}; give --column item=HEADER", choices)


def _long_responses(columns: Columns, numeric: list[int], kind: Kind | None) -> Shape | None:
    """A result in each row, if the table has a column of results and one of items."""
    body, ledger = columns.body, columns.ledger
    rivals = [at for at in columns.spelt(*SPELLINGS["score"]) if at in numeric]
    model = _model_column(columns, list(columns.keys.values()))
    if not rivals and ("item" in columns.keys or columns.spelt(*_QUESTIONS) or _ids(columns, model)):
        # Without a column of models, a header such as `tuned_correct` may name one.
        said = {at: body.said(at) for at in _measures(columns, numeric)}
        rivals = [
            at for at, each in said.items() if each.generic or (model is not None and each.has("higher", "tally"))
        ]
        rivals = [at for at in rivals if _holds_verdicts(columns, at) or (said[at].generic and "item" in columns.keys)]
    # A `success` that never varies is that of the call.
    rivals = [at for at in rivals if len(body.names(at)) > 1 or body.keys[at] == "score"] or rivals
    results = columns.find_all(("successes", "trials"))
    if total := columns.spelt("total") if not columns.spelt("score") else []:
        results = dict(zip(["successes"], columns.spelt("correct"), strict=False)) | {"trials": total[0]} | results
    results = results if len(results) == 2 and "score" not in columns.flagged else {}
    score = columns.stated.get("score", next(iter(rivals), columns.find("score")))
    if score is not None and score != results.get("successes") and "successes" not in columns.flagged:
        results["score"] = score
    if not results:
        return None
    if (item := _item_column(columns, results.get("score", results.get("successes", 0)), model, kind)) is None:
        return None
    fields = {**columns.keys, **results, "item": item}
    if model is None and not ledger.options.model:
        model = next((at for at in columns.spelt("agent", "agentname") if at != item), None)
        places = [item, *columns.find_all(("benchmark", "task", "subset", "step")).values()]
        if model is None and 2 * body.distinct(*places) <= len(body.lines):
            raise _lacks(columns, "model", "the model", ", or --model NAME if it is all one model's")
        if model is None and not (ledger.options.benchmark or "benchmark" in fields):
            cause = "it names no model and no benchmark; give --benchmark NAME if each file is named after its model"
            raise Unnamed(ledger.name, f"{cause}, or else --model NAME or --column model=HEADER")
    fields |= {} if model is None else {"model": model}
    others = [at for at in numeric if at not in fields.values() and (at in rivals or body.said(at).metric)]
    if (others := _measures(columns, others)) and "score" not in columns.stated:
        advice = f"--column score=HEADER chooses among {body.named(others)}"
        ledger.warnings.append(f"The results are read from {body.named([*results.values()][-1:])}; {advice}.")
    _require_finest_item(columns, fields)
    shape = _with_details(columns, "responses", fields)
    run = [fields[name] for name in ("model", "benchmark") if name in fields]
    for name in {"step", "harness"} & fields.keys() - columns.stated.keys():
        # What changes from item to item, and repeats none, describes the item or the attempt, and not the run.
        if body.distinct(*run, fields[name]) > body.distinct(*run) and body.distinct(*run, item) == len(body.lines):
            del fields[name]
    return shape


def _axes(
    columns: Columns, numeric: list[int], layout: Layout | None, kind: Kind | None
) -> tuple[Layout, dict[str, int]]:
    """Which way the table lies, and the columns that name its rows. Headers decide, unless the names disagree."""
    body, ledger, keys = columns.body, columns.ledger, dict(columns.keys)
    headers = [body.headers[at] for at in numeric if body.headers[at] and not quantity(body.headers[at])]
    across_models = share_of_models(headers) >= 0.5
    metrics = "score" in columns.stated or any(body.said(at).generic and body.headers[at] in headers for at in numeric)
    metrics |= not headers or all(meaning(header).metric and not share_of_models([header]) for header in headers)
    texts = [at for at in columns.texts(keys.values()) if not (quantity(body.headers[at]) or body.is_field(at, "date"))]
    texts = [at for at in texts if not is_opaque(body.cells[:, at]) and not body.is_field(at, "metric")]
    if (model := _model_column(columns, list(keys.values()))) is not None and layout != "transposed":
        rows = body.names(model)
        if not (across_models and len(headers) > 1 and not share_of_models(rows) and not layout and not metrics):
            keys["model"] = model
        elif share_of_benchmarks(rows) >= 0.5:
            return "transposed", {"benchmark": model}
        else:
            raise _either_way(columns, rows, headers)
    texts = [at for at in texts if at != model]
    tasks = [*columns.spelt(*SPELLINGS["task"]), *(at for at in texts if share_of_benchmarks(body.names(at)) >= 0.5)]
    if "benchmark" not in keys and (tasks := [at for at in tasks if at in texts and not body.said(at).has("remark")]):
        keys["benchmark"] = tasks[0]
    elif (after := keys.get("benchmark", -2) + 1) in texts and "benchmark" not in columns.stated:
        # A header that spans two columns stands over groups, and then over the benchmarks themselves.
        spanned = body.headers[after] in ("", body.headers[after - 1])
        if spanned and body.distinct(after) == len(body.lines) > body.distinct(after - 1):
            keys["benchmark"] = after
    if "item" in keys and layout == "wide" and kind != "scores":
        cause = f"its rows are items, under {body.named([keys['item']])}, and --layout wide reads them as models"
        raise NotResults(ledger.name, cause)
    if "item" in keys and kind == "scores":
        keys.setdefault("benchmark", keys.pop("item"))
    if "model" in keys and layout != "transposed":
        return "wide", keys
    ids = _listed_items(columns, columns.spelt(*_IDS, *_QUESTIONS)) if kind != "scores" and layout != "wide" else None
    keys |= {"item": ids} if ids is not None and "item" not in keys else {}
    if "item" in keys and kind != "scores":
        marks = [at for at in _measures(columns, numeric) if at != keys["item"]]
        # Beside a true label of 0 or 1, a mark sheet's columns may be predictions and no verdicts.
        labelled = ids is not None and set(columns.spelt(*_LABELS)) & set(numeric_columns(body, numeric, words=False))
        # A row that has a cost or a time of its own is one model's attempt, and its columns are metrics.
        attempts = any(meaning(header).quantity == words.EXPENSE for header in body.headers[:200])
        unlike = labelled or attempts or len(marks) < 1 + (ids is not None) or columns.profile(marks).binary < 0.5
        if unlike and not (layout or (across_models and not labelled)):
            raise _lacks(columns, "score", "the scores", "; if each column is a model, give --layout transposed")
        return "transposed", keys
    unique = [at for at in texts[:3] if len(body.names(at)) == len(body.lines)]
    named = [at for at in texts if body.keys[at] in words.WORDS["entrant"]]
    axis = keys.get("benchmark", next(iter([*unique, *texts]), keys.get("model")))
    if layout == "transposed" or (
        not layout and (across_models or ("benchmark" in keys and not metrics and not ledger.options.model))
    ):
        if axis is None and len(body.lines) > 1 and columns.find("step") is None and body.headers[0]:
            cause = f"its rows are values of {body.named([0])}, and neither models nor benchmarks"
            raise NotResults(
                ledger.name, f"{cause}; name the fields with --column FIELD=HEADER and choose with --where"
            )
        return "transposed", {} if axis is None else {"benchmark": axis}
    if ledger.options.model or (columns.find("step") is not None and not named):
        several = metrics and axis is not None and len(body.names(axis)) > 1 and not ledger.options.benchmark
        return "wide", keys | ({"benchmark": axis} if several and axis is not None else {})
    entrants = [at for at in [*named, *unique, *texts] if at not in keys.values() and _may_be_models(columns, at)]
    if entrants:
        first, said = entrants[0], body.said(entrants[0])
        sure = layout or share_of_benchmarks(headers) >= 0.3 or (metrics and ledger.options.benchmark)
        if sure or (first in named and (body.keys[first] != "name" or "benchmark" in keys)):
            return "wide", keys | {"model": first}
        # One familiar name shows what the rest are. So does meeting each benchmark, unless they are its parts.
        crossed = "benchmark" in keys and 1 < body.distinct(first) < body.distinct(first, keys["benchmark"])
        familiar = share_of_models([name for name in body.names(first) if re.search(r"\d", name)])
        if (crossed or familiar) and not said.has("part", "condition"):
            ledger.warnings.append(f"The models are taken from {body.named([first])}; --column model= names another.")
            return "wide", keys | {"model": first}
    if metrics or axis is None or layout or not entrants:
        raise _lacks(columns, "model", "the model", ", or --model NAME if it is all one model's")
    raise _either_way(columns, body.names(axis), headers)


def _either_way(columns: Columns, rows: Sequence[str], headers: Sequence[str]) -> Doubt:
    cause = (
        f"the models could be its rows ({listed(rows, 3)}) or its columns ({listed(headers, 3)}); give --layout "
        "wide for rows or --layout transposed for columns, or name the fields with --column FIELD=HEADER"
    )
    return NotResults(columns.ledger.name, cause, None, [{"layout": "wide"}, {"layout": "transposed"}])


def _kind(columns: Columns, values: list[int], tests: Sequence[str]) -> Kind:
    """Responses are mostly 0 or 1, and whole benchmarks' scores seldom are."""
    body, options, ids = columns.body, columns.ledger.options, _are_item_ids(tests)
    measures = [at for at in values if not quantity(body.headers[at]) and not body.is_field(at, "score")]
    named = sum(meaning(name).metric for name in tests) / max(len(tests), 1) + share_of_benchmarks(tests)
    found = columns.profile(measures)
    # Nobody writes a verdict as 0.000.
    few = len(tests) < 5 and (columns.profile(values).large or body.cells[:, measures].containing(r"\.\d{3}").all())
    if not measures or (not ids and len(tests) < MANY_ITEMS and (named >= 0.5 or few)):
        return "scores"
    if found.binary >= 0.9 or (found.fractions and found.binary >= 0.5 and (len(tests) >= 10 or options.benchmark)):
        return "responses"
    if ids and (options.max_score or (found.fractions and (found.binary >= 0.1 or options.benchmark))):
        return "responses"
    if (found.large and not (ids and options.benchmark)) or (found.binary < 0.5 and not ids):
        return "scores"
    # One column of verdicts among other numbers is the score.
    verdicts = [at for at in measures[:20] if columns.profile(at).binary == 1]
    raise columns.ledger.doubt(
        f"{listed(tests, 3)} could be benchmarks or the items of one; give --kind scores or --kind responses, "
        "or --column score=HEADER if only one column holds scores",
        columns.choices("score", verdicts) if len(verdicts) == 1 else [{"kind": "scores"}, {"kind": "responses"}],
    )


def _marks(columns: Columns, values: list[int], layout: Layout) -> list[int]:
    """The columns of a matrix of responses. An item's id may be any word, so its numbers must tell it from a total."""
    body, ledger = columns.body, columns.ledger
    if not ledger.options.layout and len(set(values) & set(columns.spelt(*SPELLINGS["answer"], *_LABELS))) > 1:
        raise NotResults(ledger.name, "it holds predictions and labels, but no score; add a column `correct`")
    left = {at for at in values if layout != "wide" and _ITEM_ATTRIBUTE.fullmatch(body.headers[at][:100])}
    if left:
        advice = "Rename one that is a model"
        ledger.warnings.append(f"Left out, as they seem to describe the items: {body.named(sorted(left))}. {advice}.")
    named = [at for at in values if body.said(at).quantity or body.is_field(at, "score")]
    for at in named:
        numbers = body.numbers.result[body.cells.codes[:, at]]
        sure = body.is_field(at, "score") or quantity(body.headers[at])
        odd = (numbers > 0) & (numbers != 1) if sure else numbers > (ledger.options.max_score or 1)
        left |= {at} if odd.any() or quantity(body.headers[at]) in (SUMMARY, RANK, ROW_NUMBER) else set()
    return [at for at in values if at not in left]


def _refuse_items(columns: Columns, fields: dict[str, int], values: Sequence[int]) -> None:
    """Rows that only a question tells apart, or an id beside verdicts, are results on items and no scores."""
    body, keys = columns.body, [at for name, at in fields.items() if name == "model"]
    asked = [at for at in columns.texts(keys) if is_private(body.headers[at])]
    found = [at for at in asked if body.column(at).containing(r"\?|(\S+\s+){4}").mean() >= 0.5]
    if keys and body.distinct(*fields.values()) <= len(body.lines) / 3:
        measures = _measures(columns, values)
        found += _ids(columns, keys[0]) if any(columns.profile(at).binary > 0.3 for at in measures) else []
    for at in found:
        if body.distinct(*keys, at) > body.distinct(*(keys if at in fields.values() else fields.values())):
            cause = "each row is a question, and no header names its result; give --column item= and --column score="
            named = [{"item": body.labels[at], "score": body.labels[each]} for each in _measures(columns, values)]
            raise columns.ledger.doubt(cause, [{"columns": each} for each in named[:4]])


def find_shape(columns: Columns) -> Shape:
    body, ledger = columns.body, columns.ledger
    kind = ledger.options.kind or (ledger.given.kind if columns.followed else None)
    layout = ledger.options.layout or (ledger.given.layout if columns.followed else None)
    if votes := _votes(columns, kind):
        return votes
    numeric = numeric_columns(body, body.others(columns.keys.values()))
    results = columns.find_all(("score", "successes"))
    kind = kind or (None if results or layout in ("wide", "transposed") else _described(columns, numeric))
    if kind in ("models", "benchmarks", "items"):
        key = kind.removesuffix("s")
        if not (found := [columns.keys[key]] if key in columns.keys else columns.spelt("id", "name")):
            raise _lacks(columns, key, f"the {kind}")
        return _with_details(columns, kind, {key: found[0]})
    if kind != "scores" and layout in (None, "long") and (shape := _long_responses(columns, numeric, kind)):
        return shape
    columns.stated |= {} if numeric else results  # Reading them will say what is wrong with the rows.
    numeric = sorted({*numeric, *(columns.stated[name] for name in results if name in columns.stated)})
    if not numeric or ({"model", "item"} <= columns.keys.keys() and kind != "scores" and layout in (None, "long")):
        raise _lacks(columns, "score", "the scores", ", the header with --header-row, or the content with --kind")
    details = columns.find_all(_NUMERIC_DETAILS).values()
    lie, fields = _axes(columns, [at for at in numeric if at not in details], layout, kind)
    values = [at for at in numeric if at not in fields.values() and body.headers[at]]
    measures = [body.headers[at] for at in values if at not in details and not quantity(body.headers[at])]
    if "item" in fields or kind:
        kind = kind or "responses"
    elif "benchmark" in columns.keys or (lie == "wide" and ("benchmark" in fields or "score" in columns.stated)):
        kind = "scores"
    else:
        tests = measures if lie == "wide" else body.names(fields.get("benchmark"))
        kind = _kind(columns, [at for at in values if at not in details], tests)
    if kind == "responses" and lie == "transposed" and "item" not in fields and "benchmark" in fields:
        fields["item"] = fields.pop("benchmark")
    beside = _BESIDE_TESTS if lie == "transposed" else FIELDS[kind] if kind == "scores" else _BESIDE_MODELS
    for name, at in columns.find_all(name for name in beside if name in FIELDS[kind] and name not in fields).items():
        is_flag = name in _FLAGS and columns.profile(at).binary == 1
        fits = at not in numeric or is_flag or name in _NUMERIC_DETAILS or (name == "n_items" and lie == "transposed")
        if at not in fields.values() and (fits or name in columns.stated) and name != "model":
            fields[name] = at
    values = [at for at in values if at not in fields.values()]
    if kind == "scores":
        stated = [at for at in values if at in columns.stated.values()]
        values = sorted({*numeric_columns(body, values, words=False), *stated})
        if lie == "transposed":
            values = [at for at in values if body.headers[at] in body.results] or values
            values = [
                at for at in values if quantity(body.headers[at]) in (None, DIFFERENCE) or not body.said(at).certain
            ]
    else:
        values = _marks(columns, values, lie)
    if not values:
        raise _lacks(columns, "score", "the scores")
    if (kind == "scores" or lie == "wide") and not ledger.options.kind:
        _refuse_items(columns, fields, values)
    return Shape(
        kind, lie, fields, values, "model" if lie == "transposed" else "item" if kind == "responses" else "measure"
    )
