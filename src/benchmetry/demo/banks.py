"""Per-item results for three benchmarks, with their planted defects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit

from benchmetry.demo.population import Population
from benchmetry.demo.truth import MIXED, PLANTED, QUIZ, REPAIR

CHOICES = np.array(list("ABCD"))
NEWCOMER, NEWCOMER_ABILITY = "sim-newcomer", 0.8
REPEATS = 3


@dataclass(frozen=True)
class SimulatedBank:
    items: pl.DataFrame
    responses: pl.DataFrame


def draw_quiz(population: Population, rng: np.random.Generator, n_items: int = 200) -> SimulatedBank:
    """Multiple choice: a model knows the answer or guesses. The responses include the newcomer's."""
    items = _items(QUIZ, n_items, ("history", "biology", "law", "physics"))
    wrong_keys, copies = _columns(PLANTED.wrong_keys), _columns(PLANTED.duplicates)
    favoured, exposed = _columns(PLANTED.favour_open_weights), _columns(PLANTED.exposed)
    difficulty = rng.normal(0, 1.1, n_items)
    difficulty[wrong_keys] = rng.normal(-0.4, 0.4, len(wrong_keys))
    difficulty[[*copies, *favoured]] = 0.2
    difficulty[exposed] = rng.normal(0.6, 0.5, len(exposed))
    ability = np.append(population.traits["knowledge"], NEWCOMER_ABILITY)
    logits = rng.lognormal(0.55, 0.25, n_items) * (ability[:, None] - difficulty)
    logits[:-1, favoured] += np.where(population.metadata["open_weights"].to_numpy(), 2.5, -2.5)[:, None]

    knows = rng.random(logits.shape) < expit(logits)
    knows[population.row(PLANTED.memoriser), exposed] = True
    # A faulty endpoint garbles four requests in ten, however easy they are.
    knows[population.row(PLANTED.odd_model)] &= rng.random(n_items) > 0.4
    right = rng.integers(len(CHOICES), size=n_items)
    chosen = np.where(knows, right, rng.integers(len(CHOICES), size=logits.shape))
    _inherit(chosen, population, rng)
    right[copies[1]], chosen[:, copies[1]] = right[copies[0]], chosen[:, copies[0]]
    key = right.copy()
    key[wrong_keys] = (key[wrong_keys] + 1) % len(CHOICES)

    responses = _long([*population.names, NEWCOMER], items, score=(chosen == key).astype(int), answer=CHOICES[chosen])
    located = items.with_columns(key=CHOICES[key], task=pl.lit("sim_quiz"), sample_id=pl.int_range(pl.len()))
    return SimulatedBank(located, responses)


def draw_repair(population: Population, rng: np.random.Generator, n_items: int = 90) -> SimulatedBank:
    """Agent tasks, each tried three times at a cost. Some attempts end in an error and have no score."""
    items = _items(REPAIR, n_items, ("parser", "server", "compiler"))
    ability, difficulty = population.traits["coding"], rng.normal(0, 1, n_items)
    logits = rng.lognormal(1.1, 0.25, n_items) * (ability[:, None] - difficulty)
    # A model's knack for a task carries over its attempts, so that most repeats agree.
    knack = rng.normal(0, 2.5, logits.shape)
    _inherit(knack, population, rng)
    chance = expit(logits + knack)
    chance[:, _columns(PLANTED.never_solved)] = 0
    error_rate = np.full(n_items, 0.005)
    error_rate[_columns([PLANTED.often_errored])] = 0.45
    length = 9000 * np.exp(0.35 * difficulty + rng.normal(0, 0.3, n_items))
    dollars_per_token = 1.5e-6 * np.exp(0.7 * ability + rng.normal(0, 0.5, len(ability)))[:, None]

    def attempt() -> pl.DataFrame:
        tokens = (length * rng.lognormal(0, 0.25, logits.shape)).round()
        return _long(
            population.names,
            items,
            score=(rng.random(logits.shape) < chance).astype(int),
            status=np.where(rng.random(logits.shape) < error_rate, "errored", "scored"),
            cost=(tokens * dollars_per_token).round(5),
            tokens=tokens.astype(int),
            seconds=(tokens / 80).round(1),
        )

    responses = pl.concat(attempt() for _ in range(REPEATS))
    return SimulatedBank(items, responses.with_columns(score=pl.when(pl.col("status") == "scored").then("score")))


def draw_mixed(population: Population, rng: np.random.Generator, n_items: int = 120) -> SimulatedBank:
    """One name for two measures: algebra follows mathematical ability, and poetry follows style."""
    items = _items(MIXED, n_items, ("algebra", "poetry"))
    is_algebra = (items["subset"] == "algebra").to_numpy()
    ability = np.where(is_algebra, population.traits["math"][:, None], population.traits["style"][:, None])
    logits = rng.lognormal(0.55, 0.2, n_items) * (ability - rng.normal(0, 0.8, n_items))
    solved = (rng.random(logits.shape) < expit(logits)).astype(int)
    _inherit(solved, population, rng)
    return SimulatedBank(items, _long(population.names, items, score=solved))


def _items(benchmark: str, n_items: int, subsets: Sequence[str]) -> pl.DataFrame:
    ids = [f"{benchmark.removeprefix('sim-')}-{number + 1:03}" for number in range(n_items)]
    return pl.DataFrame({"benchmark": benchmark, "item": ids, "subset": np.resize(subsets, n_items)})


def _columns(ids: Iterable[str]) -> list[int]:
    return [int(item.rpartition("-")[2]) - 1 for item in ids]


def _inherit(values: NDArray[Any], population: Population, rng: np.random.Generator) -> None:
    """Give the fine-tune its parent's value on most items."""
    parent, child = map(population.row, PLANTED.lineage)
    kept = rng.random(values.shape[1]) < 0.85
    values[child, kept] = values[parent, kept]


def _long(models: Sequence[str], items: pl.DataFrame, **arrays: NDArray[Any]) -> pl.DataFrame:
    cells = pl.DataFrame({"model": models}).join(
        items.select("benchmark", "item"), how="cross", maintain_order="left_right"
    )
    return cells.with_columns(pl.Series(name, array.ravel()) for name, array in arrays.items())
