"""What a relative gate measures against: the baseline, or the accepted build."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.evaluation.conclude.past_builds import PastValue, is_testable, mean_of_builds
from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan, PlannedGate
from reportgen.formatting import listed
from reportgen.history import History, Record, Summary
from reportgen.inference.differences import Difference, unpaired


@dataclass(frozen=True)
class Reference:
    name: str
    value: float | None = None
    difference: Difference | None = None
    note: str = ""  # with no value, the reason
    excused: bool = False  # the gate passes whatever the difference
    error_bound: float | None = None  # of the value, if it came from bins


@dataclass(frozen=True)
class References:
    plan: Plan
    history: History | None
    now: Summary  # this build
    require_accepted: bool = False

    def by_slice(
        self, planned: PlannedGate, run: str, evidence: dict[str | None, Assessment]
    ) -> dict[str | None, Reference | None]:
        """For each slice that the run has rows in. One new slice is excused even if a build is required."""
        references = {
            label: self._find(planned, run, label, found)
            for label, found in evidence.items()
            if run in found.estimates
        }
        is_required = self.require_accepted and planned.gate.against == "accepted" and not self.now.accepted
        absent = {label: one for label, one in references.items() if one and one.value is None}
        if is_required and len(absent) == len(references):
            return {label: _required(one) for label, one in absent.items()}
        return references

    def _find(self, planned: PlannedGate, run: str, label: str | None, found: Assessment) -> Reference | None:
        gate = planned.gate
        if gate.max_drop is None and gate.min_gain is None:
            return None
        if gate.against == "accepted":
            return self._accepted(planned, run, label, found)
        name = self.plan.baseline
        estimate = found.estimates.get(name)
        if estimate is None:
            return Reference(name, note=f"{name} has no rows in this slice", excused=True)
        if estimate.value is None:
            excused = label is not None and name in found.undefined_by_truth
            return Reference(name, note=f"it is undefined for {name}, as {estimate.reason}", excused=excused)
        return Reference(
            name, estimate.value, found.differences.get((run, name)), error_bound=estimate.error_bound
        )

    def _accepted(self, planned: PlannedGate, run: str, label: str | None, found: Assessment) -> Reference:
        assert self.history is not None
        records = self.history.accepted(run, planned.gate.builds, self.now.test_set_name)
        if not records:
            return Reference("", note="the history has no accepted build of this run yet", excused=True)
        name = f"the accepted build of {records[0].summary.created[:10]}"
        class_name = None if planned.class_index is None else self.plan.dataset.classes[planned.class_index]
        builds: list[Record] = []
        past: list[PastValue] = []
        for record in records:
            estimate = record.estimate(run, planned.metric.key, label, class_name)
            if estimate is None or estimate.value is None:
                continue
            if past and is_testable(past[0].estimate) and not is_testable(estimate):
                continue  # it passed for want of rows, and would leave every later build untested
            then = record.summary
            builds.append(record)
            past.append(PastValue(estimate, then.confidence_level, then.runs[run].test_set))
        if not past:
            return Reference(
                name, note=f"{name} has no such value (`--accept` pins a newer build)", excused=True
            )
        if planned.gate.builds > 1:
            since = builds[0].summary.created[:10]
            name = f"the mean of {len(past)} of {planned.gate.builds} builds, from {since}"
        mean = mean_of_builds(past, planned.metric.direction)
        difference = unpaired(
            found.estimates[run],
            mean.estimate,
            planned.metric,
            (self.plan.level, mean.level),
            support=found.support.get(run, 1.0),
            rounding=2 * found.rounding.get(run, 0.0),
        )
        note = "; ".join(self._changes_since(builds, planned, run))
        error_bound = max(one.estimate.error_bound or 0.0 for one in past)
        return Reference(
            name, mean.estimate.value, mean.widen(difference), note, self.now.accepted, error_bound
        )

    def _changes_since(self, records: list[Record], planned: PlannedGate, run: str) -> Iterator[str]:
        now, builds = self.now.runs[run], [record.summary for record in records]
        other_configs = {config for build in builds if (config := build.config_unlike(self.now))}
        if other_configs:
            yield f"that reference came from another config, {listed(sorted(other_configs))}"
        if any(build.runs[run].test_set != now.test_set for build in builds):
            is_tested = planned.gate.significant or planned.gate.max_drop is None
            yield "the test set has changed" + ("" if is_tested else ", so consider `significant: true`")
        if any(build.runs[run].settings != now.settings for build in builds):
            yield "the settings have changed"
        is_scaled = planned.metric.only_with == "forecast"
        if is_scaled and any(build.runs[run].training_data != now.training_data for build in builds):
            yield "the training data has changed, and with it the scale"
        classes = len(self.plan.dataset.classes)
        if planned.metric.divides_by_classes and any(
            len(one.classes.get(run, ())) != classes for one in records
        ):
            yield "the number of labels, by which it divides, has changed, so consider a micro average"
        key = planned.metric.key
        if any(build.own_metrics.get(key) != self.now.own_metrics.get(key) for build in builds):
            yield f"the function of {key} has changed"
        if self.now.accepted:
            yield "this build is now the accepted one"


def _required(absent: Reference) -> Reference:
    note = f"{absent.note}, and one is required. Restore the history or the run's name, or use `--accept`"
    return replace(absent, note=note, excused=False)
