"""Where a user finds a table's rows: in which file, and on which line or record."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import DataError
from reportgen.formatting import listed
from reportgen.inputs.problems import EXAMPLES, quoted
from reportgen.inputs.tables.formats.part import Part


class FaultCount(NamedTuple):
    rows: int
    is_exact: bool  # else the table is a sample, and the whole may have more

    def beyond(self, shown: int) -> list[str]:
        """What follows that many examples in a list."""
        if self.is_exact:
            return [f"{self.rows - shown:,} more"] if self.rows > shown else []
        return [f"at least {self.rows - shown:,} more" if self.rows > shown else "perhaps more"]


class Places:
    def __init__(self, shown: str, parts: Sequence[tuple[Part, int]], kept: Codes | None = None) -> None:
        """Each part comes with its number of rows. If only some are `kept`, rows are counted among those."""
        self.shown = shown
        self.part_sizes = [size for _, size in parts]
        self.size = sum(size for _, size in parts) if kept is None else len(kept)
        self._parts, self._kept = parts, kept

    def of(self, rows: Sequence[int]) -> list[tuple[str, str]]:
        """The file and the place in it of each row; the rows are in rising order."""
        if self._kept is not None:
            rows = self._kept[list(rows)].tolist()
        found, start = [], 0
        for part, size in self._parts:
            if inside := [row - start for row in rows if start <= row < start + size]:
                found += [(part.shown, place) for place in part.places(inside)]
            start += size
        return found

    def count(self, kind: Hashable, faulty: Mask) -> FaultCount:
        """`kind` tells this fault from the table's others."""
        return FaultCount(int(np.count_nonzero(faulty)), is_exact=True)

    def fault(
        self,
        faulty: Mask,
        name: str | None,
        what: Callable[[int], str],
        fix: str,
        *,
        needs_config: bool = False,
    ) -> DataError:
        """Describes the first faulty row, and points to the next few. `name` is the column's."""
        rows = np.flatnonzero(faulty)
        (first_file, first_place), *others = self.of(rows[:EXAMPLES].tolist())
        where = f"{first_file}, {first_place}"
        if name is not None:
            where += f", column {quoted(name)}"
        likewise = [place if file == first_file else f"{file} {place}" for file, place in others]
        likewise += self.count((name, fix), faulty).beyond(1 + len(others))
        description = what(int(rows[0]))
        if likewise:
            description += f" (likewise {listed(likewise)})"
        return DataError(f"{where}: {description}. {fix}", needs_config=needs_config)
