"""Draw fingerprint sets from a published version, and store them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmetry.audit import assign_sets
from benchmetry.audit.leaks import MIN_CLEAN_ITEMS
from benchmetry.catalog.benchmark_names import match_benchmark
from benchmetry.errors import BenchmetryError, TooLittleData
from benchmetry.irt import Items
from benchmetry.irt.verdicts import Verdict
from benchmetry.sources.item_lists import EXPOSED_FILE, read_exposed
from benchmetry.sources.leak_records import (
    REPLACED_FOLDER,
    SETS_FILE,
    AssignedSets,
    Curves,
    Sets,
)
from benchmetry.sql import sql_text
from benchmetry.tables.irt import IRT_FITS
from benchmetry.text import file_name, fold, tidy
from benchmetry.warehouse.files import digest
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse, find_name
from benchmetry.workflows.audit import audited_benchmark
from benchmetry.workflows.result import Result
from benchmetry.workflows.verdicts import unapplied_verdicts

# A set on which a model of ability 1 expects more than this score leaves a leak too little room to show.
_EASY_SCORE = 80
_OWNER_ONLY = 0o600


@dataclass(frozen=True)
class Assigned(Result):
    """`rows` describes each set. `too_easy` names the recipients on whose sets a leak would barely show."""

    version: int
    rows: pl.DataFrame
    too_easy: list[str]
    item_trust: Verdict | None


def assign(
    warehouse: Warehouse,
    benchmark: str,
    recipients: Sequence[str],
    *,
    anchor_size: int | None,
    size: int | None,
    seed: int,
    add: bool,
    replace: bool,
    on_wait: Callable[[str], None],
) -> Assigned:
    """Split a benchmark into an anchor set and a fingerprint set for each recipient, and store them."""
    root, benchmark = warehouse.root, audited_benchmark(warehouse, benchmark)
    with Project.open(root).lock(on_wait):
        if add:
            sets = add_recipients(root, benchmark, recipients, size, seed)
        elif pending := unapplied_verdicts(warehouse, benchmark):
            raise BenchmetryError(f"No sets were drawn, as they could hold items that you dropped. {pending}")
        else:
            sets = first_sets(warehouse, benchmark, recipients, anchor_size, size, seed)
        store_sets(root, benchmark, sets, replace=replace, extends=add)
    rows = describe(sets)
    too_easy = rows.filter(pl.col("score_at_ability_1") > _EASY_SCORE)["recipient"].drop_nulls().to_list()
    return Assigned(sets.version, rows, too_easy, item_trust(warehouse, benchmark))


def assigned_items(root: Path, benchmark: str, recipient: str | None) -> pl.DataFrame:
    """The items to give a recipient, without saying which are their own; or, with none, the whole assignment."""
    benchmark, sets = stored_sets(root, benchmark)
    if recipient is None:
        return sets.frame(benchmark).drop("since").rename({"item_set": "recipient"})
    own = sets.fingerprints[find_name(recipient, sets.fingerprints, "recipient")]
    return pl.DataFrame({"item": sorted([*sets.anchor, *own])})


def item_trust(warehouse: Warehouse, benchmark: str) -> Verdict | None:
    fits = warehouse.table(IRT_FITS, benchmark=benchmark).select("item_verdict", "item_reason")
    return Verdict(*fits.row(0)) if fits.height else None


def usable_items(warehouse: Warehouse, benchmark: str) -> pl.DataFrame:
    """The calibrated items that the audit does not doubt, and that are not declared as exposed."""
    items = warehouse.query(sql_text("usable_items"), [benchmark])
    if items.is_empty():
        raise TooLittleData(f"{benchmark} has no calibrated items to assign; `benchmetry audit` says why.")
    if not (path := warehouse.root / EXPOSED_FILE).exists():
        return items
    exposed = read_exposed(path).select("benchmark", "item").rows()
    return items.filter(~pl.col("item").is_in([item for name, item in exposed if fold(name) == fold(benchmark)]))


def draw_sets(
    items: pl.DataFrame, version: int, recipients: Sequence[str], anchor_size: int | None, size: int | None, seed: int
) -> Sets:
    names = _distinct(recipients)
    drawn = assign_sets(
        Items.from_frame(items),
        names,
        anchor_size=anchor_size,
        fingerprint_size=size,
        subsets=items["subset"].to_numpy(),
        seed=seed,
    )
    if anchor_size is None and len(drawn.anchor) < MIN_CLEAN_ITEMS:
        raise TooLittleData(f"{items.height} usable items are too few for an anchor of {MIN_CLEAN_ITEMS}.")

    def curves(chosen: Sequence[int]) -> Curves:
        rows = items.select("item", "discrimination", "intercept", "guessing").gather(list(chosen))
        return {item: (slope, intercept, floor) for item, slope, intercept, floor in rows.rows()}

    own = {name: curves(chosen) for name, chosen in drawn.fingerprints.items()}
    return Sets(version=version, anchor=curves(drawn.anchor), fingerprints=own)


def first_sets(
    warehouse: Warehouse,
    benchmark: str,
    recipients: Sequence[str],
    anchor_size: int | None,
    size: int | None,
    seed: int,
) -> Sets:
    """Sets drawn from this version, with the runs that it already has: those cannot have seen a recipient's copy."""
    items = usable_items(warehouse, benchmark)
    sets = draw_sets(items, warehouse.version, recipients, anchor_size, size, seed)
    runs = warehouse.query("SELECT run FROM runs WHERE benchmark = ? ORDER BY run", [benchmark])["run"]
    return sets.model_copy(update={"earlier_runs": tuple(runs)})


def add_recipients(project: Path, benchmark: str, recipients: Sequence[str], size: int | None, seed: int) -> Sets:
    """More sets from the same version, so that their curves are on the anchor's scale."""
    sets = stored_sets(project, benchmark)[1]
    _distinct([*sets.fingerprints, *recipients])
    with Warehouse(project, sets.version) as warehouse:
        unused = usable_items(warehouse, benchmark).join(sets.frame(benchmark), on="item", how="anti")
    size = size or max(map(len, sets.fingerprints.values()))
    more = draw_sets(unused.sort("item"), sets.version, recipients, 0, size, seed)
    return sets.model_copy(update={"fingerprints": sets.fingerprints | more.fingerprints})


def _distinct(recipients: Sequence[str]) -> list[str]:
    names = [tidy(name) for name in recipients]
    keys = [fold(name) for name in names]
    if not all(names):
        raise BenchmetryError("A recipient's name is blank.")
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise BenchmetryError(f"The recipient {twice[0]!r} would have two sets.")
    return names


def store_sets(project: Path, benchmark: str, sets: Sets, *, replace: bool = False, extends: bool = False) -> None:
    """Sets that were handed out are the only proof of who had what, so they are never lost."""
    assigned = AssignedSets.load_or_start(project / SETS_FILE)
    if (old := assigned.benchmarks.get(benchmark)) and old != sets and not extends:
        if not replace:
            raise BenchmetryError(
                f"{benchmark} already has sets for {', '.join(old.fingerprints)}. Use --add for more recipients, or "
                "--replace to start again."
            )
        backup = project / REPLACED_FOLDER / f"{file_name(benchmark)}-{digest(old)[:12]}.json"
        AssignedSets(benchmarks={benchmark: old}).save(backup, _OWNER_ONLY)
    AssignedSets(benchmarks=assigned.benchmarks | {benchmark: sets}).save(project / SETS_FILE, _OWNER_ONLY)


def stored_sets(project: Path, wanted: str) -> tuple[str, Sets]:
    assigned = AssignedSets.load_or_start(project / SETS_FILE).benchmarks
    if not assigned:
        raise BenchmetryError(
            "No sets have been assigned. Start with `benchmetry leaks assign BENCHMARK RECIPIENT...`."
        )
    benchmark = match_benchmark(wanted, assigned, (), "assignment for the benchmark")
    return benchmark, assigned[benchmark]


def describe(sets: Sets) -> pl.DataFrame:
    """Each set's size, and the percent score that an average and an able model can expect on it."""
    rows = []
    for kind, name, curves in [
        ("anchor", None, sets.anchor),
        *(("fingerprint", *own) for own in sets.fingerprints.items()),
    ]:
        expected = 100 * Items(*np.array(list(curves.values())).T).probability([0, 1]).mean(axis=1)
        rows.append((kind, name, len(curves), *expected.round(1).tolist()))
    return pl.DataFrame(
        rows, ["kind", "recipient", "n_items", "score_at_ability_0", "score_at_ability_1"], orient="row"
    )
