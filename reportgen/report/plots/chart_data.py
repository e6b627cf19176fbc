"""A chart as the data from which templates/script/charts.js draws it."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.report.content.charts import Chart
from reportgen.report.content.text import printable
from reportgen.report.plots.drawing import marks_in_frame
from reportgen.report.plots.frames import Scale, Size, frame_of
from reportgen.report.plots.further_runs import Step
from reportgen.report.plots.marks import Mark
from reportgen.report.plots.shapes import DOT
from reportgen.report.plots.svg import picture

Data = dict[str, object]


def chart_data(chart: Chart, steps: Sequence[Step], size: Size, run_numbers: Mapping[str, int]) -> Data:
    """A frame for each step. A mark's points are positions in its own step's frame."""
    frames: list[Data] = []
    marks: list[Data] = []
    for index, step in enumerate(steps):
        frame = frame_of(chart, step.ranges, size)
        frames.append({"svg": picture(frame), "x": _scale(frame.x), "y": _scale(frame.y)})
        for mark in marks_in_frame(step.series, frame):
            run = None if mark.run is None else run_numbers[mark.run]
            marks.append({"frame": index, "run": run, **_mark(mark)})
    return {"title": printable(chart.title), "alt": printable(chart.alt), "frames": frames, "marks": marks}


def _scale(scale: Scale) -> Data:
    return {"low": scale.range.low, "high": scale.range.high, "start": scale.start, "end": scale.end}


def _mark(mark: Mark) -> Data:
    # Dots are by far the most numerous points, and each is twice as wide as this rounding.
    pieces = [piece.round() for piece in mark.pieces] if mark.stamp == DOT else mark.pieces
    return {
        "layer": mark.layer,
        "attributes": mark.attributes,
        "stamp": mark.stamp,
        "text": mark.text,
        "pinned": mark.pinned,
        "pieces": [_differences(piece) for piece in pieces],
    }


def _differences(piece: Floats) -> object:
    """The x and the y of each point less those of the one before, in tenths of a point: these pack well."""
    tenths = np.rint(piece.T * 10).astype(int)
    tenths[:, 1:] -= tenths[:, :-1].copy()
    return tenths.tolist()
