"""Differential item functioning: items that one group of models finds easier at the same ability."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtr

from benchmetry.audit.evidence import NOTHING, Evidence
from benchmetry.audit.tails import NORMAL_WITHIN, check_rate, normal_tilt, tilt, with_q_values
from benchmetry.errors import TooLittleData
from benchmetry.stats.arrays import Array, chunks, one_each, ratio
from benchmetry.stats.labels import codes, group_sums

# With fewer models on a side, one model's habits would pass for the group's.
MIN_GROUP = 5
# That of one response at even odds. Below it, the groups' abilities hardly overlap on the item.
_MIN_INFORMATION = 0.25
# Up to these log odds, the logistic curve is straight enough to turn an effect into points directly.
_LINEAR_WITHIN = 0.3


def group_differences(
    responses: ArrayLike | Evidence, members: ArrayLike, *, models: ArrayLike | None = None, fdr: float = 0.05
) -> pl.DataFrame:
    """A row for each item: the group's advantage (`log_odds`, `gap` in points), `p_value`, `q_value`, `flagged`.

    `members` holds True, False or None (unknown) for each row of responses. Rows that share a label in `models`, such
    as one model under several harnesses, count as one cluster, and so do near-duplicates.

    This is the score test of g in logit P = a ability + d + g [in the group] (Swaminathan and Rogers, 1990), with a
    saddlepoint tail. Membership is first projected off ability, so a group that is only abler shows nothing. It finds
    an advantage that is the same at all abilities, and tests nothing where the groups' abilities do not overlap.
    """
    check_rate(fdr)
    evidence = Evidence.of(responses)
    n_runs, n_items = evidence.scores.shape
    side = one_each(members, n_runs, "members", "model")
    if not all(value is None or value in (0, 1) for value in side):
        raise ValueError("members must hold True, False or None for each model")
    pool, inside = _clusters(evidence, side, None if models is None else one_each(models, n_runs, "models", "model"))
    if min(inside.sum(), (~inside).sum()) < MIN_GROUP:
        sizes = f"{inside.sum()} and {(~inside).sum()}"
        raise TooLittleData(f"A comparison needs {MIN_GROUP} distinct models on each side; there are {sizes}.")
    ability = pool @ evidence.fit[0] / pool.sum(axis=1)
    design = np.column_stack([np.ones(len(ability)), ability, inside])
    varied = (evidence.pass_rate > 0) & (evidence.pass_rate < 1)
    z, log_odds, gap = np.full((3, n_items), np.nan)
    for part in chunks(n_items, n_runs):
        n_seen = pool @ evidence.seen[:, part]
        present, share = n_seen > 0, 1 / np.maximum(n_seen, 1)
        residual = pool @ evidence.residual[:, part] * share
        p = pool @ evidence.credit[:, part] * share - residual
        weight = p * (1 - p)
        coefficients, information = _contrast(design, weight)
        testable = (information >= _MIN_INFORMATION) & varied[part]
        score, effect = normal_tilt(np.vecdot(coefficients, residual.T @ design), information)
        points = effect * ratio(weight.sum(axis=0), present.sum(axis=0))
        # Only a large effect needs its own cells looked at.
        large = testable & ((np.abs(score) > NORMAL_WITHIN) | (np.abs(effect) > _LINEAR_WITHIN))
        p, residual, present = (values.T[large] for values in (p, residual, present))
        p, contrast = np.where(present, p, 0.5), coefficients[large] @ design.T * present
        score[large], effect[large] = tilt(contrast, p, residual)
        points[large] = _mean_gap(p, present, effect[large], contrast, inside)
        z[part], log_odds[part], gap[part] = np.where(testable, [score, effect, 100 * points], np.nan)
    return with_q_values(pl.DataFrame({"log_odds": log_odds, "gap": gap, "p_value": 2 * ndtr(-np.abs(z))}), fdr)


def _contrast(design: Array, weight: Array) -> tuple[Array, Array]:
    """Per item, the mix of (1, ability, membership) that is membership less its fit on the others, and its variance."""
    moments = (weight.T @ (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)).reshape(-1, 3, 3)
    means = ratio(moments[:, 0], moments[:, :1, 0], 0)
    centred = moments - means[:, :, None] * moments[:, None, 0]
    slope = ratio(centred[:, 1, 2], centred[:, 1, 1] * (centred[:, 1, 1] > 1e-12), 0)
    coefficients = np.column_stack([slope * means[:, 1] - means[:, 2], -slope, np.ones(len(slope))])
    return coefficients, np.maximum(centred[:, 2, 2] - slope * centred[:, 1, 2], 0)


def _clusters(evidence: Evidence, side: Array, models: Array | None) -> tuple[sparse.csr_array, Array]:
    """A matrix that sums each cluster's runs, and whether each cluster is in the group."""
    rows = np.flatnonzero(np.not_equal(side, NOTHING) & evidence.seen.any(axis=1))
    inside, family = side[rows].astype(bool), evidence.families[rows]
    if models is not None:
        names, model = codes(models[rows])
        named, lowest = model >= 0, np.full(len(names), len(side))
        np.minimum.at(lowest, model[named], family[named])
        family[named] = lowest[model[named]]
    cluster = np.full(len(side), -1)
    labels, cluster[rows] = np.unique(2 * family + inside, return_inverse=True)
    return group_sums(cluster), labels % 2 == 1


def _mean_gap(p: Array, present: Array, log_odds: Array, contrast: Array, inside: Array) -> Array:
    """How much membership changes the chance of success, averaged over the models' abilities."""
    outside_odds = p / (1 - p) * np.exp(log_odds[:, None] * (contrast - inside))
    change = 1 / (1 + outside_odds) - 1 / (1 + outside_odds * np.exp(log_odds[:, None]))
    return (change * present).sum(axis=1) / present.sum(axis=1)
