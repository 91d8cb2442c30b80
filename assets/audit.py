"""Audit each benchmark's items, runs and groups of models."""

from functools import partial
from operator import call

import polars as pl

from benchmetry.audit.attributes import compare_groups, model_attributes
from benchmetry.audit.card import measure
from benchmetry.audit.fitted_bank import FittedBank
from benchmetry.audit.review import in_review_order, with_contradictions
from benchmetry.audit.runs import audit_runs, with_placed_runs, with_unflagged
from benchmetry.bank import Bank
from benchmetry.catalog.answer_keys import contradicted_keys
from benchmetry.runner.stage import FITTED_TABLES, Inputs, Outputs, stage
from benchmetry.settings.audit import AuditSettings
from benchmetry.tables.audit import (
    GROUP_AUDIT,
    GROUP_ITEMS,
    ITEM_AUDIT,
    ITEM_LABELS,
    RESPONSE_CARDS,
    RUN_AUDIT,
    RUN_NEIGHBOURS,
    SUBSET_AUDIT,
    SURPRISING_RESPONSES,
)
from benchmetry.tables.catalog import BENCHMARKS, MODELS, RESPONSES, RUNS
from benchmetry.tables.comparison import PAIRWISE_DECISIONS
from benchmetry.tables.fitted import FITTED_ABILITIES, FITTED_ITEMS, FITTED_RESPONSES, FITTED_RUNS
from benchmetry.tables.irt import ABILITIES, IRT_FITS, ITEM_PARAMETERS
from benchmetry.text import counted

FITTED_BANK = (*FITTED_TABLES, FITTED_ABILITIES, ITEM_PARAMETERS)
WHOLE_BANK = (*FITTED_BANK, RESPONSES, RUNS, ABILITIES)


def fitted_bank(inputs: Inputs) -> FittedBank:
    return FittedBank.of(inputs.bank, inputs[FITTED_ABILITIES], inputs[ITEM_PARAMETERS])


def whole_bank(inputs: Inputs) -> FittedBank:
    """The fitted and the placed runs, on the items that have curves."""
    if not inputs[ABILITIES]["placed"].count():
        return fitted_bank(inputs)
    items = inputs[FITTED_ITEMS].join(inputs[ITEM_PARAMETERS], on="item", how="semi")
    bank = Bank.of(inputs.scan(RESPONSES), inputs[RUNS], items)
    return FittedBank.of(bank, inputs[ABILITIES], inputs[ITEM_PARAMETERS])


def _contradicted_keys(inputs: Inputs) -> pl.DataFrame:
    found = contradicted_keys(inputs.scan(FITTED_RESPONSES), inputs[FITTED_ITEMS])
    if found.height:
        inputs.note(
            f"The scores of {counted(int(found['n_contradicting'].sum()), 'response')} contradict the current key, on "
            f"{counted(found.height, 'item')} such as {found['item'][0]!r}. If the keys are right, "
            "`benchmetry revise --current-keys` scores them again."
        )
    return found


@stage(
    group="audit",
    inputs=[*WHOLE_BANK, IRT_FITS, BENCHMARKS, ITEM_LABELS, PAIRWISE_DECISIONS],
    outputs=[ITEM_AUDIT, RUN_AUDIT, SURPRISING_RESPONSES, RUN_NEIGHBOURS, SUBSET_AUDIT, RESPONSE_CARDS],
    settings=AuditSettings,
    each_benchmark_of=RUNS,
)
def audit_responses(inputs: Inputs) -> Outputs:
    """Order the items for review, look for odd and related runs, and measure what the ranking depends on."""
    fitted, settings, fit = fitted_bank(inputs), inputs.settings, next(inputs[IRT_FITS].iter_rows(named=True), {})
    chance = next(iter(inputs[BENCHMARKS]["chance"] / 100), None)
    items, options = inputs[FITTED_ITEMS], (settings.fdr, settings.surprises, settings.neighbours)
    attempted = items.filter(pl.col("n_runs").ne_missing(0))["item"]
    review, of_runs = inputs.map(
        call, [partial(fitted.review, attempted, settings.fdr, chance), partial(audit_runs, fitted, *options)]
    )
    if items["key"].count():
        review = with_contradictions(review, _contradicted_keys(inputs))
    review = in_review_order(review.join(inputs[ITEM_LABELS].drop("benchmark"), on="item", how="left"))
    flagged = review.filter("flagged")["item"]
    measures, subsets = measure(fitted, review, fitted.marks(flagged), chance, inputs[PAIRWISE_DECISIONS])
    trust = {"ranking_trust": fit.get("ranking_verdict"), "item_trust": fit.get("item_verdict")}
    of_runs = with_unflagged(of_runs, fitted, flagged)
    if inputs[ABILITIES]["placed"].count():
        whole = whole_bank(inputs)
        of_runs = with_placed_runs(of_runs, with_unflagged(audit_runs(whole, *options), whole, flagged))
    runs, residuals, neighbours = of_runs
    return {
        ITEM_AUDIT: review.with_columns(item_trust=pl.lit(trust["item_trust"], pl.String)),
        RUN_AUDIT: runs,
        SURPRISING_RESPONSES: residuals,
        RUN_NEIGHBOURS: neighbours,
        SUBSET_AUDIT: subsets,
        RESPONSE_CARDS: pl.DataFrame([measures | trust | {"reliability": fit.get("reliability")}]),
    }


@stage(
    group="audit",
    inputs=[*FITTED_BANK, MODELS],
    outputs=[GROUP_AUDIT, GROUP_ITEMS],
    settings=AuditSettings,
    each_benchmark_of=FITTED_RUNS,
)
def audit_groups(inputs: Inputs) -> Outputs:
    """Find the items that one group of models does better on at matched ability, for every model attribute."""
    wanted = inputs.settings.group_attributes
    if not (wanted or model_attributes(inputs[MODELS])) or inputs[FITTED_ABILITIES].is_empty():
        return {}
    groups, items = compare_groups(fitted_bank(inputs), inputs[MODELS], wanted, inputs.settings.fdr)
    return {GROUP_AUDIT: groups, GROUP_ITEMS: items}
