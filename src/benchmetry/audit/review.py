"""The review list: which items to read first, and why."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from benchmetry.audit import item_tests
from benchmetry.audit.evidence import NOTHING, Evidence
from benchmetry.audit.keys import KeyDoubts, doubt_keys
from benchmetry.audit.tails import check_rate
from benchmetry.stats.arrays import Array, numbers, one_each, ratio
from benchmetry.stats.labels import codes

MIN_RUNS = 5
"""With fewer runs, it is no finding that all or none of them solve an item."""
# Two runs often share a wrong option by chance.
_MIN_AGREEING = 3
# Weaker doubt than this ordered labelled faults worse than the pass rate did, so it only breaks ties.
_CLEAR_DOUBT, _TIE_BREAK = 0.9, 1e-3


def review_items(
    responses: ArrayLike | Evidence,
    *,
    answers: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    errors: ArrayLike | None = None,
    subsets: ArrayLike | None = None,
    names: ArrayLike | None = None,
    fdr: float = 0.05,
    chance: float | None = None,
) -> pl.DataFrame:
    """A row for each item, in item order, with its `priority` (higher: review first), its flags and their `reasons`.

    `responses` is models x items: credit from 0 to 1, and NaN for missing. In the same shape, `answers` holds each
    chosen answer or None, `trials` counts scored attempts, and `errors` counts attempts that ended in an error.
    `subsets` and `names` hold a label for each item.

    Leads come first, with a priority above 0.5: an item that is reversed, flaky or often errored, whose strong models
    agree on another answer, or whose `key_doubt` is over 0.9. The others follow by pass rate, lowest first, and
    `key_doubt` only breaks their ties, because weaker evidence than that orders real faults worse than the pass rate
    does. `chance` is the pass rate of guessing, if known. Each test's false discovery rate is `fdr`.
    """
    check_rate(fdr)
    evidence = Evidence.of(responses, trials)
    shape = evidence.scores.shape
    n_items, n_runs = shape[1], evidence.n_runs
    labels = one_each(range(n_items) if names is None else names, n_items, "names", "item").astype(str)
    groups = None if subsets is None else codes(one_each(subsets, n_items, "subsets", "item"))[1]
    chosen = None if answers is None else _shaped(np.asarray(answers, object), shape, "answers")
    failures = None if errors is None else np.nan_to_num(_shaped(numbers(errors, "errors"), shape, "errors"))
    if failures is not None and (failures < 0).any():
        raise ValueError("errors must hold counts of 0 or more")

    unknown = np.full(n_items, np.nan)
    doubt, correlation, reversed_q = unknown, unknown, unknown
    (weak, rare), original, other_answer = np.zeros((2, n_items), bool), np.full(n_items, -1), np.full(n_items, None)
    if evidence.is_fitted:
        doubts = doubt_keys(evidence, chosen, groups)
        doubt = np.where(n_runs > 0, doubts.doubt, np.nan)
        other_answer = other_answer if chosen is None else _agreed_answer(evidence, doubts)
        correlation, reversed_q = item_tests.reversal(evidence)
        (weak, rare), original = item_tests.flat_curves(evidence, chance), item_tests.copies(evidence, fdr)
    flip_rate, flaky_q = item_tests.flakiness(evidence)
    error_rate, errored_q = item_tests.error_proneness(evidence, failures)
    is_reversed, flaky, errored = reversed_q <= fdr, flaky_q <= fdr, errored_q <= fdr
    agreed = np.not_equal(other_answer, NOTHING)
    leads = [
        doubt * (agreed | (doubt > _CLEAR_DOUBT)),
        (1 - reversed_q) * is_reversed,
        flip_rate * flaky,
        error_rate * errored,
    ]
    columns: dict[str, Any] = {
        "item": pl.Series(labels.tolist(), dtype=pl.String),
        "priority": _priority(evidence, np.nan_to_num(leads).max(axis=0), np.nan_to_num(doubt)),
        "n_runs": n_runs,
        "pass_rate": evidence.pass_rate,
        "key_doubt": doubt,
        "ability_correlation": correlation,
        "reversed": is_reversed,
        "other_answer": pl.Series(other_answer.tolist(), dtype=pl.String),
        "never_solved": (evidence.pass_rate == 0) & (n_runs >= MIN_RUNS),
        "always_solved": (evidence.pass_rate == 1) & (n_runs >= MIN_RUNS),
        "low_signal": weak & ~is_reversed & ~agreed,
        "rarely_solved": rare,
        "redundant_with": pl.Series(
            np.where(original >= 0, labels[original].astype(object), NOTHING).tolist(), dtype=pl.String
        ),
        "flaky": flaky,
        "flip_rate": flip_rate,
        "often_errored": errored,
        "error_rate": error_rate,
    }
    reasons = _reasons("far below chance" if chance else "a very low pass rate")
    return pl.DataFrame(columns, nan_to_null=True).with_columns(reasons=reasons)


def _priority(evidence: Evidence, lead: Array, doubt: Array) -> Array:
    # Laplace's rule keeps an item that one run failed behind one that a hundred did.
    n_runs = evidence.n_runs
    failing = (n_runs > 0) * (1 - (evidence.credit.sum(axis=0) + 1) / (n_runs + 2)).round(9)
    return np.where(lead > 0, 1 + lead, (1 - _TIE_BREAK) * failing + _TIE_BREAK * doubt) / 2


def _shaped(values: Array, shape: tuple[int, ...], name: str) -> Array:
    if values.shape != shape:
        raise ValueError(f"{name} must have the responses' shape {shape}, not {values.shape}")
    return values


def _agreed_answer(evidence: Evidence, doubts: KeyDoubts) -> Array:
    """The rival answer, where the key is more likely wrong than right and two thirds of the abler half chose it."""
    ability = evidence.fit[0]
    strong = evidence.weight * (ability >= np.median(ability))
    share = ratio(strong @ doubts.chose_rival, strong @ evidence.seen, 0)
    enough = evidence.weight @ doubts.chose_rival > _MIN_AGREEING - 1e-9
    return np.where((doubts.doubt > 0.5) & (share > 2 / 3 - 1e-9) & enough, doubts.rival, NOTHING)


def _reasons(rarely: str) -> pl.Expr:
    def percent(name: str) -> pl.Expr:
        return (100 * pl.col(name)).round().cast(pl.Int64)

    explained = pl.any_horizontal(
        "reversed", "never_solved", "rarely_solved", "low_signal", pl.col("other_answer").is_not_null()
    )
    reasons = pl.concat_str(
        pl.when("reversed").then(pl.lit("reversed: stronger models do worse")),
        pl.format('strong models agree on another answer, "{}"', "other_answer"),
        pl.when((pl.col("key_doubt") > 0.5) & ~explained).then(pl.lit("its passes look like luck, not ability")),
        pl.when("never_solved").then(pl.lit("never solved")),
        pl.when("rarely_solved").then(pl.lit(f"{rarely}, even for strong models: check the key")),
        pl.when("always_solved").then(pl.lit("always solved")),
        pl.when("low_signal").then(pl.lit("low signal: it barely follows ability")),
        pl.format("redundant with {}", "redundant_with"),
        pl.when("flaky").then(pl.format("flaky: repeats disagree {}% of the time", percent("flip_rate"))),
        pl.when("often_errored").then(pl.format("often errored: {}% of attempts", percent("error_rate"))),
        separator="; ",
        ignore_nulls=True,
    )
    return pl.when(reasons != "").then(reasons)


def with_contradictions(review: pl.DataFrame, contradicted: pl.DataFrame) -> pl.DataFrame:
    """Where scores contradict the key, that comes first and is the only reason: the others rest on those scores."""
    stale = pl.col("n_contradicting").is_not_null()
    return review.join(contradicted, on="item", how="left").with_columns(
        priority=pl.when(stale).then(1.0).otherwise("priority"),
        reasons=pl.when(stale).then(pl.lit("its scores contradict its current key")).otherwise("reasons"),
        other_answer=pl.when(~stale).then("other_answer"),
    )


def in_review_order(review: pl.DataFrame) -> pl.DataFrame:
    """The review with `flagged` and `review_rank`, given the user's `verdict` column. Settled items come last."""
    verdict, has_reasons = pl.col("verdict").fill_null("unsure"), pl.col("reasons").is_not_null()
    order = [verdict == "unsure", pl.col("priority"), has_reasons, pl.col("item")]
    return (
        review.sort(order, descending=[True, True, True, False])
        .with_row_index("review_rank", 1)
        .with_columns(flagged=verdict.is_in(["fix", "drop"]) | (has_reasons & (verdict != "keep")))
    )
