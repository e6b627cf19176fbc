"""What the buckets tell of the whole test set. Two censuses add."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from reportgen.errors import InputError
from reportgen.inputs.problems import EXAMPLES


class Witness(NamedTuple):
    """A row that the sample needs. Of two for the same reason, the lower is kept."""

    order: tuple[float, ...]
    key: int
    position: int


@dataclass(eq=False)
class Census:
    kept_rows: dict[int, int] = field(default_factory=dict)  # by bucket
    dropped: Counter[str] = field(default_factory=Counter)  # by cause
    zero_weight_rows: int = 0
    lacking: Counter[str] = field(default_factory=Counter)  # by run
    id_hashes: int | None = None  # the sum behind the fingerprint, if the rows have ids
    schemas: set[str] = field(default_factory=set)  # of the flat tables, which must all be alike
    head_keys: list[int] = field(default_factory=list)  # of the test set's first rows
    witnesses: dict[Hashable, list[Witness]] = field(default_factory=dict)  # by reason, the lowest few
    fault_counts: Counter[tuple[int, Hashable]] = field(default_factory=Counter)  # by table and kind
    errors: dict[int, InputError] = field(default_factory=dict)  # of the first bucket that has one

    def __add__(self, other: "Census") -> "Census":
        witnesses = self.witnesses | other.witnesses
        for reason in self.witnesses.keys() & other.witnesses.keys():
            ours, theirs = self.witnesses[reason], other.witnesses[reason]
            witnesses[reason] = sorted(ours + theirs)[: most_witnesses(reason)]
        hashes = [one.id_hashes for one in (self, other) if one.id_hashes is not None]
        return Census(
            kept_rows=self.kept_rows | other.kept_rows,
            dropped=self.dropped + other.dropped,
            zero_weight_rows=self.zero_weight_rows + other.zero_weight_rows,
            lacking=self.lacking + other.lacking,
            id_hashes=sum(hashes) if hashes else None,
            schemas=self.schemas | other.schemas,
            head_keys=self.head_keys + other.head_keys,
            witnesses=witnesses,
            fault_counts=self.fault_counts + other.fault_counts,
            errors=dict(sorted((self.errors | other.errors).items())[:1]),
        )

    @property
    def sample_keys(self) -> list[int]:
        return [*self.head_keys, *(one.key for own in self.witnesses.values() for one in own)]


class Fault(NamedTuple):
    """The reason for a row that a message gives as an example."""

    table: int
    kind: Hashable


def most_witnesses(reason: Hashable) -> int:
    return EXAMPLES if isinstance(reason, Fault) else 1
