"""Delta, Iceberg and Hudi tables, whose folders keep the parts that were overwritten or deleted."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from reportgen.errors import DataError

_ICEBERG_METADATA = re.compile(r"v?\d+(-.+)?(\.gz)?\.metadata\.json(\.gz)?")


def refuse_versioned_tables(given: str, real_paths: Iterable[Path]) -> None:
    """Only a table's log says which of its parts are current, and it may be in any folder above them."""
    folders = {path.parent for path in real_paths}
    for folder in sorted(folders.union(*(folder.parents for folder in folders))):
        if kind := _kind_of_table(folder):
            raise DataError(
                f"{given}: holds parts of {kind} table ({folder}), whose folder also holds old rows. Export "
                "the table as Parquet."
            )


def _kind_of_table(folder: Path) -> str | None:
    if os.path.isdir(folder / "_delta_log"):  # noqa: PTH112 (Path's raises without permission)
        return "a Delta"
    if os.path.isdir(folder / ".hoodie"):  # noqa: PTH112
        return "a Hudi"
    names = glob.iglob("*.metadata.json*", root_dir=folder / "metadata")  # noqa: PTH207
    if any(map(_ICEBERG_METADATA.fullmatch, names)):
        return "an Iceberg"
    return None
