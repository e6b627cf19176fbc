"""One reader for each kind of file. Each gives the names of the columns, and then only those asked for."""

from pathlib import Path

from reportgen.config.settings import Read
from reportgen.errors import DataError
from reportgen.inputs.tables.formats.columnar import Feather, Parquet
from reportgen.inputs.tables.formats.delimited import Delimited
from reportgen.inputs.tables.formats.part import IsKnownName, Part
from reportgen.inputs.tables.formats.records import open_json
from reportgen.inputs.tables.formats.sheets import Sheet
from reportgen.inputs.tables.formats.text_file import COMPRESSIONS

_FORMATS = {
    "text": (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ""),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "Parquet": (".parquet", ".pq", ".parq"),
    "Feather": (".feather", ".arrow", ".ipc", ".ftr"),
    "Excel": (".xlsx", ".xlsm"),
    "pickle": (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".npy", ".npz"),
    "other": (".xls", ".xlsb", ".ods", ".rds", ".rdata", ".h5", ".hdf5", ".orc", ".avro", ".tar", ".tgz"),
}


def format_of(path: Path) -> str | None:
    if path.name.lower().endswith(".parquet.gzip"):  # as the manual of pandas names it
        return "Parquet"
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    return next((name for name, suffixes in _FORMATS.items() if path.suffix.lower() in suffixes), None)


def open_part(path: Path, shown: str, read: Read, is_known_name: IsKnownName) -> Part:
    match format_of(path):
        case "JSON":
            return open_json(path, shown, read, is_known_name)
        case "Parquet":
            return Parquet(path, shown)
        case "Feather":
            return Feather(path, shown)
        case "Excel":
            return Sheet(path, shown, read, is_known_name)
        case "pickle":
            raise DataError(
                f"{shown}: may hold a pickle, which can run code, so it is not opened. Save it as Parquet or "
                "CSV."
            )
        case "other":
            raise DataError(
                f"{shown}: this format is not read. Save it as CSV, Parquet, Feather, JSON or xlsx."
            )
    return Delimited(path, shown, read, is_known_name)
