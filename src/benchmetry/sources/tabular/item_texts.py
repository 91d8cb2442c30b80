"""An item's question, options and answer, from the columns that hold them."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from benchmetry.errors import InputError
from benchmetry.sources.loaders import parse_json
from benchmetry.sources.tabular.fields import header_key
from benchmetry.sources.tabular.grid import LIST_SEPARATOR, Cells
from benchmetry.sources.tabular.nested import JSON_AS_TEXT
from benchmetry.sources.tabular.privacy import listed, without_secrets
from benchmetry.sources.tabular.records import Records

# Within a field, an earlier header wins over a later one.
_HEADERS = {
    "context": "context passage ctx",
    "text": "question questiontext text problemstatement problem prompt input instruction query goal",
    "options": "options choices choicestext answerchoices endings",
    "reference": "answer label answerindex solution",
    "embedding": "embedding embeddings vector",
}
_ONE_OPTION = re.compile(r"(?:options?|choices?|answer)(?:[a-z]|\d\d?)|[a-j]")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")


def take_texts(records: Records, *, of_results: bool) -> dict[str, Cells]:
    """The text columns of `read_items`. They are taken out of the records, so that no rejected row quotes them."""
    found = {field: records.fields.pop(field) for field in ("text", "options") if field in records}
    if of_results and not records.ledger.options.item_text:
        return {}
    used = [records.header(field) for field in found]
    headers = {header_key(header): header for header in records.unused}
    # Where the question serves as its own id, only a hash of it is published.
    columns = {header_key(records.header("item")): records.fields["item"]}
    columns |= {key: records.unused[header] for key, header in headers.items()}
    for field, keys in _HEADERS.items():
        if field not in found and (key := next((key for key in keys.split() if key in columns), None)):
            found[field] = columns[key]
            used.append(headers.get(key, records.header("item")))
    if "text" not in found:
        return {}
    apart = sorted(filter(_ONE_OPTION.fullmatch, headers), key=lambda key: (len(key), key))
    if "options" not in found and len(apart) > 1:
        found["options"] = columns[apart[0]]
        for key in apart[1:]:
            found["options"] = found["options"].joined(columns[key], LIST_SEPARATOR)
        used += [headers[key] for key in apart]
    if "context" in found:
        found["text"] = found.pop("context").joined(found["text"], "\n")
    if of_results:
        # Beside results, a `label` or a `solution` is as likely the model's.
        found.pop("reference", None)
    if "key" in records:
        found["reference"] = records.fields["key"]
    if "embedding" in found:
        found["embedding"] = _each(found["embedding"], _vector)
    if "options" in found:
        found["options"] = _each(found["options"], _options)
    records.kept.update(used)
    records.ledger.notes.append(f"Kept as the items' text, in the project only: {listed(used, 12)}.")
    return found | {"text": without_secrets(found["text"].compact())}


def _each(cells: Cells, parse: Callable[[str], list[str] | list[float]]) -> Cells:
    return cells.compact().rewrite(lambda text: json.dumps(each, ensure_ascii=False) if (each := parse(text)) else "")


def _options(cell: str) -> list[str]:
    """From a list, from one that JSON, Python or NumPy printed, or from options on lines or between bars."""
    if LIST_SEPARATOR in cell:
        return cell.split(LIST_SEPARATOR)
    if cell[0] + cell[-1] == "[]":
        with suppress(InputError):
            return list(map(str, parse_json(cell, "options", decoder=JSON_AS_TEXT)))
        with suppress(ValueError, SyntaxError):
            if quoted := _QUOTED.findall(cell):
                return [ast.literal_eval(each).encode(errors="replace").decode() for each in quoted]
        return [each.strip() for each in cell[1:-1].split(",") if each.strip()]
    return [each.strip() for each in cell.split("\n" if "\n" in cell else "|") if each.strip()]


def _vector(cell: str) -> list[float]:
    with suppress(ValueError):
        values = np.array(re.split(r"[,\s]+", cell.strip("[] ")), float)
        return values.tolist() if np.isfinite(values).all() else []
    return []
