"""Where the batches are. An engine only maps functions over them, and adds what those give."""

from collections.abc import Callable, Sequence

from reportgen.engines.batch import Batch
from reportgen.engines.memory import InMemory, in_memory
from reportgen.inputs import RunData
from reportgen.metrics.sums import Batches

Engine = Callable[[Sequence[RunData]], Batches[Batch]]  # takes runs that share a test set

__all__ = ["Batch", "Engine", "InMemory", "in_memory"]
