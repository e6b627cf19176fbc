"""The report of a binary classification."""

from reportgen.report.tasks.binary.confusion import confusion_matrices
from reportgen.report.tasks.binary.curves import curves
from reportgen.report.tasks.binary.facts import describe_positive_class, shared_threshold
from reportgen.report.tasks.interface import TaskReport

REPORT = TaskReport(
    title="Binary classification",
    curves=curves,
    errors=confusion_matrices,
    describe_truth=describe_positive_class,
    facts=shared_threshold,
)
