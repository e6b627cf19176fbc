"""Draws a figure's charts as the images that the PDF shows, and a page without script."""

from collections.abc import Sequence

from reportgen.report.assets import data_uri
from reportgen.report.content.blocks import Figure, Plot
from reportgen.report.content.charts import Chart, ChartFigure, Series
from reportgen.report.plots.frames import Frame, Size, frame_of
from reportgen.report.plots.marks import Mark, marks_of
from reportgen.report.plots.point_labels import point_labels
from reportgen.report.plots.ranges import ranges_of
from reportgen.report.plots.svg import picture

# Width and height in points, by the charts in a row.
_SIZES = {1: (493.0, 145.0), 2: (239.0, 160.0), 3: (155.0, 128.0), 4: (112.5, 108.0)}
_SHORT_HEIGHT = 112.0


def draw_figure(figure: ChartFigure) -> Figure:
    size = chart_size(figure)
    plots = [Plot(chart.title, _image(chart, size), chart.alt) for chart in figure.charts]
    return Figure(figure.title, figure.caption, plots, charts_across(figure), figure.legend)


def charts_across(figure: ChartFigure) -> int:
    if figure.across:
        return min(figure.across, max(_SIZES))
    return max(len(figure.charts), 2) if len(figure.charts) <= 4 else 3


def chart_size(figure: ChartFigure) -> Size:
    width, height = _SIZES[charts_across(figure)]
    return width, _SHORT_HEIGHT if figure.short else height


def marks_in_frame(series: Sequence[Series], frame: Frame) -> list[Mark]:
    return [*(mark for one in series for mark in marks_of(one, frame)), *point_labels(series, frame)]


def _image(chart: Chart, size: Size) -> str:
    frame = frame_of(chart, ranges_of(chart), size)
    return data_uri("image/svg+xml", picture(frame, marks_in_frame(chart.series, frame)).encode())
