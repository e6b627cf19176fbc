"""JSON: records on lines or in a list, and the tables that MLflow and pandas write."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.problems import quoted
from reportgen.inputs.tables.formats.part import Chunks, EmptyError, IsKnownName, Part, ReadAs, column_of
from reportgen.inputs.tables.formats.text_file import BLOCK, TextFile

_SAMPLE = 1000  # the lines that give the names and types of the columns
_SHAPES = 'Write a list of records, one record on each line, or {"columns": [...], "data": [...]}.'


def open_json(path: Path, shown: str, read: Read, is_known_name: IsKnownName) -> Part:
    file = TextFile(path, shown, read.encoding)
    with file.text() as text:
        lines = (line for line in text if line.strip())
        first = next(lines, "")
        if not first:
            raise EmptyError.of(shown)
        if (
            first.lstrip().startswith("{")
            and first.rstrip().endswith("}")
            and next(lines, "").lstrip()[:1] == "{"
        ):
            return Lines(file)
    with file.text() as text:
        document = _parse(text.read(), shown)
    return Document(shown, _columns_in(_by_column(document, is_known_name), shown))


class Document(Part):
    def __init__(self, shown: str, columns: list[tuple[str, list[Any]]]) -> None:
        if not columns:
            raise EmptyError.of(shown)
        super().__init__(shown, [name for name, _ in columns])
        self._columns = [cells for _, cells in columns]

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        return [column_of(self._columns[at], kind) for at, kind in wanted.items()]

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"record {row + 1}" for row in rows]


class Lines(Part):
    def __init__(self, file: TextFile) -> None:
        self._file, self.shown = file, file.shown
        self._examples: dict[str, Any] = {}
        self._is_long = False
        for count, record in enumerate(islice(self._records(), _SAMPLE), 1):
            self._examples |= {key: cell for key, cell in record.items() if self._examples.get(key) is None}
            self._is_long = count == _SAMPLE
        super().__init__(file.shown, self._examples)

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        names = list(self._examples)
        kinds = {names[at]: kind for at, kind in wanted.items()}
        if self._is_long and (table := self._read_regular(kinds)) is not None:
            return [table[key].chunks for key in kinds]
        columns: dict[str, list[Any]] = {key: [] for key in kinds}
        for record in self._records():
            for key, cells in columns.items():
                cells.append(record.get(key))
        return [column_of(columns[key], kind) for key, kind in kinds.items()]

    def places(self, rows: Sequence[int]) -> list[str]:
        walked = enumerate(islice(self._lines(), max(rows) + 1))
        return [f"line {number}" for row, (number, _) in walked if row in rows]

    def _read_regular(self, kinds: Mapping[str, ReadAs]) -> pa.Table | None:
        """None when a column changes its type, or the file has a fault."""
        import pyarrow.json

        schema = pa.schema({key: _type_of(self._examples[key], kind) for key, kind in kinds.items()})
        syntax = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        try:
            table = pyarrow.json.read_json(
                self._file.for_arrow(), pyarrow.json.ReadOptions(block_size=BLOCK), syntax
            )
            table.validate(full=True)
        except (pa.ArrowException, OSError):
            return None
        return table

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._file.text() as text:
            yield from (
                (number, line) for number, line in enumerate(self._file.lines(text), 1) if line.strip()
            )

    def _records(self) -> Iterator[dict[str, Any]]:
        for number, line in self._lines():
            record = _parse(line.rstrip(), self.shown, number)
            if not isinstance(record, dict):
                raise DataError(
                    f"{self.shown}, line {number}: {quoted(line.strip())} is not a record. {_SHAPES}"
                )
            yield record


def _type_of(example: Any, kind: ReadAs) -> pa.DataType:
    if isinstance(example, list):
        return pa.list_(pa.float64())
    if isinstance(example, dict):
        if "values" not in example:
            return pa.struct(dict.fromkeys(example, pa.float64()))
        return pa.struct(
            {"size": pa.int64(), "indices": pa.list_(pa.int64()), "values": pa.list_(pa.float64())}
        )
    if isinstance(example, bool):
        return pa.bool_()
    if isinstance(example, int | float):
        return pa.int64() if isinstance(example, int) and kind != "number" else pa.float64()
    return pa.string()


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key, first in zip(keys, [*record, None], strict=False) if key != first)
        raise ValueError(f"the key {quoted(repeated)} is repeated")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


def _parse(text: str, shown: str, line: int | None = None) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line, fault = line or error.lineno, f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except RecursionError:
        fault = "it is nested too deeply"
    except ValueError as error:
        fault = str(error)
    place = f"{shown}, line {line}" if line else shown
    raise DataError(
        f"{place}: is not valid JSON ({fault}). Correct it or, if it is truncated, write it again."
    )


def _by_column(document: Any, is_known_name: IsKnownName) -> Any:
    """Turns pandas' orient="index", which has a record under each row's label, into its default."""
    if not isinstance(document, dict) or not all(isinstance(row, dict) for row in document.values()):
        return document
    keys: dict[str, Any] = next(iter(document.values()), {})
    if not any(map(is_known_name, islice(keys, _SAMPLE))) or any(
        map(is_known_name, islice(document, _SAMPLE))
    ):
        return document
    return {key: {label: row.get(key) for label, row in document.items()} for key in keys}


def _columns_in(document: Any, shown: str) -> list[tuple[str, list[Any]]]:
    if isinstance(document, list):
        stray = next((at for at, record in enumerate(document) if not isinstance(record, dict)), None)
        if stray is not None:
            raise DataError(
                f"{shown}, record {stray + 1}: {quoted(document[stray])} is not a record. {_SHAPES}"
            )
        keys = dict.fromkeys(key for record in document for key in record)
        if len(keys) > len(document[0] if document else ()) + _SAMPLE:
            raise DataError(
                f"{shown}: its records have {len(keys):,} different keys. Give all the same keys."
            )
        return [(key, [record.get(key) for record in document]) for key in keys]
    if not isinstance(document, dict):
        raise DataError(f"{shown}: holds no table. {_SHAPES}")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _split_table(document, shown)
    values = list(document.values())
    nested = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(nested) == 1:  # such as {"schema": ..., "data": [records]}
        return _columns_in(nested[0], shown)
    if all(isinstance(value, list) for value in values):
        if len({len(value) for value in values}) > 1:
            lengths = ", ".join(
                f"{quoted(key)} has {len(value):,}" for key, value in islice(document.items(), 9)
            )
            raise DataError(
                f"{shown}: its columns differ in length ({lengths}). Give each row a value in each."
            )
        return list(document.items())
    if all(isinstance(value, dict) for value in values):  # the default of DataFrame.to_json
        index = list(dict.fromkeys(label for value in values for label in value))
        return [
            ("", index),
            *((key, [value.get(label) for label in index]) for key, value in document.items()),
        ]
    return _columns_in([document], shown)


def _split_table(document: dict[str, Any], shown: str) -> list[tuple[str, list[Any]]]:
    names, rows, index = document["columns"], document["data"], document.get("index")
    for at, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise DataError(
                f"{shown}, record {at + 1}: {quoted(row)} does not have a cell for each of the {len(names)} "
                "columns. Complete it or remove it."
            )
    columns = [(str(name), [row[at] for row in rows]) for at, name in enumerate(names)]
    return [("", index), *columns] if isinstance(index, list) and len(index) == len(rows) else columns
