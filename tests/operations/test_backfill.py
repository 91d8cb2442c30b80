import pytest

from benchmetry.errors import BenchmetryError
from benchmetry.runner import build
from benchmetry.sources.dated import take_in_dated
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.snapshots import Snapshots
from support import query
from support.projects import APRIL, MARCH, MAY, invoke, scores_csv, write

pytestmark = pytest.mark.usefixtures("few_stages")

HISTORY = """SELECT as_of, is_current, count(*) FROM history.observations JOIN versions USING (version)
             GROUP BY version, as_of, is_current ORDER BY as_of, version"""
WINDOW = ("--from", "2026-02-20", "--to", "2026-05-10")


@pytest.fixture
def archive(tmp_path):
    write(tmp_path / "archive/2026-03-01/board.csv", scores_csv(range(2)))
    write(tmp_path / "archive/board-2026-04-01.csv", scores_csv(range(3)))
    write(tmp_path / "archive/20260415_board.csv", scores_csv(range(3)))
    write(tmp_path / "archive/2026-05-01/board.csv", scores_csv(range(4)))
    write(tmp_path / "archive/2026-06-01/board.csv", scores_csv(range(9)))
    return tmp_path / "archive"


def test_a_backfill_resumes_sees_only_each_dates_past_and_can_be_repeated(
    archive, tmp_path, monkeypatch, through_dagster
):
    root, publish = tmp_path / "project", build.publish

    def fail_in_april(project, version):
        if version.as_of == APRIL:
            raise BenchmetryError("interrupted")
        publish(project, version)

    with monkeypatch.context() as patch, pytest.raises(BenchmetryError, match="interrupted"):
        patch.setattr(build, "publish", fail_in_april)
        invoke(root, "backfill", archive, *WINDOW)
    assert query(root, HISTORY) == [(MARCH, True, 4)]
    invoke(root, "backfill", archive, *WINDOW)
    assert query(root, HISTORY) == [(MARCH, False, 4), (APRIL, False, 6), (MAY, True, 8)]
    assert "Nothing changed" in invoke(root, "backfill", archive, *WINDOW)
    assert query(root, "SELECT count(*) FROM table_as_of('observations', '2026-04-30')") == [(6,)]
    assert query(root, "SELECT count(*) FROM table_as_of('observations', '2026-02-01')") == [(0,)]


def test_a_past_date_leaves_the_latest_current_until_a_backfill_carries_it_forward(project):
    invoke(project, "run", write(project / "may.csv", scores_csv([3])), "--as-of", MAY)
    assert "backfill --from" in invoke(
        project, "run", write(project / "april.csv", scores_csv([4, 5])), "--as-of", APRIL
    )
    assert query(project, HISTORY) == [(MARCH, False, 6), (APRIL, False, 10), (MAY, True, 8)]
    invoke(project, "backfill", "--from", MARCH)
    assert query(project, HISTORY)[-1] == (MAY, True, 12)


def test_a_past_date_does_not_become_current_over_a_later_unchanged_day(project):
    assert "Nothing changed" in invoke(project, "run", project / "first.csv", "--as-of", MAY)
    invoke(project, "run", write(project / "first.csv", scores_csv(range(2))), "--as-of", APRIL)
    assert query(project, HISTORY) == [(MARCH, False, 6), (APRIL, False, 4), (MAY, True, 6)]


def test_a_backfill_gives_a_later_version_its_track_record(tmp_path, with_estimates):
    scores = scores_csv(range(16), "abc")
    write(tmp_path / "archive/2026-05-01/board.csv", scores)
    invoke(tmp_path / "project", "backfill", tmp_path / "archive", *WINDOW)
    write(tmp_path / "archive/2026-04-01/board.csv", scores.replace("m7,c,53\n", ""))
    invoke(tmp_path / "project", "backfill", tmp_path / "archive", *WINDOW)
    record = "SELECT model, measured, estimated_as_of, measured_as_of FROM track_record"
    assert query(tmp_path / "project", record) == [("m7", 53, APRIL, MAY)]
    assert "Nothing changed" in invoke(tmp_path / "project", "backfill", tmp_path / "archive", *WINDOW)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("gpt-4o-2024-08-06/scores-2026-04-01.csv", "gpt-4o-2024-08-06/scores.csv"),
        ("2026-04-01/gpt-4o-2024-08-06.csv", "gpt-4o-2024-08-06.csv"),
        ("2026-04-01/scores-20260401.csv", "scores.csv"),
    ],
)
def test_a_models_date_in_the_path_does_not_move_its_results_into_the_past(tmp_path, path, source):
    project = Project.open(tmp_path, create=True)
    write(tmp_path / "old" / path, scores_csv())
    take_in_dated(project, tmp_path / "old", MAY, print)
    assert [(snapshot.source, snapshot.date) for snapshot in Snapshots(project).all()] == [(f"old/{source}", APRIL)]


@pytest.mark.parametrize("path", ["2026-04-01/a.csv", "2026-04-01/evals/a.csv", "nightly/a-2026-04-01.csv"])
def test_an_old_copy_of_a_glob_feeds_file_is_no_second_source(tmp_path, path):
    write(tmp_path / "benchmetry.toml", '[feeds.nightly]\nglob = "evals/*.csv"\n')
    write(tmp_path / "evals/a.csv", scores_csv(range(4)))
    write(tmp_path / "old" / path, scores_csv())
    [outcome] = take_in_dated(Project.open(tmp_path, create=True), tmp_path / "old", MAY, print)
    assert (outcome.source, outcome.reading.accepted) == ("evals/a.csv", 6)


def test_two_files_for_one_source_and_date_do_not_replace_each_other(archive, tmp_path):
    write(archive / "board-2026-03-01.csv", scores_csv([7]))
    [outcome] = take_in_dated(Project.open(tmp_path / "project", create=True), archive, MARCH, print)
    assert outcome.status == "refused"
    assert "2026-03-01/board.csv and" in outcome.problem and "board-2026-03-01.csv" in outcome.problem


def test_additive_files_pile_up_and_an_undated_one_is_refused(tmp_path):
    write(tmp_path / "archive/new-2026-03-01.csv", scores_csv([0]))
    write(tmp_path / "archive/new-2026-04-01.csv", scores_csv([1]))
    write(tmp_path / "archive/when.csv", scores_csv([2]))
    with pytest.raises(BenchmetryError, match=r"when\.csv: its path has no date"):
        invoke(tmp_path / "project", "backfill", tmp_path / "archive", "--additive", "--from", APRIL)
    assert query(tmp_path / "project", HISTORY) == [(APRIL, True, 4)]
