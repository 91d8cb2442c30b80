"""Turn models' attributes into two-sided comparisons."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from statistics import median_low
from typing import Any

import polars as pl

COLUMNS = ("open_weights", "reasoning", "developer", "released", "effort", "quantisation", "host", "modalities")
_MOST_LEVELS = 6


def model_attributes(models: pl.DataFrame) -> dict[str, list[Any]]:
    """Each attribute that some model has, from the columns and the JSON in `attributes`; None where it is unknown."""
    others: list[dict[str, Any]] = [json.loads(text) if text else {} for text in models["attributes"]]
    found = {name: [_plain(each.get(name)) for each in others] for name in sorted(set().union(*others))}
    found |= {name: models[name].to_list() for name in COLUMNS if models[name].count()}
    return {name: values for name, values in found.items() if any(value is not None for value in values)}


def _plain(value: Any) -> Any:
    return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value


def comparisons(values: Sequence[Any]) -> Iterator[tuple[str, list[bool | None]]]:
    """Each group's name and members. Numbers and dates split at the median; the commonest labels each face the rest."""
    values = _as_numbers(values)
    known = [value for value in values if value is not None]
    if len(set(known)) > 2 and (all(isinstance(v, date) for v in known) or all(isinstance(v, float) for v in known)):
        # With many ties at the top, nothing would lie above the median.
        middle = min(median_low(known), sorted(set(known))[-2])
        name = f"after {middle}" if isinstance(middle, date) else f"above {middle:g}"
        yield name, [None if value is None else value > middle for value in values]
        return
    labels = [None if value is None else _label(value) for value in values]
    counts = Counter(label for label in labels if label is not None)
    levels = sorted(counts, key=lambda label: (label != "true", -counts[label], label))
    for level in levels[: 1 if len(levels) == 2 else _MOST_LEVELS]:
        yield level, [None if label is None else label == level for label in labels]


def _label(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:g}" if isinstance(value, float) else str(value)


def _as_numbers(values: Sequence[Any]) -> Sequence[Any]:
    """A table's reader keeps other columns as text, so `7` and `70` arrive as words."""
    numbers = pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    parsed = numbers.cast(pl.Float64, strict=False)
    return parsed.to_list() if parsed.is_finite().sum() == numbers.count() else values
