"""Checks on the test set. The limits of `small_sample` follow the simulation in docs/statistics.md."""

from collections.abc import Iterator

from reportgen.formatting import counted, listed
from reportgen.inference.design import Design
from reportgen.inputs import Dataset
from reportgen.results import Finding
from reportgen.tasks.evidence import FEWEST_GROUPS, Evidence, about
from reportgen.tasks.task import Task

_FEWEST_ROWS = 100
_FEWEST_TIME_STEPS = 30


def small_sample(task: Task, evidence: Evidence) -> Iterator[Finding]:
    for owner, sample in evidence.test_sets().items():
        causes = [*_few_units(sample.design), *task.shortfalls(sample.design, evidence.classes)]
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
    timeline = design.sampling.timeline
    rows = design.rows // design.sampling.repetitions
    if rows < _FEWEST_ROWS:
        yield f"the test set has only {counted(rows, 'row')}"
    elif not is_grouped and design.effective_units < _FEWEST_ROWS:
        yield f"uneven weights leave the worth of only {counted(worth, 'row')}"
    if is_grouped and worth < FEWEST_GROUPS:
        uneven = f", so uneven that they count as {worth}" if worth < design.units else ""
        yield f"there are only {counted(design.units, 'group')}{' or series' if timeline else ''}{uneven}"
    if timeline and not is_grouped and timeline.steps < min(_FEWEST_TIME_STEPS, rows):
        yield f"there are only {counted(timeline.steps, 'time step')}"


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


def run_not_finished(dataset: Dataset) -> Iterator[Finding]:
    for run in dataset.runs:
        if run.tracked_state:
            yield Finding(
                code="run_not_finished",
                severity="warning",
                run=run.name,
                title=f"An MLflow run {run.tracked_state}",
                message=f"The MLflow run behind {run.name} {run.tracked_state}.",
                advice="Check that `run_id` names the run that you mean, and that its predictions are whole.",
            )
