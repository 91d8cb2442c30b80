"""What each file of Epoch AI's export holds. Its headers do not say, and several columns look like the score."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class EpochFile:
    """`harness` applies unless the row has a value under `harness_column`.

    `origin` names the built-in source that the file republishes.
    """

    benchmark: str
    score: str
    scale: Literal["fraction", "percent", "rating"] = "fraction"
    _: KW_ONLY
    stderr: str | None = None
    stderr_in_points: bool = False
    harness: str | None = None
    harness_column: str | None = None
    date: str | None = None
    cost: str | None = None
    cost_items: int = 1
    """How many items to multiply a per-item cost by."""
    origin: str | None = None


def _own(benchmark: str) -> EpochFile:
    """Epoch's own runs. The column beside `mean_score` is the best over scorers, which would flatter."""
    return EpochFile(benchmark, "mean_score", stderr="stderr", harness="Epoch AI", date="Started at")


EPOCH_FILES = {
    "chess_puzzles": _own("chess_puzzles"),
    "frontiermath": _own("frontiermath"),
    "frontiermath_tier_4": _own("frontiermath_tier_4"),
    "gpqa_diamond": _own("gpqa_diamond"),
    "math_level_5": _own("math_level_5"),
    "otis_mock_aime_2024_2025": _own("otis_mock_aime_2024_2025"),
    "simpleqa_verified": _own("simpleqa_verified"),
    "swe_bench_verified": _own("swe_bench_verified"),
    "adversarial_nli": EpochFile("adversarial_nli", "Score"),
    "aider_polyglot": EpochFile(
        "aider_polyglot",
        "Percent correct",
        "percent",
        harness_column="Edit format",
        date="Date of evaluation",
        cost="Cost",
        origin="aider",
    ),
    "apex_agents": EpochFile("apex_agents", "Pass@1 score", stderr="Pass@1 Standard Error", stderr_in_points=True),
    "arc_agi": EpochFile("arc_agi", "Score", harness="ARC Prize"),
    "arc_agi_2": EpochFile("arc_agi_2", "Score", harness="ARC Prize"),
    "arc_ai2": EpochFile("arc_ai2", "Challenge score"),
    "balrog": EpochFile("balrog", "Average progress", stderr="Average Standard error", date="Date added"),
    "bbh": EpochFile("bbh", "Average"),
    "bool_q": EpochFile("bool_q", "Score"),
    "cad_eval": EpochFile("cad_eval", "Overall pass (%)"),
    "common_sense_qa_2": EpochFile("common_sense_qa_2", "Score"),
    "cybench": EpochFile("cybench", "Unguided % Solved"),
    "deepresearchbench": EpochFile("deepresearchbench", "Average score"),
    "fictionlivebench": EpochFile("fictionlivebench_16k", "16k token score"),
    "gdpval": EpochFile("gdpval", "Win Rate (%)"),
    "geobench": EpochFile("geobench", "ACW Country %", harness="no tools", harness_column="Tools"),
    "gsm8k": EpochFile("gsm8k", "EM"),
    "gso": EpochFile("gso", "Score OPT@1", harness_column="Scaffold", date="Evaluation date"),
    "hella_swag": EpochFile("hella_swag", "Overall accuracy"),
    "hle": EpochFile("hle", "Accuracy", stderr="Accuracy Standard Error", harness="leaderboard, no tools"),
    "lambada": EpochFile("lambada", "Score"),
    "lech_mazur_writing": EpochFile("lech_mazur_writing", "Mean score", "rating"),
    "live_bench": EpochFile("livebench_2024_11_25", "Global average", "percent"),
    "metr_time_horizons": EpochFile("metr_time_horizons", "Time horizon", "rating", harness_column="METR version"),
    "mmlu": EpochFile("mmlu", "EM"),
    "open_book_qa": EpochFile("open_book_qa", "Accuracy"),
    "os_world": EpochFile("os_world", "Score", "percent", date="Date added"),
    "piqa": EpochFile("piqa", "Score"),
    "posttrainbench": EpochFile("posttrainbench", "Average (%)", harness_column="Scaffold"),
    "science_qa": EpochFile("science_qa", "Score"),
    "simplebench": EpochFile("simplebench", "Score (AVG@5)"),
    "superglue": EpochFile("superglue", "Score"),
    "swe_bench_bash": EpochFile(
        "swe_bench_verified",
        "% Resolved",
        harness="mini-SWE-agent",
        date="Date run",
        cost="Avg. Cost ($)",
        cost_items=500,
        origin="swebench",
    ),
    "terminalbench": EpochFile(
        "terminalbench", "Accuracy mean", stderr="Accuracy SE", harness_column="Agent", date="Run date"
    ),
    "the_agent_company": EpochFile("the_agent_company", "% Resolved", date="Date"),
    "trivia_qa": EpochFile("trivia_qa", "EM"),
    "video_mme": EpochFile("video_mme", "Overall (no subtitles)", harness="no subtitles"),
    "vpct": EpochFile("vpct", "Correct"),
    "webdev_arena": EpochFile("webdev_arena", "Arena Score", "rating", date="Last updated"),
    "weirdml": EpochFile("weirdml", "Accuracy"),
    "wino_grande": EpochFile("wino_grande", "Accuracy"),
}
