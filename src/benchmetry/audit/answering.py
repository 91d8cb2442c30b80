"""How each run answers: person fit, large residuals, and why ability and accuracy can rank it differently."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import ndtr

from benchmetry.audit.evidence import Evidence, logit_slope
from benchmetry.audit.tails import among_peers, check_rate, projected_off, q_values, tilt
from benchmetry.stats.arrays import Array, chunks, ratio
from benchmetry.text import counted

_MIN_ITEMS = 10


def standardised_residuals(responses: ArrayLike | Evidence, *, trials: ArrayLike | None = None) -> Array:
    """(y - P) / sd(y) as models x items, and NaN where there is no response. For pass or fail, sd^2 = P (1 - P)."""
    return _standardised(Evidence.of(responses, trials), slice(None))


def _standardised(evidence: Evidence, runs: slice) -> Array:
    return ratio(evidence.residual[runs], np.sqrt(evidence.variance[runs] * evidence.dispersion[runs, None]))


def largest_residuals(evidence: Evidence, each: int, at_least: float = 2.0) -> pl.DataFrame:
    """Each run's largest standardised residuals, by `row` and `column`."""
    each, parts = min(each, evidence.scores.shape[1]), []
    for runs in chunks(*evidence.scores.shape):
        residual = _standardised(evidence, runs)
        size = np.fmax(np.abs(residual), 0).round(6)
        rows, columns = np.nonzero(size >= np.maximum(np.partition(size, -each, axis=1)[:, -each, None], at_least))
        parts.append((runs.start + rows, columns, residual[rows, columns]))
    rows, columns, residual = map(np.concatenate, zip(*parts, strict=True))
    cells = rows, columns
    found = {"row": rows, "column": columns, "score": evidence.scores[cells], "expected": evidence.expected[cells]}
    ordered = pl.DataFrame({**found, "residual": residual}).sort(-pl.col("residual").abs().round(6), "column")
    return ordered.group_by("row", maintain_order=True).head(each)


def person_fit(responses: ArrayLike | Evidence, *, trials: ArrayLike | None = None, fdr: float = 0.05) -> pl.DataFrame:
    """A row for each model: `person_fit` (lz*), `relative_fit`, `q_value` and `misfit`.

    lz* = sum w (y - P) / sqrt(sum w^2 Var y), where w is logit P less its projection on the ability's score function,
    which corrects lz for estimating the ability from the same answers (Snijders, 2001). Far below 0, a model fails
    easy items and solves hard ones, as when an endpoint mixes models or garbles answers. A model that is evenly weaker
    fits well.

    Each model helps to fit its own items, which lifts every lz* when models are few. So `misfit` rests on
    `relative_fit`: the saddlepoint z, measured from the other models' median in units of their spread.
    """
    check_rate(fdr)
    evidence = Evidence.of(responses, trials)
    return fit_among_peers(evidence, np.ones(len(evidence.scores), bool), fdr)


def fit_among_peers(evidence: Evidence, peers: Array, fdr: float) -> pl.DataFrame:
    """`person_fit` against the marked runs. Any other run is one more test beside theirs, by Bonferroni's bound.

    The marked runs shaped their items' two parameters, which flatters their log likelihood against a new run's by 2 / n
    an item, for n runs (Stone, 1977). The other runs are credited with that.
    """
    items, (n_runs, n_items) = evidence.fit[1], evidence.scores.shape
    lz, z = np.zeros(n_runs), np.zeros(n_runs)
    optimism_by_item = ratio(2, evidence.seen.sum(axis=0, where=peers[:, None]), 0)
    for part in chunks(n_runs, n_items):
        p, variance, residual = evidence.expected[part], evidence.variance[part], evidence.residual[part]
        w = projected_off(np.log(p / (1 - p)), logit_slope(items, p), variance) * evidence.seen[part]
        scale = np.sqrt(evidence.dispersion[part])
        spread = scale * np.sqrt(np.vecdot(w * w, variance))
        lz[part] = ratio(np.vecdot(w, residual), spread)
        optimism = ~peers[part] * (evidence.seen[part] @ optimism_by_item)
        z[part] = tilt(-w, p, residual)[0] / scale - ratio(optimism, spread, 0)
    enough = evidence.seen.sum(axis=1) >= _MIN_ITEMS
    lz, z = np.where(enough, lz, np.nan), np.where(enough, z, np.nan)
    z = among_peers(z, z[peers])
    q = np.minimum(ndtr(-z) * (peers.sum() + 1), 1)
    q[peers] = q_values(ndtr(-z[peers]))
    return pl.DataFrame({"person_fit": lz, "relative_fit": -z, "q_value": q, "misfit": q <= fdr}, nan_to_null=True)


def overtakings(evidence: Evidence, peers: Array) -> tuple[Array, list[str | None]]:
    """For each run, the least able peer with a higher accuracy if that one is less able (else -1), and why."""
    ability, accuracy = evidence.fit[0], np.nan_to_num(evidence.accuracy(), nan=-1)
    by_ability = np.flatnonzero(peers)[np.argsort(ability[peers], kind="stable")]
    first_higher = np.searchsorted(np.maximum.accumulate(accuracy[by_ability]), accuracy, side="right")
    other = by_ability[np.minimum(first_higher, len(by_ability) - 1)]
    other = np.where((accuracy[other] > accuracy) & (ability[other] < ability - 1e-6), other, -1)
    information = evidence.variance @ evidence.fit[1].discrimination ** 2 / evidence.dispersion
    return other, [None if j < 0 else _why_ahead(evidence, i, j, information) for i, j in enumerate(other)]


def _why_ahead(evidence: Evidence, run: int, other: int, information: Array) -> str:
    ability, items = evidence.fit
    shared = evidence.seen[run] & evidence.seen[other]
    gaps = (evidence.credit[run] - evidence.credit[other]) * shared
    won, lost = np.maximum(gaps, 0), np.maximum(-gaps, 0)
    if not shared.any():
        reason = "They have no item in common, and this run's items are harder."
    elif gaps.sum() >= 0:
        reason = f"They ran different items; on the {shared.sum():,} that they share, this run does at least as well."
    elif gaps @ items.discrimination > 0:
        slopes = [side @ items.discrimination / max(side.sum(), 1e-12) for side in (won, lost)]
        reason = (
            f"It is ahead on {counted(int(np.count_nonzero(won)), 'item')} with mean discrimination {slopes[0]:.2f}, "
            f"and behind on {np.count_nonzero(lost):,} with {slopes[1]:.2f}; ability weights items by discrimination."
        )
    elif (evidence.seen[run] != evidence.seen[other]).any():
        reason = "They ran different items, and this run did better, for their difficulty, on those that it alone ran."
    elif items.guessing.any():
        reason = "The other run's extra successes are on items so hard for it that the fit takes them for guesses."
    else:
        reason = "Their responses rest on different numbers of attempts, which ability weighs and accuracy does not."
    error = np.sqrt(np.sum(1 / (1 + information[[run, other]])))
    return reason + (" The gap in ability is within its error." if ability[run] - ability[other] < 1.96 * error else "")


def on_frontier(ability: Array, spent: Array, peers: Array) -> Array:
    """The runs that spend less than every abler peer. A run whose spending is unknown is left out."""
    order = np.lexsort((spent, -ability))
    order = order[~np.isnan(spent[order])]
    best = np.zeros(len(ability), bool)
    best[order] = spent[order] < np.minimum.accumulate(np.append(np.inf, np.where(peers, spent, np.inf)[order]))[:-1]
    return best
