"""What leaves the project: the report, the site and the hooks' messages."""

import base64
import gzip
import json
import re
import subprocess

import dagster as dg
import polars as pl
import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.pipelines import build_definitions
from benchmetry.publishing.cleaning import without_folders
from benchmetry.publishing.target import Target
from benchmetry.warehouse.deliveries import announced_path
from benchmetry.warehouse.project import Project
from benchmetry.workflows.alerts import Alerts
from benchmetry.workflows.status import status
from support import ROOT
from support.projects import copy_of, invoke, scores_csv, write
from support.s3_server import SECRET, TOOLS, needs_s3, s3_address, s3_server

SETTINGS = """
catalog.reference = ["*/board.csv", "*/secret.csv"]
feeds.restricted = {glob = "../restricted.csv", licence = "CC BY-NC 4.0"}
schedule.on_change = ["sh", "-c", "cat >> changes.txt"]
schedule.on_failure = ["sh", "-c", "cat >> failures.txt"]
"""
FILES = {
    "board.csv": scores_csv(range(4), "abc") + "m9,a,rejected-plover\n",
    "secret.csv": "model,a,b,c,nightjar-exam\nproject-nightjar,91.3,93.7,90.1,50\n",
    "restricted.csv": "model,a,b,c\nosprey,81.3,83.7,80.1\n",
    "ours.csv": "model,benchmark,score\nheron,a,44\nheron,heron-quiz,55\nm1,heron-quiz,66\n",
    "answers.csv": "model,benchmark,item,correct\nheron,heron-sums,q1,1\nheron,heron-sums,q2,0\n",
    "items.csv": "benchmark,item,text\nheron-sums,q1,How many curlews?\nheron-sums,q2,And two more curlews?\n",
    "team/aliases.csv": "alias,name\nnightjar-v0,project-nightjar\nheron-v0,heron\n",
    "team/models.csv": "model,developer\nproject-nightjar,Nightjar Labs\nheron,Heron Labs\n",
    "team/benchmarks.csv": "benchmark,title\nnightjar-exam,The Nightjar Exam\nheron-quiz,The Heron Quiz\n",
    "team/prices.csv": "model,input_price,output_price\nproject-nightjar,1,2\nheron,1,2\nm1,1,2\n",
    "team/corrections.csv": "model,benchmark,score,reason\nproject-nightjar,a,92,nightjar's typo\nm0,a,21,A typo\n",
    "team/verdicts.csv": "benchmark,item,verdict\nnightjar-exam,q1,drop\nheron-sums,q1,drop\n",
}


@pytest.fixture(scope="module")
def _team(tmp_path_factory):
    """Version 1 has every source. Version 2, which is on the site, lacks a withdrawn one and a licence."""
    folder = tmp_path_factory.mktemp("publishing") / "my home [1]"
    paths = {name: write(folder / name, text) for name, text in FILES.items()}
    root = write(folder / "team/benchmetry.toml", SETTINGS).parent
    files = [path for name, path in paths.items() if "/" not in name and name != "restricted.csv"]
    write(root / "first-run.txt", invoke(root, "run", *files))
    write(root / "benchmetry.toml", f'{SETTINGS}sources.exclude_licences = "NC"\npublish.target = "site"\n')
    write(root / "withdrawal.txt", invoke(root, "withdraw", paths["secret.csv"]))
    return folder


@pytest.fixture
def team(_team, tmp_path):
    return copy_of(_team, tmp_path / "copy") / "team"


def manifest(site):
    return json.loads((site / "latest.json").read_text())


def table(site, name):
    return pl.read_parquet(site / manifest(site)["tables"][name], glob=False)


def readable(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False).write_json()
    packs = re.findall(r"H4sI[A-Za-z0-9+/=]{20,}", text := path.read_text())
    return text + "".join(gzip.decompress(base64.b64decode(pack)).decode(errors="replace") for pack in packs)


def traces(place, *words):
    files = [path for path in (place, *place.rglob("*")) if path.is_file()]
    return {(path.name, word) for path in files for word in words if word in readable(path).lower()}


def test_a_withdrawn_source_and_an_excluded_licence_leave_no_trace_in_the_report(team):
    invoke(team, "report")
    assert traces(team / "report.html", "heron", "nightjar", "osprey", "secret.csv") == {("report.html", "heron")}


def test_a_run_says_which_scores_it_removed_and_how_to_get_them_back(_team):
    said = (_team / "team/withdrawal.txt").read_text()
    assert re.search(r"Removed 4 measured scores of .*secret.csv: project-nightjar on a \(92\).*withdraw --undo", said)
    assert re.search(r"Removed 3 measured scores of .*restricted.csv: osprey on a \(81.3\).*\[sources\]", said)


def test_the_first_run_with_a_non_commercial_source_names_it(_team):
    first, second = ((_team / "team" / name).read_text() for name in ("first-run.txt", "withdrawal.txt"))
    assert re.search(r"non-commercial use only: .*restricted.csv.*exclude_licences", first)
    assert "non-commercial use only" not in second


def test_the_site_holds_the_current_version_and_nothing_private(_team):
    site = _team / "team/site"
    assert table(site, "versions")["version"].to_list() == [manifest(site)["version"]] == [2]
    assert table(site, "scores").height == 16
    assert ".../board.csv" in table(site, "sources")["source"]
    board = json.loads((site / manifest(site)["boards"]["overall"]).read_text())
    assert [row["canonical"] for row in board] == table(site, "model_leaderboard")["canonical"].to_list() != []
    assert not traces(site, "nightjar", "osprey", "curlew", "my home", str(_team.parent).lower())
    assert table(site, "rejected_rows")["text"].to_list() == [None]


def test_one_flag_leaves_out_own_data(team, tmp_path, through_dagster):
    assert "own data" not in invoke(team, "publish", site := tmp_path / "open", "--without-own-data")
    assert not traces(site, "heron", "nightjar", "osprey", "ours.csv")
    assert (table(site, "scores").height, table(site, "prices").height) == (12, 0)
    assert table(site, "corrections").select("model", "score").rows() == [("m0", 21)]


def test_without_a_reference_the_flag_does_not_pass_all_data_as_one(project, tmp_path):
    with pytest.raises(BenchmetryError, match="nothing to publish"):
        invoke(project, "publish", tmp_path / "site", "--without-own-data")


def test_a_rollback_reaches_the_site_but_brings_back_nothing_withdrawn(team):
    invoke(team, "rollback", 1)
    assert manifest(team / "site")["version"] == 1
    assert not traces(team / "site", "nightjar", "osprey")
    assert len(list((team / "site/data").iterdir())) == 1


@pytest.mark.parametrize("place", [".", "store/site", "inbox/site"])
def test_a_site_never_lands_among_the_inputs(project, place):
    with pytest.raises(BenchmetryError, match="inputs"):
        invoke(project, "publish", project / place)


def test_a_site_that_fails_is_told_and_is_tried_again(_team, team):
    root = _team / "team"
    write(team / "benchmetry.toml", (root / "benchmetry.toml").read_text().replace('"site"', '"home"'))
    write(team / "benchmetry.toml", re.sub(r"feeds.*\n", "", (team / "benchmetry.toml").read_text()))
    page = write(team / "home/index.html", "Our home page")
    with pytest.raises(BenchmetryError, match=r"out of date.*another site's index.html"):
        invoke(team, "run", "--quiet")
    assert page.read_text() == "Our home page"
    assert "another site's" in (team / "failures.txt").read_text()
    assert any("another site's" in problem for problem in status(team).problems)

    page.unlink()
    definitions = build_definitions(team)
    sensor = definitions.resolve_sensor_def("refresh_site")
    assert sensor.evaluate_tick(dg.build_sensor_context(definitions=definitions)).run_requests
    assert definitions.resolve_job_def("publish_site").execute_in_process().success
    assert manifest(team / "home")["version"] == 2
    assert not sensor.evaluate_tick(dg.build_sensor_context(definitions=definitions)).run_requests
    assert not status(team).failures


def test_a_failed_run_from_cron_calls_on_failure(team):
    with pytest.raises(BenchmetryError):
        invoke(team, "run", "--quiet", write(team / "empty.csv", ""))
    assert "empty.csv" in (team / "failures.txt").read_text()


def test_on_change_gets_each_version_once_from_a_command_or_from_serve(team):
    told = (team / "changes.txt").read_text()
    assert re.findall(r"Version (\d) of team is out", told) == ["1", "2"]
    assert "nightjar" not in told
    for is_known in (True, False):
        if not is_known:
            announced_path(Project(team)).unlink()
        Alerts(Project(team), print, _version=1, _has_looked=True).look()
        assert (team / "changes.txt").read_text().count("Version 2") == 2 - is_known


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/data", ".../data"),
        ("Read /data/a.csv.", "Read .../a.csv."),
        ("pretrained=/home/ann/final,dtype=half", "pretrained=.../final,dtype=half"),
        ("'/home/ann/my runs/b (1).csv' failed", "'.../b (1).csv' failed"),
        ("/home/ann/r.csv or /home/bob/r.csv", ".../1/r.csv or .../2/r.csv"),
        ("https://example.org/data/a.csv", None),
        ("org/model, 3 /4 and /database", None),
    ],
)
def test_a_path_is_cut_to_its_name(text, shown):
    assert without_folders([text], ["/data", "/home/ann/my runs/b (1).csv"]).get(text) == shown


def edition(folder, number):
    name = f"data/v{number}-{'0' * 12}"
    for path in (f"{name}/a.json", f"{name}/tables/b.json", "index.html"):
        write(folder / path, str(number))
    return write(folder / "latest.json", json.dumps({"folder": name, "version": number})).parent


@pytest.mark.parametrize("failing", ["b.json", "index.html", "latest.json"])
def test_a_failure_at_any_step_leaves_the_last_edition_whole(tmp_path, monkeypatch, failing):
    site, put = tmp_path / "site", Target._put
    target = Target.at("site", tmp_path)
    target.receive(edition(tmp_path / "one", 1))

    def break_at(self, folder, name):
        if name.endswith(failing):
            raise OSError("The line is down")
        put(self, folder, name)

    with monkeypatch.context() as patch, pytest.raises(BenchmetryError, match="The line is down"):
        patch.setattr(Target, "_put", break_at)
        target.receive(edition(tmp_path / "two", 2))
    assert [path.read_text() for path in (site / manifest(site)["folder"]).rglob("*.json")] == ["1", "1"]
    target.check_is_ours()
    target.receive(edition(tmp_path / "three", 3))
    assert [path.name[:2] for path in (site / "data").iterdir()] == ["v3"]


@needs_s3
def test_duckdb_reads_a_whole_version_from_s3_before_and_after_a_failure_midway(project, team, tmp_path):
    [query] = re.findall(r"^```duckdb\n(.*?)^```", (ROOT / "docs/publishing.md").read_text(), re.DOTALL | re.MULTILINE)

    def duckdb(sql):
        setup = f"""SET autoinstall_known_extensions = false; LOAD httpfs;
            CREATE SECRET (TYPE s3, KEY_ID 'owner', SECRET '{SECRET}owner', REGION 'us-east-1',
                ENDPOINT '127.0.0.1:{port}', USE_SSL false, URL_STYLE 'path');"""
        # conda-forge builds httpfs itself, so DuckDB's makers have not signed it.
        done = subprocess.run(
            [TOOLS / "duckdb", "-unsigned", "-csv", "-noheader", "-c", setup + sql], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]

    def editions():
        return {path.split("/")[5][:2] for path in duckdb("FROM glob('s3://boards/team/data/**/*.parquet')")}

    (tmp_path / "server").mkdir()
    with s3_server(tmp_path / "server") as port:
        assert SECRET not in invoke(project, "publish", s3_address(port, "owner"))
        first = duckdb(query)
        assert len(first) == 6

        with pytest.raises(BenchmetryError, match=r"s3://boards/team failed.*index\.html") as failure:
            invoke(team, "publish", s3_address(port, "data-only"))
        assert SECRET not in str(failure.value)
        assert (editions(), duckdb(query)) == ({"v1", "v2"}, first)

        invoke(team, "publish", s3_address(port, "owner"))
        assert (editions(), len(duckdb(query))) == ({"v2"}, 16)
