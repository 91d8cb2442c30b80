"""What the tests share."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
PROGRAM = str(Path(sys.executable).with_name("benchmetry"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is not beside the checkout")


def benchmetry(project, *arguments, code=0, stdin=None):
    """Run the real command, and check its exit status and that it shows no traceback."""
    command = [PROGRAM, "-C", str(project), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, input=stdin, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def query(project, sql, *parameters):
    with duckdb.connect(str(project / "warehouse.duckdb"), read_only=True) as connection:
        return connection.execute(sql, parameters).fetchall()
