"""The files behind a path in the config, and their fingerprints."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import DataError
from reportgen.inputs.limits import MOST_PARTS
from reportgen.results import Source

_CHECKSUMS = {".crc", ".md5", ".sha1", ".sha256", ".sha512"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    path: Path
    shown: str
    partition: dict[str, str] = field(default_factory=dict)  # from folders named column=value


def describe(path: Path, shown_as: str, role: str) -> Source:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return Source(path=shown_as, sha256=digest, bytes=file.tell(), role=role)
    except OSError as error:
        raise unreadable(shown_as, error) from None


def unreadable(shown_as: str, error: OSError) -> DataError:
    return DataError(
        f"{shown_as}: cannot be read ({error.strerror or error}). Check the path and its permissions."
    )


def find_files(folder: Path, spelt: str) -> list[File]:
    """The one file, or the parts in a folder or under a glob, in their natural order."""
    try:
        path = folder / Path(spelt).expanduser()
        if path.is_file():
            return [File(path, spelt)]
        if path.is_dir():
            found = _parts_in(path, spelt)
        elif path.exists():
            raise DataError(f"{spelt}: is a pipe or a device. Save its content to a file first.")
        elif re.search(r"[*?\[]", spelt):
            found = _matches(folder, spelt)
        else:
            raise DataError(f"{spelt}: there is no such file (looked for {path.absolute()}). Check the path.")
        files = list(islice(found, MOST_PARTS + 1))
    except OSError as error:
        raise unreadable(spelt, error) from None
    except (ValueError, RuntimeError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(f"{spelt!r} is not a usable path ({error}). Correct it.") from None
    if not files:
        raise DataError(f"{spelt}: no data file is there (looked for {path.absolute()}). Check the path.")
    if len(files) > MOST_PARTS:
        raise DataError(f"{spelt}: has more than {MOST_PARTS:,} parts, which is the limit. Merge them.")
    return sorted(files, key=lambda file: (_natural(file.shown), file.shown))


def _matches(folder: Path, pattern: str) -> Iterator[File]:
    expanded = str(Path(pattern).expanduser())
    spelt_out = Path(expanded).parts
    # A wildcard must not lead into a folder such as Spark's _temporary.
    fixed = next((at for at, step in enumerate(spelt_out) if re.search(r"[*?\[]", step)), 0)
    for match in glob.iglob(expanded, root_dir=folder, recursive=True):  # noqa: PTH207 (may be absolute)
        path = folder / match
        folders = [step for step in Path(match).parts[fixed:-1] if step not in spelt_out]
        if any(map(_is_marker, [*folders, path.name])):
            continue
        if path.is_file():
            yield File(path, Path(match).as_posix(), _partition(Path(match)))
        elif path.is_dir() and "**" not in pattern:
            yield from _parts_in(path, Path(match).as_posix())


def _parts_in(folder: Path, spelt: str) -> Iterator[File]:
    if (folder / "_delta_log").is_dir():
        raise DataError(f"{spelt}: is a Delta table, whose folder also holds old rows. Export it as Parquet.")
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not _is_marker(name)]
        for name in names:
            path = Path(parent, name)
            if not _is_marker(name):
                inner = path.relative_to(folder)
                if not path.is_file():
                    raise DataError(f"{spelt}: its part {inner} is a broken link or not a file. Remove it.")
                yield File(path, f"{spelt.rstrip('/')}/{inner.as_posix()}", _partition(inner))


def _raise(error: OSError) -> None:
    raise error


def _is_marker(name: str) -> bool:
    return name.startswith(("_", ".", "~$")) or Path(name).suffix.lower() in _CHECKSUMS


def _partition(path: Path) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder)
    return {unquote(column): "" if value == _HIVE_NULL else unquote(value) for column, value in pairs}


def _natural(name: str) -> list[str | int]:
    """So that part-2 comes before part-10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", name))]
