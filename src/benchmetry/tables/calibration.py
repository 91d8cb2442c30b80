"""The completed score matrix, the evidence behind each estimate, and how well the estimates hold."""

from benchmetry.conventions import TIERS
from benchmetry.tables.catalog import UNIT, of_reference
from benchmetry.tables.schema import BENCHMARK, MODEL, Column, Table

_SOURCE_BENCHMARK = Column("source_benchmark", "VARCHAR", "The benchmark whose score goes in.", required=True)
_TARGET_BENCHMARK = Column("target_benchmark", "VARCHAR", "The benchmark whose score comes out.", required=True)
_N_MODELS = Column("n_models", "BIGINT", "Models that it was fitted on.", required=True, between=(2, None))
_R2 = Column("r2", "DOUBLE", "Share of the target's variance that the fit explains.", required=True, between=(None, 1))
_LOO_RMSE = Column(
    "loo_rmse",
    "DOUBLE",
    "Leave-one-out root mean squared error, in the target's unit.",
    required=True,
    between=(0, None),
)

ADJUSTMENTS = ("similar_models", "related_benchmarks", "variants")

COMPLETED_SCORES = Table(
    "completed_scores",
    "Every measured score and every estimate. A cell that is neither is in `empty_cells`.",
    (
        MODEL,
        BENCHMARK,
        Column("score", "DOUBLE", "The measured score, or the estimate.", required=True),
        Column("lo", "DOUBLE", "Lower end of an estimate's 90% interval; NULL for a measured score."),
        Column("hi", "DOUBLE", "Upper end of an estimate's 90% interval; NULL for a measured score."),
        UNIT,
        Column(
            "tier",
            "VARCHAR",
            "`measured`, or how close an estimate is: `high` is within 5 points nine times in ten, `medium` within 10, "
            "`low` is the rest. On a rating scale a point is a twentieth of the scores' standard deviation.",
            required=True,
            values=("measured", *TIERS),
        ),
        Column(
            "method",
            "VARCHAR",
            "`measured`; the benchmark's curve at the model's `ability`, with adjustments; or, in strict mode, one "
            "`curve` or a `multivariate` mapping.",
            required=True,
            values=("measured", "ability", "curve", "multivariate"),
        ),
        Column(
            "extrapolated",
            "BOOLEAN",
            "The estimate lies outside the benchmark's measured scores, the model is abler or weaker than all measured "
            "on it, or strict mode's curve is outside its range. It is then never `high`.",
        ),
        Column(
            "same_capability",
            "BOOLEAN",
            "False for an estimate whose model has no measured score on this capability; NULL if that is unknown.",
        ),
        Column("curve_score", "DOUBLE", "What the best single curve estimates on its own; NULL if none leads here."),
        Column("curve_source", "VARCHAR", "That curve's `source_benchmark` in `calibrations`."),
    ),
    key=("model", "benchmark"),
    ordered=(("lo", "score"), ("score", "hi")),
)
EMPTY_CELLS = Table(
    "empty_cells",
    "Cells that are neither measured nor estimated, each with its reason.",
    (MODEL, BENCHMARK, Column("reason", "VARCHAR", "Why there is no estimate.", required=True)),
    key=("model", "benchmark"),
)
ESTIMATE_SOURCES = Table(
    "estimate_sources",
    "The parts of each estimate. Weights sum to 1, and the estimate is the sum of weight x prediction.",
    (
        MODEL,
        BENCHMARK,
        Column("source_benchmark", "VARCHAR", "In strict mode, the measured benchmark behind this part."),
        Column(
            "part",
            "VARCHAR",
            "`ability`, the one part of a default estimate; a `curve` in `calibrations`; or an input of a "
            "`multivariate` mapping.",
            required=True,
            values=("ability", "curve", "multivariate"),
        ),
        Column("weight", "DOUBLE", "This part's share of the estimate.", required=True, between=(0, 1)),
        Column("prediction", "DOUBLE", "What this part predicts, in the estimate's unit.", required=True),
        Column(
            "curve",
            "DOUBLE",
            "The benchmark's curve at the model's ability. It and the next three sum to `prediction`.",
        ),
        Column("similar_models", "DOUBLE", "What is added because models like this one lie above or below that curve."),
        Column("related_benchmarks", "DOUBLE", "What is added for its released model's scores on other benchmarks."),
        Column("variants", "DOUBLE", "What is added for its released model's other variants on this benchmark."),
    ),
    key=("model", "benchmark", "source_benchmark"),
)
CALIBRATIONS = Table(
    "calibrations",
    "The monotone curve chosen for each ordered pair of closely related benchmarks that passed the thresholds.",
    (
        _SOURCE_BENCHMARK,
        _TARGET_BENCHMARK,
        Column(
            "family",
            "VARCHAR",
            "The curve's shape.",
            required=True,
            values=("linear", "logit_linear", "saturating", "inverse_saturating", "sigmoid"),
        ),
        Column("parameters", "VARCHAR", "JSON object of the family's parameters.", required=True),
        _N_MODELS,
        _R2,
        Column(
            "robust_r2",
            "DOUBLE",
            "The same without the tenth of the models furthest out along the curve. If it is much lower, `r2` rests "
            "on a few far points.",
            between=(0, 1),
        ),
        _LOO_RMSE,
        Column("source_min", "DOUBLE", "The lowest source score that it was fitted on.", required=True),
        Column("source_max", "DOUBLE", "The highest source score that it was fitted on.", required=True),
        Column("same_capability", "BOOLEAN", "Both measure one capability; NULL if either capability is unknown."),
        Column(
            "points",
            "VARCHAR",
            "JSON list of the shared models: `model`, `source`, `target` and `used` (false if left out as an outlier).",
            required=True,
        ),
    ),
    key=("source_benchmark", "target_benchmark"),
    ordered=(("source_min", "source_max"),),
)
MULTIVARIATE_MAPPINGS = Table(
    "multivariate_mappings",
    "Mappings from two benchmarks to a third, monotone in each, that beat either input alone. Strict mode uses them.",
    (
        _TARGET_BENCHMARK,
        Column("source_a", "VARCHAR", "The first input.", required=True),
        Column("source_b", "VARCHAR", "The second input.", required=True),
        Column(
            "parameters",
            "VARCHAR",
            "JSON object: target = intercept + slope_a x a + slope_b x b, with percent scores on the logit scale.",
            required=True,
        ),
        _N_MODELS,
        _R2,
        _LOO_RMSE,
        Column("single_loo_rmse", "DOUBLE", "The error with only the better input, on the same models.", required=True),
    ),
    key=("target_benchmark", "source_a", "source_b"),
)
SUSPECT_SCORES = Table(
    "suspect_scores",
    "Measured scores that the model's other scores contradict. They stay measured, but stay out of `calibrations`.",
    (
        MODEL,
        BENCHMARK,
        Column("score", "DOUBLE", "The measured score.", required=True),
        Column("expected", "DOUBLE", "What the curves from the model's other scores predict."),
        Column("n_curves", "BIGINT", "Curves from the model's other scores that lead here.", required=True),
        Column("n_wild", "BIGINT", "Those that miss it by far.", required=True, between=(1, None)),
    ),
    key=("model", "benchmark"),
)
HOLDOUT = Table(
    "holdout",
    "Errors on the reference's scores that were hidden from the fit and its tuning, in points.",
    (
        Column(
            "protocol",
            "VARCHAR",
            "What was hidden: a `random` 15%; all but 1, 2 or 5 scores of some models; all but 3 of the `newest`; "
            "a benchmark for every variant of a model (`whole_model`); all that one source says of a model "
            "(`whole_source`). All but `random` hide a model's variants together.",
            required=True,
            values=("random", "keep_1", "keep_2", "keep_5", "newest", "whole_model", "whole_source"),
        ),
        Column(
            "method",
            "VARCHAR",
            "What filled the hidden cells.",
            required=True,
            values=("default", "strict", "rank2", "column_mean"),
        ),
        Column(
            "tier",
            "VARCHAR",
            "`all` hidden cells; those that the published method put in one tier, so that methods meet on the same "
            "cells; or `published_mix`, the tiers reweighted to their shares in `completed_scores`.",
            required=True,
            values=("all", *TIERS, "published_mix"),
        ),
        Column("n_cells", "BIGINT", "Hidden cells.", required=True, between=(1, None)),
        Column("share_filled", "DOUBLE", "Share of them that the method estimated.", required=True, between=(0, 1)),
        Column("mae", "DOUBLE", "Mean absolute error on the filled cells.", between=(0, None)),
        Column("median_error", "DOUBLE", "Median absolute error.", between=(0, None)),
        Column("rmse", "DOUBLE", "Root mean squared error.", between=(0, None)),
        Column("default_mae", "DOUBLE", "The default method's mean absolute error on the cells that both filled."),
        Column("within_5", "DOUBLE", "Share of errors of at most 5 points.", between=(0, 1)),
        Column("within_10", "DOUBLE", "Share of errors of at most 10 points.", between=(0, 1)),
        Column("coverage", "DOUBLE", "Share of 90% intervals that held; NULL without intervals.", between=(0, 1)),
        Column("median_width", "DOUBLE", "Median width of the intervals.", between=(0, None)),
    ),
    key=("protocol", "method", "tier"),
)
SCORE_FITS = Table(
    "score_fits",
    "The fits behind the estimates, which `predict` and `explain` read. Their form may change between releases.",
    (
        Column(
            "population",
            "VARCHAR",
            "The `reference`'s fit, or the second one that `own` benchmarks need.",
            required=True,
            values=("reference", "own"),
        ),
        Column("fit", "VARCHAR", "The fit, as JSON.", required=True),
    ),
    key=("population",),
    split_by="population",
)
OF_REFERENCE = {
    table: of_reference(table)
    for table in (
        *(COMPLETED_SCORES, ESTIMATE_SOURCES, EMPTY_CELLS, SUSPECT_SCORES),
        *(CALIBRATIONS, MULTIVARIATE_MAPPINGS, SCORE_FITS),
    )
}
HIDDEN_ERRORS = Table(
    "hidden_errors",
    "The holdout before it is summed up: a row per hidden score and method.",
    (
        *(Column(name, "VARCHAR", "As in `holdout`.") for name in ("protocol", "method", "tier")),
        Column("error", "DOUBLE", "The absolute error in points; NULL if the method left a gap."),
        Column("default_error", "DOUBLE", "The default method's."),
        Column("held", "DOUBLE", "1 if the interval held, otherwise 0."),
        Column("width", "DOUBLE", "The interval's width in points."),
    ),
    published=False,
)
