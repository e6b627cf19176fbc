"""The main metrics, their differences from the baseline, and their spread over folds and retrainings."""

from collections.abc import Iterator

from reportgen.report.content.blocks import Block
from reportgen.report.content.view import ResultsView
from reportgen.report.sections.metrics.differences import differences
from reportgen.report.sections.metrics.spread import folds, retrainings
from reportgen.report.sections.metrics.values import main_metric_table


def blocks(view: ResultsView) -> Iterator[Block]:
    yield main_metric_table(view)
    yield from differences(view)
    yield from folds(view)
    yield from retrainings(view)
