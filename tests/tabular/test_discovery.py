"""Which files in a folder are sources, and what a dry run says of them."""

import json
import os

import click
import pytest
from click.testing import CliRunner

from benchmetry.cli.read_options import read_options, show_dry_run
from benchmetry.errors import InputError
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.detect import discover, read_documents
from benchmetry.sources.reading import Document

TABLE = "model,score\na,50\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_gives_its_tables_in_order_and_says_why_not_the_rest(tmp_path):
    sources = {
        "a/broken.csv": "",
        "a/cut.json": '[{"model": "a", "sco',
        "a/results.txt": TABLE,
        "b.yaml": "- model: a\n  score: 50\n",
        "board.md": "| Model | x |\n|---|---|\n| a | 50 |\n",
        "store/scores.csv": TABLE,
    }
    passed = {
        ".hidden.csv": TABLE,
        "~$open.xlsx": "",
        "scores.csv.tmp": TABLE,
        "README.md": "| Model | x |\n|---|---|\n| a | 50 |\n",
        "config.json": '{"model": "a", "lr": 0.1}',
        "config.yaml": "model: a\nlayers: 12\n",
        "notes.txt": "The model, we think, is good.\n",
        "run.py": "model, score = 1, 2\nprint(model, score)\n",
        "project/benchmetry.toml": "",
        "project/aliases.csv": TABLE,
    }
    write(tmp_path, sources | passed | {"project/store/raw.csv": TABLE})
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    found = discover([tmp_path, tmp_path / "b.yaml"])
    assert found.bundles == [[tmp_path / name] for name in sources]
    assert {path for path, _ in found.ignored} == {tmp_path / name for name in [*passed, "project/store"]}


def test_a_named_file_that_cannot_be_read_is_refused_when_it_is_read(tmp_path):
    write(tmp_path, {"notes.txt": "Nothing to see.\n"})
    os.mkfifo(tmp_path / "pipe.csv")
    paths = [tmp_path / name for name in ("notes.txt", "absent.csv", "pipe.csv")]
    assert discover(paths).bundles == [[path] for path in paths]
    for path, cause in zip(paths, ["no table", "cannot be opened", "not a regular file"], strict=True):
        with pytest.raises(InputError, match=cause):
            read_documents([Document(path.name, path)], ReadOptions())


def test_a_dry_run_shows_good_and_bad_files_and_stores_nothing(tmp_path, capsys):
    write(tmp_path, {"bad.csv": "model,score\na,high\n", "good.csv": "Model;Score\n\x1b[2Ja;0,5\nb;?!\n"})
    assert not show_dry_run(tmp_path, [tmp_path], ReadOptions(), "table")
    shown = capsys.readouterr().out
    assert "bad.csv, row 2" in shown and "1 accepted, 1 rejected" in shown and "Read as fractions" in shown
    assert "\x1b" not in shown
    assert show_dry_run(tmp_path, [tmp_path / "good.csv"], ReadOptions(benchmark="x"), "json")
    (source,) = json.loads(capsys.readouterr().out)["sources"]
    assert (source["samples"]["scores"][0]["score"], source["rejected"]) == (50, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.csv", "good.csv"]


@click.command()
@read_options
def echo(options):
    click.echo(options.model_dump_json(exclude_defaults=True))


def test_flags_become_options():
    flags = ["--column", "score=a=b", "--unit-of", "x=rating", "--separator", "tab", "--max-score", "10"]
    expected = {"columns": {"score": "a=b"}, "units": {"x": "rating"}, "separator": "\t", "max_score": 10}
    assert json.loads(CliRunner().invoke(echo, flags).output) == expected


@pytest.mark.parametrize(
    "flags",
    [["--column", "score"], ["--unit-of", "x=feet"], ["--encoding", "zip"], ["--max-score", "0"], ["--model", " "]],
)
def test_a_bad_flag_is_named(flags):
    result = CliRunner().invoke(echo, flags)
    assert result.exit_code == 2 and flags[0] in result.output
