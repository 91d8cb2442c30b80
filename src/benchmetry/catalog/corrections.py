"""Apply `corrections.csv`, in which a user replaces or removes observations from any source."""

from collections import defaultdict
from typing import Any

import polars as pl

from benchmetry.catalog.project_files import CORRECTIONS
from benchmetry.conventions import CORRECTED, COUNTED
from benchmetry.errors import InputError
from benchmetry.text import counted, fold

# These statuses judge the value itself, so a corrected value starts afresh. A copy or a partial run stays one.
_DOUBTS_ABOUT_THE_VALUE = ("mixed units", "ambiguous", "lacks modality")
# A line's fields narrow the observations in this order.
_AMONG = {
    "benchmark": "",
    "model": "on that benchmark ",
    "harness": "of that model on that benchmark ",
    "source": "that fits the rest of the line ",
}


def corrected(
    observations: pl.DataFrame,
    corrections: pl.DataFrame,
    names: pl.DataFrame,
    models: pl.DataFrame,
    benchmarks: pl.DataFrame,
) -> tuple[pl.DataFrame, list[str]]:
    """The observations with each original marked and its replacement added, and what to tell about the lines.

    A line applies to every observation that it matches. Of two lines that match one, the later holds. A note never
    quotes a name, since a line may outlive a withdrawn source.
    """
    if corrections.is_empty():
        return observations, []
    rows, finder = observations.with_row_index("id"), _Finder(names, models, benchmarks)
    notes, line_of = [], dict[int, int]()
    for line in corrections.iter_rows(named=True):
        matches, unmatched = finder.matches(rows, line)
        if unmatched:
            notes.append(f"The correction on line {line['row']} {unmatched}.")
            continue
        _check_scale(line, matches)
        wrong = matches.filter(pl.col("score").ne_missing(line["score"]))
        line_of |= dict.fromkeys(matches["id"], None) | dict.fromkeys(wrong["id"], line["row"])
        if wrong.is_empty():
            notes.append(f"The correction on line {line['row']} is no longer needed: the source gives that score.")
        elif (n := wrong.filter(status=COUNTED).height) > 1:
            applies = f"The correction on line {line['row']} applies to {counted(n, 'observation')}."
            notes.append(f"{applies} Its `source` or `harness` can single one out.")
    chosen = pl.DataFrame(list(line_of.items()), {"id": rows.schema["id"], "line": pl.Int64}, orient="row")
    given = corrections.select(line="row", corrected_to="score", correction="reason")
    rows = rows.drop("corrected_to", "correction").join(chosen.join(given, on="line"), on="id", how="left")
    return _with_replacements(rows).select(observations.columns), notes


def _with_replacements(rows: pl.DataFrame) -> pl.DataFrame:
    is_corrected = pl.col("line").is_not_null()
    place = pl.format(f"{CORRECTIONS}, line {{}}: {{}}", "line", "correction")
    status = pl.col("status").replace(_DOUBTS_ABOUT_THE_VALUE, COUNTED)
    replacements = rows.drop_nulls("corrected_to").with_columns(
        score="corrected_to",
        status=status,
        note=pl.when(status == COUNTED).then(pl.format("Corrected from {} by {}", "score", place)).otherwise("note"),
        corrected_to=pl.lit(None, pl.Float64),
        recomputed=False,
    )
    action = pl.coalesce(pl.format("Corrected to {}", "corrected_to"), pl.lit("Removed"))
    originals = rows.with_columns(
        status=pl.when(is_corrected).then(pl.lit(CORRECTED)).otherwise("status"),
        note=pl.when(is_corrected).then(pl.format("{} by {}", action, place)).otherwise("note"),
    )
    return pl.concat([originals, replacements])


def _check_scale(line: dict[str, Any], matches: pl.DataFrame) -> None:
    """A source may write fractions, but a correction is in the warehouse's unit."""
    score, percents, place = line["score"], matches.filter(unit="percent")["score"], f"line {line['row']}"
    if score is None or percents.is_empty():
        return
    if not 0 <= score <= 100 and percents.is_between(0, 100).all():
        raise InputError(CORRECTIONS, f"score is {score:g}, but this benchmark runs from 0 to 100", place)
    if 0 < score <= 1 and not line["is_percent"] and (percents > 1).all():
        cause = f"score is {score:g}, which may be a fraction; write {100 * score:g}% or {score:g}%"
        raise InputError(CORRECTIONS, cause, place)


class _Finder:
    """A name may be the catalogue's, or any source's spelling. Failing that it may be a title, or a released model."""

    def __init__(self, names: pl.DataFrame, models: pl.DataFrame, benchmarks: pl.DataFrame) -> None:
        released = models.unpivot(["canonical", "display_name"], index="model")
        wider = [
            released.select(kind=pl.lit("model"), text="value", name="model"),
            benchmarks.select(kind=pl.lit("benchmark"), text="title", name="benchmark"),
        ]
        self._checkpoints = models.drop_nulls("training_run").sort("step")
        own = names.select("kind", text="name", name="name")
        self._meanings = [_by_key(own), _by_key(names.select("kind", "spelling", "name")), _by_key(*wider)]

    def matches(self, rows: pl.DataFrame, line: dict[str, Any]) -> tuple[pl.DataFrame, str | None]:
        """The observations that the line means, or else why there are none."""
        for kind in _AMONG:
            if line[kind] is None:
                continue
            present = set(rows[kind].unique())
            meant = next((names for names in self._readings(kind, line[kind], present) if names), set())
            if not meant:
                lack = f"no observation {_AMONG[kind]}has that {kind}"
                return rows.clear(), f"no longer matches anything, or never did: {lack}"
            if len(meant) > 1:
                return rows.clear(), f"is not applied: {self._choice(kind, meant)}"
            rows = rows.filter(pl.col(kind).is_in(meant))
        return rows, None

    def _choice(self, kind: str, meant: set[str]) -> str:
        """A run's name does not stand for its last checkpoint, or the correction would move on to each new one."""
        steps = self._checkpoints.filter(pl.col("model").is_in(meant))
        if kind == "model" and steps.height == len(meant) and steps["training_run"].n_unique() == 1:
            return f"its model is a training run. Name one checkpoint, such as the last, {steps['model'][-1]}"
        return f"its {kind} may mean {' or '.join(sorted(meant))}"

    def _readings(self, kind: str, text: str, present: set[str]) -> list[set[str]]:
        """What the text may mean among the names that are present, the strictest reading first."""
        exact = {name for name in present if fold(name) == fold(text)}
        if kind == "source":
            return [exact, {name for name in present if fold(name).endswith(f"/{fold(text)}")}]
        strictest = next(filter(None, (each.get((kind, fold(text))) for each in self._meanings)), set())
        return [exact, strictest & present]


def _by_key(*frames: pl.DataFrame) -> dict[tuple[str, str], set[str]]:
    """From rows of a kind, a text and a name: the names that each text may mean."""
    meanings = defaultdict(set)
    for kind, text, name in (row for frame in frames for row in frame.drop_nulls().rows()):
        meanings[kind, fold(text)].add(name)
    return meanings
