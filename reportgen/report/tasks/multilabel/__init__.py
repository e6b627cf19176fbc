"""The report of a multilabel classification."""

from collections.abc import Iterator

from reportgen.report.content.blocks import Block
from reportgen.report.content.view import ResultsView
from reportgen.report.tasks.interface import ChangeWording, TaskReport
from reportgen.report.tasks.multilabel.curves import curves
from reportgen.report.tasks.multilabel.facts import describe_labels, threshold_facts
from reportgen.report.tasks.multilabel.labels import LABEL_METRICS, label_tables
from reportgen.report.tasks.multilabel.mix_ups import mix_up_table


def _errors(view: ResultsView) -> Iterator[Block]:
    yield from label_tables(view)
    yield from mix_up_table(view)


REPORT = TaskReport(
    title="Multilabel classification",
    curves=curves,
    errors=_errors,
    changes=ChangeWording(
        "Improved",
        "Worsened",
        "Improved rows have fewer wrong labels than in {baseline}; worsened rows have more.",
    ),
    describe_truth=describe_labels,
    facts=threshold_facts,
    class_metrics=LABEL_METRICS,
)
