"""A text file's content, whatever it was compressed with."""

import codecs
import io
import lzma
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, TextIO

import pyarrow as pa

from reportgen.errors import DataError, Remedy
from reportgen.inputs.limits import LONGEST_LINE
from reportgen.inputs.sources.files import File
from reportgen.inputs.tables.formats.part import refusing_damage

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_PYTHON_CODECS = (".xz", ".zip")
COMPRESSIONS = {*_ARROW_CODECS, *_PYTHON_CODECS}
BLOCK_SIZE = 2**20
STRETCH = 16 * 2**20  # characters
_DAMAGE = (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, NotImplementedError)
_TOP_BLOCK_SIZE = 2**16
_ZIP_ENCRYPTED_FLAG = 1


class TextFile:
    lines_before = 0  # in the file, if this is only a stretch of it
    has_rows_before = False

    def __init__(self, file: File, encoding: str) -> None:
        self.shown, self.encoding = file.shown, encoding
        self._file = file
        self._suffix = file.path.suffix.lower()
        self._is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self._is_utf8 else self.encoding
        with refusing_damage(self.shown, "text", *_DAMAGE), self._decompressed() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding, newline="")
            except UnicodeError as error:
                raise DataError(
                    f"{self.shown}: is not {self.encoding} text ({_fault_in(error)}). Save it as UTF-8, or "
                    "name its encoding in read.encoding, such as cp1252, gbk or utf-16.",
                    needs_config=True,
                ).mended_by(
                    Remedy("read.encoding", "cp1252", "the text is Western European, from Windows")
                ) from None

    def blocks(self) -> Iterator[str]:
        with self.open() as text:
            while block := text.read(BLOCK_SIZE):
                yield block

    def lines(self) -> Generator[str, None, None]:
        with self.open() as text:
            while line := text.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise DataError(
                        f"{self.shown}: has a line of {LONGEST_LINE:,} characters or more, which is the "
                        "limit. Write one row on each line."
                    )
                yield line

    def stretches(self, skipped_lines: int, *, has_quoted_cells: bool) -> Iterator["TextFile"]:
        """Of a bounded length. None ends within quotes, or in an empty line, which may be a value."""
        with self.open() as text:
            for _ in range(skipped_lines):
                text.readline()
            lines_before = skipped_lines
            while content := text.read(STRETCH):
                rest = [text.readline(LONGEST_LINE)]
                quotes = (content.count('"') + rest[0].count('"')) if has_quoted_cells else 0
                length = 0
                while rest[-1] and length < LONGEST_LINE and (quotes % 2 or not rest[-1].strip()):
                    rest.append(text.readline(LONGEST_LINE))
                    quotes += rest[-1].count('"') if has_quoted_cells else 0
                    length += len(rest[-1])
                content += "".join(rest)
                yield _Stretch(
                    self.shown, content, lines_before, has_rows_before=lines_before > skipped_lines
                )
                lines_before += content.count("\n") or content.count("\r")

    def likely_rows(self, *, has_quoted_cells: bool) -> float:
        """By its first block. A compressed file has more."""
        first = next(self.blocks(), "").encode(errors="replace")
        outside_quotes = b"".join(first.split(b'"')[::2]) if has_quoted_cells else first
        stored_bytes = len(first) if self._is_utf8 else 2 * len(first)  # as in UTF-16
        return outside_quotes.count(b"\n") * (self._file.size or 0) / max(stored_bytes, 1)

    def top(self, lines: int, size: int) -> pa.Buffer:
        """As UTF-8, whole lines: at least so many, unless they reach that many bytes first."""
        sink = pa.BufferOutputStream()
        with self.open() as text:
            while lines > 0 and sink.tell() < size and (block := text.read(_TOP_BLOCK_SIZE)):
                block += text.readline()
                lines -= block.count("\n")
                sink.write(block.encode(errors="replace"))
        return sink.getvalue()

    def for_arrow(self) -> pa.NativeFile:
        """As UTF-8, in a stream that Arrow's threads can read without calling back into Python."""
        if self._is_utf8 and self._suffix not in _PYTHON_CODECS:
            return self._arrow_stream()
        sink = pa.BufferOutputStream()
        for block in self.blocks():
            sink.write(block.encode(errors="replace"))
        return pa.BufferReader(sink.getvalue())

    def _arrow_stream(self) -> pa.NativeFile:
        return pa.input_stream(self._file.open_for_arrow(), compression=_ARROW_CODECS.get(self._suffix))

    @contextmanager
    def _decompressed(self) -> Iterator[IO[bytes]]:
        with ExitStack() as opened:
            if self._suffix in _ARROW_CODECS:
                stream: IO[bytes] = opened.enter_context(io.BufferedReader(self._arrow_stream()))
            else:
                stream = opened.enter_context(self._file.open())
            if self._suffix == ".xz":
                stream = opened.enter_context(lzma.open(stream))
            elif self._suffix == ".zip":
                archive = opened.enter_context(zipfile.ZipFile(stream))
                stream = opened.enter_context(archive.open(self._only_member(archive)))
            yield stream

    def _only_member(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX")
        ]
        if len(members) != 1 or members[0].flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise DataError(f"{self.shown}: must hold exactly one file, with no password. Unzip it first.")
        return members[0]


class _Stretch(TextFile):
    def __init__(self, shown: str, content: str, lines_before: int, *, has_rows_before: bool) -> None:
        self.shown, self._content = shown, content
        self.lines_before, self.has_rows_before = lines_before, has_rows_before

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        yield io.StringIO(self._content, newline="")

    def blocks(self) -> Iterator[str]:
        yield self._content

    def for_arrow(self) -> pa.NativeFile:
        sink = pa.BufferOutputStream()
        sink.write(self._content.encode(errors="replace"))
        return pa.BufferReader(sink.getvalue())


def _fault_in(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    around = error.object[max(error.start - 12, 0) : error.end + 4]
    return f"it has the bytes {bytes(around)!r}"
