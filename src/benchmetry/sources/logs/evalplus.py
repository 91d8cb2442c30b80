"""EvalPlus: `MODEL_eval_results.json`. The base tests and the extended ones are two benchmarks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.logs.records import (
    Day,
    Id,
    LogRecord,
    given_path,
    has_keys,
    load,
    model_of_path,
    opening_keys,
)
from benchmetry.sources.logs.runs import ItemResult, Run, RunLedger
from benchmetry.sources.reading import Document, Reading

NAME = "EvalPlus"

_RESULTS_SUFFIX = re.compile(r"[._-]?eval_results\.json$")
_GENERATION_SUFFIX = re.compile(r"(_(vllm|hf|openai|anthropic|google|bedrock|ollama))?_temp_[\d.]+(-sanitized)?$")
_PASSED = ("pass", "success")
_Status = Literal["pass", "success", "fail", "failed", "timeout", "timed out"]


class _Solution(LogRecord):
    base_status: _Status
    plus_status: _Status | None = None


class _Columns(LogRecord):
    """Before 0.2.1: a status and its details for each solution, under each set of tests."""

    base: list[tuple[_Status, Any]]
    plus: list[tuple[_Status, Any]] = Field(default_factory=list)


class _Checked(LogRecord):
    date: Day = None
    eval: dict[Id, list[_Solution] | _Columns]

    def solutions(self) -> Iterator[tuple[str, str, str | None]]:
        for task, stated in self.eval.items():
            if isinstance(stated, list):
                yield from ((task, each.base_status, each.plus_status) for each in stated)
            else:
                plus = dict(enumerate(status for status, _ in stated.plus))
                yield from ((task, status, plus.get(at)) for at, (status, _) in enumerate(stated.base))


def claims(document: Document) -> bool:
    has_status = "base_status" in opening_keys(document, 4) or "nfiles" in opening_keys(document, 3)
    return opening_keys(document).get("eval") == "{" and (has_status or has_keys(document, "date", "hash"))


def by_products(path: Path) -> list[Path]:
    return [
        path.with_name(_RESULTS_SUFFIX.sub(suffix, path.name))
        for suffix in (".jsonl", ".raw.jsonl")
        if _RESULTS_SUFFIX.search(path.name)
    ]


def read(documents: Sequence[Document], options: ReadOptions) -> Reading:
    main = documents[0]
    log = load(_Checked, main)
    samples = Document(_RESULTS_SUFFIX.sub("", given_path(main).as_posix()).rstrip("/"), main.path)
    ledger = RunLedger(main, options, _GENERATION_SUFFIX.sub("", model_of_path(samples) or "").replace("--", "/"))
    solutions = list(log.solutions())
    tests = ["base", "plus"] if solutions and all(plus for _, _, plus in solutions) else ["base"]
    if asked := (options.metric or options.columns.get("score", "")).removesuffix("_status"):
        if asked not in tests:
            raise ledger.refusal(f"it has no results for {asked}; give --metric {' or '.join(tests)}")
        tests = [asked]
    if options.benchmark and len(tests) > 1:
        raise ledger.refusal("it holds two benchmarks, so --benchmark needs --metric base or --metric plus")
    dataset = next(iter(log.eval), "").rpartition("/")[0].lower()
    for name in tests:
        attempts = [
            ItemResult(main.name, row, task, float(base in _PASSED and (name == "base" or plus in _PASSED)))
            for row, (task, base, plus) in enumerate(solutions, 1)
        ]
        benchmark = ledger.benchmark(dataset and (dataset if name == "base" else f"{dataset}_plus"))
        ledger.add_run(Run(benchmark, [], results=attempts, measured_on=log.date))
    return ledger.close(
        NAME, f"The model is named by the file, and the score is pass@1 on the {' and '.join(tests)} tests."
    )
