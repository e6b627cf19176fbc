"""The runs on one set of rows: the whole test set, a slice, or either seen as one class against the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Codes
from reportgen.evaluation.measure.folds import Folds
from reportgen.evaluation.measure.tallying import Sample, class_tally
from reportgen.evaluation.plan import Plan, offers
from reportgen.inference.differences import Difference, unpaired
from reportgen.inference.estimates import estimate
from reportgen.inference.measurement import Measured, Measurement, measure
from reportgen.inference.paired import FOLD_TEST, paired
from reportgen.inputs import RunData, Truth
from reportgen.metrics.metric import Metric
from reportgen.metrics.multiclass_tally import MulticlassTally
from reportgen.metrics.tally import Tally
from reportgen.results import Estimate

Pair = tuple[str, str]


@dataclass
class Assessment:
    """One metric in one scope. It holds no rows, so it is cheap to keep."""

    estimates: dict[str, Estimate] = field(default_factory=dict)
    differences: dict[Pair, Difference] = field(default_factory=dict)
    support: dict[str, float] = field(default_factory=dict)  # the independent units behind each value
    rounding: dict[str, float] = field(default_factory=dict)  # how far floating point alone can move it
    row_tests: dict[Pair, str] = field(default_factory=dict)  # why a pair with folds was tested by rows
    trainings: dict[str, list[float]] = field(default_factory=dict)
    undefined_by_truth: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Scope:
    plan: Plan
    runs: dict[str, RunData]
    samples: dict[str, Sample]  # paired runs share one
    tallies: dict[str, list[Tally]]
    folds: Folds
    is_slice: bool

    @classmethod
    def of(cls, plan: Plan, runs: Sequence[RunData], rows: Mapping[Truth, Codes] | None = None) -> "Scope":
        """With `rows`, a run whose test set is not among them is left out."""
        runs = [run for run in runs if rows is None or run.truth in rows]
        truths = dict.fromkeys(run.truth for run in runs)
        by_truth = {truth: Sample.of(plan, truth, rows[truth] if rows else None) for truth in truths}
        samples = {run.name: by_truth[run.truth] for run in runs}
        tallies = {run.name: [samples[run.name].tally(plan, t) for t in run.trainings] for run in runs}
        folds = Folds(plan, samples[runs[0].name].rows)
        return cls(plan, {run.name: run for run in runs}, samples, tallies, folds, rows is not None)

    def of_class(self, index: int, *, labels_only: bool = False) -> "Scope":
        tallies = {
            name: [class_tally(self.plan, t, index, labels_only=labels_only) for t in own]
            for name, own in self.tallies.items()
        }
        return replace(self, tallies=tallies, folds=self.folds.of_class(index))

    def each_class(self) -> Iterator["Scope"]:
        """Of a multiclass task. Each class is sorted once, for its own metrics and for the averages."""
        sources = {
            name: [t.each_class() for t in own if isinstance(t, MulticlassTally)]
            for name, own in self.tallies.items()
        }
        for index in range(len(self.plan.dataset.classes)):
            tallies: dict[str, list[Tally]] = {
                name: [next(source) for source in own] for name, own in sources.items()
            }
            yield replace(self, tallies=tallies, folds=self.folds.of_class(index))
            for sample in self.samples.values():
                sample.design.forget_tables()
        for own in sources.values():
            for source in own:
                next(source, None)

    def assess(self, metric: Metric, pairs: Sequence[Pair] = ()) -> Assessment:
        level, result = self.plan.level, Assessment()
        together: dict[int, list[str]] = {}
        for name, run in self.runs.items():
            if metric.needs in offers(run):
                together.setdefault(id(self.samples[name]), []).append(name)
        places: dict[str, tuple[Measurement, int]] = {}
        for names in together.values():
            measurement = measure(
                metric, self.samples[names[0]].design, [self.tallies[name] for name in names]
            )
            for index, (name, outcome) in enumerate(zip(names, measurement.runs, strict=True)):
                places[name] = measurement, index
                result.estimates[name] = estimate(measurement, index, level)
                if isinstance(outcome, Measured):
                    result.trainings[name] = outcome.values
                    result.support[name], result.rounding[name] = measurement.support, outcome.rounding
                elif outcome.by_truth:
                    result.undefined_by_truth.add(name)
        for pair in pairs:
            if all(name in result.trainings for name in pair):
                self._compare(metric, pair, places, result)
        return result

    def _changed_rows(self, pair: Pair) -> int:
        own, others = (self.tallies[name] for name in pair)
        if len(own) > 1 or len(others) > 1 or own[0].label is None:
            return 0
        return int(np.count_nonzero(own[0].label != others[0].label))

    def _compare(
        self, metric: Metric, pair: Pair, places: dict[str, tuple[Measurement, int]], result: Assessment
    ) -> None:
        name, other = pair
        (measurement, index), (other_measurement, other_index) = places[name], places[other]
        if measurement is other_measurement:
            changed = self._changed_rows(pair) if metric.needs == "labels" else 0
            by_fold, why_rows = self.folds.pair(self.runs[name], self.runs[other], metric)
            difference = paired(
                measurement, index, other_index, by_fold, in_slice=self.is_slice, changed_rows=changed
            )
            if why_rows and not (difference and difference.method.startswith(FOLD_TEST)):
                result.row_tests[pair] = why_rows
        else:
            difference = unpaired(
                result.estimates[name],
                result.estimates[other],
                metric.direction,
                (self.plan.level, self.plan.level),
                support=min(measurement.support, other_measurement.support),
                rounding=result.rounding[name] + result.rounding[other],
            )
        if difference:
            result.differences[pair] = difference
