"""The binary task."""

from reportgen.tasks.task import Task

TASK = Task(
    name="binary",
)
