"""A source's plan as a file that people edit, and the plan that its next reading is held against."""

import json
import tomllib
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from benchmetry.errors import InputError
from benchmetry.settings.plans import CONFIRMED, HELD, IGNORED, JOINS, PLAN_FOLDER, SCORE, Entry, Plan
from benchmetry.settings.reading import ReadOptions
from benchmetry.sources.tabular.fields import SPELLINGS
from benchmetry.text import file_name
from benchmetry.warehouse.files import write_whole
from benchmetry.warehouse.project import Project

_ROLES = dict.fromkeys([SCORE, HELD, IGNORED, *JOINS, *SPELLINGS])
_JSON = json.JSONEncoder(ensure_ascii=False)
_HEADING = """\
# How {source} is read. Edit this file, and `benchmetry run` reads the source again.
# role: score, held, ignored, or a field such as model. unit: percent, fraction or rating. better: higher or lower.
"""


def plan_path(project: Project, source: str) -> Path:
    return project.root.joinpath(PLAN_FOLDER, f"{file_name(source)}.toml")


def _value(value: object) -> str:
    """JSON's strings and numbers are TOML's too, but for one control character."""
    return _JSON.encode(value).replace("\x7f", r"\u007f")


def _as_toml(source: str, plan: Plan) -> str:
    lines = [_HEADING.format(source=_value(source))]
    for table in plan.tables:
        written = table.model_dump(exclude_defaults=True)
        sides = {side: written.pop(side) for side in ("columns", "rows") if side in written}
        lines += ["[[tables]]", *(f"{key} = {_value(value)}" for key, value in written.items()), ""]
        for side, entries in sides.items():
            lines.append(f"[tables.{side}]")
            for name, entry in entries.items():
                lines.append(f"{_value(name)} = {{ {', '.join(f'{key} = {_value(v)}' for key, v in entry.items())} }}")
            lines.append("")
    return "\n".join(lines)


def save_plan(project: Project, source: str, plan: Plan) -> None:
    write_whole(plan_path(project, source), _as_toml(source, plan).encode())


def load_plan(project: Project, source: str, stored: Plan | None) -> Plan | None:
    """The source's plan file, or else its `stored` plan. An entry that differs from the stored one is confirmed."""
    path = plan_path(project, source)
    if not path.exists():
        return stored
    try:
        text = path.read_text(encoding="utf-8-sig")
        if stored and text == _as_toml(source, stored):
            return stored
        plan = Plan.model_validate(tomllib.loads(text))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(str(path), fault["msg"], ".".join(map(str, fault["loc"][2:] or fault["loc"]))) from None
    except (OSError, ValueError) as error:
        raise InputError(str(path), f"it cannot be read as TOML ({error})") from None
    for name, entry in plan.entries():
        if entry.role not in _ROLES:
            raise InputError(str(path), f"{entry.role} is no role; the roles are {', '.join(_ROLES)}", name)
    if stored is None:
        return plan
    before = {(table.title, *pair) for table in stored.tables for pair in table.entries()}
    return plan.rewritten(lambda *key: key[2] if key in before else key[2].but(grounds=CONFIRMED))


def _names_in(options: ReadOptions) -> Collection[str]:
    return [name.casefold() for name in (*options.columns.values(), *options.ignore_columns, *options.units)]


def under_options(plan: Plan, before: ReadOptions, now: ReadOptions) -> Plan:
    """New flags write a new plan, which keeps what the user confirmed unless they speak of it.

    Another model's or harness's name says nothing new about the columns.
    """
    old, new = (
        each.model_dump(exclude={"harness", "item_text"}) | {"model": bool(each.model)} for each in (before, now)
    )
    if old == new:
        return plan
    named = set(_names_in(now)) - set(_names_in(before))

    def kept(_: str, name: str, entry: Entry) -> Entry | None:
        overruled = entry.role in now.columns and entry.role != SCORE
        overruled |= any(each == name.casefold() or fnmatchcase(name.casefold(), each) for each in named)
        return None if overruled else entry if now.unit == before.unit else entry.but(unit=None)

    return Plan().with_confirmed(plan.rewritten(kept))
