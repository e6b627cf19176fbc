"""A table as one JSON document: a list of records, or the shapes that MLflow and pandas write.

Arrow reads none of these, and pandas must be told which it is.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.problems import quoted
from reportgen.inputs.sources.files import File
from reportgen.inputs.tables.formats.json_text import SHAPES_THAT_READ, as_record, parse_json
from reportgen.inputs.tables.formats.nested_fields import FieldPath, field_of_cell, paths_in_cells
from reportgen.inputs.tables.formats.part import Chunks, EmptyError, IsKnownName, Part, ReadAs
from reportgen.inputs.tables.formats.python_values import to_chunks
from reportgen.inputs.tables.formats.text_file import TextFile

NamedCells = list[tuple[str, list[Any]]]  # not a dict, since a name may be repeated

_SAMPLE_KEYS = 1000
_MOST_EXTRA_KEYS = 1000  # beyond those of the first record; each costs a whole column


class JsonDocument(Part):
    def __init__(self, file: File, read: Read, is_known_name: IsKnownName) -> None:
        document = _load(TextFile(file, read.encoding))
        if _has_a_record_under_each_label(document, is_known_name):
            document = _transposed(document)
        columns = _columns_in(document, file.shown)
        if not columns:
            raise EmptyError.of(file.shown)
        super().__init__(file.shown, [name for name, _ in columns])
        self._cells = [cells for _, cells in columns]

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        return [to_chunks(self._cells[at], read_as) for at, read_as in wanted.items()]

    def _field_paths(self) -> Iterator[FieldPath]:
        for name, cells in zip(self.names, self._cells, strict=True):
            yield from paths_in_cells(name, cells)

    def read_fields(self, wanted: Mapping[FieldPath, ReadAs]) -> list[Chunks]:
        return [
            to_chunks([field_of_cell(cell, keys) for cell in self._cells[self.names.index(name)]], read_as)
            for (name, *keys), read_as in wanted.items()
        ]

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        return [to_chunks(self._cells[at][:rows], "text") for at in positions]

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"record {row + 1}" for row in rows]


def _load(file: TextFile) -> Any:
    with file.open() as stream:
        text = stream.read()
    if not text or text.isspace():
        raise EmptyError.of(file.shown)
    return parse_json(text, file.shown)


def _has_a_record_under_each_label(document: Any, is_known_name: IsKnownName) -> bool:
    """pandas' orient="index". Only where the names of the columns stand tells it from the default."""
    if not isinstance(document, dict) or not all(isinstance(row, dict) for row in document.values()):
        return False
    first: dict[str, Any] = next(iter(document.values()), {})
    names_inside = any(map(is_known_name, islice(first, _SAMPLE_KEYS)))
    return names_inside and not any(map(is_known_name, islice(document, _SAMPLE_KEYS)))


def _transposed(records: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    names = next(iter(records.values()))
    return {name: {label: record.get(name) for label, record in records.items()} for name in names}


def _columns_in(document: Any, shown: str) -> NamedCells:
    if isinstance(document, list):
        return _from_records(list(map(as_record, document)), shown)
    if not isinstance(document, dict):
        raise DataError(f"{shown}: holds no table. {SHAPES_THAT_READ}")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_names_and_rows(document, shown)
    lists = [value for value in document.values() if isinstance(value, list)]
    lists_of_records = [items for items in lists if items and isinstance(items[0], dict)]
    if len(lists_of_records) == 1:  # such as {"schema": ..., "data": [records]}
        return _from_records(lists_of_records[0], shown)
    if len(lists) == len(document):
        return _from_lists(document, shown)
    if all(isinstance(value, dict) for value in document.values()):
        return _from_cells_by_label(document)
    return _from_records([document], shown)


def _from_records(records: list[Any], shown: str) -> NamedCells:
    """[{"y_true": 1}, {"y_true": 0}]"""
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise DataError(f"{shown}, record {number}: {quoted(record)} is not a record. {SHAPES_THAT_READ}")
    keys = dict.fromkeys(key for record in records for key in record)
    if records and len(keys) > len(records[0]) + _MOST_EXTRA_KEYS:
        raise DataError(f"{shown}: its records have {len(keys):,} different keys. Give all the same keys.")
    return [(key, [record.get(key) for record in records]) for key in keys]


def _from_names_and_rows(document: dict[str, Any], shown: str) -> NamedCells:
    """{"columns": ["y_true"], "data": [[1], [0]]}, as MLflow and pandas' orient="split" write it."""
    names, rows, index = document["columns"], document["data"], document.get("index")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise DataError(
                f"{shown}, record {number}: {quoted(row)} does not have a cell for each of the {len(names)} "
                "columns. Complete it or remove it."
            )
    columns = [(str(name), [row[at] for row in rows]) for at, name in enumerate(names)]
    if isinstance(index, list) and len(index) == len(rows):
        return [("", index), *columns]
    return columns


def _from_lists(columns: dict[str, list[Any]], shown: str) -> NamedCells:
    """{"y_true": [1, 0]}"""
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = [f"{quoted(name)} has {len(cells):,}" for name, cells in islice(columns.items(), 9)]
        raise DataError(
            f"{shown}: its columns differ in length ({', '.join(lengths)}). Give each row a value in each."
        )
    return list(columns.items())


def _from_cells_by_label(columns: dict[str, dict[str, Any]]) -> NamedCells:
    """{"y_true": {"a": 1, "b": 0}}, the default of DataFrame.to_json."""
    index = list(dict.fromkeys(label for cells in columns.values() for label in cells))
    named = [(name, [cells.get(label) for label in index]) for name, cells in columns.items()]
    return [("", index), *named]
