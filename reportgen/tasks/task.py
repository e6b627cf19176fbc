"""What shared code may ask of a task."""

from dataclasses import dataclass, field

from reportgen.inputs import TaskGuessing, TaskReading
from reportgen.task_names import TaskName


@dataclass(frozen=True, kw_only=True)
class Task:
    name: TaskName
    reading: TaskReading  # its config keys, and how its files become true values and predictions
    guessing: TaskGuessing = field(default_factory=TaskGuessing)  # for `compare` and `init`
