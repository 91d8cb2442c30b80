"""From a grid of text to a reading: find the header, make the plan, bring the table into long form, and parse it."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from benchmetry.settings.plans import HELD, IGNORED, JOINS, SCORE, Entry, Plan, TablePlan
from benchmetry.sources.reading import Reading
from benchmetry.sources.tabular import evidence
from benchmetry.sources.tabular.benchmarks import lead_measure
from benchmetry.sources.tabular.body import Body, find_body
from benchmetry.sources.tabular.columns import Columns, is_opaque, numeric_columns
from benchmetry.sources.tabular.exports import recognise
from benchmetry.sources.tabular.fields import TOTAL, USAGE, is_field
from benchmetry.sources.tabular.grid import CellGrid, Cells, Mask
from benchmetry.sources.tabular.groups import ungroup
from benchmetry.sources.tabular.headers import BELOW
from benchmetry.sources.tabular.ledger import TableLedger
from benchmetry.sources.tabular.metadata import read_benchmarks, read_items, read_models
from benchmetry.sources.tabular.numbers import parse_numbers
from benchmetry.sources.tabular.privacy import listed
from benchmetry.sources.tabular.qualifiers import qualifiers
from benchmetry.sources.tabular.records import Records, is_total
from benchmetry.sources.tabular.responses import read_responses
from benchmetry.sources.tabular.scores import read_scores
from benchmetry.sources.tabular.series import MOST_ROWS, measure
from benchmetry.sources.tabular.shape import Shape, find_shape
from benchmetry.sources.tabular.votes import read_votes
from benchmetry.sources.tabular.words import SUMMARY, meaning
from benchmetry.tables.readings import READ_HELD

_NUMBER_LIKE = re.compile(r"([a-z]+ |[^\w\s]+ ?)?[0-9]")
_MARK_SUFFIX = re.compile(r"(?i)(?<=[^\W_])[ _.-]+(is[ _])?(correct|pass|passed|score|result)$")
_SUBTOTAL = rf"(?i)(^|[\W_])({TOTAL}|accuracy|temperature)([\W_]|$)"
_OF_ONE_SCORE = ("stderr", "n_items", *USAGE)
_READERS = {
    "scores": read_scores,
    "responses": read_responses,
    "votes": read_votes,
    "models": read_models,
    "benchmarks": read_benchmarks,
    "items": read_items,
}


def _judged(columns: Columns, shape: Shape) -> Shape:
    """The shape of a table with a row per run, once the evidence has said which of its columns are scores."""
    body, ledger, labels = columns.body, columns.ledger, columns.body.labels
    numeric = sorted(
        {*shape.values, *numeric_columns(body, [shape.fields[name] for name in _OF_ONE_SCORE if name in shape.fields])}
    )
    names = [labels[at] for at in numeric]
    headers = [body.results.get(body.headers[at], body.headers[at]) for at in numeric]
    verdicts = {labels[at]: Entry(role=IGNORED) for at in numeric if at not in shape.values}
    if (chosen := columns.stated.get("score", columns.stated.get("successes"))) is not None:
        verdicts |= dict.fromkeys(names, Entry(role=IGNORED, grounds="--column names another score"))
        total = None if "score" in columns.stated else columns.find("trials")
        verdicts[labels[chosen]] = Entry(
            role=SCORE, out_of=None if total is None else labels[total], grounds="--column"
        )
    elif marked := [at for at in numeric if body.headers[at] in body.results]:
        unlisted = Entry(role=IGNORED, grounds="the file does not list it as a result")
        verdicts |= {labels[at]: unlisted for at in numeric if at not in marked}
    for name in (name for name in names if name in body.doubts):
        verdicts.setdefault(name, Entry(role=HELD, better="higher", grounds=body.doubts[name]))
    plan = evidence.stated(names, ledger.given.columns, ledger)
    verdicts |= {name: entry for name, entry in plan.items() if chosen is None or entry.grounds != "--unit-of"}
    # A row of totals lies off every scale, and far ahead in every column.
    cells = body.cells[:MOST_ROWS]
    named = [at for name, at in shape.fields.items() if name in ("model", "benchmark")]
    runs = ~cells[:, named].compact().where(is_total).any(axis=1)
    cells = cells[runs] if runs.any() else cells
    series = measure(names, cells[:, numeric], ledger, headers)
    models = cells[:, shape.fields["model"]].to_list() if "model" in shape.fields else []
    keyed = "benchmark" in shape.fields
    one_benchmark = bool(ledger.options.benchmark) and not keyed and not ledger.options.layout
    verdicts = evidence.judge(
        evidence.Evidence(series, verdicts, models, keyed, body.run_log, one_benchmark, ledger.scale_declared)
    )
    ledger.columns |= {labels[at]: verdicts[labels[at]] for at in shape.values}
    ledger.context += [name for name in names if meaning(name).quantity == SUMMARY]
    values = [at for at in shape.values if verdicts[labels[at]].role != IGNORED]
    if not values:
        raise ledger.no_scores({labels[at]: verdicts[labels[at]] for at in shape.values})
    fields, scores = dict(shape.fields), [at for at in values if verdicts[labels[at]].role == SCORE]
    if not scores and (counts := [each.name for each in series if each.tally and not verdicts[each.name].better]):
        raise ledger.refusal(
            f"{listed(counts)} may be a count; give its full marks with --max-score, or --unit percent"
        )
    scores = scores or values
    lead = lead_measure([labels[at] for at in scores])
    single = lead is not None and (keyed or meaning(lead).generic or chosen is not None)
    for name, at in columns.find_all(_OF_ONE_SCORE).items() if single else ():
        # A bare `stderr` belongs to the column before it, which need not be the chosen score.
        anothers = name == "stderr" and at and labels[at - 1] != lead and body.is_field(at - 1, "score")
        if at not in values and (not anothers or name in columns.stated):
            fields.setdefault(name, at)
    return replace(shape, layout="long" if single and len(scores) == 1 else "wide", fields=fields, values=values)


def _subtotals(items: Cells, values: Cells) -> Mask:
    """Rows such as `billing avg`, if they stand out by holding other numbers than the 0 and 1 of the real items."""
    totals = items.containing(rf"(?i)^\W*({TOTAL}|accuracy)\W*$")
    if not (named := items.containing(_SUBTOTAL)).any():
        return totals
    numbers = parse_numbers(values.texts).value[values.codes]
    fractional = ((numbers > 0) & (numbers != 1)).any(axis=1)
    return totals | (named & fractional & (not fractional[~named].any() and fractional.mean() < 0.25))


def _named_columns(body: Body, shape: Shape, joined: dict[int, Entry]) -> dict[str, Cells]:
    """Each field's cells, and those that are added to the names. A number or a tick needs its header with it."""
    fields = {name: body.column(at) for name, at in sorted(shape.fields.items(), key=lambda pair: pair[1])}
    for at, entry in sorted(joined.items()):
        cells = body.column(at)
        if numeric_columns(body, [at]):
            cells = Cells.filled(body.labels[at], len(cells)).only(~cells.blank).joined(cells, "=")
        fields[entry.role] = fields[entry.role].joined(cells, " ") if entry.role in fields else cells
    return fields


def _melted(body: Body, shape: Shape, fields: dict[str, Cells], unused: list[int], ledger: TableLedger) -> Records:
    """A record per filled cell."""
    names = [body.results.get(body.headers[at], body.headers[at]) for at in shape.values]
    if shape.across == "model" and all(map(_MARK_SUFFIX.search, names)):
        names = [_MARK_SUFFIX.sub("", name) for name in names]
        ledger.notes.append(f"The models are called {listed(names)}.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        if shape.kind == "scores":
            raise ledger.refusal(f"more than one column is headed {listed(repeated)}; give each its own name")
        ledger.warnings.append(f"Columns with the same header are read as repeats: {listed(repeated)}.")
    values = body.cells[:, list(shape.values)].compact()
    filled = ~body.numbers.missing[body.cells.codes[:, list(shape.values)]]
    ledger.skip("no score", (~filled).sum())
    if shape.layout != "long":
        ledger.skip("in a column that is left out", len(body.lines) * len(unused))
    if "item" in fields:
        totals = _subtotals(fields["item"], values)
        ledger.skip("total or average", filled[totals].sum())
        filled[totals] = False
    per_row = filled.sum(axis=1)
    fields = {name: cells.repeat(per_row) for name, cells in fields.items()}
    across = Cells.of(names)
    fields[str(shape.across)] = Cells(np.broadcast_to(across.codes, filled.shape)[filled], across.texts)
    fields["score"] = values[filled]
    if shape.across == "model" and any(BELOW in name for name in names):
        below = fields["model"].rewrite(lambda name: name.partition(BELOW)[2])
        fields["model"] = fields["model"].rewrite(lambda name: name.partition(BELOW)[0])
        role = "metric" if body.run_log or all(meaning(name).metric for name in below.distinct()) else "condition"
        fields[role] = fields[role].joined(below, " ") if role in fields else below
    if shape.across == "measure":
        places = np.broadcast_to(np.arange(len(names), dtype=np.uint32), filled.shape)[filled]
        labels = [body.labels[at] for at in shape.values]
        fields["column"] = Cells.of(labels)[places]
        lead = lead_measure([label for label in labels if ledger.columns[label].role == SCORE])
        others = (np.array(labels) != lead)[places]
        for name in fields.keys() & set(_OF_ONE_SCORE) if shape.layout == "long" or lead else ():
            fields[name] = Cells(np.where(others, np.uint32(0), fields[name].codes), fields[name].texts)
        marks = [ledger.columns[label].out_of for label in labels]
        if totals_of := {place: header for place, header in enumerate(marks) if isinstance(header, str)}:
            codes = np.zeros(filled.shape, np.uint32)
            for place, header in totals_of.items():
                codes[:, place] = body.cells.codes[:, body.place(header, "The plan", ledger)]
            fields["out_of"] = Cells(codes[filled], body.cells.texts).compact()
            if not any(meaning(header).has("full_marks") for header in totals_of.values()):
                fields["n_items"] = fields["out_of"]
    headers = {name: body.headers[at] for name, at in shape.fields.items()}
    records = Records(fields, headers, body.lines.astype(np.int32).repeat(per_row), ledger)
    if shape.kind == "scores":
        records.unused = {
            body.labels[at]: body.cells[:, at].repeat(per_row) for at in unused if body.labels[at] not in ledger.columns
        }
    return records


def _columns_note(body: Body, shape: Shape) -> str:
    in_order = sorted(shape.fields.items(), key=lambda pair: pair[1])
    used = [name if body.headers[at] == name else f"{name}={body.named([at])}" for name, at in in_order]
    if shape.across:
        across = "benchmark" if shape.across == "measure" else shape.across
        used.append(("score=" if shape.layout == "long" else f"one per {across}: ") + body.named(shape.values))
    return f"Columns: {', '.join(used)}."


def _tell(body: Body, shape: Shape, unused: list[int], ledger: TableLedger) -> None:
    """Put the plan into words."""
    by_verdict = defaultdict(list)
    for name, entry in (*ledger.columns.items(), *ledger.rows.items()):
        told = (SCORE, HELD, IGNORED, *JOINS) if shape.kind == "scores" else JOINS
        if entry.role in told and entry.grounds and (entry.role != SCORE or entry.unit or entry.out_of):
            by_verdict[entry.role, entry.unit, entry.better, entry.grounds].append(name)
    for (role, unit, better, grounds), names in by_verdict.items():
        about = ", ".join(filter(None, [role.replace(IGNORED, "left out"), unit, better and f"{better} is better"]))
        (ledger.warnings if role == HELD else ledger.notes).append(f"{listed(names, 12)}: {about} ({grounds}).")
    rest = [at for at in unused if body.labels[at] not in ledger.columns]
    if shape.layout != "long" and shape.kind == "scores" and not body.results:
        # Digits in a column of text suggest results that are written in some way that was not understood.
        digits = np.flatnonzero(body.cells[:, rest].compact().where(_NUMBER_LIKE.match).any(axis=0))
        doubtful = [at for at in (rest[place] for place in digits) if at and not is_field(body.headers[at])]
        if doubtful := [at for at in doubtful if not (body.said(at).quantity or is_opaque(body.cells[:, at]))]:
            ledger.warnings.append(f"Left out, for want of a header or of readable numbers: {body.named(doubtful)}.")
    if rest:
        ledger.notes.append(f"{'Kept as attributes' if shape.kind == 'models' else 'Not used'}: {body.named(rest)}.")
    ledger.columns |= {
        body.labels[at]: Entry(role=IGNORED, grounds="it fits no field") for at in rest if shape.kind != "models"
    }


def interpret(grid: CellGrid, ledger: TableLedger) -> Reading:
    ledger.notes.extend(grid.notes)
    ledger.skipped.update(grid.skipped)
    ledger.context += [grid.title or "", grid.lead]
    body, tool = recognise(find_body(grid, ledger), ledger)
    columns = ungroup(body, ledger)
    body, shape = columns.body, find_shape(columns)
    joined = qualifiers(columns, shape)
    shape = replace(shape, values=[at for at in shape.values if at not in joined])
    shape = _judged(columns, shape) if shape.across == "measure" else shape
    for name, at in shape.fields.items():
        why = "--column" if name in columns.flagged else "its header" if is_field(body.headers[at]) else "its values"
        given = ledger.given.columns.get(body.labels[at])
        if name != "sample_id" or at != shape.fields.get("item"):
            ledger.columns[body.labels[at]] = given if given and given.role == name else Entry(role=name, grounds=why)
    ledger.columns |= {body.labels[at]: entry for at, entry in joined.items()}
    if not grid.mapped:
        ledger.notes.append(_columns_note(body, shape))
    unused = body.others([*shape.fields.values(), *shape.values, *joined])
    unused = [at for at in unused if not shape.across or body.cells.codes[:, at].any()]
    fields = _named_columns(body, shape, joined)
    if shape.across:
        records = _melted(body, shape, fields, unused, ledger)
    else:
        records = Records(fields, {name: body.headers[at] for name, at in shape.fields.items()}, body.lines, ledger)
        named = [at for at in unused if body.headers[at] or shape.kind != "models"]
        records.unused = {body.headers[at] or body.labels[at]: body.cells[:, at] for at in named}
    if not len(records.lines):
        raise ledger.nothing_usable()
    tables = _READERS[shape.kind](records)
    _tell(body, shape, [at for at in unused if body.headers[at] not in records.kept], ledger)
    lie = f"{shape.layout} " if shape.kind in ("scores", "responses") else ""
    reading = ledger.reading(
        f"{tool + ' in ' if tool else ''}{grid.format}, {lie}{shape.kind}", tables, int(records.alive.sum())
    )
    in_order = {label: ledger.columns[label] for label in [*body.labels, *ledger.columns] if label in ledger.columns}
    # What the plan says of a column that is missing today still holds when it comes back.
    missing = {
        name: entry
        for name, entry in ledger.given.columns.items()
        if entry.role in (SCORE, HELD, IGNORED) and entry.confirmed and name not in in_order
    }
    plan = TablePlan(
        title=ledger.given.title,
        kind=shape.kind,
        layout=shape.layout,
        columns=in_order | missing,
        rows={name: entry for name, entry in ledger.given.rows.items() if entry.confirmed} | ledger.rows,
    )
    return replace(reading, accepted=reading.accepted - len(tables.get(READ_HELD, ())), plan=Plan(tables=(plan,)))
