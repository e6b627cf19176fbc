"""Parquet and Feather, whose columns have types of their own."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.inputs.tables.arrow import from_numpy
from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs, refusing

_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, TypeError)  # the last two: in pandas' metadata
_NESTED_BATCH = 2048  # decoding a whole column of lists at once takes several times its size


class _Typed(Part):
    def __init__(self, path: Path, shown: str, schema: pa.Schema) -> None:
        super().__init__(shown, schema.names)
        self._path, self._schema = path, schema
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        if len(index) == 1 and index[0] in self.names:
            self._index = index[0]
        # pandas stores evenly spaced ids in the metadata alone, as a range.
        self._range = range(0)
        if len(index) == 1 and isinstance(stored := index[0], dict) and stored.get("kind") == "range":
            name = "" if stored["name"] is None else str(stored["name"])
            if name not in self.names and (name or (stored["start"], stored["step"]) != (0, 1)):
                self._range = range(stored["start"], stored["stop"], stored["step"])
                self._index = name
        # A tool that filters the rows may keep the metadata, which then describes other rows.
        if self._range and len(self._range) == self._count_rows():
            self.names.append(self._index or "")
        elif self._index not in self.names:
            self._index = None

    def read(self, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        stored = [at for at in wanted if at < len(self._schema)]
        columns = dict(zip(stored, self._read_stored(stored), strict=True)) if stored else {}
        if len(stored) < len(wanted):
            ids = np.arange(self._range.start, self._range.stop, self._range.step, dtype=np.int64)
            columns[len(self._schema)] = [from_numpy(ids)]
        return [columns[at] for at in wanted]

    @abstractmethod
    def _read_stored(self, wanted: list[int]) -> list[Chunks]: ...

    @abstractmethod
    def _count_rows(self) -> int: ...


class Parquet(_Typed):
    def __init__(self, path: Path, shown: str) -> None:
        with refusing(shown, "Parquet", *_DAMAGE), self._open(path) as file:
            super().__init__(path, shown, file.schema_arrow)

    def _count_rows(self) -> int:
        with self._open(self._path) as file:
            return int(file.metadata.num_rows)

    def _read_stored(self, wanted: list[int]) -> list[Chunks]:
        fields = [self._schema.field(at) for at in wanted]
        with refusing(self.shown, "Parquet", *_DAMAGE), self._open(self._path) as file:
            flat = file.read([field.name for field in fields if not pa.types.is_nested(field.type)])
            flat.validate(full=True)  # Arrow does not check that text is UTF-8 as it reads
            return [
                [batch[field.name] for batch in file.iter_batches(_NESTED_BATCH, columns=[field.name])]
                if pa.types.is_nested(field.type)
                else flat[field.name].chunks
                for field in fields
            ]

    @staticmethod
    def _open(path: Path) -> "pa.parquet.ParquetFile":
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16)


class Feather(_Typed):
    def __init__(self, path: Path, shown: str) -> None:
        with refusing(shown, "Feather", *_DAMAGE), pa.OSFile(str(path)) as file:
            super().__init__(path, shown, pa.ipc.open_file(file).schema)

    def _count_rows(self) -> int:
        return sum(map(len, self._read_stored([0])[0]))

    def _read_stored(self, wanted: list[int]) -> list[Chunks]:
        positions = sorted(wanted)
        with refusing(self.shown, "Feather", *_DAMAGE), pa.OSFile(str(self._path)) as file:
            table = pa.ipc.open_file(
                file, options=pa.ipc.IpcReadOptions(included_fields=positions)
            ).read_all()
            table.validate(full=True)  # Arrow trusts the offsets in a Feather file
        columns = dict(zip(positions, table.columns, strict=True))
        return [columns[at].chunks for at in wanted]
