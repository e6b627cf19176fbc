"""Tells the runs' points apart on paper: a rank beside the point, and the run's name in the legend."""

from collections.abc import Mapping

from reportgen.report.content.styles import Legend, LineStyle
from reportgen.report.content.view import ResultsView

FEW_POINTS = 12  # up to so many, each gets a number
NUMBERS_REMARK = " A number is the run's rank."


def point_number(view: ResultsView, run: str) -> str:
    return str(view.ranks[run])


def numbered_legend(view: ResultsView, styles: Mapping[str, LineStyle]) -> Legend:
    """`styles` has the numbered runs, by name."""
    best_first = sorted(styles, key=view.ranks.__getitem__)
    return [(styles[run], f"{point_number(view, run)}: {run}") for run in best_first]
