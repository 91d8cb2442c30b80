"""Whether a model has seen one recipient's copy of a benchmark."""

import numpy as np
import polars as pl

from benchmetry.audit.evidence import Array
from benchmetry.audit.leaks import MIN_CLEAN_ITEMS, Assignment, leak_test
from benchmetry.errors import TooLittleData
from benchmetry.irt import Items

_ANCHOR_WEIGHT = 0.75
_AHEAD = 0.1


def recipient_test(scores: Array, items: Items, sets: Assignment, recipient: str, peers: Array) -> pl.DataFrame:
    """`leak_test` of the recipient's set against the anchor and, where a model has results on them, the other sets.

    A copy holds the anchor too, so a model that was trained on all of it stands out only against the other sets. With
    both tests, p = min(p_anchor / 0.75, p_others / 0.25), a weighted Bonferroni bound. A model that is just as good at
    the other sets (p_others > 0.1) is good at hard items, and its p is at least p_others.
    """
    own = sets.fingerprints[recipient]
    others = [item for name, theirs in sets.fingerprints.items() if name != recipient for item in theirs]
    found = leak_test(scores, items, own, sets.anchor, peers=peers).drop("q_value", "flagged")
    if len(others) < MIN_CLEAN_ITEMS:
        return found
    second = leak_test(scores, items, own, others, peers=peers).select(found.columns)
    by_anchor, by_others = found["p_value"].to_numpy(), second["p_value"].to_numpy()
    anchor_bound, others_bound = by_anchor / _ANCHOR_WEIGHT, by_others / (1 - _ANCHOR_WEIGHT)
    both = np.maximum(np.minimum(anchor_bound, others_bound), np.where(by_others > _AHEAD, by_others, 0)).clip(0, 1)
    # The row shows the test that decided.
    decided = pl.Series((others_bound < anchor_bound) | (by_others > _AHEAD) | (np.isnan(by_anchor) & (by_others >= 0)))
    shown = found.select(pl.when(decided).then(second[name]).otherwise(name).alias(name) for name in found.columns)
    return shown.with_columns(p_value=pl.Series(both, nan_to_null=True).fill_null(shown["p_value"]))


def fingerprint_test(sets: pl.DataFrame, recipient: str, ids: pl.Series, scores: Array, peers: Array) -> pl.DataFrame:
    """`recipient_test` on stored sets with frozen curves. `ids` names the columns of `scores` and of `peers`."""
    used = sets.filter(pl.col("kind") != "exposed").join(ids.to_frame("item").with_row_index("column"), on="item")
    used = used.sort("item").with_row_index("position")
    fingerprints = used.filter(kind="fingerprint").group_by("item_set", maintain_order=True).agg("position")
    assignment = Assignment(
        tuple(used.filter(kind="anchor")["position"]), {name: tuple(own) for name, own in fingerprints.rows()}
    )
    if recipient not in assignment.fingerprints:
        raise TooLittleData("There is no response on its items.")
    columns = used["column"].to_numpy()
    tested = scores[:, columns]
    peers = tested if peers is scores else peers[:, columns]
    return recipient_test(tested, Items.from_frame(used), assignment, recipient, peers)
