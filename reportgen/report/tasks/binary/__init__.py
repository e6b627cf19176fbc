"""The report of a binary classification."""

from reportgen.report.tasks.binary.confusion import confusion_matrices
from reportgen.report.tasks.binary.curves import curves
from reportgen.report.tasks.binary.facts import decision_facts, describe_positive_class
from reportgen.report.tasks.interface import TaskReport

REPORT = TaskReport(
    title="Binary classification",
    curves=curves,
    errors=confusion_matrices,
    describe_truth=describe_positive_class,
    facts=decision_facts,
)
