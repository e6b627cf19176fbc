"""The history folder.

A record is one JSON document on two lines. The first holds the summary, so the trend reads
kilobytes from each file however many slices and classes follow. Only a few fields of each stay in memory.
"""

import re
import time
import uuid
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from reportgen.errors import OutputError
from reportgen.files import write_atomically
from reportgen.history.reading import read_head, record_paths
from reportgen.history.record import BuildFacts, Record, Summary
from reportgen.results.base import Stored


class _Head(Stored):
    format: Literal[1]
    summary: Summary


class _Unread(Stored):
    """Stands for an object whose fields are not needed."""


class _Outline(BuildFacts):
    runs: dict[str, _Unread]


class _OutlineHead(Stored):
    format: Literal[1]
    summary: _Outline


class Entry(NamedTuple):
    """Enough of a record to tell whether to open it."""

    path: Path
    recorded_ns: int
    test_set_name: str | None
    gates_passed: bool
    accepted: bool
    runs: frozenset[str]


class History:
    """One experiment's builds in a folder that others may share."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.damaged: list[str] = []
        self.entries: list[Entry] = []
        self._records: dict[Path, Record | None] = {}
        self._accepted: dict[tuple[str, int, str | None], list[Record]] = {}
        shared_names: dict[frozenset[str], frozenset[str]] = {}  # most builds have the same runs
        for path in record_paths(folder):
            try:
                build = read_head(path, _OutlineHead).summary
            except (ValidationError, OSError):
                self.damaged.append(path.name)
                continue
            if build.name == name:
                runs = frozenset(build.runs)
                runs = shared_names.setdefault(runs, runs)
                self.entries.append(
                    Entry(
                        path, build.recorded_ns, build.test_set_name, build.gates_passed, build.accepted, runs
                    )
                )
        self.entries.sort(key=lambda entry: entry.recorded_ns)

    def on_test_set(self, test_set: str | None) -> list[Entry]:
        """Oldest first. None stands for the builds of a config with no `test_sets`."""
        return [entry for entry in self.entries if entry.test_set_name == test_set]

    def summary(self, entry: Entry) -> Summary | None:
        """None if the record is damaged."""
        if entry.path.name in self.damaged:
            return None
        try:
            return read_head(entry.path, _Head).summary
        except (ValidationError, OSError):
            self.damaged.append(entry.path.name)
            return None

    def _open(self, path: Path) -> Record | None:
        if path not in self._records:
            try:
                self._records[path] = Record.model_validate_json(path.read_bytes())
            except (ValidationError, OSError):
                self._records[path] = None
                self.damaged.append(path.name)
        return self._records[path]

    def accepted(self, run: str, builds: int = 1, test_set: str | None = None) -> list[Record]:
        """The run's accepted build, then the next ones whose gates passed: at most `builds` in all.

        The accepted build is the latest made with --accept, or else the first whose gates passed.
        """
        if (run, builds, test_set) not in self._accepted:
            self._accepted[run, builds, test_set] = self._find_accepted(run, builds, test_set)
        return self._accepted[run, builds, test_set]

    def _find_accepted(self, run: str, builds: int, test_set: str | None) -> list[Record]:
        own = [entry for entry in self.on_test_set(test_set) if run in entry.runs]
        pinned = (entry for entry in reversed(own) if entry.accepted and self._open(entry.path))
        candidates = [entry for entry in own if entry.gates_passed]
        if latest := next(pinned, None):
            later = own[own.index(latest) + 1 :]
            candidates = [latest, *(entry for entry in later if entry.gates_passed)]
        readable = (record for entry in candidates if (record := self._open(entry.path)))
        return list(islice(readable, min(builds, len(candidates))))

    def add(self, records: Sequence[Record]) -> None:
        """Adds one build, which has a record for each of its test sets."""
        now = time.time_ns()
        if self.entries:
            # After every build that this one has seen, even if another machine's clock runs ahead.
            now = max(now, self.entries[-1].recorded_ns + 1)
        files = dict(_as_file(record, now + position) for position, record in enumerate(records))
        try:
            write_atomically(self.folder, files)
        except OSError as error:
            raise OutputError(f"Could not add a record to {self.folder}: {error.strerror}.") from error


def _as_file(record: Record, recorded_ns: int) -> tuple[str, bytes]:
    summary = record.summary.model_copy(update={"recorded_ns": recorded_ns})
    head = _Head(format=1, summary=summary).model_dump_json()
    rest = record.model_dump_json(exclude={"format", "summary"})
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(recorded_ns // 10**9))
    slug = re.sub(r"[^A-Za-z0-9]+", "-", summary.name).strip("-")[:40] or "build"
    return f"{slug}-{stamp}-{uuid.uuid4().hex[:12]}.json", f"{head[:-1]},\n{rest[1:]}\n".encode()
