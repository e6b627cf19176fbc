"""All that is particular to a task. Shared code asks a task for what it needs, never which task it is."""

from importlib import import_module

from reportgen.task_names import TaskName
from reportgen.tasks.task import Task


def task_named(name: TaskName) -> Task:
    task: Task = import_module(f"reportgen.tasks.{name}").TASK
    return task


__all__ = ["Task", "task_named"]
