"""The multiclass task."""

from reportgen.tasks.multiclass.guessing import GUESSING
from reportgen.tasks.multiclass.reading import MulticlassReading
from reportgen.tasks.task import Task

TASK = Task(
    name="multiclass",
    reading=MulticlassReading(),
    guessing=GUESSING,
)
