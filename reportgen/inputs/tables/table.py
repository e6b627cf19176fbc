"""A file, a set of parts or a DataFrame, seen as one table with named columns."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.formatting import listed
from reportgen.inputs.problems import EXAMPLES, Problems, all_quoted, quoted
from reportgen.inputs.sources.files import File
from reportgen.inputs.spelling import folded
from reportgen.inputs.tables.arrow import from_texts, take
from reportgen.inputs.tables.cells import Cells
from reportgen.inputs.tables.formats import format_of, open_part
from reportgen.inputs.tables.formats.frames import Frame
from reportgen.inputs.tables.formats.part import Chunks, EmptyError, IsKnownName, Part, ReadAs

if TYPE_CHECKING:
    from pandas import DataFrame


class Table:
    def __init__(self, shown: str, parts: Sequence[tuple[Part, Mapping[str, str]]], read: Read) -> None:
        """Each part comes with the columns that its folders' names give it."""
        self.shown, self.options = shown, read
        self._parts = parts
        self._ends: list[int] = []
        first = parts[0][0]
        self.names = list(first.names)
        for part, partition in parts:
            seen = set(map(folded, self.names))
            self.names += [
                name for name in dict.fromkeys([*part.names, *partition]) if folded(name) not in seen
            ]
        # pandas stores an index in some parts and not in others, by whether it is evenly spaced.
        self.index = first.index if all(part.index == first.index for part, _ in parts) else None
        self.notes = first.notes
        self.points_may_group = first.points_may_group

    @classmethod
    def of_files(cls, shown: str, files: Sequence[File], read: Read, is_known_name: IsKnownName) -> "Table":
        formats = {format_of(file.path): file.shown for file in files}
        if len(formats) > 1:
            raise DataError(
                f"{shown}: mixes kinds of file ({listed(list(formats.values()))}). Pick the parts with a "
                "glob."
            )
        parts, problems = [], Problems()
        for file in files:
            with problems.gathered():
                try:
                    parts.append((open_part(file.path, file.shown, read, is_known_name), file.partition))
                except EmptyError:
                    continue
        problems.check()
        if not parts:
            raise EmptyError.of(shown)
        return cls(shown, parts, read)

    @classmethod
    def of_frame(cls, shown: str, frame: "DataFrame", read: Read) -> "Table":
        return cls(shown, [(Frame(frame, shown), {})], read)

    def read(self, requests: Sequence[tuple[str, ReadAs]]) -> Cells:
        wanted: dict[str, ReadAs] = {}
        for name, kind in requests:
            wanted[name] = kind if wanted.get(name, kind) == kind else "text"
        columns: dict[str, Chunks] = {name: [] for name in wanted}
        sizes, problems = [], Problems()
        for part, partition in self._parts:
            with problems.gathered():
                found = _read_part(part, partition, wanted)
                sizes.append(sum(map(len, next(iter(found.values())))))
                for name, chunks in found.items():
                    columns[name] += [chunk for chunk in chunks if len(chunk)]
        problems.check()
        self._ends = np.cumsum(sizes).tolist()
        if not self._ends[-1]:
            raise EmptyError.of(self.shown)
        return Cells(self, columns, self._ends[-1], [name for name, kind in requests if kind == "number"])

    def places(self, rows: Sequence[int]) -> list[tuple[str, str]]:
        """The file and the place in it of each row; the rows are in rising order."""
        found = []
        for (part, _), start, end in zip(self._parts, [0, *self._ends], self._ends, strict=False):
            if inside := [row - start for row in rows if start <= row < end]:
                found += [(part.shown, place) for place in part.places(inside)]
        return found

    def place(self, row: int) -> str:
        return ", ".join(self.places([row])[0])

    def fault(self, faulty: Mask, column: str | None, what: Callable[[int], str], fix: str) -> DataError:
        """Describes the first faulty row, and points to the next few."""
        rows = np.flatnonzero(faulty)
        (file, place), *others = self.places(rows[:EXAMPLES].tolist())
        also = [other if name == file else f"{name} {other}" for name, other in others]
        also += [f"{len(rows) - EXAMPLES:,} more"] if len(rows) > EXAMPLES else []
        where = f"{file}, {place}" + ("" if column is None else f", column {quoted(column)}")
        return DataError(
            f"{where}: {what(int(rows[0]))}{f' (likewise {listed(also)})' if also else ''}. {fix}"
        )


def _read_part(part: Part, partition: Mapping[str, str], wanted: Mapping[str, ReadAs]) -> dict[str, Chunks]:
    counts = Counter(part.names)
    exact = {name: at for at, name in enumerate(part.names)}
    loose = {folded(name): at for at, name in enumerate(part.names)}
    positions = {name: exact.get(name, loose.get(folded(name), -1)) for name in wanted}
    if repeated := [name for name, at in positions.items() if at >= 0 and counts[part.names[at]] > 1]:
        raise DataError(
            f"{part.shown}: the header repeats the column {all_quoted(repeated)}. Rename or remove all but "
            "one."
        )
    if absent := [name for name, at in positions.items() if at < 0 and name not in partition]:
        raise DataError(
            f"{part.shown}: has no column {all_quoted(absent)}. Give all the parts the same columns."
        )
    asked: dict[int, ReadAs] = {at: wanted[name] for name, at in positions.items() if at >= 0} or {0: "text"}
    stored = dict(zip(asked, part.read(asked), strict=True))
    size = sum(map(len, next(iter(stored.values()))))
    return {
        name: stored[at] if at >= 0 else [take(from_texts([partition[name]]), np.zeros(size, dtype=np.int32))]
        for name, at in positions.items()
    }


def read_small_table(path: Path, shown_as: str, read: Read) -> dict[str, list[str] | Floats]:
    """Every column, in order: as numbers (NaN when missing) if all its cells are, and else as text."""
    if not path.is_file():
        raise DataError(f"{shown_as}: there is no such file (looked for {path.absolute()}). Check the path.")
    table = Table.of_files(shown_as, [File(path, shown_as)], read, lambda _: False)
    cells = table.read([(name, "number") for name in table.names])
    columns: dict[str, list[str] | Floats] = {}
    for name in table.names:
        numbers = cells.numbers_if_all(name)
        columns[name] = (
            [cell or "" for cell in cells.texts(name).values.to_pylist()] if numbers is None else numbers
        )
    return columns
