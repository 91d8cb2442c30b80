"""The model or benchmark that a user means, by any spelling or display name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from benchmetry.catalog.benchmark_names import match_benchmark, other_spellings
from benchmetry.catalog.matching import candidates
from benchmetry.catalog.name_parts import parse_name
from benchmetry.errors import BenchmetryError
from benchmetry.tables.catalog import BENCHMARKS, MODELS, NAMES
from benchmetry.text import fold
from benchmetry.warehouse.reader import AmbiguousNameError, Warehouse, find_name


@dataclass(frozen=True)
class ModelNames:
    """A version's `models`, the most measured first, and the sources' spellings of them."""

    models: pl.DataFrame
    spellings: pl.DataFrame

    @classmethod
    def read(cls, warehouse: Warehouse) -> Self:
        sizes = warehouse.query("SELECT model, count(*) AS n_scores FROM scores GROUP BY model")
        models = (
            warehouse.table(MODELS)
            # A version may predate these columns.
            .with_columns(pl.coalesce(column, "model").alias(column) for column in ("canonical", "display_name"))
            .join(sizes, on="model", how="left")
            .sort("n_scores", "model", descending=[True, False], nulls_last=True)
        )
        return cls(models, warehouse.table(NAMES, kind="model"))

    def siblings(self, model: str) -> list[str]:
        return self.models.filter(canonical=self.models.filter(model=model)["canonical"].item())["model"].to_list()

    def variants(self, wanted: str) -> list[str]:
        """The rows that a name means: one variant, or all those of a model."""
        models = self.models
        if wanted in models["model"]:
            return [wanted]
        parsed = models.filter(pl.col("canonical").is_in(candidates([wanted], models).get(wanted, [])))
        spelt = models.filter(pl.col("model").is_in(_spelt(wanted, self.spellings, "spelling")["name"].implode()))
        # One source's meaning does not settle a name that has meant several releases.
        choices = [_spelt(wanted, models, "canonical", "display_name"), _spelt(wanted, models, "model")]
        choices += [spelt] if parsed["canonical"].n_unique() < 2 else []
        found = next((rows for rows in choices if rows.height), None)
        if found is None and parsed.is_empty():
            found = models.filter(display_name=find_name(wanted, models["display_name"], "model"))
        elif found is None:
            found = _at_effort(parsed, wanted)
        if found["canonical"].n_unique() > 1:
            raise AmbiguousNameError(wanted, found["display_name"])
        return found["model"].to_list()


def _spelt(wanted: str, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows that have this very text in one of the columns, or else have it in any case and spacing."""
    keys = {fold(wanted), fold("-".join(wanted.split()))}
    alike = [text for column in columns for text in rows[column] if fold(text) in keys]
    return rows.filter(pl.any_horizontal(pl.col(*columns).is_in([wanted] if wanted in alike else alike)))


def find_variants(warehouse: Warehouse, wanted: str) -> list[str]:
    """The rows of `models` that a name means, the most measured first."""
    return ModelNames.read(warehouse).variants(wanted)


def find_model(warehouse: Warehouse, wanted: str, benchmark: str | None = None) -> str:
    """One variant. Of a model's several, it is the most measured of those with a score on `benchmark`, or of all."""
    names = ModelNames.read(warehouse)
    spelt = [model for model in names.models["model"] if fold(model) == fold(wanted)]
    found = spelt if len(spelt) == 1 else names.variants(wanted)
    measured = set(warehouse.query("SELECT model FROM scores WHERE benchmark = ?", [benchmark])["model"])
    return next((model for model in found if model in measured), found[0])


def _at_effort(variants: pl.DataFrame, wanted: str) -> pl.DataFrame:
    effort = parse_name(wanted).stated_effort
    if not effort or variants["canonical"].n_unique() > 1:
        return variants
    if effort not in variants["effort"]:
        rows = ", ".join(map(repr, variants["model"]))
        raise BenchmetryError(f"{variants['display_name'][0]} has no variant at the effort {effort!r}. It has {rows}.")
    return variants.filter(effort=effort)


def find_benchmark(
    warehouse: Warehouse, wanted: str, among: Iterable[str] | None = None, kind: str = "benchmark"
) -> str:
    """A benchmark's catalogue name. `kind` says, in an error, what the benchmarks in `among` have in common."""
    benchmarks = warehouse.table(BENCHMARKS)
    others = other_spellings(benchmarks, warehouse.table(NAMES, kind="benchmark"))
    return match_benchmark(wanted, benchmarks["benchmark"] if among is None else among, others, kind)


def find_bank(warehouse: Warehouse, wanted: str) -> str:
    known = warehouse.query("SELECT DISTINCT benchmark FROM runs").to_series()
    return find_benchmark(warehouse, wanted, known, "benchmark with per-item results called")
