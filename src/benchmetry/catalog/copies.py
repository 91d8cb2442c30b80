"""A republished score is no second measurement."""

import polars as pl

from benchmetry.catalog.name_parts import UNKNOWN_EFFORT
from benchmetry.catalog.units import half_step, hold_out
from benchmetry.conventions import COUNTED, MAKER, PUBLIC, VAGUE_HARNESSES

REPUBLISHED = "republished"
_LEAST_COPIED = 6
_COPIED_SHARE = 0.4
_LEAST_DISTINCT = 5
_FIELDS = ("id", "model", "canonical", "base", "released", "effort", "benchmark", "harness", "unit", "score")
_PROVENANCE = ("source", "origin", "measured_on", "measured_by", "settings", "run")
_cites = pl.col("origin").is_not_null()
_vague = pl.col("harness").is_in(VAGUE_HARNESSES)


def _differs(column: str) -> pl.Expr:
    return (pl.col(column) != pl.col(f"{column}_first")).fill_null(False)


def _same_score() -> pl.Expr:
    score, first = pl.col("score"), pl.col("score_first")
    slack = pl.when(pl.col("unit") == "percent").then(pl.max_horizontal(half_step(score), half_step(first)))
    return (score - first).abs() <= slack.otherwise(1e-4 * score.abs())


def _mark(rows: pl.DataFrame, pairs: pl.DataFrame, note: pl.Expr) -> pl.DataFrame:
    """A copy may say who measured the score where the original does not."""
    pairs = pairs.sort("id_first").unique("id", keep="first")
    told = pairs.group_by(id="id_first").agg(told=pl.col("measured_by").min())
    for facts in (pairs.select("id", copied=note), told):
        rows = rows.join(facts, on="id", how="left", maintain_order="left")
    rows = rows.with_columns(pl.coalesce("measured_by", "told")).drop("told")
    return hold_out(rows, pl.col("copied").is_not_null(), REPUBLISHED, pl.col("copied")).drop("copied")


def mark_republished(rows: pl.DataFrame) -> pl.DataFrame:
    """Of a score and its copies, count the one that is closest to the run. `id` numbers the rows in that order."""
    counted = rows.filter(status=COUNTED).select(*_FIELDS, *_PROVENANCE)
    same = pl.format("The same score as {} gives for {} under {}.", "source_first", "model_first", "harness_first")
    current = pl.format("A copy from {}, which itself gives {}.", "source_first", "score_first")
    for copies in (_equal_copies, _renamed_copies, _inherited_copies):
        rows = _mark(rows, copies(counted), same)
    return _mark(rows, _outdated_copies(counted), current)


def _equal_copies(counted: pl.DataFrame) -> pl.DataFrame:
    """Pairs of one released model's scores that agree to rounding, and do not rest on different responses.

    They are one if they share a harness, unless neither cites an origin and their dates or settings differ. A score
    that cites an origin and names no harness is a copy of an equal score under any. Between two variants, a copy is a
    run that is filed under an unknown effort too, or a cited score whose effort does not contradict the other's.
    """
    either_cites = _cites | pl.col("origin_first").is_not_null()
    repeat = ~_differs("harness") & (either_cites | ~(_differs("measured_on") | _differs("settings")))
    unknown = pl.any_horizontal(pl.col("model", "model_first").str.ends_with(f"_{UNKNOWN_EFFORT}"))
    filed_twice = unknown & ~_differs("harness")
    # At a floor or a ceiling, variants agree without being copies.
    both_makers = pl.all_horizontal(pl.col("measured_by", "measured_by_first").eq_missing(MAKER))
    cited_across = _cites & (_differs("source") | both_makers) & ~pl.col("score").is_in([0.0, 100.0])
    # Whole points pair only near scores, which keeps a cell with thousands of repeats quick.
    near = pl.concat_list((pl.col("score") + step).round() for step in (-0.06, 0.06)).list.unique()
    firsts = counted.unique(counted.drop("id").columns, keep="first").with_columns(near=pl.col("score").round())
    return (
        counted.with_columns(near=near)
        .explode("near")
        .join(firsts, on=["canonical", "benchmark", "unit", "near"], suffix="_first")
        .filter(
            pl.col("id") > pl.col("id_first"),
            _same_score(),
            ~_differs("run"),
            ~_differs("model") | (~_differs("effort") & ~_differs("measured_on") & (filed_twice | cited_across)),
            repeat | (_cites & (_vague | (pl.col("origin") == pl.col("source_first")))),
        )
    )


def _renamed_copies(counted: pl.DataFrame) -> pl.DataFrame:
    """A public source that republishes another may misname the model, so these pairs match on the score alone."""
    firsts = counted.filter(~_cites).with_columns(cited="source", harness_first="harness")
    return (
        counted.filter(pl.col("source").is_in(PUBLIC))
        .with_columns(cited="origin")
        .join(firsts, on=["cited", "benchmark", "harness", "unit"], suffix="_first")
        .filter(_same_score(), _differs("source"), ~_differs("measured_on"))
    )


def _inherited_copies(counted: pl.DataFrame) -> pl.DataFrame:
    """A collector may file a model's report under its later snapshot, which then repeats it on many benchmarks."""
    cited = counted.filter(_cites).with_columns(line=pl.col("base").str.to_lowercase().str.replace_all(r"\W", ""))
    pair = ("source", "model", "canonical_first")
    return (
        cited.join(cited, on=["line", "benchmark", "score"], suffix="_first")
        .filter(_differs("canonical"), _differs("source"), pl.col("released") > pl.col("released_first"))
        .filter(pl.col("benchmark").n_unique().over(pair) >= _LEAST_COPIED)
    )


def _outdated_copies(counted: pl.DataFrame) -> pl.DataFrame:
    """A public source's copy may be out of date, so these pairs match on the model alone."""
    firsts = counted.filter(~_cites).with_columns(origin="source")
    return (
        counted.filter(pl.col("source").is_in(PUBLIC))
        .join(firsts, on=["origin", "benchmark", "canonical"], suffix="_first")
        .filter(_differs("source"), ~_differs("effort"), _vague | ~_differs("harness"))
    )


def mark_copied_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Where a collector has filled one column from another, count the cells in one of them only.

    Only scores that cite an origin are judged. A column is copied when six models or more, and 40% of those that
    the two share, have exactly the same score in both, with at least five different values among them. The column
    that counts is the one that names its harness, or else the larger.
    """
    harness = pl.when(~_vague).then("harness").otherwise(pl.lit(""))
    cells = (
        rows.filter(pl.col("origin").is_not_null(), status=COUNTED)
        .select(
            "id",
            "source",
            "model",
            "score",
            "measured_by",
            specific=~_vague,
            column=pl.concat_str("benchmark", harness, separator=" "),
        )
        .with_columns(size=pl.col("model").n_unique().over("source", "column") + pl.col("specific") * rows.height)
    )
    larger = (pl.col("size_first") > pl.col("size")) | (
        (pl.col("size_first") == pl.col("size")) & (pl.col("column_first") < pl.col("column"))
    )
    pair = ("source", "column", "column_first")
    same = cells.join(cells, on=["source", "model", "score"], suffix="_first").filter(larger)
    suspects = (
        same.group_by(pair)
        .agg(n_same=pl.col("model").n_unique(), n_values=pl.col("score").n_unique())
        .filter(pl.col("n_same") >= _LEAST_COPIED, pl.col("n_values") >= _LEAST_DISTINCT)
    )
    models = cells.select("source", "column", "model").unique()
    copied = (
        suspects.join(models, on=["source", "column"])
        .join(models.rename({"column": "column_first"}), on=["source", "column_first", "model"])
        .group_by(*pair, "n_same")
        .agg(n_shared=pl.len())
        .filter(pl.col("n_same") >= _COPIED_SHARE * pl.col("n_shared"))
    )
    note = pl.format(
        "The same score as under {}, as for {} of the {} models in both.",
        pl.col("column_first").str.strip_chars(),
        "n_same",
        "n_shared",
    )
    return _mark(rows, same.join(copied, on=pair), note)
