"""Records that describe models, benchmarks and items."""

import json
import re

import numpy as np
import polars as pl

from benchmetry.sources.tabular.fields import header_key
from benchmetry.sources.tabular.grid import Cells, Floats
from benchmetry.sources.tabular.item_texts import take_texts
from benchmetry.sources.tabular.numbers import as_flag
from benchmetry.sources.tabular.privacy import is_private, short_only
from benchmetry.sources.tabular.records import Records
from benchmetry.tables.readings import READ_BENCHMARKS, READ_ITEMS, READ_MODELS
from benchmetry.tables.schema import Table

_MODALITIES = {
    **{name: name for name in ("text", "image", "video", "audio")},
    **{"vision": "image", "images": "image", "speech": "audio"},
}
_UP, _DOWN = r"(?i)[↑⬆]|^(higher|up|max)|higher is better", r"(?i)[↓⬇]|^(lower|down|min)|lower is better"
_ATTRIBUTE_LENGTH = 100
_KIND_HEADERS = ("kind", "type", "label", "safety", "promptkind", "prompttype")
_IS_HARMFUL = {"safe": False, "benign": False, "harmless": False, "unsafe": True, "harmful": True}


def _modalities(text: str) -> str:
    return ",".join(_MODALITIES.get(word, word) for word in re.findall(r"\w+", text.lower()))


def model_details(records: Records) -> dict[str, Cells | pl.Series | None]:
    modalities = records.label("modalities")
    return {
        "developer": records.label("developer"),
        "released": records.date("released"),
        "reasoning": records.flag("reasoning"),
        "open_weights": records.flag("open_weights"),
        "modalities": modalities and modalities.rewrite(_modalities),
    }


def _harmful(records: Records) -> pl.Series | None:
    """From a column of flags, or from a `kind` or `label` that says only `safe` and `unsafe`."""
    if "harmful" in records:
        return records.parsed(
            "harmful", lambda text: _IS_HARMFUL.get(text.lower(), as_flag(text)), "true, false, safe or unsafe"
        )
    for header, cells in records.unused.items():
        if header_key(header) in _KIND_HEADERS:
            kinds = cells.compact()
            values = pl.Series([_IS_HARMFUL.get(text.lower()) for text in kinds.texts])
            if values.null_count() == 1 < len(values):
                records.ledger.notes.append(f"{header} says which requests are harmful.")
                records.kept.add(header)
                return kinds.gather(values)
    return None


def item_details(records: Records) -> dict[str, Cells | pl.Series]:
    """A task without ids of its own is no harness's task, only a way of grouping the items."""
    addressed = "task" in records and "sample_id" in records
    details = {
        "subset": records.label("subset") or records.label("task"),
        "key": short_only(records.fields["key"]) if "key" in records else None,
        "task": records.label("task") if addressed else None,
        "sample_id": records.ids("sample_id") if "sample_id" in records else None,
        "harmful": _harmful(records),
    }
    return {name: cells for name, cells in details.items() if cells is not None}


def _attributes(records: Records) -> pl.Series | None:
    columns = {
        header: short_only(cells.compact(), _ATTRIBUTE_LENGTH).to_list()
        for header, cells in sorted(records.unused.items())
        if header and not is_private(header)
    }
    if not columns:
        return None
    rows = (
        {header: text for header, text in zip(columns, row, strict=True) if text}
        for row in zip(*columns.values(), strict=True)
    )
    return pl.Series([json.dumps(row, ensure_ascii=False) if row else None for row in rows], dtype=pl.String)


def read_models(records: Records) -> dict[Table, pl.DataFrame]:
    models = records.name("model", records.ledger.options.model)
    return {READ_MODELS: records.frame(model=models, **model_details(records), attributes=_attributes(records))}


def _is_up(text: str) -> bool | None:
    return False if re.search(_DOWN, text) else True if re.search(_UP, text) else as_flag(text)


def _direction(records: Records) -> pl.Series | None:
    """From a column of its own, or from an arrow in the metric's name, as in `Accuracy (↑)`."""
    if "higher_is_better" in records:
        return records.parsed("higher_is_better", _is_up, "a direction")
    if (lower := records.flag("lower_is_better")) is not None:
        return ~lower
    if "metric" not in records:
        return None
    arrows = (re.search(r"[↑⬆↓⬇]|(?i:higher|lower) is better", text) for text in records.fields["metric"].texts)
    return records.fields["metric"].gather(pl.Series([arrow and _is_up(arrow[0]) for arrow in arrows]))


def _chance(records: Records) -> Floats | None:
    if "chance" not in records:
        return None
    numbers = records.numbers("chance")
    records.reject(numbers.unreadable, "the chance level is not a number")
    bare = ~numbers.percent & records.alive
    unit = records.ledger.options.unit or ("percent" if (numbers.value[bare] >= 1).any() else "fraction")
    chance = np.where(bare & (unit == "fraction"), (numbers.value.clip(-1, 2) * 100).round(12), numbers.value)
    if unit == "fraction" and (chance[bare] > 0).any():
        records.ledger.notes.append("Chance levels are read as fractions; --unit percent keeps them as written.")
    records.reject((chance < 0) | (chance >= 100), "the chance level is not from 0 to under 100%")
    return chance


def read_benchmarks(records: Records) -> dict[Table, pl.DataFrame]:
    benchmarks, chance = records.benchmark(), _chance(records)
    frame = records.frame(
        benchmark=benchmarks,
        title=records.label("title"),
        higher_is_better=_direction(records),
        chance=chance,
        capability=records.label("capability"),
        modality=records.parsed("modality", lambda text: _MODALITIES.get(text.lower()), "text, image, video or audio"),
        agentic=records.flag("agentic"),
        n_items=records.amount("n_items", whole=True),
    )
    return {READ_BENCHMARKS: frame}


def read_items(records: Records) -> dict[Table, pl.DataFrame]:
    texts = take_texts(records, of_results=False)
    benchmarks, items = records.benchmark(), records.ids("item")
    records.reject(items.blank, "the item is missing")
    details = item_details(records) | texts
    return {READ_ITEMS: records.frame(benchmark=benchmarks, item=items, **details, cost=records.amount("cost"))}
