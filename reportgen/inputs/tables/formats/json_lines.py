"""JSON with a record on each line. Arrow reads a long file, unless a column changes its type."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.problems import quoted
from reportgen.inputs.sources.files import File
from reportgen.inputs.tables.formats.json_text import SHAPES_THAT_READ, parse_json
from reportgen.inputs.tables.formats.part import Chunks, IsKnownName, Part, ReadAs
from reportgen.inputs.tables.formats.python_values import to_chunks
from reportgen.inputs.tables.formats.text_file import BLOCK_SIZE, TextFile

_SAMPLE_RECORDS = 1000  # they give the names and types of the columns
_HEAD_CELLS = 100_000
_NUMBERS = pa.list_(pa.float64())
_SPARK_VECTOR = pa.struct({"size": pa.int64(), "indices": pa.list_(pa.int64()), "values": _NUMBERS})


def has_a_record_on_each_line(file: File, read: Read) -> bool:
    """As far as the first two lines show."""
    with TextFile(file, read.encoding).open() as text:
        lines = (line.strip() for line in text if line.strip())
        first = next(lines, "")
        return first.startswith("{") and first.endswith("}") and next(lines, "").startswith("{")


class JsonLines(Part):
    def __init__(self, file: File, read: Read, is_known_name: IsKnownName) -> None:
        self._file = TextFile(file, read.encoding)
        self._examples: dict[str, Any] = {}  # each key's first value that is not null
        sampled = 0
        for record in islice(self._records(), _SAMPLE_RECORDS):
            sampled += 1
            for key, cell in record.items():
                if self._examples.get(key) is None:
                    self._examples[key] = cell
        self._is_long = sampled == _SAMPLE_RECORDS
        super().__init__(file.shown, self._examples)

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        keys = list(self._examples)
        by_key = {keys[at]: read_as for at, read_as in wanted.items()}
        if self._is_long and (table := self._read_if_regular(by_key)) is not None:
            return [table[key].chunks for key in by_key]
        columns: dict[str, list[Any]] = {key: [] for key in by_key}
        for record in self._records():
            for key, cells in columns.items():
                cells.append(record.get(key))
        return [to_chunks(columns[key], read_as) for key, read_as in by_key.items()]

    def head(self, positions: Collection[int], rows: int) -> list[Chunks]:
        keys = list(self._examples)
        columns: dict[str, list[Any]] = {keys[at]: [] for at in positions}
        for record in islice(self._records(), min(rows, _HEAD_CELLS // len(keys))):
            for key, cells in columns.items():
                cells.append(record.get(key))
        return [to_chunks(cells, "text") for cells in columns.values()]

    def places(self, rows: Sequence[int]) -> list[str]:
        up_to_last = islice(self._numbered_lines(), max(rows) + 1)
        return [f"line {number}" for row, (number, _) in enumerate(up_to_last) if row in rows]

    def _read_if_regular(self, wanted: Mapping[str, ReadAs]) -> pa.Table | None:
        """None when a column changes its type, or the file has a fault."""
        import pyarrow.json

        # Left to infer the types, Arrow would round long ids to floats.
        schema = pa.schema({key: _type_of(self._examples[key], read_as) for key, read_as in wanted.items()})
        layout = pyarrow.json.ReadOptions(block_size=BLOCK_SIZE)
        syntax = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        try:
            table = pyarrow.json.read_json(self._file.for_arrow(), layout, syntax)
            table.validate(full=True)
        except (pa.ArrowException, OSError):
            return None
        return table

    def _numbered_lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in enumerate(self._file.lines(), 1) if line.strip())

    def _records(self) -> Iterator[dict[str, Any]]:
        shown = self._file.shown
        for number, line in self._numbered_lines():
            record = parse_json(line.rstrip(), shown, number)
            if not isinstance(record, dict):
                raise DataError(
                    f"{shown}, line {number}: {quoted(line.strip())} is not a record. {SHAPES_THAT_READ}"
                )
            yield record


def _type_of(example: Any, read_as: ReadAs) -> pa.DataType:
    match example:
        case list():
            return _NUMBERS
        case {"values": _}:
            return _SPARK_VECTOR
        case dict():
            return pa.struct(dict.fromkeys(example, pa.float64()))
        case bool():
            return pa.bool_()
        case int() if read_as != "number":
            return pa.int64()
        case int() | float():
            return pa.float64()
    return pa.string()
