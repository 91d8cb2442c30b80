"""Numbers that depend on names alone, so that one more row changes no other row's code, fold or draw."""

import hashlib
from functools import cache

import numpy as np
import polars as pl
from scipy.special import ndtri

from benchmetry.stats.arrays import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def codes(labels: pl.Series) -> Array:
    """A positive number for each label, and 0 for NULL."""
    return np.fromiter(map(cache(_code), labels.cast(pl.String).to_list()), np.int64)


def _code(label: str | None) -> int:
    return 0 if label is None else 1 + int.from_bytes(hashlib.blake2b(label.encode(), digest_size=7).digest())


def uniform(*keys: Array | int) -> Array:
    """A uniform number in (0, 1) for each combination of the broadcast keys (SplitMix64; Steele et al., 2014)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = state + np.asarray(key).astype(np.uint64) + _GOLDEN
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return ((state >> np.uint64(12)) + 0.5) / 2**52


def normal_draws(keys: Array, n_draws: int) -> Array:
    """Keys x draws, all standard normal."""
    return ndtri(uniform(keys[:, None], np.arange(n_draws)))
