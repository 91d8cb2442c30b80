"""One benchmark as a published version has it, for scoring runs that it has not seen."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from benchmetry.bank import Bank
from benchmetry.compression.advice import NOT_MEASURED, interval_scale
from benchmetry.compression.evaluation import order_and_evaluate
from benchmetry.compression.model import MIN_RUNS, Floats, ForModels, Indices, ScoreModel
from benchmetry.compression.neighbours import with_neighbours
from benchmetry.compression.prediction import predict
from benchmetry.compression.selection import known_costs
from benchmetry.compression.set_up import unfamiliar_settings
from benchmetry.errors import BenchmetryError, TooLittleData
from benchmetry.settings.compression import CompressionSettings
from benchmetry.stats.intervals import Z_90
from benchmetry.tables.catalog import ITEMS, RUNS
from benchmetry.tables.compression import COMPRESSION, COMPRESSION_ITEMS
from benchmetry.tables.irt import ABILITIES
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.lookup import ModelNames, find_bank
from benchmetry.workflows.run_names import matching_runs

_FEW_ITEMS = 10


def load_bank(warehouse: Warehouse, name: str) -> Bank:
    """The runs that the version fitted the bank on."""
    responses = warehouse.query("SELECT benchmark, run, item, score FROM responses WHERE benchmark = ?", [name])
    runs = warehouse.table(RUNS, benchmark=name).filter(pl.col("placed").is_null())
    return Bank.of(responses, runs, warehouse.table(ITEMS, benchmark=name))


def ordered_items(warehouse: Warehouse, wanted: str, for_models: ForModels | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A benchmark's rows of `items` in the order of `compression_items`, and its rows of `compression`.

    For other models than the version's own, both are computed afresh from its responses.
    """
    name = find_bank(warehouse, wanted)
    order = warehouse.table(COMPRESSION_ITEMS, benchmark=name).drop("benchmark")
    if order.is_empty():
        raise BenchmetryError(
            f"Version {warehouse.version} has no subsets of {name}: they need the results of {MIN_RUNS} runs, and "
            "the `notices` table gives the reason. `benchmetry compare` works with two."
        )
    # Rows that were stored before this column existed were all chosen for the known models.
    order = order.with_columns(pl.col("for_models").fill_null("known"))
    quality = warehouse.table(COMPRESSION, benchmark=name)
    if for_models not in (None, order["for_models"][0]):
        bank = load_bank(warehouse, name)
        costs = known_costs(bank.items["cost"].to_numpy()) if order["cost_share"].count() else None
        options = CompressionSettings(for_models=for_models).model_dump(exclude={"use_costs"})
        options["max_items"] = max(quality["n_items"], default=options["max_items"])
        order, found = order_and_evaluate(bank.scores, bank.items["item"], costs, None, **options)
        quality = quality.clear() if isinstance(found, TooLittleData) else found.by_size
    return order.join(warehouse.table(ITEMS, benchmark=name), on="item").sort("position"), quality


@dataclass(frozen=True)
class FrozenBenchmark:
    """The predictor is fitted afresh to the version's own responses, so later data never changes a result."""

    name: str
    version: int
    bank: Bank
    order: pl.DataFrame
    quality: pl.DataFrame
    abilities: pl.DataFrame
    placed: pl.DataFrame
    models: ModelNames

    @classmethod
    def load(cls, warehouse: Warehouse, wanted: str, for_models: ForModels | None = None) -> "FrozenBenchmark":
        order, quality = ordered_items(warehouse, wanted, for_models)
        name = order["benchmark"][0]
        abilities = warehouse.table(ABILITIES, benchmark=name).select("run", "ability")
        placed = warehouse.table(RUNS, benchmark=name).filter("in_fit", pl.col("placed").is_not_null())
        bank, models = load_bank(warehouse, name), ModelNames.read(warehouse)
        return cls(name, warehouse.version, bank, order, quality, abilities, placed, models)

    @cached_property
    def model(self) -> ScoreModel:
        return ScoreModel(self.bank.scores, self.order["for_models"][0])

    @cached_property
    def columns(self) -> dict[str, int]:
        return {item: column for column, item in enumerate(self.bank.items["item"])}

    def items(self, ids: list[str]) -> pl.DataFrame:
        return self.bank.items[[self.columns[item] for item in ids]]

    def reference_score(self, run_or_points: str | float) -> float:
        """A known run's full score, or a score in points, from 0 to 1."""
        placed = self.placed.with_columns(full=pl.when("partial").then(np.nan).otherwise(pl.col("score") / 100))
        runs = pl.concat([self.bank.runs.with_columns(full=self.model.full_scores), placed], how="vertical_relaxed")
        if (name := str(run_or_points)) not in runs["run"]:
            with suppress(ValueError):
                if not 0 <= float(name) <= 100:
                    raise BenchmetryError(f"A score to test against runs from 0 to 100, so it cannot be {name}.")
                return float(name) / 100
        runs = matching_runs(runs, name, self.models)
        if runs.height > 1:
            raise BenchmetryError(f"{name!r} has several runs. Name one: {', '.join(map(repr, runs['run']))}.")
        if np.isnan(runs["full"][0]):
            raise BenchmetryError(f"{runs['run'][0]!r} answered too few of the items to have a full score.")
        return runs["full"][0]

    def score(self, run: str, results: pl.DataFrame) -> dict[str, object]:
        """From one run's scored rows of `read_results`, on items of this benchmark. Intervals are 90%."""
        columns = np.array([self.columns[item] for item in results["item"]])
        panel, responses, n = self.model.panel(columns), results["score"].to_numpy()[None], results.height
        in_order = self.order["item"].head(2 * n).is_in(results["item"].implode()).sum() >= 0.8 * n
        method = "greedy" if in_order else "random"
        scale = self.interval_scale(method, predict(self.model, panel, responses).hi[0], n)
        found = predict(self.model, panel, responses, interval_scale=scale)
        found = with_neighbours(found, self.model, columns, responses)

        cautions = []
        if n < self.model.n_items:
            cautions.append(self.range_caution(found.score[0], found.hi[0]))
            if self.quality.is_empty():
                cautions.append(f"{NOT_MEASURED}, so the interval is unchecked.")
            if n < _FEW_ITEMS:
                cautions.append("With so few items, the prediction rests mostly on the known runs.")
            if run in self.bank.runs["run"]:
                cautions.append("A run of this name helped to fit the predictor, so the result may be too good.")
        ability, extrapolated = self._ability(columns, responses)
        if extrapolated:
            cautions.append("Its ability is outside the range on which the items were calibrated.")
        cautions.append(unfamiliar_settings(self.bank.runs, results["harness"][0], results["settings"][0]))
        return {
            "run": run,
            "n_items": n,
            "accuracy": 100 * float(responses.mean()),
            "score": 100 * found.score[0],
            "lo": 100 * found.lo[0],
            "hi": 100 * found.hi[0],
            **ability,
            **places(self.model.full_scores, found.score[0], found.lo[0], found.hi[0]),
            "version": self.version,
            "caution": " ".join(filter(None, cautions)) or None,
            "beyond_known": self.is_beyond(found.score[0]),
        }

    def interval_scale(self, method: str, hi: float, n_items: int | None = None) -> float:
        """The widening that held-out runs needed: also the strongest, if the model's own interval tops the known."""
        protocols = ["folds", "strongest"] if hi > self.model.known_range[1] else ["folds"]
        return max(interval_scale(self.quality, protocol, method, n_items) for protocol in protocols)

    def is_beyond(self, score: float) -> bool:
        return bool(self.model.beyond_known(np.array(score)) > 1e-9)

    def range_caution(self, score: float, hi: float) -> str | None:
        low, high = self.model.known_range
        if self.model.for_models == "known" and hi > high:
            return "It may beat every known run, and subsets for the known models tend to underrate such runs."
        if self.is_beyond(score):
            widened = ", so its interval is widened" if self.model.for_models == "next" else ""
            return f"It lies beyond the known runs, which score {100 * low:.1f} to {100 * high:.1f}{widened}."
        return None

    def _ability(self, columns: Indices, responses: Floats) -> tuple[dict[str, float | None], bool]:
        """From the fit that predicts the score, put on the scale of `abilities` by the known runs' mean and spread."""
        fit = self.model.fit
        both = self.bank.runs.with_columns(own=fit.ability).join(self.abilities, on="run").drop_nulls("ability")
        own, published = both["own"].to_numpy(), both["ability"].to_numpy()
        if len(own) < 2 or not own.std():
            return dict.fromkeys(("ability", "ability_lo", "ability_hi")), False
        found, stretch = fit.items[columns].score(responses), published.std() / own.std()
        ability = float(published.mean() + stretch * (found.ability[0] - own.mean()))
        margin = float(Z_90 * stretch * found.ability_se[0])
        ends = {"ability": ability, "ability_lo": ability - margin, "ability_hi": ability + margin}
        return {**ends}, found.out_of_range[0]


def places(known: Floats, score: float, lo: float, hi: float) -> dict[str, int]:
    """Where a score and its interval's ends would stand among the known runs; 1 is best."""
    known = known[np.isfinite(known)]
    ends = {"rank": score, "rank_lo": hi, "rank_hi": lo}
    return {name: 1 + int((known > end + 1e-9).sum()) for name, end in ends.items()} | {"n_ranked": len(known) + 1}
