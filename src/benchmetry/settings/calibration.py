"""The `[calibration]` section."""

from benchmetry.settings.section import Section


class CalibrationSettings(Section):
    pass
