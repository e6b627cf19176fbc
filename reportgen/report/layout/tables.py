"""Fits a table to the page: its widths, its footnotes, and its parts if it is too wide."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from reportgen.report.content.blocks import Cell, Row, Table
from reportgen.report.content.font_metrics import line_count, text_width
from reportgen.report.layout.column_widths import (
    ASIDE_SIZE,
    LINE_SAMPLE,
    PADDING,
    PAGE_WIDTH,
    on_one_line,
    page_wide_parts,
    share_page,
    width_ranges,
)

_LONG_TEXT = 12.0  # ems
_ROW_PADDING = 0.5  # lines
_KEEP_WHOLE_BELOW = 14.7  # lines; a taller table may break, or it would leave too much of a page blank


@dataclass(frozen=True)
class FittedColumn:
    head: Cell
    kind: str
    width: float  # percent of the table
    aside_width: float  # above zero when asides stand in a column of their own
    has_long_text: bool  # on a narrow screen it needs room, or it would wrap at every word

    @property
    def room(self) -> float:
        """For text, in ems."""
        return (self.width + self.aside_width) * PAGE_WIDTH / 100 - PADDING

    def wraps(self, text: str) -> bool:
        return text_width(text) > self.room + 0.1


@dataclass(frozen=True)
class FittedTable:
    kind: ClassVar[str] = "table"
    table: Table
    columns: Sequence[FittedColumn]
    notes: dict[str, str]  # footnote: its letter
    continued: bool
    is_wide: bool = False  # wider than the page, so on screen it scrolls
    with_every_run: "FittedTable | None" = None  # on screen, it unfolds beneath a table that leaves runs out

    @property
    def is_labelled(self) -> bool:
        return any(group.is_labelled for group in self.table.groups)

    @property
    def groups_move(self) -> bool:
        return len(self.table.groups) > 1 and all(group.moves for group in self.table.groups)

    @property
    def is_sortable(self) -> bool:
        can_move = self.groups_move or any(len(group.rows) > 1 for group in self.table.groups)
        return self.table.sortable and can_move

    @property
    def name_column(self) -> int | None:
        """The column that names each row: the first of text, but for one of groups' labels."""
        first = 1 if self.is_labelled else 0
        return next((at for at in range(first, len(self.columns)) if self.columns[at].kind == "text"), None)

    @property
    def lines(self) -> float:
        """About its height without the caption, in lines of its type."""
        rows = [[column.head for column in self.columns], *self.table.rows]
        group_heads = sum(1 for group in self.table.groups if group.head)
        padding = _ROW_PADDING * (len(rows) + group_heads)
        notes = sum(line_count(note, PAGE_WIDTH) for note in self.notes)
        return sum(self._row_lines(row) for row in rows) + group_heads + padding + notes

    def _row_lines(self, row: Row) -> float:
        return max(1, *map(_cell_lines, row, self.columns))

    @property
    def keep_whole(self) -> bool:
        return self.lines < _KEEP_WHOLE_BELOW


def _cell_lines(cell: Cell, column: FittedColumn) -> float:
    room = max(column.room - (LINE_SAMPLE if cell.style else 0), 1) + 0.7
    if column.kind != "number" or cell is column.head:
        return line_count(f"{cell.text} {cell.aside}", room)
    if column.aside_width:
        return 1
    return 1 + line_count(cell.aside, room / ASIDE_SIZE) * ASIDE_SIZE


def _footnote_letters(table: Table) -> dict[str, str]:
    """After z come aa, bb and so on."""
    cells = [column.head for column in table.columns] + [cell for row in table.rows for cell in row]
    letters = {}
    for index, note in enumerate(dict.fromkeys(cell.note for cell in cells if cell.note)):
        earlier_rounds, letter = divmod(index, 26)
        letters[note] = string.ascii_lowercase[letter] * (earlier_rounds + 1)
    return letters


def _percent(ems: float) -> float:
    return round(ems * 100 / PAGE_WIDTH, 2)


def fit_table(table: Table, continued: bool = False) -> FittedTable:
    """Puts asides beside their values when the page has room, and beneath them when it has not."""
    ranges = width_ranges(table)
    one_line = list(map(on_one_line, table.columns, ranges))
    beside = sum(own.minimum for own in one_line) <= PAGE_WIDTH
    widths = share_page(table.columns, one_line if beside else ranges)
    columns = []
    for column, own, width in zip(table.columns, ranges, widths, strict=True):
        aside = 0.0
        if beside and own.aside:
            spare = width - own.value - own.aside
            aside = own.aside + spare / 2
        is_long = own.preferred > _LONG_TEXT
        columns.append(
            FittedColumn(column.head, column.kind, _percent(width - aside), _percent(aside), is_long)
        )
    is_wide = sum(own.minimum for own in ranges) > PAGE_WIDTH
    return FittedTable(table, columns, _footnote_letters(table), continued, is_wide)


def fit_on_screen(printed: Table, complete: Table) -> FittedTable:
    """`complete` is the same table with every run."""
    has_more = len(complete.rows) > len(printed.rows) or len(complete.columns) > len(printed.columns)
    return replace(fit_table(printed), with_every_run=fit_table(complete) if has_more else None)


def fit_in_parts(table: Table) -> list[FittedTable]:
    """Each part repeats the first column."""
    parts = []
    for index, part in enumerate(page_wide_parts(table)):
        columns = [table.columns[0], *table.columns[part]]
        groups = [replace(group, rows=[[row[0], *row[part]] for row in group.rows]) for group in table.groups]
        parts.append(fit_table(replace(table, columns=columns, groups=groups), continued=index > 0))
    return parts
