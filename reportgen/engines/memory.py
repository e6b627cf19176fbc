"""The default engine, which holds every row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

from reportgen.engines.batch import Batch
from reportgen.inputs import RunData
from reportgen.metrics.sums import Batches, Mapped, Total, add

Held = TypeVar("Held", covariant=True)


@dataclass(frozen=True)
class InMemory(Batches[Held]):
    """Mapped batches are kept, so what one pass sorted or derived is still there for the next."""

    batches: Sequence[Held]

    def map(self, function: Callable[[Held], Mapped | None]) -> Batches[Mapped]:
        results = (function(batch) for batch in self.batches)
        kept: list[Mapped] = [result for result in results if result is not None]
        return InMemory(kept)

    def total(self, function: Callable[[Held], Total]) -> Total:
        total: Total = reduce(add, (function(batch) for batch in self.batches))
        return total


def in_memory(runs: Sequence[RunData]) -> Batches[Batch]:
    """The whole test set as one batch."""
    truth = runs[0].truth
    return InMemory([Batch(truth, {run.name: run for run in runs}, range(len(truth.y)))])
