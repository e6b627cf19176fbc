"""The regression task."""

from reportgen.tasks.task import Task

TASK = Task(
    name="regression",
)
