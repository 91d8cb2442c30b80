"""A source's plan as a user meets it, from the first run to later files. The scores are made up."""

import re
import shlex
from dataclasses import replace

import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources import stored
from benchmetry.sources.detect import read_documents
from support import query
from support.projects import invoke, write

pytestmark = pytest.mark.usefixtures("few_stages")

BOARD = """\
model,Sums,Quiz,Essay,Kosten,Glitches
toy-a,81.5,77.2,70.1,312.5,22.1
toy-b,72.5,69.9,66.0,150.2,31.0
toy-c,61.0,60.3,58.8,420.9,38.5
toy-d,55.5,48.1,50.2,101.0,47.2
toy-e,41.5,39.0,35.7,130.4,52.0
"""
SCORES = {"sums": "counted", "quiz": "counted", "essay": "counted"}


def statuses(project):
    return dict(query(project, "SELECT DISTINCT lower(benchmark), status FROM observations"))


def printed_commands(output):
    return [shlex.split(line) for line in re.findall(r" (plan board\.csv --.*?)  #", output)]


def test_a_held_column_is_settled_by_the_printed_command_and_a_later_file_is_held_against_the_plan(tmp_path):
    board = write(tmp_path / "board.csv", BOARD)
    commands = printed_commands(invoke(tmp_path, "run", board))
    assert [command[2:4] for command in commands] == [["--ignore", "Kosten"], ["--lower", "Glitches"]]
    assert printed_commands(invoke(tmp_path, "status")) == commands
    assert statuses(tmp_path) == SCORES | {"kosten": "held", "glitches": "held"}
    assert query(tmp_path, "SELECT count(*) FROM scores") == [(15,)]

    invoke(tmp_path, *commands[1])
    assert printed_commands(invoke(tmp_path, "status")) == commands[:1]
    assert query(tmp_path, "SELECT lower(benchmark) FROM benchmarks WHERE NOT higher_is_better") == [("glitches",)]

    # The answer holds for the next file, in which a script has turned one column into fractions.
    write(board, re.sub(r"(?m)^(toy-.),(\d\d)\.", r"\1,0.\2", BOARD))
    assert "its unit was percent, and now looks like fraction" in invoke(tmp_path, "run", board)
    assert statuses(tmp_path) == SCORES | {"sums": "held", "kosten": "held", "glitches": "counted"}


def test_an_edited_plan_is_followed_and_a_faulty_one_is_named(tmp_path):
    invoke(tmp_path, "run", write(tmp_path / "board.csv", BOARD))
    (path,) = (tmp_path / "reading_plans").iterdir()
    edited = path.read_text(encoding="utf-8").replace('"Kosten" = { role = "held"', '"Kosten" = { role = "ignored"')

    write(path, edited.replace('"ignored"', '"ignore"'))
    with pytest.raises(BenchmetryError, match=f"{path.name}, Kosten: ignore is no role"):
        invoke(tmp_path, "run")

    write(path, edited)
    invoke(tmp_path, "run")
    assert statuses(tmp_path) == SCORES | {"glitches": "held"}
    assert re.search(r"Kosten +ignored .*you said so", invoke(tmp_path, "plan", "board.csv"))


def test_a_table_that_was_stored_before_plans_keeps_its_reading_when_it_grows(tmp_path, monkeypatch):
    def as_released(documents, options, *rest):
        """That reader counted every column, and made no plan."""
        counting = ReadOptions(units={"Kosten": "rating", "Glitches": "percent"})
        return replace(read_documents(documents, counting), plan=None)

    board = write(tmp_path / "board.csv", BOARD)
    with monkeypatch.context() as released:
        released.setattr(stored, "read_documents", as_released)
        released.setattr(stored, "code_fingerprint", lambda: "released")
        invoke(tmp_path, "run", board)
    assert re.search(r"Kosten +score +rating +an earlier release", invoke(tmp_path, "plan", "board.csv"))
    invoke(tmp_path, "run", write(board, BOARD + "toy-f,31.5,30.0,25.7,130.4,57.0\n"))
    assert query(tmp_path, "SELECT status, count(*) FROM observations GROUP BY ALL") == [("counted", 30)]
