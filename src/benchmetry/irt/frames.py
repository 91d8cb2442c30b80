"""A fit's results in the shape of the IRT tables."""

from typing import Any

import numpy as np
import polars as pl

from benchmetry.irt.fitting import Fit
from benchmetry.irt.items import Items
from benchmetry.irt.selection import Choice
from benchmetry.irt.trust import Trust
from benchmetry.stats.arrays import Array
from benchmetry.stats.intervals import Z_90
from benchmetry.stats.ranks import rank_ranges

INFORMATION_STEP = 0.1


def fit_summary(choice: Choice, fit: Fit, trust: Trust) -> dict[str, Any]:
    recovery = vars(trust.recovery) if trust.recovery else {}
    return {
        "irt_model": fit.model,
        "guessing": None if fit.model != "3pl" else "estimated" if choice.guessing is None else "fixed",
        "choice_reason": choice.reason,
        **{f"log_loss_{name}": loss for name, loss in choice.log_loss.items()},
        "converged": fit.converged,
        "iterations": fit.iterations,
        "warnings": " ".join(fit.warnings) or None,
        "n_near_duplicates": trust.n_near_duplicates,
        "repeat_correlation": fit.repeat_correlation,
        "skewness": trust.skewness,
        "n_modes": trust.n_modes,
        "reliability": fit.reliability,
        **{f"{name}_recovery": figure for name, figure in recovery.items()},
        "ranking_verdict": trust.ranking.level,
        "ranking_reason": trust.ranking.reason,
        "item_verdict": trust.items.level,
        "item_reason": trust.items.reason,
    }


def tally(scores: Array, name: str, axis: int) -> dict[str, pl.Series]:
    count = (seen := ~np.isnan(scores)).sum(axis)
    return {name: pl.Series(count), "accuracy": pl.Series(100 * (scores.sum(axis, where=seen) / count))}


def ability_frame(ability: Array, error: Array, ranks: Array) -> pl.DataFrame:
    columns = {"ability": ability, "ability_se": error}
    columns |= {"ability_lo": ability - Z_90 * error, "ability_hi": ability + Z_90 * error}
    return pl.DataFrame(columns | dict(zip(("rank", "rank_lo", "rank_hi"), ranks, strict=True)))


def fitted_abilities(fit: Fit, trust: Trust) -> pl.DataFrame:
    frame = ability_frame(fit.ability, fit.ability_se, rank_ranges(fit.ability, fit.ability_se))
    group = pl.Series(trust.groups)
    return frame.with_columns(duplicate_group=pl.when(group.is_duplicated()).then(group).rank("dense"))


def information_frame(items: Items) -> pl.DataFrame:
    low, high = items.ability_range
    steps = np.arange(np.floor(min(low - 1, -4) / INFORMATION_STEP), np.ceil(max(high + 1, 4) / INFORMATION_STEP) + 1)
    ability = (steps * INFORMATION_STEP).round(6)
    information = items.test_information(ability)
    return pl.DataFrame(
        {
            "ability": ability,
            "expected_score": np.minimum(100 * items.probability(ability).mean(axis=1), 100),
            "information": information,
            "standard_error": np.where(information > 1e-12, information, np.nan) ** -0.5,
            "calibrated": (low <= ability) & (ability <= high),
        }
    )
