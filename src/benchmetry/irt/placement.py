"""Score new runs on a bank's fitted items, which stay as they are (fixed-parameter scoring)."""

import numpy as np
import polars as pl

from benchmetry.irt import weighting
from benchmetry.irt.frames import ability_frame
from benchmetry.irt.items import Items
from benchmetry.irt.responses import Responses
from benchmetry.stats.arrays import Array
from benchmetry.stats.ranks import places_among


def placed_abilities(scores: Array, trials: Array | None, items: Items, known: Array, known_se: Array) -> pl.DataFrame:
    """Each run's posterior mean ability, and the place that it would take among the `known` abilities alone.

    The prior is the bank's own standard normal, so that a run with a known run's answers lands beside it. Each run is
    scored by itself.
    """
    rows = [_score(row, None if trials is None else trials[at], items) for at, row in enumerate(scores)]
    ability, error = np.array(rows).T
    return ability_frame(ability, error, places_among(ability, error, known, known_se))


def _score(scores: Array, trials: Array | None, items: Items) -> tuple[float, float]:
    """Repeats of an item are worth less than as many items, as in the fit."""
    found = items.score(scores, trials=trials, prior_sd=1)
    if trials is not None and (trials > 1).any():
        _, correlation = weighting.effective(Responses.of(scores[None], trials[None]), items.probability(found.ability))
        found = items.score(scores, trials=trials / (1 + (trials - 1).clip(0) * (correlation or 0)), prior_sd=1)
    return float(found.ability[0]), float(found.ability_se[0])
