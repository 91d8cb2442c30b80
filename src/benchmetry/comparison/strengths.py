"""Maximum-likelihood Bradley-Terry strengths, from counts of wins and ties."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import expit

Floats = NDArray[np.float64]
Ties = Literal["half", "davidson"]
_MOST_STEPS = 500


@dataclass(frozen=True)
class Strengths:
    """Log strengths with mean zero. Where `open_above` or `open_below`, the votes set no bound on that side."""

    values: Floats
    inverse_information: Floats
    tie_weight: float | None
    open_above: NDArray[np.bool_]
    open_below: NDArray[np.bool_]


def expected_outcome(gap: Floats, tie_weight: float | None) -> tuple[Floats, Floats]:
    """The mean of a vote (1, 1/2 or 0) between models whose log strengths differ by `gap`, and its derivative."""
    if tie_weight is None:
        mean = expit(gap)
        return mean, mean * (1 - mean)
    tie = _tie_chance(gap, tie_weight)
    mean = (1 - tie) * expit(gap) + tie / 2
    return mean, mean * (1 - mean) - tie / 4


def _tie_chance(gap: Floats, tie_weight: float) -> Floats:
    return tie_weight / (tie_weight + 2 * np.cosh(gap / 2))


def largest_group(edges: NDArray[np.bool_], connection: str) -> NDArray[np.bool_]:
    labels = connected_components(edges, connection=connection)[1]
    return labels == labels[np.argmax(np.bincount(labels)[labels])]


def fit_strengths(wins: Floats, draws: Floats, ties: Ties) -> Strengths:
    """Newton's method. `wins[i, j]` counts i's wins over j, `draws` is symmetric, and votes must link all the models.

    `half` has P(i beats j) = s_i / (s_i + s_j), with a tie as half a win each (Bradley and Terry, 1952). `davidson`
    has win : tie : loss = s_i : v sqrt(s_i s_j) : s_j (Davidson, 1970). The maximum is finite only if a chain of wins
    leads from each model to each other (Ford, 1957); a model outside the largest such group gets one virtual vote,
    half won and half lost, spread over its opponents.
    """
    n = len(wins)
    beats = (wins + draws if ties == "half" else wins) > 0
    core = largest_group(beats, "strong")
    groups = connected_components(beats, connection="strong")[1]
    crossing = (wins + wins.T + draws > 0) & (groups[:, None] != groups)
    virtual = crossing * (~core / np.maximum(crossing.sum(axis=1), 1))[:, None]
    wins = wins + np.maximum(virtual, virtual.T) / 2
    games, earned = wins + wins.T + draws, (wins + draws / 2).sum(axis=1)

    values, tie_weight = np.zeros(n), 1.0 if ties == "davidson" and draws.any() else None
    for _ in range(_MOST_STEPS):
        gaps = values[:, None] - values
        change = 1.0
        if tie_weight is not None:
            expected = (games * _tie_chance(gaps, tie_weight)).sum()
            change = draws.sum() / expected * (games.sum() - expected) / (games.sum() - draws.sum())
            tie_weight *= change
        mean, slope = expected_outcome(gaps, tie_weight)
        weights = games * slope
        # Adding a constant fixes the mean of the strengths, which the votes leave free.
        information = np.diag(weights.sum(axis=1)) - weights + 1 / n
        step = np.linalg.solve(information, earned - (games * mean).sum(axis=1))
        values += step / max(1, np.abs(step).max())
        if np.abs(step).max() + abs(change - 1) < 1e-10:
            break

    held = (wins + draws - np.maximum(virtual, virtual.T) / 2) > 1e-9
    root = int(np.argmax(core))
    return Strengths(
        values,
        np.linalg.inv(information) - 1 / n,
        tie_weight,
        open_above=~_reached(held, root) | ~held.any(axis=0),
        open_below=~_reached(held.T, root) | ~held.any(axis=1),
    )


def _reached(edges: NDArray[np.bool_], root: int) -> NDArray[np.bool_]:
    return np.isin(np.arange(len(edges)), breadth_first_order(edges, root, return_predecessors=False))
