"""`mlflow.log_table` adds to the table that is there, so a second call logs the test set again."""

import numpy as np

from reportgen.errors import DataError
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.tables.values import Column, differing

_FEWEST_TELLING_ROWS = 20  # fewer true values may well come round again by design, as in 0, 1, 0, 1


def refuse_appended(rows: Rows) -> None:
    """A test set that was logged batch by batch passes."""
    if cause := _sign_of_appending(rows):
        raise DataError(
            f"{rows.shown}: {cause}. mlflow.log_table appends to a table that exists, so the test set seems "
            "to be logged more than once. Log each evaluation under a name of its own or, if these are all "
            "different rows, give each its own `id`."
        )


def _sign_of_appending(rows: Rows) -> str | None:
    if "repetition" in rows.values:
        return None
    if rows.ids:
        return None if rows.ids.repeated is None else "its ids are repeated"
    if period := _period(list(rows.values.values()), rows.size):
        return f"its first {period:,} rows stand in it {rows.size // period} times"
    period = _period([rows.values["y_true"]], rows.size) if "y_true" in rows.values else None
    if period and period >= _FEWEST_TELLING_ROWS:
        return f"its first {period:,} true values stand in it {rows.size // period} times"
    return None


def _period(columns: list[Column], size: int) -> int | None:
    """The fewest rows, if more than one, of which the columns are whole copies."""
    rows = np.arange(size)
    lengths = np.arange(1, size // 2 + 1)
    for length in lengths[size % lengths == 0].tolist():
        if not any(differing(column, column.take(rows % length)).any() for column in columns):
            return int(length) if length > 1 else None
    return None
