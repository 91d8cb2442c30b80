"""Paired decisions between runs, and ratings from votes."""

from math import comb

import numpy as np
import polars as pl

from benchmetry.bank import Bank
from benchmetry.comparison import bradley_terry, compare_all
from benchmetry.comparison.paired import pairs_to_compare, turned
from benchmetry.comparison.run_settings import settings_differ
from benchmetry.errors import TooLittleData
from benchmetry.runner.stage import BANK_TABLES, FITTED_TABLES, Inputs, Outputs, stage
from benchmetry.settings.comparison import ComparisonSettings
from benchmetry.stats.arrays import Array
from benchmetry.tables.catalog import ITEMS, RESPONSES, RUNS, VOTES
from benchmetry.tables.comparison import PAIRWISE_DECISIONS
from benchmetry.tables.preferences import PROMPT_DISCRIMINATION, RATINGS, VOTE_SUMMARY
from benchmetry.text import counted


@stage(
    group="comparison",
    inputs=[*BANK_TABLES, *FITTED_TABLES],
    outputs=[PAIRWISE_DECISIONS],
    settings=ComparisonSettings,
    each_benchmark_of=RUNS,
)
def compare_runs(inputs: Inputs) -> Outputs:
    """Decide for each pair of runs whether one really beats the other, correcting for the number of pairs.

    Pairs with a placed run are a family of tests of their own, so they change no verdict between fitted runs.
    """
    if inputs.bank.runs.height < 2:
        raise TooLittleData("a comparison needs the responses of two runs")
    found = _decisions(inputs, inputs.bank, np.ones(inputs.bank.runs.height, bool))
    if inputs[RUNS].filter("in_fit")["placed"].count():
        whole = Bank.of(inputs.scan(RESPONSES), inputs[RUNS], inputs[ITEMS])
        found = pl.concat([found, _decisions(inputs, whole, whole.runs["placed"].is_not_null().to_numpy())])
    if found.is_empty():
        raise TooLittleData("no two runs were scored on the same item")
    return {PAIRWISE_DECISIONS: found}


def _decisions(inputs: Inputs, bank: Bank, wanted: Array) -> pl.DataFrame:
    """Of the pairs that have a `wanted` run in them."""
    settings = inputs.settings
    pairs = pairs_to_compare(bank.scores, settings.max_pairs)
    pairs, possible = pairs[wanted[pairs].any(axis=1)], comb(len(wanted), 2) - comb(int(np.sum(~wanted)), 2)
    if len(pairs) < possible:
        inputs.note(
            f"of {possible:,} pairs of runs, {len(pairs):,} are listed: each run with the leader and its nearest "
            "neighbours. The correction counts all of them, and `benchmetry compare` takes any pair"
        )
    found = compare_all(
        bank.scores,
        pairs=pairs,
        clusters=bank.items["subset"].to_numpy(),
        alpha=settings.alpha,
        correction=settings.correction_for(bank.runs.height),
        n_tests=possible if len(pairs) < possible else 0,
        min_clusters=settings.min_clusters,
        fan_out=inputs.map,
    )
    if found.is_empty():
        return PAIRWISE_DECISIONS.empty()
    found, names = turned(found, pl.col("difference") < 0), bank.runs["run"]
    named = found.with_columns(settings_differ(bank.runs, found), run_a=names[found["a"]], run_b=names[found["b"]])
    return PAIRWISE_DECISIONS.conform(named.drop("a", "b").with_columns(benchmark=pl.lit(inputs.benchmark)))


@stage(
    group="comparison",
    inputs=[VOTES],
    outputs=[RATINGS, PROMPT_DISCRIMINATION, VOTE_SUMMARY],
    settings=ComparisonSettings,
    each_benchmark_of=VOTES,
)
def rate_votes(inputs: Inputs) -> Outputs:
    """Fit Bradley-Terry ratings to pairwise votes, with intervals, rank ranges and each prompt's discrimination."""
    found = bradley_terry(inputs[VOTES], ties=inputs.settings.ties)
    if doubtful := found.ratings.filter(pl.col("caveat").is_not_null()).height:
        inputs.note(f"the votes do not settle the rating of {counted(doubtful, 'model')}; see `ratings.caveat`")
    return {RATINGS: found.ratings, PROMPT_DISCRIMINATION: found.prompts, VOTE_SUMMARY: found.summary}
