"""Speed, robustness, scalability and interpretability."""

from collections.abc import Iterator

from reportgen.report.content.blocks import Block
from reportgen.report.content.view import ResultsView
from reportgen.report.sections.criteria.costs import quality_against_cost, time_against_rows
from reportgen.report.sections.criteria.importances import importances
from reportgen.report.sections.criteria.overview import overview
from reportgen.report.sections.criteria.stress import stress_table


def blocks(view: ResultsView) -> Iterator[Block]:
    yield from overview(view)
    yield from quality_against_cost(view)
    yield from stress_table(view)
    yield from time_against_rows(view)
    yield from importances(view)
