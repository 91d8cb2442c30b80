"""What fitted benchmarks have in common, and the links that it supports."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from benchmetry.bank import position_in
from benchmetry.conventions import ERRATIC
from benchmetry.errors import TooLittleData
from benchmetry.irt.items import Items
from benchmetry.irt.linking import CORRELATION_USABLE, FEWEST_SHARED, Link, link_by_items, mean_sigma_links
from benchmetry.stats.arrays import Array, ratio
from benchmetry.stats.ranks import spearman_by_row

# How unlikely by chance the agreement in difficulty must be, as a z score, before equal ids count as equal items.
SAME_ITEMS_Z = 4.0


def scale_links(abilities: pl.DataFrame, parameters: pl.DataFrame, reference: Collection[str]) -> pl.DataFrame:
    """Rows of `scale_links`: each two benchmarks' link through shared `items`, through shared `models`, or both.

    Own runs link an own bank to the others, but have no say between two banks of the `reference`.
    """
    names = abilities["benchmark"].unique().sort()
    bank = position_in(names, "benchmark")
    runs = abilities.filter(pl.col("placed").ne_missing(ERRATIC)).with_columns(bank=bank).sort("run")
    found = {
        "items": _through_items(parameters.with_columns(bank=bank).drop_nulls("bank"), len(names)),
        "models": _through_models(runs, names.is_in(list(reference)).to_numpy()),
    }
    labels = names.to_list()
    rows = [
        {"source_benchmark": labels[source], "target_benchmark": labels[target], "via": via}
        | {"n_drifted": len(link.drifted), "verdict": link.verdict.level, "reason": link.verdict.reason}
        | {name: value for name, value in vars(link).items() if name not in ("drifted", "verdict")}
        for via, links in found.items()
        for source, target, link in links
        if source != target
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _through_items(parameters: pl.DataFrame, n_banks: int) -> Iterator[tuple[int, int, Link]]:
    """Unrelated benchmarks often number their items alike, so equal ids count only if the two fits agree on their
    difficulty far beyond chance, which takes about 10.
    """
    shared = parameters.filter(pl.col("item").is_duplicated()).sort("item")
    items, bank, item = Items.from_frame(shared), shared["bank"].to_numpy(), shared["item"].rank("dense").to_numpy()
    for source in np.unique(bank).tolist():
        own = np.flatnonzero(bank == source)
        others = np.flatnonzero(np.isin(item, item[own]) & (bank != source))
        namesake = np.full((n_banks, len(own)), -1)
        namesake[bank[others], np.searchsorted(item[own], item[others])] = others
        n_shared = (namesake >= 0).sum(axis=1)
        targets = np.flatnonzero(n_shared >= FEWEST_SHARED)
        theirs = np.where(namesake[targets] >= 0, items.intercept[namesake[targets]], np.nan)
        needed = np.maximum(CORRELATION_USABLE, np.tanh(SAME_ITEMS_Z / np.sqrt(n_shared[targets] - 3)))
        for target in targets[spearman_by_row(theirs, items.intercept[own]) >= needed].tolist():
            both = namesake[target] >= 0
            with suppress(TooLittleData):
                yield source, target, link_by_items(items[own[both]], items[namesake[target, both]])


def _through_models(runs: pl.DataFrame, is_reference: Array) -> Iterator[tuple[int, int, Link]]:
    """A model counts once: by its runs under the harnesses that both share, or else by all its runs."""
    entrants = runs.select("model", "harness").unique().sort("model", "harness").with_row_index("entrant")
    runs = runs.join(entrants, on=["model", "harness"], nulls_equal=True, maintain_order="left")
    model = entrants["model"].rank("dense").to_numpy()
    # Ability and error x banks x entrants.
    of_all, of_reference = np.full((2, 2, len(is_reference), entrants.height), np.nan)
    for table, rows in ((of_all, runs), (of_reference, runs.filter(pl.col("placed").is_null()))):
        table[:, rows["bank"].to_numpy(), rows["entrant"].to_numpy()] = rows["ability", "ability_se"].to_numpy().T
    for source in runs["bank"].unique().sort():
        own = np.isin(model, model[np.isfinite(of_all[0, source])])
        _, starts, whose = np.unique(model[own], return_index=True, return_inverse=True)
        between_references = (is_reference & is_reference[source])[:, None]
        sides = [
            np.where(between_references, of_reference[:, banks][..., own], of_all[:, banks][..., own])
            for banks in (slice(source, source + 1), slice(None))
        ]
        ability, error = np.stack(sides, axis=1)
        common = np.isfinite(ability).all(axis=0)
        counted = np.isfinite(ability) & (common | ~np.logical_or.reduceat(common, starts, axis=1)[:, whose])
        n, total, variance = np.add.reduceat(np.where(counted, [counted, ability, error**2], 0), starts, axis=-1)
        for target, link in mean_sigma_links(ratio(total, n), ratio(np.sqrt(variance), n)).items():
            yield source, target, link
