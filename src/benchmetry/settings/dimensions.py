"""The `[dimensions]` section."""

from benchmetry.settings.section import Section


class DimensionsSettings(Section):
    pass
