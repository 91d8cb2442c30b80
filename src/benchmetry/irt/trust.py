"""How far a fit's ranking, and its claims about single items, can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.irt import weighting
from benchmetry.irt.concerns import DISCONNECTED
from benchmetry.irt.duplicates import near_duplicates
from benchmetry.irt.embedding import NO_ERRORS, Embedding
from benchmetry.irt.fitting import Fit
from benchmetry.irt.recovery import recover
from benchmetry.irt.responses import Responses
from benchmetry.irt.verdicts import Verdict
from benchmetry.stats.arrays import Array
from benchmetry.text import counted

# Recovery figures that earn each verdict. benchmarks/recovery.py derives them from what is right in simulated banks.
RANK_TRUSTED, RANK_USABLE = 0.94, 0.82
DIFFICULTY_TRUSTED, DIFFICULTY_USABLE = 0.93, 0.58
SLOPE_TRUSTED = 0.65
FEWEST_MODELS = 5
MODELS_FOR_RANKING, MODELS_FOR_ITEMS = 10, 100


@dataclass(frozen=True)
class Recovery:
    """Spearman correlations between simulated truth and a refit. `slope` is None under the 1PL."""

    rank: float
    difficulty: float
    slope: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Trust:
    """`groups` labels the near-duplicates. `recovery` is None when there are too few models to check."""

    n_models: int
    n_near_duplicates: int
    groups: Array
    skewness: float
    n_modes: int
    recovery: Recovery | None
    ranking: Verdict
    items: Verdict

    def __repr__(self) -> str:
        field = f"{counted(self.n_models, 'model')} ({counted(self.n_near_duplicates, 'near-duplicate')})"
        shape = f"skewness {self.skewness:.2f}, {counted(self.n_modes, 'mode')}"
        return f"{field}, {shape}\nRanking: {self.ranking}\nItem claims: {self.items}"


def assess(fit: Fit | Embedding, responses: ArrayLike, *, trials: ArrayLike | None = None, seed: int = 0) -> Trust:
    """Describe the field of models, run the recovery check, and give a verdict on the ranking and on the items.

    Each group of near-duplicates counts once. The check assumes the fitted model, so it shows what the amount of data
    allows, and not whether the benchmark has one dimension. An embedding is refitted without text, and never trusted.
    """
    data = Responses.of(responses, trials)
    if data.credit.shape != (len(fit.ability), len(fit.items)):
        fitted = (len(fit.ability), len(fit.items))
        raise ValueError(f"responses has shape {data.credit.shape}, but the fit is of shape {fitted}")
    chances = fit.predict()
    groups = near_duplicates(data.scores(), expected=chances)
    answered = np.flatnonzero(data.model_attempts)
    distinct = answered[np.unique(groups[answered], return_index=True)[1]]
    centred = fit.ability[answered] - fit.ability[answered].mean()
    skewness = float(np.mean(centred**3) / max(centred.std(), 1e-3) ** 3)
    n_modes = count_modes(fit.ability[distinct])

    recovery, ranking, items = None, too_few(len(distinct)), too_few(len(distinct))
    n_answers = (data.weights() > 0)[distinct].sum(axis=0)
    if len(distinct) >= FEWEST_MODELS and np.count_nonzero(n_answers) >= 2:
        weighted = data if weighting.is_binary(data) else weighting.effective(data, chances)[0]
        random, asked = np.random.default_rng(seed), np.flatnonzero(n_answers)
        rank, difficulty, slope = recover(fit, weighted.weights(), distinct, asked, random)
        recovery = Recovery(rank, difficulty, None if isinstance(fit, Fit) and fit.model == "1pl" else slope)
        per_item = int(np.median(n_answers[data.item_attempts > 0]))
        ranking = _ranking_verdict(fit, recovery, len(distinct), n_modes)
        items = _item_verdict(fit, recovery, per_item, skewness)
    return Trust(len(answered), len(answered) - len(distinct), groups, skewness, n_modes, recovery, ranking, items)


def too_few(n_models: int) -> Verdict:
    return Verdict("withheld", f"Only {counted(n_models, 'distinct model')}; a verdict needs {FEWEST_MODELS}.")


def count_modes(ability: Array) -> int:
    """Peaks of a kernel density that a valley separates: a deep one, with clearly fewer models in it than on them."""
    if len(ability) < 2 * FEWEST_MODELS or not ability.std():
        return 1
    values = (ability - ability.mean()) / ability.std()
    bandwidth = max(0.8 * len(values) ** -0.2, 0.2)
    points = np.linspace(values.min() - 1, values.max() + 1, 200)
    # Smoothed counts, scaled so that each one's variance is about its mean.
    counts = np.sqrt(2) * np.exp(-(((points[:, None] - values) / bandwidth) ** 2) / 2).sum(axis=1)
    # Filled with water, the density's valleys are the pools, and each pool's level is its lower peak.
    level = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    depth = level - counts
    valley = (level > 0.1 * counts.max()) & (depth > 0.3 * level) & (depth > 1.8 * np.sqrt(level + counts))
    return 1 + int(np.sum(valley[1:] & ~valley[:-1]))


def _ranking_verdict(fit: Fit | Embedding, recovery: Recovery, n_models: int, n_modes: int) -> Verdict:
    if DISCONNECTED in fit.warnings:
        return Verdict("withheld", DISCONNECTED)
    found = f"Simulated ranks come back with Spearman {recovery.rank:.3f}."
    if recovery.rank < RANK_USABLE:
        return Verdict("withheld", f"{found} Below {RANK_USABLE}, the items cannot order these models.")
    doubts = {
        f"Below {RANK_TRUSTED}, many neighbours change places: read the rank ranges.": recovery.rank < RANK_TRUSTED,
        f"With {counted(n_models, 'distinct model')}, that figure is itself rough.": n_models < MODELS_FOR_RANKING,
        "The fit did not converge.": not fit.converged,
        NO_ERRORS: NO_ERRORS in fit.warnings,
    }
    remark = f"The models form {n_modes} clusters, and order within one is less sure." if n_modes > 1 else ""
    return Verdict.weighing(found, doubts, remark)


def _item_verdict(fit: Fit | Embedding, recovery: Recovery, per_item: int, skewness: float) -> Verdict:
    slopes = "" if recovery.slope is None else f" and slopes with {recovery.slope:.2f}"
    found = f"Simulated difficulties come back with Spearman {recovery.difficulty:.2f}{slopes}."
    if recovery.difficulty < DIFFICULTY_USABLE:
        return Verdict("withheld", f"{found} Below {DIFFICULTY_USABLE}, even the order of difficulty is unsure.")
    few = f"A typical item has {counted(per_item, 'distinct model')}; claims about one need about {MODELS_FOR_ITEMS}."
    doubts = {
        few: per_item < MODELS_FOR_ITEMS,
        f"Trusting the difficulties needs {DIFFICULTY_TRUSTED}.": recovery.difficulty < DIFFICULTY_TRUSTED,
        f"Trusting the slopes needs {SLOPE_TRUSTED}.": recovery.slope is not None and recovery.slope < SLOPE_TRUSTED,
        DISCONNECTED: DISCONNECTED in fit.warnings,
        "The fit did not converge.": not fit.converged,
        NO_ERRORS: NO_ERRORS in fit.warnings,
    }
    thin = "hardest" if skewness > 0 else "easiest"
    remark = (
        f"Abilities are skewed ({skewness:.1f}), so few models inform the {thin} items." if abs(skewness) > 1 else ""
    )
    return Verdict.weighing(found, doubts, remark)
