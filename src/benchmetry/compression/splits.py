"""Which runs are held out, and which are left to train on."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from benchmetry import irt
from benchmetry.compression.model import MIN_RUNS, Floats, Indices, ScoreModel
from benchmetry.errors import TooLittleData

# An error or a rank correlation over fewer runs is too noisy to publish.
MIN_HELD_OUT = 8
_N_FOLDS = 5
# Predictions cost time in proportion to the runs, so a large fold is sampled.
_MOST_SCORED_PER_FOLD = 60


def splits(
    scores: Floats, model: ScoreModel, dates: Floats, most_runs: int, generator: np.random.Generator
) -> Iterator[tuple[str, list[tuple[Indices, Indices]]]]:
    """Each protocol's training and held-out runs. `far stronger` is the split of Zhang, Dorner and Hardt (2025)."""
    truth = model.full_scores
    runs = systematic_sample(np.flatnonzero(model.used), truth, most_runs)
    groups = irt.near_duplicates(scores[runs], expected=model.expected[runs])
    scorable = np.isfinite(truth[runs])

    def split(held: np.ndarray) -> list[tuple[Indices, Indices]]:
        train, test = runs[~np.isin(groups, groups[held])], runs[held & scorable]
        return (
            [(train, systematic_sample(test, truth, _MOST_SCORED_PER_FOLD))]
            if len(train) >= MIN_RUNS and len(test)
            else []
        )

    fold = _folds(groups, generator)
    folds = [found for index in range(_N_FOLDS) for found in split(fold == index)]
    if sum(len(test) for _, test in folds) < MIN_HELD_OUT:
        raise TooLittleData(
            f"measuring subsets on held-out runs needs {MIN_HELD_OUT} runs that each answered most of the items, "
            "and that are not near-duplicates of each other"
        )
    yield "folds", folds
    # What orders the runs, the quantile up to which they train, and the one above which they are held out.
    protocols = {"strongest": (truth, 0.8, 0.8), "newest": (dates, 0.8, 0.8), "far stronger": (truth, 0.5, 0.7)}
    for protocol, (values, *shares) in protocols.items():
        known = np.isfinite(values[runs])
        if known.mean() >= 0.5:
            last, first = np.quantile(values[runs][known], shares)
            # A run of unknown date or strength might belong with the held-out ones, so it trains nothing.
            found = [(train[values[train] <= last], test) for train, test in split(values[runs] > first)]
            if found and min(map(len, found[0])) >= MIN_RUNS:
                yield protocol, found


def _folds(groups: Indices, generator: np.random.Generator) -> Indices:
    """Whole groups go at random to the emptiest fold, the largest first."""
    sizes, filled = np.bincount(groups), np.zeros(_N_FOLDS)
    fold = np.empty(len(sizes), np.intp)
    for group in np.lexsort((generator.random(len(sizes)), -sizes)):
        fold[group] = filled.argmin()
        filled[fold[group]] += sizes[group]
    return fold[groups]


def systematic_sample(runs: Indices, full_scores: Floats, most: int) -> Indices:
    """At most so many of the runs, at even steps through the order of their scores."""
    if len(runs) <= most:
        return runs
    return runs[np.argsort(full_scores[runs], kind="stable")][np.linspace(0, len(runs) - 1, most).round().astype(int)]


def as_numbers(dates: ArrayLike | None, n_runs: int) -> Floats:
    values = np.full(n_runs, np.nan) if dates is None else np.asarray(dates)
    if values.shape != (n_runs,):
        raise ValueError(f"dates must hold one date for each of the {n_runs} runs")
    if values.dtype.kind in "fiu":
        return values.astype(float)
    return (values.astype("datetime64[D]") - np.datetime64(0, "D")) / np.timedelta64(1, "D")
