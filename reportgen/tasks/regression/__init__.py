"""The regression task."""

from reportgen.tasks.regression.guessing import GUESSING
from reportgen.tasks.regression.reading import RegressionReading
from reportgen.tasks.task import Task

TASK = Task(
    name="regression",
    reading=RegressionReading(),
    guessing=GUESSING,
)
