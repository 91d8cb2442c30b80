"""Runs whose answers ignore how hard the items are, as from a broken endpoint or a shuffled file."""

from collections.abc import Sequence

import numpy as np

from benchmetry.stats.arrays import Array

FEWEST_RUNS, FEWEST_ITEMS = 8, 20
# An erratic run follows the items' easiness less than this share as closely as is usual, and clearly so.
_SHARE_OF_USUAL, _CLEAR_Z = 1 / 3, 3.5
_LIKELY_FLOOR = 0.25


def erratic_runs(runs: Sequence[tuple[Array, Array]], chance: float | None = None) -> Array:
    """Which of one bank's runs are erratic. A run is its distinct items' numbers and its credit on each, 0 to 1.

    An item's easiness e is the other runs' mean credit on it, less their own means. A run's tracking is
    cov(y, e) / (var(y) sd(e)). On passes and failures, that is how much easier its solved items are than its failed
    ones, in standard deviations: a personal biserial (Donlon and Fischer, 1968), which hardly depends on the run's
    level and is 0 for coin flips, with standard error 1 / sqrt(n var(y)). The usual tracking is the upper quartile,
    so over half of the runs may be erratic.

    Lucky guesses track nothing, so a run with score m is expected to reach (1 - chance / m) / (1 - chance) of the usual
    tracking. A run that reaches half of it thus shows that chance <= m / (2 - m). An unknown chance is taken as the
    lowest such bound, and at most a quarter.
    """
    tracking, error = np.full((2, len(runs)), np.nan)
    n_items = 1 + max((int(items.max()) for items, _ in runs if len(items)), default=0)
    totals, counts = np.zeros((2, n_items))
    for items, credit in runs:
        np.add.at(totals, items, credit - credit.mean())
        np.add.at(counts, items, 1.0)
    for at, (items, credit) in enumerate(runs):
        shared, centred = (others := counts.take(items) - 1) > 0, credit - credit.mean()
        easiness, own = (totals.take(items) - centred)[shared] / others[shared], credit[shared]
        if len(own) >= FEWEST_ITEMS and min(own.std(), easiness.std()) > 1e-9:
            tracking[at] = np.mean((own - own.mean()) * easiness) / (own.var() * easiness.std())
            error[at] = (len(own) * own.var()) ** -0.5
    if np.isfinite(tracking).sum() < FEWEST_RUNS:
        return np.zeros(len(runs), bool)
    usual, means = np.nanquantile(tracking, 0.75), np.array([credit.mean() for _, credit in runs])
    if chance is None:
        chance = np.min((means / (2 - means))[tracking > usual / 2], initial=_LIKELY_FLOOR)
    expected = usual * (1 - chance / means.clip(1e-9)).clip(0) / max(1 - chance, 1e-9)
    return np.asarray((tracking < _SHARE_OF_USUAL * expected) & (expected - tracking > _CLEAR_Z * error))
