"""From a folder of fine-tunes' results to an answer, by the commands that `run` prints."""

import shlex

import pytest

from benchmetry.assets.catalog import reconcile_runs
from benchmetry.assets.comparison import compare_runs
from benchmetry.assets.compression import compress
from benchmetry.assets.irt import fit_items, place_runs
from support.projects import invoke, only_stages, write


def results(solved, model=None):
    header, name = ("model,", f"{model},") if model else ("", "")
    rows = (f"{name}t{at},{'ab'[at % 2]},{int(at < solved)}\n" for at in range(40))
    return f"{header}id,category,correct\n" + "".join(rows)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fine tunes")
    for model, solved in {"base": 10, "ft-1": 12, "ft-2": 14, "ft-3": 30, "ft-4": 32}.items():
        write(folder / f"in/{model}.csv", "benchmark," + results(solved).replace("\nt", "\ntickets,t"))
    for name, model, solved in [("x", "x", 5), ("y", "y", 9), ("old/z", "z", 5), ("new/z", "z", 9)]:
        content = results(solved, model)
        write(folder / f"in/{name}.csv", content.replace(",t", ",u") if model == "z" else content)
    with only_stages(reconcile_runs, compare_runs, fit_items, place_runs, compress):
        return folder / "project", invoke(folder / "project", "run", folder / "in")


def test_the_printed_commands_lead_to_the_answer(ran):
    project, output = ran
    assert "tickets has 40 items and 5 runs: base, ft-1, ft-2, ft-3 and ft-4." in output
    compare, subset, report = (shlex.split(line, comments=True) for line in output.split("Next:\n")[1].splitlines())
    assert compare[:3] == ["benchmetry", "-C", str(project)] and report[3:] == ["report"]
    assert len(invoke(project, *subset[3:]).split()) == 13
    answer = invoke(project, *compare[3:])
    assert "no run clearly beats all the others. Not beaten by any other: ft-4, ft-3." in answer
    assert ["ft-4", "80.0", "40", "80.0", "80.0"] in [line.split() for line in answer.splitlines()]
    flips = invoke(project, *shlex.split(answer.strip().splitlines()[-1])[3:])
    assert [line.split()[3] for line in flips.splitlines()[2:]] == ["t30", "t31"]
    assert "By subset, untested: a 11 to 0, b 11 to 0." in invoke(project, "compare", "ft-4", "base")


def test_run_points_out_a_split_benchmark_and_a_model_that_is_there_twice(ran):
    _, output = ran
    assert "tickets, x and y have the same item ids and different models" in output
    assert "z has several runs of z" in output and "withdraw PATH" in output
