"""The `[harness]` section."""

from benchmetry.settings.section import Section


class HarnessSettings(Section):
    pass
