"""Responses as integer codes, so that tens of millions of them fit in memory. Names are mapped once per spelling."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmetry.catalog.naming import renamed, with_harness
from benchmetry.conventions import USAGE

PART_KEY = ("benchmark", "model", "harness", "source")
_STATUS = pl.Enum(["errored", "scored", "unscored"])


@dataclass(frozen=True)
class Tally:
    """A set of responses in sums. `credit` adds the items' scores, and `trial_credit` weights them by trials."""

    n_items: int
    n_scored: int
    n_errored: int
    credit: float
    squares: float
    trials: int
    errors: int
    trial_credit: float
    item_hash: int

    @property
    def score(self) -> float | None:
        """The percent score over the scored items."""
        return round(100 * self.credit / self.n_scored, 10) if self.n_scored else None

    @property
    def stderr(self) -> float | None:
        """The standard error of the mean over items, in points."""
        if self.n_scored < 2:
            return None
        variance = max(self.squares - self.credit**2 / self.n_scored, 0) / (self.n_scored - 1)
        return round(100 * (variance / self.n_scored) ** 0.5, 10)


@dataclass(frozen=True)
class CodedResponses:
    """A part is what one source holds of one model, harness and benchmark.

    `rows` has one row per `part` and `item`, in that order. They index `parts` and `item_names`, both sorted.
    """

    parts: pl.DataFrame
    item_names: pl.Series
    rows: pl.DataFrame

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.rows["part"].to_numpy(), np.arange(self.parts.height + 1, dtype=np.uint32))

    @cached_property
    def _item_hashes(self) -> NDArray[np.uint64]:
        digests = b"".join(hashlib.blake2b(item.encode(), digest_size=8).digest() for item in self.item_names)
        return np.frombuffer(digests, "<u8")

    def of_part(self, part: int) -> pl.DataFrame:
        return self.rows[int(self._starts[part]) : int(self._starts[part + 1])]

    def n_items(self, parts: list[int]) -> int:
        """The distinct items in these parts."""
        seen = np.zeros(len(self.item_names), bool)
        for part in parts:
            seen[self.of_part(part)["item"].to_numpy()] = True
        return int(seen.sum())

    def tally(self, rows: pl.DataFrame) -> Tally:
        item, score, trials, errors = (rows[name].to_numpy() for name in ("item", "score", "trials", "errors"))
        scored = trials > 0
        credit = np.where(scored, score, 0.0)
        return Tally(
            n_items=len(item),
            n_scored=int(scored.sum()),
            n_errored=int((errors[~scored] > 0).sum()),
            credit=float(credit.sum()),
            squares=float((credit**2).sum()),
            trials=int(trials.sum()),
            errors=int(errors.sum()),
            trial_credit=float((credit * trials).sum()),
            item_hash=int(self._item_hashes[item].sum()),
        )


def code_responses(read: pl.LazyFrame, names: pl.DataFrame) -> CodedResponses:
    """Stream `read_responses` into codes, and combine the repeats of an item."""
    optional = ("answer", *USAGE)
    spelt, distinct_items, counts = pl.collect_all(
        [read.select(PART_KEY).unique(), read.select(pl.col("item").unique()), read.select(pl.col(optional).count())],
        engine="streaming",
    )
    present = [column for column in optional if counts[column].item()]
    named = with_harness(renamed(spelt, names))
    parts = named.unique().sort(PART_KEY).with_row_index("part")
    codes = spelt.with_columns(named.join(parts, on=PART_KEY, how="left", maintain_order="left")["part"])
    item_names = distinct_items["item"].sort()
    attempts = pl.col("trials").fill_null(1).clip(0, 2**31).cast(pl.UInt32)
    scored = (pl.col("status").fill_null("scored") == "scored") & pl.col("score").is_not_null() & (attempts > 0)
    # A join on four texts takes five times as long as on one, and most files differ in the model alone.
    telling = [name for name in PART_KEY if name == "model" or spelt[name].n_unique() > 1]
    rows = (
        read.select(
            *telling,
            pl.col("item").cast(pl.Enum(item_names)).to_physical().cast(pl.UInt32),
            *(pl.col(name).cast(pl.Categorical) if name == "answer" else name for name in present),
            score=pl.when(scored).then("score"),
            trials=pl.when(scored).then(attempts).otherwise(0),
            errors=pl.when(pl.col("status") == "errored").then(attempts.clip(1)).otherwise(0),
        )
        .join(codes.lazy().select(*telling, "part"), on=telling, nulls_equal=True)
        .drop(telling)
        .collect(engine="streaming")
    )
    return CodedResponses(parts, item_names, _combine_repeats(in_order(rows, "part")))


def in_order(rows: pl.DataFrame, owner: str) -> pl.DataFrame:
    """The rows by owner and item. The given frame is emptied, so that one column is copied at a time."""
    key = rows.lazy().select(pl.col(owner).cast(pl.UInt64) * 2**32 + pl.col("item")).collect().to_series()
    order = slice(None) if key.is_sorted() else pl.Series(np.argsort(key.to_numpy()).astype(np.uint32))
    del key
    return pl.DataFrame([rows.drop_in_place(name).rechunk()[order] for name in rows.columns])


def same_as_previous(rows: pl.DataFrame, owner: str) -> pl.Series:
    same = (pl.col(owner) == pl.col(owner).shift()) & (pl.col("item") == pl.col("item").shift())
    return rows.select(same.fill_null(False)).to_series()


def _combine_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """Trials, errors and usage add up; the score is the mean over trials, and the answer the commonest."""
    again = same_as_previous(rows, "part")
    if not again.any():
        return rows
    starts = np.flatnonzero(~again.to_numpy())

    def total(values: pl.Series) -> NDArray[np.float64]:
        # Rounding hides the order of the rows, which a sum of floats would show.
        return np.add.reduceat(values.fill_null(0).to_numpy(), starts, dtype=np.float64).round(10)

    trials = total(rows["trials"])
    credit = total(rows["score"] * rows["trials"])
    combined = rows.select("part", "item")[starts].with_columns(
        score=pl.Series(np.divide(credit, trials, out=np.full_like(credit, np.nan), where=trials > 0)).fill_nan(None),
        trials=pl.Series(trials.clip(max=2**31)).cast(pl.UInt32),
        errors=pl.Series(total(rows["errors"]).clip(max=2**31)).cast(pl.UInt32),
    )
    for name in (name for name in USAGE if name in rows.columns):
        known = total(rows[name].is_not_null()) > 0
        combined = combined.with_columns(pl.when(pl.Series(known)).then(pl.Series(total(rows[name]))).alias(name))
    if "answer" not in rows.columns:
        return combined
    commonest = (
        rows.drop_nulls("answer")
        .group_by("part", "item", "answer")
        .len()
        .sort("len", "answer", descending=[True, False])
        .unique(["part", "item"], keep="first")
    )
    return combined.join(commonest.drop("len"), on=["part", "item"], how="left", maintain_order="left")


def response_table(coded: CodedResponses, run_of_part: list[int | None], runs: pl.DataFrame) -> pl.DataFrame:
    """`responses` in key order, its text held as enumerations. `run_of_part` indexes `runs`, which is in key order."""
    rows = coded.rows.with_columns(run=pl.Series(run_of_part, dtype=pl.UInt32).gather(coded.rows["part"])).drop("part")
    rows = in_order(rows.drop_nulls("run") if None in run_of_part else rows, "run")
    again = same_as_previous(rows, "run")
    if again.any():
        # Where the parts of a run overlap they agree, or a later one has scored what an earlier one could not.
        best = pl.col("trials") == pl.col("trials").max().over("run", "item")
        rows = rows.filter(best).unique(["run", "item"], keep="first", maintain_order=True)

    def text(values: pl.Series, index: pl.Series) -> pl.Series:
        return values.cast(pl.Enum(values.unique().sort())).gather(index)

    status = pl.when(pl.col("trials") > 0).then(1).when(pl.col("errors") > 0).then(0).otherwise(2).cast(pl.UInt8)
    return rows.with_columns(
        benchmark=text(runs["benchmark"], rows["run"]),
        run=text(runs["run"], rows["run"]),
        item=text(coded.item_names, rows["item"]),
        status=pl.Series(_STATUS.categories, dtype=_STATUS).gather(rows.select(status).to_series()),
    )


def without_shuffled_answers(responses: pl.DataFrame, declared: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Where sources give an item different keys, its choices were shuffled: its key and answers do not compare."""
    shuffled = pl.col("key").drop_nulls().n_unique().over("benchmark", "item") > 1
    items = declared.filter(shuffled).select("benchmark", "item").unique()
    if items.height and "answer" in responses.columns:
        coded = items.cast(responses.select("benchmark", "item").schema, strict=False)
        responses = (
            responses.join(coded.with_columns(shuffled=True), on=items.columns, how="left", maintain_order="left")
            .with_columns(answer=pl.when(pl.col("shuffled").is_null()).then("answer"))
            .drop("shuffled")
        )
    return responses, declared.with_columns(key=pl.when(~shuffled).then("key"))


def item_table(responses: pl.DataFrame, declared: pl.DataFrame) -> pl.DataFrame:
    """Every item that has a response or that a source lists, with the first that any source says of it."""
    attempts = pl.max_horizontal(pl.col("trials") + pl.col("errors"), 1)
    cost = (pl.col("cost") / attempts).mean().round(10) if "cost" in responses.columns else pl.lit(None, pl.Float64)
    seen = responses.lazy().group_by("benchmark", "item").agg(n_runs=pl.len(), mean_cost=cost)
    fields = ("subset", "key", "cost", "task", "sample_id", "harmful")
    known = declared.sort("source", *fields).group_by("benchmark", "item").agg(pl.col(*fields).drop_nulls().first())
    return (
        seen.collect(engine="streaming")
        .cast({"benchmark": pl.String, "item": pl.String})
        .join(known, on=["benchmark", "item"], how="full", coalesce=True)
        .with_columns(pl.col("n_runs").fill_null(0), cost=pl.coalesce("cost", "mean_cost"))
        .drop("mean_cost")
    )
