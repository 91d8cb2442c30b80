"""A project folder of every released format opens whole. Never regenerate an archive: add one for a new format.

Each holds two versions of a simulated project (March, then April with a fourth model), without the files that
Benchmetry rebuilds: `warehouse.duckdb` and `store/cache/`.
"""

import shutil
from pathlib import Path

import duckdb
import pytest

import benchmetry
from benchmetry.warehouse.project import FORMAT_VERSION
from support import query
from support.projects import invoke


@pytest.mark.parametrize("format_version", range(1, FORMAT_VERSION + 1))
def test_an_old_folder_keeps_its_history_and_takes_a_new_version(format_version, tmp_path, through_dagster):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{format_version}.zip"), tmp_path)
    # A new setting forces a version, from the stored snapshots alone.
    (tmp_path / "benchmetry.toml").write_text('simulated = true\n[catalog]\npolicy = "median"\n')
    invoke(tmp_path, "run")
    scores = (
        "SELECT version, count(*), sum(score) FROM history.scores WHERE benchmark <> 'quiz' GROUP BY ALL ORDER BY 1"
    )
    assert query(tmp_path, scores) == [(1, 6, 156), (2, 8, 219), (3, 8, 219)]
    assert query(tmp_path, "SELECT count(*) FROM history.responses GROUP BY version") == [(360,)] * 3
    assert "data/scores.csv changed" in invoke(tmp_path, "diff", 1, 2)
    invoke(tmp_path, "report", "--version", 1, "--output", tmp_path / "old.html")


def test_a_warehouse_file_from_another_release_is_read_alone_and_left_as_it_is(demo_project, tmp_path):
    file = shutil.copyfile(demo_project / "warehouse.duckdb", tmp_path / "warehouse.duckdb")
    with duckdb.connect(file) as connection:
        connection.execute("""
            DROP MACRO store.layout;
            DROP VIEW history.ratings; DROP TABLE ratings;
            ALTER TABLE observations DROP COLUMN note;
            CREATE OR REPLACE VIEW model_leaderboard AS SELECT 1 AS outdated;
        """)
    before = file.read_bytes()
    assert invoke(tmp_path, "best") == invoke(demo_project, "best")
    project = benchmetry.open(tmp_path)
    assert project.sql("SELECT count(*) FROM history.ratings").item() == 0
    assert project.sql("SELECT count(*) > 0, count(note) FROM observations").rows() == [(True, 0)]
    assert file.read_bytes() == before
