"""`fit_text`, and its result."""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy
from numpy.typing import ArrayLike
from scipy.special import expit

from benchmetry.errors import TooLittleData
from benchmetry.irt.fitting import fit
from benchmetry.irt.items import located_difficulty
from benchmetry.irt.responses import Responses
from benchmetry.irt.text import prior
from benchmetry.irt.text.features import ItemContent, Vectoriser
from benchmetry.irt.text.ridge import Ridge, cross_predict, fit_ridge
from benchmetry.irt.verdicts import Verdict
from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.ranks import spearman
from benchmetry.text import counted
from benchmetry.threads import one_thread

FEWEST_ITEMS, MOST_ITEMS = 50, 30_000
ENOUGH_MODELS = 20
FOLDS = 5
# Below the first, text says nothing of use. From the second, it explains about half of the ranks' variance.
LEAST_SPEARMAN, TRUSTED_SPEARMAN = 0.1, 0.7
# A flatter predicted slope would put the item's difficulty almost anywhere.
_FLATTEST = 0.2
_COLUMNS = {
    "pass_rate": ("lo", "hi"),
    "discrimination": ("discrimination_lo", "discrimination_hi"),
    "difficulty": ("difficulty_lo", "difficulty_hi"),
}


@dataclass(frozen=True, repr=False, eq=False)
class TextFit:
    """Predicts items from their text. `accuracy` is measured on held-out items, and `verdict` rests on it."""

    accuracy: dict[str, float]
    verdict: Verdict
    _vectoriser: Vectoriser
    _ridge: Ridge
    _ability: Array
    _margins: Array
    _prior: prior.EmpiricalPrior

    def predict(
        self,
        texts: ArrayLike,
        subsets: ArrayLike | None = None,
        *,
        embeddings: ArrayLike | None = None,
        responses: ArrayLike | None = None,
    ) -> pl.DataFrame:
        """A row for each text: `pass_rate` among the fit's models with `lo` and `hi`, and the 2PL's parameters.

        `responses` holds what the fit's models have answered of these items so far. An item that has any gets its
        posterior, with the text as its prior.
        """
        scores = None if responses is None else self._checked(responses)
        content = ItemContent.of(texts, subsets, embeddings, None if scores is None else scores.shape[1])
        predicted = self._ridge.predict(self._vectoriser.transform(content), self._vectoriser.groups(content))
        values = _parameters(predicted, self._ability)
        margin = self._margins * _error_scale(values)
        bounded = np.stack([values, values - margin, values + margin])
        if scores is not None:
            run = ~np.isnan(scores).all(axis=0)
            bounded[:, run] = self._prior.posterior(values[run, 0], scores[:, run])
        bounded[..., 0] = bounded[..., 0].clip(0, 1)
        names = [name for value, ends in _COLUMNS.items() for name in (value, *ends)]
        frame = pl.DataFrame(dict(zip(names, bounded.transpose(2, 0, 1).reshape(len(names), -1), strict=True)))
        return frame.with_columns(intercept=-pl.col("discrimination") * pl.col("difficulty")).fill_nan(None)

    def test_prior(self, responses: ArrayLike) -> prior.PriorTest:
        """Whether text helps items that have only the models that these `responses` have."""
        return self._prior.test(~np.isnan(self._checked(responses)))

    def _checked(self, responses: ArrayLike) -> Array:
        scores = Responses.of(responses).scores()
        if len(scores) != len(self._ability):
            raise ValueError(f"responses must have a row for each of the fit's {counted(len(self._ability), 'model')}")
        return scores

    def __repr__(self) -> str:
        return f"Text fit of {counted(int(self.accuracy['n_items']), 'item')}: {self.verdict}"


def is_calibrated(n_models: Array) -> Array:
    """The items to learn from: those with 20 models, or with half as many as the best-covered items have."""
    usual = np.sort(n_models)[-FEWEST_ITEMS:].min(initial=2 * ENOUGH_MODELS)
    return n_models >= max(usual / 2, 1)


@one_thread()
def fit_text(
    responses: ArrayLike,
    texts: ArrayLike,
    *,
    subsets: ArrayLike | None = None,
    embeddings: ArrayLike | None = None,
    trials: ArrayLike | None = None,
) -> TextFit:
    """Learn items' pass rates and 2PL slopes from their text, by ridge regression (Benedetto and others, 2020).

    `responses` is models x items. A text has the question on its first line, and any options below. The features are
    TF-IDF of words, word pairs and character trigrams, for question and options apart, with a few lengths and any
    `embeddings` (items x numbers). Each subset has a random intercept. A missing response counts in a pass rate as the
    2PL predicts it. A new item's intercept is the one that gives its pass rate at its slope.

    Intervals are cross-conformal (Vovk, 2015): they cover 90% of the errors on held-out items, so they hold for new
    items that are drawn like the bank's. Items with the same question are held out together.
    """
    data = Responses.of(responses, trials)
    scores, content = data.scores(), ItemContent.of(texts, subsets, embeddings, data.n_items)
    usable = is_calibrated((~np.isnan(scores)).sum(axis=0)) & (content.question != "").to_numpy()
    # An order that the texts set keeps the folds, and so the result, independent of the items' order.
    digests = np.array([zlib.crc32(text.encode()) for text in content.question], np.int64)
    ties = np.array([zlib.crc32(text.encode()) for text in content.options], np.int64)
    order = np.lexsort((data.item_credit, ties, digests))
    chosen = order[usable[order]][:MOST_ITEMS]
    if len(chosen) < FEWEST_ITEMS:
        raise TooLittleData(
            f"Learning from text needs {FEWEST_ITEMS} items with text and responses; found {len(chosen)}."
        )
    question = np.unique(digests[chosen], return_inverse=True)[1]
    fold = (question if np.bincount(question).max() <= len(chosen) / FOLDS else np.arange(len(chosen))) % FOLDS

    fitted = fit(responses, trials=trials)
    items, scores, content = fitted.items[chosen], scores[:, chosen], content[chosen]
    chances, answered = items.probability(fitted.ability), data.model_attempts > 0
    pass_rate = np.where(np.isnan(scores), chances, scores)[answered].mean(axis=0, dtype=float)
    truth = np.column_stack([pass_rate, items.discrimination, located_difficulty(items)])
    vectoriser, features = Vectoriser.fit(content)
    groups = vectoriser.groups(content)
    targets = np.column_stack([_towards_ranks(pass_rate), items.discrimination])
    ridge = fit_ridge(features, targets, groups, len(vectoriser.subsets))

    held_out = _parameters(cross_predict(features, targets, groups, fold), fitted.ability)
    errors = np.abs(truth - held_out) / _error_scale(held_out)
    covered = [errors[fold == number, 0] <= _margin(errors[fold != number, 0]) for number in range(FOLDS)]
    by_subset = _subset_means(pass_rate, groups, fold)
    accuracy = {
        "n_items": len(chosen),
        "spearman": spearman(held_out[:, 0], pass_rate),
        "subset_spearman": spearman(by_subset, pass_rate) if content.subsets.n_unique() > 1 else np.nan,
        "slope_spearman": spearman(held_out[:, 1], items.discrimination),
        "rmse": float(np.sqrt(np.mean((held_out[:, 0] - pass_rate) ** 2))),
        "rmse_of_mean": float(pass_rate.std()),
        "coverage": float(np.concatenate(covered).mean()),
    }
    some = slice(prior.MOST_ITEMS)
    like = prior.EmpiricalPrior(held_out[some, 0], scores[:, some], chances[:, some].clip(1e-4, 1 - 1e-4), truth[some])
    margins = np.array([_margin(each) for each in errors.T])
    return TextFit(accuracy, _verdict(accuracy), vectoriser, ridge, fitted.ability, margins, like)


def _towards_ranks(pass_rate: Array) -> Array:
    """Halfway to their ranks, on the same scale. Or the few items that all fail, often wrong keys, rule a fit."""
    ranks = scipy.stats.rankdata(pass_rate.round(9))
    return (pass_rate + pass_rate.mean() + ratio(ranks - ranks.mean(), ranks.std(), 0) * pass_rate.std()) / 2


def _parameters(predicted: Array, ability: Array) -> Array:
    """Items x (pass rate, slope, difficulty), where the curve gives the pass rate over these abilities."""
    pass_rate, slope = predicted[:, 0].clip(0.01, 0.99), np.maximum(predicted[:, 1], _FLATTEST)
    field = np.quantile(ability, (np.arange(50) + 0.5) / 50)
    difficulty, step = np.zeros(len(slope)), 16.0
    for _ in range(20):
        difficulty += step * np.sign(expit(slope * (field[:, None] - difficulty)).mean(axis=0) - pass_rate)
        step /= 2
    return np.column_stack([pass_rate, slope, difficulty])


def _error_scale(values: Array) -> Array:
    """A pass rate near 0 or 1 has less room to be wrong, and a flat curve's midpoint more."""
    rate = values[:, 0].clip(0.1, 0.9)
    return np.column_stack([np.sqrt(rate * (1 - rate)), np.ones(len(rate)), 1 / values[:, 1]])


def _margin(errors: Array) -> float:
    """The conformal 90% bound: the ceil(0.9 (n + 1))th smallest error."""
    known = np.sort(errors[~np.isnan(errors)])
    place = int(np.ceil(0.9 * (len(known) + 1)))
    return float(known[place - 1]) if place <= len(known) else np.nan


def _subset_means(pass_rate: Array, subset: Array, fold: Array) -> Array:
    """Each item's prediction from the other folds' items of its subset."""
    sums, counts = np.zeros((2, subset.max() + 2, FOLDS))
    np.add.at(sums, (subset, fold), pass_rate - pass_rate.mean())
    np.add.at(counts, (subset, fold), 1)
    return ratio(sums.sum(axis=1, keepdims=True) - sums, counts.sum(axis=1, keepdims=True) - counts, 0)[subset, fold]


def _verdict(accuracy: dict[str, float]) -> Verdict:
    rho, n_items = accuracy["spearman"], accuracy["n_items"]
    found = f"On {n_items:,} held-out items, text predicts the pass rate with Spearman {rho:z.2f}"
    found += "." if np.isnan(alone := accuracy["subset_spearman"]) else f" (the subset alone: {alone:z.2f})."
    if not _is_clear(rho, n_items):
        return Verdict("withheld", f"{found} That is not clearly above {LEAST_SPEARMAN}, so it says nothing of use.")
    doubts = {"That sorts a batch of items, but does not judge one.": rho < TRUSTED_SPEARMAN}
    slopes = "Text says little of discrimination, so expect the bank's usual range."
    return Verdict.weighing(found, doubts, "" if _is_clear(accuracy["slope_spearman"], n_items) else slopes)


def _is_clear(rho: float, n_items: float) -> bool:
    return bool(rho - 2 * (1 - rho**2) / np.sqrt(n_items) >= LEAST_SPEARMAN)
