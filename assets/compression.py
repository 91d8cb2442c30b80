"""Each benchmark's items in order of use, and the held-out quality of each prefix."""

import polars as pl

from benchmetry.compression.evaluation import order_and_evaluate
from benchmetry.compression.selection import known_costs
from benchmetry.errors import TooLittleData
from benchmetry.runner.stage import FITTED_TABLES, Inputs, Outputs, stage
from benchmetry.settings.compression import CompressionSettings
from benchmetry.tables.catalog import MODELS
from benchmetry.tables.compression import COMPRESSION, COMPRESSION_ITEMS, COMPRESSION_SUMMARY
from benchmetry.tables.fitted import FITTED_RUNS


@stage(
    group="compression",
    inputs=[*FITTED_TABLES, MODELS],
    outputs=[COMPRESSION_ITEMS, COMPRESSION, COMPRESSION_SUMMARY],
    settings=CompressionSettings,
    each_benchmark_of=FITTED_RUNS,
)
def compress(inputs: Inputs) -> Outputs:
    """Order the items so that every prefix predicts the full score, and measure that on runs that were held out."""
    bank, settings = inputs.bank, inputs.settings
    costs = known_costs(bank.items["cost"].to_numpy()) if settings.use_costs else None
    runs = bank.runs.join(inputs[MODELS].select("model", "released"), on="model", how="left", maintain_order="left")
    dates = runs.select(pl.coalesce("measured_on", "released")).to_series().to_numpy()
    options = settings.model_dump(exclude={"use_costs"})
    items, found = order_and_evaluate(bank.scores, bank.items["item"], costs, dates, fan_out=inputs.map, **options)
    if isinstance(found, TooLittleData):
        inputs.note(str(found))
        return {COMPRESSION_ITEMS: items}
    if protocols := found.summary.filter("random_as_good", method="greedy")["protocol"].to_list():
        whom = "held-out runs" if "folds" in protocols else f"the {' and the '.join(protocols)} runs, held out"
        priced = "" if costs is None else "; the chosen ones are picked for their cost too"
        inputs.note(f"chosen items do not clearly beat the same number of random ones on {whom}{priced}")
    return {COMPRESSION_ITEMS: items, COMPRESSION: found.by_size, COMPRESSION_SUMMARY: found.summary}
