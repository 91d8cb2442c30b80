"""Ways to hide measured scores. The fit's own tuning and the holdout both use them, with different seeds."""

from collections.abc import Sequence

import numpy as np

_PARTS = 8
_ENOUGH_CELLS = 1500
_SPARSE_COUNTS = (1, 2, 1, 2, 4)


def keep_only(measured: np.ndarray, counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Hide all but `counts[model]` scores of each model, at random."""
    order = np.where(measured, random.random(measured.shape), 2).argsort(1).argsort(1)
    return measured & (order >= counts[:, None])


def deal_counts(measured: np.ndarray, chosen: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """Per model, how many scores to keep: the chosen models take the counts in turn, and the rest keep all."""
    keep = measured.sum(1)
    keep[chosen] = np.resize(counts, len(chosen))
    return keep


def tuning_folds(measured: np.ndarray, standing: np.ndarray) -> list[np.ndarray]:
    """Disjoint eighths of the scores until there are enough, then folds that look more like the real gaps.

    Those cut some models to a few scores, or hide a benchmark's strongest or weakest models.
    """
    random, n_cells = np.random.default_rng(0), int(measured.sum())
    part = np.full(measured.shape, -1)
    part[measured] = random.permutation(n_cells) % _PARTS
    n_folds = min(_PARTS, -(-_ENOUGH_CELLS * _PARTS // n_cells))
    folds = [part == number for number in range(n_folds)]

    rich = random.permutation(np.flatnonzero(measured.sum(1) >= 3))
    for chosen in np.array_split(rich, 4)[: 1 if len(rich) >= 250 else 2]:
        folds.append(keep_only(measured, deal_counts(measured, chosen, _SPARSE_COUNTS), random))

    ends = np.where(measured, np.outer(standing, random.choice([-1, 1], measured.shape[1])), np.inf)
    extreme = measured & (ends.argsort(0, kind="stable").argsort(0) < 0.4 * measured.sum(0))
    third = random.permutation(measured.shape[1]) % 3
    folds += [extreme & (third == number) for number in range(1 if n_folds < _PARTS / 2 else 2)]
    return [hidden for hidden in folds if 0 < hidden.sum() < n_cells]
