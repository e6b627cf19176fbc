"""Turns the paths in a config into tables, and then into rows by role."""

from collections.abc import Mapping
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.config import Config, Reading
from reportgen.inputs.columns.header import looked_for
from reportgen.inputs.columns.reader import RowReader
from reportgen.inputs.columns.roles import Known, Purpose, RoleFinder
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import Problems
from reportgen.inputs.sources.files import File, describe, find_files
from reportgen.inputs.tables.arrow import release_memory
from reportgen.inputs.tables.table import Table
from reportgen.results import Source

if TYPE_CHECKING:
    from pandas import DataFrame

Frames = Mapping[str, "DataFrame"]


class Opener:
    def __init__(self, config: Config, frames: Frames | None, hasher: Executor | None = None) -> None:
        self._config, self._frames, self._hasher = config, frames or {}, hasher
        self._files: dict[str, list[File]] = {}
        self._digests: dict[Path, Future[Source]] = {}
        self.known = Known()

    def register(self, spelt: str, path: Path) -> None:
        """Lets a name stand for a file, or a folder of parts, that was downloaded."""
        files = find_files(Path(), str(path))
        self._files[spelt] = [replace(file, shown=file.shown.replace(str(path), spelt, 1)) for file in files]

    def table(self, spelt: str, reading: Reading) -> Table:
        if spelt in self._frames:
            return Table.of_frame(spelt, self._frames[spelt], reading.read)
        if spelt not in self._files:
            self._files[spelt] = find_files(self._config.folder, spelt)
        for file in self._files[spelt]:
            if self._hasher and file.path not in self._digests:
                self._digests[file.path] = self._hasher.submit(describe, file.path, file.shown, "")
        knows = looked_for(self._config.settings, reading)
        return Table.of_files(spelt, self._files[spelt], reading.read, knows)

    def rows(self, spelt: str, reading: Reading, purpose: Purpose, problems: Problems) -> Rows | None:
        """None when the table cannot be read at all."""
        settings, rows = self._config.settings, None
        first = settings.runs[0]
        pairs = bool(settings.truth or first.repeats or first.stress or len(settings.runs) > 1)
        with problems.gathered():
            table = self.table(spelt, reading)
            roles = RoleFinder(table, settings, reading, purpose, self.known).find()
            rows = RowReader(table, roles, settings, reading).read(problems, pairs=pairs)
            if purpose == "truth":
                labels = rows.labels("y_true")
                self.known = Known(roles.columns["y_true"], labels.spellings if labels else ())
        release_memory()
        return rows

    def sources(self, spelt: str, role: str) -> list[Source]:
        if spelt in self._frames:
            return [Source(path=spelt, role=role)]
        return [
            self._digests[file.path].result().model_copy(update={"path": file.shown, "role": role})
            for file in self._files[spelt]
        ]
