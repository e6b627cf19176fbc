"""Notices rows that are not independent when the config does not say so, and series too short to trust."""

from reportgen.evaluation.conclude.findings.dependence.short_series import series_too_short
from reportgen.evaluation.conclude.findings.dependence.unnamed import rows_not_independent

__all__ = ["rows_not_independent", "series_too_short"]
