"""A stand-in for Dagster, for the tests that are about a project's tables and versions.

Dagster's events are half of a small run's cost. Here the same `Build` reads, computes, checks and publishes in a plain
loop. `operations/test_same_tables.py` holds the result to that of a real run.
"""

from contextlib import contextmanager
from functools import partial
from graphlib import TopologicalSorter

import pytest

from benchmetry.pipelines import launch
from benchmetry.runner.build import READ_TABLES
from benchmetry.runner.shares import tables_needed
from benchmetry.tables.versions import NOTICES, TRACK_RECORD

_DAGSTER = {"run_release": launch.run_release, "compute_tables": launch.compute_tables}


def _in_order(stages):
    makers = {table: stage for stage in stages for table in stage.outputs}
    before = {stage: [makers[table] for table in tables_needed(stage) if table in makers] for stage in stages}
    return TopologicalSorter(before).static_order()


def _materialise(build):
    made = {}

    def step(work, outputs, needed):
        inputs = {name: made[name] for name in needed}
        made.update(build.materialised(work(inputs), outputs, inputs))
        verdicts = build.check({table: made[table.name].tables[table.name] for table in outputs if table.published})
        assert [failure for verdict in verdicts.values() for failure in verdict.failures] == []

    step(build.read, READ_TABLES, ())
    for stage in _in_order(build.stages):
        step(partial(build.compute, stage), stage.outputs, [table.name for table in tables_needed(stage)])
    step(build.review, (TRACK_RECORD, NOTICES), list(made))
    return made


def _run_release(build, verbose=False):
    build.publish(_materialise(build))


def _compute_tables(build, tables):
    made = _materialise(build)
    return {table: made[table.name].tables[table.name] for table in tables}


@contextmanager
def _launching(functions):
    with pytest.MonkeyPatch.context() as patch:
        for name, function in functions.items():
            patch.setattr(launch, name, function)
        yield


def without_dagster():
    return _launching({"run_release": _run_release, "compute_tables": _compute_tables})


def with_dagster():
    return _launching(_DAGSTER)
