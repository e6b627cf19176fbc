"""Finds the header among a table's first rows, beneath any title."""

from collections import Counter
from collections.abc import Iterable, Sequence

from reportgen.errors import DataError
from reportgen.inputs.spelling import as_number, folded
from reportgen.inputs.tables.formats.part import IsKnownName

HEAD_ROWS = 60
Row = Sequence[str]
_LIKELIER_LABELS = {"true", "y"}


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def filled(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def known_names(row: Row, is_known_name: IsKnownName) -> int:
    return sum(is_known_name(cell) for cell in set(row) if cell.strip()[:1] not in "0123456789")


def find_header(rows: Sequence[Row], is_known_name: IsKnownName) -> int:
    """The row that names the most columns that are looked for, or else the first as wide as the table."""
    scores = [(known_names(row, is_known_name), filled(row)) for row in rows]
    best = max(scores)
    if best[0]:
        at = scores.index(best)
        above = [index for index in range(at) if scores[index][1] >= best[1] and not any(_shape(rows[index]))]
        return above[0] if above and _is_data(rows, at, scores[above[0]][0], is_known_name) else at
    widths = Counter(width for _, width in scores)
    usual = max(widths, key=lambda width: (widths[width], width))
    return next(index for index, (_, width) in enumerate(scores) if width >= usual)


def _is_data(rows: Sequence[Row], at: int, known_above: int, is_known_name: IsKnownName) -> bool:
    """Labels such as True, y and gold are also names of columns, and do not make their row the header."""
    row, below = rows[at], rows[at + 1 :]
    names = {folded(cell) for cell in row if is_known_name(cell)}
    if any(name.startswith("y_") for name in names):
        return False
    if below and _shape(row) not in map(_shape, [*rows[1:at], *below]):
        return False
    return known_above > 1 or names <= _LIKELIER_LABELS or len(names) < min(2, filled(row))


def check_title(rows: Sequence[Row], header: int, shown: str, unit: str, numbers: Sequence[int]) -> None:
    """Refuses to skip a row above the header that could be data."""
    body = rows[header + 1 :]
    shapes = {_shape(row) for row in body}
    cells = {cell for row in body for cell in row}
    for row, number in zip(rows[:header], numbers, strict=False):
        if (_shape(row) in shapes or not body) and (any(_shape(row)) or set(row) <= cells):
            raise DataError(
                f"{shown}, {unit} {number}: looks like data, but stands above the header on {unit} "
                f"{numbers[header]}. Move the header to the top or, if this is a title, set read.skip_rows "
                f"to {numbers[header] - 1}."
            )


def repeats_header(row: Iterable[str], header: Row) -> bool:
    return all(folded(cell) == folded(name) for cell, name in zip(row, header, strict=False))


def repeated_header(shown: str, place: str) -> DataError:
    return DataError(
        f"{shown}, {place}: the header is repeated inside the data, as when files are joined end to end. "
        "Remove that row, or give the files as a glob."
    )


def _shape(row: Row) -> tuple[bool, ...]:
    return tuple(as_number(cell.strip()) is not None for cell in row[: filled(row)])
