import json
import signal
import subprocess
import sys

import duckdb
import polars as pl
import pytest

from benchmetry.cli.main import COMMANDS
from benchmetry.cli.output import show
from benchmetry.errors import BenchmetryError
from support import benchmetry, query
from support.projects import invoke, scores_csv, write


@pytest.mark.parametrize("escape", ["\x1b[2J", "\x1b]0;title\x07", "\x9b2J"])
def test_a_terminal_escape_in_piped_csv_is_spelt_out(capsys, escape):
    show(pl.DataFrame({f"model{escape}": [f"a{escape}b\tc"]}), "csv")
    spelt = escape.encode("unicode_escape").decode()
    assert capsys.readouterr().out == f"model{spelt}\na{spelt}b\tc\n"


def test_help_imports_nothing_heavy():
    names = [name for section in COMMANDS.values() for name in section]
    script = f"""import sys
from benchmetry.cli.main import cli
for name in {names}:
    cli([name, "--help"], standalone_mode=False)
sys.exit(", ".join({{"dagster", "duckdb", "numpy", "polars", "scipy"}} & set(sys.modules)) or 0)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run"], 1, "nothing to read"),
        (["run", "absent.csv"], 1, "absent.csv"),
        (["run", "--as-of", "3 March"], 2, "not a date"),
        (["run", "--as-of", "2999-01-01"], 2, "today"),
        (["run", "--mirror", "."], 1, "Add --public"),
        (["sql", "SELECT 1"], 1, "does not exist yet"),
        (["versions"], 1, "not a project yet"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, arguments, code, message):
    assert message in benchmetry(tmp_path, *arguments, code=code).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[calibraton]\n", "calibraton: there is no such setting"),
        ("public = \n", "not valid TOML.*line 1"),
        ("[feeds.a]\nlicence = 'x'\n", "feeds.a: a feed needs either"),
        ("[feeds.drop-folder]\nglob = '*'\n", "built-in source"),
        ("[schedule]\ncron = 'daily'\n", "schedule.cron"),
        ("simulated = true\n", "never mixed"),
    ],
)
def test_bad_settings_name_the_key(project, text, message):
    write(project / "benchmetry.toml", text)
    with pytest.raises(BenchmetryError, match=message):
        invoke(project, "run")


def test_one_bad_file_does_not_stop_the_others(project, tmp_path):
    write(tmp_path / "in/good.csv", scores_csv([3]) + "m4,a,lots\n")
    write(tmp_path / "in/bad.json", '{"model": ')
    with pytest.raises(BenchmetryError, match=r"bad\.json"):
        invoke(project, "run", tmp_path / "in")
    assert query(project, "SELECT count(*) FROM observations") == [(8,)]
    assert query(project, "SELECT row FROM rejected_rows WHERE text LIKE '%lots%'") == [(4,)]
    assert query(project, "SELECT sum(rows_read), sum(rows_accepted) FROM sources") == [(9, 8)]


def test_sql_is_read_only_and_prints_text_as_text(project):
    hostile = "SELECT chr(27) || '[2J[red]' AS \"[b]\", 'nan'::DOUBLE AS x, [1, 2] AS y, INTERVAL 1 DAY AS z"
    assert r"\x1b[2J[red]" in invoke(project, "sql", hostile)
    assert json.loads(invoke(project, "sql", hostile, "--format", "json"))[0]["x"] is None
    assert '"[1, 2]"' in invoke(project, "sql", hostile, "--format", "csv")
    for mistake in ("DELETE FROM scores", "SELEC 1", "FROM nowhere"):
        with pytest.raises(BenchmetryError):
            invoke(project, "sql", mistake)


def test_a_folder_of_a_later_format_is_refused_and_a_foreign_store_is_left_alone(project, tmp_path):
    write(project / "store/format.json", '{"format": 99}')
    with pytest.raises(BenchmetryError, match="format 99"):
        invoke(project, "run")
    with pytest.raises(BenchmetryError, match="not Benchmetry's"):
        invoke(tmp_path / "shop", "run", write(tmp_path / "shop/store/raw/stock.csv", scores_csv()))


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert "\\u8857" in benchmetry(project, "sql", "SELECT '街' AS name").stdout


def test_a_quiet_run_that_goes_well_leaves_standard_error_empty(project):
    assert benchmetry(project, "run", project / "first.csv", "--quiet").stderr == ""


def test_ctrl_c_stops_a_long_query(project):
    script = """import os, signal, sys, threading
from pathlib import Path
from benchmetry.warehouse.reader import Warehouse
signal.signal(signal.SIGINT, signal.default_int_handler)
with Warehouse(Path(sys.argv[1])) as warehouse:
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    warehouse.long_query("SELECT sum(hash(range)) FROM range(1000000000000)")"""
    done = subprocess.run([sys.executable, "-c", script, project], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT


def test_someone_elses_warehouse_is_never_replaced(tmp_path):
    with duckdb.connect(str(tmp_path / "warehouse.duckdb")) as connection:
        connection.execute("CREATE TABLE orders AS SELECT 1")
    with pytest.raises(BenchmetryError, match="would be replaced"):
        invoke(tmp_path, "run", write(tmp_path / "scores.csv", scores_csv()))
    with pytest.raises(BenchmetryError, match="cannot be opened"):
        invoke(tmp_path, "sql", "SELECT 1")
    assert query(tmp_path, "FROM orders") == [(1,)]
