"""Past builds, for `load_history` and the `history` command."""

import warnings
from collections.abc import Callable
from copy import copy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import InputError, ReportgenWarning
from reportgen.history import HistoryRow, list_history
from reportgen.locations import refuse_url
from reportgen.metrics.metric import ALIASES
from reportgen.metrics.naming import did_you_mean
from reportgen.task_names import TASK_NAMES
from reportgen.tasks import task_named

if TYPE_CHECKING:
    import pandas as pd


def history_rows(
    folder: Path, name: str | None, metric: str | None, warn: Callable[[str], None]
) -> list[HistoryRow]:
    refuse_url(folder, "The history")
    defaults = {str(task): task_named(task).primary for task in TASK_NAMES}
    key = None if metric is None else ALIASES.get(metric, metric)
    rows = list_history(folder, name, key, defaults, warn)
    if rows and key is not None and all(row.value is None for row in rows):
        known = {metric.key: metric for task in TASK_NAMES for metric in task_named(task).metrics.values()}
        hint = "" if key in known else did_you_mean(key, known)
        raise InputError(
            f"{folder}: no build has a value of {key!r}.{hint} `reportgen metrics` lists the keys."
        )
    return rows


def load_history(
    folder: str | PathLike[str], name: str | None = None, metric: str | None = None
) -> "pd.DataFrame":
    """A row for each build and run in a history folder, oldest first.

    `name` keeps one experiment, and `metric` is shown in place of each build's primary metric.
    """
    import pandas as pd

    if not isinstance(folder, str | PathLike):
        raise InputError(f"load_history takes the path of a folder, but got {type(folder).__name__}.")
    skipped: list[str] = []
    rows = history_rows(Path(folder), name, metric, skipped.append)
    for message in skipped:
        warnings.warn(message, ReportgenWarning, stacklevel=2)
    frame = pd.DataFrame(rows, columns=HistoryRow._fields)
    frame["created"] = pd.to_datetime(frame["created"], utc=True)
    frame["params"] = frame["params"].map(copy, na_action="ignore")  # or rows would share one dict
    return frame.astype(dict.fromkeys(["value", "low", "high"], float))
