"""What every reader offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from reportgen.errors import DataError, InputError
from reportgen.inputs.spelling import tidy
from reportgen.inputs.tables.arrow import from_numpy, from_texts

ReadAs = Literal["number", "label", "text"]  # a hint: a typed format may give its own type
IsKnownName = Callable[[str], bool]  # whether a cell is the name of a column that is looked for
Chunks = list[pa.Array]

_UNNAMED = re.compile(r"Unnamed: 0|__index_level_0__|\.\.\.1|")
_EXACT_WHOLE_NUMBERS = 2**53


class EmptyError(DataError):
    """Harmless in one part of many: Spark writes such parts."""

    @classmethod
    def of(cls, shown: str) -> "EmptyError":
        return cls(f"{shown}: is empty: it has no rows of data. Check the job that wrote it.")


class Part(ABC):
    """One file, or one DataFrame."""

    notes: tuple[str, ...] = ()
    points_may_group = False  # whether 1.234 could as well be a thousand and more
    _index: str | None = None

    def __init__(self, shown: str, names: Iterable[str]) -> None:
        self.shown = shown
        self.names = [tidy(name) for name in names]

    @abstractmethod
    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        """The columns at these positions."""

    def places(self, rows: Sequence[int]) -> list[str]:
        """Where a user finds these rows, which are in rising order."""
        return [f"row {row + 1}" for row in rows]

    @property
    def index(self) -> str | None:
        """The column that holds the row labels of pandas or R."""
        return self._index or next((name for name in self.names if _UNNAMED.fullmatch(name)), None)


@contextmanager
def refusing(shown: str, form: str, *errors: type[Exception]) -> Iterator[None]:
    """Turns a library's complaint about a file into ours."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        detail = (
            getattr(error, "strerror", None) or " ".join(str(error).split())[:200] or type(error).__name__
        )
        raise DataError(
            f"{shown}: cannot be read as {form} ({detail}). If it is truncated or damaged, write it again."
        ) from None


def column_of(cells: Sequence[Any], kind: ReadAs) -> Chunks:
    """A column of Python values, which may be of mixed types."""
    types = set(map(type, cells))
    if types <= {float, int, type(None)} and all(
        abs(cell) < _EXACT_WHOLE_NUMBERS for cell in cells if type(cell) is int
    ):
        return [from_numpy(np.array(cells, dtype=np.float64))]
    if any(isinstance(cell, list | tuple | dict | np.ndarray) for cell in cells):
        try:
            return [pa.array(cells, from_pandas=True)]
        except (pa.ArrowException, OverflowError):
            pass  # as text, the cell that does not fit gets its own message
    return [from_texts(list(map(_number_text if kind == "number" else cell_text, cells)))]


def _number_text(cell: Any) -> str:
    """A true number among texts is written with no decimal mark, since the texts may use either."""
    if not isinstance(cell, float | np.floating) or not np.isfinite(cell):
        return cell_text(cell)
    sign, digits, exponent = Decimal(repr(float(cell))).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def cell_text(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating):
        whole = cell.is_integer() and abs(float(cell)) < _EXACT_WHOLE_NUMBERS
        return "" if np.isnan(cell) else str(int(cell)) if whole else repr(float(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)
