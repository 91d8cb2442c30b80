import csv
import json
from datetime import timedelta

import polars as pl
import pytest

from benchmetry.assets.stages import STAGES
from benchmetry.errors import BenchmetryError
from benchmetry.settings.operations import RetentionSettings
from benchmetry.sources.feeds import file_offers
from benchmetry.sources.intake import take_in
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.retention import expired
from benchmetry.warehouse.versions import NAME_FILES
from support import query
from support.projects import APRIL, MARCH, MAY, invoke, release, scores_csv, write

CURRENT = "SELECT version, (SELECT count(*) FROM observations) FROM versions WHERE is_current"


def add(project, name, text, day):
    return invoke(project, "run", write(project / name, text), "--as-of", day)


def diff(project, old, new):
    return json.loads(invoke(project, "diff", old, new, "--format", "json"))


def test_diff_tells_data_names_and_settings_apart(tmp_path, with_estimates):
    add(project := tmp_path, "first.csv", scores_csv(), MARCH)
    add(project, "first.csv", scores_csv().replace("m0,a,20", "m0,a,24") + "m9,a,50\n", APRIL)
    changes = diff(project, 1, 2)
    assert changes["causes"] == [{"cause": "data", "detail": "source first.csv changed"}]
    assert {"table": "scores", "added": 1, "removed": 0, "changed": 1} in changes["tables"]
    assert [changes["scores"][0][name] for name in ("model", "old_score", "new_score")] == ["m0", 20, 24]
    write(project / "aliases.csv", "kind,alias,name\nmodel,m9,m10\n")
    write(project / "benchmetry.toml", '[calibration]\nmode = "strict"\n[retention]\nkeep_last = 3\n')
    invoke(project, "run")
    assert diff(project, 2, 3)["causes"] == [
        {"cause": "names", "detail": "file aliases.csv added"},
        {"cause": "settings", "detail": "calibration.mode: default -> strict"},
    ]
    listed = json.loads(invoke(project, "versions", "--format", "json"))
    assert [row["changed"] for row in listed] == ["", "data", "names, settings"]


def test_every_file_of_the_catalogue_counts_as_names():
    read = {name for stage in STAGES if stage.group == "catalog" for name in stage.files}
    assert set(NAME_FILES) == read - {"corrections.csv", "revisions.csv"}, "those two change scores, so they are data"


def test_a_rollback_holds_until_something_changes_and_a_withdrawn_source_stays_out(project):
    add(project, "bad.csv", scores_csv([3]), APRIL)
    invoke(project, "rollback", 1)
    invoke(project, "run")
    assert query(project, CURRENT) == [(1, 6)]
    assert json.loads(
        invoke(project, "sql", "SELECT count(*) n FROM observations", "--version", 2, "--format", "json")
    ) == [{"n": 8}]
    invoke(project, "withdraw", project / "bad.csv")
    assert "withdrawn" in invoke(project, "run", project / "bad.csv")
    assert query(project, CURRENT) == [(3, 6)]
    invoke(project, "withdraw", "--undo", "bad.csv")
    assert query(project, CURRENT) == [(4, 8)]
    with pytest.raises(BenchmetryError, match="no version 9"):
        invoke(project, "rollback", 9)


def test_a_rollback_outlasts_a_source_going_stale_and_as_of_queries_follow_it(project):
    def publish(text, day):
        opened = Project.open(project)
        take_in(opened, file_offers(opened, [[write(project / "first.csv", text)]], None)[0], day)
        release(project, day)

    publish(scores_csv(range(4)), APRIL)
    invoke(project, "rollback", 1)
    publish("", MAY)
    assert query(project, "SELECT max(version), version_as_of('2026-05-02') FROM versions") == [(3, 1)]
    assert query(project, CURRENT) == [(1, 6)]
    invoke(project, "rollback", 3)
    publish(scores_csv(range(4)), MAY)
    assert query(project, CURRENT) == [(4, 8)]


def test_diff_refuses_a_warehouse_that_lacks_a_version(project):
    manifest = json.loads((project / "store/releases/000001.json").read_text())
    write(project / "store/releases/000002.json", json.dumps({**manifest, "version": 2}))
    with pytest.raises(BenchmetryError, match="did not finish"):
        diff(project, 1, 2)


@pytest.mark.parametrize("folder", [".", "inbox/tables", "store"])
def test_export_never_writes_among_the_inputs(project, folder):
    with pytest.raises(BenchmetryError, match="holds the project's inputs"):
        invoke(project, "export", "models", "--format", "csv", "--output", project / folder)
    assert not list(project.rglob("models.csv"))


def test_prune_follows_its_rule_and_a_pruned_date_can_be_rebuilt(project):
    for number, day in enumerate([MARCH + timedelta(5), APRIL], start=3):
        add(project, "first.csv", scores_csv(range(number + 1)), day)
    files = set((project / "store/tables").iterdir())
    rule = ("--keep-last", 1, "--keep-days", 0)
    assert "Would remove 1 version: 1" in invoke(project, "prune", *rule, "--dry-run")
    assert "Removed 2 versions: 1, 2" in invoke(project, "prune", *rule, "--no-keep-monthly")
    assert set((project / "store/tables").iterdir()) < files
    assert query(project, "SELECT version, count(*) FROM history.observations GROUP BY ALL") == [(3, 10)]
    invoke(project, "backfill", "--from", MARCH, "--to", MARCH)
    assert query(project, "SELECT version, count(*) FROM history.observations GROUP BY ALL ORDER BY 1") == [
        (3, 10),
        (4, 6),
    ]
    assert query(project, CURRENT) == [(3, 10)]


def test_prune_can_keep_more_days_than_the_calendar_has(project):
    assert expired(Project.open(project), RetentionSettings(keep_days=999_999)) == []


def test_the_track_record_scores_the_last_estimate_and_outlives_it(project, with_estimates):
    add(project, "first.csv", scores_csv(range(16), "abc").replace("m7,c,53\n", ""), APRIL)
    [estimate] = query(project, "SELECT score, tier FROM completed_scores WHERE model = 'm7' AND benchmark = 'c'")
    add(project, "late.csv", "model,benchmark,score\nm7,c,90\n", MAY)
    add(project, "later.csv", scores_csv([16], "abc"), MAY + timedelta(1))
    invoke(project, "prune", "--keep-last", 1, "--keep-days", 0, "--no-keep-monthly")
    record = "SELECT estimate, tier, error, inside, estimated_as_of, measured_as_of FROM track_record"
    assert query(project, record) == [(*estimate, estimate[0] - 90, False, APRIL, MAY)]
    assert query(project, "SELECT tier, n_cells, coverage FROM live_accuracy") == [(estimate[1], 1, 0)]


def test_exported_csv_is_safe_in_a_spreadsheet_and_parquet_is_exact(project, tmp_path):
    name = '=HYPERLINK("x")'
    add(project, "odd.csv", 'model,benchmark,score\n"=HYPERLINK(""x"")",elo,-1200\n', APRIL)
    invoke(project, "export", "--output", tmp_path / "out")
    invoke(project, "export", "scores", "--output", tmp_path / "out", "--format", "csv")
    assert pl.read_parquet(tmp_path / "out/scores.parquet").row(0)[:3] == (name, "elo", -1200)
    with (tmp_path / "out/scores.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1][:3] == [f"'{name}", "elo", "-1200.0"]
