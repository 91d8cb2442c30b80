"""One test per kind of item fault: reversed, low signal, redundant, flaky and often errored."""

import numpy as np
from scipy.special import bdtrc, ndtri, stdtr

from benchmetry.audit.evidence import Evidence
from benchmetry.audit.tails import q_values
from benchmetry.stats.arrays import Array, chunks, ratio
from benchmetry.stats.ranks import normal_scores

# At this slope, an item of middling difficulty correlates with ability at about 0.35.
_LOW_SLOPE = 0.8
# Where the chance score is unknown, four options are assumed.
_USUAL_CHANCE = 0.25
# Even a repeated question sometimes gets another answer. Without this, one difference would rule a copy out.
_COPY_NOISE = 0.03
# Items that merely need the same skill should not count as copies.
_MIN_COPY_CORRELATION = 0.8
# How many neighbours in pass rate an item is compared with, which keeps the time linear.
_COPY_WINDOW = 512
# With many runs a small excess is significant, so a flag also needs an effect that is worth a review.
_MIN_FLIP_RATE, _MIN_NOISE_SHARE = 0.25, 0.75
_MIN_ERROR_RATE = 0.2


def reversal(evidence: Evidence) -> tuple[Array, Array]:
    """Each item's correlation with ability on the other items, and the q-value of its being negative.

    This is the score test of a zero slope. It needs no prior, which would pull a reversed slope towards the rest.
    Abilities are replaced by their normal scores, so that t = r sqrt((n - 2) / (1 - r^2)) holds for any pass rate;
    n counts families of runs. Only negative items are tested, with p doubled, so that the many sound items do not
    cost power (Zhao, Small and Su, 2019).
    """
    ability, items = evidence.fit
    order = np.sort(ability)
    quantiles = normal_scores(order)
    variance = 1 / (1 + evidence.variance @ items.discrimination**2)
    (correlation, n), weight = np.zeros((2, len(items))), evidence.weight
    for part in chunks(len(items), len(ability)):
        # One Newton step takes the item's own response out of the ability.
        rest = ability[:, None] - variance[:, None] * items.discrimination[part] * evidence.residual[:, part]
        seen = evidence.seen[:, part].astype(float)
        n[part] = weight @ seen
        x, y = (
            (values - ratio(weight @ (values * seen), n[part], 0)) * seen
            for values in (np.interp(rest, order, quantiles), evidence.credit[:, part])
        )
        size = (weight @ (x * x)) * (weight @ (y * y))
        correlation[part] = ratio(weight @ (x * y), np.sqrt(size) * (size > 1e-12))
    correlation = np.clip(correlation, -1, 1).round(9)
    tested = (correlation < 0) & (n > 4)
    r, df, p = correlation[tested], n[tested] - 2, np.full(len(items), np.nan)
    p[tested] = 2 * stdtr(df, r * np.sqrt(df / np.maximum(1 - r**2, 1e-9)))
    return correlation, q_values(p)


def flat_curves(evidence: Evidence, chance: float | None) -> tuple[Array, Array]:
    """Of the items that barely rise with ability: those with low signal, and those that are rarely solved.

    An item barely rises when its slope is, with 90% confidence, below half of the median slope and below 0.8. If its
    pass rate is also under three quarters of `chance`, it is no noise: the models agree against the key. An item whose
    slope lies as far below 0 has a signal too, the wrong way round, and is left to `reversal`.
    """
    items, rate = evidence.fit[1], evidence.pass_rate
    bound = min(evidence.typical_slope / 2, _LOW_SLOPE)
    flat = (rate > 0) & (rate < 1) & (items.discrimination + ndtri(0.9) * items.discrimination_se < bound)
    rare = rate < 0.75 * (chance or _USUAL_CHANCE)
    return flat & ~rare & (items.discrimination > -_LOW_SLOPE), flat & rare


def copies(evidence: Evidence, alpha: float) -> Array:
    """For each item, the index of an earlier item that it repeats, or -1.

    Two items are copies when their residuals correlate above 0.8 and the likelihood ratio of "one repeats the other,
    but for 3% noise" to "they are independent given ability" exceeds (pairs of items) / alpha. The ratio has mean at
    most 1 under independence, so the chance of any false pair is below alpha. Copies have nearly the same pass rate,
    so each item meets only its neighbours in that order, and time and memory stay linear.
    """
    n_items = evidence.scores.shape[1]
    needed = np.log(max(n_items * (n_items - 1) / 2, 1) / alpha)
    deviance = np.empty(n_items)
    for part in chunks(n_items, len(evidence.scores)):
        p, y = (values[:, part].astype(np.float32) for values in (evidence.expected, evidence.credit))
        deviance[part] = -evidence.weight @ (evidence.seen[:, part] * (y * np.log(p) + (1 - y) * np.log(1 - p)))
    order = np.lexsort(((evidence.fit[0] @ evidence.credit).round(6), evidence.pass_rate.round(9)))
    order = order[deviance[order] > needed]
    unit = evidence.residual.T.astype(np.float32, order="C")[order]
    unit /= np.maximum(np.sqrt(np.vecdot(unit, unit)), 1e-12)[:, None]
    original = np.full(n_items, -1)
    for start in range(0, len(order), _COPY_WINDOW):
        these, low = order[start : start + _COPY_WINDOW], max(start - _COPY_WINDOW, 0)
        those = order[low : start + 2 * _COPY_WINDOW]
        alike = unit[start : start + _COPY_WINDOW] @ unit[low : start + 2 * _COPY_WINDOW].T
        alike = alike.round(4, out=alike) * (those < these[:, None])
        found = alike.max(axis=1) >= _MIN_COPY_CORRELATION
        copy, source = these[found], those[alike[found].argmax(axis=1)]
        certain = _log_copy_ratio(evidence, copy, source) > needed
        original[copy[certain]] = source[certain]
    return original


def _log_copy_ratio(evidence: Evidence, copy: Array, source: Array) -> Array:
    y, p = evidence.credit[:, copy], evidence.expected[:, copy]
    repeated = (1 - 2 * _COPY_NOISE) * evidence.credit[:, source] + 2 * _COPY_NOISE * p
    gain = y * np.log(repeated / p) + (1 - y) * np.log((1 - repeated) / (1 - p))
    return evidence.weight @ (gain * evidence.seen[:, copy] * evidence.seen[:, source])


def flakiness(evidence: Evidence) -> tuple[Array, Array]:
    """How often two repeats of one run disagree on each item, and the q-value of that being unusual.

    Sampling makes every item vary a little. Two attempts by different runs disagree at the rate 2 p (1 - p), and the
    bank's repeats disagree at some share of that. An item is tested against this share by Student's t over runs, if
    repeats disagree at least a quarter of the time and at least 75% as often as different runs do.
    """
    untested = np.full(evidence.scores.shape[1], np.nan)
    if evidence.trials is None:
        return untested, untested
    trials, y = evidence.trials, evidence.credit
    # With partial credit, a mean does not tell whether the attempts disagreed.
    pass_or_fail = (np.abs(y * trials - np.round(y * trials)) < 0.01 * np.maximum(trials, 1)).all(axis=0)
    repeated = evidence.seen & (trials > 1) & pass_or_fail
    flips = ratio(2 * y * (1 - y) * trials, trials - 1, 0) * repeated
    n = repeated.sum(axis=0)
    flip_rate, passes = ratio(flips.sum(axis=0), n), ratio((y * repeated).sum(axis=0), n, 0)
    between = 2 * passes * (1 - passes)
    usual = between * ratio(flips.sum(), between @ n, 0)
    # One imaginary steady run keeps a few equal values from looking certain.
    error = np.sqrt(ratio((repeated * (flips - flip_rate) ** 2).sum(axis=0) + flip_rate**2, n * (n - 1)))
    p = stdtr(np.maximum(n - 1, 1), -ratio(flip_rate - usual, error))
    large = (flip_rate >= _MIN_FLIP_RATE) & (flip_rate >= _MIN_NOISE_SHARE * between)
    return np.minimum(flip_rate, 1), np.where(large, q_values(p), np.nan)


def error_proneness(evidence: Evidence, errors: Array | None) -> tuple[Array, Array]:
    """Each item's error rate, and the q-value of its exceeding what its runs' own error rates predict.

    A run counts once, however many of its attempts failed, and the count is tested against a binomial, which is
    cautious when the runs' rates differ (Hoeffding, 1956). Rates below 20% are not flagged.
    """
    if errors is None:
        return np.where(evidence.seen.any(axis=0), 0, np.nan), np.full(evidence.scores.shape[1], np.nan)
    scored = evidence.seen * (1 if evidence.trials is None else np.maximum(evidence.trials, 1))
    attempted, errored = scored + errors > 0, errors > 0
    n = attempted.sum(axis=0)
    rate = ratio(ratio(errors, scored + errors, 0).sum(axis=0), n)
    usual = ratio(ratio(errored.sum(axis=1), attempted.sum(axis=1), 0) @ attempted, n, 0)
    p = np.where(n > 0, bdtrc(errored.sum(axis=0) - 1, n, np.minimum(usual, 1)), np.nan)
    return rate, np.where(rate >= _MIN_ERROR_RATE, q_values(p), np.nan)
