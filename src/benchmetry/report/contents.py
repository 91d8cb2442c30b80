"""The tables that the page carries, apart from the estimates and the changes."""

import polars as pl

from benchmetry.conventions import TIERS, TOLERANCES, UNSPECIFIED
from benchmetry.errors import BenchmetryError
from benchmetry.report.queries import query_file
from benchmetry.report.statistics import item_curves, sign_tests, with_score_intervals, with_share_intervals
from benchmetry.settings.operations import names_licence
from benchmetry.sql import sql_text
from benchmetry.tables import declared_tables
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.leaderboards import leaders_evidence, narrow_caveat

MAX_LISTED = 1000
"""Rows of a list that is there to be browsed, such as the past estimates."""
LIMITS = {"flagged_items": 300, "plotted_items": 1500, "compared_runs": 12, "leads": 200}
"""The most that the page keeps for one benchmark."""
WIDEST_INTERVAL = 40
"""In points. The middle of a wider interval would only mislead, so the page shows the interval alone."""

_PROJECT_FILE = r"^\w+\.(csv|toml)$"
_SUMMARY = (
    *("versions", "notices", "skipped_rows", "holdout", "overall_fit", "ratings", "vote_summary"),
    *("harness_pools", "harness_disagreement", "harness_effects"),
)
_DETAILS = (
    *("overall_abilities", "capability_abilities", "harness_deltas", "benchmark_audit", "audit_findings"),
    *("irt_fits", "test_information", "compression", "compression_summary", "text_fits", "refusal_rates"),
    *("dimension_fits", "dimensions", "benchmark_loadings", "dimension_flags"),
    *(
        "harness_variance",
        "repeats_needed",
        "revision_scores",
        "checkpoints",
        "checkpoint_abilities",
        "training_curves",
    ),
)


def summary_tables(warehouse: Warehouse) -> dict[str, pl.DataFrame]:
    tables = _whole(warehouse, _SUMMARY) | query_file(warehouse, "summary", listed=MAX_LISTED, unspecified=UNSPECIFIED)
    restricted = [names_licence("NC", licence or "") for licence in tables["sources"]["licence"]]
    variants = warehouse.query(sql_text("variant_names"))
    is_file = pl.col("subject").fill_null("").str.contains(_PROJECT_FILE)
    return tables | {
        # The project's own files may still name what was withdrawn, and their notices would quote it.
        "notices": tables["notices"].filter(~is_file | pl.col("subject").is_in(tables["sources"]["source"].implode())),
        "variants": _most_measured_first(variants, tables["scores"]),
        "narrow_boards": _narrow_boards(warehouse, tables["capability_boards"]),
        "about": tables["about"].with_columns(widest_interval=WIDEST_INTERVAL),
        "holdout": with_share_intervals(tables["holdout"]),
        "sign_tests": sign_tests(tables["benchmarks"].height),
        "sources": tables["sources"].with_columns(non_commercial=pl.Series(restricted, dtype=pl.Boolean)),
        "tolerances": pl.DataFrame({"tier": TIERS[: len(TOLERANCES)], "points": TOLERANCES}),
    }


def detail_tables(warehouse: Warehouse) -> dict[str, pl.DataFrame]:
    tables = _whole(warehouse, _DETAILS) | query_file(warehouse, "details", **LIMITS)
    return tables | {"runs": with_score_intervals(tables["runs"])} | item_curves(tables)


def _narrow_boards(warehouse: Warehouse, boards: pl.DataFrame) -> pl.DataFrame:
    """The capabilities whose leaders mostly have one benchmark, with the caveat that `benchmetry best` gives."""
    rows = []
    for (capability,), ranked in boards.drop_nulls("rank").group_by("capability", maintain_order=True):
        if rests_on := leaders_evidence(warehouse, capability, ranked)[1]:
            rows.append((capability, rests_on, narrow_caveat(capability, rests_on)))
    return pl.DataFrame(rows, dict.fromkeys(("capability", "rests_on", "caveat"), pl.String), orient="row")


def _most_measured_first(variants: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    counted = variants.join(scores.group_by("model").len("n_scores"), on="model", how="left")
    return counted.with_columns(pl.col("n_scores").fill_null(0)).sort("n_scores", "model", descending=[True, False])


def flagged_questions(warehouse: Warehouse, details: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """The text of the flagged items, from the version's sources."""
    from benchmetry.workflows.item_texts import with_questions  # It loads every reader.

    if details["text_fits"].is_empty():
        raise BenchmetryError(f"Version {warehouse.version} has no items' text. Leave out --text.")
    flagged = details["flagged_items"].select("benchmark", "item")
    return pl.concat(
        with_questions(warehouse, benchmark, flagged.filter(benchmark=benchmark))
        for benchmark in details["text_fits"]["benchmark"]
    )


def _whole(warehouse: Warehouse, names: tuple[str, ...]) -> dict[str, pl.DataFrame]:
    return {name: warehouse.table(declared_tables()[name]) for name in names}
