"""What changed since the version before the reported one."""

from pathlib import Path

import polars as pl

from benchmetry.errors import BenchmetryError
from benchmetry.report.summaries import MAX_LISTED
from benchmetry.warehouse import changes
from benchmetry.warehouse.project import Project
from benchmetry.warehouse.reader import Warehouse
from benchmetry.warehouse.releases import find_release, load_releases

_CAUSES = ("data", "names", "settings", "code")
_CELLS = """
    SELECT *, CASE
        WHEN old_tier = 'measured' AND new_tier IS DISTINCT FROM 'measured' THEN 'measured score removed'
        WHEN old_tier = 'measured' THEN 'measured score revised'
        WHEN new_tier = 'measured' THEN 'newly measured'
        WHEN old_tier IS NULL THEN 'newly estimated'
        WHEN new_tier IS NULL THEN 'estimate removed'
        ELSE 'estimate revised' END AS kind
    FROM score_changes($old, $new)
"""
_QUERIES = {
    "change_counts": f"""
        SELECT kind, count(*) AS n_cells FROM ({_CELLS}) GROUP BY kind ORDER BY kind LIKE '%estimate%', kind
    """,
    "changed_cells": f"""
        FROM ({_CELLS}) ORDER BY kind LIKE '%estimate%', abs(change) DESC NULLS LAST, model, benchmark
        LIMIT {MAX_LISTED}
    """,
    "changed_ranks": f"""
        SELECT model, a.rank AS old_rank, b.rank, b.rank_lo, b.rank_hi
        FROM (FROM history.overall_abilities WHERE version = $old) AS a
        FULL JOIN (FROM history.overall_abilities WHERE version = $new) AS b USING (model)
        WHERE a.rank IS DISTINCT FROM b.rank ORDER BY b.rank NULLS LAST, model LIMIT {MAX_LISTED}
    """,
}


def change_tables(warehouse: Warehouse, project: Path) -> dict[str, pl.DataFrame]:
    """`compared` holds the earlier version and this one. The first version has only that table, with one row."""
    versions = warehouse.query("FROM versions ORDER BY as_of, version")
    place = versions["version"].to_list().index(warehouse.version)
    compared = versions[max(place - 1, 0) : place + 1]
    if compared.height == 1:
        return {"compared": compared}
    old, new = compared["version"]
    tables = {name: warehouse.query(sql, {"old": old, "new": new}) for name, sql in _QUERIES.items()}
    try:
        releases = load_releases(Project.open(project))
        before, after = find_release(releases, old), find_release(releases, new)
    except BenchmetryError:
        # Only the warehouse file is here. Its fingerprints still say which kind of thing changed.
        differing = [cause for cause in _CAUSES if compared[f"{cause}_fingerprint"].n_unique() > 1]
        tables["causes"] = pl.DataFrame({"cause": pl.Series(differing, dtype=pl.String)})
    else:
        tables["causes"] = changes.causes(before, after)
        tables["changed_tables"] = changes.table_changes(warehouse, before, after)
    return {"compared": compared, **tables}
