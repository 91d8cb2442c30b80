"""The code location, the declarations and the warehouse agree with one another."""

import subprocess

import dagster as dg
import pytest
import yaml

from benchmetry.assets.stages import STAGES
from benchmetry.pipelines.definitions import defs
from benchmetry.runner.build import READ_TABLES
from benchmetry.tables import declared_tables, versioned_tables
from support import ROOT, query

OLD_CLIENT = ROOT / ".tools/duckdb-1.4/bin/python"
MACRO_CALLS = {
    "benchmark_leaderboard": "FROM benchmark_leaderboard('sim-olympiad', estimates := true)",
    "benchmark_named": "SELECT benchmark_named('Sim Olympiad')",
    "model_variants": "FROM model_variants('Sim Aster 3 120B')",
    "name_key": "SELECT name_key('Sim Aster')",
    "only_choice": "SELECT only_choice('a', ['a'], ['a', 'b'])",
    "model_profile": "FROM model_profile('sim-aster-3-120b')",
    "score_changes": "FROM score_changes(1, 1) UNION ALL BY NAME SELECT 'the demo has one version' AS model",
    "table_as_of": "FROM table_as_of('scores', '2100-01-01')",
    "version_as_of": "SELECT version_as_of('2100-01-01')",
}


def test_the_workspace_loads_with_an_asset_and_a_blocking_check_for_every_table(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHMETRY_PROJECT", str(tmp_path))
    [location] = yaml.safe_load((ROOT / "workspace.yaml").read_text())["load_from"]
    assert location["python_module"]["module_name"] == "benchmetry.pipelines.definitions"
    definitions = defs()
    dg.Definitions.validate_loadable(definitions)
    specs = [spec for asset in definitions.assets for spec in asset.specs]
    assert {spec.key.to_user_string() for spec in specs} == {*declared_tables(), "raw_snapshots", "warehouse"} - {
        "versions"
    }
    assert all(spec.description for spec in specs)
    checks = [check for asset in definitions.assets for check in asset.check_specs if check.blocking]
    assert {check.asset_key.to_user_string() for check in checks} == {table.name for table in versioned_tables()}
    assert not list(tmp_path.iterdir())


def test_no_table_has_two_makers():
    made = [table.name for stage in STAGES for table in stage.outputs] + [t.name for t in READ_TABLES]
    assert len(made) == len(set(made))


def test_every_table_view_and_column_has_a_comment(demo_project):
    bare = """SELECT table_name FROM duckdb_tables() WHERE comment IS NULL
              UNION ALL SELECT view_name FROM duckdb_views() WHERE NOT internal AND comment IS NULL
              UNION ALL SELECT table_name || '.' || column_name FROM duckdb_columns()
              WHERE NOT internal AND comment IS NULL AND schema_name = 'main'"""
    assert query(demo_project, bare) == []


@pytest.mark.skipif(not OLD_CLIENT.exists(), reason=".ci/run installs DuckDB 1.4")
def test_duckdb_1_4_reads_every_table_view_and_macro(demo_project):
    macros = query(
        demo_project, "SELECT function_name FROM duckdb_functions() WHERE NOT internal AND schema_name = 'main'"
    )
    assert {name for (name,) in macros} == set(MACRO_CALLS)
    relations = query(demo_project, "SELECT table_schema, table_name FROM information_schema.tables")
    queries = [*MACRO_CALLS.values(), *(f'FROM {schema}."{name}"' for schema, name in relations)]
    queries.append("FROM table_as_of('scores', '2000-01-01')")
    script = """import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
print(duckdb.__version__, *(len(connection.execute(sql).fetchall()) for sql in sys.argv[2:]))"""
    done = subprocess.run(
        [OLD_CLIENT, "-c", script, demo_project / "warehouse.duckdb", *queries], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    version, *counts = done.stdout.split()
    assert version.startswith("1.4.")
    assert list(map(int, counts)) == [len(query(demo_project, sql)) for sql in queries]
    assert all(map(int, counts[: len(MACRO_CALLS)]))
