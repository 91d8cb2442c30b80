"""The `[catalog]` section."""

from benchmetry.settings.section import Section


class CatalogSettings(Section):
    pass
