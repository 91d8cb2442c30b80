"""Numbers, units and dates: read rightly, or refused with the option that settles them."""

from datetime import date

import polars as pl
import pytest

from benchmetry.errors import InputError
from benchmetry.sources.tabular.dates import parse_dates
from benchmetry.sources.tabular.numbers import parse_numbers
from support.tabular import as_csv, as_workbook, held, read, refusal, rejected, responses, rows, scores


def column(*values, header="score", separator=","):
    return as_csv([["model", header], *([f"m{at}", value] for at, value in enumerate(values))], separator)


def values(content, **options):
    return [score for (score,) in scores(read(content, **options), "score")]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[
            (text, 85.2)
            for text in ("85,2", "85.2%", "85.2 +/- 1", "85.2 (±1.1)", "85.2[1]", "85.2²", "*85.2*", "'85.2")
        ],
        *[(text, 1234.5) for text in ("1,234.5", "1.234,5", "1 234,5", "1'234.5", "$1,234.50", "1234.5 +5/-4")],
        ("\N{MINUS SIGN}3", -3),
        ("1,5E-3", 0.0015),
        ("12,34,567", 1234567),
        ("\uff16\uff11\uff0e\uff15", 61.5),
        *[(text, None) for text in ("85 90", "<1", "~85", "80-85", "45/50", "1,2,3", "1.2.3", "inf", "1e999", "7B")],
    ],
)
def test_number_spellings(text, value):
    parsed = parse_numbers(pl.Series([text]))
    assert (None if parsed.unreadable[0] else parsed.value[0], parsed.missing[0]) == (value, False)


def test_the_error_after_a_score_follows_its_unit():
    assert scores(read(column("0.852 ± 0.011", "0.5")), "score stderr") == [(85.2, 1.1), (50, None)]
    assert scores(read("model,score,stderr\na,0.5,0.02\nb,0.25,3%\n"), "stderr") == [(2,), (3,)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (column("1,234", "987"), [1234, 987]),
        (column("1.234", "987,5", separator=";"), [1234, 987.5]),
        (column("85,123", "70,5", separator=";"), [85.123, 70.5]),
        (column("85.123", "70.456"), [85.123, 70.456]),
        (as_workbook(S=[["model", "score"], ["a", "1.301"], ["b", "1.234,5"]]), [1301, 1234.5]),
    ],
    ids=range(5),
)
def test_other_numbers_settle_a_doubtful_mark(content, expected):
    assert values(content) == expected


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_a_mark_that_nothing_settles_is_refused(separator):
    content = column("85,123", "70,456", separator=separator)
    assert "--decimal" in refusal(content)
    assert values(content, decimal="comma") == [85.123, 70.456]
    assert values(content, decimal="point") == [85123, 70456]


def test_a_small_percentage_among_large_ones_is_not_a_fraction():
    assert values(column(0.9, 4, 45, 80)) == [0.9, 4, 45, 80]
    assert values(column("0.5%", "0.9%")) == [0.5, 0.9]


def test_each_benchmark_has_its_own_unit():
    reading = read("model,benchmark,score\na,x,0.853\nb,X,0.5\na,y,61.5\nb,y,70\na,elo,1200\nb,elo,90\n")
    assert scores(reading, "score") == [(85.3,), (50,), (61.5,), (70,), (1200,), (90,)]
    assert scores(reading, "unit") == [("percent",)] * 4 + [("rating",)] * 2
    assert "--unit-of" in reading.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        column(0.85, 0.72, 66),
        column("85%", 0.72),
        column(0.85, 0.72, header="Score (%)"),
        column(0.4, 0.9, 1.3),
        "model,table,easy\na,0.4,61.5\nb,0.9,70.1\n",
    ],
    ids=range(5),
)
def test_a_doubtful_unit_is_held_until_it_is_stated(content):
    assert len(held(read(content))) == 1
    assert values(content, unit="percent")[0] in (0.85, 85, 0.4)


def test_a_unit_can_be_stated_for_one_benchmark_or_in_a_column():
    assert values("model,hard,easy\na,0.4,61.5\n", units={"Hard": "fraction"}) == [40, 61.5]
    assert values("model,benchmark,score,unit\na,x,0.4,percent\na,y,0.4,fraction\na,z,0.4,rating\n") == [0.4, 40, 0.4]
    assert values(column(7.5, 9), max_score=10) == [75, 90]


@pytest.mark.parametrize("slip", [852, -1, 101])
@pytest.mark.parametrize("scale", [1, 100])
def test_one_slip_is_rejected_and_does_not_change_the_unit(slip, scale):
    reading = read(column(41 / scale, 52 / scale, slip, 60 / scale))
    assert scores(reading, "score unit") == [(41, "percent"), (52, "percent"), (60, "percent")]
    assert rejected(reading) == [(4,)]


def test_scores_that_run_past_100_are_ratings():
    assert set(scores(read(column(88, 95, 99, 102)), "unit")) == {("rating",)}


def test_counts_of_right_answers_are_not_percentages():
    assert scores(read("model,correct,total\na,45,50\n"), "score n_items") == [(90, 50)]
    assert "--max-score" in refusal("model,correct\na,45\nb,31\n")
    assert values("model,correct\na,45\nb,31\n", max_score=50) == [90, 62]


def test_marks_out_of_ten_need_full_marks():
    content = "model,item,score\na,1,7\na,2,1\nb,1,10\n"
    assert "--max-score" in refusal(content)
    assert responses(read(content, max_score=10), "score") == [(0.7,), (0.1,), (1,)]


@pytest.mark.parametrize(
    "text",
    [
        *("2025-03-14", "2025/3/14", "20250314", "14/03/2025", "3/14/25", "14.3.2025", "14-Mar-25", "45730"),
        *(
            "March 14th, 2025",
            "Fri, 14 Mar 2025 10:00:00 GMT",
            "2025-03-14T23:59:00-08:00",
            "1741950000",
            "2025年3月14日",
        ),
    ],
)
def test_date_spellings(text):
    assert parse_dates(pl.Series([text]), "file").to_list() == [date(2025, 3, 14)]


def test_a_doubtful_date_order_is_refused_until_it_is_stated():
    content = "model,released\na,01/02/2025\nb,03/03/2025\n"
    assert "01/02/2025 could have the day or the month first; say which with --date-order" in refusal(content)
    assert rows(read(content, date_order="mdy"), "read_models", "released")[0] == (date(2025, 1, 2),)
    assert rows(read(content + "c,25/12/2024\n"), "read_models", "released")[0] == (date(2025, 2, 1),)
    assert "--date-order" in refusal(content + "c,25/12/2024\nd,12/25/2024\n")


def test_an_unreadable_detail_costs_a_warning_and_not_the_score():
    reading = read("model,score,date,cost\na,50,2025-13-45,free\nb,60,2025-01-02,3\n")
    assert scores(reading, "score measured_on cost") == [(50, None, None), (60, date(2025, 1, 2), 3)]
    assert "'2025-13-45' in row 2" in reading.warnings[0] and "'free' in row 2" in reading.warnings[1]


@pytest.mark.parametrize(("name", "encoding"), [("жизнь", "cp1251"), ("通义千问", "gbk")])
def test_an_encoding_that_is_inferred_is_told_and_can_be_stated(name, encoding):
    content = f"model,score\n{name},50\n".encode(encoding)
    assert "The text is read as cp1252; --encoding names another." in read(content).notes
    assert scores(read(content, encoding=encoding), "model") == [(name,)]
    assert scores(read(f"model,score\n{name},50\n".encode("utf-16"), encoding=encoding), "model") == [(name,)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_first_accent_may_come_after_the_first_block(encoding, monkeypatch):
    monkeypatch.setattr("benchmetry.sources.decoding._BLOCK", 64)
    for padding in range(40, 52):
        content = f"model,score\n{'a' * padding},50\nSeñor “é”,60\n{'b' * 99},70\n"
        assert scores(read(content.encode(encoding)), "model")[1] == ("Señor “é”",)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_wide_text_without_a_byte_order_mark_needs_its_encoding_named(encoding):
    content = "model,score\nSeñor,50\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert scores(read(content, encoding=encoding), "model") == [("Señor",)]


def test_options_for_another_file_do_not_shrink_right_answers_unnoticed():
    content = "model,item,score\na,1,1\na,2,0\n"
    assert responses(read(content, unit="percent"), "score") == [(1,), (0,)]
    assert "none is over 1" in read(content, max_score=10).warnings[0]


def test_a_column_of_flags_in_which_none_can_be_read_costs_no_row():
    reading = read("benchmark,title,lower_is_better\na,A,maybe\nb,B,\n")
    assert reading.accepted == 2
    assert "for not being true or false: 1 value" in reading.warnings[0]
