"""A regression gate on two runs' files or two stored models, on one benchmark or on a suite."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.settings.reading import ReadOptions
from benchmetry.text import listed
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.boards import shares_of
from benchmetry.workflows.leaderboards import named_board
from benchmetry.workflows.lookup import find_benchmark, find_model
from benchmetry.workflows.new_results import SeveralBenchmarksError, read_results, read_suite
from benchmetry.workflows.paired_gate import Gate, paired_gate, with_rates
from benchmetry.workflows.result import Level, Points
from benchmetry.workflows.suite_gate import Side, SuiteGate, file_side, stored_side, suite_gate


def gate(
    root: Path,
    baseline: Path | str,
    candidate: Path | str,
    benchmark: str | None = None,
    *,
    margin: Points,
    alpha: Level = 0.05,
    matching: str | None = None,
    options: ReadOptions | None = None,
    version: int | None = None,
) -> Gate | SuiteGate:
    """Test whether `candidate` is worse than `baseline` by more than `margin` points, on the items that both have.

    Each is a file or folder of results, or a stored model such as `RUN@STEP`. Two files with one benchmark give a
    `Gate`. Otherwise the result is a `SuiteGate`, on the `benchmark` or board of that name, or on all that they share.
    If the baseline is a file or a checkpoint, the candidate cannot pass without a result on each of its benchmarks.
    """
    if not (margin >= 0 and 0 < alpha < 0.5):
        raise UsageError("--margin and --alpha must be numbers, and --alpha below 0.5.")
    sides, options = (Path(baseline), Path(candidate)), options or ReadOptions()
    if all(side.exists() for side in sides):
        with suppress(SeveralBenchmarksError):
            old, new = (read_run(path, benchmark, matching, options) for path in sides)
            return _one_benchmark(root, version, old, new, benchmark, margin, alpha)
    return suite_gate(
        *_suite(root, version, [str(baseline), str(candidate)], benchmark, matching, options), margin, alpha
    )


def _suite(
    root: Path, version: int | None, names: list[str], wanted: str | None, matching: str | None, options: ReadOptions
) -> tuple[Side, Side, list[str]]:
    """The baseline, the candidate, and the benchmarks on which to judge."""
    files = {name: file_side(read_suite(Path(name), options)) for name in names if Path(name).exists()}
    if not (stored := [name for name in names if name not in files]):
        old, new = (_matching(files[name], matching) for name in names)
        return old, new, sorted(old)
    if not (root / "warehouse.duckdb").exists():
        raise UsageError(f"The file {stored[0]!r} does not exist, and there is no project here to look it up in.")
    with Warehouse(root, version) as warehouse:
        models = {name: _stored_model(warehouse, name) for name in stored}
        sides = {name: stored_side(warehouse, model) for name, model in models.items()}
        sides |= {name: _renamed(side, warehouse) for name, side in files.items()}
        old, new = (_matching(sides[name], matching) for name in names)
        if wanted:
            return old, new, _named_suite(warehouse, wanted)
        runs = warehouse.query("SELECT training_run FROM models WHERE model = ?", [models.get(names[0])])
    return (
        old,
        new,
        sorted(old.keys() if names[0] in files or runs["training_run"].count() else old.keys() & new.keys()),
    )


def _stored_model(warehouse: Warehouse, name: str) -> str:
    try:
        return find_model(warehouse, name)
    except BenchmetryError as reason:
        raise UsageError(f"{reason} A file of that name does not exist either.") from None


def _named_suite(warehouse: Warehouse, wanted: str) -> list[str]:
    board = named_board(warehouse, wanted)
    return list(shares_of(warehouse, board[1])) if board else [find_benchmark(warehouse, wanted)]


def _renamed(side: Side, warehouse: Warehouse) -> Side:
    """A file's benchmarks under their catalogue names, where the project knows them."""
    renamed = {}
    for name, results in side.items():
        with suppress(BenchmetryError):
            name = find_benchmark(warehouse, name)
        renamed[name] = results
    return renamed


def _matching(side: Side, harness: str | None) -> Side:
    """Where a benchmark has several runs, those whose harness contains this text."""
    return {
        name: [run for run in runs if not harness or len(runs) == 1 or harness in (run.harness or "")]
        for name, runs in side.items()
    }


def _one_benchmark(
    root: Path,
    version: int | None,
    old: pl.DataFrame,
    new: pl.DataFrame,
    benchmark: str | None,
    margin: float,
    alpha: float,
) -> Gate:
    found = paired_gate(old, new, margin, alpha)
    if (name := benchmark or found.benchmark) and (version is not None or (root / "warehouse.duckdb").exists()):
        try:
            with Warehouse(root, version) as warehouse:
                return with_rates(found, warehouse, name, set(old["item"]) & set(new["item"]))
        except BenchmetryError as reason:
            found.warnings.append(f"No error rates. {reason}")
    return found


def read_run(path: Path, benchmark: str | None, harness: str | None, options: ReadOptions) -> pl.DataFrame:
    """The one run in a file, or the one whose harness contains `harness`."""
    results = read_results([path], benchmark, options)
    chosen = results.filter(pl.col("harness").str.contains(harness, literal=True)) if harness else results
    if chosen["run"].n_unique() != 1:
        runs = listed(list(map(repr, results["run"].unique().sort())), 10)
        raise BenchmetryError(
            f"{path} must give one run, and it holds: {runs}. Give a file for each model, or use --matching to pick "
            "a harness, such as one filter's name."
        )
    return chosen
