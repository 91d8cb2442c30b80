"""Per-instance results of SWE-bench Verified submissions, each known only by its folder on the SWE-bench site."""

from typing import Any

from benchmetry.sources.public.responses import bank_of_subjects
from benchmetry.sources.tabular.dates import parse_date


def _describe(folder: str) -> dict[str, Any]:
    """The folder stands for its model and harness until the catalogue finds the site's entry."""
    day = parse_date(folder[:8], "ymd")
    return {"model": folder, "harness": folder, "label": folder, "n_planned": 500, "measured_on": day}


SOURCE = bank_of_subjects("SWE-bench Verified", "swebench_verified", "swe_bench_verified", _describe)
