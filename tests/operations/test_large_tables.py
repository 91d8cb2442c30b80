"""A large table is stored once in the warehouse file. Here, eight rows count as large."""

import pytest

from benchmetry.tables.catalog import OBSERVATIONS
from benchmetry.warehouse import database
from benchmetry.warehouse.reader import Warehouse
from support import query
from support.projects import APRIL, MAY, invoke, scores_csv, write

KIND = "SELECT table_type FROM information_schema.tables WHERE table_schema = 'main' AND table_name = 'observations'"
MODELS = "SELECT list(DISTINCT model ORDER BY model) FROM observations"
HISTORY = "SELECT version, count(*) FROM history.observations GROUP BY 1 ORDER BY 1"


@pytest.fixture
def grown(project, monkeypatch):
    """Versions of 6, 10 and 12 observations."""
    monkeypatch.setattr(database, "PART_ROWS", 8)
    invoke(project, "run", write(project / "second.csv", scores_csv([3, 4])), "--as-of", APRIL)
    invoke(project, "run", write(project / "third.csv", scores_csv([5])), "--as-of", MAY)
    return project


def test_it_is_a_described_view_of_the_current_rows(grown):
    assert query(grown, KIND) == [("VIEW",)]
    assert query(grown, HISTORY) == [(1, 6), (2, 10), (3, 12)]
    current = "SELECT * EXCLUDE (version) FROM history.observations WHERE version = 3"
    assert query(grown, "FROM observations ORDER BY ALL") == query(grown, f"{current} ORDER BY ALL")
    described = """SELECT column_name, data_type, comment FROM duckdb_columns()
                   WHERE schema_name = 'main' AND table_name = 'observations' ORDER BY column_index"""
    assert query(grown, described) == [(each.name, each.type, each.description) for each in OBSERVATIONS.columns]
    with Warehouse(grown, 2) as earlier:
        assert earlier.table(OBSERVATIONS).height == 10


def test_it_follows_a_rollback_to_a_small_version_and_back(grown):
    for version, kind, n_models in ((2, "VIEW", 5), (1, "BASE TABLE", 3), (3, "VIEW", 6)):
        invoke(grown, "rollback", version)
        assert query(grown, KIND) == [(kind,)]
        assert query(grown, MODELS) == [([f"m{number}" for number in range(n_models)],)]
