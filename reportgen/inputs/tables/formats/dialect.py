"""How a delimited file is laid out, as its first lines show."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.limits import LONGEST_LINE
from reportgen.inputs.tables.formats.header import (
    HEAD_ROWS,
    check_title,
    filled,
    find_header,
    is_blank,
    known_names,
)
from reportgen.inputs.tables.formats.part import EmptyError, IsKnownName
from reportgen.inputs.tables.formats.text_file import TextFile

_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand inside numbers and names
_EXCEL_HINT = re.compile(r'"?sep=([\t !#-~])"?\s*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str]
    header_end: int  # the lines up to and with the header
    title_rows: int
    padded: bool  # spaces stand before quotes or line up the columns, and Arrow would keep them


@dataclass(frozen=True)
class _Sample:
    separator: str
    rows: list[list[str]]
    ends: list[int]
    header: int
    known: int

    @property
    def names(self) -> list[str]:
        return self.rows[self.header]

    @property
    def merit(self) -> tuple[int, bool, int]:
        fitting = sum(len(row) == len(self.names) for row in self.rows[self.header + 1 :])
        return self.known, len(self.names) > 1, fitting


def split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """A csv reader, whose type has no public name."""
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@contextmanager
def long_cells(shown: str) -> Iterator[None]:
    before = csv.field_size_limit(LONGEST_LINE)
    try:
        yield
    except csv.Error as error:
        raise DataError(
            f"{shown}: cannot be split into cells ({error}). Look for an unclosed quote."
        ) from None
    finally:
        csv.field_size_limit(before)


def find_dialect(file: TextFile, read: Read, is_known_name: IsKnownName) -> Dialect:
    skipped, lines = _head(file, read.skip_rows or 0)
    separator = read.separator
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        separator, skipped, lines = separator or hint[1], skipped + 1, lines[1:]
    if lines and "\0" in lines[0]:
        raise DataError(
            f"{file.shown}: is not {file.encoding} text (it has zero bytes). If it is text, name its "
            "encoding in read.encoding, such as utf-16-le; if not, give it the extension of its format."
        )
    with long_cells(file.shown):
        sample = _best_sample(lines, separator, is_known_name, header_first=read.skip_rows is not None)
    if sample is None:
        raise EmptyError.of(file.shown)
    ends = [skipped + end for end in sample.ends]
    check_title(sample.rows, sample.header, file.shown, "line", ends)
    body = lines[sample.ends[sample.header] :]
    header = ["", *sample.names] if _has_r_row_names(sample, body) else _uncommented(sample, is_known_name)
    padded = sample.separator == " " or any(f'{sample.separator} "' in line for line in lines)
    return Dialect(sample.separator, header, ends[sample.header], sample.header, padded)


def _head(file: TextFile, skip: int) -> tuple[int, list[str]]:
    """The first lines that hold anything, and how many came before them."""
    with file.text() as text:
        lines = file.lines(text)
        for skipped, line in enumerate(lines):
            if skipped >= skip and line.strip():
                return skipped, [line, *islice(lines, HEAD_ROWS)]
    return 0, []


def _best_sample(
    lines: Sequence[str], given: str | None, is_known_name: IsKnownName, *, header_first: bool
) -> _Sample | None:
    samples = {}
    for separator in given or _SEPARATORS + " ":
        reader = split(lines, separator)
        found = [(row, reader.line_num) for row in reader if not is_blank(row)]
        if not found:
            return None
        rows = [row for row, _ in found]
        header = 0 if header_first else find_header(rows, is_known_name)
        known = known_names(rows[header], is_known_name)
        samples[separator] = _Sample(separator, rows, [end for _, end in found], header, known)
    if given:
        return samples[given]
    spaced = samples.pop(" ")
    best = max(samples.values(), key=lambda sample: sample.merit)
    if len(best.names) > 1:
        return best
    # With one column, a comma in a row is a fault to report and not a decimal mark to guess.
    return spaced if spaced.known > best.known or (not best.known and spaced.merit[2]) else samples[","]


def _uncommented(sample: _Sample, is_known_name: IsKnownName) -> list[str]:
    """numpy.savetxt writes "# " before the header."""
    first, *rest = sample.names
    if first == "#" and sample.separator == " " and len(sample.rows[-1]) == len(rest):
        return rest
    return [first[2:], *rest] if first.startswith("# ") and not is_known_name(first) else sample.names


def _has_r_row_names(sample: _Sample, body: Sequence[str]) -> bool:
    """R's write.table puts a quoted name before each row, and nothing above them in the header."""
    rows = sample.rows[sample.header + 1 :]
    return (
        bool(rows)
        and sample.separator != ","
        and all(len(row) == len(sample.names) + 1 for row in rows)
        and any(filled(row) == len(row) for row in rows)
        and all(line.startswith('"') for line in body if line.strip())
        and len({row[0] for row in rows}) == len(rows)
    )
