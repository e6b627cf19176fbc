"""A wide or long file, which several runs read, is opened and parsed once for them all."""

from collections import Counter, defaultdict
from collections.abc import Callable

from reportgen.config import Read, Reading, Settings
from reportgen.inputs.columns.header import named_columns
from reportgen.inputs.tables.shared_reads import SharedReads
from reportgen.inputs.tables.table import Table

_Key = tuple[str | None, Read]  # a path, and how it is read


class SharedTables:
    def __init__(self, settings: Settings) -> None:
        self._readings: dict[_Key, list[Reading]] = defaultdict(list)
        for run in settings.runs:
            reading = settings.reading_for(run)
            self._readings[run.predictions, reading.read].append(reading)
        self._runs_left = Counter({key: len(readings) for key, readings in self._readings.items()})
        self._opened: dict[_Key, tuple[Table, SharedReads]] = {}

    def table(self, path: str, read: Read, open_table: Callable[[], Table]) -> Table:
        key = (path, read)
        if key not in self._opened:
            if self._runs_left[key] < 2:
                return open_table()
            uses = Counter(column for reading in self._readings[key] for column in named_columns(reading))
            own_columns = [column for column, count in uses.items() if count == 1]
            self._opened[key] = open_table(), SharedReads(own_columns)
        table, reads = self._opened[key]
        return table.reading_through(reads)

    def release(self, path: str, read: Read) -> None:
        """One run has read its rows. After the last, the columns are let go."""
        key = (path, read)
        self._runs_left[key] -= 1
        if self._runs_left[key] <= 0 and key in self._opened:
            _, reads = self._opened.pop(key)
            reads.clear()
