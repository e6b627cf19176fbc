"""A pandas DataFrame that stands in for a file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from reportgen.inputs.tables.formats.nested_fields import (
    FieldPath,
    field_of_cell,
    field_of_chunk,
    paths_in_cells,
    paths_in_type,
)
from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs
from reportgen.inputs.tables.formats.python_values import to_chunks

if TYPE_CHECKING:
    from pandas import DataFrame


class Frame(Part):
    """After the columns come the levels of the index, and for a MultiIndex all of its levels as one."""

    def __init__(self, frame: "DataFrame", shown: str) -> None:
        self._frame = frame
        names = [str(name) for name in frame.columns]
        has_several_levels = frame.index.nlevels > 1
        levels = {}
        for level, name in enumerate(frame.index.names):
            text = "" if name is None else str(name)
            if text not in names and (text or not has_several_levels):
                levels[level] = text
        self._levels = list(levels)
        if has_several_levels:
            super().__init__(shown, [*names, *levels.values(), ""])
        else:
            super().__init__(shown, [*names, *levels.values()], index=levels.get(0))

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        return [series_to_chunks(self._series(at), read_as) for at, read_as in wanted.items()]

    def _field_paths(self) -> Iterator[FieldPath]:
        for at, dtype in enumerate(self._frame.dtypes):
            if arrow_type := getattr(dtype, "pyarrow_dtype", None):
                yield from paths_in_type((self.names[at],), arrow_type)
            elif dtype.name == "object":
                yield from paths_in_cells(self.names[at], self._series(at))

    def read_fields(self, wanted: Mapping[FieldPath, ReadAs]) -> list[Chunks]:
        columns = []
        for (name, *keys), read_as in wanted.items():
            records = self._series(self.names.index(name))
            if records.dtype.name == "object":
                columns.append(to_chunks([field_of_cell(cell, keys) for cell in records], read_as))
            else:
                columns.append([field_of_chunk(chunk, keys) for chunk in series_to_chunks(records, read_as)])
        return columns

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        return Frame(self._frame.iloc[:rows], self.shown).read(dict.fromkeys(positions, "text"))

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {row + 1} (index {self._frame.index[row]})" for row in rows]

    def _series(self, at: int) -> Any:
        index, width = self._frame.index, len(self._frame.columns)
        if at < width:
            return self._frame.iloc[:, at]
        if at < width + len(self._levels):
            return index.get_level_values(self._levels[at - width]).to_series()
        return index.to_flat_index().to_series().map(lambda levels: ", ".join(map(str, levels)))


def series_to_chunks(series: Any, read_as: ReadAs) -> Chunks:
    # Arrow would turn a mix of whole and other numbers into floats, and long ids would lose digits.
    may_lose_digits = series.dtype == object and read_as == "text"
    if not may_lose_digits:
        try:
            converted = pa.array(series, from_pandas=True)
            if not _is_pandas_own(converted.type):
                return list(converted.chunks) if isinstance(converted, pa.ChunkedArray) else [converted]
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass  # mixed types, which are read cell by cell
    cells = [None if is_missing else cell for cell, is_missing in zip(series, series.isna(), strict=True)]
    return to_chunks(cells, read_as)


def _is_pandas_own(data_type: pa.DataType) -> bool:
    """Such as periods, and the intervals of pandas.cut. They are read as pandas prints them."""
    if pa.types.is_dictionary(data_type):
        data_type = data_type.value_type
    return isinstance(data_type, pa.ExtensionType)
