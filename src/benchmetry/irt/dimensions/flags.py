"""Benchmarks whose score mixes different things, or measures something other than its declared purpose."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from benchmetry.irt.dimensions.layout import Layout
from benchmetry.irt.dimensions.parts import Parts
from benchmetry.irt.dimensions.search import Rotated
from benchmetry.irt.overall.matrix import Floats
from benchmetry.stats.ranks import fisher_z, spearman

_ALPHA, _MIN_MODELS = 0.05, 10
# A flag needs a correlation that beats its rival's by the margin, whose lower confidence bound is above the second
# value, and that rests on abilities with at least the last value as their reliability.
_MARGIN, _LEAST_BOUND, _LEAST_RELIABILITY = 0.2, 0.4, 0.3
# A subset has a direction only if its loadings lie this many standard errors from 0.
_CLEAR_LOADING_Z = 3
_GENERAL = "the other capabilities together"


class Flag(NamedTuple):
    benchmark: str
    flag: str
    correlation: float
    reason: str


@dataclass(frozen=True)
class Thresholds:
    """See the settings of the same names."""

    same_construct: float = 0.85
    tracking: float = 0.7
    distinct_purposes: Collection[str] = ("safety",)


def mixed_subsets(parts: Parts, same_construct: float) -> Iterator[Flag]:
    """Benchmarks with two subsets whose abilities correlate clearly below `same_construct`.

    The correlation is the cosine of the angle between the subsets' loadings, so measurement noise does not lower it.
    The angle's variance adds each subset's sideways variance / |loadings|^2 and sin^2(angle) / (models - 3). Its
    lower bound is one-sided at 5%, divided by the number of pairs.
    """
    length, directions = np.sum(parts.loadings**2, axis=1), parts.directions
    total = np.trace(parts.covariance, axis1=1, axis2=2)
    sideways = np.maximum(total - np.vecdot(directions, np.matvec(parts.covariance, directions)), 0)
    clear = (length > _CLEAR_LOADING_Z**2 * total) & (parts.n_models >= _MIN_MODELS)
    subsets = parts.names.with_row_index("part").filter(clear).drop_nulls("subset")
    for (benchmark,), group in subsets.group_by("benchmark", maintain_order=True):
        if group.height < 2:
            continue
        first, second = (group["part"].to_numpy()[side] for side in np.triu_indices(group.height, 1))
        angle = np.arccos(np.clip(np.vecdot(directions[first], directions[second]), -1, 1))
        variance = sideways[first] / length[first] + sideways[second] / length[second]
        variance += np.sin(angle) ** 2 / (np.minimum(parts.n_models[first], parts.n_models[second]) - 3)
        least = angle + ndtri(_ALPHA / len(angle)) * np.sqrt(variance)
        pair = np.argmax(least)
        if least[pair] > np.arccos(same_construct):
            one, other = parts.names["subset"].gather([first[pair], second[pair]])
            correlation = float(np.cos(angle[pair]))
            yield Flag(
                benchmark,
                "mixed_subsets",
                correlation,
                f"Its subsets measure different things: the abilities behind {one} and {other} correlate at "
                f"{correlation:.2f} (at most {np.cos(least[pair]):.2f}). Use the subsets' scores.",
            )


def against_purpose(
    layout: Layout, fit: Rotated, parts: Parts, purposes: Mapping[str, str | None], thresholds: Thresholds
) -> Iterator[Flag]:
    """Benchmarks that follow another capability instead of their own, or run against it.

    Each correlation is Spearman's, with a composite that leaves the benchmark itself out. Capabilities normally rise
    together, so following another is a finding only for a purpose that is meant to be distinct from them, such as
    safety, or when the benchmark clearly follows it more closely than it follows its own kind.
    """
    whole = parts.names.with_row_index("part").filter(parts.names["subset"].is_null())
    names = [name for name in whole["benchmark"] if purposes.get(name)]
    rows = whole.filter(whole["benchmark"].is_in(names))["part"].to_numpy()
    purpose = np.array([purposes[name] for name in names], object)
    if len(set(purpose)) < 2:
        return
    standing, reliability = parts.standings(layout.data, fit, rows)
    weighted, directions = np.nan_to_num(standing * reliability), parts.directions[rows]
    distinct = {name.casefold() for name in thresholds.distinct_purposes}
    ordinary = np.array([name.casefold() not in distinct for name in purpose])

    def composite(chosen: NDArray[np.bool_]) -> Floats:
        weight = chosen @ reliability
        return chosen @ weighted / np.where(weight >= _LEAST_RELIABILITY, weight, np.nan)

    def closeness(number: int, chosen: NDArray[np.bool_]) -> float:
        direction = chosen @ directions
        return directions[number] @ direction / max(np.linalg.norm(direction), 1e-12)

    capabilities = {name: composite(purpose == name) for name in sorted(set(purpose[ordinary]))}
    for number, (name, declared) in enumerate(zip(names, purpose, strict=True)):
        own = standing[number]
        others = {key: values for key, values in capabilities.items() if key != declared}
        general = {_GENERAL: composite(ordinary & (purpose != declared))} if len(others) > 1 else others
        if ordinary[number]:
            peers = (purpose == declared) & (np.arange(len(names)) != number)
            # A composite of many benchmarks outdoes one of few by noise alone, so the loadings must agree as well.
            nearer = {
                key: values
                for key, values in others.items()
                if closeness(number, purpose == key) >= closeness(number, peers) + _MARGIN
            }
            found = _strongest(own, general, thresholds.tracking, signs=(-1,))
            found = found or _closer_than_peers(own, nearer, composite(peers), thresholds.tracking, declared)
        else:
            found = _strongest(own, others | general, thresholds.tracking, signs=(1, -1))
        if found:
            correlation, evidence = found
            flag, verb = ("tracks_other", "follows") if correlation > 0 else ("opposes_other", "runs against")
            yield Flag(name, flag, correlation, f"It is declared as {declared}, but it {verb} {evidence}.")


def _strongest(
    own: Floats, others: Mapping[str, Floats], tracking: float, signs: tuple[int, ...]
) -> tuple[float, str] | None:
    """Of the correlations of at least `tracking` that are clearly strong, the one with the best lower bound."""
    found = []
    for name, values in others.items():
        (correlation,), count = _on_shared_models(own, values)
        if abs(correlation) >= tracking and np.sign(correlation) in signs:
            bound = fisher_z(abs(correlation)) + ndtri(_ALPHA / len(others)) / np.sqrt(count - 3)
            if bound > fisher_z(min(_LEAST_BOUND, tracking)):
                found.append((bound, correlation, _evidence(name, correlation, count)))
    return max(found)[1:] if found else None


def _closer_than_peers(
    own: Floats, others: Mapping[str, Floats], peers: Floats, tracking: float, declared: str
) -> tuple[float, str] | None:
    """The two correlations are tested as if independent, which errs on the side of no flag."""
    found = []
    for name, values in others.items():
        (correlation, with_peers), count = _on_shared_models(own, values, peers)
        if correlation >= max(tracking, with_peers + _MARGIN):
            lead = (fisher_z(correlation) - fisher_z(with_peers)) / np.sqrt(2 / (count - 3))
            if lead > -ndtri(_ALPHA / len(others)):
                aside = f" more closely than the other {declared} benchmarks ({with_peers:.2f})"
                found.append((lead, correlation, _evidence(name, correlation, count) + aside))
    return max(found)[1:] if found else None


def _evidence(name: str, correlation: float, count: int) -> str:
    return f"{name} (rank correlation {correlation:.2f} over {count:,} models)"


def _on_shared_models(own: Floats, *others: Floats) -> tuple[list[float], int]:
    """Rank correlations over the models that have every value, and their number; zeros if they are too few."""
    values = np.array([own, *others])
    values = values[:, ~np.isnan(values).any(axis=0)]
    count = values.shape[1]
    if count < _MIN_MODELS:
        return [0.0] * len(others), count
    return [spearman(values[0], other) for other in values[1:]], count
