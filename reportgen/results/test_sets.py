"""The results on each of several test sets, and what they say together."""

from reportgen.results.base import Definition, Stored
from reportgen.results.data import DataSummary
from reportgen.results.discovery import Discovery
from reportgen.results.gaps import Gap
from reportgen.results.mistakes import SharedMistakes
from reportgen.results.runs import RunResult, Source
from reportgen.results.sweep import Sweep
from reportgen.results.trend import Trend
from reportgen.results.verdicts import Comparison, Finding, Headline

# The top-level fields that hold for every test set. One that the data decides belongs in the class below.
SHARED_BY_TEST_SETS = (
    "name",
    "description",
    "task",
    "baseline",
    "primary_metric",
    "confidence_level",
    "created",
    "protected_columns",
    "look",
)


class ResultsOnTestSet(Stored):
    """Apart from `name` and `truth`, each field is what the top level would hold for this test set alone."""

    name: str
    headline: Headline
    data: DataSummary
    runs: list[RunResult]
    comparisons: list[Comparison] = []
    findings: list[Finding] = []
    findings_set_aside: list[Finding] = []
    discovery: Discovery | None = None
    shared_mistakes: SharedMistakes | None = None
    gaps: list[Gap] = []
    sweep: Sweep | None = None
    trend: Trend | None = None
    main_metrics: list[str]
    definitions: dict[str, Definition]
    class_definitions: dict[str, Definition] = {}
    truth: list[Source] = []


class AcrossTestSets(Stored):
    text: str  # the verdict to quote
    mean_ranks: dict[str, float]  # on the primary metric, the best first
    leader_changes: bool = False  # no run has the best value on every test set
    change_is_significant: bool = False  # two leaders each clearly beat the other, on their own test sets
