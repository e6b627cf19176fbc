"""CSV and its kin. Arrow reads a regular file; any other is walked by row, to mend it or name its fault."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.arrays import Mask
from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.formatting import counted
from reportgen.inputs.problems import EXAMPLES, Problems, quoted
from reportgen.inputs.spelling import folded
from reportgen.inputs.tables.arrow import TEXT, from_texts, to_codes, to_mask
from reportgen.inputs.tables.formats.dialect import find_dialect, long_cells, split
from reportgen.inputs.tables.formats.header import filled, is_blank, repeated_header, repeats_header
from reportgen.inputs.tables.formats.part import Chunks, IsKnownName, Part, ReadAs
from reportgen.inputs.tables.formats.text_file import BLOCK, TextFile

_TYPES = {"number": pa.float64(), "label": pa.dictionary(pa.int32(), pa.string()), "text": TEXT}
_BATCH = 10_000


class Delimited(Part):
    def __init__(self, path: Path, shown: str, read: Read, is_known_name: IsKnownName) -> None:
        self._file = TextFile(path, shown, read.encoding)
        self._dialect = find_dialect(self._file, read, is_known_name)
        header = self._dialect.header
        super().__init__(shown, header[: filled(header)])
        self.points_may_group = self._dialect.separator == ";"
        self._plain_numbers = read.decimal == "." or (read.decimal is None and not self.points_may_group)
        self._regular_rows: int | None = None
        if self._dialect.title_rows:
            self.notes = (f"The header of {shown} is on line {self._dialect.header_end}, beneath a title.",)

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        table = None if self._dialect.padded else self._read_regular(wanted)
        return (
            self._read_by_row(list(wanted)) if table is None else [column.chunks for column in table.columns]
        )

    def places(self, rows: Sequence[int]) -> list[str]:
        if self._regular_rows == self._body_lines:
            return [f"line {self._dialect.header_end + row + 1}" for row in rows]
        wanted = set(rows)
        walked = enumerate(islice(self._rows(), max(rows) + 1))
        return [f"line {line}" for row, (line, _) in walked if row in wanted]

    def _read_regular(self, wanted: Mapping[int, ReadAs]) -> pa.Table | None:
        quotes = self._count_quotes()
        if quotes % 2:
            return None
        table = self._parse(wanted, quotes > 0) if self._plain_numbers else None
        if table is None:
            table = self._parse({at: "text" if k == "number" else k for at, k in wanted.items()}, quotes > 0)
        if table is None or _has_row_of(table, [""] * len(wanted)):
            return None
        if _has_row_of(table, [self.names[at] for at in wanted]):
            return None
        # A stray pair of quotes swallows the rows between them, so cells that span lines need a look.
        if quotes and self._body_lines != table.num_rows:
            return None
        self._regular_rows = table.num_rows
        return table

    def _count_quotes(self) -> int:
        """This pass also proves that all of the file decodes."""
        return sum(block.count('"') for block in self._file.blocks() if '"' in block)

    @cached_property
    def _body_lines(self) -> int:
        """The lines after the header, less any empty ones at the end."""
        breaks = at_end = 0
        for block in self._file.blocks():
            breaks += block.count("\n")
            content = block.rstrip("\r\n")
            at_end = (0 if content else at_end) + block.count("\n", len(content))
        return breaks - at_end + 1 - self._dialect.header_end

    def _parse(self, wanted: Mapping[int, ReadAs], has_quotes: bool) -> pa.Table | None:
        width = len(self._dialect.header)
        layout = pa.csv.ReadOptions(
            column_names=list(map(str, range(width))),
            skip_rows=self._dialect.header_end,
            block_size=BLOCK * (1 + width // 100),
        )
        syntax = pa.csv.ParseOptions(
            delimiter=self._dialect.separator, newlines_in_values=has_quotes, ignore_empty_lines=width > 1
        )
        types = {str(at): _TYPES[kind] for at, kind in wanted.items()}
        conversion = pa.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""])
        try:
            return pa.csv.read_csv(self._file.for_arrow(), layout, syntax, conversion)
        except pa.ArrowInvalid:
            return None

    def _read_by_row(self, positions: Sequence[int]) -> list[Chunks]:
        columns: list[Chunks] = [[] for _ in positions]
        rows = self._checked_rows()
        while batch := [[row[at] for at in positions] for row in islice(rows, _BATCH)]:
            for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
                column.append(from_texts(cells))
        return columns

    def _checked_rows(self) -> Iterator[list[str]]:
        problems, faults = Problems(), 0
        named, width = len(self.names), len(self._dialect.header)
        last, usual = self.names[-1].lower(), None
        for line, row in self._rows():
            usual = usual or len(row)
            # Separators at the end of every row are harmless. On some rows only, the cells may have shifted.
            if not (named <= len(row) <= width or (len(row) == usual > width and filled(row) <= width)):
                problems.add(self._ragged(line, row))
            elif row[named - 1].strip().lower() == last and repeats_header(row, self.names):
                problems.add(repeated_header(self.shown, f"line {line}"))
            else:
                yield row
                continue
            faults += 1
            if faults == EXAMPLES:
                break
        problems.check()

    def _ragged(self, line: int, row: list[str]) -> DataError:
        separator = self._dialect.separator
        if len(row) < len(self.names):
            fix = "The row is incomplete, or the file is truncated: complete it or remove it."
        elif any("\\" in cell for cell in row) and any('"' in cell for cell in row):
            fix = 'Double the quotes inside a cell instead of escaping them (in Spark, set `escape` to ").'
        elif separator == ",":
            fix = 'Quote cells that hold a comma. Decimal commas need another separator (read.separator ";").'
        else:
            fix = f"Quote cells that hold {separator!r}, or name the right separator in read.separator."
        return DataError(
            f"{self.shown}, line {line}: has {counted(len(row), 'cell')} ({quoted(separator.join(row))}), "
            f"but the header has {counted(len(self.names), 'column')}. {fix}"
        )

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row of data, and its line. With one column, an empty line amid rows is a missing value."""
        gaps: list[int] | None = None
        for line, row in self._records():
            if not is_blank(row):
                if gaps:
                    yield from ((gap, [""]) for gap in gaps)
                gaps = [] if len(self.names) == 1 else None
                yield line, row
            elif len(self.names) == 1 and row == [""]:
                yield from ((gap, [""]) for gap in [*(gaps or []), line])
                gaps = []
            elif gaps is not None:
                gaps.append(line)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        pending: list[str] = []

        def kept(line: str) -> str:
            pending.append(line)
            return line

        with self._file.text() as text, long_cells(self.shown):
            line = self._dialect.header_end + 1
            for row in split(
                map(kept, islice(self._file.lines(text), line - 1, None)), self._dialect.separator
            ):
                if len(pending) > 1 or pending[0].count('"') % 2:
                    self._check_quotes(pending, line)
                yield line, row
                line += len(pending)
                pending.clear()

    def _check_quotes(self, lines: list[str], line: int) -> None:
        # Many tools write tabs with no quoting, and two stray quotes can then look like one sound cell.
        tabs = len(self._dialect.header) - 1 if self._dialect.separator == "\t" else 0
        if tabs and len(lines) > 1 and all(text.count("\t") == tabs for text in lines):
            raise DataError(
                f"{self.shown}, line {line}: a quote joins {len(lines):,} lines that each look like a row "
                f"({quoted(lines[0].strip())}). Put such cells in quotes, and double the quotes inside them."
            )
        try:
            list(split(lines, self._dialect.separator, strict=True))
        except csv.Error:
            raise DataError(
                f"{self.shown}, line {line}: a quote opens and is not properly closed "
                f"({quoted(lines[0].strip())}). Close it, and double any quote inside the cell; or the file "
                "is truncated."
            ) from None


def _has_row_of(table: pa.Table, cells: Sequence[str]) -> bool:
    """Whether some row has just these cells. The types that rule it out most cheaply are tried first."""
    pairs = list(zip(table.columns, cells, strict=True))
    if any(column.type == pa.float64() and (cell or not column.null_count) for column, cell in pairs):
        return False
    matching = np.ones(table.num_rows, dtype=bool)
    for column, cell in sorted(pairs, key=lambda pair: pair[0].type == TEXT):
        if not matching.any():
            break
        matching &= np.concatenate([_equal(chunk, cell) for chunk in column.chunks])
    return bool(matching.any())


def _equal(chunk: pa.Array, cell: str) -> Mask:
    if chunk.type == pa.float64():
        return to_mask(chunk.is_null())
    if pa.types.is_dictionary(chunk.type):
        found = _equal(chunk.dictionary, cell)
        return found[to_codes(chunk.indices)] if found.any() else np.zeros(len(chunk), dtype=bool)
    spellings = from_texts([cell.lower(), folded(cell)])
    return to_mask(pc.is_in(pc.utf8_lower(pc.utf8_trim(chunk, " \t\ufeff\xa0")).cast(TEXT), spellings))
