"""The report of a multiclass classification."""

from collections.abc import Iterator

from reportgen.formatting import number
from reportgen.report.content.blocks import Block, Fact
from reportgen.report.content.text import clipped
from reportgen.report.content.view import ResultsView
from reportgen.report.tasks.interface import TaskReport
from reportgen.report.tasks.multiclass.classes import CLASS_METRICS, class_table, describe_classes
from reportgen.report.tasks.multiclass.confusion import confusions
from reportgen.report.tasks.multiclass.curves import curves
from reportgen.report.tasks.multiclass.distances import distance_table
from reportgen.results import StoredResults


def _errors(view: ResultsView) -> Iterator[Block]:
    yield from confusions(view)
    yield from distance_table(view)
    yield from class_table(view)


def _cheapest_guess(results: StoredResults) -> Iterator[Fact]:
    if costs := results.run(results.baseline).constant_costs:
        name = min(costs, key=costs.__getitem__)
        rows = "row" if results.data.paired else "row of the baseline's"
        guess = f"The cheapest class to give every {rows} is {clipped(name, 60)}"
        yield "Costs", f"{guess}, which would cost {number(costs[name])} a row."


REPORT = TaskReport(
    title="Multiclass classification",
    curves=curves,
    row_score="Score of true class",
    errors=_errors,
    describe_truth=describe_classes,
    facts=_cheapest_guess,
    class_metrics=CLASS_METRICS,
)
