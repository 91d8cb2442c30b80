"""The `[comparison]` section."""

from benchmetry.settings.section import Section


class ComparisonSettings(Section):
    pass
