"""The `[comparison]` section."""

from typing import Literal

from pydantic import Field

from benchmetry.settings.section import Section

MOST_RUNS = 20
"""Up to this many runs, `compare` takes every pair unasked, and `auto` is Holm's correction."""


class ComparisonSettings(Section):
    alpha: float = Field(0.05, gt=0, lt=1)
    """The significance level of `pairwise_decisions`. Its intervals cover 1 - alpha."""

    correction: Literal["auto", "fdr", "holm", "none"] = "auto"
    """`holm` bounds the chance of any false decision, and `fdr` their share. `auto` is `holm` up to 20 runs."""

    min_clusters: int = Field(10, ge=2)
    """With this many subsets, intervals are clustered by subset. Fewer are taken as fixed parts of the benchmark."""

    max_pairs: int = Field(20_000, ge=1)
    """Past this many pairs in a benchmark, each run is compared only with the leader and its nearest neighbours."""

    ties: Literal["half", "davidson"] = "half"
    """A tied vote is `half` a win for each model, or a third outcome under the `davidson` model."""

    def correction_for(self, n_runs: int) -> Literal["fdr", "holm", "none"]:
        if self.correction == "auto":
            return "holm" if n_runs <= MOST_RUNS else "fdr"
        return self.correction
