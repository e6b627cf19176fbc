"""The labels that are taken for each other."""

from collections.abc import Iterator

from reportgen.formatting import percent
from reportgen.report.content.blocks import Cell, RowGroup, Table, TableColumn, text_column
from reportgen.report.content.cells import count_cell
from reportgen.report.content.view import SIDE_BY_SIDE, ResultsView
from reportgen.results import LabelMixUp

_MOST_PAIRS = 10


def mix_up_table(view: ResultsView) -> Iterator[Table]:
    """Every run lists the same pairs, in one order."""
    labelled = [run for run in view.runs if run.curves.label_mix_ups]
    if not labelled:
        return
    all_fit = len(labelled) < SIDE_BY_SIDE
    runs = labelled if all_fit else view.leading(SIDE_BY_SIDE - 3, labelled)
    rows = []
    for of_pair in zip(*((run.curves.label_mix_ups or [])[:_MOST_PAIRS] for run in labelled), strict=True):
        by_run = {run.name: mix_up for run, mix_up in zip(labelled, of_pair, strict=True)}
        row = [Cell(of_pair[0].missed), Cell(of_pair[0].given), *(_cell(by_run[run.name]) for run in runs)]
        if not all_fit:
            name, most = max(by_run.items(), key=lambda item: item[1].count)
            row += [_cell(most), Cell(name)]
        rows.append(row)
    columns = [text_column("Missed label"), text_column("Wrongly given")]
    columns += [TableColumn(view.name_cell(run)) for run in runs]
    if not all_fit:
        columns += [TableColumn(Cell("Most in any run")), text_column("In run")]
    caption = (
        f"Rows in which the one label is missed and the other wrongly given, as {view.amounts} and as shares "
        "of the rows with the missed label. The commonest first"
    )
    caption += "." if len(labelled) == 1 else f", by the most that any of the {len(labelled):,} runs has."
    caption += view.first_training_remark(labelled)
    yield Table("Labels taken for each other", caption, columns, [RowGroup(rows)])


def _cell(mix_up: LabelMixUp) -> Cell:
    share = percent(mix_up.share) if mix_up.count else ""
    return Cell(count_cell(mix_up.count).text, share, value=mix_up.count)
