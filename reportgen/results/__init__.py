"""The frozen model that results.json stores. A report is made from this alone."""

from reportgen.results.base import Definition, Direction, Estimate, Stored, Verdict, merit
from reportgen.results.curves import (
    CalibrationBin,
    Coverage,
    Curves,
    Histogram,
    LabelMixUp,
    Line,
    OverTime,
    Scatter,
    ThresholdCounts,
    WorstSeries,
)
from reportgen.results.data import DataSummary
from reportgen.results.discovery import Discovery, WeakSlice
from reportgen.results.gaps import Gap
from reportgen.results.mistakes import SharedMistakes, WorstRow
from reportgen.results.model import Look, Provenance, StoredResults
from reportgen.results.runs import (
    Changes,
    ClassResult,
    Confusion,
    Cost,
    FoldResult,
    Importance,
    Repeated,
    RunDetails,
    RunResult,
    Scaling,
    SliceResult,
    Source,
    StressResult,
    TunedThreshold,
)
from reportgen.results.test_sets import AcrossTestSets, ResultsOnTestSet
from reportgen.results.trend import Trend, TrendPoint
from reportgen.results.verdicts import Comparison, Finding, GateResult, Headline, Severity

__all__ = [
    "AcrossTestSets",
    "CalibrationBin",
    "Changes",
    "ClassResult",
    "Comparison",
    "Confusion",
    "Cost",
    "Coverage",
    "Curves",
    "DataSummary",
    "Definition",
    "Direction",
    "Discovery",
    "Estimate",
    "Finding",
    "FoldResult",
    "Gap",
    "GateResult",
    "Headline",
    "Histogram",
    "Importance",
    "LabelMixUp",
    "Line",
    "Look",
    "OverTime",
    "Provenance",
    "Repeated",
    "ResultsOnTestSet",
    "RunDetails",
    "RunResult",
    "Scaling",
    "Scatter",
    "Severity",
    "SharedMistakes",
    "SliceResult",
    "Source",
    "Stored",
    "StoredResults",
    "StressResult",
    "ThresholdCounts",
    "Trend",
    "TrendPoint",
    "TunedThreshold",
    "Verdict",
    "WeakSlice",
    "WorstRow",
    "WorstSeries",
    "merit",
]
