"""Arrangements of rows that several tables share."""

from collections.abc import Sequence

from reportgen.report.content.blocks import Cell, Row, RowGroup, TableColumn, text_column


def label_on_first_row(label: Cell, rows: Sequence[Row]) -> RowGroup:
    first, *others = rows
    return RowGroup([[label, *first], *([Cell(), *row] for row in others)], is_labelled=True, moves=True)


def rows_under_labels(
    head: str, labelled_rows: Sequence[tuple[Cell, Sequence[Row]]], *, one_run: bool, side_by_side: bool
) -> tuple[list[TableColumn], list[RowGroup]]:
    """The columns of names and the body of a table that has, for each label, a row for each run.

    Each row starts with its run's name, which is dropped if there is `one_run`. A label stands
    `side_by_side` with the names, or else on a line above them.
    """
    if one_run:
        return [text_column(head)], [RowGroup([[label, *rows[0][1:]] for label, rows in labelled_rows])]
    if side_by_side:
        groups = [label_on_first_row(label, rows) for label, rows in labelled_rows]
        return [text_column(head), text_column("Run")], groups
    return [text_column("Run")], [RowGroup(rows, label, moves=True) for label, rows in labelled_rows]
