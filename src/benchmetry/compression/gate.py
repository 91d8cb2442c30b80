"""Whether a candidate is worse than a baseline by more than a margin, and how often that test errs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from benchmetry.comparison.paired import compare, compare_all
from benchmetry.compression.model import Floats
from benchmetry.stats.intervals import Z_90, wilson_interval

_POWER = 0.8
_MOST_RUNS, _MOST_PAIRS, _CELLS = 1000, 400, 4_000_000
_FEWEST_PAIRS = 5


@dataclass(frozen=True)
class GateDecision:
    """Candidate minus baseline, in points, between one-sided bounds. `verdict` is `pass`, `fail` or `undecided`."""

    verdict: str
    difference: float
    lo: float
    hi: float
    n_items: int
    wins: int
    losses: int
    further_items: int | None


def decide(baseline: Floats, candidate: Floats, margin: float, alpha: float) -> GateDecision:
    """Two one-sided paired tests of difference = -margin, each at level `alpha` (as Schuirmann, 1987).

    The bounds are those of `comparison.compare`, which takes the items as a sample of the task. `further_items` aims
    at an 80% chance of a decision if the true difference is the observed one. It solves the normal approximation
    gap^2 = z^2 (n s^2 + 2 q) / n^2, which can fall a few points short.
    The gap from the margin counts as at least 0.67 standard errors, the median of the true gap when none is observed.
    """
    found = compare(candidate, baseline, alpha=2 * alpha)
    verdict, n = str(verdicts(np.array(found.lo), np.array(found.hi), margin)), found.n_items
    further = None
    if verdict == "undecided":
        error = max(found.hi - found.difference, found.difference - found.lo) / stdtrit(max(n - 1, 1), 1 - alpha)
        gap = max(abs(found.difference + margin), ndtri(0.75) * error, 1e-6)
        variance = float(np.nanvar(100 * (candidate - baseline)))
        padding, scale = max((n * error) ** 2 - n * variance, 0), (gap / (ndtri(1 - alpha) + ndtri(_POWER))) ** 2
        further = max(1, math.ceil((variance + math.sqrt(variance**2 + 4 * scale * padding)) / (2 * scale)) - n)
    return GateDecision(verdict, found.difference, found.lo, found.hi, n, found.wins, found.losses, further)


def unpaired_bounds(
    difference: float, scores: Floats, stderr: Floats, n_items: Floats, below: float, above: float
) -> tuple[float, float]:
    """One-sided bounds on the difference of two percent scores, at the levels `below` and `above`; NaN if unknown.

    The scores count as independent, which overstates the error if they share items. Each one's error is taken from
    the longer arm of its Wilson interval, so that a score near 0 or 100 is not taken to be exact.
    """
    lo, hi = wilson_interval(scores, stderr, n_items)
    error = float(np.linalg.norm(np.maximum(scores - lo, hi - scores))) / Z_90
    return difference + ndtri(below) * error, difference - ndtri(above) * error


def error_rates(scores: Floats, n_items: int, margin: float, alpha: float) -> dict[str, float | None]:
    """The gate's verdicts on pairs of known runs (runs x items), each on resamples of `n_items` of the items.

    A pair's true drop is that over all its shared items. Acceptable pairs drop by 0 to `margin`, and regressed ones by
    up to twice that (or a point more, if that is wider): clearer cases would flatter the rates. A rate is None with
    under five such pairs.
    """
    generator = np.random.default_rng(0)
    scores = scores[np.argsort(np.nanmean(scores, axis=1), kind="stable")][:: 1 + (len(scores) - 1) // _MOST_RUNS]
    seen = np.isfinite(scores).astype(float)
    totals, shared = np.nan_to_num(scores) @ seen.T, seen @ seen.T
    drop = np.where(shared >= 0.8 * scores.shape[1], 100 * (totals.T - totals) / shared.clip(1), np.nan).round(9)
    np.fill_diagonal(drop, np.nan)
    band = max(margin, 1)
    kinds = {
        "acceptable": ((drop >= margin - band) & (drop <= margin), "false_alarms", "fail"),
        "regressed": ((drop > margin) & (drop <= margin + band), "misses", "pass"),
    }
    rates: dict[str, float | None] = {}
    for kind, (chosen, error, wrong) in kinds.items():
        pairs = generator.permutation(np.argwhere(chosen))[:_MOST_PAIRS]
        rates |= {f"{kind}_pairs": len(pairs), error: None, f"{kind}_undecided": None}
        if len(pairs) >= _FEWEST_PAIRS:
            runs, rows = np.unique(pairs, return_inverse=True)
            paired, n_draws = scores[runs], int(np.clip(_CELLS // (len(pairs) * n_items), 5, 50))
            draws = generator.integers(scores.shape[1], size=(n_draws, n_items))
            found = [compare_all(paired[:, items], pairs=rows.reshape(-1, 2), alpha=2 * alpha) for items in draws]
            given = np.concatenate([verdicts(f["lo"].to_numpy(), f["hi"].to_numpy(), margin) for f in found])
            rates[error] = float(np.mean(given == wrong))
            rates[f"{kind}_undecided"] = float(np.mean(given == "undecided"))
    return rates


def magnification(scores: Floats, items: list[int]) -> float:
    """The slope of the known runs' accuracy on `items` against their full score: 1 if the items are a fair sample."""
    part = scores[:, items]
    complete = np.isfinite(part).mean(axis=1) >= 0.8
    if complete.sum() < _FEWEST_PAIRS:
        return 1.0
    full, part = np.nanmean(scores[complete], axis=1), np.nanmean(part[complete], axis=1)
    (spread, shared), (_, own) = np.cov(full, part)
    if spread < 1e-9:
        return 1.0
    slope = shared / spread
    error = np.sqrt(max(own / spread - slope**2, 0) / (len(full) - 2))
    return float(slope) if abs(slope - 1) > 2 * error else 1.0


def verdicts(lo: Floats, hi: Floats, margin: float) -> np.ndarray:
    return np.select([lo > -margin, hi < -margin], ["pass", "fail"], "undecided")
