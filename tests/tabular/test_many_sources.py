"""A project with a small file for each result. The scores are simulated."""

import numpy as np

from benchmetry.sources.feeds import file_offers
from benchmetry.sources.intake import take_in_all
from benchmetry.sources.stored import read_sources
from benchmetry.sources.tabular.grid import first_rows, n_distinct
from benchmetry.tables.readings import READ_SCORES
from benchmetry.warehouse.project import Project, today
from benchmetry.warehouse.snapshots import Snapshots
from benchmetry.warehouse.store import Store


def take_in_scores(project, scores):
    """The parts of `read_scores`, once each model's score has come in a file of its own."""
    paths = {project.root / f"{model}.csv": f"{model},sim-b,{score}" for model, score in scores.items()}
    for path, row in paths.items():
        path.write_text(f"model,benchmark,score\n{row}\n")
    take_in_all(project, file_offers(project, [[path] for path in paths], None), today(), lambda _: None)
    return read_sources(Store(project), Snapshots(project).states(today())).tables[READ_SCORES.name]


def test_small_sources_share_parts_that_follow_a_change_and_outlive_a_loss(tmp_path):
    project = Project.open(tmp_path, create=True)
    store, scores = Store(project), {f"sim-m{at:02}": 20.5 + at for at in range(60)}

    def rows(parts):
        return store.load(READ_SCORES, parts).select("model", "score").rows()

    parts = take_in_scores(project, scores)
    assert len(parts) < len(scores) == len(list(project.store.glob("readings/*")))
    assert rows(parts) == list(scores.items())
    parts = take_in_scores(project, changed := {"sim-m07": 99.5})
    assert rows(parts) == list((scores | changed).items())
    store.part_path(max(parts, key=lambda part: part.rows)).unlink()
    assert rows(take_in_scores(project, {})) == list((scores | changed).items())


def test_rows_are_told_apart_when_their_codes_would_overflow_one_number():
    rows = np.full((4, 5), 2**32 - 1, np.uint32)
    rows[1, 0], rows[3, 4] = 0, 0
    assert (n_distinct(list(rows.T)), first_rows(list(rows.T)).tolist()) == (3, [0, 1, 3])
