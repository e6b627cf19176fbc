"""One sheet of an Excel workbook."""

import datetime
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from reportgen.config.settings import Read
from reportgen.errors import ConfigError, DataError
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.tables.formats import header
from reportgen.inputs.tables.formats.part import (
    Chunks,
    EmptyError,
    IsKnownName,
    Part,
    ReadAs,
    cell_text,
    column_of,
    refusing,
)
from reportgen.inputs.tables.formats.text_file import BLOCK

# A merged cell's column, top row and bottom row. Only its top row stores the value.
_MERGED = re.compile(rb"mergeCell\s+ref=[\"']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)[\"']")
# A formula with no result, as openpyxl and so pandas write it. One whose result is "" has t="str".
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_LONGEST_MATCH = 50_000  # bytes; Excel allows a formula 8,192 characters


class Sheet(Part):
    def __init__(self, path: Path, shown: str, read: Read, is_known_name: IsKnownName) -> None:
        self._path, self.shown = path, shown
        self._lines: list[int] = []
        with self._workbook() as book:
            heads = {
                sheet.title: head
                for sheet in self._candidates(book.worksheets, read.sheet)
                if (head := _head(sheet, read.skip_rows or 0))
            }
        if not heads:
            raise EmptyError.of(shown)
        known = {
            title: max(header.known_names(row, is_known_name) for _, row in head)
            for title, head in heads.items()
        }
        fitting = [title for title in heads if known[title] >= min(2, max(known.values()))]
        self._title = fitting[0]
        numbers, rows = zip(*heads[self._title], strict=True)
        at = 0 if read.skip_rows is not None else header.find_header(rows, is_known_name)
        header.check_title(rows, at, shown, "row", numbers)
        super().__init__(shown, rows[at][: header.filled(rows[at])])
        self._header_row = numbers[at]
        if len(fitting) > 1:
            self.notes = (
                f"Of the sheets in {shown}, {quoted(self._title)} was read; read.sheet picks another.",
            )

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        columns: dict[int, list[Any]] = {at: [] for at in wanted}
        self._lines = []
        with self._workbook() as book:
            for at, number in sorted(_search(book[self._title], _UNCOMPUTED)):
                if at in wanted and number > self._header_row:
                    raise DataError(
                        f"{self.shown}, row {number}, column {quoted(self.names[at])}: is a formula with no "
                        "saved result. Open the workbook in a spreadsheet program, and save it again."
                    )
            for number, row in _rows(book[self._title], self._header_row):
                row += [None] * (len(self.names) - len(row))
                if header.repeats_header(map(cell_text, row), self.names):
                    raise header.repeated_header(self.shown, f"row {number}")
                # A remark beside the table is harmless. A number that adjoins it is half of a split 0,85.
                if len(row) > len(self.names) and type(stray := row[len(self.names)]) in (int, float):
                    raise DataError(
                        f"{self.shown}, row {number}: has the number {stray} beyond the header's last "
                        "column, as when decimal commas split cells. Correct the row, or name that column."
                    )
                # With one column, an empty row between two others is a missing value.
                gaps = range(self._lines[-1] + 1, number) if self._lines and len(self.names) == 1 else ()
                self._lines += [*gaps, number]
                for at, cells in columns.items():
                    cells += [None] * len(gaps) + [row[at]]
            for at, top, bottom in _search(book[self._title], _MERGED):
                first, end = bisect_left(self._lines, top), bisect_right(self._lines, bottom)
                if at in columns and first < end and self._lines[first] == top:
                    columns[at][first:end] = [columns[at][first]] * (end - first)
        return [column_of(columns[at], kind) for at, kind in wanted.items()]

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {self._lines[row]}" for row in rows]

    def _candidates(self, sheets: list[Any], chosen: int | str | None) -> list[Any]:
        if chosen is None:
            return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        if isinstance(chosen, int):
            found = sheets[chosen : chosen + 1]
        else:
            found = [sheet for sheet in sheets if sheet.title.lower() == chosen.lower()]
        if not found:
            raise ConfigError(
                f"{self.shown}: has no sheet {quoted(chosen)}. Set read.sheet to one of "
                f"{all_quoted(sheet.title for sheet in sheets)}, or to a position from 0."
            )
        return found

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        import openpyxl

        # openpyxl has no error type of its own: a damaged workbook raises whatever its parsers do.
        with (
            refusing(self.shown, "xlsx", Exception),
            warnings.catch_warnings(),
            self._path.open("rb") as file,
        ):
            # It warns of styles and extensions, which are not read.
            warnings.filterwarnings("ignore", module="openpyxl")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield book


def _head(sheet: Any, skip: int) -> list[tuple[int, list[str]]]:
    return [
        (number, list(map(cell_text, row))) for number, row in islice(_rows(sheet, skip), header.HEAD_ROWS)
    ]


def _rows(sheet: Any, skip: int) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers state a wrong size, and rows past it would be lost
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > skip and any(cell_text(cell.value).strip() for cell in cells):
            yield number, list(map(_value, cells))


def _search(sheet: Any, pattern: re.Pattern[bytes]) -> set[tuple[int, ...]]:
    """The column and the rows of each match in the sheet's XML, for what openpyxl does not tell."""
    from openpyxl.utils import column_index_from_string

    found, tail = set(), b""
    with sheet._get_source() as source:  # a read-only sheet has no public way to it
        while block := source.read(BLOCK):
            found.update(pattern.findall(tail + block))
            tail = block[-_LONGEST_MATCH:]
    return {(column_index_from_string(at.decode()) - 1, *map(int, rows)) for at, *rows in found}


def _value(cell: Any) -> Any:
    if cell.data_type == "e":  # such as #DIV/0!
        return None
    if isinstance(cell.value, datetime.datetime) and cell.value.time() == datetime.time():
        return cell.value.date()
    return cell.value
