"""Private. The HTML report, and the small plots in the Dagster UI."""

from benchmetry.report.page import write_report

__all__ = ["write_report"]
