"""What every reader offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Literal

import pyarrow as pa

from reportgen.errors import DataError, InputError
from reportgen.inputs.limits import MOST_FIELDS
from reportgen.inputs.spelling import tidy
from reportgen.inputs.tables.formats.nested_fields import FieldPath

ReadAs = Literal["number", "label", "text"]  # a hint: a typed format may give its own type
IsKnownName = Callable[[str], bool]  # whether a cell names a column of use, which tells a header from a title
Chunks = list[pa.Array]  # one column's cells, in pieces that may differ in type

PIECE_CELLS = 2**22

# What pandas, Arrow and readr call a column of row labels, if they call it anything.
_INDEX_NAME = re.compile(r"Unnamed: 0|__index_level_0__|\.\.\.1|")


class EmptyError(DataError):
    """Harmless in one part of many: Spark writes such parts."""

    @classmethod
    def of(cls, shown: str) -> "EmptyError":
        return cls(f"{shown}: is empty: it has no rows of data. Check the job that wrote it.")


class Part(ABC):
    """One file, or one DataFrame.

    A file's reader is called with the `File`, the `Read` options and an `IsKnownName`. It finds the names of
    the columns, passes them to this constructor, and leaves the cells to `read`.
    """

    notes: tuple[str, ...] = ()  # what the reader chose by itself, for the report to say
    header_is_a_row = False  # whether the names came from a row that could as well be data
    point_may_mark_thousands = False  # whether 1.234 could as well be 1234

    def __init__(self, shown: str, names: Iterable[str], index: str | None = None) -> None:
        """`shown` is what messages call this part, and `index` the column of row labels, if it is known."""
        self.shown = shown
        self.names = [tidy(name) for name in names]
        if index:
            self.index: str | None = tidy(index)
        else:
            self.index = next(filter(_INDEX_NAME.fullmatch, self.names), None)

    @abstractmethod
    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        """The columns at these positions in `names`, in the order asked for."""

    @cached_property
    def fields(self) -> dict[str, FieldPath]:
        """The fields inside columns of records, by names such as doc.label."""
        fields: dict[str, FieldPath] = {}
        for path in self._field_paths():
            fields.setdefault(tidy(".".join(map(str, path))), path)
            if len(fields) == MOST_FIELDS:
                break
        return fields

    def _field_paths(self) -> Iterable[FieldPath]:
        return ()

    def read_fields(self, wanted: Mapping[FieldPath, ReadAs]) -> list[Chunks]:
        """Some of `fields`, in the order asked for. A format that has any says how."""
        raise NotImplementedError

    def keep_empty_rows(self) -> None:  # noqa: B027
        """A format that passes over rows of empty cells reads them from now on."""

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        """The top of some columns, after a `read`. A slow format gives fewer rows than it is asked for."""
        return self.read(dict.fromkeys(positions, "text"))

    def sections(self) -> Sequence["Part"]:
        """Stretches of its rows, in order, whose `pieces` can be read apart from each other."""
        return [self]

    def pieces(self, positions: Collection[int]) -> Iterator["Part"]:
        """Its rows in order, a bounded number at a time, with at least the columns at these positions.

        A format that does not say how is read whole.
        """
        yield self

    def likely_rows(self) -> float:
        """Without reading them. It errs on the low side."""
        return 0

    def places(self, rows: Sequence[int]) -> list[str]:
        """Where a user finds these rows, which are in rising order."""
        return [f"row {row + 1}" for row in rows]


def rows_in_piece(values_in_row: int) -> int:
    return max(PIECE_CELLS // max(values_in_row, 8), 1)


@contextmanager
def refusing_damage(shown: str, format_name: str, *errors: type[Exception]) -> Iterator[None]:
    """Turns a library's complaint about a file into ours."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        complaint = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
        raise DataError(
            f"{shown}: cannot be read as {format_name} ({complaint or type(error).__name__}). If it is "
            "truncated or damaged, write it again."
        ) from None
