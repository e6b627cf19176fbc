"""Rows in time: the series and the time as their id, and how series lie in groups."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import DataError
from reportgen.inputs.columns.compound_ids import IdsInRepetitions, compound
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import quoted
from reportgen.inputs.tables.values import Column


def time_roles(*tables: Rows) -> list[str]:
    """Of series and time, those that all the tables have. A series alone pairs nothing."""
    roles = [role for role in ("series", "time") if all(role in rows.values for rows in tables)]
    return roles if "time" in roles else []


def time_ids(rows: Rows, roles: Sequence[str]) -> Ids:
    texts = compound([rows.texts(role) for role in roles])
    ids = Ids(", ".join(map(rows.column, roles)), texts, from_roles=True)
    repetition = rows.labels("repetition")
    return IdsInRepetitions(ids, repetition) if repetition else ids


def check_series_within_groups(
    series: Column, series_codes: Codes, group: Column, group_codes: Codes, where: str
) -> None:
    _, first_rows = np.unique(series_codes, return_index=True)
    first_of_series = first_rows[series_codes]
    strays = group_codes != group_codes[first_of_series]
    if strays.any():
        row = int(strays.argmax())
        raise DataError(
            f"{where}: the series {quoted(series.text(row))} has rows in the groups "
            f"{quoted(group.text(int(first_of_series[row])))} and {quoted(group.text(row))}. Each series of "
            "columns.series must lie within one group of columns.group. Correct them, or name only one."
        )
