"""Some rows of a large table, as a table of their own that the usual readers and checks can take."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import DataError
from reportgen.inputs.dataset import SCREENED_ROWS
from reportgen.inputs.problems import EXAMPLES
from reportgen.inputs.sharded.scans import Piece, Wanted, sections_of, splits_of_files
from reportgen.inputs.tables.cells import Cells
from reportgen.inputs.tables.formats.part import EmptyError, Part, ReadAs
from reportgen.inputs.tables.places import FaultCount, Places
from reportgen.inputs.tables.row_filter import Matches, take_rows
from reportgen.inputs.tables.table import Table, as_wanted

Fetch = Callable[[Wanted], Piece]  # any columns, always of the same rows


@dataclass(frozen=True)
class Faulty:
    """The rows that share a fault."""

    count: int
    first_rows: list[int]  # within the excerpt


class _PlacesInWhole(Places):
    """Notes each fault that a check counts, and answers with its count in the whole table, if known."""

    def __init__(
        self, shown: str, parts: Sequence[tuple[Part, int]], rows: Codes, counts: Mapping[Hashable, int]
    ) -> None:
        super().__init__(shown, parts, rows)
        self.is_whole = False
        self.faults: dict[Hashable, Faulty] = {}
        self._counts, self._rows = counts, rows

    def of(self, rows: Sequence[int]) -> list[tuple[str, str]]:
        if self.part_sizes:
            return super().of(rows)
        return [(self.shown, f"data row {self._rows[row] + 1}") for row in rows]

    def count(self, kind: Hashable, faulty: Mask) -> FaultCount:
        rows = np.flatnonzero(faulty)
        self.faults[kind] = Faulty(len(rows), rows[:EXAMPLES].tolist())
        if self._counts.get(kind, 0) >= len(rows):
            return FaultCount(self._counts[kind], is_exact=True)
        return FaultCount(len(rows), self.is_whole)


class Excerpt(Table):
    def __init__(
        self,
        whole: Table,
        rows: Piece,
        fetch: Fetch | None = None,
        part_sizes: Sequence[tuple[Part, int]] = (),
        fault_counts: Mapping[Hashable, int] | None = None,
        *,
        is_whole: bool = False,
    ) -> None:
        """`rows` has the columns that are at hand, and `fetch` gives any others."""
        vars(self).update(vars(whole))
        self.rows, self._fetch = replace(rows, columns=dict(rows.columns)), fetch
        self.positions = rows.positions
        self._fetched_as: dict[str, ReadAs] = {}
        places = _PlacesInWhole(self.shown, part_sizes, rows.stored_rows, fault_counts or {})
        places.is_whole = self.is_whole = is_whole
        self._places, self.faults = places, places.faults

    def read(self, requests: Sequence[tuple[str, ReadAs]]) -> Cells:
        wanted = as_wanted(requests)
        absent = {
            name: read_as
            for name, read_as in wanted.items()
            if name not in self.rows.columns or self._fetched_as.get(name, read_as) != read_as
        }
        if absent:
            if self._fetch is None:
                raise DataError(f"{self.shown}: only the columns with a role are at hand.")
            fetched = self._fetch(absent).columns
            self.rows.columns.update({name: fetched[name] for name in absent})
            self._fetched_as |= absent
        return self.cells({name: self.rows.columns[name] for name in wanted}, requests)

    def head(self, names: Sequence[str], rows: int) -> Cells:
        cells, first = self.read([(name, "text") for name in names]), np.arange(min(rows, len(self.rows)))
        columns = {name: take_rows(cells.chunks(name), first) for name in names}
        places = _PlacesInWhole(self.shown, (), self.rows.stored_rows[first], {})
        return Cells(columns, places, self.options, numeric=(), point_may_mark_thousands=False)

    def row_numbers(self, rows: Codes) -> Codes:
        return self.rows.stored_rows[rows] + 1


def header_of(table: Table) -> Table:
    """A copy that is small enough to send to every worker."""
    header = copy(table)
    header.fields, header.parts = table.fields, ()
    return header


def no_rows() -> Piece:
    return Piece({}, np.zeros(0, np.intp), np.zeros(0, np.intp))


def top_of(table: Table) -> Table:
    """The first rows that `where` keeps, read on this machine."""

    def fetch(wanted: Wanted) -> Piece:
        pieces, left = [], SCREENED_ROWS
        matches: Matches | None = None
        for split in splits_of_files(table, sections_of(table), wanted):
            for piece in split.pieces():
                pieces.append(piece.take(np.arange(min(left, len(piece)))))
                left -= len(pieces[-1])
                if not left:
                    return Piece.joined(pieces)
            if split.matches:
                matches = split.matches if matches is None else matches + split.matches
        if matches:
            matches.check(table.shown)
        if not pieces:
            raise EmptyError.of(table.shown)
        return Piece.joined(pieces)

    return Excerpt(table, fetch({}), fetch)
