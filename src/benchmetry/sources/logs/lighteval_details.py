"""lighteval's details: a Parquet file for each task, with a row for each document."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from benchmetry.errors import InputError
from benchmetry.sources.archive import PARQUET, open_parquet
from benchmetry.sources.decoding import head_bytes
from benchmetry.sources.loaders import parse_json
from benchmetry.sources.logs.runs import ItemText, RunLedger, digest
from benchmetry.sources.reading import Document

_LAYOUTS = ({"doc", "metric", "model_response"}, {"example", "metrics", "predictions"})
# The other columns hold completions and tokens, and are most of the file.
_READ = ("metric", "metrics", "doc.id", "doc.query", "doc.choices", "doc.gold_index", "example", "choices", "gold")


class Detail(NamedTuple):
    file: str
    row: int
    id: str
    values: Mapping[str, Any]
    wording: ItemText | None


def is_details(document: Document) -> bool:
    if head_bytes(document, 4) != PARQUET:
        return False
    try:
        with open_parquet(document) as file:
            names = set(file.schema_arrow.names)
    except InputError:
        return "details_" in document.name
    return any(layout <= names for layout in _LAYOUTS)


def read_details(ledger: RunLedger, document: Document) -> list[Detail]:
    """Older versions give a document no id and shuffle them, so it is named by a hash of its question."""
    details = []
    with open_parquet(document) as file:
        batches = file.iter_batches(1000, columns=_READ, use_threads=False)
        for row, fields in enumerate((fields for batch in batches for fields in batch.to_pylist()), 1):
            doc, values = fields.get("doc") or {}, fields.get("metric") or fields.get("metrics")
            if isinstance(values, str):
                # The first versions saved every column as Python would print it.
                values = parse_json(values.replace("'", '"'), document.name, line=row)
            question, choices = doc.get("query", fields.get("example")), doc.get("choices", fields.get("choices"))
            if not isinstance(values, dict) or not (doc.get("id") or question):
                ledger.reject(row, "it has no document or no metrics", file=document.name)
                continue
            wording = ledger.item_text(question, choices, _gold(doc) or fields.get("gold"))
            item = str(doc.get("id") or digest([str(question), str(choices)], 16))
            details.append(Detail(document.name, row, item, values, wording))
    return details


def _gold(doc: Mapping[str, Any]) -> list[Any]:
    index = doc.get("gold_index")
    indices = index if isinstance(index, list) else [index]
    return [choice for at, choice in enumerate(doc.get("choices") or []) if at in indices]
