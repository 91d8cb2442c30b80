"""Records of pairwise votes."""

import re

import numpy as np
import polars as pl

from benchmetry.sources.tabular.fields import SPELLINGS, header_key
from benchmetry.sources.tabular.grid import Cells, Codes
from benchmetry.sources.tabular.numbers import as_flag, is_missing
from benchmetry.sources.tabular.records import Records
from benchmetry.tables.readings import READ_VOTES
from benchmetry.tables.schema import Table

_WINNERS = pl.Series(["", "a", "b", "tie"])
_A, _B, _TIE = 1, 2, 3
_WORDS = {
    **dict.fromkeys([*SPELLINGS["model_a"], "a", "first", "awins", "leftvote"], _A),
    **dict.fromkeys([*SPELLINGS["model_b"], "b", "second", "bwins", "rightvote"], _B),
    **dict.fromkeys(["tie", "tied", "draw", "equal", "both", "neither", "bothbad", "bothgood", "tiebothbad"], _TIE),
}


def _from_flags(records: Records) -> Codes:
    """The winner from a column per outcome, exactly one of which is set."""
    flags = [
        records.fields[field].where(as_flag) if field in records else np.zeros(len(records.lines), bool)
        for field in ("winner_a", "winner_b", "winner_tie")
    ]
    return np.where(np.sum(flags, axis=0) == 1, np.argmax(flags, axis=0) + 1, 0).astype(np.uint32)


def _from_words(records: Records, first: Cells, second: Cells) -> Codes:
    written = records.fields["winner"]
    records.skip(written.where(is_missing), "no vote")
    words = _WORDS | {header_key(records.header("model_a")): _A, header_key(records.header("model_b")): _B}
    by_word = written.each(lambda text: words.get(re.sub(r"[\W_]+", "", text.lower()), 0), np.uint32)
    named = (records.label("winner") or written).series().cast(pl.String)
    is_a, is_b = ((named == side.series().cast(pl.String)).fill_null(False).to_numpy() for side in (first, second))
    by_name = np.select([is_a, is_b, by_word == _TIE], [_A, _B, _TIE], 0).astype(np.uint32)
    # Models can be called A and B, so the column names either sides or models: whichever explains more of it.
    by_side, by_model = (np.count_nonzero(codes[records.alive]) for codes in (by_word, by_name))
    if by_side == by_model and (by_word != by_name)[records.alive & (by_word > 0) & (by_name > 0)].any():
        raise records.ledger.refusal("the winners could name sides or models; write them as left, right and tie")
    likelier, other = (by_word, by_name) if by_side >= by_model else (by_name, by_word)
    return np.where(likelier, likelier, other)


def read_votes(records: Records) -> dict[Table, pl.DataFrame]:
    first, second = records.name("model_a"), records.name("model_b")
    benchmarks = records.benchmark()
    winners = _from_words(records, first, second) if "winner" in records else _from_flags(records)
    records.reject(winners == 0, "the winner is not a, b, left, right, tie or one of the two models")
    if records.alive.any() and (winners[records.alive] == _TIE).all() and records.ledger.rejected.height:
        raise records.ledger.refusal("only its ties can be read; write each winner as a, b, tie or the model's name")
    same = first.series().cast(pl.String) == second.series().cast(pl.String)
    records.reject(same.fill_null(False).to_numpy(), "both sides are the same model")
    votes = records.frame(
        row=records.lines,
        benchmark=benchmarks,
        model_a=first,
        model_b=second,
        winner=Cells(winners, _WINNERS),
        **{field: records.ids(field) for field in ("prompt", "voter") if field in records},
    )
    return {READ_VOTES: votes}
