"""The figures that say how good a subset's predictions were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from benchmetry.compression.model import Floats, Indices
from benchmetry.compression.prediction import Prediction
from benchmetry.stats.arrays import Array
from benchmetry.stats.intervals import Z_90
from benchmetry.stats.ranks import spearman_by_row

_MOST_INTERVAL_SCALE = 10


@dataclass(frozen=True)
class SizeSweep:
    """Draws x sizes x runs arrays, for one way of choosing items. Only random choice has several draws."""

    score: Floats
    stderr: Floats
    cost_share: Floats

    @classmethod
    def of(
        cls, draws: Sequence[tuple[Prediction, Indices]], sizes: Sequence[int], shares: Floats | None
    ) -> "SizeSweep":
        """From each draw's predictions, and the items that each run was asked in turn."""
        score, asked = np.array([found.score.T for found, _ in draws]), np.array([items for _, items in draws])
        spent = np.nan if shares is None else shares[asked].cumsum(axis=2).mT[:, np.array(sizes) - 1]
        return cls(score, np.array([found.stderr.T for found, _ in draws]), np.full(score.shape, spent))

    @classmethod
    def joined(cls, folds: Sequence["SizeSweep"]) -> "SizeSweep":
        return cls(*map(np.dstack, zip(*(vars(fold).values() for fold in folds), strict=True)))


def quality(sweep: SizeSweep, truth: Floats, gate_drop: float) -> dict[str, Array]:
    """Each figure at each size, averaged over the draws. A run with no prediction at a size is left out there."""
    errors, known, drop = np.abs(sweep.score - truth), np.isfinite(sweep.score), gate_drop / 100
    n, widths = known.sum(axis=2), np.where(errors < 1e-9, 0, errors / (Z_90 * np.maximum(sweep.stderr, 1e-9)))
    place = np.minimum(np.ceil(0.9 * (n + 1)).astype(int), n) - 1
    conformal = np.take_along_axis(np.sort(widths), place[..., None], axis=2)[..., 0]
    true_drop = truth[:, None] - truth
    np.fill_diagonal(true_drop, np.nan)

    def failed(pairs: NDArray[np.bool_]) -> Floats:
        first, second = np.nonzero(pairs)
        predicted_drop = sweep.score[..., first] - sweep.score[..., second]
        return _mean(predicted_drop > drop / 2, np.isfinite(predicted_drop))

    by_draw = {
        "n_models": n,
        "spearman": np.where(n > 2, spearman_by_row(sweep.score.round(9), truth), np.nan),
        "mae": 100 * _mean(errors, known),
        "coverage": _mean(widths <= 1, known),
        "interval_scale": np.minimum(conformal, _MOST_INTERVAL_SCALE),
        "gate_missed": 1 - failed((true_drop >= drop - 1e-9) & (true_drop < 2 * drop)),
        "gate_false_alarms": failed((true_drop <= 1e-9) & (true_drop > -drop)),
        "cost_share": sweep.cost_share.mean(axis=2),
    }
    figures = np.array(list(by_draw.values())).mT
    means = dict(zip(by_draw, _mean(figures, np.isfinite(figures)), strict=True))
    return means | {
        "n_models": means["n_models"].round().astype(np.int64),
        "cost_share": means["cost_share"].clip(0, 1),
    }


def _mean(values: NDArray[np.generic], counted: NDArray[np.bool_]) -> Floats:
    """Of the counted values along the last axis; NaN if there are none."""
    count = counted.sum(axis=-1)
    return np.where(counted, values, 0).sum(axis=-1) / np.where(count, count, np.nan)


def beats_random(sweep: SizeSweep, random: SizeSweep, truth: Floats) -> tuple[NDArray[np.bool_], bool]:
    """Whether the error is below random choice's, at each size and over all: a one-sided paired t-test at 5%."""
    ours, theirs = (np.abs(each.score - truth).mean(axis=0) for each in (sweep, random))
    savings = np.nan_to_num(theirs - ours)
    # Errors shrink with size, so each size's savings are scaled to count equally in the overall test.
    typical = np.nan_to_num(theirs).mean(axis=1, keepdims=True).clip(1e-9)
    savings = np.vstack([savings, (savings / typical).mean(axis=0)])
    margin = stdtrit(len(truth) - 1, 0.95) * savings.std(axis=1, ddof=1) / np.sqrt(len(truth))
    better = savings.mean(axis=1) > margin + 1e-12
    return better[:-1], bool(better[-1])


def smallest_size(sizes: Array, reached: Array) -> int | None:
    """The smallest of the sizes from which every one reaches the target, so that one lucky size does not count."""
    beyond = sizes[sizes > sizes[~reached].max(initial=0)]
    return int(beyond.min()) if len(beyond) else None


def advised_size(by_size: pl.DataFrame, spearman: float | None, mae: float | None) -> int | None:
    """The smallest measured size of the chosen items that reaches the targets, or None.

    For the next models, `mae` must hold under every protocol. A rank correlation among a few close leaders means
    little, so `spearman` is judged on the folds; the size then grows, as far as any was measured, until the other
    protocols' errors are as small as the folds' was there.
    """
    rows = by_size.filter(method="greedy")
    if "next" not in rows["for_models"].to_list():
        rows = rows.filter(protocol="folds")
    protocol, sizes, errors, ranks = (rows[name].to_numpy() for name in ("protocol", "n_items", "mae", "spearman"))
    size, folds = smallest_size(sizes, errors <= (100 if mae is None else mae)), protocol == "folds"
    if spearman is None or size is None:
        return size
    if (ranking := smallest_size(sizes[folds], ranks[folds] >= spearman)) is None:
        return None
    as_exact = folds | (errors <= errors[folds & (sizes == ranking)])
    return max(size, ranking, smallest_size(sizes, as_exact) or int(sizes.max()))


def summarise(
    by_size: pl.DataFrame,
    random_as_good: Mapping[tuple[str, str], bool | None],
    n_items: int,
    target_spearman: float,
    target_mae: float,
) -> pl.DataFrame:
    """Rows of `compression_summary`: the size at which each protocol and method reaches each target."""
    protocols, methods, sizes, errors, ranks = (
        by_size[name].to_numpy() for name in ("protocol", "method", "n_items", "mae", "spearman")
    )
    rows, advised = [], advised_size(by_size, target_spearman, None)
    for (protocol, method), as_good in random_as_good.items():
        if (own := (protocols == protocol) & (methods == method)).any():
            row = {
                "protocol": protocol,
                "method": method,
                "n_items_total": n_items,
                "largest_tried": int(sizes[own].max()),
                "target_spearman": target_spearman,
                "items_for_spearman": smallest_size(sizes[own], ranks[own] >= target_spearman),
                "target_mae": target_mae,
                "items_for_mae": smallest_size(sizes[own], errors[own] <= target_mae),
                "advised_items": advised if method == "greedy" else None,
                "random_as_good": as_good,
            }
            rows.append(row)
    counts = dict.fromkeys(("items_for_spearman", "items_for_mae", "advised_items"), pl.Int64)
    return pl.DataFrame(rows, schema_overrides=counts)
