"""Puts finished files into the output folder."""

from collections.abc import Mapping
from pathlib import Path

from reportgen.errors import OutputError
from reportgen.files import write_atomically


def put_in_place(contents: Mapping[str, bytes], out: Path) -> list[Path]:
    try:
        return write_atomically(out, contents)
    except OSError as error:
        raise OutputError(
            f"cannot write {error.filename}: {error.strerror}. Check that the folder is writable and its "
            "disk has room, or choose another with --out."
        ) from error
