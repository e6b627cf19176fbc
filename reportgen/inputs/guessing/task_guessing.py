"""What `compare` and `init` ask of a task. Each task answers in its own `guessing.py`, if at all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from reportgen.inputs.columns.task_reading import TaskReading
from reportgen.inputs.guessing.preview import Preview
from reportgen.task_names import TaskName


@dataclass(frozen=True, kw_only=True)
class TaskGuessing:
    # Why the files are of this task, to follow "as", or None if they are not. It raises if it cannot tell.
    # A task without it is never guessed.
    recognise: Callable[[Preview], str | None] | None = None
    # Adds to the settings what the files suggest, and returns a sentence on each addition.
    complete: Callable[[Preview, dict[str, Any]], list[str]] | None = None
    # The gate that `init` suggests, as YAML.
    starter_gate: str | None = None


class GuessableTask(Protocol):
    @property
    def name(self) -> TaskName: ...

    @property
    def reading(self) -> TaskReading: ...

    @property
    def guessing(self) -> TaskGuessing: ...
