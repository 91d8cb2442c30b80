"""The choice between the 1PL, 2PL and 3PL, by log loss on held-out responses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.errors import TooLittleData
from benchmetry.irt.embedding import Embedding, embed
from benchmetry.irt.fitting import MODELS, Estimate, Fit, fit, rough_fits
from benchmetry.irt.responses import Responses
from benchmetry.irt.weighting import is_binary
from benchmetry.stats.arrays import Array

Estimator = Callable[[list[Responses]], Iterable[Estimate | Embedding]]
FOLDS = 5
# The choice takes many fits, so a large bank is sampled, and folds stop once this many responses are held out.
ENOUGH_HELD_OUT = 50_000
MOST_CELLS = 200_000
MOST_MODELS = 1000
# A rival replaces the 2PL when it is this many standard errors better, and by this share of the loss.
CLEAR_Z, CLEAR_SHARE = 2.5, 0.001
TITLES = {"1pl": "1PL", "2pl": "2PL", "3pl_fixed": "3PL with guessing at chance", "3pl": "3PL with estimated guessing"}


@dataclass(frozen=True)
class Choice:
    """`model` and `guessing` are the arguments for `fit`. `log_loss` is per held-out response, by candidate."""

    model: str
    guessing: float | None
    log_loss: dict[str, float]
    reason: str


def choose_model(
    responses: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    chance: float | None = None,
    seed: int = 0,
    embedding: bool = False,
) -> Choice:
    """Hide a fifth of the responses at a time, fit each candidate to the rest, and score its predictions.

    The 2PL stays unless a rival wins by 0.1% and by 2.5 standard errors, the larger of those clustered by model
    and by item. `chance`, from 0 to 1, adds the 3PL with that fixed floor. A large bank is judged on a random part.
    With `embedding`, `fit_embedding` is scored on the same responses. It has no standard errors, so it is never chosen.
    """
    if chance is not None and not 0 <= chance < 1:
        raise ValueError(f"chance must be at least 0 and below 1, not {chance}")
    random = np.random.default_rng(seed)
    data = Responses.of(responses, trials).sampled(random, MOST_MODELS, MOST_CELLS)
    if not is_binary(data):
        # One cell is one observation here: repeats are correlated, and are hidden together.
        data = data.reweighted(1 / np.maximum(data.weights(), 1))
    candidates: dict[str, tuple[str, float | None]] = {name: (name, None) for name in MODELS}
    if chance:
        candidates["3pl_fixed"] = ("3pl", chance)
    estimators: dict[str, Estimator] = {
        name: partial(rough_fits, model=model, guessing=floor) for name, (model, floor) in candidates.items()
    }
    losses, held_out = _held_out_losses(
        data, estimators | ({"embedding": partial(map, embed)} if embedding else {}), random
    )
    log_loss = {name: float(loss.sum() / held_out.sum()) for name, loss in losses.items()}
    clear = [name for name in candidates if _clearly_better(losses["2pl"], losses[name], held_out)]
    if not clear:
        best = min(candidates, key=log_loss.__getitem__)
        close = f"The {TITLES[best]} predicts held-out responses a little better, but not clearly."
        return Choice("2pl", None, log_loss, "The 2PL predicts held-out responses best." if best == "2pl" else close)
    best = min(clear, key=log_loss.__getitem__)
    if best == "3pl" and "3pl_fixed" in clear and not _clearly_better(losses["3pl_fixed"], losses[best], held_out):
        best = "3pl_fixed"
    figures = f"log loss {log_loss[best]:.4f} against {log_loss['2pl']:.4f}"
    reason = f"The {TITLES[best]} clearly predicts held-out responses better than the 2PL ({figures})."
    return Choice(*candidates[best], log_loss, reason)


def choose_and_fit(
    scores: Array,
    trials: Array | None,
    asked: str,
    *,
    chance: float | None,
    fix_guessing: bool,
    normal_ability: bool,
    embedding: bool,
) -> tuple[Choice, Fit]:
    """Fit the curve that is `asked` for, or with `auto` the chosen one. The held-out comparison is made either way."""
    try:
        choice = choose_model(scores, trials=trials, chance=chance, embedding=embedding)
    except TooLittleData as reason:
        choice = Choice("2pl", None, {}, f"The 2PL is the default. {reason}")
    if asked != "auto":
        guessing = chance if asked == "3pl" and fix_guessing else None
        choice = Choice(asked, guessing, choice.log_loss, f"The settings ask for the {asked.upper()}.")
    fitted = fit(scores, choice.model, guessing=choice.guessing, trials=trials, normal_ability=normal_ability)
    if fitted.converged or choice.model == "2pl" or asked != "auto":
        return choice, fitted
    why = f"The {choice.model.upper()} predicts held-out responses better than the 2PL, but did not converge."
    return Choice("2pl", None, choice.log_loss, why), fit(scores, "2pl", trials=trials, normal_ability=normal_ability)


def _held_out_losses(
    data: Responses, estimators: dict[str, Estimator], random: np.random.Generator
) -> tuple[dict[str, Array], Array]:
    """Each candidate's loss in every hidden cell, and which cells those are."""
    observed = data.weights() > 0
    if observed.sum() < 4 * FOLDS:
        raise TooLittleData(f"Choosing a model needs at least {4 * FOLDS} responses; found {observed.sum()}.")
    fold = np.full(observed.shape, FOLDS)
    fold[observed] = random.permutation(observed.sum()) % FOLDS
    n_folds = min(FOLDS, int(np.ceil(ENOUGH_HELD_OUT * FOLDS / observed.sum())))
    scores = data.scores()
    losses = {name: np.zeros(observed.shape) for name in estimators}
    folds = [fold == number for number in range(n_folds)]
    rests = [data.reweighted(~hidden) for hidden in folds]
    for name, estimator in estimators.items():
        for hidden, fitted in zip(folds, estimator(rests), strict=True):
            chance = fitted.predict()[hidden].clip(1e-6, 1 - 1e-6)
            losses[name][hidden] = -scores[hidden] * np.log(chance) - (1 - scores[hidden]) * np.log1p(-chance)
    return losses, fold < n_folds


def _clearly_better(standing: Array, rival: Array, held_out: Array) -> bool:
    gain = standing - rival
    centred = gain - held_out * gain.sum() / held_out.sum()
    error = max(np.linalg.norm(centred.sum(axis=axis)) for axis in (0, 1))
    return bool(gain.sum() > max(CLEAR_Z * error, CLEAR_SHARE * standing.sum()))
