"""What the opening page says, in plain words. It is written here, so that it can be read without a script."""

import polars as pl

from benchmetry.report.findings import answers, own_work, quality
from benchmetry.report.findings.wording import Finding, Tables
from benchmetry.text import counted
from benchmetry.warehouse.reader import Warehouse
from benchmetry.workflows.leaderboards import overall_board


def findings(warehouse: Warehouse, tables: Tables) -> dict[str, list[Finding]]:
    """What went wrong, the answers to the four main questions, and what else the data supports."""
    board = overall_board(warehouse)
    others = (
        *(own_work.training_runs, own_work.repairs),
        *(answers.second_leader, quality.estimates, quality.harnesses),
        *(quality.items, quality.leaks, quality.subsets, answers.votes),
    )
    return {
        "troubles": list(quality.troubles(tables)),
        "answers": [
            answers.leader(tables),
            answers.best_value(board),
            answers.useful_benchmarks(tables["benchmarks"]),
            answers.changes(tables),
        ],
        "others": [finding for finder in others for finding in finder(tables)],
    }


def inventory(tables: Tables) -> list[tuple[int, str]]:
    """What the version holds, as counts with their nouns."""
    counts = {
        "model": tables["models"].height,
        "benchmark": tables["benchmarks"].height,
        "measured score": tables["scores"].height,
        "estimate": int(tables["tiers"].filter(pl.col("tier") != "measured")["n_cells"].sum()),
        "per-item result": int(tables["runs"]["n_scored"].sum()),
        "vote": int(tables["vote_summary"]["n_votes"].sum()),
    }
    return [(count, counted(count, noun).split(" ", 1)[1]) for noun, count in counts.items() if count]
