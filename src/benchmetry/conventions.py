"""Values that readers, the catalogue and later stages agree on."""

UNSPECIFIED = "unspecified"
"""The harness of a score whose source does not say how it was run."""
LAB_REPORT = "lab report"
"""The harness of a score from a model card, paper or announcement that says no more."""
VAGUE_HARNESSES = (UNSPECIFIED, LAB_REPORT)
MAKER, INDEPENDENT = "maker", "independent"
"""Who measured a score: the model's own maker, or someone else."""
COUNTED = "counted"
"""The status of an observation that is a measurement in its own right."""
CORRECTED = "corrected"
"""The status of an observation that `corrections.csv` replaces or removes."""

SYSTEM_ATTRIBUTES = '{"system": true}'
"""The `attributes` of an entry that runs several models, or does not say which."""
HELD_OUT = "held_out"
"""The key in a score's `settings` under which a reader says why the score should not be used."""
ITEM_SCORES, MAJORITY = "item_scores", "majority of trials"
"""The run setting that says that each response is a vote over trials, while the headline is their mean."""
COVERS, N_SUBSETS = "covers", "n_subsets"
"""The settings that say which split and subsets a score averages, where a tool lets each run choose its own."""
TASK_VERSION = "task_version"
"""The setting that holds a tool's own version of a benchmark's prompts, items and grading."""

TIERS = ("high", "medium", "low")
TOLERANCES = (5.0, 10.0)
"""The points within which a `high` and a `medium` estimate lie, nine times in ten."""

VERDICTS = ("keep", "fix", "drop", "unsure")
"""What a user can decide about an item."""

SUBJECT = ("benchmark", "model", "harness")
"""The columns that say what a run or a score measures."""
USAGE = ("cost", "tokens", "seconds")

PUBLIC = (
    *("epoch", "benchpress", "bfcl", "aider", "terminal-bench-items", "swebench", "swebench-verified-items"),
    *("tau2-bench", "bullshitbench", "livebench", "forecastbench", "openhands-index", "swebench-pro-items"),
    *("gso-items", "vectara", "lmarena", "benchpress-full", "benchlm", "genai-prices", "models-dev"),
)
"""The built-in sources. Where they disagree on a spelling or a model's metadata, the earlier one wins."""


def source_rank(source: str) -> int:
    """A user's sources come first."""
    return PUBLIC.index(source) + 1 if source in PUBLIC else 0


# Why a run is placed on its bank's fit, in `runs.placed`.
OWN, ERRATIC = "own", "erratic"
