"""What reading asks of an engine: to apply functions to many items, to keep them, and to sort rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

Item = TypeVar("Item", covariant=True)
Mapped = TypeVar("Mapped")
Total = TypeVar("Total")

KEY = "key"  # the column by which rows are sorted into buckets: a whole number of 0 or more


class Spread(Protocol[Item]):
    """Items of a bounded size each, which are never all in memory."""

    def flat_map(self, function: Callable[[Item], Iterable[Mapped]]) -> "Spread[Mapped]":
        """Nothing is computed until a pass needs it, and then anew in each."""

    def total(self, function: Callable[[Item], Total], add: Callable[[Any, Any], Any], stage: str) -> Total:
        """One pass. `stage` says what it is for, to the user who waits."""


class Block(NamedTuple):
    """Some rows of one table, with a `KEY`."""

    table: int
    rows: pa.Table


class Bucket(NamedTuple):
    """All the rows whose key, divided by the buckets' width, gives this number."""

    number: int
    blocks: list[Block]


class Workers(Protocol):
    def spread(self, items: Sequence[Mapped]) -> Spread[Mapped]: ...

    def stored(self, items: Spread[Mapped], stage: str) -> Spread[Mapped]:
        """Computed once, and kept on disk."""

    def in_buckets(
        self, tables: Sequence[tuple[Spread[Block], int]], width: int, count: int
    ) -> Spread[Bucket]:
        """Kept on disk. Each table comes with its size, and every key is under `width * count`."""

    def discard(self, items: Spread[Any]) -> None:
        """Frees the disk of what `stored` or `in_buckets` gave."""


class DistributedFrame(ABC):
    """A frame whose rows are with the workers."""

    @abstractmethod
    def top(self, rows: int) -> pa.Table: ...

    @abstractmethod
    def partitions(
        self, workers: Workers, columns: Collection[int]
    ) -> Spread[tuple[int, Iterator[pa.Table]]]:
        """Each one's number, and its rows of the columns at these positions."""


def with_tops(frames: Mapping[str, Any] | None, rows: int) -> dict[str, Any]:
    """With its first rows in the place of each distributed frame."""
    return {
        name: one.top(rows) if isinstance(one, DistributedFrame) else one
        for name, one in (frames or {}).items()
    }
