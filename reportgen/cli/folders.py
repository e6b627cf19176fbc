"""Where the commands write."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from reportgen.cli.messages import warn
from reportgen.errors import InputError
from reportgen.formatting import listed
from reportgen.locations import refuse_url
from reportgen.report import FORMATS

REPORTS = Path("reports")
_FORBIDDEN_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]+')
_LONGEST_NAME = 80


def check_out(out: Path | None) -> None:
    if out is None:
        return
    refuse_url(out, "--out")
    for path in (out, *out.parents):
        if path.is_file():
            raise InputError(f"--out must be a folder, and {path} is a file.")


def mention_earlier_outputs(folders: Iterable[Path], written: Iterable[Path]) -> None:
    """A reader would take them for this build's. They are the user's to delete."""
    names = ["index.html", *(one.file_name for one in FORMATS.values())]
    fresh = set(written)
    paths = [folder / name for folder in folders for name in names]
    # os.path's, since Path's raises on a neighbour's folder that we may not read.
    earlier = [str(path) for path in paths if path not in fresh and os.path.isfile(path)]  # noqa: PTH113
    if earlier:
        warn(f"Left from an earlier build, and not rewritten: {listed(earlier, 10)}.")


def default_folder(experiment: str) -> Path:
    return REPORTS / _folder_name(experiment)


def unused_folder_name(experiment: str, used: Iterable[str]) -> str:
    """Letter case is ignored, as it is by the file systems of Windows and macOS."""
    taken = {"index.html", *(name.casefold() for name in used)}
    name = stem = _folder_name(experiment)
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _folder_name(experiment: str) -> str:
    """A name that stays inside its parent folder on every system."""
    return _FORBIDDEN_IN_NAMES.sub("-", experiment)[:_LONGEST_NAME].strip(". ") or "report"
