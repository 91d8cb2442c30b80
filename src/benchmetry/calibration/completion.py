"""Complete a score matrix."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from benchmetry.calibration import frames
from benchmetry.calibration.fit import Fitting, Options
from benchmetry.calibration.frames import Rows
from benchmetry.calibration.inputs import checked_matrix
from benchmetry.calibration.pairs import CurveThresholds
from benchmetry.conventions import TIERS
from benchmetry.text import counted
from benchmetry.threads import one_thread


@dataclass(frozen=True, repr=False)
class Completion:
    """The frames have the columns of the tables that they name."""

    fitting: Fitting
    rows: Rows

    @property
    def cells(self) -> pl.DataFrame:
        """`completed_scores`: every measured score, and every estimate with its 90% interval and tier."""
        return self.rows.cells

    @property
    def sources(self) -> pl.DataFrame:
        """`estimate_sources`: the parts of each estimate."""
        return self.rows.sources

    @property
    def empty(self) -> pl.DataFrame:
        """`empty_cells`: the cells without an estimate, and why."""
        return self.rows.empty

    @property
    def suspects(self) -> pl.DataFrame:
        """`suspect_scores`: measured scores that the model's other scores contradict."""
        return self.rows.suspects

    @cached_property
    def calibrations(self) -> pl.DataFrame:
        """`calibrations`: the curves between benchmarks that passed the thresholds."""
        return frames.calibration_frame(self.fitting.curve_fit)

    @cached_property
    def mappings(self) -> pl.DataFrame:
        """`multivariate_mappings`: two-input mappings that beat either input alone."""
        return frames.mapping_frame(self.fitting.matrix, self.fitting.mappings)

    def __repr__(self) -> str:
        scores, count = self.fitting.scores, {tier: (self.cells["tier"] == tier).sum() for tier in TIERS}
        return (
            f"Completion of {counted(len(scores.models), 'model')} x {counted(scores.benchmarks.height, 'benchmark')}: "
            f"{scores.scores.height:,} measured, {sum(count.values()):,} estimated "
            f"({', '.join(f'{n:,} {tier}' for tier, n in count.items())}), {self.empty.height:,} empty"
        )


@one_thread()
def complete(
    scores: pl.DataFrame,
    *,
    models: pl.DataFrame | None = None,
    benchmarks: pl.DataFrame | None = None,
    strict: bool = False,
    multivariate: bool = True,
    min_models: int = CurveThresholds.min_models,
    min_r2: float = CurveThresholds.min_r2,
    max_loo_rmse: float = CurveThresholds.max_loo_rmse,
) -> Completion:
    """Estimate every missing score for which there is evidence, each with a 90% interval, a tier and its sources.

    `scores` has `model`, `benchmark`, `score` and `unit`: `percent` (0-100, the default) or `rating` (any scale).
    `models` and `benchmarks` may have any columns of the tables of those names.

    By default an estimate is the benchmark's curve at the model's ability, plus three adjustments. With `strict` it is
    the single best curve within a capability, or a two-input mapping where `multivariate` allows one and it wins.
    Such a curve needs `min_models` shared models, an R2 of `min_r2`, and at most `max_loo_rmse` points of error.
    """
    options = Options(strict, multivariate, CurveThresholds(min_models, min_r2, max_loo_rmse))
    fitting = Fitting(checked_matrix(scores, models, benchmarks), options)
    return Completion(fitting, fitting.rows())
