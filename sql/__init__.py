"""Private. Named SQL files that DuckDB runs."""

from importlib.resources import files


def sql_text(name: str) -> str:
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")
