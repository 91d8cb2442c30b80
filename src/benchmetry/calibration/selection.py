"""Which models the adjustments and the curves between benchmarks learn from. The others are placed afterwards."""

import numpy as np
import polars as pl

from benchmetry.irt.overall.matrix import SparseScores
from benchmetry.stats.arrays import Array
from benchmetry.stats.keyed import codes

# The fit is cubic in a benchmark's models, and quadratic in all of them.
_MOST_PER_BENCHMARK, _MOST_MODELS = 400, 2000
_FEW_PER_BENCHMARK = 10


def fitted_models(scores: SparseScores) -> Array:
    """Per model, whether it is among the 400 most measured on one of its benchmarks. The fit's cost is cubic in them.

    A released model's variants go together. Ties go by a hash of the name, so that a newcomer reorders no others.
    """
    cells, family = scores.cells, scores.released_model
    order = np.lexsort(
        (codes(scores.variants["canonical"])[cells.model], -np.bincount(family[cells.model])[family[cells.model]])
    )
    on_benchmark = pl.DataFrame({"column": cells.benchmark[order]}).select(pl.int_range(pl.len()).over("column"))
    place = np.full(family.max() + 1, len(order))
    np.minimum.at(place, family[cells.model[order]], on_benchmark.to_series().to_numpy())
    crowded = np.sort(np.r_[place[family], np.full(_MOST_MODELS + 1, _MOST_PER_BENCHMARK)])[_MOST_MODELS]
    return place[family] < max(crowded, _FEW_PER_BENCHMARK)
