"""Every reported or recomputed score, with the status that says whether it counts."""

import polars as pl

from benchmetry.catalog.checkpoints import EARLIER, earlier_checkpoints
from benchmetry.catalog.copies import mark_copied_columns, mark_republished
from benchmetry.catalog.task_variants import mark_other_subsets, version_notes
from benchmetry.catalog.units import hold_out, mark_mixed_units, undo_normalisation
from benchmetry.conventions import COUNTED, HELD_OUT, PUBLIC, SUBJECT, USAGE, VAGUE_HARNESSES
from benchmetry.settings.catalog import CatalogSettings
from benchmetry.tables.catalog import OBSERVATIONS
from benchmetry.text import counted

WIDE_GAP = 10
"""Points between two scores of one model under one harness that reruns seldom explain."""
_SAME_MEASUREMENT = ("matches", "rounding", "denominator", "averaging", "chance-normalised")


def _reported(scores: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """The reported scores, with what their responses add: the items, and whether those are all of them."""
    backing = (
        runs.filter(pl.col("headline_check").is_in(_SAME_MEASUREMENT))
        .sort("run")
        .select(
            *SUBJECT,
            "run",
            "n_scored",
            held_by="source",
            score="headline",
            items="item_set",
            short="partial",
            raw="score",
            check="headline_check",
        )
    )
    rows = (
        scores.with_row_index("id")
        .join(backing, on=[*SUBJECT, "score"], how="left")
        .sort("id", pl.col("held_by") != pl.col("source"), "run")
        .unique("id", keep="first")
        .drop("id", "held_by")
    )
    shards = runs.filter(pl.col("joined_sources").is_not_null()).select(
        *SUBJECT, source=pl.col("joined_sources").str.json_decode(pl.List(pl.String)), whole="score"
    )
    rows = rows.join(
        shards.explode("source").sort("whole").unique([*SUBJECT, "source"], keep="first"),
        on=[*SUBJECT, "source"],
        how="left",
    )
    # A file's own score is partial once its responses have joined a larger run.
    is_shard = pl.col("whole").is_not_null() & pl.col("run").is_null()
    was_normalised = pl.col("check") == "chance-normalised"
    return rows.with_columns(
        n_items=pl.coalesce("n_items", "n_scored"),
        partial=pl.any_horizontal(is_shard, "partial", "short"),
        score=pl.when(was_normalised).then("raw").otherwise("score"),
        note=pl.when(was_normalised).then(pl.format("Reported as {}, normalised for chance.", "score")),
        converted=was_normalised.fill_null(False),
        recomputed=False,
    ).drop("n_scored", "short", "raw", "check", "whole")


def _recomputed(runs: pl.DataFrame, reported: pl.DataFrame) -> pl.DataFrame:
    """A score for each run in the fits that no reported score stands for."""
    by_own_source = runs.filter(pl.col("headline").is_not_null()).join(reported, on=[*SUBJECT, "source"], how="semi")
    return (
        runs.filter(pl.col("in_fit") | pl.col("earlier_checkpoint"))
        .join(reported, on=["benchmark", "run"], how="anti")
        .join(by_own_source, on=["benchmark", "run"], how="anti")
        .select(
            *SUBJECT,
            *("run", "score", "stderr", "partial", "measured_on", "measured_by", "settings", "source", "file", "row"),
            *USAGE,
            "reference",
            n_items="n_scored",
            items="item_set",
            unit=pl.lit("percent"),
            converted=False,
            recomputed=True,
        )
    )


def observation_table(
    scores: pl.DataFrame, runs: pl.DataFrame, benchmarks: pl.DataFrame, models: pl.DataFrame, settings: CatalogSettings
) -> pl.DataFrame:
    """`scores` is `read_scores` under catalogue names, with `reference`. The reference is judged without own data."""
    judged = _judged(scores.filter("reference"), runs.filter("reference"), benchmarks, models, settings)
    if scores["reference"].all() and runs["reference"].all():
        return judged
    return pl.concat([judged, _judged(scores, runs, benchmarks, models, settings).filter(~pl.col("reference"))])


def _judged(
    scores: pl.DataFrame, runs: pl.DataFrame, benchmarks: pl.DataFrame, models: pl.DataFrame, settings: CatalogSettings
) -> pl.DataFrame:
    """A row keeps the first status that applies to it."""
    reported = _reported(scores, runs)
    facts = benchmarks.select(
        "benchmark", "higher_is_better", "chance", "modality", "declared_unit", benchmark_unit="unit", size="n_items"
    )
    rows = (
        pl.concat([reported, _recomputed(runs, reported)], how="diagonal_relaxed")
        .join(facts, on="benchmark", how="left")
        .join(
            models.select("model", "canonical", "base", "released", "effort", "is_system", "modalities"),
            on="model",
            how="left",
        )
        .with_columns(
            status=pl.lit(COUNTED),
            cost_per_item=pl.col("cost") / pl.coalesce("n_items", "size"),
            # A source's own name for a set of items passes to every score on those very items.
            item_set=pl.coalesce(
                "item_set",
                pl.when(pl.col("items").is_not_null()).then(pl.col("item_set").min().over("benchmark", "items")),
                "items",
            ),
            unit=pl.when(pl.col("declared_unit") == "rating").then(pl.lit("rating")).otherwise("unit"),
        )
    )
    # The closest to the run come first: they are the ones that count when there are copies.
    rows = rows.sort(
        ~pl.col("reference"),
        pl.col("origin").is_not_null(),
        pl.col("effort").is_null(),
        pl.col("harness").is_in(VAGUE_HARNESSES),
        "recomputed",
        "measured_on",
        pl.col("source").replace_strict(PUBLIC, range(len(PUBLIC)), default=-1),
        *("source", "file", "row", *SUBJECT, "score", "stderr", "n_items", "settings", "origin", "cost"),
        nulls_last=True,
    ).with_row_index("id")
    rows = undo_normalisation(rows, settings.chance_normalised)
    doubt = pl.col("settings").str.json_path_match(f"$.{HELD_OUT}")
    rows = hold_out(rows, doubt.is_not_null(), "ambiguous", doubt)
    rows = mark_mixed_units(rows, settings.trust_units)
    if not settings.include_partial:
        why = "The run covers only part of the benchmark; `include_partial` under [catalog] lets it in."
        rows = hold_out(rows, pl.col("partial"), "partial", pl.lit(why))
        rows = mark_other_subsets(rows)
    rows = hold_out(
        rows, pl.col("is_system"), "system", pl.lit("The entry runs several models, or does not say which.")
    )
    blind = (pl.col("score") == 0) & ~pl.col("modalities").str.contains(pl.col("modality"), literal=True)
    rows = hold_out(rows, blind, "lacks modality", pl.format("A zero from a model that takes no {} input.", "modality"))
    rows = hold_out(rows, pl.col("model").is_in(earlier_checkpoints(models).implode()), "checkpoint", pl.lit(EARLIER))
    uncorrected = {"correction": pl.lit(None, pl.String), "corrected_to": pl.lit(None, pl.Float64)}
    return mark_copied_columns(mark_republished(rows)).with_columns(**uncorrected).select(*OBSERVATIONS.schema)


def observation_notes(observations: pl.DataFrame, models: pl.DataFrame) -> list[tuple[str, str]]:
    """By benchmark or model, what a user should know of the scores that were held out, converted or at odds."""
    notes, says = [], pl.col("note").str.starts_with
    doubted = pl.col("status").is_in(["mixed units", "ambiguous", "partial", "lacks modality"])
    told = observations.filter(doubted | says("The same score as under "))
    for benchmark, status, note, n in told.group_by("benchmark", "status", "note").len().rows():
        notes.append((benchmark, f"{counted(n, 'score')} left out of the matrix ({status}). {note}"))
    for benchmark, source, n in observations.filter(says("Reported as ")).group_by("benchmark", "source").len().rows():
        notes.append((benchmark, f"{counted(n, 'chance-normalised score')} from {source} put back on the raw scale."))
    return sorted(notes + version_notes(observations) + _score_clashes(observations, models))


def _score_clashes(observations: pl.DataFrame, models: pl.DataFrame) -> list[tuple[str, str]]:
    """Two sources that are far apart on most of what they share, at one effort, may mean different models.

    A vague harness may be any. On a single benchmark, the gap must be three times as wide. Logs that give one name
    and one harness are repeats, and speak as one source.
    """
    keys, vague = ["canonical", "effort", "benchmark"], pl.col("harness", "harness_b").is_in(VAGUE_HARNESSES)
    logged = pl.col("run").is_not_null() & ~pl.col("harness").is_in(VAGUE_HARNESSES)
    cells = (
        observations.filter(status=COUNTED, unit="percent")
        .with_columns(pl.when(logged).then(pl.col("source").min().over(*SUBJECT, logged)).otherwise("source"))
        .join(models.select("model", "canonical", "effort"), on="model")
        .group_by(*keys, "harness", "source", "model")
        .agg(pl.col("score").median())
    )
    gaps = (
        cells.join(cells, on=keys, nulls_equal=True, suffix="_b")
        .filter(
            pl.col("source") < pl.col("source_b"),
            pl.any_horizontal(vague, pl.col("harness") == pl.col("harness_b")),
        )
        .group_by("canonical", "source", "model", "source_b", "model_b")
        .agg(n=pl.col("benchmark").n_unique(), gap=(pl.col("score") - pl.col("score_b")).median().abs())
        .filter(pl.col("gap") > pl.when(pl.col("n") > 1).then(WIDE_GAP).otherwise(3 * WIDE_GAP))
    )
    return [(canonical, _clash(*found)) for canonical, *found in gaps.iter_rows()]


def _clash(source_a: str, a: str, source_b: str, b: str, n: int, points: float) -> str:
    gap = f"by {points:.0f} points, as the median over {counted(n, 'benchmark')}"
    if a != b:
        return f"These may be two models: {a!r} in {source_a} and {b!r} in {source_b} differ {gap}."
    advice = "Put a wrong score right in corrections.csv, or tell two models of one name apart in aliases.csv."
    return f"{source_a} and {source_b} differ on {a!r} {gap}. {advice}"
