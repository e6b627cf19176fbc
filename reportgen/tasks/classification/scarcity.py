"""When a class has too few rows for the intervals to hold. The limits follow docs/statistics.md."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.formatting import counted, listed
from reportgen.inference.design import Design
from reportgen.tasks.evidence import FEWEST_GROUPS, quoted

_FEWEST_OF_TWO_CLASSES = 30
_FEWEST_OF_MANY_CLASSES = 15
_FEWEST_UNITS_OF_A_CLASS = 10


def scarce_classes(design: Design, classes: Sequence[str]) -> Iterator[str]:
    rows = design.counts.class_rows // design.sampling.repetitions
    # Of many classes, one with no true row is only a label that a run predicted.
    fewest, least = (_FEWEST_OF_TWO_CLASSES, 0) if len(classes) == 2 else (_FEWEST_OF_MANY_CLASSES, 1)
    few = [index for index in np.argsort(rows, kind="stable").tolist() if least <= rows[index] < fewest]
    if len(few) == 1:
        yield f"class {quoted(classes[few[0]])} has only {counted(int(rows[few[0]]), 'row')}"
    elif few:
        names = listed([quoted(classes[index]) for index in few], 3)
        yield f"classes {names} have fewer than {fewest} rows each"
    elif not design.is_plain and round(design.effective_units) >= FEWEST_GROUPS:
        units = design.class_units
        scarcest = int(np.where(units > 0, units, np.inf).argmin())
        if (worth := round(units[scarcest])) < _FEWEST_UNITS_OF_A_CLASS:
            unit = "group" if design.sampling.is_grouped else "equal row"
            yield f"class {quoted(classes[scarcest])} has the worth of only {counted(worth, unit)}"
