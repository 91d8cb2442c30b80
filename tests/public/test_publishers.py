"""What a project does when a publisher fails or changes. Every address is that of a server on loopback."""

import json
from dataclasses import replace

import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.sources.dated import take_in_dated
from benchmetry.sources.feeds import feed_offers, overdue_sources, public_offer, run_offers
from benchmetry.sources.intake import take_in, take_in_all
from benchmetry.sources.public import PUBLIC_SOURCES
from benchmetry.sources.stored import read_sources
from benchmetry.tables.ingest import SOURCES
from benchmetry.tables.readings import READ_SCORES
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.store import Store
from support.feed_server import Answer, feed_server
from support.projects import APRIL, MARCH, MAY, invoke, write
from support.public_bodies import BODIES, GPQA, INDEX, files_of, write_mirror, zipped

# A column or field of each source, and what the message says once it has another name.
RENAMED = {
    "epoch": ("mean_score", "gpqa_diamond.csv"),
    "benchpress": ("observed", "`observed`"),
    "bfcl": ("Overall Acc", "'Overall Acc'"),
    "aider": ("pass_rate_2", "'pass_rate_2'"),
    "terminal-bench-items": ("accuracy", "'accuracy'"),
    "swebench": ("resolved", "'resolved'"),
    "swebench-verified-items": ("responses", "no responses"),
    "tau2-bench": ("pass_1", "'pass_1'"),
    "bullshitbench": ("score_2", "'score_2'"),
    "livebench": ("model", "'model'"),
    "forecastbench": ("Brier Overall", "'Brier Overall'"),
    "openhands-index": ("benchmark", "'benchmark'"),
    "swebench-pro-items": ("responses", "no responses"),
    "gso-items": ("responses", "no responses"),
    "vectara": ("Hallucination Rate", "'Hallucination Rate'"),
    "lmarena": ("model_name", "Parquet"),
    "benchpress-full": ("benchmark_id", "'benchmark_id'"),
    "benchlm": ("authors", "'authors'"),
    "genai-prices": ("output_mtok", "'output_mtok'"),
    "models-dev": ("cost", "'cost'"),
}


def project_with(root, settings=""):
    write(root / "benchmetry.toml", f"{settings}\n[download]\nretries = 0\n")
    return Project.open(root, create=True)


def published(project, day):
    """The `sources` table by source, and the notices."""
    work = read_sources(Store(project), Snapshots(project).states(day))
    rows = Store(project).load(SOURCES, work.tables[SOURCES.name]).iter_rows(named=True)
    return {row["source"]: row for row in rows}, [(notice.subject, notice.message) for notice in work.notices]


@pytest.fixture(scope="module")
def server():
    with feed_server(Answer(status=404)) as server:
        yield server


def served(server, source, body=None):
    """Serve a source's files, and return its offer and the path of the file that has its results."""
    base, files, offer = server.url.rpartition("/")[0], files_of(source, body), public_offer(source, None)
    server.files = {f"/{name}": Answer(content) for name, content in files.items()}
    server.files["/constants.js"] = Answer('export const RELEASES = [\n  "2030-01-01",\n];')
    server.files["/tree.json"] = Answer(json.dumps({"tree": [{"path": name} for name in files]}))
    index = {"livebench": "constants.js", "openhands-index": "tree.json"}.get(source, next(iter(files)))
    return replace(
        offer, url=f"{base}/{index}", folder=offer.folder and replace(offer.folder, url=base)
    ), f"/{[*files][-1]}"


@pytest.mark.parametrize("source", PUBLIC_SOURCES)
def test_a_broken_reply_leaves_the_last_good_snapshot_in_use(tmp_path, server, source):
    one_run = (
        {name: body for name, body in BODIES[source].items() if "/zed/" in name} if "openhands" in source else None
    )
    project, (offer, path) = project_with(tmp_path), served(server, source, one_run)
    good = take_in(project, offer, MARCH)
    assert (good.status, good.losses) == ("new", ())
    whole, (column, named) = server.files[path].body, RENAMED[source]
    renamed = (
        zipped(gpqa_diamond=GPQA.replace(column, "x")) if source == "epoch" else whole.replace(column.encode(), b"x")
    )
    replies = [
        (Answer(b""), ["empty", "no column", "not valid JSON"]),
        (Answer(renamed), [named]),
        (Answer(whole[:-9], headers={"Content-Length": len(whole)}), ["broke off"]),
        (Answer(whole[:-3]), ["cut short", "not valid JSON", "zip", "Parquet", "LEADERBOARD_END"]),
    ]
    for reply, causes in replies:
        server.files[path] = reply
        assert take_in(project, offer, APRIL).status == "stale"
        sources, notices = published(project, APRIL)
        problem = sources[source]["problem"]
        assert problem.startswith(source) and any(cause in problem for cause in causes), problem
        assert (sources[source]["health"], sources[source]["rows_accepted"]) == ("stale", good.reading.accepted)
        assert any(subject == source and problem in message for subject, message in notices)


def test_a_submitters_contact_details_are_never_stored(tmp_path, server):
    assert take_in(project_with(tmp_path), served(server, "tau2-bench")[0], MARCH).status == "new"
    assert not any(b"someone@" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def epoch_export(models=8, stderr="stderr", vpct=True):
    rows = "".join(f"m{m},0.{m + 1},0.01\n" for m in range(models))
    others = {"vpct_external": "Model version,Correct\nm0,0.4\n"} if vpct else {}
    gpqa, mmlu = f"Model version,mean_score,{stderr}\n{rows}", "Model version,EM\n" + "m0,0.5\n" * 20
    return zipped(gpqa_diamond=gpqa, mmlu_external=mmlu, epoch_capabilities_index=INDEX, **others)


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        ({"stderr": "se"}, "gpqa_diamond.csv no longer gives stderr"),
        ({"vpct": False}, "vpct_external.csv no longer gives scores"),
        ({"models": 5}, "gpqa_diamond.csv fell from 8 rows of scores to 5"),
    ],
)
def test_a_loss_is_on_record_until_it_is_mended_or_accepted(tmp_path, change, loss):
    project, offer = project_with(tmp_path), public_offer("epoch", tmp_path / "mirror")

    def health(day, export, **options):
        write_mirror(tmp_path / "mirror", "epoch", export)
        take_in(project, offer, day, **options)
        return published(project, day)[0]["epoch"]["health"]

    assert [health(MARCH, epoch_export()), health(APRIL, epoch_export(**change))] == ["ok", "degraded"]
    sources, notices = published(project, APRIL)
    assert loss in sources["epoch"]["problem"] and any(loss in message for _, message in notices)
    assert loss in overdue_sources(project, Snapshots(project).states(APRIL), APRIL)["epoch"]
    later = epoch_export(**{"models": 9} | change)
    assert [health(MAY, later), health(MAY, epoch_export()), health(MAY, later)] == ["degraded", "ok", "degraded"]
    assert health(MAY, later, accept_changes=True) == "ok"


MIRRORED = ("epoch", "benchpress", "bfcl", "aider", "swebench")


def run_from(mirror, project):
    offers = run_offers(project, today(), public=True, mirror=mirror)
    return {each.source: each for each in take_in_all(project, offers, today(), lambda _: None)}


@pytest.fixture
def old_mirror(tmp_path):
    for source in MIRRORED:
        write_mirror(tmp_path / "mirror", source)
    return tmp_path / "mirror"


def test_a_mirror_that_is_older_than_a_source_skips_it_with_a_notice(tmp_path, old_mirror, few_stages):
    project = project_with(tmp_path / "project")
    assert not any(outcome.problem for outcome in run_from(old_mirror, project).values())
    sources, notices = published(project, today())
    assert set(sources) == set(MIRRORED)
    assert {subject for subject, message in notices if "skipped" in message} == PUBLIC_SOURCES.keys() - sources.keys()
    assert "Skipped livebench" in invoke(project.root, "run", "--public", "--mirror", old_mirror)
    folder = write_mirror(old_mirror, "forecastbench")
    assert run_from(old_mirror, project)["forecastbench"].status == "new"
    folder.rename(tmp_path / "elsewhere")
    assert run_from(old_mirror, project)["forecastbench"].status == "stale"


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ('exclude_licences = ["nc"]', set(MIRRORED) - {"swebench"}),
        ('exclude_licences = ["CC-BY"]\nexclude = ["bfcl"]', set(MIRRORED) - {"swebench", "epoch", "bfcl"}),
        ('exclude_licenses = "Non-commercial"', set(MIRRORED) - {"swebench"}),
        ('only = ["aider"]', {"aider"}),
    ],
)
def test_a_choice_of_sources_holds_for_those_already_read(tmp_path, old_mirror, choice, kept):
    run_from(old_mirror, project_with(tmp_path / "project"))
    project = project_with(tmp_path / "project", f"[sources]\n{choice}")
    assert {name for name, outcome in run_from(old_mirror, project).items() if outcome.reading} == kept
    assert set(published(project, today())[0]) == kept


def test_a_feed_is_left_out_by_its_licence_and_is_not_fetched(tmp_path, server):
    feed = f'[feeds.board]\nurl = "{server.url}"\nlicense = "Attribution-NonCommercial 4.0"'
    project, asked = project_with(tmp_path, f'[sources]\nexclude_licences = ["NC"]\n{feed}'), len(server.requests)
    assert take_in(project, feed_offers(project, "board")[0], MARCH).status == "excluded"
    assert len(server.requests) == asked


@pytest.mark.parametrize("choice", ['exclude = ["swe-bench"]', 'exclude_licences = ["GPL"]'])
def test_a_choice_that_matches_nothing_is_refused(tmp_path, old_mirror, choice):
    with pytest.raises(BenchmetryError, match=r"sources\.exclude"):
        run_from(old_mirror, project_with(tmp_path / "project", f"[sources]\n{choice}"))


def test_a_feed_that_has_a_later_sources_name_stays_the_users(tmp_path, server):
    project = project_with(tmp_path, f'public = true\nmirror = "mirror"\n[feeds.livebench]\nurl = "{server.url}"')
    assert [(offer.url, offer.public) for offer in feed_offers(project, "livebench")] == [(server.url, False)]


def test_a_backfill_knows_livebenchs_earlier_releases_and_no_later_one(tmp_path):
    for day, release in ((MARCH, "2026_01_01"), (APRIL, "2026_03_15")):
        files = {name.replace("2030_01_01", release): content for name, content in files_of("livebench").items()}
        write_mirror(tmp_path / "history" / str(day), "livebench", files)
    project = project_with(tmp_path / "project")
    outcomes = take_in_dated(project, tmp_path / "history", MAY, lambda _: None)
    known = [set(Store(project).load(READ_SCORES, each.reading.tables[READ_SCORES.name])["file"]) for each in outcomes]
    assert known == [{"table_2026_01_01.csv"}, {"table_2026_01_01.csv", "table_2026_03_15.csv"}]
