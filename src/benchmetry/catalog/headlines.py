"""Does a claimed score agree with the responses behind it?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmetry.catalog.responses import Tally
from benchmetry.catalog.units import normalised, rounding

CONTRADICTED = "contradicted"
# From the closest agreement to none.
VERDICTS = ("matches", "rounding", "denominator", "averaging", "chance-normalised", "partial", "noise", CONTRADICTED)
_LOST_ITEMS = 0.02
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Claim:
    """A percent score. It is `exact` when it describes these very responses, and not just the same set-up."""

    score: float
    exact: bool
    n_items: int | None = None
    source: str = ""


@dataclass(frozen=True)
class Check:
    headline: float
    verdict: str
    reason: str | None


def check_headline(
    claim: Claim, tally: Tally, *, bank_size: int, chance: float | None, subset_mean: Callable[[], float | None]
) -> Check:
    """The mildest explanation of the gap between a claim and at least one scored response.

    An exact claim must follow from the responses by rounding, another denominator, another way of averaging, chance
    normalisation, or items that the log lacks. Any other claim need only be within three binomial standard errors.
    """
    score, slack = tally.score or 0.0, rounding(claim.score)
    if abs(claim.score - score) < 1e-6:
        return Check(claim.score, "matches", None)
    whose = "The headline" if claim.exact or not claim.source else f"The score in {claim.source}"
    gap = f"{whose} is {round(claim.score, 4):g} and the responses give {round(score, 4):g}"
    gap += f" ({round(tally.credit, 4):g} of {tally.n_scored})"
    # A headline over other trials of this very run could meet an explanation only by luck.
    explainable = claim.exact or claim.source
    for verdict, value, why in _explanations(claim, tally, bank_size, chance, subset_mean) if explainable else ():
        if value is not None and abs(claim.score - value) <= slack:
            return Check(claim.score, verdict, f"{gap}: {why}.")
    size = claim.n_items or 0
    if size > tally.n_scored and claim.exact:
        lowest, highest = (100 * (tally.credit + rest) / size for rest in (0, size - tally.n_scored))
        if lowest - slack <= claim.score <= highest + slack:
            return Check(claim.score, "partial", f"{gap}: they cover only some of its {size} items.")
    share = min(max((claim.score + score) / 200, 1 / (tally.n_scored + 2)), 1 - 1 / (tally.n_scored + 2))
    noise = 100 * _STANDARD_ERRORS * (share * (1 - share) / tally.n_scored) ** 0.5
    if not claim.exact and abs(claim.score - score) <= noise + slack:
        return Check(claim.score, "noise", f"{gap}: it rests on other trials, and is within their sampling noise.")
    return Check(claim.score, CONTRADICTED, f"{gap}, which contradicts it.")


def _explanations(
    claim: Claim, tally: Tally, bank_size: int, chance: float | None, subset_mean: Callable[[], float | None]
) -> Iterator[tuple[str, float | None, str]]:
    score, credit = tally.score or 0.0, 100 * tally.credit
    yield "rounding", score, "a matter of rounding"
    lost = int(_LOST_ITEMS * tally.n_scored)
    nearest = round(credit / claim.score) if claim.score else 0
    sizes = [tally.n_scored + tally.n_errored, tally.n_items, claim.n_items, bank_size]
    for size in filter(None, [*sizes, nearest if abs(nearest - tally.n_scored) <= lost else None]):
        yield "denominator", credit / size, f"it divides by {size}"
    yield "averaging", 100 * tally.trial_credit / tally.trials, "it averages over trials, not items"
    yield "denominator", 100 * tally.trial_credit / (tally.trials + tally.errors), "it counts errors as wrong"
    if chance:
        yield "chance-normalised", normalised(score, chance), f"it is normalised for a chance score of {chance:g}"
    yield "averaging", subset_mean(), "it averages over subsets, not items"
