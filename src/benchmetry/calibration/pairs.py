"""Least squares for every family on every pair of benchmarks. Pairs of equal size are fitted together."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from benchmetry.calibration.families import FAMILIES, LOGIT_LINEAR, N_PARAMETERS, SHAPE_FAMILY, SHAPES, shape
from benchmetry.calibration.links import from_logit, to_logit
from benchmetry.calibration.matrix import ScoreMatrix
from benchmetry.stats.ranks import fisher_z

OUTLIER_POINTS = 10.0
"""A smaller miss is never outlying, however tight the other models lie."""
_OUTLIER_CHANCE = 0.01
"""That a pair of benchmarks with no outlier loses a model all the same."""
_CONTRARY_CHANCE = 0.001
"""A curve that runs against its benchmarks' directions is kept only at this level of significance."""
_BATCH_POINTS = 3000
_MOST_PARTNERS = 60
_PRIOR_MODELS = 3.0
"""A curve's error leans on that of all curves into its target, as if by this many models."""

CURVE = np.dtype(
    [(name, int) for name in ("source", "target", "shape", "n")]
    + [(name, float) for name in ("position", "width", "offset", "gain", "r2", "robust_r2", "loo_rmse", "square")]
    + [(name, float) for name in ("lowest", "highest", "centre", "spread")]
)
"""`loo_rmse` is in points, and `square` is its shrunk square. `centre` and `spread` are the source scores' mean and
variance, on the working scale."""


@dataclass(frozen=True)
class CurveThresholds:
    """What a pair must reach to be kept."""

    min_models: int = 5
    min_r2: float = 0.3
    max_loo_rmse: float = 15.0

    def __post_init__(self) -> None:
        # A line passes through any two points, and would claim to have no error.
        if self.min_models < 3:
            raise ValueError(f"min_models must be at least 3, not {self.min_models}")


def shared_models(measured: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair's shared models, in pair order."""
    by_benchmark, batch = np.ascontiguousarray(measured.T), max(1, 10_000_000 // (len(measured) + 1))
    found = [
        np.flatnonzero(by_benchmark[first[start : start + batch]] & by_benchmark[second[start : start + batch]])
        + start * len(measured)
        for start in range(0, len(first), batch)
    ]
    return np.divmod(np.concatenate([np.zeros(0, int), *found]), len(measured))


def _promising_pairs(matrix: ScoreMatrix, min_models: int, wanted: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each benchmark's closest partners, and as many again within its capability, so that the work grows linearly.

    Closeness is a lower confidence limit of the correlation (Fisher's z), which favours large pairs.
    """
    seen, z = matrix.measured * 1.0, np.nan_to_num(matrix.z)
    n, sums = np.maximum(seen.T @ seen, 1), z.T @ seen
    scatter = np.maximum((z**2).T @ seen - sums**2 / n, 1e-9)
    correlation = (z.T @ z - sums * sums.T / n) / np.sqrt(scatter * scatter.T)
    closeness = np.abs(fisher_z(correlation)) - 3 * np.maximum(n - 3, 0.2) ** -0.5
    possible, chosen = (n >= min_models) & ~np.eye(len(n), dtype=bool), np.zeros(n.shape, bool)
    if wanted is not None:
        possible &= wanted[:, None] | wanted
    for among in (possible, possible & matrix.facts.same_capability):
        best = np.argsort(np.where(among, -closeness, np.inf), kind="stable")[:, :_MOST_PARTNERS]
        chosen[np.arange(len(n))[:, None], best] |= np.take_along_axis(among, best, 1)
    first, second = np.nonzero(np.triu(chosen | chosen.T))
    return first, second


class PairFitter:
    """`first` and `second` have an entry per unordered pair; `pair` and `model` have one per point."""

    def __init__(self, matrix: ScoreMatrix, thresholds: CurveThresholds, wanted: np.ndarray | None) -> None:
        self.matrix, self.thresholds = matrix, thresholds
        self.first, self.second = _promising_pairs(matrix, thresholds.min_models, wanted)
        self.pair, self.model = shared_models(matrix.measured, self.first, self.second)
        lowest, span = matrix.facts.lowest[:, None], (matrix.facts.highest - matrix.facts.lowest)[:, None]
        _, position, width = np.array(SHAPES).T
        # Benchmarks x shapes, on each benchmark's own scale. Then each measured score under each shape.
        self.position, self.width = lowest + span * position, np.where(span > 0, span, 1) * width
        scores, column = matrix.values[matrix.measured], np.nonzero(matrix.measured)[1]
        self.place = (np.cumsum(matrix.measured, dtype=np.int32) - 1).reshape(matrix.values.shape)
        self.basis = np.column_stack(
            [
                shape(family, scores, self.position[column, form], self.width[column, form], matrix.percent[column])
                for form, family in enumerate(SHAPE_FAMILY)
            ]
        )

    def kept(self, fits: np.ndarray) -> np.ndarray:
        """The fits that pass. One that runs against the benchmarks' declared directions must also be beyond chance.

        Among thousands of small pairs some fit well by luck, so each `square` leans on the usual one for its target.
        """
        thresholds, direction, n, r2 = self.thresholds, self.matrix.direction, fits["n"], fits["r2"]
        good = (n >= thresholds.min_models) & (fits["loo_rmse"] <= thresholds.max_loo_rmse)
        good &= np.minimum(r2, fits["robust_r2"]) >= thresholds.min_r2
        contrary = good & (fits["gain"] * direction[fits["source"]] * direction[fits["target"]] <= 0)
        spare = np.maximum(n[contrary] - N_PARAMETERS[SHAPE_FAMILY[fits["shape"][contrary]]], 1)
        good[contrary] = r2[contrary] * spare > (1 - r2[contrary]) * stdtrit(spare, _CONTRARY_CHANCE) ** 2
        kept = fits[good]
        target, freedom, squares = kept["target"], kept["n"] - 3, kept["loo_rmse"] ** 2
        usual = np.bincount(target, squares)[target] / np.bincount(target)[target]
        kept["square"] = (freedom * squares + _PRIOR_MODELS * usual) / (freedom + _PRIOR_MODELS) + 0.01
        return kept

    def refit(self, fits: np.ndarray, dropped: np.ndarray, changed: np.ndarray) -> None:
        """Fit again, without the dropped points, the pairs that have a changed point."""
        again = np.bincount(self.pair[changed], minlength=len(self.first)) > 0
        fits[:, again] = self.fit(again[self.pair] & ~dropped)[0][:, again]

    def fit(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fits by direction, and which of the kept points are outlying."""
        first, second, pair, model = self.first, self.second, self.pair[kept], self.model[kept]
        fits, outlier = np.zeros((2, len(first)), CURVE), np.zeros(len(pair), bool)
        sizes = np.bincount(pair, minlength=len(first))
        starts = np.cumsum(sizes) - sizes
        for n in np.unique(sizes[sizes >= self.thresholds.min_models]):
            equal = np.flatnonzero(sizes == n)
            for batch in np.array_split(equal, -(-2 * n * len(equal) // _BATCH_POINTS)):
                points = starts[batch] + np.arange(n)[:, None]
                sources, targets = np.r_[first[batch], second[batch]], np.r_[second[batch], first[batch]]
                fitted, outlying = self._fit(sources, targets, np.tile(model[points], 2))
                fits[:, batch] = fitted.reshape(2, -1)
                outlier[points] = outlying.reshape(n, 2, -1).any(1)
        return fits, outlier

    def _fit(self, source: np.ndarray, target: np.ndarray, models: np.ndarray) -> tuple[np.ndarray, ...]:
        """`models` is points x pairs, and the working arrays are shapes x points x pairs."""
        n, pairs = len(models), np.arange(len(source))
        percent, point = self.matrix.percent[target], self.matrix.facts.point[target]
        x, y, z = self.matrix.values[models, source], self.matrix.values[models, target], self.matrix.z[models, source]
        inputs = np.ascontiguousarray(np.moveaxis(self.basis[self.place[models, source]], 2, 0))
        outputs = np.repeat(y[None], len(SHAPES), 0)
        outputs[LOGIT_LINEAR] = np.where(percent, to_logit(y), y)

        input_mean, output_mean = inputs.mean(1), outputs.mean(1)
        inputs -= input_mean[:, None]
        residual = outputs - output_mean[:, None]
        spare = inputs * inputs
        scatter = spare.sum(1) + 1e-12
        gain = np.einsum("spk,spk->sk", inputs, residual) / scatter
        residual -= gain[:, None] * inputs
        spare *= -1 / scatter[:, None]
        spare += 1 - 1 / n
        np.maximum(spare, 1e-9, out=spare)
        # Least squares gives each point's error, and the others' squared error, in the fit that leaves it out.
        left_out = residual / spare
        squares = np.einsum("spk,spk->sk", residual, residual)
        others = squares[:, None] - residual * left_out

        floor, ceiling = np.where(percent, y - 100, -np.inf), np.where(percent, y, np.inf)
        errors, rest, room = _choose_shapes(left_out, others, spare)
        for values, misses in ((errors, left_out), (residual, residual)):
            as_logit = y - from_logit(outputs[LOGIT_LINEAR] - misses[LOGIT_LINEAR])
            values[LOGIT_LINEAR] = np.where(percent, as_logit, misses[LOGIT_LINEAR])
        errors = errors.clip(floor, ceiling) / point
        loo = np.sqrt(np.mean(errors**2, axis=1))
        # Rounding error must not decide between families that fit equally well.
        family = np.argmin(loo + 1e-6 * np.arange(len(FAMILIES))[:, None], axis=0)
        form = np.argmin(np.where(SHAPE_FAMILY[:, None] == family, squares, np.inf), axis=0)

        fits = np.zeros(len(source), CURVE)
        fits["source"], fits["target"], fits["shape"], fits["n"] = source, target, form, n
        fits["gain"], fits["loo_rmse"] = gain[form, pairs], loo[family, pairs]
        fits["offset"] = output_mean[form, pairs] - fits["gain"] * input_mean[form, pairs]
        fits["position"], fits["width"] = self.position[source, form], self.width[source, form]
        fits["lowest"], fits["highest"] = x.min(0), x.max(0)
        fits["centre"], fits["spread"] = z.mean(0), z.var(0)
        missed = residual[form, :, pairs].T.clip(floor, ceiling)
        unexplained, fits["robust_r2"] = np.mean(missed**2, axis=0), _trimmed_r2(y - missed, y)
        varies = (np.ptp(y, axis=0) > 0) & (fits["highest"] > fits["lowest"])
        fits["r2"] = np.where(varies, 1 - unexplained / np.where(varies, y.var(0), 1), -1)
        far = np.abs(errors).min(0) > OUTLIER_POINTS
        return fits, _outliers(far, errors, rest / point**2, room)


def _trimmed_r2(fitted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The squared correlation of curve and scores, without the tenth of the points furthest out along the curve."""
    inner = np.argsort(np.abs(fitted - fitted.mean(0)), axis=0, kind="stable")[: len(y) - max(len(y) // 10, 1)]
    kept = np.take_along_axis(np.array([fitted, y]), inner[None], 1)
    fitted, y = kept - kept.mean(1, keepdims=True)
    product = np.maximum((fitted * y).sum(0), 0)
    return np.minimum(product**2 / np.maximum((fitted**2).sum(0) * (y**2).sum(0), 1e-300), 1)


def _choose_shapes(left_out: np.ndarray, others: np.ndarray, spare: np.ndarray) -> np.ndarray:
    """The three arrays per family, each at the shape that the other points prefer: no point picks its own shape."""
    chosen = np.empty((3, len(FAMILIES), *left_out.shape[1:]))
    for family in range(len(FAMILIES)):
        first, *later = np.flatnonzero(family == SHAPE_FAMILY)
        best = left_out[first], others[first], spare[first]
        for form in later:
            better = others[form] < best[1]
            best = tuple(
                np.where(better, new[form], old) for new, old in zip((left_out, others, spare), best, strict=True)
            )
        chosen[:, family] = best
    return chosen


def _outliers(far: np.ndarray, errors: np.ndarray, others: np.ndarray, spare: np.ndarray) -> np.ndarray:
    """Of the points that every family misses by far, those beyond what the scatter of the others allows."""
    n, outlier = errors.shape[1], np.zeros_like(far)
    freedom = np.maximum(n - 1 - N_PARAMETERS, 1)[:, None]
    scatter = np.maximum(others[:, far] / freedom, 1.0)
    scatter[LOGIT_LINEAR] = np.inf  # Its squares are not in points.
    best, points = scatter.argmin(0), np.arange(far.sum())
    t_squared = (errors[:, far] ** 2 * spare[:, far] / scatter)[best, points]
    outlier[far] = t_squared > outlying_t(n) ** 2
    return outlier


def outlying_t(n: np.ndarray | int) -> np.ndarray:
    """The Bonferroni limit for the largest of n studentised residuals."""
    sizes, place = np.unique(n, return_inverse=True)
    return -stdtrit(np.maximum(sizes - 3, 1), _OUTLIER_CHANCE / (2 * sizes))[place]
