"""The history folder.

A record is one JSON document on two lines. The first holds the summary, so the trend reads
kilobytes from each file however many slices and classes follow.
"""

import os
import re
import time
import uuid
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from reportgen.errors import InputError, OutputError
from reportgen.files import write_atomically
from reportgen.history.record import Record, Summary
from reportgen.results.base import Stored

_ENDING = b"]}\n"


class _Head(Stored):
    format: Literal[1]
    summary: Summary


class Entry(NamedTuple):
    path: Path
    summary: Summary


def _read_summary(path: Path) -> Summary:
    with path.open("rb") as file:
        first_line = file.readline()
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - len(_ENDING), 0))
        is_whole = file.read() == _ENDING
    if is_whole and first_line.endswith(b"},\n"):
        return _Head.model_validate_json(first_line.removesuffix(b",\n") + b"}").summary
    # Cut short, or laid out anew by a formatter or by git's line endings.
    return Record.model_validate_json(path.read_bytes()).summary


def _record_paths(folder: Path) -> list[Path]:
    # Not glob, which takes an unreadable folder for an empty one: every gate would then pass.
    try:
        return sorted(path for path in folder.iterdir() if path.suffix == ".json")
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"{folder}: the history cannot be read ({error.strerror}).") from None


class History:
    """One experiment's builds in a folder that others may share."""

    def __init__(self, folder: Path, name: str) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: the history must be a folder, and this is a file.")
        self.folder = folder
        self.damaged: list[str] = []
        self.entries: list[Entry] = []
        self._records: dict[Path, Record | None] = {}
        self._accepted: dict[tuple[str, int], list[Record]] = {}
        for path in _record_paths(folder):
            try:
                summary = _read_summary(path)
            except (ValidationError, OSError):
                self.damaged.append(path.name)
            else:
                if summary.name == name:
                    self.entries.append(Entry(path, summary))
        self.entries.sort(key=lambda entry: entry.summary.recorded_ns)

    def _open(self, path: Path) -> Record | None:
        if path not in self._records:
            try:
                self._records[path] = Record.model_validate_json(path.read_bytes())
            except (ValidationError, OSError):
                self._records[path] = None
                self.damaged.append(path.name)
        return self._records[path]

    def accepted(self, run: str, builds: int = 1) -> list[Record]:
        """The run's accepted build, then the next ones whose gates passed: at most `builds` in all.

        The accepted build is the latest made with --accept, or else the first whose gates passed.
        """
        if (run, builds) not in self._accepted:
            self._accepted[run, builds] = self._find_accepted(run, builds)
        return self._accepted[run, builds]

    def _find_accepted(self, run: str, builds: int) -> list[Record]:
        own = [entry for entry in self.entries if run in entry.summary.runs]
        pinned = (entry for entry in reversed(own) if entry.summary.accepted and self._open(entry.path))
        candidates = [entry for entry in own if entry.summary.gates_passed]
        if latest := next(pinned, None):
            later = own[own.index(latest) + 1 :]
            candidates = [latest, *(entry for entry in later if entry.summary.gates_passed)]
        readable = (record for entry in candidates if (record := self._open(entry.path)))
        return list(islice(readable, min(builds, len(candidates))))

    def add(self, record: Record) -> Path:
        now = time.time_ns()
        if self.entries:
            # After every build that this one has seen, even if another machine's clock runs ahead.
            now = max(now, self.entries[-1].summary.recorded_ns + 1)
        summary = record.summary.model_copy(update={"recorded_ns": now})
        head = _Head(format=1, summary=summary).model_dump_json()
        rest = record.model_dump_json(exclude={"format", "summary"})
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now // 10**9))
        slug = re.sub(r"[^A-Za-z0-9]+", "-", summary.name).strip("-")[:40] or "build"
        name = f"{slug}-{stamp}-{uuid.uuid4().hex[:12]}.json"
        try:
            [path] = write_atomically(self.folder, {name: f"{head[:-1]},\n{rest[1:]}\n".encode()})
        except OSError as error:
            raise OutputError(f"Could not add a record to {self.folder}: {error.strerror}.") from error
        return path
