"""Which of a catalogue's released models a new spelling means."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from benchmetry.catalog.product_lines import parsed
from benchmetry.catalog.registry import ModelRegistry, moves
from benchmetry.catalog.unconfirmed import UNCONFIRMED


def candidates(texts: Iterable[str], models: pl.DataFrame) -> dict[str, list[str]]:
    """The canonical models in a `models` table that each text may mean: several for a name that has meant several."""
    texts, is_unconfirmed = set(texts), pl.col("canonical_rule").is_in(UNCONFIRMED).fill_null(False)
    rows = models.filter(~pl.col("is_system"), ~is_unconfirmed, pl.col("training_run").is_null()).select(
        "canonical", "display_name", "released"
    )
    rows = rows.unique("canonical", keep="first").sort("canonical")
    shown = rows["display_name"].to_list()
    dates = {name: [day] for _, name, day in rows.drop_nulls("released").iter_rows()}
    registry = ModelRegistry([*shown, *texts], dates, shown)
    known = defaultdict(list)
    for canonical, name, _ in rows.iter_rows():
        known[registry.resolve(name)[0]].append(canonical)
    found, stamped = {}, defaultdict(list)
    for one in (one for one in known if one and one.stamp):
        stamped[one.line].append(one)
    for text in texts:
        if release := registry.resolve(text)[0]:
            snapshots = [] if release.stamp else stamped[release.line]
            meant = [release, *registry.successive(release), *snapshots] if release.moves else [release]
            meant = meant if any(one in known for one in meant) or len(snapshots) < 2 else snapshots
            found[text] = [canonical for one in dict.fromkeys(meant) for canonical in known.get(one, [])]
    return found


def canonical_of(ids: Iterable[str], models: pl.DataFrame) -> dict[str, str]:
    """The canonical model of each provider's id that surely means one in `models`, at its standard speed and terms."""
    sure = {text: found[0] for text, found in candidates(ids, models).items() if len(found) == 1}
    return {text: model for text, model in sure.items() if not (parsed(text).parts.service or moves(text))}
