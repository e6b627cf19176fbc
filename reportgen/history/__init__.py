"""Past builds: one immutable file for each build and test set."""

from reportgen.history.listing import HistoryRow, list_history
from reportgen.history.record import GatedValue, Record, RunSummary, Summary
from reportgen.history.store import Entry, History
from reportgen.history.warnings import history_warnings

__all__ = [
    "Entry",
    "GatedValue",
    "History",
    "HistoryRow",
    "Record",
    "RunSummary",
    "Summary",
    "history_warnings",
    "list_history",
]
