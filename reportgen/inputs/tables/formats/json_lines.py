"""JSON with a record on each line. Arrow reads a long file, unless a column changes its type."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.problems import quoted
from reportgen.inputs.sources.files import File
from reportgen.inputs.tables.formats.json_text import SHAPES_THAT_READ, as_record, parse_json
from reportgen.inputs.tables.formats.nested_fields import (
    SAMPLE_RECORDS,
    FieldPath,
    field_of_cell,
    field_of_chunk,
    fields_in_cell,
)
from reportgen.inputs.tables.formats.part import Chunks, IsKnownName, Part, ReadAs
from reportgen.inputs.tables.formats.python_values import to_chunks
from reportgen.inputs.tables.formats.text_file import BLOCK_SIZE, TextFile

_HEAD_CELLS = 100_000
_NUMBERS = pa.list_(pa.float64())
_SPARK_VECTOR = pa.struct({"size": pa.int64(), "indices": pa.list_(pa.int64()), "values": _NUMBERS})


def has_a_record_on_each_line(file: File, read: Read) -> bool:
    """As far as the first two lines show."""
    with TextFile(file, read.encoding).open() as text:
        lines = (line.strip() for line in text if line.strip())
        first = next(lines, "")
        if first.startswith("[{") and first.endswith("}]"):
            return next(lines, "").startswith("[")
        return first.startswith("{") and first.endswith("}") and next(lines, "").startswith("{")


class JsonLines(Part):
    def __init__(self, file: File, read: Read, is_known_name: IsKnownName) -> None:
        self._file = TextFile(file, read.encoding)
        self._examples: dict[str, Any] = {}  # each key's first value that is not null
        sampled = 0
        for record in islice(self._records(), SAMPLE_RECORDS):
            sampled += 1
            for key, cell in record.items():
                if self._examples.get(key) is None:
                    self._examples[key] = cell
        self._is_long = sampled == SAMPLE_RECORDS
        super().__init__(file.shown, self._examples)

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        keys = list(self._examples)
        return self.read_fields({(keys[at],): read_as for at, read_as in wanted.items()})

    def read_fields(self, wanted: Mapping[FieldPath, ReadAs]) -> list[Chunks]:
        if self._is_long and (table := self._read_if_regular(wanted)) is not None:
            return [[field_of_chunk(chunk, keys) for chunk in table[name].chunks] for name, *keys in wanted]
        columns: dict[FieldPath, list[Any]] = {path: [] for path in wanted}
        for record in self._records():
            for path, cells in columns.items():
                cells.append(field_of_cell(record, path))
        return [to_chunks(columns[path], read_as) for path, read_as in wanted.items()]

    def _field_paths(self) -> Iterable[FieldPath]:
        return self._field_examples

    @cached_property
    def _field_examples(self) -> dict[FieldPath, Any]:
        examples: dict[FieldPath, Any] = {}
        for record in islice(self._records(), SAMPLE_RECORDS):
            for path, value in fields_in_cell((), record):
                if len(path) > 1 and examples.get(path) is None:
                    examples[path] = value
        return examples

    def _example(self, path: FieldPath) -> Any:
        return self._examples[path[0]] if len(path) == 1 else self._field_examples[path]

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        keys = list(self._examples)
        columns: dict[str, list[Any]] = {keys[at]: [] for at in positions}
        for record in islice(self._records(), min(rows, _HEAD_CELLS // len(keys))):
            for key, cells in columns.items():
                cells.append(record.get(key))
        return [to_chunks(cells, "text") for cells in columns.values()]

    def pieces(self, positions: Collection[int]) -> Iterator[Part]:
        examples = self._field_examples  # of the file's first records, and not of each piece's
        for stretch in self._file.stretches(0, has_quoted_cells=False):
            piece = copy(self)
            piece._file, piece._field_examples = stretch, examples
            yield piece

    def likely_rows(self) -> float:
        return self._file.likely_rows(has_quoted_cells=False)

    def places(self, rows: Sequence[int]) -> list[str]:
        up_to_last = islice(self._numbered_lines(), max(rows) + 1)
        return [f"line {number}" for row, (number, _) in enumerate(up_to_last) if row in rows]

    def _read_if_regular(self, wanted: Mapping[FieldPath, ReadAs]) -> pa.Table | None:
        """None when a column changes its type, or the file has a fault."""
        import pyarrow.json

        one_holds_another = any(path[:end] in wanted for path in wanted for end in range(1, len(path)))
        if one_holds_another or any(_has_classes_for_keys(self._example(path)) for path in wanted):
            return None
        # Left to infer the types, Arrow would round long ids to floats.
        types = {path: _type_of(self._example(path), read_as) for path, read_as in wanted.items()}
        schema = pa.schema(_struct_of(types))
        layout = pyarrow.json.ReadOptions(block_size=BLOCK_SIZE)
        syntax = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        try:
            table = pyarrow.json.read_json(self._file.for_arrow(), layout, syntax)
            table.validate(full=True)
        except (pa.ArrowException, OSError):
            return None
        return table

    def _numbered_lines(self) -> Iterator[tuple[int, str]]:
        lines = enumerate(self._file.lines(), self._file.lines_before + 1)
        return ((number, line) for number, line in lines if line.strip())

    def _records(self) -> Iterator[dict[str, Any]]:
        shown = self._file.shown
        for number, line in self._numbered_lines():
            record = as_record(parse_json(line.rstrip(), shown, number))
            if not isinstance(record, dict):
                raise DataError(
                    f"{shown}, line {number}: {quoted(line.strip())} is not a record. {SHAPES_THAT_READ}"
                )
            yield record


def _struct_of(types: Mapping[FieldPath, pa.DataType]) -> pa.StructType:
    """With each type at its path. No path may lead on from another."""
    fields = {}
    for key in dict.fromkeys(path[0] for path in types):
        inner = {path[1:]: data_type for path, data_type in types.items() if path[0] == key}
        fields[key] = inner[()] if () in inner else _struct_of(inner)
    return pa.struct(fields)


def _has_classes_for_keys(example: Any) -> bool:
    """Such as {"cat": 0.9}. Arrow would pass over the keys that only other rows have."""
    return isinstance(example, dict) and all(
        isinstance(value, int | float | None) for value in example.values()
    )


def _type_of(example: Any, read_as: ReadAs) -> pa.DataType:
    match example:
        case [str() | dict() as first, *_]:
            return pa.list_(_type_of(first, read_as))
        case list():
            return _NUMBERS
        case {"values": _}:
            return _SPARK_VECTOR
        case dict():
            return pa.struct({key: _type_of(value, "number") for key, value in example.items()})
        case bool():
            return pa.bool_()
        case int() if read_as != "number":
            return pa.int64()
        case int() | float():
            return pa.float64()
    return pa.string()
