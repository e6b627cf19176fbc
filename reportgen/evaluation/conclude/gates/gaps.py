"""Checks the gap between a column's slices against `max_gap`."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.evaluation.conclude.gates import wording
from reportgen.evaluation.conclude.gates.outcomes import GapLimit, GapVerdict, MissingRows, Outcome
from reportgen.evaluation.measure.gaps import AcrossSlices, MeasuredGap, SlicedMetrics
from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan, PlannedGate
from reportgen.inference.multiplicity import holm
from reportgen.results import GateResult

_FAILING = (GapVerdict.BEYOND_LIMIT, GapVerdict.SIGNIFICANT, GapVerdict.UNDEFINED_BY_RUN)
_SKIPPED = (GapVerdict.NO_GAP, GapVerdict.UNTESTABLE)
_RELATIVE_TOLERANCE = 1e-11  # so that a gap exactly at its limit passes


@dataclass(frozen=True)
class GapGate:
    plan: Plan
    planned: PlannedGate
    limit: float

    def decide(self, sliced: SlicedMetrics, by_label: dict[str | None, Assessment]) -> Iterator[GateResult]:
        """The runs are one family of tests. `by_label` has the gate's own metric in each slice."""
        wholes = {run: self._gap(run, sliced, by_label) for run in self.planned.runs}
        # One rate can break a limit on equalised odds when the other has no gap, but it cannot meet one.
        gaps = {run: gap if gap.exists else gap.beyond(self.limit) or gap for run, gap in wholes.items()}
        is_tested = self.planned.gate.significant
        p_values = holm(
            [gap.p_value(self.limit) if is_tested and gap.exists else None for gap in gaps.values()]
        )
        runs_tested = sum(p is not None for p in p_values)
        for (run, gap), p in zip(gaps.items(), p_values, strict=True):
            verdict = self._verdict(gap, p)
            if not wholes[run].exists and verdict not in _FAILING:
                gap, verdict = wholes[run], GapVerdict.NO_GAP
            outcome = GapLimit(
                passed=verdict not in _FAILING,
                skipped=verdict in _SKIPPED,
                limit=self.limit,
                verdict=verdict,
                runs_tested=runs_tested,
            )
            yield self._result(run, gap, outcome)

    def _gap(self, run: str, sliced: SlicedMetrics, by_label: dict[str | None, Assessment]) -> MeasuredGap:
        planned, column = self.planned, str(self.planned.gate.slice)
        if planned.class_index is None:
            return sliced.gap(run, column, planned.key)
        by_value = {str(label).removeprefix(f"{column}="): found for label, found in by_label.items()}
        return MeasuredGap([AcrossSlices(planned.metric, run, by_value, sliced.samplings[run])])

    def _verdict(self, gap: MeasuredGap, adjusted_p: float | None) -> GapVerdict:
        is_tested = self.planned.gate.significant
        # A run must not pass by leaving a slice with no value. But in a slice of a few rows that happens by
        # chance, which `significant` is there to excuse.
        if any(part.undefined_by_run for part in gap.parts) and not (is_tested and gap.exists):
            return GapVerdict.UNDEFINED_BY_RUN
        if not gap.exists:
            return GapVerdict.NO_GAP
        widest = gap.widest
        size = max(abs(widest.value(widest.highest)), abs(widest.value(widest.lowest)))
        tolerance = _RELATIVE_TOLERANCE * size + 2 * widest.defined[widest.highest].rounding
        if widest.difference <= self.limit + tolerance:
            return GapVerdict.WITHIN_LIMIT
        if not is_tested:
            return GapVerdict.BEYOND_LIMIT
        interval = gap.interval(self.plan.level)
        if interval is None or adjusted_p is None:
            return GapVerdict.UNTESTABLE
        if interval[0] <= self.limit:
            return GapVerdict.NOT_SIGNIFICANT
        return (
            GapVerdict.SIGNIFICANT
            if adjusted_p < 1 - self.plan.level
            else GapVerdict.NOT_SIGNIFICANT_ADJUSTED
        )

    def _result(self, run: str, gap: MeasuredGap, outcome: GapLimit) -> GateResult:
        planned, dataset = self.planned, self.plan.dataset
        class_name = None if planned.class_index is None else dataset.classes[planned.class_index]
        outcomes: list[Outcome] = [outcome]
        if missing_rows := next(one.lacking for one in dataset.runs if one.name == run):
            outcomes.append(MissingRows(passed=False, rows=missing_rows))
        passed = all(one.passed for one in outcomes)
        error_bound = self._error_bound_in_reach(gap)
        message = wording.gap_message(run, class_name, planned, gap, self.plan.level, outcomes)
        return GateResult(
            rule=wording.gap_rule(planned.gate, planned.key),
            metric=planned.key,
            run=run,
            column=planned.gate.slice,
            is_gap=True,
            class_=class_name,
            value=gap.widest.difference if gap.exists else None,
            limit=self.limit,
            upper_limit=self.limit,
            passed=passed,
            skipped=passed and outcome.skipped,
            within_error_bound=error_bound is not None,
            message=wording.with_error_bound(message, error_bound),
        )

    def _error_bound_in_reach(self, gap: MeasuredGap) -> float | None:
        """The error that bins may have caused, if it is enough to carry the gap across the limit."""
        if not gap.exists:
            return None
        bound = 2 * gap.widest.error_bound
        deciding = gap.widest.difference
        if self.planned.gate.significant and (interval := gap.interval(self.plan.level)):
            deciding = interval[0]
        return bound if bound > _RELATIVE_TOLERANCE and abs(deciding - self.limit) <= bound else None
