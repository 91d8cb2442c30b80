"""`benchmetry.open` answers as the command line does, and refuses what that would."""

import inspect
import json
from dataclasses import replace

import polars as pl
import pytest

import benchmetry
from benchmetry.cli.main import COMMANDS
from benchmetry.errors import BenchmetryError, UsageError
from benchmetry.warehouse.export import spreadsheet_safe
from support.projects import invoke, write

STRONG, WEAK = "sim-aster-3-120b", "sim-birch-1-8b"


@pytest.fixture(scope="module")
def project(demo_project):
    return benchmetry.open(demo_project)


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("best", ["coding"], {"released_by": "2024-12-31", "top": 3}),
        ("versus", [STRONG, WEAK], {}),
        ("compare", [STRONG, WEAK], {"benchmark": "sim-quiz", "alpha": 0.2}),
        ("audit", ["sim-quiz"], {"section": "models", "limit": 4}),
    ],
)
def test_a_methods_rows_are_what_its_command_prints(project, name, arguments, keywords):
    rows = getattr(project, name)(*arguments, **keywords).rows
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in keywords.items()]
    assert rows.height
    assert spreadsheet_safe(rows).write_csv() == invoke(project.folder, name, *arguments, *flags, "--format", "csv")


def test_a_subset_is_the_commands(project):
    found = project.subset("sim-quiz", size=12)
    assert found.rows["item"].to_list() == invoke(project.folder, "subset", "sim-quiz", "--size", 12).split()
    assert found.selector().split() == found.rows["item"].to_list()


def test_a_prediction_is_the_commands_from_a_dictionary_or_a_file(project):
    file = project.folder / "new-scores.csv"
    scores = dict(pl.read_csv(file).select("benchmark", "score").rows())
    printed = json.loads(invoke(project.folder, "predict", file, "--format", "json"))["cells"]
    for found in (project.predict(scores, model="sim-newcomer"), project.predict(file)):
        assert found.rows.to_dicts() == printed


def test_sql_takes_parameters_as_values(project):
    assert project.sql("SELECT ? AS text", ["'; DROP TABLE scores; --"]).item() == "'; DROP TABLE scores; --"
    with pytest.raises(BenchmetryError, match="read-only"):
        project.sql("CREATE TABLE notes (x INT)")


def test_sql_keeps_repeated_names_apart_and_reports_a_late_error(project):
    assert project.sql("SELECT 1 AS a, 2 AS a").to_dicts() == [{"a": 1, "a_1": 2}]
    with pytest.raises(BenchmetryError, match=r"^Conversion Error"):
        project.sql("SELECT if(i < 900000, '1', 'x')::INT FROM range(1000000) AS t(i)")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"top": 0}, "top: Input should be greater"),
        ({"max_price": float("nan")}, "max_price"),
        ({"released_by": "last May"}, "released_by"),
        ({"open_source": True}, "open_source: Unexpected"),
        ({"within": 1, "frontier": True}, "not both"),
    ],
)
def test_a_wrong_argument_is_named(project, keywords, message):
    with pytest.raises(UsageError, match=message):
        project.best(**keywords)


def test_every_method_is_a_command(project):
    commands = {name for section in COMMANDS.values() for name in section}
    for name, method in inspect.getmembers(project, inspect.ismethod):
        if not name.startswith("_"):
            assert name in commands
            assert not {"warehouse", "root"} & set(inspect.signature(method).parameters)


def test_a_notebook_shows_a_results_frames_and_keeps_names_as_text(project):
    shown = replace(project.best(), leader="<script>")._repr_html_()
    assert "<table" in shown and "&lt;script&gt;" in shown and "<script>" not in shown


def test_a_run_publishes_what_it_can_read_and_then_raises(tmp_path, few_stages):
    project = benchmetry.open(tmp_path / "new")
    with pytest.raises(BenchmetryError, match="does not exist yet"):
        project.best()
    with pytest.raises(UsageError, match=r"options\.benchmrk"):
        project.run("scores.csv", benchmrk="exam")
    good, bad = write(tmp_path / "good.csv", "model,score\na,20\nb,40\n"), write(tmp_path / "bad.csv", "model,score\n")
    with pytest.raises(BenchmetryError, match=r"bad\.csv"):
        project.run(str(good), bad, benchmark="exam")
    assert project.sql("SELECT model, benchmark, score FROM scores ORDER BY 1").rows() == [
        ("a", "exam", 20),
        ("b", "exam", 40),
    ]
    again = project.run(good)
    assert (again.published, again.version, again.rows["status"].to_list()) == ([], 1, ["unchanged"])
    with pytest.raises(BenchmetryError, match="no version 2"):
        benchmetry.open(project.folder, version=2).best()
