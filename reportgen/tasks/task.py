"""What shared code may ask of a task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reportgen.inference.sample import Sample
from reportgen.inputs import RunData, TaskGuessing, TaskReading
from reportgen.metrics.metric import Family, Metric
from reportgen.metrics.rows import ModelRows, Needs
from reportgen.metrics.tally import Tally
from reportgen.results import Curves, Finding
from reportgen.task_names import TaskName
from reportgen.tasks.evidence import Evidence

Check = Callable[[Evidence], Iterable[Finding]]
# From each run's sample of the whole test set, the runs and the confidence level, to each run's curves.
TraceCurves = Callable[[Mapping[str, Sample], Mapping[str, RunData], float], dict[str, Curves]]


@dataclass(frozen=True, kw_only=True)
class ClassCurves:
    hardest_by: str  # the key of the metric whose lowest classes get curves
    trace: Callable[[Mapping[str, Sample]], dict[str, Curves]]


@dataclass(frozen=True, kw_only=True)
class PerClass:
    """How each class is scored against the rest."""

    rows: Callable[[Any, int], ModelRows]  # from the task's rows and a class's index
    tally: type[Tally]
    metrics: Mapping[str, Metric]
    tabled: frozenset[Needs]  # which of them a class's results list. A gate may name any
    curves: ClassCurves | None = None


@dataclass(frozen=True, kw_only=True)
class Task:
    name: TaskName
    reading: TaskReading  # its config keys, and how its files become true values and predictions
    guessing: TaskGuessing = field(default_factory=TaskGuessing)  # for `compare` and `init`
    rows: type[ModelRows]
    tally: type[Tally]
    families: tuple[Family, ...]  # its metrics, in the order of the tables
    primary: tuple[str, ...]  # the default primary metric is the first of these that every run has
    main: tuple[str, ...]  # the default metrics of the main table
    settings: tuple[str, ...] = ()  # the top-level keys that bear on its values, beyond those of every task
    curves: TraceCurves | None = None
    checks: tuple[Check, ...] = ()
    per_class: PerClass | None = None

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return by_key(self.families)


def by_key(families: Iterable[Family]) -> dict[str, Metric]:
    return {metric.key: metric for family in families for metric in family.metrics}
