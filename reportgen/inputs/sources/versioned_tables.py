"""Delta, Iceberg and Hudi tables, whose folders keep the parts that were overwritten or deleted."""

import re
from collections.abc import Iterable
from contextlib import suppress

from reportgen.errors import DataError
from reportgen.inputs.sources import delta
from reportgen.locations import Location, is_folder

_ICEBERG_METADATA = re.compile(r"v?\d+(-.+)?(\.gz)?\.metadata\.json(\.gz)?")


def is_delta_table(folder: Location) -> bool:
    return is_folder(folder) and is_folder(folder / delta.LOG)


def refuse_versioned_tables(given: str, real_paths: Iterable[Location]) -> None:
    """Only a table's log says which of its parts are current, and it may be in any folder above them."""
    folders: set[Location] = {path.parent for path in real_paths}
    folders.update([above for folder in folders for above in folder.parents])
    for folder in sorted(folders, key=str):
        if is_folder(folder / delta.LOG):
            kind, fix = "a Delta", "Give the table's own folder, and pick its rows with `where`."
        else:
            kind, fix = _other_kind_of_table(folder), "Export the table as Parquet."
        if kind:
            raise DataError(
                f"{given}: holds parts of {kind} table ({folder}), whose folder also holds old rows. {fix}"
            )


def _other_kind_of_table(folder: Location) -> str:
    if is_folder(folder / ".hoodie"):
        return "a Hudi"
    with suppress(OSError):
        metadata = (folder / "metadata").iterdir() if is_folder(folder / "metadata") else ()
        if any(_ICEBERG_METADATA.fullmatch(path.name) for path in metadata):
            return "an Iceberg"
    return ""
