"""All of a report that is particular to a task. Sections ask for what they need, never which task it is."""

from importlib import import_module

from reportgen.report.tasks.interface import ChangeWording, TaskReport
from reportgen.results import StoredResults


def task_report(results: StoredResults) -> TaskReport:
    report: TaskReport = import_module(f"reportgen.report.tasks.{results.task}").REPORT
    return report


__all__ = ["ChangeWording", "TaskReport", "task_report"]
