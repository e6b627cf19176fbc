"""Writes a short label beside a point, where it hides no other."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.report.content.charts import Series
from reportgen.report.content.font_metrics import text_width
from reportgen.report.plots.frames import Frame
from reportgen.report.plots.marks import Layer, Mark

_FONT_SIZE = 6.5
_POINT_RADIUS = 3.0
_GAPS = (1.0, 7.0, 13.0, 20.0, 28.0)  # from the marker's edge. Beyond the first, a line leads to the label
_DEGREES = (180, 0, 270, 90, 225, 315, 135, 45, 202, 248, 292, 338, 22, 68, 112, 158)


def point_labels(series: Sequence[Series], frame: Frame) -> Iterator[Mark]:
    """Earlier series choose their places first."""
    if not any(one.label for one in series):
        return
    points = [one for one in series if one.kind == "points" and len(one.x)]
    centres = np.column_stack(
        [frame.x.positions([one.x[0] for one in points]), frame.y.positions([one.y[0] for one in points])]
    )
    # What a label must avoid: a row for each box, with its centre, half its width and half its height.
    taken = np.column_stack([centres, np.full(centres.shape, _POINT_RADIUS)])
    for one, centre in zip(points, centres, strict=True):
        if not one.label:
            continue
        half_size = np.array([text_width(one.label) * _FONT_SIZE / 2 + 0.5, _FONT_SIZE * 0.45])
        direction, gap, shift = _best_place(centre, half_size, taken, frame)
        taken = np.vstack([taken, [*(centre + shift), *half_size]])
        at_point = [centre.reshape(1, 2)]
        if gap > _GAPS[0]:
            (x, y), (along_x, along_y) = direction * _POINT_RADIUS, direction * gap
            leader = f"m{x:.1f} {y:.1f}l{along_x:.1f} {along_y:.1f}"
            thin = {"stroke": "#14181f", "stroke-width": "0.35"}
            yield Mark(Layer.LABELS, thin, at_point, stamp=leader, run=one.style.run)
        attributes = {
            "dx": f"{shift[0]:.1f}",
            "dy": f"{shift[1] + _FONT_SIZE * 0.35:.1f}",
            "fill": "#14181f",
            "font-size": str(_FONT_SIZE),
            "text-anchor": "middle",
        }
        yield Mark(Layer.LABELS, attributes, at_point, text=one.label, run=one.style.run)


def _best_place(
    centre: Floats, half_size: Floats, taken: Floats, frame: Frame
) -> tuple[Floats, float, Floats]:
    """The nearest that covers least: its direction, its gap, and how far its centre is from the point."""
    angles = np.radians(np.tile(_DEGREES, len(_GAPS)))
    gaps = np.repeat(_GAPS, len(_DEGREES))
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    shifts = directions * (_POINT_RADIUS + gaps[:, None] + half_size)
    places = centre + shifts

    distances = np.abs(places[:, None] - taken[:, :2])
    covered = (half_size + taken[:, 2:] - distances).clip(min=0).prod(axis=2).sum(axis=1)
    top_left, bottom_right = (frame.x.start, frame.y.end), (frame.x.end, frame.y.start)
    is_inside = ((places - half_size >= top_left) & (places + half_size <= bottom_right)).all(axis=1)
    # With no line to its own point, a label right beside another would seem to be that one's.
    neighbours = (distances < half_size + taken[:, 2:] + 2).all(axis=2).sum(axis=1)
    is_ambiguous = (gaps == _GAPS[0]) & (neighbours > 1)
    best = int(np.argmin(np.where(is_inside, covered.round() + is_ambiguous, math.inf)))
    return directions[best], float(gaps[best]), shifts[best]
