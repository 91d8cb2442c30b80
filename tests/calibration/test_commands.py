"""`explain` and `predict`, on the demo project."""

import csv
import io
import json

import pytest

from benchmetry.errors import BenchmetryError
from support import benchmetry, query
from support.projects import invoke, write


def as_json(project, *arguments):
    return json.loads(invoke(project, *arguments, "--format", "json"))


def test_explain_traces_an_estimate_to_measured_scores(demo_project):
    cell = as_json(demo_project, "explain", "SIM-ASTER-3-120B", "sim-olympiad")
    assert sum(part["weight"] * part["prediction"] for part in cell["parts"]) == pytest.approx(cell["score"])
    measured = dict(query(demo_project, "SELECT benchmark, score FROM scores WHERE model = ?", cell["model"]))
    curves = [part for part in cell["parts"] if part["part"] == "curve"]
    assert curves and all(part["source_score"] == measured[part["source_benchmark"]] for part in curves)
    text = benchmetry(demo_project, "explain", "sim-aster-3-120b", "sim-olympiad").stdout
    assert f"estimated at {cell['score']:.1f}" in text and f"Tier {cell['tier']}" in text


def test_explain_covers_measured_suspect_and_empty_cells(demo_project):
    text = invoke(demo_project, "explain", "sim-aster-3-120b", "sim-geometry", "--format", "csv")
    assert all(row["source"] and row["row"] for row in csv.DictReader(io.StringIO(text))) and text.count("\n") > 1
    assert "Suspect" in invoke(demo_project, "explain", "sim-cedar-1-8b", "sim-geometry")
    assert "modality" in as_json(demo_project, "explain", "sim-hazel-1-8b", "sim-charts")["reason"]
    assert "sim-geometry" in benchmetry(demo_project, "explain", "sim-hazel-1-8b", "geometri", code=1).stderr


def test_predict_takes_arguments_or_a_file(demo_project, tmp_path):
    file = write(tmp_path / "new.csv", "benchmark,score\nsim-geometry,69\nSIM-science,70\nunheard-of,5\n")
    typed = as_json(demo_project, "predict", "sim-geometry=69", "sim-science=70%", "--modalities", "text")
    assert as_json(demo_project, "predict", file, "--modalities", "text") == typed
    assert [cell["benchmark"] for cell in typed["empty"]] == ["sim-charts"]
    suggested = {row["benchmark"] for row in typed["run_next"]}
    assert len(suggested) == 5 and not suggested & {"sim-geometry", "sim-science", "sim-charts"}


def test_predict_counts_a_known_models_stored_scores(demo_project):
    cells = as_json(demo_project, "predict", "--model", "sim-aster-3-120b")["cells"]
    stored = dict(query(demo_project, "SELECT benchmark, score FROM completed_scores WHERE model = 'sim-aster-3-120b'"))
    assert {cell["benchmark"]: cell["score"] for cell in cells} == pytest.approx(stored)
    n_stored = sum(cell["tier"] == "measured" for cell in cells)
    text = invoke(demo_project, "predict", "--model", "sim-aster-3-120b", "sim-olympiad=50")
    assert f"from {n_stored + 1} scores ({n_stored} stored)" in text and "high is within 5 points" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sim-geometry=high"], "not a number"),
        (["sim-geometry=140"], "outside 0-100"),
        (["sim-geometry=40", "sim-geometry=50"], "given twice"),
        (["geometri=40"], "Nearest: 'sim-geometry'"),
        (["absent.csv"], "neither a file nor a score"),
        (["--model", "sim-astor-3-120b"], "Nearest: .*'sim-aster-3-120b'"),
    ],
)
def test_predict_names_a_mistake(demo_project, arguments, message):
    with pytest.raises(BenchmetryError, match=message):
        invoke(demo_project, "predict", *arguments)
