"""What a relative gate measures against: the baseline, or the accepted build."""

from dataclasses import dataclass

from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan, PlannedGate
from reportgen.history import History, Summary
from reportgen.inference.differences import Difference, unpaired


@dataclass(frozen=True)
class Reference:
    name: str
    value: float | None = None
    difference: Difference | None = None
    note: str = ""  # with no value, the reason
    excused: bool = False  # the gate passes whatever the difference


@dataclass(frozen=True)
class References:
    plan: Plan
    history: History | None
    now: Summary  # this build

    def find(self, planned: PlannedGate, run: str, label: str | None, found: Assessment) -> Reference | None:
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
        return Reference(name, estimate.value, found.differences.get((run, name)))

    def _accepted(self, planned: PlannedGate, run: str, label: str | None, found: Assessment) -> Reference:
        assert self.history is not None
        record = self.history.accepted(run)
        if record is None:
            return Reference("", note="the history has no accepted build of this run yet", excused=True)
        then = record.summary
        name = f"the accepted build of {then.created[:10]}"
        class_name = None if planned.class_index is None else self.plan.dataset.classes[planned.class_index]
        estimate = record.estimate(run, planned.metric.key, label, class_name)
        if estimate is None or estimate.value is None:
            return Reference(
                name, note=f"{name} has no such value (`--accept` pins a newer build)", excused=True
            )
        notes = []
        if then.runs[run].test_set != self.now.runs[run].test_set:
            tested = planned.gate.significant or planned.gate.max_drop is None
            notes.append("the test set has changed" + ("" if tested else ", so consider `significant: true`"))
        if then.runs[run].settings != self.now.runs[run].settings:
            notes.append("the settings have changed")
        if self.now.accepted:
            notes.append("this build is now the accepted one")
        difference = unpaired(
            found.estimates[run],
            estimate,
            planned.metric.direction,
            (self.plan.level, then.confidence_level),
            support=found.support.get(run, 1.0),
            rounding=2 * found.rounding.get(run, 0.0),
        )
        return Reference(name, estimate.value, difference, "; ".join(notes), excused=self.now.accepted)
