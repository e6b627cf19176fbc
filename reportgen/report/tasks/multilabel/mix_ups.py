"""The labels that are taken for each other."""

from collections.abc import Iterator

from reportgen.formatting import percent
from reportgen.report.content.blocks import Cell, RowGroup, Table, TableColumn, text_column
from reportgen.report.content.cells import count_cell
from reportgen.report.content.view import SIDE_BY_SIDE, ResultsView
from reportgen.results import LabelMixUp

_MOST_PAIRS = 10


def mix_up_table(view: ResultsView) -> Iterator[Table]:
    labelled = [run for run in view.runs if run.curves.label_mix_ups]
    if not labelled:
        return
    runs = view.leading(SIDE_BY_SIDE - 1, labelled)
    by_run = [(run.curves.label_mix_ups or [])[:_MOST_PAIRS] for run in runs]  # the same pairs in each
    rows = [
        [Cell(of_pair[0].missed), Cell(of_pair[0].given), *map(_cell, of_pair)]
        for of_pair in zip(*by_run, strict=True)
    ]
    columns = [text_column("Missed label"), text_column("Wrongly given")]
    columns += [TableColumn(view.name_cell(run)) for run in runs]
    caption = (
        f"Rows in which the one label is missed and the other wrongly given, as {view.amounts} and as shares "
        "of the rows with the missed label. The commonest first"
        f"{', over all runs' if len(labelled) > 1 else ''}."
    )
    caption += view.first_training_remark(runs) + view.left_out_remark(runs, labelled)
    yield Table("Labels taken for each other", caption, columns, [RowGroup(rows)])


def _cell(mix_up: LabelMixUp) -> Cell:
    return Cell(
        count_cell(mix_up.count).text, percent(mix_up.share) if mix_up.count else "", value=mix_up.count
    )
