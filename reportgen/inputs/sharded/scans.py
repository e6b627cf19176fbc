"""Reads a table piece by piece, in splits that workers can take on apart from each other."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes
from reportgen.config import Read
from reportgen.errors import DataError
from reportgen.inputs.sharded.workers import DistributedFrame, Spread, Workers
from reportgen.inputs.tables.cells import Cells
from reportgen.inputs.tables.formats.arrow_frames import ArrowFrame
from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs
from reportgen.inputs.tables.places import Places
from reportgen.inputs.tables.row_filter import Matches, matching_rows, take_rows
from reportgen.inputs.tables.table import Table, columns_behind, read_part

Wanted = Mapping[str, ReadAs]


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of the rows that `where` keeps, in their order."""

    columns: dict[str, Chunks]
    positions: Codes  # among the kept rows
    stored_rows: Codes  # among all the rows

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Codes) -> "Piece":
        columns = {name: take_rows(chunks, rows) for name, chunks in self.columns.items()}
        return Piece(columns, self.positions[rows], self.stored_rows[rows])

    @classmethod
    def joined(cls, pieces: Sequence["Piece"]) -> "Piece":
        return cls(
            {name: [chunk for one in pieces for chunk in one.columns[name]] for name in pieces[0].columns},
            np.concatenate([piece.positions for piece in pieces]),
            np.concatenate([piece.stored_rows for piece in pieces]),
        )


@dataclass(frozen=True)
class Count:
    kept: int = 0  # by `where`
    stored: int = 0

    def __add__(self, other: "Count") -> "Count":
        return Count(self.kept + other.kept, self.stored + other.stored)


@dataclass(eq=False)
class Split:
    """A stretch of a table, and the columns to read from it."""

    number: int
    shown: str
    parts: Callable[[], Iterable[Part]]  # each small enough to read at once
    partition: Mapping[str, str]
    wanted: Wanted
    where: Mapping[str, Sequence[str]]
    options: Read
    # Known once all of its pieces are read:
    count: Count = Count()
    matches: Matches | None = None

    def pieces(self, start: Count = Count()) -> Iterator[Piece]:
        """Rows are numbered from `start`. No piece is empty."""
        self.count, self.matches = Count(), None
        for part in self.parts():
            size, columns = read_part(part, self.partition, self.wanted, part.read)
            columns = {name: [chunk for chunk in chunks if len(chunk)] for name, chunks in columns.items()}
            rows = np.arange(size)
            if self.where and size:
                rows = self._kept_rows(columns, size)
                columns = {name: take_rows(chunks, rows) for name, chunks in columns.items()}
            first = start + self.count
            self.count += Count(len(rows), size)
            if len(rows):
                yield Piece(columns, first.kept + np.arange(len(rows)), first.stored + rows)

    def cells(self, columns: dict[str, Chunks], size: int) -> Cells:
        """For labels and ids, whose faults name no row."""
        places = Places(self.shown, [], np.arange(size))
        return Cells(columns, places, self.options, numeric=(), point_may_mark_thousands=False)

    def _kept_rows(self, columns: dict[str, Chunks], size: int) -> Codes:
        rows, matches = matching_rows(self.where, self.cells(columns, size))
        self.matches = matches if self.matches is None else self.matches + matches
        return rows


class Scan:
    """A table that is not read yet. For a distributed frame, `table` has only its header."""

    def __init__(self, table: Table, workers: Workers, frame: DistributedFrame | None = None) -> None:
        self.table, self._workers, self._frame = table, workers, frame
        self.counts: dict[int, Count] = {}  # by split, once the table is surveyed

    def with_table(self, table: Table) -> "Scan":
        """The same rows, opened with other options for their cells."""
        scan = Scan(table, self._workers, self._frame)
        scan.counts, table.findings = self.counts, self.table.findings
        return scan

    @property
    def size(self) -> int:
        return sum(count.kept for count in self.counts.values())

    @property
    def starts(self) -> dict[int, Count]:
        starts, before = {}, Count()
        for number in sorted(self.counts):
            starts[number] = before
            before += self.counts[number]
        return starts

    def splits(self, wanted: Wanted, only: set[int] | None = None) -> Spread[Split]:
        if self._frame is None:
            splits = splits_of_files(self.table, self._sections, wanted)
            return self._workers.spread([one for one in splits if only is None or one.number in only])
        part, _ = self.table.parts[0]
        blank = _blank_split(self.table, wanted)
        partitions = self._frame.partitions(self._workers, columns_behind(part, blank.wanted))
        return partitions.flat_map(partial(_split_of_partition, blank, only))

    def rows_at(self, positions: Codes, wanted: Wanted) -> Piece:
        """The positions rise. Only the splits that hold them are read, and those only as far as need be."""
        starts, asked = self.starts, {}
        for number, start in starts.items():
            first, end = np.searchsorted(positions, [start.kept, start.kept + self.counts[number].kept])
            if first < end:
                asked[number] = start, positions[first:end]
        splits = self.splits(wanted, only=set(asked))
        found = splits.total(partial(_rows_at, asked), dict.__or__, f"Sampling {self.table.shown}")
        piece = Piece.joined([piece for number in sorted(found) for piece in found[number]])
        if len(piece) != len(positions):
            raise changed(self.table.shown)
        return piece

    def part_sizes(self) -> list[tuple[Part, int]]:
        """Each part with all the rows that it stores."""
        if self._frame is not None:
            return [(self.table.parts[0][0], sum(count.stored for count in self.counts.values()))]
        sizes = [0 for _ in self.table.parts]
        for number, (part, _) in enumerate(self._sections):
            sizes[part] += self.counts[number].stored
        return [(part, size) for (part, _), size in zip(self.table.parts, sizes, strict=True)]

    @cached_property
    def _sections(self) -> list[tuple[int, Part]]:
        return list(sections_of(self.table))


def sections_of(table: Table) -> Iterator[tuple[int, Part]]:
    """Each with the number of its part."""
    return ((number, one) for number, (part, _) in enumerate(table.parts) for one in part.sections())


def splits_of_files(table: Table, sections: Iterable[tuple[int, Part]], wanted: Wanted) -> Iterator[Split]:
    blank = _blank_split(table, wanted)
    for number, (part, section) in enumerate(sections):
        pieces = partial(section.pieces, columns_behind(section, blank.wanted))
        yield replace(blank, number=number, parts=pieces, partition=table.parts[part][1])


def changed(shown: str) -> DataError:
    return DataError(
        f"{shown}: gave other rows when it was read again. Build again once the job that writes it has "
        "finished. If it is a DataFrame that is sampled or shuffled, write it out or checkpoint it first."
    )


def _blank_split(table: Table, wanted: Wanted) -> Split:
    of_where: dict[str, ReadAs] = {
        name: "label" if wanted.get(name, "label") == "label" else "text" for name in table.where
    }
    return Split(0, table.shown, list, {}, {**wanted, **of_where}, table.where, table.options)


def _split_of_partition(
    blank: Split, only: set[int] | None, partition: tuple[int, Iterator[pa.Table]]
) -> Iterator[Split]:
    number, tables = partition
    if only is None or number in only:
        yield replace(blank, number=number, parts=lambda: (ArrowFrame(one, blank.shown) for one in tables))


def _rows_at(asked: Mapping[int, tuple[Count, Codes]], split: Split) -> dict[int, Any]:
    start, positions = asked[split.number]
    found = []
    for piece in split.pieces(start):
        rows = positions[(positions >= piece.positions[0]) & (positions <= piece.positions[-1])]
        found.append(piece.take(rows - piece.positions[0]))
        if piece.positions[-1] >= positions[-1]:
            break
    return {split.number: found}
