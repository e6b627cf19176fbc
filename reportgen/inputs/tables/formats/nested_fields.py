"""The fields inside a column of records, in Arrow's structs and in Python's dicts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.limits import DEEPEST_FIELD

SAMPLE_RECORDS = 1000  # they give the names of the fields
FieldPath = tuple[str, ...]  # a column's name, and then the keys that lead to the field


def paths_in_type(path: FieldPath, data_type: pa.DataType) -> Iterator[FieldPath]:
    """Of all the fields beneath `path`."""
    if pa.types.is_struct(data_type) and len(path) < DEEPEST_FIELD:
        for field in data_type:
            yield (*path, field.name)
            yield from paths_in_type((*path, field.name), field.type)


def fields_in_cell(path: FieldPath, cell: Any) -> Iterator[tuple[FieldPath, Any]]:
    """All the fields beneath `path`, with their values."""
    if isinstance(cell, dict) and len(path) < DEEPEST_FIELD:
        for key, value in cell.items():
            yield (*path, key), value
            yield from fields_in_cell((*path, key), value)


def paths_in_cells(name: str, cells: Iterable[Any]) -> Iterator[FieldPath]:
    for cell in islice(cells, SAMPLE_RECORDS):
        yield from (path for path, _ in fields_in_cell((name,), cell))


def field_of_chunk(chunk: pa.Array, keys: Sequence[str]) -> pa.Array:
    """Null where any record on the way is."""
    for key in keys:
        chunk = pc.struct_field(chunk, [chunk.type.names.index(key)])
    return chunk


def field_of_cell(cell: Any, keys: Sequence[str]) -> Any:
    """None where the cell has no such field."""
    for key in keys:
        cell = cell.get(key) if isinstance(cell, dict) else None
    return cell
