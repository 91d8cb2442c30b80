"""One small project with two versions, for the commands and the harnesses."""

import numpy as np
import pytest

from benchmetry.assets.catalog import reconcile_runs
from benchmetry.assets.comparison import compare_runs, rate_votes
from benchmetry.assets.compression import compress
from benchmetry.assets.irt import fit_items, place_runs
from support.banks import DRILL, QUIZ, table
from support.projects import invoke, only_stages, write


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    base = np.arange(60) % 2.0
    tuned = {"base": base, "tuned": np.r_[np.ones(24), base[24:]], "close": np.r_[1, 0, 1, base[3:59], np.nan]}
    write(folder / "in/quiz.csv", table("quiz", {f"m{run}": QUIZ[run] for run in range(30)}))
    write(folder / "in/private.csv", table("private", tuned))
    write(folder / "in/agent.csv", table("private", {"helper": base}, "agent"))
    write(folder / "in/votes.csv", "model_a,model_b,winner\n" + "m0,m1,a\nm1,m0,a\nm0,m1,a\nm2,m0,a\n" * 3)
    drill = [f"d{run},drill,drill/{item},{score:g}\n" for (run, item), score in np.ndenumerate(DRILL[:7])]
    write(folder / "in/drill.csv", "model,benchmark,item,score\n" + "".join(drill))
    more = write(folder / "more.csv", table("quiz", {f"m{run}": QUIZ[run] for run in range(30, 40)}))
    with only_stages(reconcile_runs, compare_runs, rate_votes, fit_items, place_runs, compress):
        for path in (folder / "in", more):
            invoke(folder / "project", "run", path)
    return folder / "project"
