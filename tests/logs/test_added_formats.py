"""Formats that a project or another package describes."""

import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import discover, read_documents
from benchmetry.sources.logs import extensions
from benchmetry.sources.reading import Document
from benchmetry.tables.readings import READ_RESPONSES, READ_SCORES
from benchmetry.warehouse.code_version import code_fingerprint
from support.logs import read, rows, write
from support.projects import invoke

GRADER = """
name = "Our grader"
signature = ["grader", "suites"]
rows = "suites.*.cases"
model = "{/run.model}"
benchmark = "{$1}"
item = "{id}"
score = "verdict"
values = { good = 1, bad = 0 }
"""
PLUGIN = """
def load(path):
    return [dict(zip("ms", line.split())) for line in path.read_text().splitlines()[1:]]

FORMAT = {"name": "Slate", "opening": "SLATE", "load": load, "model": "{m}", "benchmark": "sums", "score": "s"}
"""


def describe(project, text):
    (project / "formats").mkdir(exist_ok=True)
    (project / "formats" / "grader.toml").write_text(text)


def graded(path):
    cases = [{"id": 1, "verdict": "good"}, {"id": 2, "verdict": "bad"}]
    return write(path, {"grader": 1, "run": {"model": "toy"}, "suites": {"sums": {"cases": cases}}})


def test_a_project_describes_a_format(tmp_path):
    describe(tmp_path, GRADER)
    path = graded(tmp_path / "in" / "a.out")
    assert discover([path.parent], tmp_path).bundles == [[path]]
    reading = read_documents([Document(path.name, path)], ReadOptions(), tmp_path)
    assert rows(reading, READ_RESPONSES, "model", "benchmark", "item", "score") == [
        ("toy", "sums", "1", 1),
        ("toy", "sums", "2", 0),
    ]


def test_a_dry_run_knows_the_projects_formats(tmp_path):
    describe(tmp_path, GRADER)
    assert "Our grader" in invoke(tmp_path, "run", "--dry-run", graded(tmp_path / "in" / "a.out").parent)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(GRADER + "scroe = 1", "scroe"), (GRADER + "[", "not valid TOML"), ('name = "a"\nscore = "s"', "signature")],
)
def test_a_faulty_description_is_named(tmp_path, text, cause):
    describe(tmp_path, text)
    with pytest.raises(BenchmetryError, match=rf"grader\.toml.*{cause}"):
        discover([tmp_path], tmp_path)


def test_a_package_adds_a_format_and_its_code_counts_in_the_fingerprint(tmp_path, monkeypatch, request):
    site = tmp_path / "site"
    (site / "slate-1.dist-info").mkdir(parents=True)
    (site / "slate-1.dist-info" / "METADATA").write_text("Name: slate\nVersion: 1\n")
    (site / "slate-1.dist-info" / "entry_points.txt").write_text("[benchmetry.formats]\nslate = slate_format:FORMAT\n")
    (site / "slate_format.py").write_text(PLUGIN)
    (tmp_path / "a.slate").write_text("SLATE\ntoy 0.5\nother 0.25\n")
    monkeypatch.syspath_prepend(site)
    extensions._installed.cache_clear()
    request.addfinalizer(extensions._installed.cache_clear)
    assert rows(read(tmp_path / "a.slate"), READ_SCORES, "model", "score") == [("toy", 50), ("other", 25)]
    before = code_fingerprint.__wrapped__()
    (site / "slate_format.py").write_text(PLUGIN + "# changed")
    assert code_fingerprint.__wrapped__() != before
