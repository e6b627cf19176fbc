"""Shares the page's width among a table's columns. Widths are in ems of the table's type.

CSS could do this (`table-layout: auto`), but WeasyPrint is then slower, and a table that is too wide runs
off the paper and loses columns without a word. A fixed layout cannot be wider than the page.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from reportgen.report.content.blocks import Cell, Table, TableColumn
from reportgen.report.content.font_metrics import text_width

# These follow templates/style.css.
PAGE_POINTS = 493.0  # the width of A4's text; Letter's is a little more
PAGE_WIDTH = PAGE_POINTS / 9
PADDING = 1.1
ASIDE_SIZE = 0.87
LINE_SAMPLE = 2.9
_ARROW = 1.0
_VERDICT_MARK = 1.2
_FOOTNOTE_LETTER = 0.6
_MONOSPACE = 0.53


@dataclass(frozen=True)
class WidthRange:
    minimum: float
    preferred: float  # at which little or nothing wraps
    # Of a column of numbers: its widest value and its widest aside.
    value: float = 0.0
    aside: float = 0.0


def _value_width(cell: Cell) -> float:
    width = text_width(cell.text)
    if cell.style:
        width += LINE_SAMPLE
    if cell.note:
        width += _FOOTNOTE_LETTER
    if cell.metric and cell.has_arrow:
        width += _ARROW
    if cell.mark:
        width += _VERDICT_MARK
    return width


def _aside_width(cell: Cell) -> float:
    return text_width(cell.aside) * ASIDE_SIZE


def _one_line_width(cell: Cell) -> float:
    gap = 0.6 if cell.aside else 0
    return _value_width(cell) + gap + _aside_width(cell)


def _number_range(head: Cell, cells: Sequence[Cell]) -> WidthRange:
    """A value never wraps. A long aside or head may, so each counts only up to a limit."""
    value = max(map(_value_width, cells), default=0)
    aside = max(map(_aside_width, cells), default=0)
    whole_head = _one_line_width(head)
    longest_word = max(map(text_width, head.text.split(" "))) + (_ARROW if head.metric else 0)
    minimum = max(value, min(aside, 10), min(longest_word, 7), min(whole_head / 2, 8))
    preferred = max(minimum, aside, min(whole_head, 12))
    return WidthRange(minimum + PADDING, preferred + PADDING, value, aside)


def _text_range(head: Cell, widths: Sequence[float]) -> WidthRange:
    """Long text may wrap to about two lines, and short text not at all."""
    widest = max([*widths, min(_one_line_width(head), 16)])
    preferred = min(widest, 40) + PADDING
    return WidthRange(min(preferred, max(10, preferred * 0.56)), preferred)


def _range(column: TableColumn, cells: Sequence[Cell]) -> WidthRange:
    match column.kind:
        case "plot":
            return WidthRange(9, 15)
        case "number":
            return _number_range(column.head, cells)
        case "code":
            return _text_range(column.head, [len(cell.text) * _MONOSPACE for cell in cells])
        case "text":
            return _text_range(column.head, [_one_line_width(cell) for cell in cells])


def width_ranges(table: Table) -> list[WidthRange]:
    rows = table.rows
    return [_range(column, [row[index] for row in rows]) for index, column in enumerate(table.columns)]


def on_one_line(column: TableColumn, own: WidthRange) -> WidthRange:
    """The range in which asides stand beside their values, and text does not wrap. A plot may shrink."""
    if column.kind in ("text", "code"):
        return replace(own, minimum=own.preferred)
    minimum = max(own.minimum, own.value + own.aside + PADDING + 0.2)
    return replace(own, minimum=minimum, preferred=max(own.preferred, minimum))


def share_page(columns: Sequence[TableColumn], ranges: Sequence[WidthRange]) -> list[float]:
    """Widths that add up to the page's."""
    minimum, preferred = sum(own.minimum for own in ranges), sum(own.preferred for own in ranges)
    if minimum >= PAGE_WIDTH:
        return [own.minimum * PAGE_WIDTH / minimum for own in ranges]
    if preferred > PAGE_WIDTH:
        granted = (PAGE_WIDTH - minimum) / (preferred - minimum)
        return [own.minimum + (own.preferred - own.minimum) * granted for own in ranges]
    # Most of the spare room goes to plots and to closing text, which keeps values near their names.
    weights = [0.4, *(4 if column.kind == "plot" else 1 for column in columns[1:])]
    if columns[-1].kind in ("text", "code"):
        weights[-1] = 4
    spare = (PAGE_WIDTH - preferred) / sum(weights)
    return [own.preferred + spare * weight for own, weight in zip(ranges, weights, strict=True)]


def page_wide_parts(table: Table) -> list[slice]:
    """The columns after the first, in the fewest and most even parts that each fit beside the first."""
    first, *others = (own.minimum for own in width_ranges(table))
    room = PAGE_WIDTH - first
    fewest = len(_parts_within(others, room))
    while fewest > 1 and room > 1 and len(_parts_within(others, room - 1)) == fewest:
        room -= 1
    return _parts_within(others, room)


def _parts_within(widths: Sequence[float], room: float) -> list[slice]:
    starts, used = [1], 0.0
    for index, width in enumerate(widths, 1):
        if used and used + width > room:
            starts.append(index)
            used = 0.0
        used += width
    return [slice(start, stop) for start, stop in pairwise([*starts, len(widths) + 1])]
