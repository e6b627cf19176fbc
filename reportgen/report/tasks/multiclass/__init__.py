"""The report of a multiclass classification."""

from collections.abc import Iterator

from reportgen.report.content.blocks import Block
from reportgen.report.content.view import ResultsView
from reportgen.report.tasks.interface import TaskReport
from reportgen.report.tasks.multiclass.classes import CLASS_METRICS, class_table, describe_classes
from reportgen.report.tasks.multiclass.confusion import confusions
from reportgen.report.tasks.multiclass.curves import curves


def _errors(view: ResultsView) -> Iterator[Block]:
    yield from confusions(view)
    yield from class_table(view)


REPORT = TaskReport(
    title="Multiclass classification",
    curves=curves,
    errors=_errors,
    describe_truth=describe_classes,
    class_metrics=CLASS_METRICS,
)
