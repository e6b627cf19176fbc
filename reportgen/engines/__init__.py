"""Where the batches are. An engine only maps functions over them, and adds what those give."""

from reportgen.engines.batch import Batch
from reportgen.engines.memory import InMemory, in_memory
from reportgen.engines.opening import Engine, opened
from reportgen.engines.serving import unserved

__all__ = ["Batch", "Engine", "InMemory", "in_memory", "opened", "unserved"]
