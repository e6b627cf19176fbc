"""Past builds: one immutable file for each build and test set."""

from reportgen.history.listing import HistoryRow, list_history
from reportgen.history.reading import damage_warning
from reportgen.history.record import FailedGate, GatedValue, Record, RunSummary, Summary
from reportgen.history.store import Entry, History

__all__ = [
    "Entry",
    "FailedGate",
    "GatedValue",
    "History",
    "HistoryRow",
    "Record",
    "RunSummary",
    "Summary",
    "damage_warning",
    "list_history",
]
