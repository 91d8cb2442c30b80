"""How alike two models, or two benchmarks, look before any score is seen. The fit learns how much each sign counts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import block_diag, csr_array

_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
_LONGEST_PREFIX = 12
_NEIGHBOURS, _CROWD, _BLOCK = 30, 200, 2000


@dataclass(frozen=True)
class Likeness:
    words: csr_array
    """A unit vector per name, over its words and its leading runs of words."""
    groups: dict[str, np.ndarray]
    """Per attribute, a code for each value; -1 if unknown."""
    released: np.ndarray
    """In years; NaN if unknown."""

    @classmethod
    def of(cls, rows: pl.DataFrame, name: str, attributes: Sequence[str]) -> Self:
        groups = {
            attribute: (rows[attribute].cast(pl.String).rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
            for attribute in attributes
            if attribute in rows.columns
        }
        released = _years(rows["released"]) if "released" in rows.columns else np.full(rows.height, np.nan)
        return cls(_word_vectors(rows[name].to_list()), groups, released)

    def kernels(self, part: slice = slice(None)) -> dict[str, np.ndarray]:
        """Positive semi-definite similarities with a unit diagonal. Which of them exist does not depend on `part`."""
        size = len(self.released)
        return self._all_kernels if len(range(size)[part]) == size else self._kernels(part)

    @cached_property
    def _all_kernels(self) -> dict[str, np.ndarray]:
        return self._kernels(slice(None))

    def _kernels(self, part: slice) -> dict[str, np.ndarray]:
        words = self.words[part]
        kernels = {"name": (words @ words.T).toarray()}
        for attribute, codes in self.groups.items():
            if 1 < codes.max(initial=-1) + 1 < np.sum(codes >= 0):
                kernels[attribute] = 1.0 * ((codes[part, None] == codes[part]) & (codes[part] >= 0))
        known = self.released[~np.isnan(self.released)]
        if len(known) and np.ptp(known) > 0:
            gap = np.abs(self.released[part, None] - self.released[part])
            kernels["released"] = np.nan_to_num(np.exp(-gap / known.std()), copy=False)
            if "developer" in kernels:
                kernels["generation"] = kernels["developer"] * kernels["released"]
        for kernel in kernels.values():
            np.fill_diagonal(kernel, 1)
        return kernels

    @cached_property
    def neighbours(self) -> list[csr_array]:
        """Weights on the most alike others: loosely by name, tightly by name, and by each grouping."""
        blocks = []
        for start in range(0, len(self.released), _BLOCK):
            kernels = self.kernels(slice(start, start + _BLOCK))
            loose = _nearest(kernels["name"] ** 2)
            others = (_nearest(kernels[name]) for name in ("generation", "base") if name in kernels)
            blocks.append([loose, loose**3, *others])
        return [block_diag(parts, "csr") for parts in zip(*blocks, strict=True)]

    @cached_property
    def covariates(self) -> np.ndarray:
        """A constant, the standardised date, and the two-valued attributes as -1 and 1. Unknown is 0."""
        columns = [np.ones(len(self.released))]
        known = self.released[~np.isnan(self.released)]
        if len(known) and np.ptp(known) > 0:
            columns.append(np.nan_to_num((self.released - known.mean()) / known.std()).clip(-4, 4))
        columns += [np.where(codes < 0, 0, 2 * codes - 1) for codes in self.groups.values() if codes.max() == 1]
        return np.column_stack(columns)


def _nearest(kernel: np.ndarray) -> csr_array:
    """Ties all stay, unless they are a crowd, such as numbered checkpoints: then those near in name order do."""
    kernel = kernel - np.diag(kernel.diagonal())
    place = max(len(kernel) - _NEIGHBOURS, 0)
    least = np.partition(kernel, place)[:, [place]]
    tied, order = kernel == least, np.arange(len(kernel))
    tied &= (tied.sum(1, keepdims=True) <= _CROWD) | (np.abs(order[:, None] - order) <= _NEIGHBOURS)
    return csr_array(np.where((kernel > least) | tied, kernel, 0))


def _word_vectors(names: list[str]) -> csr_array:
    terms = []
    for name in names:
        words = _WORD.findall(name.casefold())
        prefixes = {"^" + " ".join(words[: end + 1]) for end in range(min(len(words), _LONGEST_PREFIX))}
        terms.append(sorted({*words, *prefixes}) or [name])
    counts = Counter(term for own in terms for term in own)
    index = {term: position for position, term in enumerate(counts)}
    rows = np.repeat(np.arange(len(names)), [len(own) for own in terms])
    columns = np.array([index[term] for own in terms for term in own], int)
    # A word that nobody shares says little, so it should not drown the shared ones.
    weight = np.array([1.0 if counts[term] > 1 else 0.5 for own in terms for term in own])
    weight /= np.sqrt(np.bincount(rows, weight**2))[rows]
    return csr_array((weight, (rows, columns)), shape=(len(names), len(index)))


def _years(released: pl.Series) -> np.ndarray:
    """Dates, or text such as `2024-09-12`, `2024-09` or `2024`. A missing part falls in the middle."""
    parts = released.cast(pl.String).str.extract_groups(r"^(\d{4})(?:-(\d\d))?(?:-(\d\d))?").struct.unnest()
    year, month, day = parts.cast(pl.Float64).to_numpy().T
    return year + (np.nan_to_num(month, nan=6.5) - 1) / 12 + np.nan_to_num(day, nan=15) / 366
