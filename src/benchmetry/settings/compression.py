"""The `[compression]` section."""

from benchmetry.settings.section import Section


class CompressionSettings(Section):
    pass
