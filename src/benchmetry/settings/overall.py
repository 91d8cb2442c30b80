"""The `[overall]` section."""

from benchmetry.settings.section import Section


class OverallSettings(Section):
    pass
