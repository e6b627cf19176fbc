"""A pandas DataFrame that stands in for a file."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs, column_of

if TYPE_CHECKING:
    from pandas import DataFrame


class Frame(Part):
    """The index counts as a column, unless it only repeats one."""

    def __init__(self, frame: "DataFrame", shown: str) -> None:
        self._frame = frame
        columns = [str(name) for name in frame.columns]
        levels = {at: "" if name is None else str(name) for at, name in enumerate(frame.index.names)}
        if len(levels) > 1:
            levels = {at: name for at, name in levels.items() if name}
        self._levels = [at for at, name in levels.items() if name not in columns]
        super().__init__(shown, [*columns, *(levels[at] for at in self._levels)])
        if frame.index.nlevels > 1:
            self.names.append("")  # all the levels together
        elif self._levels:
            self._index = self.names[-1]

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        return [_chunks(self._column(at), kind) for at, kind in wanted.items()]

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {row + 1} (index {self._frame.index[row]})" for row in rows]

    def _column(self, at: int) -> Any:
        width = self._frame.shape[1]
        if at < width:
            return self._frame.iloc[:, at]
        if at - width == len(self._levels):
            return self._frame.index.to_flat_index().to_series().map(lambda key: ", ".join(map(str, key)))
        return self._frame.index.get_level_values(self._levels[at - width]).to_series()


def _chunks(series: Any, kind: ReadAs) -> Chunks:
    # Arrow would turn a mix of whole and other numbers into floats, and long ids would lose digits.
    if series.dtype != object or kind != "text":
        try:
            column = pa.array(series, from_pandas=True)
            if not isinstance(column.type, pa.BaseExtensionType) and not _holds_intervals(column):
                return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass  # mixed types, which are read cell by cell
    return column_of([None if gap else cell for cell, gap in zip(series, series.isna(), strict=True)], kind)


def _holds_intervals(column: pa.Array) -> bool:
    """As pandas.cut makes them. They are read as pandas prints them."""
    return bool(pa.types.is_dictionary(column.type)) and isinstance(
        column.type.value_type, pa.BaseExtensionType
    )
