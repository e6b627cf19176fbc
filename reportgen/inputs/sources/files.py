"""The files behind a path in the config, and their fingerprints."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import DataError
from reportgen.inputs.limits import MOST_PARTS
from reportgen.results import Source

_CHECKSUMS = {".crc", ".md5", ".sha1", ".sha256", ".sha512"}
_WILDCARD = re.compile(r"[*?\[]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """Readers get a file's bytes from these two methods alone, and so need not know where it is kept."""

    path: Path
    shown: str  # what messages and the report call it
    partition: dict[str, str] = field(default_factory=dict)  # from folders named column=value

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    def open_for_arrow(self) -> pa.NativeFile:
        """Arrow's threads read this without calling back into Python."""
        return pa.OSFile(str(self.path))


def describe(path: Path, shown_as: str, role: str) -> Source:
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return Source(path=shown_as, sha256=digest, bytes=file.tell(), role=role)
    except OSError as error:
        raise _unreadable(shown_as, error) from None


def _unreadable(shown_as: str, error: OSError) -> DataError:
    return DataError(
        f"{shown_as}: cannot be read ({error.strerror or error}). Check the path and its permissions."
    )


def find_files(folder: Path, given: str) -> list[File]:
    """The one file, or the parts in a folder or under a glob, in their natural order."""
    try:
        path = folder / Path(given).expanduser()
        if path.is_file():
            return [File(path, given)]
        if path.is_dir():
            found = _parts_in(path, given)
        elif path.exists():
            raise DataError(f"{given}: is a pipe or a device. Save its content to a file first.")
        elif _WILDCARD.search(given):
            found = _matches(folder, given)
        else:
            raise DataError(f"{given}: there is no such file (looked for {path.absolute()}). Check the path.")
        files = list(islice(found, MOST_PARTS + 1))
    except OSError as error:
        raise _unreadable(given, error) from None
    except DataError:
        raise
    except (ValueError, RuntimeError) as error:  # a zero byte, or the home folder of an unknown user
        raise DataError(f"{given!r} is not a usable path ({error}). Correct it.") from None
    if not files:
        raise DataError(f"{given}: no data file is there (looked for {path.absolute()}). Check the path.")
    if len(files) > MOST_PARTS:
        raise DataError(f"{given}: has more than {MOST_PARTS:,} parts, which is the limit. Merge them.")
    return sorted(files, key=lambda file: (_natural_order(file.shown), file.shown))


def _matches(folder: Path, pattern: str) -> Iterator[File]:
    expanded = str(Path(pattern).expanduser())
    steps = Path(expanded).parts
    first_wildcard = next((at for at, step in enumerate(steps) if _WILDCARD.search(step)), 0)
    for match in glob.iglob(expanded, root_dir=folder, recursive=True):  # noqa: PTH207 (may be absolute)
        path = folder / match
        # Only its own name, and no wildcard, may lead into a folder such as Spark's _temporary.
        matched_folders = [step for step in Path(match).parts[first_wildcard:-1] if step not in steps]
        if any(map(_is_skipped, [*matched_folders, path.name])):
            continue
        if path.is_file():
            yield File(path, Path(match).as_posix(), _partition(Path(match)))
        elif path.is_dir() and "**" not in pattern:
            yield from _parts_in(path, Path(match).as_posix())


def _parts_in(folder: Path, given: str) -> Iterator[File]:
    if (folder / "_delta_log").is_dir():
        raise DataError(f"{given}: is a Delta table, whose folder also holds old rows. Export it as Parquet.")
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not _is_skipped(name)]
        for name in names:
            path = Path(parent, name)
            if not _is_skipped(name):
                inner = path.relative_to(folder)
                if not path.is_file():
                    raise DataError(f"{given}: its part {inner} is a broken link or not a file. Remove it.")
                yield File(path, f"{given.rstrip('/')}/{inner.as_posix()}", _partition(inner))


def _raise(error: OSError) -> None:
    raise error


def _is_skipped(name: str) -> bool:
    """What tools leave beside their data: _SUCCESS, hidden files, Excel's lock files and checksums."""
    return name.startswith(("_", ".", "~$")) or Path(name).suffix.lower() in _CHECKSUMS


def _partition(path: Path) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder)
    return {unquote(column): "" if value == _HIVE_NULL else unquote(value) for column, value in pairs}


def _natural_order(name: str) -> list[str | int]:
    """So that part-2 comes before part-10."""
    pieces = re.split(r"([0-9]+)", name)  # text and digits take turns
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
