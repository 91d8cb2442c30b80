"""Names that may mean the same thing, with the evidence. These are leads for a person to judge; nothing is merged."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
from rapidfuzz import distance, process

from benchmetry.catalog.aliases import CANONICAL
from benchmetry.catalog.matching import candidates
from benchmetry.catalog.name_parts import NameParts, parse_name
from benchmetry.catalog.observations import WIDE_GAP
from benchmetry.catalog.product_lines import parsed
from benchmetry.catalog.registry import moves
from benchmetry.catalog.unconfirmed import UNCONFIRMED
from benchmetry.catalog.variants import DATE_CLASH, SAME_VARIANT
from benchmetry.conventions import COUNTED, PUBLIC, SUBJECT, VAGUE_HARNESSES
from benchmetry.text import fold

_TOKEN = re.compile(r"[^\W\d_]+|\d+|\+")
# Words that one source writes and another leaves out.
_OPTIONAL = re.compile("preview|exp|experimental|beta|latest|hf|meta|openai|anthropic|google|instruct|it|chat|v")
_SHORTEST_MISSPELT = 5
_REASONS = _SAME_VARIANT, _SAME_WORDS, _MISSPELT, _NO_SNAPSHOT, _EXTRA_WORD, _UNKNOWN_ENDING = (
    SAME_VARIANT,
    "same words and numbers",
    "one letter differs",
    "one has no snapshot",
    "one has an extra word",
    "its ending may be a setting or a snapshot",
)
_FINE_TUNE = "one may be a fine-tune"
_LEAD = pl.Schema(
    [(text, pl.String) for text in ("alias", "name", "why", "alias_line", "alias_sources", "name_sources", "doubt")]
    + [("alias_released", pl.Date), ("name_released", pl.Date), ("both", pl.Boolean)]
)
_EVIDENCE = ("shared_cells", "max_gap", "alias_sources", "name_sources", "alias_released", "name_released")


@dataclass(frozen=True)
class _Name:
    """`is_spelt` if a source writes it so, which an alias needs. `pool` is its canonical model, with `pool_sources`."""

    text: str
    parts: NameParts
    sources: frozenset[str]
    is_spelt: bool
    moves: bool
    pool: str
    pool_sources: frozenset[str]

    @property
    def tokens(self) -> list[str]:
        return _TOKEN.findall(re.sub(r"(?<=\d)p(?=\d)", ".", self.parts.base.casefold()))

    @property
    def words(self) -> list[str]:
        return sorted(token for token in self.tokens if not token.isdigit())

    @property
    def core(self) -> str:
        return " ".join(word for word in self.words if not _OPTIONAL.fullmatch(word))

    @property
    def settings(self) -> tuple[str | None, ...]:
        return self.parts.effort, self.parts.quantisation, self.parts.host, self.parts.agent

    @property
    def is_public(self) -> bool:
        return not self.sources.isdisjoint(PUBLIC)

    @property
    def standing(self) -> tuple[bool | int | str, ...]:
        """The higher of two is the one to keep. No score enters this, so new data never turns a proposal round."""
        is_dated, text = bool(self.parts.snapshot), self.text
        return not self.moves, not self.is_spelt, self.is_public, is_dated, " " not in text, -len(text), text


def _described(names: pl.DataFrame, models: pl.DataFrame, kind: str) -> list[_Name]:
    rows = names.filter("measured", kind=kind).with_columns(pool="name")
    if kind == "model":
        pools = models.filter(~pl.col("is_system")).select(name="model", pool=pl.coalesce("canonical", "model"))
        rows = rows.drop("pool").join(pools, on="name")
    pool_sources = dict(rows.group_by("pool").agg("source").iter_rows())
    return [
        _Name(
            text,
            parse_name(text) if kind == "model" else NameParts(text),
            frozenset(sources),
            fold(text) in map(fold, spellings),
            kind == "model" and moves(text),
            pool,
            frozenset(pool_sources[pool]),
        )
        for text, pool, sources, spellings in rows.group_by("name", "pool").agg("source", "spelling").iter_rows()
    ]


def _near_pairs(block: list[_Name]) -> Iterator[tuple[_Name, _Name]]:
    """Pairs whose words agree but for optional ones, or but for one letter."""
    by_core: dict[str, list[_Name]] = defaultdict(list)
    for name in block:
        by_core[name.core].append(name)
    for names in by_core.values():
        yield from combinations(names, 2)
    cores = sorted(by_core)
    edits = process.cdist(cores, cores, scorer=distance.OSA.distance, score_cutoff=1, dtype=np.uint8)
    for i, j in np.argwhere(np.triu(edits == 1)):
        differing = set(cores[i].split()) ^ set(cores[j].split())
        respaced = cores[i].replace(" ", "") == cores[j].replace(" ", "")
        if respaced or min(map(len, differing), default=0) >= _SHORTEST_MISSPELT:
            yield from ((a, b) for a in by_core[cores[i]] for b in by_core[cores[j]])


def _why(a: _Name, b: _Name) -> str | None:
    dates = [re.sub(r"\D", "", name.parts.snapshot or "") for name in (a, b)]
    if not (dates[0].endswith(dates[1]) or dates[1].endswith(dates[0])):
        return None
    if a.parts.owner and b.parts.owner and a.parts.owner != b.parts.owner:
        return None
    letters = {"".join(token for token in name.tokens if not token.isdigit()) for name in (a, b)}
    same_words = "".join(a.words) == "".join(b.words) or len(letters) == 1
    if same_words and bool(dates[0]) == bool(dates[1]):
        return _SAME_WORDS
    if a.parts.tuning != b.parts.tuning and dates[0] != dates[1]:
        return None
    if a.pool_sources & b.pool_sources:
        return None  # A source that lists both tells them apart.
    return _NO_SNAPSHOT if same_words else _EXTRA_WORD if a.core == b.core else _MISSPELT


def _doubt(alias: _Name, name: _Name) -> str | None:
    """What the names themselves say against joining two canonical models."""
    if alias.moves:
        return "the name has meant several releases"
    if parsed(alias.text).looks_released and parsed(name.text).looks_released:
        return "the rules take them for two released models"
    if (alias.parts.tuning, alias.parts.owner) != (name.parts.tuning, name.parts.owner):
        return _FINE_TUNE
    return None


def _leads(names: list[_Name]) -> Iterator[tuple[_Name, _Name, str]]:
    """The alias, the name to keep, and the reason."""
    variants, blocks = defaultdict(list), defaultdict(list)
    for name in sorted(names, key=lambda name: name.standing):
        variants[name.pool, name.settings].append(name)
    for *others, kept in variants.values():
        # A public source's own two names for a variant are pooled already, and no business of a user's.
        others = [name for name in others if (name.sources & kept.sources).isdisjoint(PUBLIC)]
        yield from ((name, kept, _SAME_VARIANT) for name in others)
        blocks[tuple(filter(str.isdigit, kept.tokens)), kept.settings].append(kept)
    for pair in (pair for block in blocks.values() for pair in _near_pairs(block)):
        alias, name = sorted(pair, key=lambda name: name.standing)
        if not name.moves and (why := _why(alias, name)):
            yield alias, name, why


def _unconfirmed(names: list[_Name], models: pl.DataFrame) -> Iterator[tuple[_Name, _Name, str]]:
    """A user's names that were kept apart, each with a variant of the model that it would otherwise have joined."""
    by_text = {name.text: name for name in names}
    variants = {name.pool: name for name in sorted(names, key=lambda name: name.standing)}
    doubted = models.filter(pl.col("canonical_rule").is_in(UNCONFIRMED), ~pl.col("is_system"))["model"]
    for text, found in candidates(doubted, models).items():
        yield from ((by_text[text], variants[pool], _UNKNOWN_ENDING) for pool in found)


def _agreement(leads: pl.DataFrame, observations: pl.DataFrame, kind: str) -> pl.DataFrame:
    """How the two names' scores compare where a join would put them side by side. A vague harness may be any."""
    harness = pl.col("harness")
    cells = (
        observations.filter(pl.col("status").is_in([COUNTED, "republished"]))
        .group_by(*SUBJECT, "unit")
        .agg(pl.col("score").median())
        .with_columns(
            wide=pl.when(unit="percent").then(WIDE_GAP).otherwise(pl.col("score").std(0).over("benchmark")),
            any_harness=harness.is_in(VAGUE_HARNESSES) | (kind == "harness"),
        )
    )
    cell = [column for column in ("benchmark", "model") if column != kind]
    gaps = (
        leads.join(cells.with_columns(alias=kind), on="alias")
        .join(cells.with_columns(name=kind), on=["name", "unit", *cell])
        .filter((harness == pl.col("harness_right")) | pl.col("any_harness") | pl.col("any_harness_right"))
        .group_by("alias", "name", "unit", *{*cell, "benchmark"})
        .agg(pl.col("wide").first(), gap=(pl.col("score") - pl.col("score_right")).abs().min())
    )
    points = pl.col("gap").filter(unit="percent")
    return gaps.group_by("alias", "name").agg(
        shared_benchmarks=pl.col("benchmark").n_unique().cast(pl.Int64),
        shared_cells=pl.len().cast(pl.Int64),
        mean_gap=points.mean().round(1),
        max_gap=points.max().round(1),
        conflicts=(pl.col("gap") > pl.col("wide")).sum(),
    )


def suggest(names: pl.DataFrame, observations: pl.DataFrame, models: pl.DataFrame, kind: str = "model") -> pl.DataFrame:
    """Likely matches, numbered, the likeliest first. Gaps are in points, over the percent cells that both have.

    Different numbers, snapshots, efforts, quantisations, hosts or agents are offered only within one released model.
    """
    described = _described(names, models, kind)
    found = list(_unconfirmed(described, models)) if kind == "model" else []
    settled = {lead[0].text for lead in found}
    found += [lead for lead in _leads([name for name in described if name.text not in settled]) if lead[0].is_spelt]
    found.sort(key=lambda lead: (_REASONS.index(lead[2]), lead[0].text.casefold(), lead[0].text, lead[1].text))
    released = dict(models.select("model", "released").iter_rows()) if kind == "model" else {}
    leads = pl.DataFrame([_row(*lead, kind, released) for lead in found], _LEAD)
    agreement = _agreement(leads.select("alias", "name"), observations, kind)
    days = (pl.col("alias_released") - pl.col("name_released")).dt.total_days().abs()
    doubts = pl.concat_list(
        pl.when(pl.col("conflicts") > 0).then(
            pl.format("scores conflict in {} of {} cells", "conflicts", "shared_cells")
        ),
        pl.when(days > DATE_CLASH).then(pl.format("released {} days apart", days)),
        pl.when(pl.len().over("alias") > 1).then(pl.format("one of {} choices", pl.len().over("alias"))),
        pl.when("both").then(pl.lit("one source lists both")),
        "doubt",
    )
    return (
        leads.join(agreement, on=["alias", "name"], how="left", maintain_order="left")
        .with_columns(
            pl.col("shared_benchmarks", "shared_cells").fill_null(0),
            warning=doubts.list.drop_nulls().list.join("; ").replace("", None),
            number=pl.int_range(1, pl.len() + 1),
        )
        .select("alias", "name", "why", "shared_benchmarks", "mean_gap", "alias_line", "number", *_EVIDENCE, "warning")
    )


def _row(alias: _Name, name: _Name, why: str, kind: str, released: Mapping[str, date | None]) -> dict[str, object]:
    pools = why == _UNKNOWN_ENDING
    doubt = _FINE_TUNE if pools else None if why == _SAME_VARIANT else _doubt(alias, name)
    return {
        "alias": alias.text,
        "name": name.text,
        "why": why,
        "alias_line": _csv_line(CANONICAL if pools else kind, alias.text, name.text),
        "alias_sources": ", ".join(sorted(alias.sources)),
        "name_sources": ", ".join(sorted(name.sources)),
        "doubt": doubt,
        "alias_released": released.get(alias.text),
        "name_released": released.get(name.text),
        "both": not alias.sources.isdisjoint(name.sources),
    }


def _csv_line(*cells: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(cells)
    return line.getvalue()
