"""Private. The built-in public sources: where each lives, whose it is, and how it is read."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmetry.sources.public import aider, benchpress, bfcl, epoch, swebench, swebench_items, terminal_bench_items
from benchmetry.sources.reading import Document, Reading


@dataclass(frozen=True)
class PublicSource:
    """`file` is its name in a mirror folder. `read` raises `InputError` for a body that is not this source's."""

    name: str
    file: str
    url: str
    licence: str
    credit: str
    read: Callable[[Document], Reading]


_GITHUB = "https://raw.githubusercontent.com"
_PSYCHOMETRICS = f"{_GITHUB}/dariakryvosheieva/agent-psychometrics/62851ff8e54d39e51ab968e370cedbf9016a21bd/data"

PUBLIC_SOURCES: dict[str, PublicSource] = {
    source.name: source
    for source in (
        PublicSource(
            "epoch",
            "benchmark_data.zip",
            "https://epoch.ai/data/benchmark_data.zip",
            "CC BY 4.0",
            "Epoch AI, 'AI Benchmarking Hub', https://epoch.ai/benchmarks",
            epoch.read,
        ),
        PublicSource(
            "benchpress",
            "data.json",
            f"{_GITHUB}/microsoft/benchpress/main/website/data.json",
            "CDLA-Permissive-2.0",
            "BenchPress, https://github.com/microsoft/benchpress",
            benchpress.read,
        ),
        PublicSource(
            "aider",
            "polyglot_leaderboard.yml",
            f"{_GITHUB}/Aider-AI/aider/main/aider/website/_data/polyglot_leaderboard.yml",
            "Apache-2.0",
            "The Aider polyglot leaderboard, https://github.com/Aider-AI/aider",
            aider.read,
        ),
        PublicSource(
            "bfcl",
            "data_overall.csv",
            f"{_GITHUB}/ShishirPatil/gorilla/gh-pages/data_overall.csv",
            "Apache-2.0",
            "The Berkeley Function Calling Leaderboard, https://github.com/ShishirPatil/gorilla",
            bfcl.read,
        ),
        PublicSource(
            "swebench",
            "leaderboards.json",
            f"{_GITHUB}/SWE-bench/swe-bench.github.io/f1176b65ae29d14f4f52208b48e3d8cfc972bc17/data/leaderboards.json",
            "CC BY-NC 4.0",
            "The SWE-bench leaderboards, https://github.com/SWE-bench/swe-bench.github.io",
            swebench.read,
        ),
        PublicSource(
            "swebench-verified-items",
            "responses.jsonl",
            f"{_PSYCHOMETRICS}/swebench_verified/responses.jsonl",
            "MIT",
            "SWE-bench Verified results collected by https://github.com/dariakryvosheieva/agent-psychometrics",
            swebench_items.read,
        ),
        PublicSource(
            "terminal-bench-items",
            "responses.jsonl",
            f"{_PSYCHOMETRICS}/terminalbench/responses.jsonl",
            "MIT",
            "Terminal-Bench 2.0 results collected by https://github.com/dariakryvosheieva/agent-psychometrics",
            terminal_bench_items.read,
        ),
    )
}
