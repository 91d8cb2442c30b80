"""The `[irt]` section."""

from benchmetry.settings.section import Section


class IrtSettings(Section):
    pass
