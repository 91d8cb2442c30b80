"""Options that say what a file does not. Each is a flag of `run` and a key of a feed."""

from benchmetry.settings.section import Section


class ReadOptions(Section):
    benchmark: str | None = None
    """The benchmark's name, for a file that does not give one."""
    model: str | None = None
    """The model's name, for a file that does not give one."""
    harness: str | None = None
    """The harness's name, for a file that does not give one."""
    columns: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Which header holds a field, such as `score = "Accuracy"`."""
