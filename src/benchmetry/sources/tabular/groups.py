"""Undo what makes a table pleasant to look at: labels written once for a group, sections, and two numbers in a cell."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from benchmetry.sources.tabular.body import Body
from benchmetry.sources.tabular.columns import Columns
from benchmetry.sources.tabular.fields import is_field
from benchmetry.sources.tabular.grid import Cells, Mask, n_distinct
from benchmetry.sources.tabular.ledger import TableLedger
from benchmetry.sources.tabular.privacy import listed
from benchmetry.sources.tabular.words import meaning

_ADDED = re.compile(r"[\s↳└─-]*(\+|w/o? |with(out)? )")
_NUMBER = r"[-+]?[0-9][0-9.,]*(?:\s*+%)?(?:\s*+(?:±|\+/?-)\s*+[0-9][0-9.,]*(?:\s*+%)?|\s*+\([0-9.]++\))?\**+"
_BETWEEN = r"\s*+(?:[/|;→]|, |->)\s*+"
_PAIR = re.compile(rf"({_NUMBER}){_BETWEEN}({_NUMBER}|-)(?:{_BETWEEN}(?:{_NUMBER}|-))*")
_COUNT_AND_RATE = re.compile(r"([0-9]+)(?: ?/ ?[0-9]+)? \(([0-9.]+) ?%\)")
_SHARE = re.compile(r"([0-9]++\.?[0-9]*+|\.[0-9]+) ?/ ?([1-9][0-9]*)")
_MOST_COLUMNS = 2000


def _recurs(*columns: Cells) -> bool:
    return n_distinct([each.codes for each in columns]) < len(columns[0])


def _continues(body: Body, at: int, others: dict[str, int]) -> bool:
    """Whether the blanks of a column continue the label above: each label is written once, and its rows differ."""
    cells = body.cells[:, at]
    if cells.blank[0] or not cells.blank.any() or _recurs(cells[~cells.blank]):
        return False
    continued = ~cells.blank[:-1] & cells.blank[1:]
    usual = cells.blank.sum() > 1 and 2 * continued.sum() >= (~cells.blank).sum()
    partners = [
        other
        for other in body.others([at])
        if (other in others.values() and (usual or other not in (others.get("model"), others.get("benchmark"))))
        or (other == at + 1 and (not (header := body.headers[other]) or meaning(header).has("variant", "part")))
    ]
    filled = [body.cells[:, other] for other in partners if body.cells.codes[cells.blank, other].all()]
    return bool(filled) and not _recurs(cells.filled_down(), *filled)


def _spelt_out(body: Body, at: int) -> Body:
    """A ditto mark is the name above it, and `+ CoT` under several names is a variant of each."""
    cells = body.column(at)
    if (dittos := cells.where(lambda text: text in ('"', "''", "〃", "”", "ditto"))).any():
        body = body.with_column(at, cells := cells.filled_down(dittos))
    added = cells.where(_ADDED.match)
    if added.any() and not added[0] and _recurs(cells[added]):
        own = cells.only(added)
        body = body.with_column(at, cells.filled_down(added).joined(own, " "))
    return body


def _sections(body: Body) -> Mask:
    """Rows with one cell, if the table starts with one and has more."""
    alone = np.count_nonzero(body.cells.codes, axis=1) == 1
    return alone & bool(alone[0] and 1 < alone.sum() <= len(alone) / 2 and len(body.headers) > 1)


def _spelt_as(body: Body, pattern: re.Pattern[str]) -> Mask:
    ornate = body.numbers.ornate
    matching = np.zeros(len(ornate), bool)
    matching[ornate] = [bool(pattern.fullmatch(text)) for text in body.cells.texts.filter(ornate)]
    return matching[body.cells.codes]


def _rates(body: Body) -> Body:
    """`42/80 (52.5%)` is its percentage, and so is `42 (52.5%)` if a column's counts and percentages rise together."""
    rated = _spelt_as(body, _COUNT_AND_RATE)
    for at in map(int, np.flatnonzero(rated.any(axis=0))):
        cells = body.column(at)
        found = pl.DataFrame(
            [each.groups() for each in map(_COUNT_AND_RATE.fullmatch, cells.texts) if each], orient="row"
        )
        count, rate = found.cast(pl.Float64, strict=False)
        totals = (count / rate).filter(rate > 0).to_numpy()
        if any("/" in text for text in cells.texts) or (len(totals) > 1 and np.ptp(totals) <= 0.1 * totals.max()):
            body = body.with_column(at, _captured(cells, _COUNT_AND_RATE, r"\2%"))
    return body


def _captured(cells: Cells, pattern: re.Pattern[str], template: str) -> Cells:
    return cells.rewrite(lambda text: found.expand(template) if (found := pattern.fullmatch(text)) else text)


def _split_pairs(body: Body, ledger: TableLedger) -> Body:
    """`45/50` down a whole column is a share. Of two metrics in a cell, the second is held."""
    paired = _spelt_as(body, _PAIR)
    stated, doubts = ledger.options.columns.get("score"), dict[str, str]()
    for at in map(int, np.flatnonzero(paired.sum(axis=0) > np.count_nonzero(body.cells.codes, axis=0) / 2)):
        header, cells = body.headers[at], body.column(at)
        details = meaning(header).certain or (is_field(header) and not body.is_field(at, "score"))
        if body.locate(stated) != [at] if stated else details or body.is_field(0, "item"):
            continue
        parts = [(float(found[1]), float(found[2])) for found in map(_SHARE.fullmatch, cells.texts) if found]
        shares = sum(right <= total for right, total in parts) == len(cells.texts) - 1
        chosen = ledger.options.metric if ledger.options.metric in ("1", "2", "share") else None
        if shares and chosen in (None, "share"):
            percentages = pl.Series(["", *(f"{round(100 * right / total, 10)}%" for right, total in parts)])
            body = body.with_column(at, cells.with_texts(percentages))
            sure = chosen or (len(parts) > 1 and len({total for _, total in parts}) == 1)
            doubts |= {} if sure else {header: "it is read as shares, but --metric 1 or 2 reads it as two metrics"}
            continue
        body = body.with_column(at, _captured(cells, _PAIR, r"\2" if chosen == "2" else r"\1"))
        if not chosen:
            second = _captured(cells, _PAIR, r"\2").only(paired[:, at])
            body = body.with_column(len(body.headers), second, f"{header} (second)")
            doubts[f"{header} (second)"] = "it is the second of two metrics in a cell"
    return replace(body, doubts=doubts) if doubts else body


def _selected(body: Body, ledger: TableLedger) -> Body:
    for header, values in ledger.options.where.items():
        cells = body.column(body.place(header, "--where", ledger))
        wanted = [value.casefold() for value in ([values] if isinstance(values, str) else values)]
        lower = cells.texts.str.to_lowercase()
        kept = cells.gather(lower.is_in(wanted) | lower.str.normalize("NFKC").str.strip_suffix(".").is_in(wanted))
        if not kept.any():
            found = listed(cells.distinct().sort().to_list(), 20)
            raise ledger.refusal(f"--where leaves no row; the values of {listed([header])} are {found}")
        ledger.skip(f"another {listed([header])}", int((~kept).sum()))
        body = body.rows(kept.to_numpy())
    return body


def ungroup(body: Body, ledger: TableLedger) -> Columns:
    """The columns of the rows that are wanted, each of which says for itself what it is about."""
    if len(body.headers) > _MOST_COLUMNS or body.has_key("item"):
        return Columns(_selected(body, ledger), ledger)
    if (sections := _sections(body)).any():
        titles = Cells(np.where(sections, body.cells.codes.max(axis=1), np.uint32(0)), body.cells.texts).filled_down()
        ledger.skip("title of a section", int(sections.sum()))
        body = body.with_column(len(body.headers), titles, "section").rows(~sections)
    columns = Columns(body, ledger)
    fields = columns.find_all(("model", "benchmark", "task", "metric", "harness", "shots"))
    for at in sorted(fields[name] for name in ("model", "benchmark", "task") if name in fields):
        body = _spelt_out(body, at)
        if _continues(body, at, fields):
            ledger.notes.append(f"A blank under {body.named([at])} continues the name above it.")
            body = body.with_column(at, body.cells[:, at].filled_down())
    body = _split_pairs(_rates(_selected(body, ledger)), ledger)
    return columns if body is columns.body else Columns(body, ledger)
