"""Decide what scale each benchmark's scores are on. One decision covers all of a benchmark's scores, never one cell."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmetry.settings.plans import HELD, SCORE, Entry
from benchmetry.settings.reading import Unit
from benchmetry.sources.tabular.arithmetic import strays
from benchmetry.sources.tabular.benchmarks import Named
from benchmetry.sources.tabular.fields import is_benchmark
from benchmetry.sources.tabular.grid import Floats, Integers, Mask
from benchmetry.sources.tabular.privacy import listed
from benchmetry.sources.tabular.records import NumericField, Records
from benchmetry.sources.tabular.words import full_marks, meaning

_WORDS: dict[str, Unit] = {
    **dict.fromkeys(["percent", "percentage", "%", "pct", "0-100"], "percent"),
    **dict.fromkeys(["fraction", "proportion", "0-1"], "fraction"),
    **dict.fromkeys(["rating", "elo", "points", "usd", "$", "dollars", "minutes", "seconds", "hours"], "rating"),
}
_SAYS_PERCENT = r"(?i)%|(^|[\W_])(percent|pct)([\W_]|$)"


@dataclass(frozen=True)
class Guess:
    """`told` is a warning with a place for the benchmarks' names. With a `doubt`, the unit is only the likelier."""

    unit: Unit
    told: str = ""
    doubt: str = ""


_PERCENT, _FRACTION = Guess("percent"), Guess("fraction", "Read as fractions and multiplied by 100: {}.")
_RATING = Guess("rating", "Read as ratings, on a scale of their own: {}.")
_LOW = Guess(
    "percent", "Read as percentages, though all are 10 or less: {}. For marks out of 10, give --unit-of NAME=rating."
)
_MARKS = Guess("rating", "Read as ratings, since all are 10 or less: {}. --max-score gives their full marks.")
_GAP = Guess(
    "percent",
    "Read as percentages, though some are 1 or less and the rest over 10: {}. Check for fractions among them.",
)
_STRADDLES = Guess(
    "rating", "Read as ratings, since some lie outside 0-100: {}. --unit-of NAME=percent rejects those instead."
)
_SPILLS = Guess("rating", doubt="it looks like fractions, but some are over 1")
_MIXED = Guess(
    "fraction",
    "Read as fractions and multiplied by 100, though other benchmarks are percentages: {}. "
    "--unit-of NAME=percent keeps them as written.",
)


def _decimals(values: Floats) -> int:
    """The decimal places that the values need, counted up to 3."""
    return next((places for places in range(3) if np.allclose(values, values.round(places), rtol=0, atol=1e-9)), 3)


def _alone(values: Floats, header: str, signed: bool) -> Guess:
    if meaning(header).has("unbounded") and not signed:
        return _RATING
    values = values[~strays(values)]
    small, large = values[(values > 0) & (values <= 1)], values[values > 1]
    if signed or re.search(_SAYS_PERCENT, header):
        doubt = f"a percent sign marks it, yet {small.max(initial=0):g} looks like a fraction"
        return Guess("percent", doubt=doubt) if len(small) and not len(large) else _PERCENT
    if values.min() < 0 or values.max() > 100:
        return _STRADDLES if np.mean((values >= 0) & (values <= 100)) >= 0.5 else _RATING
    if not len(large):
        return _FRACTION
    apart = len(small) and large.min() > 10
    if len(small) >= len(large) and large.max() <= 10:
        return _SPILLS
    finer = apart and _decimals(small) == 3 > _decimals(large)
    if finer or (len(small) >= len(large) and (apart or strays(values * 100).any())):
        return Guess("percent", doubt=f"{small.max():g} looks like a fraction and {large.max():g} like a percentage")
    # Low numbers are marks, unless the name is that of a benchmark or a rate.
    low = _LOW if is_benchmark(header) or meaning(header).has("higher", "lower", "tally") else _MARKS
    return _GAP if apart else low if large.max() <= 10 else _PERCENT


def _guesses(
    groups: Mapping[str, tuple[Floats, str, bool]], stated_percentages: Floats, entries: Mapping[str, Entry]
) -> dict[str, Guess]:
    """For each benchmark's values, header, and whether some of its other values have a percent sign.

    A column that is held for being unlike the scores says nothing of their unit.
    """
    guesses = {name: _alone(*group) for name, group in groups.items()}
    witnesses = [name for name in groups if entries[name].role == SCORE]
    percentages, fractions = (
        np.concatenate([start, *(groups[name][0] for name in witnesses if guesses[name].unit == unit)])
        for unit, start in (("percent", stated_percentages), ("fraction", np.empty(0)))
    )
    # A fraction takes two more decimals than a percentage to say as much. Among sure fractions, two are enough.
    places = 1 if _decimals(fractions) > 2 else np.clip(_decimals(percentages), 1, 2)
    for name, guess in guesses.items() if len(percentages) else ():
        if guess is _SPILLS and not len(fractions):
            guesses[name] = _LOW
        elif guess is _FRACTION and not groups[name][0].any():
            guesses[name] = _PERCENT
        elif guess is _FRACTION:
            doubt = Guess("percent", doubt="all its scores are 1 or less, and written like the percentages beside them")
            guesses[name] = doubt if _decimals(groups[name][0]) <= places else _MIXED
    return guesses


@dataclass(frozen=True)
class Scales:
    """For each record: what to multiply its score by, whether it is a rating, and whether only its range said so."""

    factor: Floats
    rating: Mask
    inferred: Mask


def _stated(records: Records, numbers: NumericField) -> NDArray[np.str_]:
    """The units that --unit, a unit column or a percent sign state outright."""
    units = np.full(len(records.lines), records.ledger.options.unit or "", "U8")
    if "unit" in records:
        column = records.fields["unit"].each(lambda text: _WORDS.get(text.lower(), ""), str)
        units = np.where(column != "", column, units)
    units[numbers.percent] = "percent"
    return units


def settle_units(
    records: Records, named: Named, groups: Mapping[str, Integers], numbers: NumericField, entries: dict[str, Entry]
) -> Scales:
    """Write each benchmark's unit into its entry, and hold one whose unit is in doubt or is no longer the plan's."""
    ledger, signed, units = records.ledger, numbers.percent, _stated(records, numbers)
    marks = np.full(len(units), np.nan)
    if "out_of" in records:
        marks = np.where(records.fields["out_of"].blank, np.nan, np.nan_to_num(records.numbers("out_of").value).clip(0))
    unknown, unused = {}, {name.strip().lower(): name for name in ledger.options.units}
    for key, rows in groups.items():
        entry, said, name = entries[key], named.said(rows[0]), named.benchmarks.text(rows[0])
        unused = {lower: each for lower, each in unused.items() if lower not in (key.lower(), name.lower())}
        if unit := (entry.confirmed and entry.unit) or ledger.flagged_unit(key) or ledger.flagged_unit(name):
            units[rows[~(signed[rows] & (unit == "fraction"))]] = unit
        headed = next(filter(None, (full_marks(text)[1] for text in said)), None) if unit != "rating" else None
        if out_of := entry.out_of if isinstance(entry.out_of, float) else ledger.options.max_score or headed:
            marks[rows], entries[key] = out_of, entry.but(out_of=out_of)
        marks[rows[signed[rows]]] = np.nan
        units[rows[~np.isnan(marks[rows])]] = "percent"
        if len(rest := rows[units[rows] == ""]):
            unknown[key] = (numbers.value[rest], " ".join(said), bool(signed[rows].any()))
    inferred, told = units == "", defaultdict(list)
    guesses = _guesses(unknown, numbers.value[records.alive & (units == "percent") & np.isnan(marks)], entries)
    for key, rows in groups.items():
        entry = entries[key]
        if guess := guesses.get(key):
            if entry.role == SCORE and entry.unit not in (None, guess.unit):
                changed = f"its unit was {entry.unit}, and now looks like {guess.unit}"
                guess = _RATING if entry.unit == "rating" else Guess(guess.unit, doubt=guess.doubt or changed)
            units[rows[inferred[rows]]] = guess.unit
            entry = entry.but(role=HELD, grounds=guess.doubt) if guess.doubt and entry.role == SCORE else entry
            told[guess.told * (entry.role == SCORE)].append(named.benchmarks.text(rows[0]))
        entries[key] = entry.but(unit=str(units[rows[0]]))
    ledger.warnings += [warning.format(listed(sorted(names))) for warning, names in told.items() if warning]
    ledger.warnings += [f"--unit-of names {name}, which is not in this table." for name in unused.values()]
    with np.errstate(divide="ignore"):
        factor = np.where(units == "fraction", 100.0, np.where(np.isnan(marks), 1, 100 / marks))
    return Scales(factor, units == "rating", inferred)
