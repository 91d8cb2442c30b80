"""A regression gate on two runs of one benchmark, and its error rates on known runs."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import polars as pl

from benchmetry.comparison.run_settings import settings_differ
from benchmetry.compression.gate import decide, error_rates, magnification
from benchmetry.errors import BenchmetryError
from benchmetry.text import counted, fold
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.frozen import load_bank
from benchmetry.workflows.lookup import find_bank
from benchmetry.workflows.new_results import MOST_ERRORED
from benchmetry.workflows.result import Result

# Items count as a fair sample if known runs differ on them within this share of what they do on the whole benchmark.
_FAIR_WITHIN = 0.2


@dataclass(frozen=True)
class Gate(Result):
    """Scores are in points. `verdict` is `pass`, `fail` or `undecided`; `rates` has its errors on known runs."""

    benchmark: str | None
    margin: float
    alpha: float
    baseline: float
    candidate: float
    verdict: str
    difference: float
    lo: float
    hi: float
    n_items: int
    wins: int
    losses: int
    further_items: int | None
    n_errored: int
    rates: dict[str, Any] | None = None
    warnings: list[str] = field(default_factory=list)


def paired_gate(baseline: pl.DataFrame, candidate: pl.DataFrame, margin: float, alpha: float) -> Gate:
    """The decision on two runs with the columns of `read_results`."""
    names = baseline["benchmark"][0], candidate["benchmark"][0]
    both = baseline.join(candidate, on="item", suffix="_new", maintain_order="left")
    scored = both.drop_nulls(["score", "score_new"])
    if scored.is_empty():
        raise BenchmetryError(
            f"The two runs have no scored item in common: the baseline has ids like {baseline['item'][0]!r}, "
            f"and the candidate like {candidate['item'][0]!r}."
        )
    decision = decide(scored["score"].to_numpy(), scored["score_new"].to_numpy(), margin, alpha)
    warnings = []
    if None not in names and fold(names[0]) != fold(names[1]):
        warnings.append(f"The baseline ran {names[0]} and the candidate {names[1]}; items were paired by id.")
    set_ups = pl.concat([baseline.head(1), candidate.head(1)])
    if differences := settings_differ(set_ups, pl.DataFrame({"a": [0], "b": [1]})).item():
        warnings.append(f"The runs' settings differ: {differences}.")
    if lone := baseline["score"].count() + candidate["score"].count() - 2 * scored.height:
        warnings.append(f"Left out {counted(lone, 'item')} scored in only one run.")
    n_errored = both["score"].count() - scored.height
    if n_errored > MOST_ERRORED * both["score"].count() and decision.verdict != "fail":
        # The items on which a broken checkpoint crashes are no random ones.
        decision = replace(decision, verdict="undecided", further_items=None)
        warnings.append(f"The candidate cannot pass with no score on {counted(n_errored, 'item')}. Run them again.")
    sides = {
        "baseline": 100 * scored["score"].to_numpy().mean(),
        "candidate": 100 * scored["score_new"].to_numpy().mean(),
    }
    return Gate(names[0], margin, alpha, **sides, **asdict(decision), n_errored=n_errored, warnings=warnings)


def with_rates(found: Gate, warehouse: Warehouse, benchmark: str, items: set[str]) -> Gate:
    """Add the gate's error rates on a version's own runs of the benchmark, and what they say of these items."""
    name = find_bank(warehouse, benchmark)
    bank, warnings = load_bank(warehouse, name), list(found.warnings)
    rates = error_rates(bank.scores, found.n_items, found.margin, found.alpha)
    if not (columns := [column for column, item in enumerate(bank.items["item"]) if item in items]):
        raise BenchmetryError(f"None of these items is in version {warehouse.version} of {name}.")
    if abs((slope := magnification(bank.scores, columns)) - 1) > _FAIR_WITHIN:
        warnings.append(
            f"These items are no fair sample: the known runs differ {slope:.1f} times as much on them as on the whole "
            "benchmark, so the margin and the rates do not carry over. `benchmetry subset --random` gives one."
        )
    if (found.further_items or 0) > (left := bank.items.height - len(columns)):
        warnings.append(f"{name} has too few items left to decide ({left:,}). Widen the margin, or repeat the items.")
    source = {"benchmark": name, "version": warehouse.version, "n_runs": bank.runs.height}
    return replace(found, rates=source | rates, warnings=warnings)
