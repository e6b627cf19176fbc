"""Times as points on a line, and how many steps lie between them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats
from reportgen.inputs.dataset import Times
from reportgen.inputs.tables import arrow
from reportgen.inputs.tables.values import Texts

_DATE = re.compile(r"\d{4}-\d\d-\d\d")  # how `to_times` starts every date
_DAY = 86_400.0
_WEEK = 7 * _DAY
_SHORTEST_MONTH = 28 * _DAY
_OFF_THE_GRID = 0.01  # of a step


def distinct_times(times: Texts, codes: Codes) -> Times:
    """For what `to_times` and `time_codes` gave, with no time missing."""
    a_row_of_each = np.empty(int(codes.max()) + 1, np.intp)
    a_row_of_each[codes] = np.arange(len(codes))
    texts = arrow.take(times.values, a_row_of_each)
    if not _DATE.match(times.text(0)):
        return Times(arrow.to_floats(texts), are_dates=False)
    to_the_microsecond = pc.utf8_slice_codeunits(pc.utf8_rtrim(texts, " UTC"), 0, 26)
    microseconds = to_the_microsecond.cast(pa.timestamp("us")).cast(pa.int64())
    return Times(arrow.to_floats(microseconds) / 1e6, are_dates=True)


def step_numbers(times: Times, season: int) -> Codes | None:
    """Numbers the distinct times from 0, and skips a number for each time that is missing among them.

    A step is the shortest distance between two times. None if they keep to no such grid, or fill less than
    half of it.
    """
    if len(times.values) < 3 or _are_years_and_weeks(times):
        return None
    step = float(np.diff(times.values).min())
    numbers = _on_a_grid(times.values)
    if times.are_dates and numbers is None and step >= _SHORTEST_MONTH:
        months = times.values.astype("datetime64[s]").astype("datetime64[M]")
        numbers = _on_a_grid(months.astype(np.float64))
    elif times.are_dates and numbers is not None and _counts_open_times(step, season):
        numbers = _without_closed_times(numbers, round(_WEEK / step))
    if numbers is None or numbers[-1] >= 2 * len(numbers):
        return None
    return numbers


def _are_years_and_weeks(times: Times) -> bool:
    """After 202352 comes 202401, with no gap."""
    year, week = np.divmod(times.values, 100)
    return not times.are_dates and bool(((year >= 1900) & (year < 2200) & (week <= 53)).all())


def _on_a_grid(values: Floats) -> Codes | None:
    step = np.diff(values).min()
    if values[-1] - values[0] >= step * 2**40:
        return None
    steps = (values - values[0]) / step
    nearest: Codes = np.rint(steps).astype(np.int64)
    return nearest if np.abs(steps - nearest).max() < _OFF_THE_GRID else None


def _counts_open_times(step: float, season: int) -> bool:
    """A season of 5 days is a working week, but one of 7 days or 24 hours goes by the calendar."""
    length = step * min(season, 2**40)
    goes_by_calendar = length % _WEEK == 0 or (season > 1 and length == _DAY)
    return _WEEK % step == 0 and not goes_by_calendar


def _without_closed_times(numbers: Codes, steps_in_week: int) -> Codes:
    """A time of the week that never occurs, such as Sunday, is no gap."""
    if numbers[-1] < steps_in_week:
        return numbers
    week, time_of_week = np.divmod(numbers, steps_in_week)
    open_times, place = np.unique(time_of_week, return_inverse=True)
    renumbered: Codes = week * len(open_times) + place
    return renumbered
