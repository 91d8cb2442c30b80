"""One benchmark's responses as runs x items arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

_OPTIONAL = ("answer", "cost", "tokens", "seconds")
_ROWS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Bank:
    """`runs` and `items` are rows of those tables, in the order of the arrays' rows and columns."""

    runs: pl.DataFrame
    items: pl.DataFrame
    _responses: pl.DataFrame

    @classmethod
    def of(cls, responses: pl.DataFrame | pl.LazyFrame, runs: pl.DataFrame, items: pl.DataFrame) -> "Bank":
        """The bank of one benchmark's rows, without the runs that are held out of the fits.

        The rows are streamed into codes, and columns that hold nothing are left behind, which saves four fifths.
        """
        runs, items, rows = runs.filter("in_fit").sort("run"), items.sort("item"), responses.lazy()
        counts = rows.select(cs.by_name(_OPTIONAL, require_all=False).count()).collect(engine="streaming")
        coded = (
            rows.select(
                "score",
                cs.by_name("trials", "errors", require_all=False).cast(pl.UInt32),
                *(count.name for count in counts if count.item()),
                row=position_in(runs["run"], "run"),
                column=position_in(items["item"], "item"),
            )
            .drop_nulls(["row", "column"])
            .collect(engine="streaming")
        )
        attempted = coded.lazy().select(pl.col("column").unique().sort()).collect(engine="streaming").to_series()
        if len(attempted) < items.height:
            coded = coded.with_columns(column=attempted.search_sorted(coded["column"]))
        return cls(runs, items[attempted], coded)

    def values(self, column: str, missing: Any = np.nan, dtype: type = float) -> NDArray[Any]:
        """A column of `responses` as a runs x items array."""
        array: NDArray[Any] = np.full((self.runs.height, self.items.height), missing, dtype)
        if column in self._responses:
            for part in self._responses.iter_slices(_ROWS_AT_ONCE):
                known = part.drop_nulls(column) if part[column].has_nulls() else part
                cells = known["row"].to_numpy() * np.int64(array.shape[1]) + known["column"].to_numpy()
                array.reshape(-1)[cells] = known[column].to_numpy()
        # Several stages share one bank.
        array.flags.writeable = False
        return array

    def per_attempt(self, usage: str) -> NDArray[np.float64]:
        """What each run spent on one attempt: the mean over the items that state it, or else from the run's total."""
        if usage not in self._responses and not self.runs[usage].count():
            return np.full(self.runs.height, np.nan)
        attempts = pl.max_horizontal(pl.col("trials") + pl.col("errors"), 1).cast(pl.Float64)
        stated = pl.col(usage) if usage in self._responses else pl.lit(None, pl.Float64)
        found = self._responses.group_by("row").agg(mean=(stated / attempts).mean(), attempts=attempts.sum())
        runs = self.runs.select(usage).with_row_index("row").join(found, on="row", how="left", maintain_order="left")
        return runs.select(pl.coalesce("mean", pl.col(usage) / pl.col("attempts")).round(12)).to_series().to_numpy()

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """Mean credit from 0 to 1, and NaN where nothing was scored."""
        return self.values("score")

    @cached_property
    def trials(self) -> NDArray[np.float64] | None:
        """Scored attempts per cell, or None when no item was repeated."""
        return self.values("trials", 0) if (self._responses["trials"] > 1).any() else None

    @cached_property
    def errors(self) -> NDArray[np.int32] | None:
        """Attempts per cell that ended in an error, or None when none did."""
        return self.values("errors", 0, np.int32) if self._responses["errors"].sum() else None

    @cached_property
    def answers(self) -> NDArray[np.object_] | None:
        """Each chosen answer or None; None altogether when the logs hold no answers."""
        return self.values("answer", None, object) if "answer" in self._responses else None


def position_in(names: pl.Series, column: str) -> pl.Expr:
    """The index of each value among the distinct `names`, or NULL."""
    return pl.col(column).cast(pl.Enum(names), strict=False).to_physical()


def score_array(responses: pl.LazyFrame, runs: pl.Series, items: pl.Series) -> NDArray[np.float64]:
    """One benchmark's scores for these runs and items, in their order, whether or not they are in the fits."""
    cells = responses.select(position_in(runs, "run"), position_in(items, "item"), "score")
    row, column, score = cells.drop_nulls().collect(engine="streaming")
    scores = np.full((len(runs), len(items)), np.nan)
    scores[row.to_numpy(), column.to_numpy()] = score.to_numpy()
    return scores
