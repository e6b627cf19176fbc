"""Writes a frame and its marks as an SVG picture."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from reportgen.report.content.styles import LineStyle
from reportgen.report.content.text import printable
from reportgen.report.plots.frames import FONT_SIZE, Frame
from reportgen.report.plots.marks import Layer, Mark, line, markers

# With a space after a comma, WeasyPrint loses the quoted families that follow.
_FONTS = "'Report Sans','Source Sans 3','Segoe UI',Helvetica,Arial,'Liberation Sans',sans-serif"
_TEXT_GREY, _AXIS_GREY, _GRID_GREY = "#565e6a", "#8b929c", "#e8eaee"
_NAMESPACE = "http://www.w3.org/2000/svg"
_MARK_DEFAULTS = {"fill": "none", "stroke-linejoin": "round"}


def picture(frame: Frame, marks: Iterable[Mark] = ()) -> str:
    width, height = frame.size
    root = Element("svg", xmlns=_NAMESPACE, viewBox=f"0 0 {width:g} {height:g}")
    root.attrib |= {"width": f"{width:g}pt", "height": f"{height:g}pt"}
    root.attrib |= {"font-family": _FONTS, "font-size": str(FONT_SIZE)}
    _add_axes(root, frame)
    # An inner <svg> clips what it holds, and needs no id that another picture on the page could share.
    box = {"x": frame.x.start, "y": frame.y.end}
    box |= {"width": frame.x.end - frame.x.start, "height": frame.y.start - frame.y.end}
    area = SubElement(root, "svg", {name: f"{length:g}" for name, length in box.items()})
    area.attrib |= {"viewBox": " ".join(area.attrib.values()), **_MARK_DEFAULTS}
    _add_marks(area, sorted(marks, key=lambda mark: mark.layer))
    return tostring(root, encoding="unicode")


def legend_sample(style: LineStyle) -> str:
    """A short stretch of the line, with its marker."""
    root = Element("svg", _MARK_DEFAULTS, xmlns=_NAMESPACE, viewBox="0 0 24 10")
    stretch = line(style, [np.array([[0, 5], [24, 5]])])
    if style.filled:
        stretch = Mark(Layer.AREAS, {"fill": style.colour}, [np.array([[5, 1], [19, 1], [19, 9], [5, 9]])])
    marker = markers(style, [np.array([[12, 5]])], diameter=5.6)
    _add_marks(root, [mark for mark in (stretch, marker) if mark.pieces])
    return tostring(root, encoding="unicode")


def _add_text(parent: Element, text: str, x: float, y: float, **attributes: str) -> None:
    if text:
        SubElement(parent, "text", attributes, x=f"{x:.1f}", y=f"{y:.1f}").text = printable(text)


def _add_axes(root: Element, frame: Frame) -> None:
    left, right, foot, top = frame.x.start, frame.x.end, frame.y.start, frame.y.end
    x_ticks = zip(frame.x.positions(frame.x.ticks.values), frame.x.ticks.labels, strict=True)
    y_ticks = zip(frame.y.positions(frame.y.ticks.values), frame.y.ticks.labels, strict=True)
    centred = SubElement(root, "g", {"fill": _TEXT_GREY, "text-anchor": "middle"})
    flush_right = SubElement(root, "g", {"fill": _TEXT_GREY, "text-anchor": "end"})
    grid = []
    for x, label in x_ticks:
        if left - 0.1 <= x <= right + 0.1:
            grid.append(f"M{x:.1f} {foot:g}V{top:g}")
            _add_text(centred, label, x, foot + 3 + FONT_SIZE * 0.8)
    for y, label in y_ticks:
        if top - 0.1 <= y <= foot + 0.1:
            grid.append(f"M{left:g} {y:.1f}H{right:g}")
            _add_text(flush_right, label, left - 3, y + FONT_SIZE * 0.35)
    _add_text(centred, frame.x.label, (left + right) / 2, frame.size[1] - 2.5)
    _add_text(centred, frame.y.label, -(top + foot) / 2, 7, transform="rotate(-90)")

    thin = {"fill": "none", "stroke-width": "0.5"}
    SubElement(root, "path", thin, d="".join(grid), stroke=_GRID_GREY)
    SubElement(root, "path", thin, d=f"M{left:g} {top:g}V{foot:g}H{right:g}", stroke=_AXIS_GREY)


def _path(mark: Mark) -> str:
    """templates/script/charts.js draws marks in the same way."""
    pieces = [[f"{x:g} {y:g}" for x, y in piece.round(1).tolist()] for piece in mark.pieces]
    if mark.stamp:
        return "".join(f"M{point}{mark.stamp}" for piece in pieces for point in piece)
    return "".join(f"M{'L'.join(piece)}" for piece in pieces)


def _add_marks(parent: Element, marks: Sequence[Mark]) -> None:
    """Each has an element of its own. In a shared one, a marker's white edge would cut through the next."""
    for mark in marks:
        if mark.text:
            x, y = mark.pieces[0][0]
            _add_text(parent, mark.text, x, y, **mark.attributes)
        else:
            SubElement(parent, "path", dict(mark.attributes), d=_path(mark))
