"""Which of a user's models are checkpoints of one training run. Each is then named `RUN@STEP`."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import polars as pl

from benchmetry.catalog.aliases import Aliases
from benchmetry.catalog.families import family_of
from benchmetry.catalog.name_parts import parse_name
from benchmetry.conventions import PUBLIC
from benchmetry.text import fold, tidy

UNNAMED_RUN = "unnamed run"
EARLIER = "A later checkpoint stands for its training run; `checkpoints` has the whole curve."
_GAPS = "-_ /\\.:,=@"
_STEP = re.compile(
    r"(?:(?P<sure>@step|(?<![a-z])(?:checkpoint|ckpt|global[-_ ]?step)(?:[-_ ]?step)?[-_ =]?)"
    r"|(?<![a-z])(?:step|iter|iteration)[-_ =]?|(?P<bare>@))"
    r"(?P<number>\d{1,12}(?:\.\d+(?=k))?)(?P<thousands>k)?(?:-tokens\d+[mbt])?(?![a-z\d]|\.\d)\)?",
    re.IGNORECASE,
)
_LEAST_STEP = 100
"""`Step-3`, `DPO-Iter2` and `cons@64` are models. With such words, a run must reach this step to be taken for one."""
_LEAST_UNNAMED = 3
"""Nothing says that `ckpt-100` and `ckpt-200` are of one run, and two points make no curve."""


@dataclass(frozen=True)
class Checkpoint:
    """`sure` is false where the words before the step have other meanings too."""

    run: str
    step: int
    sure: bool


def parse_checkpoint(name: str) -> Checkpoint | None:
    """The last step in a name such as `out/acme/checkpoint-2000` or `pythia-1b-step2000`, and the name without it."""
    if not (found := list(_STEP.finditer(name))):
        return None
    match = found[-1]
    if match["bare"] and _is_provider_id(name, match["number"]):
        return None
    step = round(float(match["number"]) * (1000 if match["thousands"] else 1))
    run = (name[: match.start()].rstrip(f"{_GAPS}(") + name[match.end() :].rstrip(_GAPS)).lstrip(" -_")
    # A reader may add the step of a column to a name that already has it.
    inner = parse_checkpoint(run) if len(found) == 2 else None
    return Checkpoint(inner.run if inner and inner.step == step else run, step, bool(match["sure"]))


def _is_provider_id(name: str, number: str) -> bool:
    """After `@`, providers put a version, a date or a thinking budget, as in `mistral-large@2407`."""
    parts = parse_name(name)
    family = family_of(parts.base)
    return bool(re.fullmatch(r"0\d+|20\d{6}", number) or (family and (family.closed or parts.snapshot)))


def _in_folder(source: str, model: str) -> tuple[Checkpoint | None, bool]:
    """The step that a file's path gives its only model. A model that is named after its file takes the folder's name.

    If that part of the path holds other words too, it takes several such steps to make a run.
    """
    path = PurePosixPath(source.replace("\\", "/"))
    for part in (path.with_name(path.stem), *path.parents) if path.stem else ():
        if found := parse_checkpoint(part.name):
            run = model if model and model != path.stem else found.run or part.parent.name
            return replace(found, run=run), bool(found.run)
    return None, False


def _candidate(source: str, spelling: str, alone: bool, aliases: Aliases) -> tuple[Checkpoint | None, bool]:
    """The checkpoint that a spelling may be, and whether it takes several such to make a run."""
    found, needs_others = parse_checkpoint(spelling), False
    if alone and not found:
        found, needs_others = _in_folder(source, spelling)
    elif alone and found and not found.run and (filed := _in_folder(source, "")[0]):
        found = replace(found, run=filed.run)
    own = [alias for alias in aliases.chain("model", source, spelling) if alias.line]
    if not own:
        return found, needs_others
    if fold(own[-1].name) == fold(spelling):
        return None, False
    if named := parse_checkpoint(own[-1].name):
        return Checkpoint(named.run, named.step, sure=True), False
    # One checkpoint under an alias has been given a name of its own. Several under one alias are a run of that name.
    return found and Checkpoint(own[-1].name, found.step, found.sure), True


def find_checkpoints(names: pl.DataFrame, aliases: Aliases) -> pl.DataFrame:
    """The rows of `names` that are checkpoints, under their new `name`, with `training_run` and `step`.

    An alias of a run's name renames the run, and an alias of a spelling to itself keeps it an ordinary model.
    """
    models = names.filter(~pl.col("source").is_in(PUBLIC), kind="model")
    alone = pl.col("measured") & (pl.col("measured").sum().over("source") == 1)
    rows = []
    for source, spelling, is_alone in models.select("source", "spelling", alone).rows():
        found, needs_others = _candidate(source, spelling, is_alone, aliases)
        if found:
            spelt = tidy(found.run) or UNNAMED_RUN
            run = next((alias.name for alias in reversed(aliases.chain("model", source, spelt)) if alias.line), spelt)
            rows.append((source, spelling, spelt, fold(run), run, found.step, found.sure, needs_others))
    texts = dict.fromkeys(("source", "spelling", "run_spelling", "key", "training_run"), pl.String)
    step = pl.col("step")
    return (
        pl.DataFrame(rows, {**texts, "step": pl.Int64, "sure": pl.Boolean, "needs_others": pl.Boolean}, orient="row")
        .filter((pl.col("sure").any() | (step.max() >= _LEAST_STEP)).over("key"))
        .filter(~pl.col("needs_others") | (step.n_unique().over("key") > 1))
        .filter((pl.col("training_run") != UNNAMED_RUN) | (step.n_unique().over("key") >= _LEAST_UNNAMED))
        .select("source", "spelling", "run_spelling", pl.col("training_run").min().over("key"), step)
        .join(models, on=["source", "spelling"])
        .with_columns(name=pl.format("{}@{}", "training_run", step), joined_by=pl.lit("checkpoint"))
    )


def run_spellings(checkpoints: pl.DataFrame) -> pl.DataFrame:
    """As rows of `names`, how each source spells a run, which an alias may refer to."""
    return checkpoints.select("kind", "source", spelling="run_spelling", name="training_run").unique()


def with_checkpoints(
    names: pl.DataFrame, identities: pl.DataFrame, checkpoints: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Add the checkpoints to the other models' names and identities. A run is never a variant of a public model."""
    public = identities.join(
        names.filter("measured", pl.col("source").is_in(PUBLIC), kind="model"), left_on="model", right_on="name"
    )
    run, taken = pl.col("training_run"), pl.concat([public["canonical"], public["display_name"]]).str.to_lowercase()
    canonical = pl.when(run.str.to_lowercase().is_in(taken.implode())).then(run + " (training run)").otherwise(run)
    rows = checkpoints.unique("name").select(
        run, "step", model="name", canonical=canonical, display_name=canonical, canonical_rule=pl.lit("checkpoint")
    )
    return pl.concat([names, checkpoints.select(names.columns)]), pl.concat([identities, rows], how="diagonal")


def earlier_checkpoints(models: pl.DataFrame) -> pl.Series:
    """The models that a later checkpoint of their run has replaced."""
    return models.filter(pl.col("step") < pl.col("step").max().over("training_run"))["model"]


def with_earlier_held_out(runs: pl.DataFrame, identities: pl.DataFrame) -> pl.DataFrame:
    """The `runs`, with one checkpoint of a training run in each benchmark's fits, which hundreds would swamp."""
    step = pl.when("in_fit").then("step")
    earlier = (step < step.max().over("benchmark", "harness", "training_run")).fill_null(False)
    return (
        runs.join(identities.select("model", "training_run", "step"), on="model", how="left", maintain_order="left")
        .with_columns(
            earlier_checkpoint=earlier,
            in_fit=pl.col("in_fit") & ~earlier,
            reason=pl.when(earlier).then(pl.lit(EARLIER)).otherwise("reason"),
        )
        .drop("training_run", "step")
    )
