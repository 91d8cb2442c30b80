"""The `[harness]` section."""

from pydantic import Field

from benchmetry.settings.section import Section


class HarnessSettings(Section):
    min_models: int = Field(default=5, ge=2)
    """A pair of harnesses that shares fewer models is flagged as a small overlap and stays out of the pools."""
