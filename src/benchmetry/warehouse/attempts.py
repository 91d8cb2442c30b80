"""How the last attempt to publish ended, for `status` to tell."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from benchmetry.errors import explained
from benchmetry.warehouse.files import Record
from benchmetry.warehouse.project import Project


class Attempt(Record):
    """One that is not `finished` is under way, or was killed. Until it ends, it carries the last one's `problem`."""

    started_at: datetime
    finished: bool
    problem: str | None


def _path(project: Project) -> Path:
    return project.store / "attempt.json"


def last_attempt(project: Project) -> Attempt | None:
    return Attempt.load_if_sound(_path(project))


def forget_attempt(project: Project) -> None:
    _path(project).unlink(missing_ok=True)


@contextmanager
def recorded_attempt(project: Project) -> Iterator[list[str]]:
    """Record what is raised inside, or is added to the list, as the reason why the run failed."""
    before, now = last_attempt(project), datetime.now(UTC).replace(microsecond=0)
    Attempt(started_at=now, finished=False, problem=before.problem if before else None).save(_path(project))
    problems: list[str] = []
    try:
        yield problems
    except BaseException as error:
        problems.append("It was interrupted." if isinstance(error, KeyboardInterrupt) else explained(error))
        raise
    finally:
        # On a full disk the record stays unfinished, which counts as a failure too.
        with suppress(OSError):
            Attempt(started_at=now, finished=True, problem="\n".join(problems) or None).save(_path(project))
