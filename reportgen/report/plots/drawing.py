"""Draws charts as SVG with matplotlib, on fixed margins and without its global state."""

import io
import re
import threading
from typing import Any, cast

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG

from reportgen.report.assets import data_uri
from reportgen.report.content.blocks import Figure, Plot
from reportgen.report.content.charts import Axis, Chart, ChartFigure
from reportgen.report.content.font_metrics import text_width
from reportgen.report.plots.series import draw_series
from reportgen.report.plots.ticks import Ticks, choose_ticks

_FONT_SIZE = 7.5
# Width and height in points, by the charts in a row.
_SIZES = {1: (493.0, 145.0), 2: (239.0, 160.0), 3: (155.0, 128.0), 4: (112.5, 108.0)}
_SHORT_HEIGHT = 112.0
_FONTS = "'Report Sans','Source Sans 3','Segoe UI',Helvetica,Arial,'Liberation Sans',sans-serif"
_GREY = "#565e6a"
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "font.family": "DejaVu Sans",  # comes with matplotlib, so positions are the same on every machine
    "font.size": _FONT_SIZE,
    "text.parse_math": False,
    "axes.edgecolor": "#8b929c",
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.ymargin": 0.07,
    "grid.color": "#e8eaee",
    "grid.linewidth": 0.5,
    "xtick.labelcolor": _GREY,
    "ytick.labelcolor": _GREY,
    "xtick.major.pad": 3,
    "ytick.major.pad": 3,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.solid_capstyle": "butt",
}
_settings_lock = threading.Lock()


def draw_figure(figure: ChartFigure) -> Figure:
    across = figure.across or _usual_across(len(figure.charts))
    width, height = _SIZES[across]
    if figure.short:
        height = _SHORT_HEIGHT
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    with _settings_lock, matplotlib.rc_context(cast(Any, defaults | _SETTINGS)):
        plots = [Plot(chart.title, _image(chart, width, height), chart.alt) for chart in figure.charts]
    return Figure(figure.title, figure.caption, plots, across, figure.legend)


def _usual_across(charts: int) -> int:
    return max(charts, 2) if charts <= 4 else 3


def _image(chart: Chart, width: float, height: float) -> str:
    canvas = matplotlib.figure.Figure((width / 72, height / 72), dpi=170, frameon=False)
    axes = canvas.add_axes((0, 0, 1, 1), facecolor="none")
    if chart.x.log:
        axes.set_xscale("log")
    if chart.y.log:
        axes.set_yscale("log")
    axes.minorticks_off()
    for series in chart.series:
        draw_series(axes, series)
    _label_axes(axes, chart, width, height)

    svg = io.StringIO()
    no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    FigureCanvasSVG(canvas).print_svg(svg, metadata=no_metadata)  # type: ignore[no-untyped-call]
    return data_uri("image/svg+xml", _compact(svg.getvalue()).encode())


def _label_axes(axes: Axes, chart: Chart, width: float, height: float) -> None:
    """Sets the margins too, in points: matplotlib's layout engines would draw each chart twice."""
    x_limits, y_limits = _limits(chart.x, axes.get_xlim()), _limits(chart.y, axes.get_ylim())
    y_ticks = choose_ticks(chart.y, *y_limits)
    left = 15 + _FONT_SIZE * 1.1 * max(1.4, *map(text_width, y_ticks.labels))
    x_ticks = choose_ticks(chart.x, *x_limits, room=(width - left) / _FONT_SIZE)
    right = max(5, _FONT_SIZE * text_width(x_ticks.labels[-1]) / 2)
    bottom, top = 24, 4
    axes.set_position(
        (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    )
    axes.set_xticks(x_ticks.values, x_ticks.labels)
    axes.set_yticks(y_ticks.values, y_ticks.labels)
    axes.set(xlim=_padded(chart.x, *x_limits), ylim=_padded(chart.y, *y_limits))

    # As plain text, since set_xlabel finds its place by measuring every tick label again.
    centre, middle = (width + left - right) / 2, (height + bottom - top) / 2
    style: dict[str, Any] = {"horizontalalignment": "center", "rotation_mode": "anchor", "color": _GREY}
    axes.figure.text(centre / width, 2.5 / height, _axis_label(chart.x, x_ticks), **style)
    axes.figure.text(7 / width, middle / height, _axis_label(chart.y, y_ticks), rotation=90, **style)


def _axis_label(axis: Axis, ticks: Ticks) -> str:
    if axis.log:
        return f"{axis.label} (log scale)"
    return f"{axis.label} ({ticks.offset})" if ticks.offset else axis.label


def _limits(axis: Axis, automatic: tuple[float, float]) -> tuple[float, float]:
    return automatic if axis.limits is None or axis.limits[0] >= axis.limits[1] else axis.limits


def _padded(axis: Axis, low: float, high: float) -> tuple[float, float]:
    padding = (high - low) * 0.02 if axis.limits else 0  # or a curve along the edge would lose half its width
    return low - padding, high + padding


def _compact(svg: str) -> str:
    """Drops the digits, ids and white space that make no difference on the page."""
    svg = svg[svg.index("<svg") :].replace("'DejaVu Sans'", _FONTS)
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), svg)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    return re.sub(r"\s+", " ", svg).replace("> <", "><")
