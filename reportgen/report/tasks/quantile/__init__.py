"""The report of predicted quantiles."""

from reportgen.report.tasks.interface import ChangeWording, TaskReport
from reportgen.report.tasks.quantile.curves import curves
from reportgen.report.tasks.quantile.facts import facts

REPORT = TaskReport(
    title="Quantile regression",
    curves=curves,
    facts=facts,
    changes=ChangeWording(
        better="Better",
        worse="Worse",
        caption="Rows whose pinball loss is lower than that of {baseline}, or higher.",
    ),
    row_score="Nearest quantile",
)
