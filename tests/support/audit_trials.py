"""Seeded trials of each audit detector on simulated banks, shared by the tests and benchmarks/audit.py.

Each takes a seed and whether to plant the effect, and returns the flags and the truth as boolean arrays.
"""

import numpy as np
from scipy.special import expit

from benchmetry import audit, irt
from benchmetry.audit.recipients import recipient_test


def world(seed, n_models=100, n_items=300):
    """A generator, each model's ability, and the logits of a clean 2PL bank."""
    rng = np.random.default_rng(seed)
    ability = rng.normal(size=n_models)
    logits = rng.lognormal(0.35, 0.3, n_items) * (ability[:, None] - rng.normal(0, 1.1, n_items))
    return rng, ability, logits


def draw(rng, logits):
    return (rng.random(logits.shape) < expit(logits)).astype(float)


def first(count, length):
    return np.arange(length) < count


def middling(logits, count):
    """The first items whose pass rate lies between 20% and 80%."""
    usable = np.abs(expit(logits).mean(axis=0) - 0.5) < 0.3
    return usable & (usable.cumsum() <= count)


def reversed_items(seed, planted):
    rng, _, logits = world(seed, 40)
    truth = middling(logits, 10 * planted)
    return audit.review_items(draw(rng, np.where(truth, -logits, logits)))["reversed"].to_numpy(), truth


def other_answers(seed, planted):
    """Mistakes favour one distractor, as real ones do."""
    rng, _, logits = world(seed, 20)
    logits += 1.5
    truth = first(10 * planted, 300)
    answers = np.where(draw(rng, logits), "A", rng.choice(list("BCD"), logits.shape, p=[0.6, 0.25, 0.15]))
    scores = (answers == np.where(truth, "C", "A")).astype(float)
    letters = rng.permuted(np.tile(list("ABCD"), (300, 1)), axis=1)
    shuffled = letters[np.arange(300), np.searchsorted(list("ABCD"), answers)]
    return audit.review_items(scores, answers=shuffled)["other_answer"].is_not_null().to_numpy(), truth


def low_signal(seed, planted):
    rng, _, logits = world(seed)
    truth = first(10 * planted, 300)
    return audit.review_items(draw(rng, np.where(truth, 0, logits)))["low_signal"].to_numpy(), truth


def redundant(seed, planted):
    """Copies that differ from their originals in 2% of the responses."""
    rng, _, logits = world(seed)
    scores, sources, truth = draw(rng, logits), middling(logits, 10 * planted), first(10 * planted, 300)[::-1]
    scores[:, truth] = np.abs(scores[:, sources] - (rng.random((100, sources.sum())) < 0.02))
    return audit.review_items(scores)["redundant_with"].is_not_null().to_numpy(), truth


def flaky(seed, planted):
    """Three repeats that mostly agree, and items that are a coin toss."""
    rng, _, logits = world(seed, 40, 150)
    truth = first(5 * planted, 150)
    chance = np.where(truth, 0.5, expit(2 * logits + rng.normal(0, 3, logits.shape)))
    return audit.review_items(rng.binomial(3, chance) / 3, trials=np.full(logits.shape, 3))["flaky"].to_numpy(), truth


def often_errored(seed, planted):
    """Runs fail at their own rates of up to 10%, and the planted items fail 40% of the time."""
    rng, _, logits = world(seed, 40)
    truth = first(5 * planted, 300)
    errors = rng.random(logits.shape) < np.where(truth, 0.4, rng.uniform(0, 0.1, (40, 1)))
    scores = np.where(errors, np.nan, draw(rng, logits))
    return audit.review_items(scores, errors=errors)["often_errored"].to_numpy(), truth


def garbled_model(seed, planted):
    """One model answers 30% of the items by a coin toss."""
    rng, _, logits = world(seed, 40, 500)
    logits[0, rng.random(500) < 0.3 * planted] = 0
    return audit.person_fit(draw(rng, logits))["misfit"].to_numpy(), first(planted, 40)


def swapped_model(seed, planted):
    """A model three deviations weaker answers half of one endpoint's requests."""
    rng, ability, logits = world(seed, 40, 500)
    best, weaker = ability.argmax(), np.abs(ability - ability.max() + 3).argmin()
    logits[best] = np.where(rng.random(500) < 0.5 * planted, logits[weaker], logits[best])
    return audit.person_fit(draw(rng, logits))["misfit"].to_numpy(), (np.arange(40) == best) & bool(planted)


def shared_lineage(seed, planted):
    """One model keeps half of another's responses."""
    rng, _, logits = world(seed, 40)
    logits[1] = logits[0]
    scores = draw(rng, logits)
    scores[1] = np.where(rng.random(300) < 0.5 * planted, scores[0], scores[1])
    found = audit.lineage(scores).pairs
    pairs = list(zip(*np.triu_indices(40, 1), strict=True))
    return np.array([pair in found for pair in pairs]), first(planted, len(pairs))


def group_items(seed, planted):
    """The group is also about one deviation abler, which must not count. The effect is 2.5 logits."""
    rng, ability, logits = world(seed)
    members, truth = ability + rng.normal(0, 1.2, 100) > 0, middling(logits, 10 * planted)
    logits += 2.5 * np.outer(members - 0.5, truth)
    return audit.group_differences(draw(rng, logits), members)["flagged"].to_numpy(), truth


def fingerprints(seed, planted, anchor_too=False):
    """A new model, abler than most, has memorised half of the first of four recipients' sets, or of their copy."""
    rng, ability, logits = world(seed, 60, 500)
    scores, new = draw(rng, logits - 1), np.argsort(ability)[-5]
    known = np.delete(scores, new, axis=0)
    items = irt.fit(known).items
    sets = audit.assign_sets(items, list("abcd"), seed=seed)
    scores[new, list(sets.fingerprints["a"])[: 50 * planted : 2]] = 1
    if planted and anchor_too:
        scores[new, sets.anchor[::2]] = 1
    tests = [recipient_test(scores[[new]], items, sets, name, known) for name in sets.fingerprints]
    return np.array([test["p_value"][0] <= 0.05 / 4 for test in tests]), first(planted, 4)


def whole_copy(seed, planted):
    return fingerprints(seed, planted, anchor_too=True)


def exposed_set(seed, planted):
    """Three of the models that the items are fitted to have memorised 80% of a set of 40."""
    rng, ability, logits = world(seed, 60)
    scores, truth = draw(rng, logits), (ability < 0.5) & ((ability < 0.5).cumsum() <= 3 * planted)
    scores[np.ix_(truth, np.arange(32))] = 1
    return audit.leak_test(scores, irt.fit(scores).items, np.arange(40), peers=scores)["flagged"].to_numpy(), truth


def dated_exposure(seed, planted):
    """The 30 newer of 50 models gain 3 logits on 50 items, and the 20 older ones are the peers."""
    rng, _, logits = world(seed, 50, 240)
    truth = first(30 * planted, 50)
    logits[truth, :50] += 3
    scores = draw(rng, logits)
    return audit.leak_test(scores, irt.fit(scores).items, np.arange(50), peers=scores[30:])["flagged"].to_numpy(), truth


TRIALS = (
    reversed_items,
    other_answers,
    low_signal,
    redundant,
    flaky,
    often_errored,
    garbled_model,
    swapped_model,
    shared_lineage,
    group_items,
    fingerprints,
    whole_copy,
    exposed_set,
    dated_exposure,
)


def rates(trial, n_seeds):
    """Power and the false share of the flags with the effect; the share of cases and of banks flagged without it."""
    found, truth = (np.array(part) for part in zip(*(trial(seed, 1) for seed in range(n_seeds)), strict=True))
    alarms = np.array([trial(1000 + seed, 0)[0] for seed in range(n_seeds)])
    return {
        "power": found[truth].mean(),
        "false share of flags": (found & ~truth).sum() / max(found.sum(), 1),
        "clean cases flagged": alarms.mean(),
        "clean banks with a flag": alarms.any(axis=1).mean(),
    }
