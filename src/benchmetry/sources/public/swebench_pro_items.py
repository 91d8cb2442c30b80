"""Per-instance results on SWE-bench Pro's public set, from Scale AI's runs of SWE-agent."""

import re

from benchmetry.conventions import INDEPENDENT
from benchmetry.sources.public.responses import bank_of_subjects


def _describe(subject: str) -> dict[str, str]:
    """A subject is `MODEL - BATCH`. The paper's batch had a cap on turns and cost that the dated ones lack."""
    model, *batch = re.split(r" --? ", subject, maxsplit=1)
    harness = ", ".join(["SWE-agent", *(name for name in batch if not name.isdigit())])
    return {"model": model, "harness": harness, "measured_by": INDEPENDENT}


SOURCE = bank_of_subjects("SWE-bench Pro", "swebench_pro", "swe_bench_pro", _describe)
