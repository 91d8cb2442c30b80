import csv
import io
import json
import zipfile

import polars as pl
import pytest

from benchmetry.sources.public import PUBLIC_SOURCES
from benchmetry.sources.reading import Document
from benchmetry.tables.ingest import REJECTED_ROWS
from support import DATA, needs_data
from support.catalogue import catalogue, public_readings, public_tables
from support.projects import invoke

pytestmark = needs_data


@pytest.fixture(scope="module")
def tables():
    return catalogue(**public_tables())


def rows_read(reading):
    return reading.accepted + reading.rows(REJECTED_ROWS).height + sum(reading.skipped.values())


@pytest.mark.parametrize("folder", ["mirror", "later"])
def test_every_row_of_epochs_exports_is_accounted_for(folder):
    path = DATA / folder / "epoch" / "benchmark_data.zip"
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist() if name.endswith(".csv")]
    reading = PUBLIC_SOURCES["epoch"].read(Document(path.name, path))
    assert rows_read(reading) == sum(len(list(csv.DictReader(io.StringIO(text)))) for text in texts)
    assert not reading.warnings
    reasons = reading.rows(REJECTED_ROWS)["reason"]
    assert reasons.str.contains("another size").to_list() == [True] * 4, "only the four misfiled rows are rejected"


def test_no_other_source_loses_or_repeats_a_row():
    """The mirror's files are frozen, so a count moves only if a reader stops accounting for each row once."""
    counts = {name: rows_read(reading) for name, reading in public_readings().items() if name != "epoch"}
    assert counts == {
        **{"benchpress": 2604, "bfcl": 109, "aider": 69, "terminal-bench-items": 112, "swebench": 322},
        **{"swebench-verified-items": 134, "tau2-bench": 177, "bullshitbench": 152, "livebench": (121 + 46) * 7},
        **{"forecastbench": 124, "openhands-index": 215, "swebench-pro-items": 14, "gso-items": 15, "vectara": 96},
        **{"benchlm": 2072, "genai-prices": 1481, "models-dev": 5013},
    }


def test_of_the_sites_entries_only_claude_3_7_is_held_out(tables):
    runs = tables["runs"].filter(pl.col("source").str.contains("^swebench$|verified|terminal"))
    held = runs.filter(~pl.col("in_fit"))
    assert held["run"].to_list() == ["claude-3-7-sonnet-20250219 [mini-SWE-agent]"]
    assert "52.8" in held["reason"].item() and "51 of 500" in held["reason"].item()
    assert runs.filter(headline=64.93).select("headline_check", "in_fit").rows() == [("denominator", True)]
    n_runs = dict(runs.group_by("benchmark").len().rows())
    assert n_runs.pop("terminal_bench_2") == rows_read(public_readings()["terminal-bench-items"]), "a run an entry"
    assert n_runs == {"swe_bench_verified": 159}, "an entry that two sources have is one run"


def test_bash_only_entries_compare_item_by_item(tables):
    a, b = (
        tables["responses"].filter(run=f"{model} [mini-SWE-agent]", benchmark="swe_bench_verified")["score"]
        for model in ("claude-sonnet-4-5-20250929", "gpt-5-2025-08-07_medium")
    )
    assert ((a > b).sum(), (a < b).sum()) == (53, 25), "the wins and losses in the leaderboard's own file"
    items = tables["items"].filter(benchmark="swe_bench_verified")
    assert items["subset"].n_unique() == items["item"].str.split("__").list.first().n_unique(), "a subset a repository"


def test_mixed_units_and_copies_are_caught(tables):
    observations = tables["observations"]
    mixed = observations.filter(status="mixed units")
    assert sorted(mixed.filter(benchmark="omnidocbench_1.5")["score"]) == [89.1, 91.2]
    rates = {"factscore", "longfact_concepts", "longfact_objects"}
    assert set(mixed["benchmark"]) == {"omnidocbench_1.5"}
    assert set(observations.filter(status="ambiguous")["benchmark"]) == {"hle", "gpqa_main", *rates}
    assert "gpqa_main" not in tables["scores"]["benchmark"]
    assert set(observations.filter(source="epoch", benchmark="aider_polyglot")["status"]) == {"republished"}


def test_one_benchmark_joins_and_near_twins_do_not(tables):
    sources = dict(tables["observations"].group_by("benchmark").agg(pl.col("source").n_unique()).rows())
    joined = {"hle": 3, "arc_agi_1": 3, "terminal_bench_2": 4, "aider_polyglot": 3}
    assert {name: sources[name] for name in joined} == joined, "every source that has it meets under the one name"
    for twin in ("arc_challenge", "hle_text", "terminal_bench_1", "bfcl_v3"):
        assert sources[twin] == 1, f"another source's benchmark has joined {twin}"
    assert set(tables["benchmarks"]["labels"]) == {"model-labelled"}
    agentic = dict(tables["harnesses"].filter(benchmark="hle").select("harness", "agentic").rows())
    assert (agentic["with tools"], agentic["no tools"]) == (True, False)


def test_the_traps_among_public_names(tables):
    spelt = tables["names"].filter("measured", kind="model").join(tables["models"], left_on="name", right_on="model")
    shown = {(source, text): name for source, text, name in spelt.select("source", "spelling", "display_name").rows()}
    assert (shown["epoch", "DeepSeek-R1"], shown["aider", "DeepSeek R1 (0528)"]) == ("DeepSeek-R1", "DeepSeek-R1-0528")
    assert shown["epoch", "fireworks/kimi-k2p5"] == "Kimi K2.5"
    assert set(spelt.filter(pl.col("name").str.contains("opus-4.6"))["canonical"]) == {"claude-opus-4.6"}
    assert set(spelt.filter(spelling="gemini-1.5-pro")["released"].cast(str)) == {"2024-09-24"}
    assert tables["models"].select("canonical", "display_name").null_count().row(0) == (0, 0)


def test_every_measured_cell_is_an_observation(tables):
    assert tables["scores"].join(tables["observations"], on=["model", "benchmark", "score"], how="anti").is_empty()


def test_the_names_command_proposes_accepts_and_reports_the_joins(public_project, tmp_path):
    (tmp_path / "warehouse.duckdb").symlink_to(public_project / "warehouse.duckdb")
    leads = json.loads(invoke(tmp_path, "names", "--format", "json"))
    assert leads and all(row["alias_line"].endswith(f"{row['alias']},{row['name']}") for row in leads)
    assert "reported by more than one source" in invoke(tmp_path, "names")
    assert "Added 1 line" in invoke(tmp_path, "names", "--accept", "1")
    assert (tmp_path / "aliases.csv").read_text().splitlines()[1:] == [leads[0]["alias_line"]]
    joins = json.loads(invoke(tmp_path, "names", "--joins", "--format", "json"))
    assert next(row["joined"] for row in joins if row["source"] == "benchpress") >= 70, (
        "most of BenchPress's models join"
    )
