"""The files behind a path in the config."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from reportgen.config.patterns import WILDCARD
from reportgen.errors import DataError
from reportgen.inputs.limits import MOST_PARTS
from reportgen.inputs.sources.files import File, unreadable
from reportgen.inputs.sources.versioned_tables import refuse_versioned_tables

_CHECKSUMS = {".crc", ".md5", ".sha1", ".sha256", ".sha512"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def find_files(folder: Path, given: str) -> list[File]:
    """The one file, or the parts in a folder or under a glob, in their natural order."""
    try:
        path = folder / Path(given).expanduser()
        if path.is_file():
            return [File.at(path, given)]
        if path.is_dir():
            found = _parts_in(path, given, {})
        elif path.exists():
            raise DataError(f"{given}: is a pipe or a device. Save its content to a file first.")
        elif WILDCARD.search(given):
            found = _matches(folder, given)
        else:
            raise DataError(f"{given}: there is no such file (looked for {path.absolute()}). Check the path.")
        files = list(islice(found, MOST_PARTS + 1))
    except OSError as error:
        raise unreadable(given, error) from None
    except DataError:
        raise
    except (ValueError, RuntimeError) as error:  # a zero byte, or the home folder of an unknown user
        raise DataError(f"{given!r} is not a usable path ({error}). Correct it.") from None
    if not files:
        raise DataError(f"{given}: no data file is there (looked for {path.absolute()}). Check the path.")
    if len(files) > MOST_PARTS:
        raise DataError(f"{given}: has more than {MOST_PARTS:,} parts, which is the limit. Merge them.")
    files.sort(key=lambda file: natural_order(file.shown))
    real_paths = [file.path.resolve() for file in files]
    refuse_versioned_tables(given, real_paths)
    return _each_once(files, real_paths)


def _each_once(files: Sequence[File], real_paths: Sequence[Path]) -> list[File]:
    """A link such as `latest` leads to a part again. The name that tells more of its partition is kept."""
    kept: dict[Path, File] = {}
    for file, real_path in zip(files, real_paths, strict=True):
        first = kept.setdefault(real_path, file)
        if file.partition.items() > first.partition.items():
            kept[real_path] = file
        elif not file.partition.items() <= first.partition.items():
            raise DataError(
                f"{file.shown}: is the same file as {first.shown}, through a link, so its rows would count "
                "in two partitions. Remove the link, or pick the parts with a glob."
            )
    return [file for file, real_path in zip(files, real_paths, strict=True) if kept[real_path] is file]


def matching_paths(folder: Path, given: str) -> list[Path]:
    """The path itself if it is there, or else the files and folders that it matches as a glob."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (Path's raises on an unknown ~name)
    if (folder / path).exists():
        return [path]
    return list(_visible_matches(folder, path.parts)) if WILDCARD.search(given) else []


def _visible_matches(folder: Path, steps: Sequence[str]) -> Iterator[Path]:
    first_wildcard = next((at for at, step in enumerate(steps) if WILDCARD.search(step)), 0)
    for match in _glob(folder, steps):
        # Only its own name, and no wildcard, may lead into a folder such as Spark's _temporary.
        matched_folders = [step for step in match.parts[first_wildcard:-1] if step not in steps]
        if not any(map(_is_skipped, [*matched_folders, match.name])):
            yield match


def _matches(folder: Path, pattern: str) -> Iterator[File]:
    for match in _visible_matches(folder, Path(pattern).expanduser().parts):
        path = folder / match
        if path.is_file():
            yield File.at(path, match.as_posix(), _partition(match.parent))
        elif not path.exists():
            raise DataError(f"{pattern}: its part {match} is a broken link. Mend or remove it.")
        elif path.is_dir() and "**" not in pattern:
            yield from _parts_in(path, match.as_posix(), _partition(match))


def _glob(folder: Path, steps: Sequence[str]) -> Iterator[Path]:
    """Python's own `**` goes round and round a link that leads back."""
    if "**" not in steps:
        yield from map(Path, glob.iglob(str(Path(*steps)), root_dir=folder))  # noqa: PTH207 (may be absolute)
        return
    at = steps.index("**")
    before, after = steps[:at], steps[at + 1 :] or ["*"]
    for top in _glob(folder, before) if before else [Path()]:
        if (folder / top).is_dir():
            for inner in _folders_in(folder / top):
                start = top / inner.relative_to(folder / top)
                yield from (start / match for match in _glob(inner, after))


def _parts_in(folder: Path, given: str, partition: dict[str, str]) -> Iterator[File]:
    for parent in _folders_in(folder):
        for path in parent.iterdir():
            if _is_skipped(path.name) or path.is_dir():
                continue
            inner = path.relative_to(folder)
            if not path.is_file():
                raise DataError(f"{given}: its part {inner} is a broken link or not a file. Remove it.")
            yield File.at(
                path, f"{given.rstrip('/')}/{inner.as_posix()}", partition | _partition(inner.parent)
            )


def _folders_in(folder: Path, way_here: Sequence[Path] = ()) -> Iterator[Path]:
    """The folder and all beneath it, linked ones too, but for a link back to where the walk came from."""
    real_folder = folder.resolve()
    if any(earlier.is_relative_to(real_folder) for earlier in way_here):
        return
    yield folder
    for path in folder.iterdir():
        if not _is_skipped(path.name) and path.is_dir():
            yield from _folders_in(path, [*way_here, real_folder])


def _is_skipped(name: str) -> bool:
    """What tools leave beside their data: _SUCCESS, hidden files, Excel's lock files and checksums."""
    return name.startswith(("_", ".", "~$")) or Path(name).suffix.lower() in _CHECKSUMS


def _partition(folder: Path) -> dict[str, str]:
    pairs = (name.split("=", 1) for name in folder.parts if "=" in name)
    return {unquote(column): "" if value == _HIVE_NULL else unquote(value) for column, value in pairs}


def natural_order(name: str) -> tuple[list[str | int], str]:
    """So that part-2 comes before part-10."""
    pieces = re.split(r"([0-9]+)", name)  # text and digits take turns
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name
