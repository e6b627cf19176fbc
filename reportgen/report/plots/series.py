"""Draws each kind of series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from reportgen.arrays import Floats
from reportgen.report.content.charts import Series


def _vertical_segments(
    x: Sequence[float], low: Sequence[float], high: Sequence[float]
) -> tuple[Floats, Floats]:
    """As one broken line, which costs far less than a line each."""
    gaps = np.full(len(x), np.nan)
    return np.column_stack([x, x, gaps]).ravel(), np.column_stack([low, high, gaps]).ravel()


def _darker_by_weight(series: Series) -> Floats:
    """Each point's colour as RGBA."""
    log_weights = np.log1p(series.weights)
    opacity = 0.2 + 0.7 * log_weights / max(log_weights.max(), 1.5)
    return np.column_stack([np.tile(to_rgb(series.style.colour), (len(opacity), 1)), opacity])


def draw_series(axes: Axes, series: Series) -> None:
    style, x, y = series.style, series.x, series.y
    line: dict[str, Any] = {
        "color": style.colour,
        "linewidth": style.width,
        "linestyle": (0, style.dashes) if style.dashes else "-",
    }
    marker: dict[str, Any] = {
        "marker": style.marker,
        "markeredgecolor": "white",
        "markeredgewidth": 0.5,
        "zorder": 3,
    }
    full_height = axes.get_xaxis_transform()  # y runs from 0 at the foot to 1 at the top
    match series.kind:
        case "line":
            axes.plot(x, y, **line)
        case "steps":
            axes.plot(x, y, drawstyle="steps-pre", **line)
        case "points":
            axes.plot(x, y, color=style.colour, linestyle="", markersize=6, **marker)
        case "line_with_points":
            axes.plot(x, y, markersize=4, **line, **marker)
        case "scatter":
            axes.scatter(x, y, s=4.5, c=_darker_by_weight(series), linewidths=0, rasterized=True)
        case "histogram" if style.filled:
            axes.fill_between(x, [y[0], *y], step="pre", color=style.colour, linewidth=0)
        case "histogram":
            axes.plot([x[0], *x, x[-1]], [0, y[0], *y, 0], drawstyle="steps-pre", **line)
        case "band":
            axes.fill_between(x, y, series.high, color=style.colour, alpha=0.13, linewidth=0)
        case "error_bars":
            axes.plot(*_vertical_segments(x, y, series.high), color=style.colour, linewidth=0.7, alpha=0.55)
        case "hline":
            axes.axhline(y[0], **line)
        case "vlines":
            axes.plot(*_vertical_segments(x, [0] * len(x), [1] * len(x)), transform=full_height, **line)
        case "vspan":
            axes.axvspan(x[0], x[1], color=style.colour, linewidth=0, zorder=0)
        case "rug":
            axes.plot(
                x,
                [0.03] * len(x),
                linestyle="",
                marker=style.marker,
                markersize=4,
                color=style.colour,
                transform=full_height,
            )
