"""Checks on the test set. The limits of `small_sample` follow the simulation in docs/statistics.md."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.formatting import counted, listed
from reportgen.inference.design import Design
from reportgen.inputs import Dataset
from reportgen.results import Finding
from reportgen.tasks.evidence import Evidence, about, quoted

_FEWEST_ROWS = 100
_FEWEST_OF_TWO_CLASSES = 30
_FEWEST_OF_MANY_CLASSES = 15
_FEWEST_GROUPS = 20
_FEWEST_UNITS_OF_A_CLASS = 10


def small_sample(evidence: Evidence) -> Iterator[Finding]:
    for owner, sample in evidence.test_sets().items():
        causes = [*_few_units(sample.design), *_scarce_classes(sample.design, evidence.classes)]
        if causes:
            yield Finding(
                code="small_sample",
                severity="warning",
                run=owner,
                title="The sample is small",
                message=about(
                    owner, f"{listed(causes)}. Intervals can then cover the truth less often than they claim."
                ),
                advice="Treat the intervals as rough, and test on more data before a close call.",
            )


def _few_units(design: Design) -> Iterator[str]:
    is_grouped, worth = design.sampling.is_grouped, round(design.effective_units)
    if design.rows < _FEWEST_ROWS:
        yield f"the test set has only {counted(design.rows, 'row')}"
    elif not is_grouped and design.effective_units < _FEWEST_ROWS:
        yield f"uneven weights leave the worth of only {counted(worth, 'row')}"
    if is_grouped and worth < _FEWEST_GROUPS:
        uneven = f", so uneven that they count as {worth}" if worth < design.units else ""
        yield f"there are only {counted(design.units, 'group')}{uneven}"


def _scarce_classes(design: Design, classes: Sequence[str]) -> Iterator[str]:
    rows = design.counts.class_rows
    if not len(rows):
        return
    # Of many classes, one with no true row is only a label that a run predicted.
    fewest, least = (_FEWEST_OF_TWO_CLASSES, 0) if len(classes) == 2 else (_FEWEST_OF_MANY_CLASSES, 1)
    few = [index for index in np.argsort(rows, kind="stable").tolist() if least <= rows[index] < fewest]
    if len(few) == 1:
        yield f"class {quoted(classes[few[0]])} has only {counted(int(rows[few[0]]), 'row')}"
    elif few:
        names = listed([quoted(classes[index]) for index in few], 3)
        yield f"classes {names} have fewer than {fewest} rows each"
    elif not design.is_plain and round(design.effective_units) >= _FEWEST_GROUPS:
        units = design.class_units
        scarcest = int(np.where(units > 0, units, np.inf).argmin())
        if (worth := round(units[scarcest])) < _FEWEST_UNITS_OF_A_CLASS:
            unit = "group" if design.sampling.is_grouped else "equal row"
            yield f"class {quoted(classes[scarcest])} has the worth of only {counted(worth, unit)}"


def rows_dropped(dataset: Dataset) -> Iterator[Finding]:
    dropped = {cause: rows for cause, rows in dataset.dropped.items() if rows}
    if dropped:
        causes = listed([f"{counted(rows, 'row')} {cause}" for cause, rows in dropped.items()])
        yield Finding(
            code="rows_dropped",
            severity="warning",
            run=None,
            title="Rows were left out",
            message=f"Left out: {causes}.",
            advice="Check that they are not the hard ones: the values describe only the rows that remain.",
        )
