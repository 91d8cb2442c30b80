"""Labels of items or models, as numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


def codes(labels: NDArray[Any]) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct labels in order, and each one's index among them; -1 for None or NaN."""
    # NaN is the only value that differs from itself.
    known = np.not_equal(labels, np.array(None)) & np.equal(labels, labels)
    names, inverse = np.unique(labels[known].astype(str), return_inverse=True)
    numbered = np.full(len(labels), -1)
    numbered[known] = inverse
    return names.tolist(), numbered


def group_sums(group: NDArray[np.intp]) -> csr_array:
    """A groups x members matrix that sums each group's members. Groups count from 0, and -1 is in none."""
    members = np.flatnonzero(group >= 0)
    return csr_array((np.ones(len(members)), (group[members], members)), (group.max(initial=-1) + 1, len(group)))
