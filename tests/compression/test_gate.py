import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from benchmetry import irt
from benchmetry.cli.main import cli
from benchmetry.compression.gate import decide, error_rates, magnification
from benchmetry.compression.set_up import unfamiliar_settings
from benchmetry.errors import BenchmetryError
from support.projects import write


def pair(rng, n, drop, flips=0.2):
    change = rng.choice([-1, 0, 1], n, p=[(flips + drop) / 2, 1 - flips, (flips - drop) / 2])
    return (change < 0).astype(float), (change > 0).astype(float)


def gate(folder, baseline, candidate, *options):
    files = [
        write(folder / f"{name}.csv", "item,correct\n" + "".join(f"q{n},{x}\n" for n, x in enumerate(results)))
        for name, results in (("baseline", baseline), ("candidate", candidate))
    ]
    arguments = ["-C", folder, "gate", *files, "--format", "json", *options]
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def test_at_the_margin_each_wrong_verdict_is_as_rare_as_alpha():
    rng = np.random.default_rng(0)
    verdicts = [decide(*pair(rng, 300, 0.03), 3, 0.1).verdict for _ in range(300)]
    assert 0.05 < verdicts.count("pass") / 300 < 0.14 and 0.05 < verdicts.count("fail") / 300 < 0.14


def test_the_further_items_decide_four_times_in_five():
    rng = np.random.default_rng(0)
    first = decide(np.repeat([1.0, 0, 0], [10, 10, 80]), np.repeat([0.0, 1, 0], [10, 10, 80]), 3, 0.05)
    assert first.verdict == "undecided"
    passed = [decide(*pair(rng, 100 + first.further_items, 0), 3, 0.05).verdict == "pass" for _ in range(600)]
    assert 0.7 < np.mean(passed) < 0.9


def test_a_drop_of_just_the_margin_still_gives_further_items():
    found = decide(np.repeat([1.0, 0, 0], [12, 10, 78]), np.repeat([0.0, 1, 0], [12, 10, 78]), 2, 0.05)
    assert found.verdict == "undecided" and 1000 < found.further_items < 1500


def test_more_items_leave_fewer_pairs_undecided():
    scores = irt.simulate(30, 400, seed=0).responses
    few, many = (error_rates(scores, n, 5, 0.05) for n in (50, 2000))
    assert many["regressed_undecided"] < 0.6 * few["regressed_undecided"]
    assert 0 < few["misses"] < 0.05 and 0 < few["false_alarms"] < 0.05
    assert error_rates(scores[:2], 50, 5, 0.05)["misses"] is None


def test_items_that_magnify_differences_are_found():
    scores = irt.simulate(60, 400, seed=0).responses
    steepest = np.argsort(-np.cov(scores.T, scores.mean(axis=1))[-1, :-1])[:50]
    assert magnification(scores, steepest) > 1.2 > magnification(scores, list(range(50))) > 0.8


def test_each_verdict_has_its_exit_status_without_a_project(tmp_path):
    base = [1] * 200
    cases = {0: base, 3: [0] * 40 + base[40:], 4: [0] * 8 + base[8:]}
    found = {status: gate(tmp_path, base, new, "--margin", 5) for status, new in cases.items()}
    assert [(code, row["verdict"]) for code, row in found.values()] == [(0, "pass"), (3, "fail"), (4, "undecided")]
    assert found[3][1]["difference"] == pytest.approx(-20) and found[4][1]["further_items"] > 200
    assert {file.name for file in tmp_path.iterdir()} == {"baseline.csv", "candidate.csv"}


def test_a_candidate_that_crashes_does_not_pass(tmp_path):
    status, row = gate(tmp_path, [1] * 200, ["error"] * 30 + [1] * 170, "--margin", 5)
    assert (status, row["n_errored"]) == (4, 30) and "cannot pass" in row["warnings"][-1]


def test_a_file_of_two_runs_is_refused(tmp_path):
    both = str(write(tmp_path / "both.csv", "model,item,correct\na,q1,1\nb,q1,0\n"))
    with pytest.raises(BenchmetryError, match="must give one run, and it holds: 'a' and 'b'"):
        CliRunner().invoke(cli, ["gate", both, both, "--margin", "2"], catch_exceptions=False)


def test_only_settings_that_no_known_run_has_are_named():
    runs = pl.DataFrame({"harness": ["5-shot"] * 2, "settings": ['{"temperature": 0, "top_p": 1}'] * 2})
    assert unfamiliar_settings(runs, "5-shot", '{"temperature": "0.0", "top_p": 1.0, "limit": 5}') is None
    assert unfamiliar_settings(runs, "plain", None) is None
    warning = unfamiliar_settings(runs, "0-shot", '{"temperature": 0.7, "top_p": 1}')
    assert warning.endswith(": temperature is 0.7 (usually 0); harness is 0-shot (usually 5-shot).")
