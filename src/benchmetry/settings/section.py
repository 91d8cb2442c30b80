"""The base of every section of `benchmetry.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A misspelt key is an error, and a field's docstring is its documentation."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
