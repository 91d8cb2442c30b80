"""The probability that an item's key or grader is wrong."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy
from scipy import sparse
from scipy.special import expit, gammaln, logit

from benchmetry.audit.evidence import NOTHING, Evidence
from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.labels import group_sums

PRIOR = 0.05
"""The share of keys that are taken to be wrong before any response is seen."""
# A subset's rate of wrong keys is shrunk to the bank's, as if it had this many more ordinary items.
_SUBSET_PRIOR_ITEMS = 20
# Runs share training data and scaffolds, so a crowd of thousands is not thousands of independent raters.
_MOST_RATERS = 100
# Runs this close in ability have nearly the same chance on every item, so they are summed.
_BAND_WIDTH = 0.04
# The grid that an item's curve is integrated over: multiples of the typical slope, and logits of the pass rate.
_SLOPES = np.array([0, 0.4, 0.8, 1.3, 2.2])
_EASINESS = np.linspace(-7, 7, 29)
# No response is taken as impossible, or a single slip would decide an item.
_SLIP = 0.002
# What share of right answers, and of mistakes, a faulty grader accepts: nothing, too little, or the wrong thing.
_FAULTS = ((0, 0), (0.1, 0), (0.3, 0), (0, 0.3), (0, 1))
# The true answer is looked for among this many of the commonest wrong ones.
_RIVALS = 3
# Free-text answers are unlimited in number, and are modelled as ten options.
_MOST_CHOICES = 10
# A log ratio that changes no sum, and keeps clear of subnormal numbers, on which arithmetic is very slow.
_NEGLIGIBLE = -200
# Steps of EM for the distribution of the curves, and the items at its start that keep a small bank from collapsing it.
_EM_STEPS, _PSEUDO_ITEMS = 25, 5


@dataclass(frozen=True)
class KeyDoubts:
    """Per item: the probability, the likeliest other answer (or None), and which runs gave that answer."""

    doubt: Array
    rival: Array
    chose_rival: Array


def doubt_keys(evidence: Evidence, answers: Array | None, subsets: Array | None = None) -> KeyDoubts:
    """P(the key is wrong | responses), in the manner of Dawid and Skene (1979) with item difficulty.

    A run gives the true answer with probability P = logistic(a ability + d). The item's (a, d) is integrated over a
    distribution that is learned from the whole bank. If the key is right, a run passes with probability P. If it is
    wrong, a run passes with probability r P + s (1 - P), averaged over a few kinds of fault (r, s).

    With `answers`, each of the commonest other answers is tried as the truth, and the remaining answers follow a
    Dirichlet-multinomial whose concentration is learned too, since models tend to make the same mistake. With
    `subsets` (codes, -1 for none), each subset has its own rate of wrong keys. No labels are used.
    """
    weight = evidence.weight * min(1, _MOST_RATERS / evidence.weight.sum())
    bands = _bands(evidence.fit[0])
    chance = _curves(bands @ evidence.fit[0] / bands.sum(axis=1), evidence.typical_slope)
    passed = (bands * weight) @ evidence.credit
    failed = (bands * weight) @ evidence.seen - passed
    sound = _log_likelihood(passed, failed, chance)
    accepted = [np.clip(right * chance + mistaken * (1 - chance), _SLIP, 1 - _SLIP) for right, mistaken in _FAULTS]
    by_fault = np.array([_log_likelihood(passed, failed, each) for each in accepted])
    peak = by_fault.max(axis=0)
    by_fault -= peak
    wrong = peak + np.log(np.exp(by_fault.clip(_NEGLIGIBLE, out=by_fault), out=by_fault).mean(axis=0))
    if answers is None:
        doubt, _ = _posterior(sound, wrong, subsets)
        return KeyDoubts(doubt, np.full(len(doubt), None), np.zeros(evidence.scores.shape, bool))

    votes = _Votes.of(evidence, answers, weight)
    told = votes.are_known
    by_key, by_rival = votes.log_likelihoods(chance, bands)
    sound[told], wrong[told] = by_key[told], np.logaddexp.reduce(by_rival, axis=0)[told]
    doubt, population = _posterior(sound, wrong, subsets)
    best = (np.exp(by_rival - by_rival.max(axis=(0, 2), keepdims=True)) @ population).argmax(axis=0)
    rival = np.where(told, votes.rivals[best, np.arange(len(best))], NOTHING)
    return KeyDoubts(doubt, rival, (votes.place == best) & told)


def _bands(ability: Array) -> sparse.csr_array:
    """A matrix that sums the runs of all but equal ability, so that thousands cost no more than a few hundred."""
    levels = (ability / _BAND_WIDTH).round() if len(ability) > _MOST_RATERS else ability
    return group_sums(np.unique(levels, return_inverse=True)[1])


def _curves(ability: Array, typical_slope: float) -> Array:
    """Each ability's chance of giving the true answer, at every node of the grid of slopes and intercepts."""
    slope = np.repeat(_SLOPES * typical_slope, len(_EASINESS))
    # The factor makes easiness the logit of the pass rate, whatever the slope.
    intercept = np.tile(_EASINESS, len(_SLOPES)) * np.sqrt(1 + np.pi / 8 * slope**2)
    return np.clip(expit(np.outer(ability, slope) + intercept), _SLIP, 1 - _SLIP)


def _log_likelihood(hits: Array, misses: Array, chance: Array) -> Array:
    """Items x nodes."""
    return hits.T @ np.log(chance) + misses.T @ np.log1p(-chance)


def _posterior(sound: Array, wrong: Array, subsets: Array | None) -> tuple[Array, Array]:
    """EM for the nodes' weights (free over slopes, normal over easiness) and the subsets' rates of wrong keys."""
    peak = np.maximum(sound.max(axis=1), wrong.max(axis=1))[:, None]
    sound, wrong = np.exp(sound - peak), np.exp(wrong - peak)
    prior = np.full(len(sound), PRIOR)
    mass = np.outer(np.ones(len(_SLOPES)), np.exp(-((_EASINESS / 2) ** 2) / 2))
    imagined = _PSEUDO_ITEMS * mass / mass.sum()
    for _ in range(_EM_STEPS):
        by_easiness = mass.sum(axis=0) / mass.sum()
        centre = by_easiness @ _EASINESS
        spread = max(by_easiness @ (_EASINESS - centre) ** 2, 0.25)
        population = np.outer(mass.sum(axis=1), np.exp(-((_EASINESS - centre) ** 2) / (2 * spread)) + 1e-9).ravel()
        population /= population.sum()
        for_key, against_key = (1 - prior) * (sound @ population), prior * (wrong @ population)
        total = for_key + against_key
        doubt = against_key / total
        mass = (population * ((1 - prior) / total @ sound + prior / total @ wrong)).reshape(mass.shape) + imagined
        if subsets is not None:
            sizes, doubted = np.bincount(subsets + 1), np.bincount(subsets + 1, doubt)
            rates = (doubted + _SUBSET_PRIOR_ITEMS * doubt.mean()) / (sizes + _SUBSET_PRIOR_ITEMS)
            odds = logit(np.clip(rates, 1e-9, 0.5)) - logit(np.clip(doubt.mean(), 1e-9, 0.5))
            prior = expit(logit(PRIOR) + odds)[subsets + 1]
    # Items with the same responses must tie, whatever the order in which the sums were taken.
    return expit(logit(doubt).round(6)), population


@dataclass(frozen=True)
class _Votes:
    """Who gave which answer. `place` is 0 where a run gave the item's commonest wrong answer, 1 for the next."""

    keyed: Array
    voted: Array
    place: Array
    rivals: Array
    credibility: Array
    tallies: pl.DataFrame
    n_choices: int
    are_known: Array

    @classmethod
    def of(cls, evidence: Evidence, answers: Array, weight: Array) -> "_Votes":
        # NaN is the only value that differs from itself.
        given = np.not_equal(answers, NOTHING) & np.equal(answers, answers) & evidence.seen
        keyed = evidence.credit >= 0.5
        cells = _cells(answers, given & ~keyed, weight)
        tallies = (
            cells.group_by("column", "answer")
            .agg(pl.col("weight").sum().round(9))
            .sort("column", "weight", "answer", descending=[False, True, False])
            .with_columns(place=pl.int_range(pl.len()).over("column"))
        )
        placed = cells.join(tallies, on=["column", "answer"])
        top = _with_credibility(tallies, _cells(answers, given & keyed, weight)).filter(pl.col("place") < _RIVALS)
        place = np.full(answers.shape, -1, np.int32)
        place[placed["row"].to_numpy(), placed["column"].to_numpy()] = placed["place"].to_numpy()
        rivals, credibility = np.full((_RIVALS, answers.shape[1]), None), np.ones((_RIVALS, answers.shape[1]))
        slots = top["place"].to_numpy(), top["column"].to_numpy()
        rivals[slots], credibility[slots] = top["answer"].to_numpy(), top["credibility"].to_numpy()
        # A run whose log holds no answers would otherwise vote only when it agrees with the key.
        keyed &= given.any(axis=1)[:, None]
        n_failed, n_told = (evidence.seen & (evidence.credit < 0.5)).sum(axis=0), (place >= 0).sum(axis=0)
        are_known = (ratio(n_told, n_failed, 1) >= 0.5) & given.any(axis=0)
        n_choices = int(np.clip(tallies["answer"].n_unique(), 2, _MOST_CHOICES))
        voted = weight[:, None] * (keyed | (place >= 0))
        return cls(weight[:, None] * keyed, voted, place, rivals, credibility, tallies, n_choices, are_known)

    def log_likelihoods(self, chance: Array, bands: sparse.csr_array) -> tuple[Array, Array]:
        """Items x nodes if the key is true, and rivals x items x nodes, each with its share of the prior."""
        n_other = self.n_choices - 1
        columns, counts = self.tallies["column"].to_numpy(), self.tallies["weight"].to_numpy()
        n_keyed, n_voted = self.keyed.sum(axis=0), self.voted.sum(axis=0)

        def rising(start: float, count: Array) -> Array:
            return gammaln(start + count) - gammaln(start)

        def mistakes(each: float) -> Array:
            return np.bincount(columns, rising(each, counts), len(n_voted))

        def misfit(log_each: float) -> float:
            each = np.exp(log_each)
            return float(np.sum(rising(each * n_other, n_voted - n_keyed) - mistakes(each)) + log_each**2 / 8)

        each = float(np.exp(scipy.optimize.minimize_scalar(misfit, bounds=(-5, 4)).x))
        all_answers = mistakes(each) + rising(each, n_keyed)

        def if_true(hits: Array) -> Array:
            n_hits = hits.sum(axis=0)
            rest = all_answers - rising(each, n_hits) - rising(each * n_other, n_voted - n_hits)
            return _log_likelihood(bands @ hits, bands @ (self.voted - hits), chance) + rest[:, None]

        rivals = np.array([if_true(self.voted * (self.place == place)) for place in range(min(_RIVALS, n_other))])
        return if_true(self.keyed), rivals + np.log(self.credibility[: len(rivals), :, None] / n_other)


def _cells(answers: Array, chosen: Array, weight: Array) -> pl.DataFrame:
    rows, columns = np.nonzero(chosen)
    texts = pl.Series(list(map(str, answers[rows, columns])), dtype=pl.String)
    return pl.DataFrame({"row": rows, "column": columns, "answer": texts, "weight": weight[rows]})


def _with_credibility(mistakes: pl.DataFrame, keyed: pl.DataFrame) -> pl.DataFrame:
    """Discount an answer that is more than twice as common among mistakes as among keys.

    Agreement on a habitual mistake, such as `[invalid]` or `0`, says little about the key.
    """
    keys = keyed.select("column", "answer").unique()
    as_mistake = pl.len().over("answer") * keys.height / max(mistakes.height, 1)
    counted = mistakes.join(keys.group_by("answer").len("as_key"), on="answer", how="left")
    return counted.with_columns(credibility=(2 * (pl.col("as_key").fill_null(0) + 1) / (as_mistake + 1)).clip(0, 1))
