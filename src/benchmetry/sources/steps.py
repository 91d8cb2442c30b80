"""How a checkpoint's step travels from a reader to the catalogue: as part of the model's name."""

import polars as pl

STEP = "@step"
"""Between a run and its step. The word keeps it apart from an id such as `mistral-large@2407`."""


def training_runs(models: pl.Series) -> pl.Series:
    """The run of each name that has a step, and NULL for the others."""
    return models.str.extract(rf"^(.*){STEP}\d+$")
