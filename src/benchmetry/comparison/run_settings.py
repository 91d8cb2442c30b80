"""What differs between the ways in which two runs were made."""

import json
from functools import cache

import polars as pl

_LONGEST_VALUE = 60


def settings_differ(runs: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    """Such as `temperature: 0 vs 0.7`, or null, for each pair. Its `a` and `b` index the rows of `runs`."""
    set_ups = runs.select("harness", "settings").rows()

    @cache
    def named(run: int) -> dict[str, object]:
        harness, settings = set_ups[run]
        return {**json.loads(settings or "{}"), "harness": harness}

    def describe(a: int, b: int) -> str | None:
        if set_ups[a] == set_ups[b]:
            return None
        first, second = named(a), named(b)
        # A run that records no settings at all is unknown, not different.
        names = first.keys() | second.keys() if len(first) > 1 and len(second) > 1 else {"harness"}
        changed = sorted(name for name in names if first.get(name) != second.get(name))
        return "; ".join(f"{name}: {_text(first.get(name))} vs {_text(second.get(name))}" for name in changed) or None

    return pl.Series("settings_differ", [describe(a, b) for a, b in pairs.select("a", "b").rows()], pl.String)


def _text(value: object) -> str:
    text = "not set" if value is None else value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."
