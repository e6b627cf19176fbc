"""The Python interface."""

from reportgen.api.functions import compare, evaluate, load, write
from reportgen.api.history import load_history
from reportgen.api.results import Results

__all__ = ["Results", "compare", "evaluate", "load", "load_history", "write"]
