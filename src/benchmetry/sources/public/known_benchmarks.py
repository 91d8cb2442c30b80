"""What the package knows of the public benchmarks. The capability, modality and flags are model-labelled.

FrontierMath's ceilings are Epoch AI's. MMLU's is 100 less the 6.5% of its questions that Gema et al. (2024, "Are We
Done with MMLU?") found faulty.
"""

import csv
import json
from functools import cache
from importlib.resources import files
from typing import Any

_TEXTS = ("benchmark", "title", "unit", "capability", "modality", "superseded_by", "suite")


@cache
def shipped_rows(name: str, package: str = "benchmetry.sources.public") -> tuple[dict[str, str], ...]:
    """The rows of one of a package's CSV files."""
    return tuple(csv.DictReader(files(package).joinpath(name).read_text(encoding="utf-8").splitlines()))


@cache
def known_benchmarks() -> dict[str, dict[str, Any]]:
    rows = (
        {key: (cell if key in _TEXTS else json.loads(cell)) if cell else None for key, cell in row.items()}
        for row in shipped_rows("benchmarks.csv")
    )
    return {str(row.pop("benchmark")): row for row in rows}
