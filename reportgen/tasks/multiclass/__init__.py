"""The multiclass task."""

from reportgen.tasks.task import Task

TASK = Task(
    name="multiclass",
)
