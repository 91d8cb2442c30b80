"""The fields that a table can hold, the headers that people give them, and what names look like."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

VOCABULARY = {
    section: {key: tuple(text.replace("_", "").split()) for key, text in lists.items()}
    for section, lists in tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8")).items()
}
SPELLINGS = VOCABULARY["fields"]
USAGE = ("cost", "tokens", "seconds")
_RUN = ("model", "benchmark", "harness", "shots", "temperature", "date", "step", "metric", *USAGE)
_MODEL = ("developer", "released", "reasoning", "open_weights", "modalities")
_ITEM = ("subset", "key", "task", "sample_id", "harmful", "text", "options")
_SCORE = ("unit", "stderr", "n_items", "item_set", "partial", "origin", "measured_by", "averaging")
FIELDS = {
    "scores": (*_RUN, *_SCORE, *_MODEL),
    "responses": (*_RUN, "item", "trials", "status", "error", "answer", "label", *_ITEM),
    "votes": ("benchmark", "model_a", "model_b", "winner", "winner_a", "winner_b", "winner_tie", "prompt", "voter"),
    "models": ("model", *_MODEL),
    "benchmarks": (
        *("benchmark", "title", "higher_is_better", "lower_is_better", "metric"),
        *("chance", "capability", "modality", "agentic", "n_items"),
    ),
    "items": ("benchmark", "item", "cost", *_ITEM),
}
"""The fields that each kind of table can have, besides its results."""
MANY_ITEMS = 20
"""Fewer ids than this could well be those of models or benchmarks."""
TOTAL = r"(?:(?:grand |sub)?totals?|sum|averages?|avg|(?:geo)?mean|median|overall)"
_KNOWN = {spelling for spellings in SPELLINGS.values() for spelling in spellings}
_KEYS = {spelling for field in ("model", "benchmark", "item", "model_a") for spelling in SPELLINGS[field]}
_MODEL_NAME = re.compile(
    r"(?i)(?<![a-z])((chat)?gpt|claude|gemini|gemma|llama|llava|mistral|mixtral|qwen|deepseek|grok|kimi|glm|olmo|falcon"
    r"|pythia|minimax|intern(lm|vl)|phi\W?\d|o[134]\b|sonnet|opus|haiku|model(?![a-z]))|\d(\.\d)?b\b"
)
_BENCHMARK_NAME = re.compile(r"(?i)bench|(?<=[a-z])(qa|eval)(?![a-z])|(?<![a-z])(arc|squad|librispeech)(?![a-z])")
_ASIDE = re.compile(r"\s*[(\[](?:[%$↑↓ ]*|s|usd|0-1|0-100|percent)[)\]]", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", _ASIDE.sub("", unicodedata.normalize("NFKC", header)).casefold())


def header_key(header: str) -> str:
    """A header without case, spacing, punctuation or a bracketed unit, so that `Model ID` is `model_id`."""
    return _key(header[:200])


def is_key(header: str) -> bool:
    """Whether the header names what a row is about: a model, a benchmark, an item or a side of a vote."""
    return header_key(header) in _KEYS


def is_field(header: str) -> bool:
    return header_key(header) in _KNOWN


def is_score(header: str) -> bool:
    return header_key(header) in SPELLINGS["score"]


def is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(is_key, cells[:200]))


@cache
def _catalogue() -> frozenset[str]:
    """The known benchmarks' names, also without a version: `aime` for `aime_2024`."""
    from benchmetry.sources.public.known_benchmarks import known_benchmarks

    names = [*known_benchmarks(), *(facts["title"] or "" for facts in known_benchmarks().values())]
    names += [re.sub(r"_(v?\d+|diamond|plus)$", "", name) for name in known_benchmarks()]
    return frozenset(map(header_key, names)) - {""}


@lru_cache(maxsize=4096)
def is_benchmark(name: str) -> bool:
    """Whether the name starts with one from the catalogue, or is spelt as benchmarks' names are."""
    words = re.findall(r"[^\W_]+", name[:100].casefold())
    starts = ("".join(words[:end]) for end in range(1, len(words) + 1))
    return "://" not in name and (bool(_BENCHMARK_NAME.search(name[:100])) or not _catalogue().isdisjoint(starts))


def share_of_models(names: Sequence[str]) -> float:
    """The share of the names that are spelt like a model's, with a well-known family or a size."""
    return sum(bool(_MODEL_NAME.search(name[:100])) for name in names[:1000]) / max(len(names[:1000]), 1)


def share_of_benchmarks(names: Sequence[str]) -> float:
    return sum(map(is_benchmark, names[:1000])) / max(len(names[:1000]), 1)
