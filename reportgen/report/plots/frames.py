"""Where a chart's axes stand in its picture. Lengths are in points, from the top left."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.arrays import Floats
from reportgen.report.content.charts import Axis, Chart
from reportgen.report.content.font_metrics import text_width
from reportgen.report.plots.ranges import Range, Ranges, has_limits, scaled
from reportgen.report.plots.ticks import Ticks, choose_ticks

FONT_SIZE = 7.5
_BOTTOM_MARGIN, _TOP_MARGIN = 24, 4

Size = tuple[float, float]  # width and height


@dataclass(frozen=True)
class Scale:
    axis: Axis
    ticks: Ticks
    range: Range
    start: float  # the position of the range's low end
    end: float

    def positions(self, values: Sequence[float]) -> Floats:
        shares = (scaled(self.axis, values) - self.range.low) / self.range.span
        return self.start + shares * (self.end - self.start)

    @property
    def label(self) -> str:
        remarks = ", ".join(filter(None, [self.ticks.offset, "log scale" if self.axis.log else ""]))
        return f"{self.axis.label} ({remarks})" if remarks else self.axis.label


@dataclass(frozen=True)
class Frame:
    size: Size
    x: Scale
    y: Scale


def frame_of(chart: Chart, ranges: Ranges, size: Size) -> Frame:
    width, height = size
    y_ticks = choose_ticks(chart.y, *_ends(chart.y, ranges.y))
    left = 15 + FONT_SIZE * 1.1 * max(1.4, *map(text_width, y_ticks.labels))
    x_ticks = choose_ticks(chart.x, *_ends(chart.x, ranges.x), room=(width - left) / FONT_SIZE)
    right = max(5, FONT_SIZE * text_width(x_ticks.labels[-1]) / 2)
    x = Scale(chart.x, x_ticks, _with_room(chart.x, ranges.x), round(left, 1), round(width - right, 1))
    y = Scale(chart.y, y_ticks, _with_room(chart.y, ranges.y), height - _BOTTOM_MARGIN, _TOP_MARGIN)
    return Frame(size, x, y)


def _ends(axis: Axis, shown: Range) -> tuple[float, float]:
    return (10**shown.low, 10**shown.high) if axis.log else shown


def _with_room(axis: Axis, shown: Range) -> Range:
    """Or a curve along the edge would lose half its width."""
    return shown.padded(0.02) if has_limits(axis) else shown
