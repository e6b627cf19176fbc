"""Turns the prediction files of model runs into a report that a reviewer can trust.

The names in `__all__` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import (
    ConfigError,
    DataError,
    InputError,
    MissingDependencyError,
    OutputError,
    ReportgenError,
    ReportgenWarning,
)
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import Results, compare, evaluate, load, load_history, write
    from reportgen.own_metrics import metric
    from reportgen.run_logging import log

__all__ = [
    "ConfigError",
    "DataError",
    "InputError",
    "MissingDependencyError",
    "OutputError",
    "ReportgenError",
    "ReportgenWarning",
    "Results",
    "__version__",
    "compare",
    "evaluate",
    "load",
    "load_history",
    "log",
    "metric",
    "write",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # On first use, so that `reportgen --help` loads no numerical library.
        if name == "log":  # a training script needs none of the report's libraries
            return import_module("reportgen.run_logging").log
        if name == "metric":
            return import_module("reportgen.own_metrics").metric
        if name in __all__:
            return getattr(import_module("reportgen.api"), name)
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
