"""The top of results.json."""

from typing import Literal, Self

from pydantic import JsonValue, model_validator

from reportgen.results.base import Definition, Stored
from reportgen.results.runs import RunResult, Source
from reportgen.results.verdicts import Comparison, Finding, GateResult, Headline, Trend, unchecked_gates
from reportgen.task_names import TaskName


class DataSummary(Stored):
    """The baseline's test set, which every run shares when `paired`."""

    rows: int
    paired: bool
    class_shares: dict[str, float] = {}  # weighted, in display order
    positive: str | None = None
    weighted: bool = False
    groups: int | None = None
    series: int | None = None
    times: int | None = None  # how many different ones
    folds: int | None = None  # in each repetition
    repetitions: int | None = None  # of cross-validation, if it was repeated. `rows` counts those of all
    same_folds: bool = False  # each fold's name stands for the same rows in every run that has folds
    dropped: dict[str, int] = {}
    notes: list[str] = []  # what was inferred rather than told
    fingerprint: str  # changes when the test set does


class Provenance(Stored):
    versions: dict[str, str]
    commit: str | None = None  # of the config's repository; ends in "-dirty" with uncommitted changes
    config: Source | None = None
    truth: list[Source] = []
    settings: dict[str, JsonValue] = {}  # those that bear on the values


class Look(Stored):
    logo: str | None = None  # a data: URI
    accent: str | None = None
    sections: list[str] | None = None
    templates: dict[str, str] = {}  # file name: source
    paper: Literal["A4", "Letter"] = "A4"
    runs: list[str] | None = None  # those that figures draw; by default the baseline and the best


class StoredResults(Stored):
    format: Literal[1] = 1
    name: str
    title: str
    description: str | None = None
    task: TaskName
    baseline: str
    primary_metric: str
    main_metrics: list[str]  # the primary one first
    confidence_level: float
    created: str  # ISO 8601, UTC
    headline: Headline
    data: DataSummary
    runs: list[RunResult]
    comparisons: list[Comparison] = []
    findings: list[Finding] = []  # the gravest first
    findings_set_aside: list[Finding] = []  # among many runs, those that only say that a loser is poor
    gates: list[GateResult] = []
    trend: Trend | None = None
    definitions: dict[str, Definition]  # of the metrics that some run's columns allow, in table order
    class_definitions: dict[str, Definition] = {}  # of every metric in `runs[].classes`
    provenance: Provenance
    look: Look = Look()

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        runs = {self.baseline, *self.headline.ranking, *(c.run for c in self.comparisons)}
        runs |= {*self.headline.contenders, *(self.look.runs or ())}
        metrics = {self.primary_metric, *self.main_metrics, *(c.metric for c in self.comparisons)}
        unknown = (runs - {run.name for run in self.runs}) | (metrics - self.definitions.keys())
        if unknown:
            raise ValueError(f"{min(unknown)!r} is named but not there")
        return self

    @property
    def passed(self) -> bool:
        """Whether no gate failed. Some may be `unchecked`."""
        return all(gate.passed for gate in self.gates)

    @property
    def unchecked(self) -> list[GateResult]:
        """The checks of each gate that passed only because it could test nothing of a run."""
        return unchecked_gates(self.gates)

    @property
    def outcome(self) -> Literal["failed", "unchecked", "passed"] | None:
        """Of the gates as a whole, or None if there are none."""
        if not self.gates:
            return None
        if not self.passed:
            return "failed"
        return "unchecked" if self.unchecked else "passed"

    @property
    def accepted(self) -> bool:
        """Whether this build was made with --accept."""
        return self.trend is not None and self.trend.points[-1].accepted

    def run(self, name: str) -> RunResult:
        """Raises KeyError if no run has that name."""
        return {run.name: run for run in self.runs}[name]
