"""What shared code may ask of a task."""

from dataclasses import dataclass

from reportgen.task_names import TaskName


@dataclass(frozen=True, kw_only=True)
class Task:
    name: TaskName
