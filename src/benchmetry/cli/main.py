"""The entry point. Commands load on use, so that `--help` is instant."""

import atexit
import gc
import importlib
import io
import os
import sys
from pathlib import Path

import click

from benchmetry.errors import BenchmetryError, TooLittleData, UsageError, explained
from benchmetry.text import printable

# Each is the `command` of the module of that name in this package.
COMMANDS = {
    "Build": {
        "run": "Ingest files and feeds, compute, check and publish a version.",
        "demo": "Run the whole job on a simulated world.",
        "plan": "Show how a table is read, and settle its held columns.",
        "names": "Suggest model names that may be the same model.",
    },
    "Ask": {
        "sql": "Query the warehouse.",
        "report": "Write a self-contained HTML report.",
        "explain": "Show where a model's score on a benchmark came from.",
        "predict": "Estimate a new model's scores from a few, and say what to run next.",
        "best": "Name the best model, by capability, price, licence or date.",
        "versus": "Set two models side by side on every benchmark.",
        "compare": "Tell whether one model really beats another.",
        "audit": "Show a benchmark's report card and the items to read first.",
        "revise": "Publish a repaired benchmark beside the old one.",
        "dimensions": "Show whether a benchmark's subsets measure one thing.",
        "forecast": "Forecast the best ability, and when benchmarks will saturate.",
        "export": "Write tables as Parquet or CSV.",
    },
    "Evaluate": {
        "subset": "Write a small set of items that predicts the full score.",
        "score": "Score a new model's results against a frozen version.",
        "checkpoints": "Follow a training run: its curves, its ability and its regressions.",
        "gate": "Test whether a checkpoint is worse than a baseline by more than a margin.",
        "adapt": "Run an adaptive test, over standard input and output or in lm-evaluation-harness.",
        "difficulty": "Predict from their text how hard unrun items are.",
        "leaks": "Assign fingerprint sets, and test for leaked items.",
        "simulate": "Simulate an item bank; show accuracy, ability and truth.",
    },
    "Operate": {
        "serve": "Start the Dagster UI and daemon.",
        "publish": "Write the current version to a folder or an object store.",
        "status": "Say whether the project is well, or needs a person.",
        "backfill": "Rebuild past dates.",
        "versions": "List the published versions.",
        "diff": "Show what changed between two versions, and why.",
        "rollback": "Make an earlier version current.",
        "withdraw": "Take a source out of new versions.",
        "verify": "Check every stored file, and rebuild what can be.",
        "prune": "Remove old versions and free their space.",
    },
}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"benchmetry.cli.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(printable(str(error))) from None
        except KeyboardInterrupt:
            # Click's own status, 1, would look like a failed source.
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl(list(section.items()))


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "-C",
    "--project",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    envvar="BENCHMETRY_PROJECT",
    show_envvar=True,
    help="The project folder. Default: the current folder.",
)
@click.version_option(package_name="benchmetry")
@click.pass_context
def cli(context: click.Context, project: Path) -> None:
    """Turn scattered LLM evaluation results into measurements that say how far they can be trusted."""
    context.obj = project


def main() -> None:
    # Importing Dagster and SciPy makes objects that live on; frequent collections among them only cost time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The fits use one BLAS thread, and the others would spin as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks is spelt out.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="benchmetry")
    except (BenchmetryError, TooLittleData, OSError) as error:
        if os.environ.get("BENCHMETRY_TRACEBACK"):
            raise
        click.echo(f"Error: {printable(explained(error), keep_lines=True)}", err=True)
        sys.exit(1)


# CPython keeps its frames in 16 kB chunks, and maps one anew each time that a call crosses into it: 25,000 times in a
# small run (python/cpython#142183). A frame this large gets a chunk with room to spare for every call below it.
main.__code__ = main.__code__.replace(co_stacksize=2**16)
