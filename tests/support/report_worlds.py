"""Small simulated projects for the report, whose names try to be markup, formulas and flags."""

import shutil

import numpy as np
import polars as pl
import pytest

from benchmetry.errors import BenchmetryError
from support import ROOT
from support.projects import MARCH, RANKING, invoke, only_stages, write

SCRIPT = "<script>"
MODELS = [SCRIPT, "</script><script>alert(1)</script>", "<video src=x onerror=alert(1)>", "__proto__", "{{ 7 * 7 }}"]
BENCHMARKS = ["<kbd>bold</kbd>", "a/b#c%d?e&f+g", "constructor", "plain"]
BANK, ARENA, HARNESSES = "-<kbd>bank's $HOME", "<var>arena</var>", ("<kbd>agent</kbd>", "<var>no tools</var>")
ITEM, QUESTION = "=<var>item</var>", "Is <var>this</var> private?"
PAPER, TRAP = "https://example.org/paper", "javascript:alert(1)"
SETTINGS = "[calibration]\nholdout = []\n"
FEEDS = """
[feeds.board]
glob = "board/*.csv"
licence = "CC BY-NC 4.0"
[feeds.broken]
glob = "broken.csv"
"""


def _csv(rows):
    return pl.DataFrame(rows).write_csv()


def awkward_project(root):
    """Version 1 has scores only. Version 2 adds responses, votes and scores that were estimated, and a broken feed.

    `SCRIPT` is the ablest model, and lacks its first benchmark until version 2.
    """
    rng = np.random.default_rng(0)
    models = [*MODELS, *(f"m{i}" for i in range(25))]
    ability = dict(zip(models, [3, *np.linspace(1.6, -2, len(models) - 1)], strict=True))
    known, later = _scores(ability, rng)
    write(root / "benchmetry.toml", SETTINGS)
    write(root / "models.csv", "model,display_name\nm7,Émile 3.5 Turbo+\nm8,Émile 3.5 Turbo\n")
    files = {"scores.csv": known, "disputed.csv": [known[-1] | {"score": known[-1]["score"] + 15}]}
    invoke(root, "run", *(write(root / name, _csv(rows)) for name, rows in files.items()), "--as-of", MARCH)
    write(root / "benchmetry.toml", SETTINGS + FEEDS)
    write(root / "board/<s>later.csv", _csv(later[:8]) + "m3,plain,,many,\n")
    write(root / "broken.csv", "<html>Moved</html>")
    files = {**_bank(ability, rng), "votes.csv": _votes(ability, rng)}
    # The run publishes, and then fails for the feed.
    with pytest.raises(BenchmetryError, match="broken"):
        invoke(root, "run", *(write(root / name, _csv(rows)) for name, rows in files.items()))
    return root


def strict_project(root):
    known, _ = _scores({f"m{i}": ability for i, ability in enumerate(np.linspace(2, -2, 30))}, np.random.default_rng(0))
    write(root / "benchmetry.toml", SETTINGS + 'mode = "strict"\n')
    write(root / "benchmarks.csv", _csv([{"benchmark": name, "capability": "math"} for name in BENCHMARKS]))
    with only_stages(*RANKING):
        invoke(root, "run", write(root / "scores.csv", _csv(known)))
    return root


def _scores(ability, rng):
    known, later = [], []
    for i, model in enumerate(ability):
        for j, benchmark in enumerate(BENCHMARKS):
            score = 50 + 12 * ability[model] - 4 * j + rng.normal()
            row = {"model": model, "benchmark": benchmark, "harness": HARNESSES[1], "score": round(score, 1)}
            row["origin"] = TRAP if model == "m1" else PAPER
            (later if i % 5 == j else known).append(row)
            if j == 3 and i % 5 != j and i < 25:
                known.append(row | {"harness": HARNESSES[0], "score": round(score + 8 + rng.normal(), 1)})
    return known, later


def _bank(ability, rng):
    """`ITEM` has a wrong key, a hard item's text is long, and ten items were never run."""
    items = {ITEM: (-3, 0), **{f"q{i}": (2, rng.normal()) for i in range(70)}}
    responses = [
        {"model": model, "benchmark": BANK, "item": item, "correct": int(rng.logistic() < slope * (ability[model] - b))}
        for model in ability
        for item, (slope, b) in list(items.items())[:-10]
    ]
    texts = [
        {
            "benchmark": BANK,
            "item": item,
            "harmful": i % 2 == 0,
            "text": f"Question {i} is {'very ' * int(12 + 4 * b)}hard",
        }
        for i, (item, (_, b)) in enumerate(items.items())
    ]
    texts[0]["text"] = texts[1]["text"] = QUESTION
    return {"responses.csv": responses, "items.csv": texts}


def _votes(ability, rng):
    pairs = (rng.choice(list(ability)[:6], 2, replace=False).tolist() for _ in range(300))
    return [
        {"benchmark": ARENA, "model_a": a, "model_b": b, "winner": "ab"[int(rng.logistic() > ability[a] - ability[b])]}
        for a, b in pairs
    ]


def fine_tunes(root):
    """Seven models on one benchmark. The first two are close and far ahead, and the last solves nothing.

    The third wins on a second benchmark.
    """
    rng = np.random.default_rng(0)
    difficulty = rng.normal(size=150)
    rows = [
        f"tune-{i},private,q{item},{int(solved)}\n"
        for i, ability in enumerate([1.7, 1.5, 0, -0.2, -0.4, -1, -99])
        for item, solved in enumerate(rng.logistic(size=difficulty.size) < ability - difficulty)
    ]
    rows += [f"tune-{i},second,s{item},{int(i == 2)}\n" for i in (1, 2) for item in range(30)]
    invoke(root, "run", write(root / "private.csv", "model,benchmark,item,correct\n" + "".join(rows)))
    return root


def four_scores(root):
    invoke(root, "run", write(root / "s.csv", "model,benchmark,score\nx,math,50\nx,code,61\ny,math,42\ny,code,70\n"))
    return root


def first_release(root):
    """The folder that the first release stored, brought up to date. Its old versions lack the later tables' rows."""
    shutil.unpack_archive(ROOT / "tests/compatibility/format-1.zip", root)
    with only_stages():
        invoke(root, "run")
    return root
