"""Item files, and what becomes of their text in a project."""

import io
import json

import polars as pl
import pytest

from benchmetry.cli.questions import say_questions
from benchmetry.errors import BenchmetryError
from benchmetry.tables import versioned_tables
from benchmetry.warehouse.reader import Warehouse
from support.projects import invoke
from support.tabular import FORMATS, as_parquet, read, rows
from support.texts import worded_bank

WANTED = [("q1", "Why so?", '["red", "deep, blue"]', "B")]
PRIVATE = "zymurgy"


def texts_of(reading):
    return rows(reading, "read_items", "item text options reference")


@pytest.mark.parametrize("name", FORMATS)
def test_an_item_file_is_read_in_every_format(name):
    table = [["id", "question", "choices", "key", "subject"], ["q1", "Why so?", '["red", "deep, blue"]', "B", "art"]]
    table.append(["q2", *table[1][1:]])
    reading = read(FORMATS[name](table), "items")
    assert texts_of(reading)[:1] == WANTED
    assert rows(reading, "read_items", "subset") == [("art",)] * 2


@pytest.mark.parametrize(
    "content",
    [
        "item,text,options,key\nq1,Why so?,\"['red', 'deep, blue']\",B\n",
        "item,text,options,key\nq1,Why so?,\"['red' 'deep, blue']\",B\n",
        'item,text,options,key\nq1,Why so?,"red | deep, blue",B\n',
        'item,text,options,key\nq1,Why so?,"red\ndeep, blue",B\n',
        "Item;Question;A;B;C;Key\nq1;Why so?;red;deep, blue;;B\n",
        "id;text;option_1;option_2;answer\nq1;Why so?;red;deep, blue;B\n",
        '[{"id": "q1", "question": "Why so?", "choices": ["red", "deep, blue"], "answer": "B"}]',
        '[{"id": "q1", "question": "Why so?", "choices": {"text": ["red", "deep, blue"]}, "answerKey": "B"}]',
        '[{"id": "q1", "question": "Why so?", "options": {"A": "red", "B": "deep, blue"}, "answer": "B"}]',
        as_parquet([["id", "question", "options", "answer"], ["q1", "Why so?", ["red", "deep, blue"], "B"]]),
    ],
    ids=range(10),
)
def test_options_are_read_as_people_write_them(content):
    assert texts_of(read(content, "items")) == WANTED


def test_what_is_kept_as_text_is_not_called_unused():
    notes = read("item,text,kind,author\nq1,Why?,safe,me\nq2,How?,unsafe,me\n").notes
    assert [note for note in notes if note.startswith("Not used")] == ["Not used: author."]


def test_results_give_their_text_only_when_asked():
    content = "model,item,question,correct\nm,q1,Why so?,1\nn,q1,Why so?,0\n"
    assert not texts_of(read(content))
    assert texts_of(read(content, item_text=True)) == [("q1", "Why so?", None, None)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """In `exam`, items 200 to 219 have two runs and the last 20 none. `noise` repeats one of its questions."""
    root, results, items = tmp_path_factory.mktemp("texts"), [], []
    for benchmark, n_items, signal in (("exam", 240, 1), ("noise", 70, 0)):
        y, texts, _ = worded_bank(signal, 7 if benchmark == "noise" else 18, n_items, signal)
        y[0:, 0] = 0
        for number, text in enumerate(texts):
            items.append((benchmark, f"q{number:03}", f"{PRIVATE} {text.splitlines()[0]}", "yes|no", "A"))
            count = 0 if number >= n_items - 20 else 2 if number >= 200 else len(y)
            results += [(f"m{m}", *items[-1][:2], y[m, number], "BA"[int(y[m, number])]) for m in range(count)]
    items.append(("noise", "copy", *items[239][2:]))
    items.append(("exam", "", f"{PRIVATE} without an id", "yes|no", "A"))
    items += [("misnamed", "q000", text, "yes|no", "A") for text in ("Why?", "How?")]
    listed = pl.DataFrame(items, ["benchmark", "item", "text", "options", "key"], orient="row")
    listed.with_columns(harmful=pl.when(benchmark="noise").then(pl.col("item") < "q020")).write_csv(root / "items.csv")
    pl.DataFrame(results, ["model", "benchmark", "item", "score", "answer"], orient="row").write_csv(root / "runs.csv")
    assert PRIVATE not in invoke(root / "project", "run", root / "items.csv", root / "runs.csv")
    return root / "project"


def table(project, *arguments):
    return pl.read_csv(io.StringIO(invoke(project, *arguments, "--format", "csv")))


def test_unrun_items_stay_and_get_predictions_with_their_accuracy(project):
    with Warehouse(project) as warehouse:
        assert warehouse.query("SELECT count(*) FROM items WHERE benchmark = 'exam' AND n_runs = 0").item() == 20
        assert warehouse.query("SELECT count(*) FROM item_audit WHERE benchmark = 'exam'").item() == 220
        notices = warehouse.query("SELECT kind, message FROM notices")
    assert "failed" not in notices["kind"]
    assert notices["message"].str.contains("of misnamed.*give --benchmark exam").any()
    assert notices["message"].str.contains("several texts for 1 id, such as 'q000'").any()
    found = table(project, "difficulty", "exam").sort("item")
    assert found["n_runs"].to_list() == [2] * 20 + [0] * 20
    assert found["duplicate_of"].drop_nulls().to_list() == ["noise: copy"]
    truth = worded_bank(1, 18, 240)[2][:, 200:].mean(axis=0)
    assert found.select(pl.corr("pass_rate", pl.Series(truth))).item() > 0.6
    said = invoke(project, "difficulty", "exam")
    assert "On 200 held-out items, text predicts the pass rate with Spearman 0." in said
    assert "20 easier items more" in said


def test_predictions_are_withheld_where_text_predicts_nothing(project):
    found = json.loads(invoke(project, "difficulty", "noise", "--format", "json"))
    assert (found["fit"]["verdict"], found["items"]) == ("withheld", [])
    assert "withheld. Learning from text needs" in invoke(project, "difficulty", "misnamed")


def test_text_is_in_no_table_or_output_unless_asked_for(project, tmp_path):
    with Warehouse(project) as warehouse:
        assert warehouse.query("SELECT count(*) FROM rejected_rows").item() == 1
        assert not [each.name for each in versioned_tables() if PRIVATE in warehouse.table(each).write_csv()]
    invoke(project, "export", "--output", tmp_path / "export", "--format", "csv")
    invoke(project, "report", "--output", tmp_path / "report.html")
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"report.html", "items.csv", "rejected_rows.csv"} <= {path.name for path in written}
    assert not [path for path in written if PRIVATE.encode() in path.read_bytes()]
    invoke(project, "export", "item_texts", "--output", tmp_path / "asked")
    texts = pl.read_parquet(tmp_path / "asked/item_texts.parquet").filter(pl.col("text").str.contains(PRIVATE))
    assert dict(texts["benchmark"].value_counts().rows()) == {"exam": 240, "noise": 70 + 1}, "every item, and the copy"
    for arguments in (["audit"], ["audit", "--section", "duplicates"], ["difficulty"]):
        for output_format in ("table", "csv", "json"):
            command = [*arguments, "exam", "--format", output_format]
            assert PRIVATE not in invoke(project, *command)
            assert PRIVATE in invoke(project, *command, "--text")


def test_the_audit_shows_the_question_the_key_and_what_the_strongest_chose(project):
    first = table(project, "audit", "exam", "--section", "items", "--text").filter(item="q000").row(0, named=True)
    assert (first["options"], first["key"], first["strongest_chose"]) == ("['yes', 'no']", "A", "B (5 of 5)")
    said = invoke(project, "audit", "exam", "--text")
    assert "    A. yes\n    B. no\n    Key: A\n    The strongest runs: B (5 of 5)" in said
    assert "Asked elsewhere too: 1 item in noise." in " ".join(said.split())


def test_dimensions_prints_subsets_and_withholds_a_verdict_on_few_models(project, demo_project):
    said = invoke(project, "dimensions", "noise")
    assert "withheld. Dimensions need the responses of 20 models. It has 7." in said
    assert "harmful_compliance" in said and "over_refusal" in said
    assert "mixed." in invoke(demo_project, "dimensions", "sim-mixed")
    subsets = table(demo_project, "dimensions", "sim-mixed")
    assert subsets["subset"].to_list() == ["algebra", "poetry", None]
    assert len(set(subsets.select("^dimension_.*$").to_numpy()[:2].argmax(axis=1))) == 2
    assert subsets["average"][2] == pytest.approx(subsets["average"][:2].mean())


def test_a_question_cannot_steer_the_terminal(capsys):
    question = {"text": "Why\x1b[2J?", "options": [["\x1b]0;x\x07"]], "key": "A", "strongest_chose": "\x9bA"}
    say_questions(pl.DataFrame(question), pl.lit("q1"))
    assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_without_text_the_commands_say_how_to_add_it(demo_project):
    for arguments in (["difficulty", "sim-mixed"], ["audit", "sim-mixed", "--text"]):
        with pytest.raises(BenchmetryError, match=r"no text for sim-mixed. Give `benchmetry run` an item file"):
            invoke(demo_project, *arguments)
