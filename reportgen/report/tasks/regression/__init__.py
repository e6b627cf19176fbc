"""The report of a regression."""

from reportgen.report.tasks.interface import ChangeWording, TaskReport
from reportgen.report.tasks.regression.curves import curves
from reportgen.report.tasks.regression.forecasts import worst_series

REPORT = TaskReport(
    title="Regression",
    curves=curves,
    errors=worst_series,
    changes=ChangeWording(
        better="Nearer",
        worse="Further",
        caption="Rows whose prediction is nearer the truth than that of {baseline}, or further from it.",
    ),
)
