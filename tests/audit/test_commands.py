"""`audit` and `leaks` on a copy of the demo project. The second opinion talks to a server on loopback."""

import io
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from benchmetry.cli.audit import _show_reading_list
from benchmetry.cli.main import cli
from benchmetry.demo.truth import PLANTED
from benchmetry.errors import BenchmetryError
from benchmetry.settings.audit import AuditSettings
from benchmetry.sources import second_opinion
from benchmetry.tables import declared_tables
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.audit_sections import SECTIONS
from support.audit_stages import AUDIT_STAGES, run_stages

KEY = "key-for-the-test-server"


@pytest.fixture
def project(demo_project, tmp_path):
    return shutil.copytree(demo_project, tmp_path / "project")


def call(project, *arguments):
    done = CliRunner().invoke(cli, ["-C", str(project), *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def rows(project, *arguments):
    return pl.read_csv(io.StringIO(call(project, *arguments, "--format", "csv")))


def refreshed(project):
    """The audit's tables for sim-quiz, as the next run would make them from the project's files."""
    published = {table for stage in AUDIT_STAGES for table in stage.inputs if table.published}
    with Warehouse(project) as warehouse:
        tables = {
            t: warehouse.table(t, **({"benchmark": "sim-quiz"} if "benchmark" in t.schema else {})) for t in published
        }
    return run_stages(tables, AUDIT_STAGES[:-1], folder=project, benchmark="sim-quiz")


def test_the_summary_leads_with_the_planted_faults_and_the_trust_verdict(demo_project):
    text = call(demo_project, "audit", "SIM-QUIZ")
    leads = text.split("Leads to check")[1].split("Also measured")[0]
    assert all(name in leads for name in (PLANTED.odd_model, PLANTED.memoriser, *PLANTED.lineage, "open_weights"))
    assert "(item claims: caution)" in text
    assert "There are no preference votes" in text.split("Not measured")[1]
    assert set(rows(demo_project, "audit", "sim-quiz", "--limit", 5)["item"]) == set(PLANTED.wrong_keys)
    whole = json.loads(call(demo_project, "audit", "sim-quiz", "--format", "json"))
    assert (len(whole["items"]), whole["card"]["n_items"]) == (20, 200), "the default limit, and the whole quiz"


@pytest.mark.parametrize("section", SECTIONS)
def test_every_section_prints_with_and_without_data(demo_project, section):
    benchmark = "sim-repair" if section == "cost" else "sim-quiz"
    found = json.loads(call(demo_project, "audit", benchmark, "--section", section, "--format", "json"))
    assert list(found[0]) == list(declared_tables()[SECTIONS[section].table].schema)
    assert "──" in call(demo_project, "audit", benchmark, "--section", section)
    assert "votes" in call(demo_project, "audit", "sim-arena", "--section", section)


def test_votes_say_who_voted_and_scores_alone_are_explained(demo_project):
    assert "by 60 voters" in call(demo_project, "audit", "sim-arena")
    with pytest.raises(BenchmetryError, match="only overall scores"):
        call(demo_project, "audit", "sim-geometry")


def test_the_reading_list_says_when_it_cuts_through_a_tie(capsys):
    review = pl.DataFrame({"item": list("abcd"), "priority": [0.9, 0.5, 0.5, 0.5], "reasons": "x", "verdict": "unsure"})
    for limit, said in ((1, False), (2, True), (4, False)):
        _show_reading_list(review, review.head(limit), "trusted")
        assert ("shared by 2 more items" in capsys.readouterr().out) == said


def test_the_reading_list_skips_no_number(capsys):
    review = pl.DataFrame({"review_rank": [1, 2, 3, 4], "priority": [0.9, 0.4, 0.3, 0.2], "verdict": "unsure"})
    review = review.with_columns(reasons=pl.Series(["reversed", None, "low signal", None]))
    _show_reading_list(review, review, "trusted")
    assert re.findall(r"(?m)^ +(\d) ", capsys.readouterr().out) == ["1", "2", "3"]


def test_verdicts_that_await_a_run_are_announced_and_hold_back_new_sets(project):
    (project / "verdicts.csv").write_text("benchmark,item,verdict\nsim-quiz,gone,drop\nsim-repair,quiz-001,drop\n")
    assert "not applied" not in call(project, "audit", "sim-quiz")
    for verdict, message in (("drop", "1 change that `benchmetry run` has not"), ("dorp", "stop at verdicts.csv")):
        (project / "verdicts.csv").write_text(f"benchmark,item,verdict\nSIM-QUIZ,quiz-001,{verdict}\n")
        assert message in call(project, "audit", "sim-quiz")
        with pytest.raises(BenchmetryError, match=message):
            call(project, "leaks", "assign", "sim-quiz", "acme")
    assert not (project / "leak_sets.json").exists()


def test_sets_are_exported_and_never_silently_overwritten(project):
    with pytest.raises(BenchmetryError, match="No sets have been assigned"):
        call(project, "leaks", "export", "sim-quiz")
    call(project, "leaks", "assign", "sim-quiz", "acme", "bolt", "--size", 20)
    first, stored = rows(project, "leaks", "export", "sim-quiz"), (project / "leak_sets.json").read_bytes()
    assert first["item"].is_unique().all()
    assert not {*PLANTED.wrong_keys, *PLANTED.exposed} & set(first["item"])
    given = rows(project, "leaks", "export", "sim-quiz", "Acme")
    assert given.equals(first.filter(pl.col("recipient").fill_null("acme") == "acme").select("item").sort("item"))
    for arguments, message in ((["corp"], "already has sets"), (["ACME", "--add"], "two sets"), ([" "], "blank")):
        with pytest.raises(BenchmetryError, match=message):
            call(project, "leaks", "assign", "sim-quiz", *arguments)
    assert (project / "leak_sets.json").read_bytes() == stored
    assert not (project / "leak_sets.json").stat().st_mode & 0o077, "the sets are a secret"

    call(project, "leaks", "assign", "sim-quiz", "corp", "--add")
    more = rows(project, "leaks", "export", "sim-quiz")
    assert more["item"].n_unique() == first.height + 20
    assert more.head(first.height).equals(first)
    stored = (project / "leak_sets.json").read_bytes()
    call(project, "leaks", "assign", "sim-quiz", "dyne", "--replace")
    assert [path.read_bytes() for path in (project / "replaced_leak_sets").iterdir()] == [stored]


def test_a_leak_is_traced_to_its_recipient_and_reaches_the_table(project):
    call(project, "leaks", "assign", "sim-quiz", "acme", "bolt")
    honest = pl.read_csv(project / "new-model.csv")
    assert not rows(project, "leaks", "test", "sim-quiz", project / "new-model.csv")["flagged"].any()
    own = rows(project, "leaks", "export", "sim-quiz").filter(recipient="bolt")["item"].to_list()
    honest.with_columns(score=pl.max_horizontal("score", pl.col("item").is_in(own))).write_csv(project / "leaky.csv")
    found = rows(project, "leaks", "test", "sim-quiz", project / "leaky.csv", "--save")
    assert found.filter("flagged")["recipient"].to_list() == ["bolt"]

    tests = refreshed(project)["leak_tests"].filter(kind="fingerprint")
    assert tests.filter("flagged").select("item_set", "run", "submitted").rows() == [("bolt", "sim-newcomer", True)]
    assert tests["submitted"].all()
    call(project, "leaks", "assign", "sim-quiz", "acme", "bolt", "--replace", "--seed", 1)
    assert not refreshed(project)["leak_tests"]["submitted"].any()

    given = rows(project, "leaks", "export", "sim-quiz", "acme")
    honest.join(given, on="item").write_csv(project / "part.csv")
    assert "results on their sets: bolt." in call(project, "leaks", "test", "sim-quiz", project / "part.csv")

    honest.with_columns(item="other-" + pl.col("item")).write_csv(project / "other.csv")
    with pytest.raises(ValueError, match="0 of these results' items are in the sets"):
        call(project, "leaks", "test", "sim-quiz", project / "other.csv")


def test_only_runs_that_came_after_the_sets_are_suspects(project):
    call(project, "leaks", "assign", "sim-quiz", "acme")
    call(project, "leaks", "assign", "sim-quiz", "bolt", "--add", "--size", 10)
    assert refreshed(project)["leak_tests"].filter(kind="fingerprint").is_empty()
    stored = json.loads((project / "leak_sets.json").read_text())
    stored["benchmarks"]["sim-quiz"]["earlier_runs"].remove(PLANTED.memoriser)
    (project / "leak_sets.json").write_text(json.dumps(stored))
    tests = refreshed(project)["leak_tests"].filter(kind="fingerprint")
    assert tests.select("item_set", "run").rows() == [("acme", PLANTED.memoriser), ("bolt", PLANTED.memoriser)]


@pytest.fixture
def endpoint(project, monkeypatch):
    """A server that records its requests, and gives the `replies` (status, content, any Retry-After) first."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            usual = 200, f'It says {body["messages"][-1]["content"]}. ```json\n{{"fault": "Wrong key"}}```'
            status, content, *waits = server.replies.pop(0) if server.replies else usual
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            for wait in waits:
                self.send_header("Retry-After", wait)
            self.end_headers()
            whole = content if isinstance(content, dict | list) else {"choices": [{"message": {"content": content}}]}
            self.wfile.write(json.dumps(whole).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.waits = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("BENCHMETRY_SECOND_OPINION_KEY", KEY)
        monkeypatch.setattr("urllib3.util.retry.time.sleep", server.waits.append)
        with (project / "benchmetry.toml").open("a") as settings:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            settings.write(f'\n[audit]\nsecond_opinion_url = "{url}"\nsecond_opinion_model = "judge"\n')
        yield server
        server.shutdown()


def ask(project, wording="private wording"):
    texts = project.parent / "texts.jsonl"
    pl.DataFrame({"item": [f"quiz-{n:03}" for n in range(1, 201)], "question": wording}).write_ndjson(texts)
    return rows(project, "audit", "sim-quiz", "--second-opinion", texts, "--limit", 5)


def test_the_second_opinion_is_off_by_default(project):
    with pytest.raises(BenchmetryError, match="Second opinions are off"):
        ask(project)


def test_opinions_are_cached_labelled_and_keep_neither_text_nor_key(project, endpoint):
    call(project, "audit", "sim-quiz")
    assert not endpoint.requests
    assert set(ask(project)["opinion_source"]) == {"model-labelled by judge"}
    path, authorisation, body = endpoint.requests[0]
    assert (path, authorisation, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "judge")
    assert (set(body), [message["role"] for message in body["messages"]]) == ({"model", "messages"}, ["user"])
    assert "The item:\nquestion: private wording\nexpected answer: " in body["messages"][0]["content"]
    ask(project)
    assert len(endpoint.requests) == 5
    ask(project, "private, reworded")
    assert len(endpoint.requests) == 10
    stored = (project / "second_opinions.json").read_text()
    assert KEY not in stored
    assert "private" not in stored
    labelled = refreshed(project)["item_audit"].filter(opinion="broken", opinion_reason="wrong key")
    assert set(labelled["item"]) == set(PLANTED.wrong_keys)


def test_a_busy_server_is_retried_and_a_failure_keeps_earlier_opinions(project, endpoint):
    endpoint.replies += [(503, ""), (200, '{"fault": "none"}'), (200, "no idea"), (200, None), (401, "")]
    with pytest.raises(BenchmetryError, match=r"answered 401\. Check the API key"):
        ask(project)
    endpoint.replies.append((307, ""))
    with pytest.raises(BenchmetryError, match="answered 307"):
        ask(project)
    assert ask(project)["opinion"].to_list() == ["sound", *["broken"] * 4]
    assert [path for path, *_ in endpoint.requests] == ["/v1/chat/completions"] * 10


def test_one_refused_item_does_not_lose_the_rest_and_is_asked_again(project, endpoint):
    endpoint.replies += [(400, {"error": "too long"})] * 4
    assert ask(project)["opinion"].to_list() == [*[None] * 4, "broken"]
    assert ask(project)["opinion"].to_list() == ["broken"] * 5
    assert len(endpoint.requests) == 5 + 4, "only the refused items are asked again"


def test_an_overloaded_server_gets_the_wait_that_it_asks_for(project, endpoint):
    endpoint.replies += [(529, ""), (429, "", "17")]
    assert ask(project)["opinion"].to_list() == ["broken"] * 5
    assert endpoint.waits == [17]


def test_an_empty_account_ends_the_round_at_once(project, endpoint):
    endpoint.replies.append((402, {"error": {"code": 402, "message": "The purse is empty."}}))
    with pytest.raises(BenchmetryError, match=r"402: 'The purse is empty\.'\. Add credit"):
        ask(project)
    assert len(endpoint.requests) == 1


def test_content_in_chunks_is_read_without_the_thinking(project, endpoint):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": '{"fault": "unclear"}'}]}
    chunks = [{"type": "text", "text": '{"fault": '}, {"type": "text", "text": '"none"}'}, thought]
    endpoint.replies.append((200, {"choices": [{"message": {"content": chunks}}]}))
    assert ask(project)["opinion"][0] == "sound"


def test_a_server_that_stays_down_ends_the_round(project, endpoint):
    endpoint.replies += [(503, "")] * 99
    with pytest.raises(BenchmetryError, match="503, for 3 items in a row"):
        ask(project)
    assert len(endpoint.requests) == 3 * 4, "three items, each tried four times"


def test_a_refusal_quotes_the_server_without_the_key(project, endpoint):
    message = f"No model `judge` for {KEY}\x1b[2J"
    for reply in (
        {"error": {"message": message}},
        {"message": message},
        {"error": message},
        [{"error": {"message": message}}],
    ):
        endpoint.replies.append((404, reply))
        with pytest.raises(BenchmetryError, match=r"answered 404: 'No model `judge` for \[hidden\]\\x1b"):
            ask(project)


def test_a_reply_that_was_cut_off_is_no_opinion(project, endpoint):
    cut = {"finish_reason": "length", "message": {"content": 'Perhaps {"fault": "none"}, but wait'}}
    endpoint.replies.append((200, {"choices": [cut]}))
    assert ask(project)["opinion"].to_list() == [None, *["broken"] * 4]


def test_an_address_with_a_secret_is_refused():
    for url in ("http://user:word@127.0.0.1/v1", "http://127.0.0.1/v1?key=word", "127.0.0.1/v1"):
        with pytest.raises(ValidationError, match="without a user or a query"):
            AuditSettings(second_opinion_url=url)


def test_item_text_comes_from_a_table_or_json(tmp_path):
    for text in ("Item;question\n7;Why?\n", '[{"item": 7, "question": "Why?"}]', '{"item": "7", "question": "Why?"}\n'):
        (tmp_path / "texts").write_text(text)
        assert second_opinion.read_item_texts(tmp_path / "texts") == {"7": "question: Why?"}
    (tmp_path / "texts").write_text('{"id": 7}\n')
    with pytest.raises(BenchmetryError, match="line 1: there is no `item`"):
        second_opinion.read_item_texts(tmp_path / "texts")
