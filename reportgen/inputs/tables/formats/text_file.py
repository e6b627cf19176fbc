"""A text file's content, whatever it was compressed with."""

import codecs
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

import pyarrow as pa

from reportgen.errors import DataError
from reportgen.inputs.limits import LONGEST_LINE
from reportgen.inputs.tables.formats.part import refusing

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
COMPRESSIONS = {*_ARROW_CODECS, ".xz", ".zip"}
BLOCK = 2**20
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, NotImplementedError)


class TextFile:
    def __init__(self, path: Path, shown: str, encoding: str) -> None:
        self.path, self.shown, self.encoding = path, shown, encoding
        self._suffix = path.suffix.lower()
        self._is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self._is_utf8 else self.encoding
        with refusing(self.shown, "text", *_DAMAGE), self._bytes() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding, newline="")
            except UnicodeError as error:
                raise DataError(
                    f"{self.shown}: is not {self.encoding} text ({_fault_in(error)}). Save it as UTF-8, or "
                    "name its encoding in read.encoding, such as cp1252, gbk or utf-16."
                ) from None

    def blocks(self) -> Iterator[str]:
        with self.text() as text:
            yield from iter(lambda: text.read(BLOCK), "")

    def lines(self, text: TextIO) -> Iterator[str]:
        while line := text.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE:
                raise DataError(
                    f"{self.shown}: has a line of {LONGEST_LINE:,} characters or more, which is the limit. "
                    "Write one row on each line."
                )
            yield line

    def for_arrow(self) -> pa.NativeFile:
        """As UTF-8, in a stream that Arrow's threads can read without calling back into Python."""
        if self._is_utf8 and self._suffix not in (".xz", ".zip"):
            return self._native()
        sink = pa.BufferOutputStream()
        for block in self.blocks():
            sink.write(block.encode(errors="replace"))
        return pa.BufferReader(sink.getvalue())

    def _native(self) -> pa.NativeFile:
        return pa.input_stream(self.path, compression=_ARROW_CODECS.get(self._suffix))

    def _bytes(self) -> IO[bytes]:
        if self._suffix in _ARROW_CODECS:
            return io.BufferedReader(self._native())
        if self._suffix == ".xz":
            return lzma.open(self.path)
        if self._suffix != ".zip":
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:
            members = [
                m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")
            ]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise DataError(
                    f"{self.shown}: must hold exactly one file, with no password. Unzip it first."
                )
            return archive.open(members[0])


def _fault_in(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    return f"it has the bytes {bytes(error.object[max(error.start - 12, 0) : error.end + 4])!r}"
