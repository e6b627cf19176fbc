"""A remote file that is fetched only as far as it is read."""

import io
from collections.abc import Callable
from typing import Any

_FIRST_FETCH = 2**17
_LARGEST_FETCH = 2**23
_MOST_WINDOWS = 12


class Stream(io.RawIOBase):
    """fsspec's files read a fixed 5 to 50 MB ahead, also for a header, and in one place at a time.

    A Parquet reader goes through several columns by turns. So each place that is being read has a window of
    its own, which doubles as the reading goes on from there.
    """

    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        """`fetch` gives the bytes from a start up to an end."""
        self._size, self._fetch = size, fetch
        self._position = 0
        self._windows: dict[int, bytes] = {}  # by their starts, the oldest first

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        start, window = self._window_at(self._position, len(buffer))
        content = memoryview(window)[self._position - start :][: len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)

    def _window_at(self, position: int, wanted: int) -> tuple[int, bytes]:
        for start, window in self._windows.items():
            if start <= position < start + len(window):
                return start, window
        ended = next(
            (start for start, window in self._windows.items() if start + len(window) == position), None
        )
        length = _FIRST_FETCH if ended is None else 2 * len(self._windows.pop(ended))
        if len(self._windows) == _MOST_WINDOWS:
            del self._windows[next(iter(self._windows))]
        end = min(position + min(max(length, wanted), _LARGEST_FETCH), self._size)
        self._windows[position] = self._fetch(position, end)
        return position, self._windows[position]
