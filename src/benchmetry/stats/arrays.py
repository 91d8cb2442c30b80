"""Small helpers for arrays, and checks on those that users pass in."""

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

import numpy as np
from numpy.ma import MaskedArray
from numpy.typing import ArrayLike, NDArray
from pydantic import PlainSerializer, PlainValidator

Array = NDArray[Any]
FanOut = Callable[..., Iterable[Any]]
"""Like `map`, but it may use several threads."""
# A few arrays of this size stay in the processor's cache.
_CELLS_AT_ONCE = 30_000


def _as_text(values: Array) -> str:
    np.save(buffer := io.BytesIO(), values, allow_pickle=False)
    return base64.b64encode(buffer.getvalue()).decode()


StoredArray = Annotated[
    Array, PlainValidator(lambda text: np.load(io.BytesIO(base64.b64decode(text)))), PlainSerializer(_as_text)
]
"""An array in a fit that is kept as JSON."""


def numbers(values: ArrayLike, name: str) -> Array:
    """A real array in which None and masked cells are NaN."""
    try:
        array = np.ma.filled(values.astype(float), np.nan) if isinstance(values, MaskedArray) else np.asarray(values)
        if array.dtype.kind not in "fiubO":
            raise TypeError(f"found {array.dtype}")
        return array.astype(float) if array.dtype.kind == "O" else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers ({error})") from None


def refuse_cells(wrong: Array, values: Array, name: str, wanted: str) -> None:
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        raise ValueError(f"{name}[{row}, {column}] is {values[row, column]:g}, but must be {wanted}")


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Array:
    """top / bottom where bottom is positive."""
    out = np.full(np.broadcast(top, bottom).shape, otherwise, float)
    return np.divide(top, bottom, out=out, where=np.greater(bottom, 0))


def sums(group: Array, values: Array) -> Array:
    """Of the values, for each group from 0 on."""
    return np.bincount(group, values)


def chunks(length: int, cells_each: int, most_cells: int = _CELLS_AT_ONCE) -> Iterator[slice]:
    """Slices that cover `length` rows or columns, each small enough to copy freely."""
    step = max(1, most_cells // max(cells_each, 1))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def one_each(values: ArrayLike, length: int, name: str, kind: str) -> Array:
    """The values as an object array, checked to hold one for each item or model."""
    array = np.asarray(values, object)
    if array.shape != (length,):
        raise ValueError(f"{name} must hold one value for each of the {length} {kind}s, not shape {array.shape}")
    return array
