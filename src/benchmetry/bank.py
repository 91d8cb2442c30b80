"""One benchmark's responses as runs x items arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class Bank:
    """`runs` and `items` are rows of those tables, in the order of the arrays' rows and columns."""

    runs: pl.DataFrame
    items: pl.DataFrame
    _responses: pl.DataFrame

    @classmethod
    def of(cls, responses: pl.DataFrame, runs: pl.DataFrame, items: pl.DataFrame) -> "Bank":
        """The bank of one benchmark's rows, without the runs that are held out of the fits."""
        runs = runs.filter("in_fit").sort("run")
        responses = responses.join(runs.select("run").with_row_index("row"), on="run")
        items = items.join(responses.select("item").unique(), on="item").sort("item")
        responses = responses.join(items.select("item").with_row_index("column"), on="item")
        return cls(runs, items, responses.drop("benchmark", "run", "item"))

    def values(self, column: str, missing: Any = np.nan, dtype: type = float) -> NDArray[Any]:
        """Any column of `responses` as a runs x items array."""
        known = self._responses.select("row", "column", column).drop_nulls()
        array: NDArray[Any] = np.full((self.runs.height, self.items.height), missing, dtype)
        array[known["row"].to_numpy(), known["column"].to_numpy()] = known[column].to_numpy()
        return array

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """Mean credit from 0 to 1, and NaN where nothing was scored."""
        return self.values("score")

    @cached_property
    def trials(self) -> NDArray[np.float64] | None:
        """Scored attempts per cell, or None when no item was repeated."""
        return self.values("trials", 0) if (self._responses["trials"] > 1).any() else None

    @cached_property
    def answers(self) -> NDArray[np.object_] | None:
        """Each chosen answer or None; None altogether when the logs hold no answers."""
        return self.values("answer", None, object) if self._responses["answer"].count() else None
