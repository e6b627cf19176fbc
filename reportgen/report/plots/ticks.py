"""Chooses among matplotlib's locators and formatters, so that tick labels are short and do not touch."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.ticker import (
    EngFormatter,
    Formatter,
    FuncFormatter,
    Locator,
    LogLocator,
    MaxNLocator,
    ScalarFormatter,
)

from reportgen.report.content.charts import Axis
from reportgen.report.content.font_metrics import text_width
from reportgen.report.content.units import duration, size

_GAP = 0.9  # ems between labels
_UNITS: dict[str, Callable[[float], str]] = {
    "seconds": duration,
    "bytes": size,
    "percent": lambda share: f"{share * 100:g}%",
}


class _Thousands(EngFormatter):
    """20k, 1.5M, 3B: with no unit after it, a billion is B rather than G."""

    ENG_PREFIXES = EngFormatter.ENG_PREFIXES | {9: "B"}


@dataclass(frozen=True)
class Ticks:
    values: list[float]
    labels: list[str]
    offset: str = ""  # the factor or the sum that the labels leave out, such as × 1e−9 or +1e6


def choose_ticks(axis: Axis, low: float, high: float, room: float = float("inf")) -> Ticks:
    """As many round values as fit side by side in `room` ems."""
    if axis.ticks:
        return Ticks([value for value, _ in axis.ticks], [label for _, label in axis.ticks])
    slack = 0 if axis.log else (high - low) * 1e-9
    for locator in _densest_first(axis, low, high):
        values = [
            float(value) for value in locator.tick_values(low, high) if low - slack <= value <= high + slack
        ]
        ticks = _labelled(axis, values or [low], low, high)
        if (max(map(text_width, ticks.labels)) + _GAP) * len(ticks.labels) <= room:
            break
    return ticks


def _densest_first(axis: Axis, low: float, high: float) -> list[Locator]:
    if axis.log and high > 100 * low:
        return [LogLocator(numticks=most) for most in (6, 4)]
    if axis.log and high > 25 * low:
        return [LogLocator(subs=(1, 3), numticks=9)]
    if axis.log and high > 5 * low:
        return [LogLocator(subs=subs, numticks=9) for subs in ((1, 2, 5), (1, 3))]
    round_steps, with_quarters = [1, 2, 5, 10], [1, 2, 2.5, 5, 10]
    choices = ((6, round_steps), (4, with_quarters), (3, round_steps), (2, round_steps))
    return [MaxNLocator(most, steps=steps, integer=axis.integer) for most, steps in choices]


def _formatter(axis: Axis, low: float, high: float) -> Formatter:
    if axis.unit:
        return FuncFormatter(lambda value, _: _UNITS[axis.unit](value))
    largest = max(abs(low), abs(high))
    is_narrow = high - low < largest * 1e-3  # the labels would all start with the same digits
    if (axis.log or largest >= 1e4) and largest < 1e15 and not is_narrow:
        return _Thousands(sep="")
    formatter = ScalarFormatter()
    formatter.set_powerlimits((-4, 6))
    return formatter


def _labelled(axis: Axis, values: list[float], low: float, high: float) -> Ticks:
    formatter = _formatter(axis, low, high)
    formatter.create_dummy_axis()
    assert formatter.axis is not None
    formatter.axis.set_view_interval(low, high)
    labels = formatter.format_ticks(values)
    offset = formatter.get_offset()
    return Ticks(values, labels, f"× {offset}" if offset[:1].isdigit() else offset)
