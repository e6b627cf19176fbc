"""One version of one file: its bytes, and their fingerprint."""

import hashlib
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

import pyarrow as pa

from reportgen.errors import DataError
from reportgen.results import Source


@dataclass(frozen=True)
class File:
    """Readers get a file's bytes from the two `open` methods alone, and so need not know where it is kept.

    It is opened several times, so call `check_unchanged` once all reading and hashing are done.
    """

    path: Path
    shown: str  # what messages and the report call it
    version: tuple[int, ...]
    partition: dict[str, str] = field(default_factory=dict)  # from folders named column=value

    @classmethod
    def at(cls, path: Path, shown: str, partition: dict[str, str] | None = None) -> "File":
        """The file as it is now."""
        return cls(path, shown, _version(path, shown), partition or {})

    def open(self) -> BufferedReader:
        self.check_unchanged()
        return self.path.open("rb")

    def open_for_arrow(self) -> pa.NativeFile:
        """Arrow's threads read this without calling back into Python."""
        self.check_unchanged()
        return pa.OSFile(str(self.path))

    def check_unchanged(self) -> None:
        if _version(self.path, self.shown) != self.version:
            raise DataError(
                f"{self.shown}: changed while it was being read. Build again once the job that writes it has "
                "finished."
            )

    def describe(self, role: str) -> Source:
        try:
            with self.open() as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
                return Source(path=self.shown, sha256=digest, bytes=stream.tell(), role=role)
        except OSError as error:
            raise unreadable(self.shown, error) from None


def unreadable(shown: str, error: OSError) -> DataError:
    return DataError(
        f"{shown}: cannot be read ({error.strerror or error}). Check the path and its permissions."
    )


def _version(path: Path, shown: str) -> tuple[int, ...]:
    """A copy may keep the size and the time of modification, but no tool can set the time of change."""
    try:
        status = path.stat()
    except OSError as error:
        raise unreadable(shown, error) from None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
