"""How alike two models, or two benchmarks, look before any score is seen. The fit learns how much each sign counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from benchmetry.calibration.gaussian import same
from benchmetry.irt.overall.effects import MIDDLE_EFFORT
from benchmetry.stats.arrays import Array, StoredArray
from benchmetry.stats.keyed import codes

_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
_LONGEST_PREFIX = 12
_GENERATION_YEARS = 0.75
"""Models that came out this far apart are about a third as alike as those of one day."""
_PEER_DISTANCE = 0.7
"""The same for ability, in standard deviations."""
_MIDDLE_YEAR, _MIDDLE_SIZE = 2025, 3e10
"""The facts are centred on fixed values, so that one more model moves no other's."""
_FACTS = ("recency", "size", "reasoning", "open weights", "effort")
USUAL_MODEL_WEIGHTS = {
    "name": 0.1,
    "near-identical name": 0.1,
    "developer": 0.05,
    "date": 0.05,
    "developer and date": 0.05,
    "ability": 0.1,
    "ability and name": 0.05,
    **dict.fromkeys(_FACTS, 0.02),
}


@dataclass(frozen=True)
class ModelTraits:
    """An entry per variant. `family` is its released model's name, and `released` is in years, or NaN."""

    family: StoredArray
    developer: StoredArray
    released: StoredArray
    facts: StoredArray
    """Variants x `_FACTS`, each centred, and 0 if unknown."""
    ability: StoredArray

    @classmethod
    def of(cls, models: pl.DataFrame, ability: Array) -> Self:
        size, reasoning, is_open, effort = (
            models[name].to_numpy() for name in ("parameters", "reasoning", "open_weights", "effort_level")
        )
        released = release_years(models)
        numbers = released - _MIDDLE_YEAR, np.log10(size.clip(1) / _MIDDLE_SIZE), 2 * reasoning - 1, 2 * is_open - 1
        facts = np.nan_to_num(np.column_stack([*numbers, (effort - MIDDLE_EFFORT) / 2]))
        family = models["canonical"].to_numpy().astype(str)
        return cls(family, codes(models["developer"]), released, facts, ability)

    def take(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def as_families(self) -> Self:
        """Without the ability and the effort, which a family's level is to be told from."""
        return replace(self, ability=0 * self.ability, facts=self.facts * [fact != "effort" for fact in _FACTS])

    def kernels(self, others: Self) -> Iterator[Array]:
        """These models x the others, in the order of `USUAL_MODEL_WEIGHTS`."""
        name = name_similarity(self.family, others.family)
        developer = (self.developer[:, None] == others.developer) & (others.developer > 0)
        date = np.fmax(np.exp(np.abs(np.subtract.outer(self.released, others.released)) / -_GENERATION_YEARS), 0)
        ability = np.exp(np.abs(np.subtract.outer(self.ability, others.ability)) / -_PEER_DISTANCE)
        square = name * name
        yield from (name, square * name, developer, date, developer * date, ability, ability * square)
        yield from map(np.multiply.outer, self.facts.T, others.facts.T)

    @cached_property
    def square_kernels(self) -> Array:
        """Kernels x pairs of these models. Every round of a fit weighs them anew."""
        kernels = np.empty((len(USUAL_MODEL_WEIGHTS), len(self.family) ** 2), np.float32)
        for row, kernel in zip(kernels, self.kernels(self), strict=True):
            row[:] = kernel.ravel()
        kernels[:, :: len(self.family) + 1] = self.own_kernels()
        return kernels

    def own_kernels(self) -> Array:
        """The diagonals of `kernels`, where an unknown developer or date is one of its own."""
        return np.r_[np.ones((len(USUAL_MODEL_WEIGHTS) - len(_FACTS), len(self.family))), self.facts.T**2]


def benchmark_kernels(benchmarks: pl.DataFrame) -> dict[str, Array]:
    """Benchmarks x benchmarks, for each way in which they can look alike."""
    names = benchmarks["benchmark"].to_numpy().astype(str)
    name, kernels = name_similarity(names, names), {}
    for label in ("capability", "suite", "modality", "agentic"):
        code = codes(benchmarks[label])
        kernels[label] = same(np.where(code > 0, code, -np.arange(len(code))))
    return {"name": name, "near-identical name": name**3, **kernels}


def name_similarity(first: Array, second: Array) -> Array:
    """The cosine between names, over their words and their leading runs of words."""
    names, place = np.unique(np.r_[first, second], return_inverse=True)
    vocabulary: dict[str, int] = {}
    terms = [[vocabulary.setdefault(term, len(vocabulary)) for term in _terms(name)] for name in names.tolist()]
    sizes = np.array(list(map(len, terms)))
    vectors = csr_array((sizes.repeat(sizes) ** -0.5, np.concatenate(terms), np.r_[0, sizes.cumsum()]))
    return (vectors[place[: len(first)]] @ vectors[place[len(first) :]].T).toarray()


@lru_cache(100_000)
def _terms(name: str) -> list[str]:
    words = _WORD.findall(name.casefold())
    prefixes = ("^" + " ".join(words[: end + 1]) for end in range(min(len(words), _LONGEST_PREFIX)))
    return sorted({*words, *prefixes}) or [name]


def release_years(models: pl.DataFrame) -> Array:
    """Dates, or text such as `2024-09-12`, `2024-09` or `2024`. A missing part falls in the middle."""
    parts = models["released"].str.extract_groups(r"^(\d{4})(?:-(\d\d))?(?:-(\d\d))?").struct.unnest()
    year, month, day = parts.cast(pl.Float64).to_numpy().T
    return year + (np.nan_to_num(month, nan=6.5) - 1) / 12 + np.nan_to_num(day, nan=15) / 366
