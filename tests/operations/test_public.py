"""The whole job on the real public sources, and on Epoch's next export."""

import json
import zipfile

from benchmetry.conventions import PUBLIC
from support import DATA, needs_data, query
from support.projects import copy_of, invoke, write
from support.public_bodies import write_mirror, zipped

EXTERNAL = ("apex_agents", "arc_agi", "balrog", "gso", "hle", "weirdml")
SOME_FILES = ("gpqa_diamond", "swe_bench_verified", *(f"{name}_external" for name in EXTERNAL))


def test_the_public_tables_account_for_every_row_and_every_estimate(public_project):
    mirrored = sum((DATA / "mirror" / name).exists() for name in PUBLIC)
    assert query(public_project, "SELECT count(*), count(licence), count(credit) FROM sources") == [(mirrored,) * 3]
    assert query(public_project, "FROM notices WHERE kind = 'failed'") == []
    [(rejected, skipped)] = query(public_project, "SELECT sum(rows_rejected), sum(rows_skipped) FROM sources")
    assert query(public_project, "SELECT count(*) FROM rejected_rows") == [(rejected,)]
    assert query(public_project, "SELECT sum(n_rows) FROM skipped_rows") == [(skipped,)]
    [(estimates, worst)] = query(
        public_project,
        """SELECT count(*), max(abs(coalesce(blend, 1e9) - score)) FROM completed_scores
           LEFT JOIN (SELECT model, benchmark, sum(weight * prediction) AS blend FROM estimate_sources GROUP BY ALL)
           USING (model, benchmark) WHERE tier <> 'measured'""",
    )
    assert estimates > 15_000 and worst < 1e-3


def test_the_same_mirror_makes_no_new_version(public_project, tmp_path):
    project = copy_of(public_project, tmp_path / "project")
    assert "Nothing changed" in invoke(project, "run", "--public", "--mirror", DATA / "mirror")


@needs_data
def test_a_later_export_makes_one_version_and_scores_the_earlier_estimates(tmp_path, with_estimates):
    project = write(tmp_path / "project/benchmetry.toml", '[sources]\nonly = ["epoch"]').parent
    for folder in ("mirror", "later"):
        with zipfile.ZipFile(DATA / folder / "epoch/benchmark_data.zip") as export:
            write_mirror(tmp_path, "epoch", zipped(**{name: export.read(f"{name}.csv") for name in SOME_FILES}))
        invoke(project, "run", "--public", "--mirror", tmp_path)
    changes = json.loads(invoke(project, "diff", 1, 2, "--format", "json"))
    assert changes["causes"] == [{"cause": "data", "detail": "source epoch changed"}]
    [(cells, coverage)] = query(project, "SELECT count(*), avg(inside::INTEGER) FROM track_record")
    sql = """SELECT count(*) FROM scores JOIN history.completed_scores AS before USING (model, benchmark)
             WHERE before.version = 1 AND tier <> 'measured'"""
    assert [(cells,)] == query(project, sql) and coverage >= 0.75


def test_a_source_without_new_results_is_called_quiet_but_is_no_problem(public_project):
    found = json.loads(invoke(public_project, "status", "--format", "json"))
    assert found["ok"] and found["quiet_sources"]["aider"] == "2025-10-03"
    assert query(public_project, "SELECT dated_by FROM source_activity WHERE source = 'bfcl'") == [("release date",)]
