import gzip
import json
import re
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace
from unittest import mock

import dagster as dg
import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.pipelines import build_definitions
from benchmetry.sources.feeds import dropped_feeds, empty_feeds, feed_offers, is_followed, overdue_sources
from benchmetry.sources.intake import take_in
from benchmetry.tables.readings import READ_SCORES
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.store import Store
from support import query
from support.feed_server import Answer, feed_server
from support.processes import free_port
from support.projects import APRIL, MARCH, MAY, invoke, responses_csv, scores_csv, write

GOOD = scores_csv(range(10))
EDITED = GOOD.replace("m0,a,20", "m0,a,21")
UNSIZED = {"Content-Length": None}


def records(models):
    return [{"model": f"m{m}", "benchmark": "a", "score": 20.5 + m} for m in models]


def with_column_b(value):
    return re.sub(r",b,\d+", f",b,{value}", GOOD)


def follow(root, url, extra=""):
    download_settings = "[download]\ntimeout_seconds = 2\nretries = 2\nbackoff_seconds = 0.01\n"
    write(root / "benchmetry.toml", f'{download_settings}[feeds.board]\nurl = "{url}"\nlicence = "CC0"\n{extra}')
    return Project.open(root, create=True)


def fetch(project, day, **options):
    return take_in(project, feed_offers(project, "board")[0], day, **options)


@pytest.fixture
def waits(monkeypatch):
    seen = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=seen.append, time=time.time))
    return seen


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=503), "answered 503"),
        (Answer(status=404), "answered 404"),
        (Answer(GOOD[:-40], headers={"Content-Length": len(GOOD)}), "broke off"),
        (Answer(GOOD[:-2]), "cut short"),
        (Answer(EDITED[:-2]), "cut short"),
        (Answer(EDITED[:-2], headers=UNSIZED), "cut short"),
        (Answer(EDITED + "m10,a,5", headers=UNSIZED), "cut short"),
        (Answer(EDITED[: EDITED.index("m9")], headers=UNSIZED), "last lines are missing"),
        (Answer(gzip.compress(EDITED.encode())[:-15], headers={"Content-Encoding": "gzip"}), "broke off"),
        (Answer(with_column_b(0)), "on b have all turned to 0"),
        (Answer(with_column_b(100)), "on b have all turned to 100"),
        (Answer(with_column_b(0).replace("m9,b,0", "m9,b,52")), "0 times what they were"),
        (Answer(GOOD, headers={"Link": '<http://127.0.0.1:1/2>; rel="next"'}), "another server"),
        (Answer(GOOD, headers={"Link": '<?page=2>; rel="next"'}), "page 2 repeats"),
        (Answer(json.dumps({"results": records(range(20)), "next_cursor": "abc"})), "`next_cursor` tells"),
        (Answer(scores_csv(range(7)) + "".join(f"m{m},a,ERROR\n" for m in range(7, 13))), "rose from 0 to 6"),
        (Answer(""), "empty"),
        (Answer("model,benchmark,score\n"), "no "),
        (Answer("<!DOCTYPE html><html><body><h1>Bad gateway</h1></body></html>"), "web page"),
        (Answer(scores_csv(range(2))), "shrank from 20 usable rows to 4"),
        (Answer(scores_csv(range(10), scale=0.1)), "another scale"),
        (Answer(scores_csv(range(10), scale=30)), "another scale"),
    ],
)
def test_a_broken_feed_keeps_its_last_good_snapshot_until_it_recovers(tmp_path, answer, cause):
    with feed_server(Answer(GOOD)) as server:
        project = follow(tmp_path, server.url)
        assert fetch(project, MARCH).status == "new"
        server.answers = [answer]
        assert fetch(project, APRIL).status == "stale"
        server.answers = [Answer(GOOD)]
        assert fetch(project, MAY).status == "unchanged"
    march, april, may = (Snapshots(project).state("board", day) for day in (MARCH, APRIL, MAY))
    assert cause in april.problem
    assert april.content == march.content
    assert (march.problem, may.problem, may.unchanged_since) == (None, None, MARCH)


@pytest.mark.parametrize("text", [EDITED, EDITED[:-1], EDITED + "m10,a,55\n", GOOD.replace("m9,b,52", "m9,b,5")])
def test_a_whole_feed_needs_no_stated_length(tmp_path, text):
    with feed_server(Answer(GOOD, headers=UNSIZED), Answer(text, headers=UNSIZED)) as server:
        project = follow(tmp_path, server.url)
        assert [fetch(project, day).status for day in (MARCH, APRIL)] == ["new", "new"]


def test_responses_that_all_turn_wrong_keep_the_last_good_snapshot(tmp_path):
    good = responses_csv("quiz")
    with feed_server(Answer(good), Answer(good.replace(",1\n", ",0\n"))) as server:
        project = follow(tmp_path, server.url)
        fetch(project, MARCH)
        assert "all turned to 0" in fetch(project, APRIL).problem


def test_the_deadline_holds_while_a_server_drips_its_headers(tmp_path):
    with feed_server(Answer(drip=0.01)) as server:
        write(tmp_path / "benchmetry.toml", f'download.timeout_seconds = 1\nfeeds.board.url = "{server.url}"')
        with mock.patch("benchmetry.sources.download._TIMEOUTS_PER_DOWNLOAD", 0.3):
            assert "took over 0.3 s" in fetch(Project.open(tmp_path, create=True), MARCH).problem


def as_csv(rows, header="model,benchmark,score\n"):
    return header + "".join(f"{row['model']},a,{row['score']}\n" for row in rows)


def linked(body, address):
    return Answer(body, headers={"ETag": '"1"', "Link": address and f'<{address}>; rel="next"'})


@pytest.mark.parametrize(
    "page",
    [
        lambda rows, address: linked(json.dumps(rows), address),
        lambda rows, address: linked(as_csv(rows), address),
        lambda rows, address: linked(as_csv(rows) if rows[0]["model"] == "m0" else as_csv(rows, ""), address),
        lambda rows, address: linked("\n".join(map(json.dumps, rows)), address),
        lambda rows, address: Answer(json.dumps({"count": 12, "next": address, "results": rows})),
        lambda rows, address: Answer(json.dumps({"data": rows, "links": {"next": address}})),
    ],
)
def test_every_page_of_a_feed_is_read_with_the_feeds_password(tmp_path, page):
    addresses = ["/scores", "/scores?page=2&key=hunter2", "/scores?page=3&key=hunter2", None]
    with feed_server(Answer(status=404)) as server:
        server.files = {addresses[n]: page(records(range(4 * n, 4 * n + 4)), addresses[n + 1]) for n in range(3)}
        project = follow(tmp_path, f"http://me:word@127.0.0.1:{server.server_port}/scores")
        reading = fetch(project, MARCH).reading
        assert Store(project).load(READ_SCORES, reading.tables["read_scores"])["score"].sum() == 12 * 20.5 + 66
        del server.files[addresses[2]]
        assert fetch(project, APRIL).status == "stale"
    assert all("Authorization" in request and "If-None-Match" not in request for request in server.requests)
    assert not any(b"hunter2" in path.read_bytes() for path in project.store.rglob("*") if path.is_file())


def test_a_feed_with_too_many_pages_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmetry.sources.limits.PAGES", 3)
    with feed_server(*(linked(as_csv(records([n])), f"?page={n}") for n in range(9))) as server:
        assert "limit of 3 pages" in fetch(follow(tmp_path, server.url), MARCH).problem
    assert len(server.requests) == 3


def test_a_real_shrink_can_be_accepted(tmp_path):
    with feed_server(Answer(GOOD), Answer(scores_csv(range(2)))) as server:
        project = follow(tmp_path, server.url)
        fetch(project, MARCH)
        assert fetch(project, APRIL, accept_changes=True).reading.accepted == 4


@pytest.mark.parametrize("text", [GOOD[:-1], scores_csv(range(9))])
def test_a_feed_that_only_drops_whole_lines_is_not_cut_short(tmp_path, text):
    with feed_server(Answer(GOOD), Answer(text)) as server:
        project = follow(tmp_path, server.url)
        assert [fetch(project, day).status for day in (MARCH, APRIL)] == ["new", "new"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:hun/ter2@127.0.0.1:81/s.csv", "http://127.0.0.1:81/s.csv"),
        ("http://me:hun ter2@127.0.0.1/s.csv", "http://127.0.0.1/s.csv"),
        ("http://me:hun#ter2@127.0.0.1/s.csv", "http://127.0.0.1/s.csv"),
        ("http://127.0.0.1/s.csv?q=a b&sig=hunter2", "http://127.0.0.1/s.csv"),
        ("http://127.0.0.1:81/board@1.0/s.csv?to=a@b", "http://127.0.0.1:81/board@1.0/s.csv"),
    ],
)
def test_an_address_is_shown_without_its_secrets_however_they_are_spelt(tmp_path, url, shown):
    assert feed_offers(follow(tmp_path, url), "board")[0].origin == shown


@pytest.mark.parametrize(("path", "name"), [("s.tsv", "board.tsv"), ("export.php", "board"), ("v1.2", "board")])
def test_a_feed_keeps_only_an_ending_that_names_a_format(tmp_path, path, name):
    assert feed_offers(follow(tmp_path, f"http://127.0.0.1/{path}"), "board")[0].name == name


def test_a_lost_raw_file_is_downloaded_again(tmp_path):
    with feed_server(Answer(GOOD, headers={"ETag": '"v1"'})) as server:
        project = follow(tmp_path, server.url)
        fetch(project, MARCH)
        [raw] = (project.store / "raw").iterdir()
        raw.unlink()
        fetch(project, APRIL)
    assert "If-None-Match" not in server.requests[1]
    assert raw.read_text() == GOOD


def test_a_glob_that_matches_nothing_is_named(tmp_path):
    write(tmp_path / "benchmetry.toml", '[feeds.here]\nglob = "here/*"\n[feeds.gone]\nglob = "gone/*"\n')
    write(tmp_path / "here/x.csv", GOOD)
    assert empty_feeds(Project(tmp_path)) == {"gone": "gone/*"}


def test_a_glob_feed_is_stale_if_its_folder_is_gone_but_not_if_it_is_empty(tmp_path):
    write(tmp_path / "benchmetry.toml", '[feeds.board]\nglob = "evals/*.csv"\n')
    file, project = write(tmp_path / "evals/x.csv", GOOD), Project.open(tmp_path, create=True)
    assert fetch(project, MARCH).status == "new"
    file.unlink()
    assert feed_offers(project, "board") == []
    file.parent.rmdir()
    assert fetch(project, APRIL).status == "stale"


@pytest.mark.filterwarnings("ignore:Non-compliant tag keys")  # Dagster's own, for any partition of two dimensions.
def test_the_sensor_asks_for_each_feed_under_one_key_so_that_only_a_new_one_is_fetched(tmp_path):
    def requested():
        definitions = build_definitions(tmp_path)
        with dg.DagsterInstance.ephemeral() as instance:
            context = dg.build_sensor_context(instance=instance, definitions=definitions)
            tick = definitions.resolve_sensor_def("fetch_new_feeds").evaluate_tick(context)
        return {request.run_key: request.partition_key for request in tick.run_requests}

    assert requested() == {}
    with feed_server(Answer(GOOD)) as server:
        follow(tmp_path, server.url)
        assert requested() == {"board": f"{today()}|board"}
        follow(tmp_path, server.url, '[feeds.lab]\nglob = "evals/*.csv"')
        assert requested() == {"board": f"{today()}|board", "lab": f"{today()}|lab"}
    assert server.requests == []


def test_a_renamed_feed_is_pointed_out(tmp_path):
    with feed_server(Answer(GOOD)) as server:
        fetch(project := follow(tmp_path, server.url), MARCH)
    assert dropped_feeds(project) == []
    write(tmp_path / "benchmetry.toml", f'[feeds.other]\nurl = "{server.url}"\n')
    assert dropped_feeds(Project(tmp_path)) == ["board"]


@pytest.mark.parametrize(
    ("pattern", "followed"),
    [("out/*.csv", True), ("o*", True), ("**/*.csv", True), ("./out/", True), ("*.csv", False), ("out/*.json", False)],
)
def test_files_that_a_feed_would_take_in_are_known_beforehand(tmp_path, pattern, followed):
    write(tmp_path / "p[1]/benchmetry.toml", f'[feeds.lab]\nglob = "{pattern}"\n')
    assert is_followed(Project(tmp_path / "p[1]"), tmp_path / "p[1]/out/scores.csv") == followed


def test_a_glob_passes_over_half_written_files_and_the_projects_own(tmp_path):
    write(tmp_path / "benchmetry.toml", '[feeds.lab]\nglob = "*"\n')
    for name in ("x.csv", "y.csv.part", "models.csv", "aliases.csv"):
        write(tmp_path / name, GOOD)
    assert [offer.source for offer in feed_offers(Project.open(tmp_path, create=True), "lab")] == ["x.csv"]


def test_retries_back_off_and_respect_retry_after(tmp_path, waits):
    with feed_server(Answer(status=500), Answer(status=429, headers={"Retry-After": "7"}), Answer(GOOD)) as server:
        assert fetch(follow(tmp_path, server.url), MARCH).status == "new"
    assert waits == [7]


def test_retry_after_may_be_a_date_and_a_long_one_is_capped(tmp_path, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    with feed_server(*(Answer(status=503, headers={"Retry-After": wait}) for wait in (soon, "86400"))) as server:
        assert "answered 503" in fetch(follow(tmp_path, server.url), MARCH).problem
    assert waits == [pytest.approx(70, abs=30), 120]


def test_a_silent_server_is_tried_again(tmp_path):
    with feed_server(
        Answer(delay=5), Answer(gzip.compress(GOOD.encode()), headers={"Content-Encoding": "gzip"})
    ) as server:
        assert fetch(follow(tmp_path, server.url), MARCH).reading.accepted == 20
    assert len(server.requests) == 2


def test_requests_are_conditional_for_the_same_address_only(tmp_path):
    validators = {"ETag": '"v1"', "Last-Modified": "Sun, 01 Mar 2026 00:00:00 GMT"}
    with feed_server(Answer(GOOD, headers=validators), Answer(status=304), Answer(GOOD)) as server:
        project = follow(tmp_path, server.url)
        assert [fetch(project, day).status for day in (MARCH, APRIL)] == ["new", "unchanged"]
        fetch(follow(tmp_path, server.url + "?other"), MAY)
    assert [request.get("If-None-Match") for request in server.requests] == [None, '"v1"', None]
    assert server.requests[1]["If-Modified-Since"] == validators["Last-Modified"]


def test_a_down_feed_does_not_stop_the_others_and_its_key_is_never_stored(project):
    follow(project, f"http://me:hunter2@127.0.0.1:{free_port()}/s.csv?key=hunter2")
    write(project / "inbox/more.csv", scores_csv(range(3, 5)))
    with pytest.raises(BenchmetryError, match="could not be reached") as error:
        invoke(project, "run")
    assert query(project, "SELECT source, health, rows_accepted FROM sources") == [
        ("board", "stale", 0),
        ("first.csv", "ok", 6),
        ("inbox/more.csv", "ok", 4),
    ]
    stored = [path.read_bytes() for path in (project / "store").rglob("*.json")]
    assert not any(b"hunter2" in content for content in [*stored, str(error.value).encode()])


def test_todays_download_is_never_filed_under_a_past_date(project):
    with feed_server(Answer(GOOD)) as server:
        follow(project, server.url)
        invoke(project, "run", "--as-of", APRIL)
        invoke(project, "backfill", "--from", MARCH)
    assert server.requests == []


def test_a_feed_with_no_recent_fetch_is_overdue(tmp_path):
    with feed_server(Answer(GOOD)) as server:
        project = follow(tmp_path, server.url)
        fetch(project, MARCH)
    states = Snapshots(project).states(today())
    assert overdue_sources(project, states, MARCH + timedelta(2)) == {}
    assert overdue_sources(project, states, APRIL) == {"board": "its last good fetch was on 2026-03-01"}


def test_a_glob_feed_gives_its_files_their_options_and_licence(tmp_path, few_stages):
    feed = '[feeds.lab]\nglob = "inbox/*.csv"\nbenchmark = "quiz"\nlicence = "MIT"\ncolumns = {score = "Punkte"}\n'
    write(tmp_path / "benchmetry.toml", feed)
    write(tmp_path / "inbox/x.csv", "model,Punkte,Rang\nm0,41.5,2\nm1,60,1\n")
    invoke(tmp_path, "run")
    rows = query(tmp_path, "SELECT benchmark, score, licence FROM observations JOIN sources USING (source) ORDER BY 2")
    assert rows == [("quiz", 41.5, "MIT"), ("quiz", 60, "MIT")]


def test_a_proxys_error_is_retried_but_a_403_is_not(tmp_path, waits):
    with feed_server(Answer(status=522), Answer(status=522), Answer(GOOD), Answer(status=403)) as server:
        project = follow(tmp_path, server.url)
        assert [fetch(project, day).status for day in (MARCH, APRIL)] == ["new", "stale"]
    assert (waits, len(server.requests)) == ([0.02], 4)


@pytest.mark.parametrize("variable", ["${BOARD_KEY}", "$BOARD_KEY"])
def test_a_secret_header_reaches_only_its_own_server_and_is_never_stored(tmp_path, monkeypatch, caplog, variable):
    caplog.set_level("DEBUG")
    with feed_server(Answer(GOOD)) as other, feed_server(Answer(status=302, headers={"Location": other.url})) as server:
        project = follow(tmp_path, server.url, f'headers.X-Api-Key = "Key {variable}"')
        assert "BOARD_KEY, which a header needs, is not set" in fetch(project, MARCH).problem
        monkeypatch.setenv("BOARD_KEY", "hunter2")
        assert fetch(project, APRIL).status == "new"
    assert [request.get("X-Api-Key") for request in (*server.requests, *other.requests)] == ["Key hunter2", None]
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "hunter2" not in caplog.text
