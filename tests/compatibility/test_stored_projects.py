"""A project folder of every released format opens whole. Never regenerate an archive: add one for a new format.

Each holds two versions of a simulated project (March, then April with a fourth model), without the files that
Benchmetry rebuilds: `warehouse.duckdb` and `store/cache/`.
"""

import shutil
from pathlib import Path

import pytest

from benchmetry.warehouse.project import FORMAT_VERSION
from support import query
from support.projects import invoke


@pytest.mark.parametrize("format_version", range(1, FORMAT_VERSION + 1))
def test_an_old_folder_keeps_its_history_and_takes_a_new_version(format_version, tmp_path):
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
