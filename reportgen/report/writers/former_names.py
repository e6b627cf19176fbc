"""The attributes that earlier versions of parts.html and summary.md read.

A team's edited copy of those travels inside results.json, and must still render.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

_SUMMARY_FIELDS = ("description", "headline", "details", "gates", "failures", "facts", "later_facts")

# By the name of the class and of the attribute.
FORMER_ATTRIBUTES: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("Cell", "pen"): attrgetter("style"),
    ("Cell", "strip"): attrgetter("plot"),
    ("InlinePlot", "whiskers"): attrgetter("error_bars"),
    ("ErrorBar", "look"): attrgetter("css_class"),
    ("Matrix", "corner_names"): attrgetter("cell_names"),
    ("Figure", "key"): attrgetter("legend"),
    ("FittedColumn", "wordy"): attrgetter("has_long_text"),
    ("FirstPage", "concerns"): attrgetter("summary.findings"),
    ("FirstPage", "later_concerns"): attrgetter("summary.later_findings"),
    ("FirstPage", "more"): attrgetter("summary.later_titles"),
    **{("FirstPage", field): attrgetter(f"summary.{field}") for field in _SUMMARY_FIELDS},
}
