"""Logs that the real tools write, and subsets that they must accept. Both run offline, on their dummy models."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import polars as pl
import pytest

from benchmetry.tables import versioned_tables
from benchmetry.tables.readings import READ_ITEMS, READ_RESPONSES, READ_RUNS, READ_SCORES
from benchmetry.warehouse.reader import Warehouse
from support import ROOT, query
from support.logs import PROMPT, SECRET, everything, read, read_all, rows
from support.projects import invoke, write

TOOLS = ROOT / ".tools" / "harnesses" / "bin"
SCRIPTS = Path(__file__).with_name("harness_scripts")
# The `lm_eval` command, without its index of the thousands of tasks that it ships.
LM_EVAL = """import functools, lm_eval.__main__, lm_eval.tasks as tasks
tasks.TaskManager = functools.partial(tasks.TaskManager, include_defaults=False)
lm_eval.__main__.cli_evaluate()"""
pytestmark = pytest.mark.skipif(
    not (TOOLS / "inspect").exists(), reason="install tests/harness-requirements.txt into .tools/harnesses"
)


def tool(folder, program, *arguments):
    offline = {"PATH": os.defpath, "HOME": str(folder / "home"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    command = [TOOLS / program, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=offline, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_lm_evals_logs_are_read(folder):
    readings = read_all(folder / "lm-eval-logs")
    for reading in readings:
        responses = reading.rows(READ_RESPONSES).join(reading.rows(READ_ITEMS), on=["benchmark", "item"])
        choices = responses.filter(benchmark="toy")
        assert choices.height == 36, "the two tasks of the group"
        assert ((choices["answer"] == choices["key"]) == choices["score"].cast(bool)).all(ignore_nulls=False)
        part = pl.when(pl.col("harness").str.contains("macro average")).then("subset")
        means = (
            responses.group_by("harness", part).agg(pl.mean("score") * 100).group_by("harness").agg(pl.mean("score"))
        )
        assert dict(means.rows()) == pytest.approx(dict(rows(reading, READ_RUNS, "harness", "headline")))
    words = readings[0].rows(READ_SCORES).filter(benchmark="toy_words")
    assert words.select("harness", "score").rows() == [
        ("lm-eval, 0-shot, exact_match, whole", 75),
        ("lm-eval, 0-shot, exact_match, vowel", 25),
    ]
    assert rows(read_all(folder / "lm-eval-logs", metric="acc_norm")[1], READ_RESPONSES, "answer").count(None) == 0


def test_inspects_logs_are_read(folder):
    with zipfile.ZipFile(next((folder / "inspect-logs").glob("*.eval"))) as archive:
        assert archive.getinfo("header.json").compress_type == 93, "Zstandard"
    archived, plain = read_all(folder / "rough")
    for reading in (archived, plain):
        assert rows(reading, READ_SCORES, "score", "n_items") == [(50, 3)]
        assert sorted(rows(reading, READ_RESPONSES, "status")) == ["errored"] * 2 + ["scored"] * 6 + ["unscored"] * 2
        assert SECRET not in everything(reading)
    halted = read(folder / "halted")
    assert halted.rows(READ_SCORES).is_empty()
    assert "its status is error" in halted.warnings[0]
    best_of = read(folder / "best-of")
    assert rows(best_of, READ_SCORES, "harness") == ["inspect, multiple_choice, choice, pass_at_2"]
    assert rows(best_of, READ_RUNS, "harness", "headline") == [("inspect, multiple_choice, choice", None)]
    first, second = (rows(reading, READ_ITEMS, "item", "key", "sample_id") for reading in read_all(folder / "shuffled"))
    assert len(first) == 6
    assert set(first) == set(second)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Both tools' logs, and a project that ran the whole job on eight models' logs from each."""
    folder = tmp_path_factory.mktemp("harnesses")
    tool(folder, "python", SCRIPTS / "run_lm_eval.py")
    shutil.copy(SCRIPTS / "inspect_tasks.py", folder)
    tool(folder, "python", "inspect_tasks.py")
    write(folder / "project/benchmetry.toml", "catalog.fit_checkpoints = true\n")
    invoke(folder / "project", "run", folder / "lm-eval-logs", folder / "inspect-logs")
    return folder


@pytest.mark.parametrize(("benchmark", "n_items"), [("toy", 36), ("toy_choices", 24)])
def test_each_log_is_a_run_of_its_own_that_agrees_with_its_headline(folder, benchmark, n_items):
    project = folder / "project"
    runs = query(project, "SELECT count(DISTINCT model), bool_and(in_fit) FROM runs WHERE benchmark = ?", benchmark)
    assert runs == [(8, True)]
    assert query(project, "SELECT count(*) FROM responses WHERE benchmark = ?", benchmark) == [(8 * n_items,)]


def test_no_secret_or_prompt_is_published(folder):
    with Warehouse(folder / "project") as warehouse:
        published = repr([warehouse.table(table).rows() for table in versioned_tables()])
    assert "toy_choices" in published
    assert SECRET not in published
    assert PROMPT not in published


def check_subset_run(project, benchmark, folder):
    """The tool ran exactly the chosen items, and `score` takes its log."""
    chosen = invoke(project, "subset", benchmark, "--size", 10).split()
    reading = read(folder)
    assert len(chosen) == 10
    assert sorted(rows(reading, READ_RESPONSES, "item")) == sorted(chosen)
    assert all(rows(reading, READ_SCORES, "partial"))
    (scored,) = json.loads(invoke(project, "score", benchmark, folder, "--format", "json"))
    assert scored["n_items"] == 10


def test_lm_eval_runs_a_subset(folder):
    project, subset = folder / "project", folder / "subset.json"
    invoke(project, "subset", "toy", "--size", 10, "--for", "lm-eval", "--output", subset)
    tool(
        folder,
        *("python", "-c", LM_EVAL),
        *("--model", "dummy", "--model_args", "pretrained=sim/new", "--include_path", "tasks"),
        *("--tasks", ",".join(json.loads(subset.read_text())), "--samples", subset),
        *("--log_samples", "--output_path", "lm-eval-subset"),
    )
    check_subset_run(project, "toy", folder / "lm-eval-subset")


def test_inspect_runs_a_subset(folder):
    project, logs = folder / "project", folder / "inspect-subset"
    ids = invoke(project, "subset", "toy_choices", "--size", 10, "--for", "inspect").strip()
    tool(folder, "inspect", "eval", "inspect_tasks.py", "--sample-id", ids, "--log-dir", logs, "--display", "none")
    check_subset_run(project, "toy_choices", logs)
