"""Anchor and fingerprint sets, and tests of whether a set has leaked into a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from benchmetry.audit.evidence import SURE, Evidence, logit_slope
from benchmetry.audit.tails import MIN_PEERS, among_peers, check_rate, projected_off, tilt, with_q_values
from benchmetry.errors import TooLittleData
from benchmetry.irt import Items
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array, chunks, numbers, one_each, ratio
from benchmetry.stats.labels import codes
from benchmetry.text import counted

# Fewer items say too little of a model's ability to expect anything of it.
MIN_CLEAN_ITEMS = 10
MIN_SET_ITEMS = 5
# The anchor measures ability and the fingerprints detect a leak, so they get equal shares of a small bank.
_ANCHOR_SHARE, _MOST_ANCHORS = 0.4, 500
_HARD_SHARE, _MOST_FINGERPRINTS = 0.4, 100


@dataclass(frozen=True)
class Assignment:
    """Item indices: the anchor set that everyone gets, and each recipient's own fingerprint set."""

    anchor: tuple[int, ...]
    fingerprints: dict[str, tuple[int, ...]]

    def __repr__(self) -> str:
        sets = ", ".join(f"{name}: {len(items)}" for name, items in self.fingerprints.items())
        return f"Assignment({counted(len(self.anchor), 'anchor item')}; fingerprint items for {sets})"


def assign_sets(
    items: Items,
    recipients: Sequence[str],
    *,
    anchor_size: int | None = None,
    fingerprint_size: int | None = None,
    subsets: ArrayLike | None = None,
    seed: int = 0,
) -> Assignment:
    """Split calibrated items into a representative anchor set and disjoint, equally hard fingerprint sets.

    The anchor is a systematic sample along subset and difficulty. The fingerprints are the other items that an able
    model is least likely to solve, where a leak shows most, dealt out at random in rounds of like difficulty. By
    default the anchor takes 40% of the items (at most 500), and the sets share the hardest 40% (at most 100 each).
    """
    if isinstance(recipients, str) or not recipients or len(set(recipients)) < len(recipients):
        raise ValueError("recipients must be a list of distinct names")
    n, rng = len(items), np.random.default_rng(seed)
    n_anchor = min(round(_ANCHOR_SHARE * n), _MOST_ANCHORS) if anchor_size is None else anchor_size
    usual = max(min(int(_HARD_SHARE * n / len(recipients)), _MOST_FINGERPRINTS), MIN_SET_ITEMS)
    each = usual if fingerprint_size is None else fingerprint_size
    if n_anchor < 0 or each < 1:
        raise ValueError("anchor_size cannot be negative, and fingerprint_size must be at least 1")
    if n_anchor + each * len(recipients) > n:
        wanted = f"{counted(n_anchor, 'anchor item')} and {counted(len(recipients), 'set')} of {each:,}"
        raise TooLittleData(f"{counted(n, 'usable item')} cannot make {wanted}.")
    chance = items.probability([min(1.0, items.ability_range[1])])[0]
    groups = np.zeros(n, int) if subsets is None else codes(one_each(subsets, n, "subsets", "item"))[1]
    spread = np.lexsort((chance, groups))
    anchor = spread[((np.arange(n_anchor) + rng.random()) * n / max(n_anchor, 1)).astype(int)]
    rest = np.setdiff1d(np.arange(n), anchor)
    hardest = rest[np.argsort(chance[rest], kind="stable")[: each * len(recipients)]]
    dealt = rng.permuted(hardest.reshape(each, len(recipients)), axis=1)
    sets = {name: tuple(np.sort(dealt[:, at]).tolist()) for at, name in enumerate(sorted(recipients))}
    return Assignment(tuple(np.sort(anchor).tolist()), sets)


def leak_test(
    responses: ArrayLike,
    items: Items,
    suspect: ArrayLike,
    clean: ArrayLike | None = None,
    *,
    peers: ArrayLike | None = None,
    fdr: float = 0.05,
) -> pl.DataFrame:
    """For each model, whether it beats on the `suspect` items the ability that the `clean` ones give it.

    `suspect` and `clean` index `items`; by default every other item is clean. The result has `n_items`,
    `n_clean_items`, `observed` and `expected` (percent), a one-sided `p_value`, `q_value` and `flagged`.

    The statistic is sum (y - P) over the suspect items, with P at the ability from the clean items. Its saddlepoint
    tail includes the error of that ability, and discounts any excess that the clean items share.

    `peers` are more rows of responses, from models that mostly did not see the set. Eight or more of them recalibrate
    the set's difficulty, and show how far an innocent model strays. Without peers, the curves are taken as exact.
    """
    check_rate(fdr)
    scores = _checked(responses, items, "responses")
    own = _positions(suspect, items)
    rest = np.setdiff1d(np.arange(len(items)), own) if clean is None else _positions(clean, items)
    if not len(own) or np.isin(own, rest).any():
        raise ValueError("suspect must name at least one item, and none of the clean ones")
    if len(rest) < MIN_CLEAN_ITEMS:
        raise TooLittleData(f"A leak test needs at least {MIN_CLEAN_ITEMS} clean items; there are {len(rest)}.")
    columns = np.append(own, rest)
    tested = _SplitResponses.of(scores[:, columns], items[columns], len(own))
    shift, others = 0.0, None
    if peers is not None:
        same = peers is responses
        others = (
            tested
            if same
            else _SplitResponses.of(_checked(peers, items, "peers")[:, columns], items[columns], len(own))
        )
        shift = others.common_advantage()
    z, expected = tested.excess(shift)
    if others is not None:
        z = np.minimum(z, among_peers(z, z if others is tested else others.excess(shift)[0]))
    seen = tested.evidence.seen
    found = {
        "n_items": seen[:, : len(own)].sum(axis=1),
        "n_clean_items": seen[:, len(own) :].sum(axis=1),
        "observed": 100 * tested.evidence.accuracy(np.arange(len(columns)) < len(own)),
        "expected": 100 * expected,
    }
    return with_q_values(pl.DataFrame({**found, "p_value": ndtr(-z)}), fdr)


def _positions(chosen: ArrayLike, items: Items) -> Array:
    """From indices or a mask. An item that is listed twice is no more evidence, so it counts once."""
    try:
        return np.unique(np.arange(len(items))[np.asarray(chosen)]) if np.size(chosen) else np.zeros(0, int)
    except IndexError:
        raise ValueError(f"suspect and clean must be indices or a mask of the {counted(len(items), 'item')}") from None


def _checked(responses: ArrayLike, items: Items, name: str) -> Array:
    scores = np.atleast_2d(numbers(responses, name)).astype(float)
    if Responses.of(scores).n_items != len(items):
        raise ValueError(f"{name} has {counted(scores.shape[1], 'column')} for {counted(len(items), 'item')}")
    return scores


@dataclass(frozen=True)
class _SplitResponses:
    """Responses whose first `n_own` columns are the suspect set, with abilities from the other columns alone."""

    evidence: Evidence
    n_own: int

    @classmethod
    def of(cls, scores: Array, items: Items, n_own: int) -> "_SplitResponses":
        return cls(Evidence(scores, ability=items[n_own:].score(scores[:, n_own:]).ability, items=items), n_own)

    @property
    def testable(self) -> Array:
        seen = self.evidence.seen
        return seen[:, : self.n_own].any(axis=1) & (seen[:, self.n_own :].sum(axis=1) >= MIN_CLEAN_ITEMS)

    def common_advantage(self) -> float:
        """The shift in the set's logits that fits most of these models: Huber's estimate, held weakly to 0."""
        if self.testable.sum() < MIN_PEERS:
            return 0.0
        own = (self.testable, slice(self.n_own))
        logits, credit, seen = logit(self.evidence.expected[own]), self.evidence.credit[own], self.evidence.seen[own]

        def imbalance(shift: float) -> float:
            p = expit(logits + shift)
            z = (credit - seen * p).sum(axis=1) / np.sqrt((seen * p * (1 - p)).sum(axis=1) + 1)
            return float(np.clip(z, -1, 1).sum() - shift / 4)

        reach = 4 * len(credit) + 1
        return float(scipy.optimize.brentq(imbalance, -reach, reach, xtol=1e-6))

    def excess(self, shift: float) -> tuple[Array, Array]:
        """Each model's z, and its expected mean credit on the set."""
        evidence, items = self.evidence, self.evidence.fit[1]
        is_own = np.arange(len(items)) < self.n_own
        z, expected = np.zeros(len(evidence.scores)), np.zeros(len(evidence.scores))
        for part in chunks(*evidence.scores.shape):
            seen, p = evidence.seen[part], evidence.expected[part]
            p = np.clip(expit(logit(p) + shift * is_own), SURE, 1 - SURE)
            expected[part] = ratio((p * seen) @ is_own, seen @ is_own.astype(float))
            weight, level = p * (1 - p) * seen, np.ones_like(p)
            # A model that beats the fit on every kind of item, clean ones too, is no leak: so its level is taken out.
            slope = projected_off(logit_slope(items, p), level, weight).round(9)
            contrast = projected_off(projected_off(is_own * level, level, weight), slope, weight) * seen
            z[part] = tilt(contrast, p, (evidence.credit[part] - p) * seen)[0]
        return np.where(self.testable, z, np.nan), np.where(self.testable, expected, np.nan)
