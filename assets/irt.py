"""Item response theory on each benchmark's responses, and links between the benchmarks' scales."""

from typing import Any

import numpy as np
import polars as pl

from benchmetry import irt
from benchmetry.bank import Bank
from benchmetry.catalog.fitted import reference_banks
from benchmetry.irt.frames import fit_summary, fitted_abilities, information_frame, tally
from benchmetry.irt.mcmc import check_errors
from benchmetry.irt.overlap import scale_links
from benchmetry.irt.placement import placed_abilities
from benchmetry.irt.selection import choose_and_fit
from benchmetry.irt.trust import FEWEST_MODELS
from benchmetry.runner.stage import FITTED_TABLES, Inputs, Outputs, stage
from benchmetry.settings.irt import IrtSettings
from benchmetry.tables.catalog import BENCHMARKS, RESPONSES, RUNS
from benchmetry.tables.fitted import FITTED_ABILITIES, FITTED_RUNS
from benchmetry.tables.irt import ABILITIES, IRT_FITS, ITEM_PARAMETERS, SCALE_LINKS, TEST_INFORMATION
from benchmetry.text import counted

FEWEST_ITEMS = 3
_OF_RUN = ("run", "model", "harness", "reference", "placed")


@stage(
    group="irt",
    inputs=[*FITTED_TABLES, BENCHMARKS],
    outputs=[FITTED_ABILITIES, ITEM_PARAMETERS, IRT_FITS, TEST_INFORMATION],
    settings=IrtSettings,
    each_benchmark_of=FITTED_RUNS,
)
def fit_items(inputs: Inputs) -> Outputs:
    """Choose and fit each benchmark's item curves, and check by simulation how far the result can be trusted."""
    bank, settings = inputs.bank, inputs.settings
    scored = ~np.isnan(bank.scores)
    rows, columns = scored.sum(axis=1) > 0, scored.sum(axis=0) > 0
    summary: dict[str, Any] = {"n_models": int(rows.sum()), "n_items": int(columns.sum())}
    if rows.sum() < FEWEST_MODELS or columns.sum() < FEWEST_ITEMS:
        found = f"{counted(summary['n_models'], 'run')} on {counted(summary['n_items'], 'item')}"
        reason = f"An IRT fit needs scored responses of {FEWEST_MODELS} runs on {FEWEST_ITEMS} items; found {found}."
        inputs.note(reason)
        summary |= dict.fromkeys(("ranking_verdict", "item_verdict"), "withheld")
        return {IRT_FITS: pl.DataFrame([summary | dict.fromkeys(("ranking_reason", "item_reason"), reason)])}

    cells: Any = ... if rows.all() and columns.all() else np.ix_(rows, columns)
    scores, trials = bank.scores[cells], None if bank.trials is None else bank.trials[cells]
    percent = next(iter(inputs[BENCHMARKS]["chance"]), None)
    choice, fit = choose_and_fit(
        scores,
        trials,
        settings.models.get(inputs.benchmark, settings.model),
        chance=percent / 100 if percent and percent < 100 else None,
        fix_guessing=settings.guessing == "chance",
        normal_ability=settings.normal_ability,
        embedding=settings.compare_embedding,
    )
    trust = irt.assess(fit, scores, trials=trials)
    if not fit.converged:
        inputs.note("The IRT fit did not converge; see `irt_fits`.")
    summary |= fit_summary(choice, fit, trust)
    if settings.mcmc_check:
        samples, ratios = check_errors(scores, choice.model, trials=trials, guessing=choice.guessing)
        summary |= {"mcmc_r_hat": samples.worst_r_hat, "mcmc_effective_draws": samples.least_effective_draws}
        summary |= {"ability_se_ratio": ratios["ability"], "slope_se_ratio": ratios["discrimination"]}

    runs = bank.runs.filter(pl.Series(rows)).select(_OF_RUN)
    items = bank.items.filter(pl.Series(columns)).select("item").hstack(fit.items.to_frame())
    return {
        FITTED_ABILITIES: runs.hstack(fitted_abilities(fit, trust)).with_columns(**tally(scores, "n_items", axis=1)),
        ITEM_PARAMETERS: items.with_columns(**tally(scores, "n_models", axis=0)),
        IRT_FITS: pl.DataFrame([summary]),
        TEST_INFORMATION: information_frame(fit.items),
    }


@stage(
    group="irt",
    inputs=[RESPONSES, RUNS, FITTED_ABILITIES, ITEM_PARAMETERS],
    outputs=[ABILITIES],
    each_benchmark_of=RUNS,
)
def place_runs(inputs: Inputs) -> Outputs:
    """Score own and erratic runs on the bank's fitted items, and publish them beside the fitted runs."""
    fitted, runs = inputs[FITTED_ABILITIES], inputs[RUNS].filter("in_fit", pl.col("placed").is_not_null())
    if fitted.is_empty() or runs.is_empty():
        return {ABILITIES: fitted}
    bank = Bank.of(inputs.scan(RESPONSES), runs, inputs[ITEM_PARAMETERS])
    n_items = np.isfinite(bank.scores).sum(axis=1)
    if (strays := bank.runs.filter(n_items < bank.runs["n_scored"].to_numpy())).height:
        inputs.note(
            f"{counted(strays.height, 'run')}, such as {strays['run'][0]}, answered items that no fitted run did. "
            "Those count towards no ability or audit. Check the items' ids, or add the source to `reference` under "
            "[catalog]."
        )
    if not (rows := n_items > 0).any():
        return {ABILITIES: fitted}
    scores, trials = bank.scores[rows], None if bank.trials is None else bank.trials[rows]
    known = (fitted[name].to_numpy() for name in ("ability", "ability_se"))
    placed = placed_abilities(scores, trials, irt.Items.from_frame(bank.items), *known)
    placed = bank.runs.filter(rows).select("benchmark", *_OF_RUN).hstack(placed)
    return {ABILITIES: pl.concat([fitted, ABILITIES.conform(placed.with_columns(**tally(scores, "n_items", axis=1)))])}


@stage(group="irt", inputs=[ABILITIES, ITEM_PARAMETERS], outputs=[SCALE_LINKS])
def link_scales(inputs: Inputs) -> Outputs:
    """Put benchmarks that share items or models on one another's ability scales."""
    abilities = inputs[ABILITIES]
    if abilities["benchmark"].n_unique() < 2:
        return {SCALE_LINKS: pl.DataFrame()}
    links = scale_links(abilities, inputs[ITEM_PARAMETERS], reference_banks(abilities))
    if links.is_empty():
        inputs.note("No two benchmarks share enough items or models to be put on one scale.")
    return {SCALE_LINKS: links}
