"""Small simulated projects, driven in this process to spare each test the start-up."""

import shutil
from contextlib import contextmanager
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner

from benchmetry.assets import stages
from benchmetry.assets.calibration import complete_scores, fit_reference
from benchmetry.assets.catalog import build_catalogue, resolve_names
from benchmetry.assets.overall import rank_models
from benchmetry.assets.scores import score_matrix
from benchmetry.cli.main import cli
from benchmetry.pipelines import automation, definitions, launch, resources, site
from benchmetry.runner.build import READ_TABLES, Build
from benchmetry.runner.shares import tables_needed
from benchmetry.runner.stage import stage
from benchmetry.tables.calibration import COMPLETED_SCORES
from benchmetry.tables.ingest import SOURCES
from benchmetry.warehouse.project import Project

MARCH, APRIL, MAY = date(2026, 3, 1), date(2026, 4, 1), date(2026, 5, 1)
RANKING = (fit_reference, complete_scores, rank_models)


def scores_csv(models=range(3), benchmarks="ab", scale=1.0):
    """Simulated scores that rise with the model's number."""
    rows = [
        f"m{m},{b},{scale * (20 + 3 * m + 5 * j + (m * j) % 3):g}\n" for m in models for j, b in enumerate(benchmarks)
    ]
    return "model,benchmark,score\n" + "".join(rows)


def responses_csv(benchmark, seed=0, models=12, items=30):
    rng = np.random.default_rng(seed)
    solved = rng.logistic(size=(models, items)) < 1.5 * rng.normal(size=(models, 1)) - rng.normal(size=items)
    rows = [f"m{m},{benchmark},q{i},{int(solved[m, i])}\n" for m in range(models) for i in range(items)]
    return "model,benchmark,item,correct\n" + "".join(rows)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def invoke(project, *arguments):
    """Run a command and return its output. A user's error is raised as it is."""
    result = CliRunner().invoke(cli, ["-C", str(project), *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def release(root, day):
    """Publish a date from the snapshots that are filed already. Returns the build, which lists what it computed."""
    build = Build(Project.open(root), day, stages.STAGES)
    launch.run_release(build)
    return build


def copy_of(project, target):
    shutil.copytree(project, target)
    return target


@contextmanager
def only_stages(*kept):
    """Within it, a run has these stages and those that make `scores`. Every other table is published empty.

    A run's cost grows with its steps, and most tests of the engine look only at the observations and the versions.
    """
    kept = (resolve_names, build_catalogue, score_matrix, *kept)
    needed = {COMPLETED_SCORES, *(table for each in kept for table in tables_needed(each))}
    lacking = needed - {*READ_TABLES, *(table for each in kept for table in each.outputs)}

    @stage(group="catalog", inputs=[SOURCES], outputs=sorted(lacking, key=lambda table: table.name))
    def leave_empty(_):
        """Stands in for the stages that are left out."""
        return {}

    with using_stages((*kept, leave_empty)):
        yield


@contextmanager
def using_stages(chosen):
    with pytest.MonkeyPatch.context() as patch:
        for module in (stages, automation, definitions, resources, site):
            patch.setattr(module, "STAGES", chosen)
        yield
