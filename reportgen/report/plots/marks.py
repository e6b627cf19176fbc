"""Turns each kind of series into marks: the few things that the SVG and the page's script can draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.report.content.charts import Series
from reportgen.report.content.styles import LineStyle
from reportgen.report.plots.frames import Frame
from reportgen.report.plots.shapes import DOT, marker_outline

_FAR_OUTSIDE = 1e5  # points; viewers lose precision on larger coordinates
_DOT_CELL = 1.0  # points. Rows that fall in one such square share a dot
_DOT_OPACITIES = (0.3, 0.45, 0.6, 0.75, 0.9)


class Layer(IntEnum):
    """From the back."""

    SHADING = 0
    AREAS = 1
    LINES = 2
    MARKERS = 3
    LABELS = 4


@dataclass(frozen=True)
class Mark:
    layer: Layer
    attributes: Mapping[str, str]  # of its SVG element
    pieces: Sequence[Floats]  # unbroken stretches, each with a row of x and y for every point
    stamp: str = ""  # an outline to draw at each point, in place of a line through them
    text: str = ""  # to write at its one point
    pinned: Literal["", "x", "y"] = ""  # the coordinate that goes by the frame, not by its axis
    run: str | None = None


def marks_of(series: Series, frame: Frame) -> list[Mark]:
    return [replace(mark, run=series.style.run) for mark in _marks(series, frame) if mark.pieces]


def _marks(series: Series, frame: Frame) -> Iterator[Mark]:
    style = series.style
    x, y, high = frame.x.positions(series.x), frame.y.positions(series.y), frame.y.positions(series.high)
    foot, top = np.full(len(x), frame.y.start), np.full(len(x), frame.y.end)
    match series.kind:
        case "line":
            yield line(style, _unbroken(x, y))
        case "steps":
            yield line(style, _unbroken(*_corners(x, y)))
        case "points":
            yield markers(style, _unbroken(x, y), diameter=6)
        case "line_with_points":
            yield line(style, _unbroken(x, y))
            yield markers(style, _unbroken(x, y), diameter=4)
        case "scatter":
            yield from _dots(style, x, y, np.asarray(series.weights, dtype=float))
        case "histogram":
            outline = _unbroken(np.repeat(x, 2), frame.y.positions([0, *np.repeat(series.y, 2), 0]))
            yield Mark(Layer.AREAS, {"fill": style.colour}, outline) if style.filled else line(style, outline)
        case "band":
            # Out along the low edge, and back along the high one.
            outlines = [np.vstack([piece[:, [0, 1]], piece[::-1, [0, 2]]]) for piece in _unbroken(x, y, high)]
            yield Mark(Layer.AREAS, {"fill": style.colour, "fill-opacity": "0.13"}, outlines)
        case "error_bars":
            faint = {"stroke": style.colour, "stroke-width": "0.7", "stroke-opacity": "0.55"}
            yield Mark(Layer.LINES, faint, _uprights(x, y, high))
        case "hline":
            across = _unbroken(np.array([frame.x.start, frame.x.end]), y[[0, 0]])
            yield replace(line(style, across), pinned="x")
        case "vlines":
            yield replace(line(style, _uprights(x, foot, top)), pinned="y")
        case "vspan":
            edges = _uprights(x, foot, top)
            boxes = [
                np.vstack([left, right[::-1]]) for left, right in zip(edges[::2], edges[1::2], strict=True)
            ]
            yield Mark(Layer.SHADING, {"fill": style.colour}, boxes, pinned="y")
        case "rug":
            yield replace(markers(style, _unbroken(x, foot - 3.5), diameter=4), pinned="y")


def _unbroken(*coordinates: Floats) -> list[Floats]:
    """The stretches between unknown points."""
    points = np.column_stack(coordinates)
    known = np.concatenate([[False], np.isfinite(points).all(axis=1), [False]])
    starts_and_ends = np.flatnonzero(np.diff(known)).reshape(-1, 2)
    points = points.clip(-_FAR_OUTSIDE, _FAR_OUTSIDE)
    return [points[start:end] for start, end in starts_and_ends]


def _corners(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Of a line of steps. Where the height stays the same there is none, which keeps the file small."""
    is_corner = np.ones(len(y), dtype=bool)
    is_corner[1:-1] = y[1:-1] != y[2:]
    return np.repeat(x[is_corner], 2)[:-1], np.repeat(y[is_corner], 2)[1:]


def _uprights(x: Floats, low: Floats, high: Floats) -> list[Floats]:
    return [row.reshape(2, 2) for piece in _unbroken(x, low, x, high) for row in piece]


def line(style: LineStyle, pieces: Sequence[Floats]) -> Mark:
    attributes = {"stroke": style.colour, "stroke-width": f"{style.width:g}"}
    if style.dashes:
        attributes["stroke-dasharray"] = " ".join(f"{dash * style.width:.3g}" for dash in style.dashes)
    return Mark(Layer.LINES, attributes, pieces if style.width else [])


def markers(style: LineStyle, pieces: Sequence[Floats], diameter: float) -> Mark:
    if style.marker is None:
        return Mark(Layer.MARKERS, {}, [])
    if style.marker == "x":
        attributes = {"stroke": style.colour, "stroke-width": "1"}
    elif style.hollow:
        attributes = {"fill": "#fff", "stroke": style.colour, "stroke-width": "0.9"}
        diameter -= 1
    else:
        attributes = {"fill": style.colour, "stroke": "#fff", "stroke-width": "0.5"}
    return Mark(Layer.MARKERS, attributes, pieces, stamp=marker_outline(style.marker, diameter))


def _dots(style: LineStyle, x: Floats, y: Floats, rows: Floats) -> Iterator[Mark]:
    """A mark for each shade. A dot that stands for more rows is darker."""
    points = np.column_stack([x, y])
    inside = (np.abs(points) < _FAR_OUTSIDE).all(axis=1)
    if not inside.any():
        return
    points, rows = points[inside], rows[inside]
    column, row = np.floor(points / _DOT_CELL).T
    _, first, cell = np.unique(column * 2 * _FAR_OUTSIDE + row, return_index=True, return_inverse=True)
    log_rows = np.log(np.bincount(cell, rows).clip(min=1))
    shades = np.rint((len(_DOT_OPACITIES) - 1) * log_rows / max(log_rows.max(), 1.5))
    for shade, opacity in enumerate(_DOT_OPACITIES):
        attributes = {
            "stroke": style.colour,
            "stroke-width": "2.1",
            "stroke-linecap": "round",
            "stroke-opacity": str(opacity),
        }
        if len(chosen := first[shades == shade]):
            yield Mark(Layer.AREAS, attributes, [points[chosen]], stamp=DOT)
