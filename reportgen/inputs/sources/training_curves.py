"""A series of values by training step, from a log file or from MLflow, made small enough to store."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.inputs.limits import LARGEST_NUMBER
from reportgen.results import Line

_STRETCHES = 150  # a long series keeps the lowest and the highest point of each


def training_curve(steps: Floats, values: Floats) -> Line:
    """The finite values by rising step, thinned but with their spikes. A repeated step's last one counts."""
    usable = (np.abs(values) <= LARGEST_NUMBER) & (np.abs(steps) <= LARGEST_NUMBER)
    # np.unique finds the first of each step, so it is given them backwards.
    x, last = np.unique(steps[usable][::-1], return_index=True)
    y = values[usable][::-1][last]
    if len(x) > 2 * _STRETCHES:
        points = {0, len(x) - 1}
        for stretch in np.array_split(np.arange(len(x)), _STRETCHES):
            points |= {stretch[y[stretch].argmin()], stretch[y[stretch].argmax()]}
        kept = sorted(points)
        x, y = x[kept], y[kept]
    return Line(x=x.tolist(), y=y.tolist())
