"""The columns of a file that several runs read, kept so that it is not parsed again for each."""

from collections.abc import Collection, Mapping

from reportgen.inputs.spelling import loose_name
from reportgen.inputs.tables.formats.part import Chunks, Part, ReadAs

_MOST_READ_AHEAD = 50  # columns, which bounds what is held beside the runs' own arrays


class SharedReads:
    def __init__(self, own_columns: Collection[str]) -> None:
        """`own_columns` are those that just one of the runs will ask for, as in a wide file."""
        self._own = set(map(loose_name, own_columns))
        self._unread: dict[Part, list[int]] = {}
        self._kept: dict[tuple[Part, int, ReadAs], Chunks] = {}

    def read(self, part: Part, wanted: Mapping[int, ReadAs]) -> list[Chunks]:
        missing = {at: read_as for at, read_as in wanted.items() if (part, at, read_as) not in self._kept}
        if missing:
            asked = missing | self._read_ahead(part, missing)
            for (at, read_as), chunks in zip(asked.items(), part.read(asked), strict=True):
                self._kept[part, at, read_as] = chunks
        columns = [self._kept[part, at, read_as] for at, read_as in wanted.items()]
        for at, read_as in wanted.items():
            if self._is_own(part, at):
                del self._kept[part, at, read_as]
        return columns

    def clear(self) -> None:
        self._kept.clear()

    def _is_own(self, part: Part, position: int) -> bool:
        return loose_name(part.names[position]) in self._own

    def _read_ahead(self, part: Part, missing: Mapping[int, ReadAs]) -> dict[int, ReadAs]:
        """The next runs' columns, which hold the same kind of value as this run's."""
        kinds = {read_as for at, read_as in missing.items() if self._is_own(part, at)}
        if len(kinds) != 1:
            return {}
        if part not in self._unread:
            self._unread[part] = [at for at in range(len(part.names)) if self._is_own(part, at)]
        unread = [at for at in self._unread[part] if at not in missing]
        self._unread[part] = unread[_MOST_READ_AHEAD:]
        return dict.fromkeys(unread[:_MOST_READ_AHEAD], kinds.pop())
