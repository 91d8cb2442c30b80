"""The shapes in which people keep a few models' results on a benchmark of their own."""

import json

import pytest

from support.tabular import as_csv, as_workbook, read, refusal, responses, scores

IDS = [f"T-{at}" for at in range(24)]
BASE, TUNED = [at % 2 for at in range(24)], [int(at % 3 > 0) for at in range(24)]
TEXTS = [f"Where is order {at}?" for at in range(24)]
TOPICS = ["billing", "refunds"] * 12


def table(**columns):
    return as_csv([list(columns), *zip(*columns.values(), strict=True)])


def of(model, results):
    return [(model, item, result) for item, result in zip(IDS, results, strict=True)]


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("out/ft-v2.1.csv", "ft-v2.1"),
        ("out/tuned/results.csv", "tuned"),
        ("tuned/eval/eval_results.csv.gz", "tuned"),
        ("out/run-2.csv", "run-2"),
        ("results.csv", "results"),
    ],
)
def test_a_file_that_names_no_model_is_called_after_itself_and_says_so(name, model):
    reading = read(table(id=IDS, correct=BASE), name, benchmark="tickets")
    assert responses(reading) == of(model, BASE)
    assert reading.warnings == [f"The model is called {model}, after the file; --model renames it."]


def test_a_file_name_that_could_be_a_model_or_a_benchmark_is_not_guessed():
    assert "--benchmark NAME" in refusal(table(id=IDS, correct=BASE))


def test_models_under_an_unknown_header_are_not_merged_into_one():
    content = table(variant=["a"] * 24 + ["b"] * 24, id=IDS * 2, correct=BASE + TUNED)
    assert "--column model=HEADER" in refusal(content, benchmark="tickets")


@pytest.mark.parametrize(
    ("content", "results"),
    [
        (table(test_id=IDS, result=["pass" if each else "fail" for each in BASE]), BASE),
        (table(id=IDS, question=TEXTS, correct=BASE), BASE),
        (table(id=IDS, prompt=TEXTS, correct=BASE), BASE),
        (table(id=IDS, score=[at / 32 for at in range(24)]), [at / 32 for at in range(24)]),
        (json.dumps(dict(zip(IDS, map(bool, BASE), strict=True))), BASE),
    ],
)
def test_what_scripts_write_gives_the_same_item_ids(content, results):
    assert responses(read(content, "base", benchmark="tickets")) == of("base", results)


def test_an_id_that_numbers_the_rows_of_several_models_is_no_item():
    content = table(id=range(48), model=["a"] * 24 + ["b"] * 24, question=TEXTS * 2, correct=BASE + TUNED)
    assert len(set(responses(read(content), "item"))) == 24
    board = table(id=range(24), model=[f"m{at}" for at in range(24)], score=range(40, 64))
    assert len(scores(read(board))) == 24


@pytest.mark.parametrize("suffix", ["", "_correct"])
def test_a_mark_sheet_has_a_column_for_each_model(suffix):
    content = table(Category=TOPICS, ID=IDS, Question=TEXTS, **{f"base{suffix}": BASE, f"tuned{suffix}": TUNED})
    assert sorted(responses(read(content))) == sorted(of("base", BASE) + of("tuned", TUNED))


def test_a_workbook_can_have_a_sheet_for_each_model():
    sheets = {name: [["id", "correct"], *zip(IDS, each, strict=True)] for name, each in [("a", BASE), ("b", TUNED)]}
    assert "--sheet '*'" in refusal(as_workbook(**sheets), benchmark="tickets")
    assert responses(read(as_workbook(**sheets), benchmark="tickets", sheet="*")) == of("a", BASE) + of("b", TUNED)


def test_predicted_labels_are_not_taken_for_verdicts():
    assert "--layout" in refusal(table(id=IDS, label=BASE, base=BASE, tuned=TUNED))
    assert "--column score=HEADER" in refusal(table(id=IDS, category=TOPICS, judge_score=range(24)))


def test_multiplying_by_100_is_among_what_a_run_prints():
    reading = read("checkpoint,accuracy\nbase,0.578\ntuned,0.741\n", "tickets.csv")
    assert scores(reading) == [("base", "tickets", 57.8), ("tuned", "tickets", 74.1)]
    assert reading.warnings == ["Read as fractions and multiplied by 100: tickets."]
