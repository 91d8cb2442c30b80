"""The default estimate: the benchmark's curve at the model's ability, plus the adjustments."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from benchmetry.calibration.adjustments import Adjustments, Logits, Posterior
from benchmetry.calibration.gaps import gaps
from benchmetry.calibration.intervals import NOMINAL_REACH, Draft, ErrorModel
from benchmetry.calibration.matrix import Cells, ScoreMatrix
from benchmetry.irt.overall.fitting import MatrixFit
from benchmetry.irt.overall.scale import Scale
from benchmetry.stats.arrays import Array, StoredArray
from benchmetry.stats.keyed import codes, uniform

ADJUSTMENTS = ("similar_models", "related_benchmarks", "variants")
_CUT_SHARE = 1 / 3
_FURTHEST = 10
"""Standard deviations of ability: the distance of a model with no other family to measure it from."""
_BEND = 0.2
"""Beyond the measured models, a curve's slope is taken to be uncertain by this share of itself."""
_DROP, _FLAT = 0.3, 3
"""A curve drops by `_DROP` x the usual slope x distance^2, and by less if it is over `_FLAT` times as flat as usual."""
_UNSTATED_EFFORT = 3.25
"""Just below `thinking`."""


@dataclass(frozen=True)
class DefaultMethod:
    scale: Scale
    adjustments: Adjustments
    ability_range: StoredArray
    """Two rows: the least and the greatest ability that was measured on each benchmark."""
    errors: ErrorModel

    @classmethod
    def fit(cls, placed: MatrixFit, matrix: ScoreMatrix, ability: Array, tested: Array) -> Self:
        """The intervals are learned on the `tested` benchmarks, from estimates of left-out scores.

        Each is left out with its siblings' scores, then alone where a sibling has it, and some with nearly all others.
        """
        row, column = cells = placed.matrix.cells.model, placed.matrix.cells.benchmark
        cut = _cut_short(matrix)
        alone = np.arange(len(row))
        adjustments, logit, variance = Adjustments.fit(
            placed, ability, [column, alone, np.where(cut[cells], -1, alone)]
        )
        reached = np.array([-ability, ability])[..., None] + np.where(matrix.measured, 0, -np.inf)
        method = cls(placed.scale, adjustments, reached.max(1) * [[-1], [1]], ErrorModel.untested(0))
        # Without its own family, the range of abilities ends at the best of the other families.
        outermost = matrix.family[reached.argmax(1)]
        inner = np.where(matrix.family[:, None] == outermost[:, None], -np.inf, reached).max(1)
        ends = np.where(matrix.family[row] == outermost[:, column], inner[:, column], np.inf)
        beyond = ([-ability[row], ability[row]] - ends).clip(0, _FURTHEST)

        siblings, elsewhere = matrix.measured_in_family[cells] > 1, (matrix.measured_in_family > 0).sum(1)[row] > 1
        usable = tested[column] & (gaps(matrix)[cells] == 0) & (matrix.facts.n_models[column] > 3)
        trials = (
            (matrix, elsewhere),
            (matrix, siblings),
            (matrix.without(cut), cut[cells] & ((matrix.measured & ~cut).sum(1)[row] > 0)),
        )
        drafts = [
            method._draft(seen, (row[at], column[at]), logit[kind, at], variance[kind, at], beyond[:, at], kind == 1)
            for kind, (seen, hidden) in enumerate(trials)
            for at in [usable & hidden]
        ]
        return replace(method, errors=ErrorModel.fit(Draft.joined(drafts), matrix))

    def estimate(self, posterior: Posterior, matrix: ScoreMatrix, cells: Cells) -> tuple[Draft, pl.DataFrame]:
        """The estimates, and their parts in the benchmark's unit. The adjustments share the distance from the curve."""
        (row, column), facts = cells, matrix.facts
        logits = with_headlines(posterior.logits(), matrix, self.scale)
        ability, (least, most) = posterior.evidence.traits.ability[row], self.ability_range[:, column]
        beyond, total = np.array([least - ability, ability - most]).clip(0, _FURTHEST), logits.total[cells]
        draft = self._draft(matrix, cells, total, logits.variance[cells], beyond, matrix.measured_in_family[cells] > 0)

        score = facts.score(column, draft.value)
        curve = facts.score(column, self._value(column, logits.curve[cells] - self._drop(column, beyond[0])))
        moved = total - logits.curve[cells]
        per_logit = np.divide(score - curve, moved, out=np.zeros(len(row)), where=moved != 0)
        parts = {name: getattr(logits, name)[cells] * per_logit for name in ADJUSTMENTS}
        rows = pl.DataFrame({**matrix.names(cells), "prediction": score, "curve": curve, **parts})
        return draft, rows.with_columns(part=pl.lit("ability"), weight=1.0, source_benchmark=pl.lit(None, pl.String))

    def _value(self, column: Array, logit: Array) -> Array:
        return self.scale.units.curve(column, logit)[0]

    def _drop(self, column: Array, below: Array) -> Array:
        """How far the curve bends down, in logits, for a model `below` the weakest that was measured.

        Strong models that all do well on a test show little of how a far weaker one fails it. Hidden scores show no
        such bias above the strongest. A flat curve bends less, so that every curve stays monotone.
        """
        return _DROP * np.minimum(_FLAT * self.scale.slope[column], self.scale.slope_mean).clip(0) * below**2

    def _draft(
        self, matrix: ScoreMatrix, cells: Cells, logit: Array, variance: Array, outside: Array, sibling: Array | bool
    ) -> Draft:
        """The logit's uncertainty goes through the curve, and the benchmark's own noise is added to that.

        `outside` has two rows: how far each model lies below the measured ones, and above them.
        """
        column, beyond = cells[1], outside.max(0)
        step = NOMINAL_REACH * np.sqrt(variance.clip(0) + (_BEND * self.scale.slope[column] * beyond) ** 2)
        drop = self._drop(column, outside[0])
        value, *ends = (self._value(column, logit - drop + shift) for shift in (0, -step, np.hypot(step, drop)))
        noise = NOMINAL_REACH * self.scale.noise[column] * np.sqrt(self.adjustments.profiles.noise_share)
        draft = Draft.of(matrix, cells, value, np.hypot(ends - value, noise), beyond, sibling * np.ones(len(column)))
        return replace(draft, lowered=self._value(column, logit) - value)


def _cut_short(matrix: ScoreMatrix) -> Array:
    """The scores to hide so that a share of the released models keep only one or two benchmarks, as new ones have."""
    family = codes(matrix.variants["canonical"])[:, None]
    lots, turn = np.where(matrix.measured_in_family > 0, uniform(family, codes(matrix.benchmarks)), 1), uniform(family)
    last_kept = np.take_along_axis(np.sort(lots), np.minimum(turn < _CUT_SHARE / 2, lots.shape[1] - 1), 1)
    return matrix.measured & (turn < _CUT_SHARE) & (lots > last_kept)


def with_headlines(logits: Logits, matrix: ScoreMatrix, scale: Scale) -> Logits:
    """A variant that states no effort leans towards the one that its maker reports, as far as makers run the benchmark.

    A maker reports its best setting, and leaderboards repeat that score under the bare name. The headline variant has
    the most reports by its maker, then the highest stated effort, then the most scores.
    """
    effort = matrix.variants["effort_level"].to_numpy()
    order = np.lexsort(
        (matrix.measured.sum(1), np.nan_to_num(effort, nan=_UNSTATED_EFFORT), matrix.by_maker, matrix.family)
    )
    headline, total = order[np.bincount(matrix.family).cumsum() - 1][matrix.family], logits.total
    share, gap = np.outer(np.isnan(effort), scale.by_maker), total[headline] - total
    return replace(
        logits, variants=logits.variants + share * gap, variance=logits.variance + share * (1 - share) * gap**2
    )
