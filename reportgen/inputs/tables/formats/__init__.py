"""One reader for each kind of file. Each gives the names of the columns, and then only those asked for.

To add a format, subclass `Part` in a file of its own, and list it in `_FORMATS`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import NoReturn

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.sources.files import File
from reportgen.inputs.tables.formats.columnar import Feather, Parquet
from reportgen.inputs.tables.formats.delimited import Delimited
from reportgen.inputs.tables.formats.excel import Sheet
from reportgen.inputs.tables.formats.json_documents import JsonDocument
from reportgen.inputs.tables.formats.json_lines import JsonLines, has_a_record_on_each_line
from reportgen.inputs.tables.formats.numpy_arrays import Npy, Npz
from reportgen.inputs.tables.formats.one_per_line import OnePerLine
from reportgen.inputs.tables.formats.part import IsKnownName, Part
from reportgen.inputs.tables.formats.text_file import COMPRESSIONS, TextFile
from reportgen.locations import Location


@dataclass(frozen=True)
class Format:
    open: Callable[[File, Read, IsKnownName], Part]
    suffixes: tuple[str, ...]


def _open_json(file: File, read: Read, is_known_name: IsKnownName) -> Part:
    """The content decides, since Spark names its JSON Lines .json."""
    reader = JsonLines if has_a_record_on_each_line(file, read) else JsonDocument
    return reader(file, read, is_known_name)


def _open_text(file: File, read: Read, is_known_name: IsKnownName) -> Part:
    """SageMaker adds .out to the input's name, and Vertex and BigQuery may give JSON no suffix at all."""
    if read.one_per_line:
        return OnePerLine(file, read, is_known_name)
    with TextFile(file, read.encoding).open() as text:
        is_json = _JSON_START.match(text.readline(1000)) is not None
    if is_json and not read.separator and not read.skip_rows:
        return _open_json(file, read, is_known_name)
    return Delimited(file, read, is_known_name)


def _refuse_pickle(file: File, read: Read, is_known_name: IsKnownName) -> NoReturn:
    raise DataError(
        f"{file.shown}: may hold a pickle, which can run code, so it is not opened. Save it as Parquet or "
        "CSV."
    )


def _refuse(file: File, read: Read, is_known_name: IsKnownName) -> NoReturn:
    raise DataError(
        f"{file.shown}: this format is not read. Save it as CSV, Parquet, Feather, JSON, npz or xlsx."
    )


_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_NOT_READ = (".xls", ".xlsb", ".ods", ".rds", ".rdata", ".h5", ".hdf5", ".orc", ".avro", ".tar", ".tgz")
_JSON_START = re.compile(r'\[?\{\s*"[^"]*"\s*:')
_TEXT = Format(_open_text, (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ""))
_PARQUET = Format(Parquet, (".parquet", ".pq", ".parq"))
# The first to list a suffix has it.
_FORMATS = (
    _TEXT,
    _PARQUET,
    Format(Feather, (".feather", ".arrow", ".ipc", ".ftr")),
    Format(_open_json, (".json", ".jsonl", ".ndjson")),
    Format(Sheet, (".xlsx", ".xlsm")),
    Format(Npy, (".npy",)),
    Format(Npz, (".npz",)),
    Format(_refuse_pickle, _PICKLES),
    Format(_refuse, _NOT_READ),
)


def format_of(location: Location) -> Format | None:
    path = PurePath(location.name)
    if path.name.lower().endswith(".parquet.gzip"):  # as the manual of pandas names it
        return _PARQUET
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    return next((known for known in _FORMATS if path.suffix.lower() in known.suffixes), None)


def tells_its_rows(location: Location) -> bool:
    """Whether opening it reads no more than its start or its end."""
    return format_of(location) in (_TEXT, _PARQUET) or location.name.lower().endswith((".jsonl", ".ndjson"))


def open_part(file: File, read: Read, is_known_name: IsKnownName) -> Part:
    """A file with an unknown suffix is read as text."""
    file_format = format_of(file.path) or _TEXT
    return file_format.open(file, read, is_known_name)
