"""A test that chooses each item from the answers so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap

import numpy as np
from numpy.typing import ArrayLike

from benchmetry.compression.model import Floats, ForModels, GridCurves, Indices, ScoreModel
from benchmetry.compression.prediction import (
    Linearised,
    Prediction,
    ability_weights,
    linearise,
    predict,
    predict_by_size,
)
from benchmetry.compression.selection import MOST_CANDIDATES, best_of, candidates, prices
from benchmetry.compression.uncertainty import Uncertainty
from benchmetry.text import counted

# Looking after every answer gives many chances to be wrong. This bound keeps the total near 5% (as Pocock, 1977).
_DECISIVE_Z = 2.8
# A replay looks at every candidate for every run at every step, so it shortlists harder than one test does.
_REPLAY_CANDIDATES = {"known": 1000, "next": 500}


@dataclass(frozen=True)
class Progress:
    """The full score so far, from 0 to 1, with its 90% interval.

    `stopped` is None while the test goes on, and then `target error`, `decided`, `max items` or `no items left`.
    `verdict` is `better`, `worse` or `cannot tell` when there is a score to compare with.
    """

    n_items: int
    score: float
    lo: float
    hi: float
    stderr: float
    verdict: str | None
    stopped: str | None


class AdaptiveTest:
    """Call `ask` for items and `tell` with each result, until `ask` returns none.

    `responses` holds the known runs x items. The test stops when the full score's standard error is at most
    `target_error`, when the score is clearly above or below `against` (both from 0 to 1), or at `max_items`; the
    first two wait for `min_items`. To limit exposure, each item is drawn at random from the best `choices`, and items
    in `exclude` are never asked. To resume, pass an earlier test's `answers`. `for_models` is as in `select`.
    """

    def __init__(
        self,
        responses: ArrayLike | ScoreModel,
        *,
        target_error: float | None = None,
        against: float | None = None,
        min_items: int = 10,
        max_items: int | None = None,
        costs: ArrayLike | None = None,
        choices: int = 1,
        exclude: Sequence[int] = (),
        seed: int = 0,
        interval_scale: float = 1.0,
        answers: Mapping[int, float | None] | None = None,
        for_models: ForModels = "next",
    ) -> None:
        for name, share in (("target_error", target_error), ("against", against)):
            if share is not None and not 0 <= share <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {share}")
        for name, count in (("min_items", min_items), ("max_items", max_items), ("choices", choices)):
            if count is not None and count < 1:
                raise ValueError(f"{name} must be at least 1, not {count}")
        if not interval_scale > 0:
            raise ValueError(f"interval_scale must be above 0, not {interval_scale}")
        self._model = (responses if isinstance(responses, ScoreModel) else ScoreModel(responses, for_models)).adaptive
        self._target_error, self._against, self._interval_scale = target_error, against, interval_scale
        self._min_items, self._max_items = min_items, max_items or self._model.n_items
        self._choices, self._seed = choices, seed
        self._price = prices(self._model, costs)
        self._price[[self._checked(item) for item in exclude]] = np.inf
        self._pool_size = max(MOST_CANDIDATES, 2 * (max_items or 0))
        self._answers: dict[int, float | None] = {}
        self._progress: Progress | None = None
        for item, score in (answers or {}).items():
            self.tell(item, score)

    @property
    def answers(self) -> dict[int, float | None]:
        """Each item's result, in the order told."""
        return dict(self._answers)

    def tell(self, item: int, score: float | None) -> None:
        """Record any item's score from 0 to 1. None, for an item that failed to run, is not counted or asked again."""
        item = self._checked(item)
        score = None if score is None or np.isnan(score) else float(score)
        if score is not None and not 0 <= score <= 1:
            raise ValueError(f"a score must be from 0 to 1, not {score:g}")
        if item in self._answers:
            raise ValueError(f"item {item} already has a result")
        self._answers[item], self._progress = score, None

    def ask(self, n: int = 1) -> list[int]:
        """The best `n` items to run together, or none once the test has stopped. Asking twice gives the same items."""
        if n < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        if self.progress.stopped:
            return []
        n = min(n, self._max_items - len(self._answers), len(self._open(np.arange(self._model.n_items))))
        while len(pool := self._open(candidates(self._model, self._price, self._pool_size))) < n:
            self._pool_size *= 2
        told, scores = self._told()
        items = np.r_[told, pool]
        panel, responses = self._model.panel(items), np.r_[scores, np.full(len(items) - len(told), np.nan)][None]
        uncertainty = Uncertainty([panel.loadings], [1], len(told) + n)
        uncertainty.restart(0, np.arange(len(told)), scores)
        uncertainty.linearise([_at_posterior(self._model, panel, responses)])
        taken, asked = np.arange(len(items)) < len(told), []
        for step in range(n):
            value = np.where(taken, -np.inf, uncertainty.gains()[0] / self._price[items])
            for _ in range(self._passed_over(step, int((~taken).sum()))):
                value[best_of(value)] = -np.inf
            best = best_of(value[None])
            uncertainty.add(best)
            taken[best] = True
            asked.append(int(items[best[0]]))
        return asked

    @property
    def progress(self) -> Progress:
        if self._progress is None:
            told, scores = self._told()
            found = predict(self._model, self._model.panel(told), scores[None], interval_scale=self._interval_scale)
            self._progress = self._judged(found)
        return self._progress

    def __repr__(self) -> str:
        return f"AdaptiveTest({self.progress})"

    def _judged(self, found: Prediction) -> Progress:
        score, lo, hi, stderr, n = (float(values[0]) for values in vars(found).values())
        enough = n >= min(self._min_items, self._model.n_items)
        verdict = None
        if self._against is not None:
            decided = enough and abs(score - self._against) > _DECISIVE_Z * stderr + 1e-9
            verdict = "cannot tell" if not decided else "better" if score > self._against else "worse"
        reasons = {
            "decided": verdict in ("better", "worse"),
            "target error": enough and self._target_error is not None and stderr <= self._target_error,
            "no items left": not len(self._open(np.arange(self._model.n_items))),
            "max items": len(self._answers) >= self._max_items,
        }
        return Progress(int(n), score, lo, hi, stderr, verdict, next((r for r, met in reasons.items() if met), None))

    def _passed_over(self, step: int, n_open: int) -> int:
        """The draw depends on the item's place in the test alone, so that a resumed test draws the same."""
        generator = np.random.default_rng([self._seed, len(self._answers) + step])
        return int(generator.integers(min(self._choices, n_open)))

    def _told(self) -> tuple[Indices, Floats]:
        items = sorted(self._answers)
        return np.array(items, np.intp), np.array([self._answers[item] for item in items], float)

    def _open(self, items: Indices) -> Indices:
        return items[np.isfinite(self._price[items]) & ~np.isin(items, list(self._answers))]

    def _checked(self, item: int) -> int:
        if not isinstance(item, int | np.integer) or not 0 <= item < self._model.n_items:
            raise ValueError(f"{item!r} is not the index of one of the {counted(self._model.n_items, 'item')}")
        return int(item)


def replay(
    models: Sequence[ScoreModel], scores: Sequence[Floats], sizes: Sequence[int], price: Sequence[Floats]
) -> list[tuple[Prediction, Indices]]:
    """Test runs whose results are known, all at once, in batches that end at `sizes`.

    Each model has its own runs' `scores`, and gives their predictions (runs x sizes) and the items asked in turn.
    """
    models, most = [model.adaptive for model in models], max(_REPLAY_CANDIDATES[models[0].for_models], 2 * sizes[-1])
    pools = [candidates(model, own, most) for model, own in zip(models, price, strict=True)]
    panels = [model.panel(pool) for model, pool in zip(models, pools, strict=True)]
    uncertainty = Uncertainty([panel.loadings for panel in panels], list(map(len, scores)), sizes[-1])
    fits = list(zip(models, panels, starmap(slice, pairwise(accumulate(map(len, scores), initial=0))), strict=True))
    known = np.vstack([own[:, pool] for own, pool in zip(scores, pools, strict=True)])
    cost = np.repeat([own[pool] for own, pool in zip(price, pools, strict=True)], list(map(len, scores)), axis=0)

    runs, taken = np.arange(len(known)), np.zeros(known.shape, bool)
    asked, told = np.empty((len(known), sizes[-1]), np.intp), np.full(known.shape, np.nan)
    taken_by_size = np.empty((len(known), len(sizes), known.shape[1]), bool)
    for place, (start, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
        uncertainty.linearise([_at_posterior(model, panel, told[own]) for model, panel, own in fits])
        for step in range(start, size):
            asked[:, step] = best = best_of(np.where(taken, -np.inf, uncertainty.gains() / cost))
            uncertainty.add(best)
            taken[runs, best] = True
        taken_by_size[:, place], told = taken, np.where(taken, known, np.nan)
        # These runs' plans counted on answers that never came.
        for run in runs[np.isnan(known[runs[:, None], asked[:, start:size]]).any(axis=1)]:
            uncertainty.restart(run, asked[run, :size], known[run, asked[run, :size]])

    found = []
    for (model, panel, own), pool in zip(fits, pools, strict=True):
        directions = uncertainty.directions[own, :, : panel.loadings.shape[1]]
        found.append((predict_by_size(model, panel, known[own], taken_by_size[own], directions), pool[asked[own]]))
    return found


def _at_posterior(model: ScoreModel, panel: GridCurves, responses: Floats) -> Linearised:
    answered = np.isfinite(responses[:, None]).astype(float)
    return linearise(model, panel, ability_weights(model, panel, np.fmax(responses[:, None], 0), answered), answered)
