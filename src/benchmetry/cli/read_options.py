"""The flags that say how to read a file, derived from `ReadOptions`, and the dry run that shows their effect."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError

from benchmetry.cli.output import say, show, show_json
from benchmetry.settings.reading import REPEATED, ReadOptions, flag_of


def pairs(_context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for value in values:
        key, equals, rest = (
            part.strip() for part in (value.partition if "HEADER" in str(parameter.metavar) else value.rpartition)("=")
        )
        if not (key and equals):
            raise click.BadParameter(f"write it as {parameter.metavar}, not {value!r}")
        if parameter.name == "read_where":
            found[key] = (*found.get(key, ()), rest)
        elif found.setdefault(key, rest) != rest:
            raise click.BadParameter(f"{key!r} is given twice")
    return found


def _option(setting: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    field = ReadOptions.model_fields[setting]
    if setting in REPEATED:
        callback = pairs if get_origin(field.annotation) is dict else None
        details: dict[str, Any] = {"multiple": True, "metavar": REPEATED[setting][1], "callback": callback}
    elif field.annotation is bool:
        details = {"is_flag": True, "default": None}
    else:
        kind = get_args(field.annotation)[0]
        details = {"type": click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind}
    return click.option(flag_of(setting), f"read_{setting}", help=field.description, **details)


def read_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add every reading flag to a command, which receives them as one `options: ReadOptions` argument."""

    @functools.wraps(function)
    def with_options(*arguments: Any, **keywords: Any) -> Any:
        given = {setting: keywords.pop(f"read_{setting}") for setting in ReadOptions.model_fields}
        try:
            options = ReadOptions(**{setting: value for setting, value in given.items() if value not in (None, (), {})})
        except ValidationError as error:
            fault = error.errors()[0]
            message = fault["msg"].removeprefix("Value error, ")
            raise click.BadParameter(message, param_hint=flag_of(str(fault["loc"][0]))) from None
        return function(*arguments, options=options, **keywords)

    command: Callable[..., Any] = with_options
    for setting in reversed(ReadOptions.model_fields):
        command = _option(setting)(command)
    return command


def show_dry_run(project: Path, paths: Sequence[Path], options: ReadOptions, output_format: str) -> bool:
    """Show how each file would be read, and store nothing. True if there were files and all were readable."""
    from benchmetry.sources.detect import discover
    from benchmetry.sources.preview import overview, preview

    found = discover(paths, project)
    previews = [preview(bundle, options, project) for bundle in found.bundles]
    if output_format == "json":
        ignored = [{"file": str(path), "reason": reason} for path, reason in found.ignored]
        show_json({"sources": [each.to_dict() for each in previews], "ignored": ignored})
    elif output_format == "csv":
        show(overview(previews), output_format)
    else:
        for each in previews:
            say("\n".join(each.lines()))
            for table, rows in each.samples.items():
                say(f"\n  {table}: {len(rows):,} of {each.counts[table]:,} rows")
                show(rows)
            say()
    if output_format != "json":
        for path, reason in found.ignored:
            say(f"{path}: passed over, {reason}", output_format)
    say("Dry run: nothing was stored." if previews else "No data files were found.", output_format)
    return bool(previews) and not any(each.error for each in previews)
