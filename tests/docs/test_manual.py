"""The manual's commands, SQL and Python run; its links resolve; its generated pages are current."""

import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, nullcontext, redirect_stdout
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmetry.assets.catalog import reconcile_runs
from benchmetry.assets.comparison import compare_runs
from benchmetry.assets.revisions import compare_revisions, list_revisions
from benchmetry.cli.main import cli
from benchmetry.warehouse.reader import Warehouse
from support import ROOT
from support.projects import RANKING, only_stages, write

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
# After a run, these pages show only the tables of a few stages, so their runs leave out the others.
SHORT_RUNS = {
    "catalogue.md": (),
    "your-data.md": (),
    "sql.md": RANKING,
    "repairing.md": (list_revisions, reconcile_runs, compare_runs, compare_revisions),
}
GENERATE = runpy.run_path(str(ROOT / "docs/generate.py"))
# As Polars prints one, or as a command does: nothing follows the rule beneath the headers.
EMPTY_TABLE = re.compile(r"^shape: \(0,|^─+\n(\n|\Z)", re.MULTILINE)
# The shell prints each command's folder and arguments, and is told its exit status. All else goes to a file.
HAND_OVER = """exec 3>&1 4<&0 >"$1/shown" 2>&1 </dev/null
scratch=$1
benchmetry() { echo "$(printf '%q ' "$PWD" "$@")" >&3; read -r code <&4; cat "$scratch/answer"; return "$code"; }
"""


def blocks(page):
    return re.findall(r"^```(sh|sql|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def page_id(page):
    return str(page.relative_to(ROOT))


def run_shell(code, project, scratch):
    """Bash runs the block, and hands each `benchmetry` command to this process, which has its imports already."""
    command = ["bash", "-euo", "pipefail", "-c", HAND_OVER + code, "bash", scratch]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        for folder, *arguments in map(shlex.split, shell.stdout):
            with chdir(folder):
                result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
            (scratch / "answer").write_bytes(result.stdout_bytes)
            print(result.stderr, file=sys.stderr)
            print(result.exit_code, file=shell.stdin, flush=True)
    shown = (scratch / "shown").read_text(encoding="utf-8")
    assert shell.returncode == 0, f"{code}\n{shown}"
    assert not EMPTY_TABLE.search(shown), f"no rows from {code}\n{shown}"


def run_sql(code, project, _):
    with Warehouse(project) as warehouse:
        for statement in filter(str.strip, re.split(r";\s*$", code, flags=re.MULTILINE)):
            assert warehouse.query(statement).height, f"no rows from {statement}"


def run_python(code, project, scratch):
    script = write(scratch / "example.py", code)
    with pytest.MonkeyPatch.context() as patch, chdir(project), redirect_stdout(io.StringIO()) as shown:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        runpy.run_path(str(script), run_name="__main__")
    assert not EMPTY_TABLE.search(shown.getvalue()), f"no rows from {code}\n{shown.getvalue()}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=page_id)
def test_the_examples_run_in_the_demo_project(page, demo_project, tmp_path):
    project = shutil.copytree(demo_project, tmp_path / "demo")
    with only_stages(*SHORT_RUNS[page.name]) if page.name in SHORT_RUNS else nullcontext():
        for kind, code in blocks(page):
            if kind != "python":
                {"sh": run_shell, "sql": run_sql}[kind](code, project, tmp_path)
    # A page's Python blocks continue one another.
    if script := "\n".join(code for kind, code in blocks(page) if kind == "python"):
        run_python(script, project, tmp_path)


def test_the_package_alone_is_all_that_a_fresh_interpreter_must_import(demo_project):
    """The examples run in this process, where every module is loaded already."""
    script = "import benchmetry; print(benchmetry.open('.').best().rows.height)"
    done = subprocess.run([sys.executable, "-c", script], cwd=demo_project, capture_output=True, text=True)
    assert done.stdout == "10\n", done.stderr


@pytest.mark.parametrize(
    ("run", "code", "message"),
    [
        (run_sql, "SELECT 1;\nFROM scores WHERE false;", "no rows"),
        (run_shell, "benchmetry sql 'FROM scores WHERE false'", "no rows"),
        (run_python, "import polars; print(polars.DataFrame({'model': []}))", "no rows"),
        (run_shell, "benchmetry best --no-such-flag\necho carried on", "no-such-flag"),
    ],
)
def test_an_example_that_returns_no_rows_or_an_error_fails(run, code, message, demo_project, tmp_path):
    with pytest.raises(AssertionError, match=message):
        run(code, demo_project, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for page, text in GENERATE["pages"]().items():
        assert page.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("project", ["demo_project", "public_project"])
def test_the_dictionarys_main_keys_and_joins_hold(project, request):
    with Warehouse(request.getfixturevalue(project)) as warehouse:

        def count(rows):
            return warehouse.query(f"SELECT count(*) FROM {rows}").item()

        for name, (_, key) in GENERATE["MAIN_RELATIONS"].items():
            assert count(name) == count(f"(SELECT DISTINCT {', '.join(key)} FROM {name})" if key else name) > 0, name
        for join in GENERATE["MAIN_JOINS"]:
            assert count(join) == count(join.replace(" JOIN ", " LEFT JOIN ")) == count(join.split()[0]), join
