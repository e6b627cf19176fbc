"""The plots that suit the task."""

from collections.abc import Iterable

from reportgen.report.content.blocks import Block
from reportgen.report.content.view import ResultsView
from reportgen.report.tasks import task_report


def blocks(view: ResultsView) -> Iterable[Block]:
    return task_report(view.results).curves(view)
