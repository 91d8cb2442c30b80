"""The `[audit]` section."""

from benchmetry.settings.section import Section


class AuditSettings(Section):
    pass
