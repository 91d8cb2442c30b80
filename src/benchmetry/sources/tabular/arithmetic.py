"""Relations between columns of numbers. Each function takes a row for each run, with NaN for a gap."""

import re
from collections.abc import Sequence

import numpy as np

from benchmetry.sources.tabular.grid import Floats, Mask

_SIZE = re.compile(r"(?i)(?<![\w.])([1-9]\d*(?:\.\d+)?|0\.[1-9]\d*)b(?![a-z])")


def agrees(made: Floats, column: Floats, least: int = 2) -> bool:
    """Whether one of `made`'s columns is this one but for rounding, in nine rows of ten and at least `least`.

    Scores spread over about half their scale, so two agree by chance once in `odds`. The more candidates there are,
    the more rows must agree, which keeps the chance of a coincidence under 1%.
    """
    top, is_fine = np.nanmax(np.abs(column), initial=0), (np.abs(column - column.round(2)) > 1e-9).any()
    slack, odds = (0.0051, 50) if top <= (2 if is_fine else 1) else (0.11, 200)
    least = max(least, np.log(100 * max(made.shape[1], 1)) / np.log(odds))
    # A value that recurs is no new evidence, and where a model scores nothing, any two columns agree.
    rows = [at for at in np.unique(column, return_index=True)[1] if column[at]]
    off = np.abs(made - column[:, None])[rows]
    return bool(((off <= slack).sum(axis=0) >= np.maximum(least, 0.9 * (~np.isnan(off)).sum(axis=0))).any())


def is_mean(column: Floats, before: Floats, after: Floats) -> bool:
    """Whether a column is the mean or the sum of all the others, or of some that stand next to it."""
    sides = (before[:, ::-1], after, np.hstack([before, after]))
    sums = np.hstack([side.cumsum(axis=1)[:, 1:] for side in sides])
    counts = np.hstack([np.arange(2, side.shape[1] + 1) for side in sides])
    return agrees(np.hstack([sums, sums / counts, 100 * sums / counts]), column)


def is_blend(column: Floats, others: Floats) -> bool:
    """Whether least squares gives the column from two or more others with no negative weight, as for an index."""
    rows = ~np.isnan(column + others.sum(axis=1))
    design = np.column_stack([others[rows], np.ones(rows.sum())])
    if len(design) < design.shape[1] + 3 or not np.ptp(column[rows]):
        return False
    weights, _, rank, _ = np.linalg.lstsq(design, column[rows])
    shares = weights[:-1] * others[rows].std(axis=0) / column[rows].std()
    exact = (design @ weights - column[rows]).std() < 0.004 * column[rows].std()
    return bool(exact and rank == design.shape[1] and shares.min() > -0.02 and (shares > 0.1).sum() > 1)


def follows_mean(column: Floats, others: Floats) -> bool:
    """Whether it keeps far closer to the others' mean than they do, as a mean with nearly equal weights does.

    With each column's level taken off, another score would stray from that mean as far as they do. The chance that
    it strays only `ratio` times as far in n rows is about ratio ** (n - 1).
    """
    rows = ~np.isnan(column + others.sum(axis=1))
    if rows.sum() < 4 or others.shape[1] < 3 or not lies_among(column, others):
        return False
    mean = others[rows].mean(axis=1)
    own, theirs = column[rows] - mean, (others[rows] - mean[:, None]).std(axis=0).mean()
    ratio = own.std() / theirs
    return bool(ratio < 0.25 and ratio ** (rows.sum() - 1) < 0.001 and abs(own.mean()) < theirs)


def lies_among(column: Floats, others: Floats) -> bool:
    """Any weighted mean does, in nearly every row."""
    inside = (column >= others.T).any(axis=0) & (column <= others.T).any(axis=0)
    return others.shape[1] > 1 and inside.sum() >= 0.8 * np.isfinite(column).sum()


def is_rate(counted: Floats, total: Floats, rate: Floats) -> bool:
    """As a fraction or a percentage, to within the rounding of its last usual decimal."""
    rows = ~np.isnan(counted + total + rate)
    share, rate = counted[rows] / total[rows], rate[rows]
    slacks = {1: 0.0051, 100: 0.051 if (rate % 1).any() else 0.5}
    return bool(rate.any()) and any((np.abs(scale * share - rate) <= slack).all() for scale, slack in slacks.items())


def is_no_percentage(counted: Floats, total: Floats) -> bool:
    """Of 50 items, nobody gets 31% right."""
    return bool(((np.abs(100 * np.round(counted * total / 100) / total - counted) >= 1) | (counted > 100)).any())


def is_comparison(column: Floats, others: Floats) -> bool:
    """Whether it is the difference or the ratio of two others, or a statistic of them all."""
    if others.shape[1] < 2:
        return False
    first, second = (others[:, side] for side in np.nonzero(~np.eye(others.shape[1], dtype=bool)))
    made = [np.abs(first - second), 100 * first / second, 100 * np.abs(first / second - 1)]
    statistics = [*np.quantile(others, np.linspace(0, 1, 5), axis=1), others.mean(axis=1), others.std(1, ddof=1)]
    return agrees(np.column_stack(statistics), column) or agrees(np.hstack(made), np.abs(column))


def ranks(column: Floats) -> Floats:
    """Centred on zero, from about -1/2 to 1/2."""
    given = np.sort(column[~np.isnan(column)])
    middles = (given.searchsorted(column) + given.searchsorted(column, "right")) / 2
    return np.where(np.isnan(column), np.nan, middles / max(len(given), 1) - 0.5)


def is_rank(column: Floats) -> bool:
    """Whether it counts the rows, in any order and with ties. Medals may stand for the first places."""
    given = ~np.isnan(column)
    places = (column[given][:, None] > column[given]).sum(axis=1) + 1
    in_order = any((column[given] == np.flatnonzero(given) + start).all() for start in (0, 1))
    return bool(given.sum() > 2 and in_order) or (len(set(places)) > 3 and bool((column[given] == places).all()))


def agreement(column: Floats, other: Floats) -> tuple[float, float]:
    """Spearman's correlation r over the n shared rows, and r sqrt(n - 1), about normal if they are unrelated."""
    rows = ~np.isnan(column + other)
    first, second = ranks(column[rows]), ranks(other[rows])
    spread = np.sqrt((first @ first) * (second @ second))
    r = float(first @ second / spread) if spread > 1e-12 else 0.0
    return r, r * max(rows.sum() - 1, 0) ** 0.5


def sizes_in(models: Sequence[str]) -> Floats:
    return np.array([float(found[1]) if (found := _SIZE.search(name[:100])) else np.nan for name in models])


def is_size(column: Floats, sizes: Floats) -> bool:
    """Whether it repeats the size in each model's name. Two scores can lie near two sizes by chance."""
    column, sizes = column[sizes > 0], sizes[sizes > 0]
    near = np.abs(column - sizes) <= (np.minimum(0.1 * sizes, 1) if len(np.unique(sizes)) > 2 else 0)
    return bool(sizes.size and sizes.max() > 1.5 * sizes.min() and near.all())


def strays(values: Floats) -> Mask:
    """A few values outside 0-100 and far from the rest: slips or placeholders, and no sign of another scale."""
    outside = (values < 0) | (values > 100)
    inside = values[~outside]
    if (values[outside] == -1).all() and (inside % 1).any():
        return outside  # Scripts write -1 for a run that gave nothing.
    if len(inside) < 3 or outside.sum() > max(1, len(values) // 20):
        return np.zeros(len(values), bool)
    gaps = np.maximum(inside.min() - values[outside], values[outside] - inside.max())
    return outside & bool((gaps > np.ptp(inside) / 2).all())
