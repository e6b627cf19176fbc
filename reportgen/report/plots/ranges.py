"""The stretch of values that an axis shows."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.report.content.charts import Axis, Chart, Series

_X_MARGIN, _Y_MARGIN = 0.05, 0.07
_NO_WIDTH = 1e-12  # of the values' size; what differs by less is rounding


class Range(NamedTuple):
    """On a log axis, of the logarithms."""

    low: float
    high: float

    @property
    def span(self) -> float:
        return self.high - self.low

    def padded(self, share: float) -> "Range":
        return Range(self.low - self.span * share, self.high + self.span * share)

    def joined(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))


class Ranges(NamedTuple):
    x: Range
    y: Range

    def joined(self, other: "Ranges") -> "Ranges":
        return Ranges(self.x.joined(other.x), self.y.joined(other.y))


def scaled(axis: Axis, values: Sequence[float]) -> Floats:
    """What a log axis cannot show becomes NaN, which is a gap."""
    array = np.asarray(values, dtype=float)
    return np.log10(np.where(array > 0, array, np.nan)) if axis.log else array


def _extent(axis: Axis, values: Iterable[Sequence[float]]) -> Range | None:
    every_value = scaled(axis, [value for some in values for value in some])
    known = every_value[np.isfinite(every_value)]
    return Range(float(known.min()), float(known.max())) if len(known) else None


def _extents(chart: Chart, series: Sequence[Series]) -> tuple[Range | None, Range | None]:
    heights = [values for one in series for values in (one.y, one.high)]
    return _extent(chart.x, (one.x for one in series)), _extent(chart.y, heights)


def has_limits(axis: Axis) -> bool:
    if axis.limits is None:
        return False
    low, high = axis.limits
    return high - low > _NO_WIDTH * max(abs(low), abs(high)) and (low > 0 or not axis.log)


def _range(axis: Axis, extent: Range | None, margin: float) -> Range:
    if axis.limits and has_limits(axis):
        return Range(*scaled(axis, axis.limits).tolist())
    low, high = extent or (0.0, 1.0)
    if math.isclose(low, high, rel_tol=_NO_WIDTH):
        reach = 0.5 if axis.log else abs(low) * 0.05 or 0.05
        low, high = low - reach, high + reach
    return Range(low, high).padded(margin)


def ranges_of(chart: Chart) -> Ranges:
    """The chart's own limits, or else a little more than its series take."""
    x, y = _extents(chart, chart.series)
    return Ranges(_range(chart.x, x, _X_MARGIN), _range(chart.y, y, _Y_MARGIN))


def _stretched(start: Range, extent: Range | None, widest: Range) -> Range:
    if extent is None:
        return start
    margin = start.joined(extent).span * 0.03
    low = extent.low - margin if extent.low < start.low else start.low
    high = extent.high + margin if extent.high > start.high else start.high
    within = Range(max(low, widest.low), min(high, widest.high))
    return within if within.span > 0 else widest


def stretched_to_hold(start: Ranges, chart: Chart, series: Sequence[Series], widest: Ranges) -> Ranges:
    """Never beyond `widest`, since a chart may leave off a long tail on purpose."""
    x, y = _extents(chart, series)
    return Ranges(_stretched(start.x, x, widest.x), _stretched(start.y, y, widest.y))
