"""Columns of counts that take every run into account, also where not every run has a column."""

from collections.abc import Sequence

from reportgen.report.content.blocks import Cell, Row, TableColumn, number_column, text_column
from reportgen.report.content.view import SIDE_BY_SIDE, ResultsView
from reportgen.results import RunResult

_BESIDE_THE_MOST = 2  # runs


def counts_by_run(
    view: ResultsView, runs: Sequence[RunResult], counts: Sequence[Row]
) -> tuple[list[TableColumn], list[Row]]:
    """Each row of `counts` has a cell for each of `runs`. Of many, the largest stands for those left out."""
    all_fit = len(runs) < SIDE_BY_SIDE
    shown = runs if all_fit else view.leading(_BESIDE_THE_MOST, runs)
    columns = [TableColumn(view.name_cell(run)) for run in shown]
    if not all_fit:
        columns += [number_column("Most in any run"), text_column("In run")]
    rows: list[Row] = []
    for of_each_run in counts:
        by_name = {run.name: cell for run, cell in zip(runs, of_each_run, strict=True)}
        row = [by_name[run.name] for run in shown]
        if not all_fit:
            name, most = max(by_name.items(), key=lambda item: item[1].value or 0.0)
            row += [most, Cell(name)]
        rows.append(row)
    return columns, rows
