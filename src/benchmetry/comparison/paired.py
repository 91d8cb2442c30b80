"""Whether one run beats another, from their results on the same items."""

from dataclasses import dataclass, fields

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtr, stdtrit

from benchmetry.errors import TooLittleData
from benchmetry.stats.arrays import Array, FanOut, chunks, numbers
from benchmetry.stats.labels import codes
from benchmetry.stats.significance import Correction, adjust, sign_test
from benchmetry.text import counted

Floats = NDArray[np.float64]
CANNOT_TELL = "cannot tell"
# Scores that differ only by rounding are a tie.
LEVEL_WITHIN = 1e-9
# Fewer clusters are more likely fixed parts of a benchmark than a sample, and give a poor variance.
MIN_CLUSTERS = 10
# The conventional power, for `items_needed`.
_POWER = 0.8
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Comparison:
    """a against b, in points. `verdict` is `a`, `b` or `cannot tell`; `won` and `lost` index the flipped items."""

    n_items: int
    n_clusters: int | None
    difference: float
    lo: float
    hi: float
    sign_p: float
    p_value: float
    verdict: str
    items_needed: int | None
    won: tuple[int, ...]
    lost: tuple[int, ...]

    @property
    def wins(self) -> int:
        return len(self.won)

    @property
    def losses(self) -> int:
        return len(self.lost)

    def __repr__(self) -> str:
        verdict = CANNOT_TELL if self.verdict == CANNOT_TELL else f"{self.verdict} is better"
        needed = f" (about {self.items_needed:,} items would settle it)" if self.items_needed else ""
        return (
            f"Comparison({verdict}{needed}: {self.difference:+.1f} points [{self.lo:+.1f}, {self.hi:+.1f}] on "
            f"{counted(self.n_items, 'item')}, {self.wins} to {self.losses}, p = {self.p_value:.2g})"
        )


def compare(a: ArrayLike, b: ArrayLike, *, clusters: ArrayLike | None = None, alpha: float = 0.05) -> Comparison:
    """Compare two runs' scores (0 to 1, NaN for missing) on the items that both have. See `compare_all`."""
    first, second = numbers(a, "a").astype(float, copy=False), numbers(b, "b").astype(float, copy=False)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"a and b must each hold one score per item, not shapes {first.shape} and {second.shape}")
    found = compare_all([first, second], pairs=[(0, 1)], clusters=clusters, alpha=alpha)
    if found.is_empty():
        raise TooLittleData("the two runs have no scored item in common")
    names = {field.name for field in fields(Comparison)}
    won, lost = (tuple(np.flatnonzero(gap > LEVEL_WITHIN).tolist()) for gap in (first - second, second - first))
    return Comparison(**{k: v for k, v in found.row(0, named=True).items() if k in names}, won=won, lost=lost)


def compare_all(
    responses: ArrayLike,
    *,
    pairs: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    alpha: float = 0.05,
    correction: Correction = "holm",
    n_tests: int = 0,
    min_clusters: int = MIN_CLUSTERS,
    fan_out: FanOut = map,
) -> pl.DataFrame:
    """Compare rows of a runs x items array: every pair, or the given `pairs`. Pairs with no shared item are left out.

    With d the per-item differences, the estimate is mean(d), and Var = (sum (d - mean)^2 + 2 q) / n^2, where q is the
    mean square of the non-zero d: one imaginary win and one loss keep small samples honest (Bonett and Price, 2012).
    The p-value is the exact sign test's on pass/fail results. On partial credit it is Student's, but never below
    2^(1 - flips), the least that a permutation test could give. The items needed are n ((z_level + z_0.8) / z)^2, with
    z the difference in standard errors, at the level that one more pair would have to reach under the correction.

    `clusters` labels each item's group. With `min_clusters` groups or more, the CR2 variance
    sum_g (S_g - n_g mean)^2 / (1 - n_g / n) / n^2 is also used, on the degrees of freedom of Bell and McCaffrey
    (2002), and the wider interval and larger p are kept. Fewer groups are taken as fixed parts of the benchmark.

    If `pairs` were picked after seeing the scores, `n_tests` must be the number that they were picked from: the others
    count as tests with p = 1.
    """
    scores = numbers(responses, "responses").astype(float, copy=False)
    if scores.ndim != 2 or (scores < 0).any() or (scores > 1).any():
        raise ValueError("responses must be a runs x items array of scores from 0 to 1, with NaN for missing")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha}")
    rows = np.column_stack(np.triu_indices(len(scores), 1)) if pairs is None else _checked_pairs(pairs, len(scores))
    order, starts = _group_items(clusters, scores.shape[1], min_clusters)
    scores = np.ascontiguousarray(scores) if starts is None else scores.take(order, axis=1)
    batches = [rows[part] for part in chunks(len(rows) or 1, scores.shape[1], _CELLS_AT_ONCE)]
    parts = list(fan_out(lambda batch: _sums(scores, batch, starts), batches))
    sums = pl.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return _decide(sums.filter(pl.col("n_items") > 0), alpha, correction, n_tests, min_clusters)


def pairs_to_compare(scores: Floats, most: int) -> NDArray[np.intp]:
    """Every pair if there are at most `most`; otherwise each run with the leader and its neighbours in score."""
    n = len(scores)
    if n * (n - 1) // 2 <= most:
        return np.column_stack(np.triu_indices(n, 1))
    means = np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
    order = np.argsort(-means, kind="stable")
    reach = max(1, most // n - 1)
    neighbours = [np.column_stack([order[:-gap], order[gap:]]) for gap in range(1, reach + 1)]
    return np.vstack([*neighbours, np.column_stack([np.full(n - reach - 1, order[0]), order[reach + 1 :]])])


def turned(found: pl.DataFrame, where: pl.Expr, a: str = "a", b: str = "b") -> pl.DataFrame:
    """The result of `compare_all` with these pairs' sides swapped. Columns `a` and `b` name the sides."""
    swapped = {
        a: pl.col(b),
        b: pl.col(a),
        "difference": 0 - pl.col("difference"),
        "lo": 0 - pl.col("hi"),
        "hi": 0 - pl.col("lo"),
        "wins": pl.col("losses"),
        "losses": pl.col("wins"),
        "verdict": pl.col("verdict").replace({"a": "b", "b": "a"}),
    }
    return found.with_columns(pl.when(where).then(new).otherwise(name).alias(name) for name, new in swapped.items())


def _checked_pairs(pairs: ArrayLike, n_runs: int) -> NDArray[np.intp]:
    rows = np.asarray(pairs, np.intp)
    if (rows.ndim > 1 and rows.shape[-1] != 2) or rows.size % 2 or ((rows < -n_runs) | (rows >= n_runs)).any():
        raise ValueError(f"pairs must each hold two row numbers of the {counted(n_runs, 'run')}")
    return rows.reshape(-1, 2)


def _group_items(clusters: ArrayLike | None, n: int, least: int) -> tuple[NDArray[np.intp], NDArray[np.intp] | None]:
    """An order that puts each group's items together, and where each starts. An unlabelled item stands alone."""
    if clusters is None:
        return np.arange(n), None
    labels = np.asarray(clusters, object)
    if labels.shape != (n,):
        raise ValueError(f"clusters must hold one label for each of the {n} items")
    names, group = codes(labels)
    if len(names) < least:
        return np.arange(n), None
    group = np.where(group < 0, len(names) + np.arange(n), group)
    order = np.argsort(group, kind="stable")
    return order, np.unique(group[order], return_index=True)[1]


def _count_in_rows(marks: Array) -> Array:
    """Several times quicker than `count_nonzero` along an axis."""
    return np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.int64)


def _sums(scores: Floats, pairs: NDArray[np.intp], starts: NDArray[np.intp] | None) -> dict[str, Array]:
    gaps = scores[pairs[:, 0]]
    gaps -= scores[pairs[:, 1]]
    missing = np.isnan(gaps)
    gaps[missing] = 0
    n = gaps.shape[1] - _count_in_rows(missing)
    total = gaps.sum(axis=1)
    sums = {
        "a": pairs[:, 0],
        "b": pairs[:, 1],
        "n_items": n,
        "wins": _count_in_rows(gaps > LEVEL_WITHIN),
        "losses": _count_in_rows(gaps < -LEVEL_WITHIN),
        "total": total,
        "absolute": np.abs(gaps).sum(axis=1),
        "squares": np.einsum("ij,ij->i", gaps, gaps),
        "n_clusters": np.zeros(len(n), int),
        "cluster_squares": np.zeros(len(n)),
        "cluster_df": np.ones(len(n)),
    }
    if starts is not None and len(pairs):
        sizes = np.add.reduceat(~missing, starts, axis=1, dtype=float)
        shares = sizes / np.maximum(n, 1)[:, None]
        rest = np.maximum(1 - shares, 1e-12)
        pull = sizes * shares / rest
        spread = (sizes**2).sum(axis=1) + pull.sum(axis=1) ** 2 - (pull**2).sum(axis=1)
        residuals = np.add.reduceat(gaps, starts, axis=1) - shares * total[:, None]
        sums["n_clusters"] = np.count_nonzero(sizes, axis=1)
        sums["cluster_squares"] = (residuals**2 / rest).sum(axis=1)
        sums["cluster_df"] = np.maximum(n**2 / np.maximum(spread, 1), 1)
    return sums


def _decide(sums: pl.DataFrame, alpha: float, correction: Correction, n_tests: int, min_clusters: int) -> pl.DataFrame:
    of = {column.name: column.to_numpy() for column in sums}
    n, flips = of["n_items"], of["wins"] + of["losses"]
    mean = np.where(np.abs(of["total"]) > LEVEL_WITHIN, of["total"] / n, 0)
    typical_square = np.where(flips > 0, of["squares"] / np.maximum(flips, 1), 1)
    error = np.sqrt(np.maximum(of["squares"] - n * mean**2, 0) + 2 * typical_square) / n
    df = np.maximum(n - 1, 1)
    margin = error * stdtrit(df, 1 - alpha / 2)
    evidence = np.abs(mean) / error

    sign_p = sign_test(of["wins"], of["losses"])
    flips_are_equal = np.isclose(of["absolute"] ** 2, flips * of["squares"], rtol=1e-9)
    # No permutation test on that many flips can give a smaller p.
    least_p = sign_test(flips, 0)
    p = np.where(flips_are_equal, sign_p, np.maximum(2 * stdtr(df, -evidence), least_p))

    clustered = of["n_clusters"] >= max(min_clusters, 2)
    cluster_error = np.maximum(np.sqrt(of["cluster_squares"][clustered]) / n[clustered], 1e-12)
    cluster_p = 2 * stdtr(of["cluster_df"][clustered], -np.abs(mean[clustered]) / cluster_error)
    p[clustered] = np.maximum(p[clustered], cluster_p)
    margin[clustered] = np.maximum(
        margin[clustered], cluster_error * stdtrit(of["cluster_df"][clustered], 1 - alpha / 2)
    )
    evidence[clustered] = np.minimum(evidence[clustered], -ndtri(cluster_p / 2))

    adjusted = adjust(p, correction, n_tests)
    decided = adjusted < alpha
    level = _level_for_one_more(alpha, correction, max(n_tests, len(p)), int(decided.sum()))
    needed = n * ((ndtri(1 - level / 2) + ndtri(_POWER)) / np.maximum(evidence, 1e-5)) ** 2
    return sums.select(
        "a",
        "b",
        "n_items",
        pl.when(pl.Series(clustered)).then("n_clusters").alias("n_clusters"),
        pl.Series("difference", 100 * mean),
        pl.Series("lo", 100 * np.maximum(mean - margin, -1)),
        pl.Series("hi", 100 * np.minimum(mean + margin, 1)),
        "wins",
        "losses",
        pl.Series("sign_p", sign_p),
        pl.Series("p_value", p),
        pl.Series("adjusted_p", adjusted),
        pl.Series("verdict", np.where(decided, np.where(mean > 0, "a", "b"), CANNOT_TELL), pl.String),
        pl.when(pl.Series(~decided & (mean != 0)))
        .then(pl.Series(np.maximum(np.ceil(needed), n + 1)).cast(pl.Int64))
        .alias("items_needed"),
    )


def _level_for_one_more(alpha: float, correction: Correction, n_tests: int, n_decided: int) -> float:
    """The p-value that one more pair would have to reach to be decided."""
    if correction == "holm":
        return alpha / max(n_tests - n_decided, 1)
    return alpha * min(1, (n_decided + 1) / max(n_tests, 1)) if correction == "fdr" else alpha
