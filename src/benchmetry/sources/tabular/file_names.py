"""What a file's path says about a table that does not name its benchmark or its model."""

import re

_SUFFIX = re.compile(r"(?i)(\.([ctp]sv|tab|txt|dat|(nd)?jsonl?|ya?ml|md|markdown|parquet|pq|xls[xm]?))?(\.gz)?$")
_GENERIC = re.compile(
    r"(?i)([\W_]|(result|eval|evaluation|output|out|prediction|pred|score|response|sample|metric|run|log|item)s?"
    r"|graded|per|all|test|data)*+"
)


def file_stem(path: str) -> str:
    return _SUFFIX.sub("", re.split(r"[/\\]", path)[-1], count=1).strip() or "benchmark"


def model_in_path(path: str) -> str:
    """The file's name, or for one such as `tuned/eval/results.csv` the nearest folder that says more."""
    folders = re.split(r"[/\\]", path)[-3:-1]
    names = [file_stem(path), *reversed(folders)]
    return next((name for name in names if not _GENERIC.fullmatch(name)), names[0])
