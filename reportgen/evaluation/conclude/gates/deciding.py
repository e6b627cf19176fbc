"""Decides each gate, for each run and slice that it covers."""

from collections.abc import Iterator

from reportgen.evaluation.conclude.gates import wording
from reportgen.evaluation.conclude.gates.checks import GateCheck
from reportgen.evaluation.conclude.gates.gaps import GapGate
from reportgen.evaluation.conclude.gates.outcomes import Drop, Gain, MissingRows, Outcome
from reportgen.evaluation.conclude.references import References
from reportgen.evaluation.measure.measurements import Measurements
from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan, PlannedGate
from reportgen.inference.multiplicity import holm
from reportgen.results import GateResult


def decide(plan: Plan, measured: Measurements, references: References) -> list[GateResult]:
    missing_rows = {run.name: run.lacking for run in plan.dataset.runs}
    results: list[GateResult] = []
    for planned, by_slice in zip(plan.gates, measured.for_gates, strict=True):
        if planned.gate.limits_values:
            for run in planned.runs:
                checks = _checks(plan, planned, run, by_slice, references)
                results += _decide_run(plan, run, checks, missing_rows[run])
        if planned.gate.max_gap is not None:
            results += GapGate(plan, planned, planned.gate.max_gap).decide(measured.for_gaps, by_slice)
    test_set = references.now.test_set_name
    return results if test_set is None else [_on_test_set(result, test_set) for result in results]


def _on_test_set(result: GateResult, name: str) -> GateResult:
    named = {"test_set": name, "rule": f"{result.rule} on {name}", "message": f"On {name}, {result.message}"}
    return result.model_copy(update=named)


def _checks(
    plan: Plan, planned: PlannedGate, run: str, by_slice: dict[str | None, Assessment], references: References
) -> list[GateCheck]:
    reference_of = references.by_slice(planned, run, by_slice)
    return [
        GateCheck(
            planned=planned,
            level=plan.level,
            slice=label,
            estimate=assessment.estimates[run],
            undefined_by_truth=run in assessment.undefined_by_truth,
            rounding=assessment.rounding.get(run, 0.0),
            reference=reference_of[label],
        )
        for label, assessment in by_slice.items()
        if run in assessment.estimates
    ]


def _decide_run(plan: Plan, run: str, checks: list[GateCheck], missing_rows: int) -> Iterator[GateResult]:
    """A run's slices are one family of tests."""
    adjusted_p_values = holm([check.drop_p_value() for check in checks])
    slices_tested = sum(p is not None for p in adjusted_p_values)
    for check, adjusted_p in zip(checks, adjusted_p_values, strict=True):
        outcomes = check.outcomes(adjusted_p, slices_tested)
        if missing_rows:
            outcomes.append(MissingRows(passed=False, rows=missing_rows))
        yield _result(plan, run, check, outcomes)


def _tightest_limits(planned: PlannedGate, outcomes: list[Outcome]) -> tuple[float | None, float | None]:
    """The lower and the upper."""
    gate = planned.gate
    lower = [] if gate.min is None else [gate.min]
    upper = [] if gate.max is None else [gate.max]
    worse_side = lower if planned.metric.direction == "higher" else upper
    worse_side.extend(outcome.limit for outcome in outcomes if isinstance(outcome, Drop | Gain))
    return max(lower, default=None), min(upper, default=None)


def _result(plan: Plan, run: str, check: GateCheck, outcomes: list[Outcome]) -> GateResult:
    planned = check.planned
    class_name = None if planned.class_index is None else plan.dataset.classes[planned.class_index]
    failures = [outcome for outcome in outcomes if not outcome.passed]
    skipped = not failures and any(outcome.skipped for outcome in outcomes)
    limits = [outcome.limit for outcome in failures + outcomes if outcome.limit is not None]
    lower_limit, upper_limit = _tightest_limits(planned, outcomes)
    error_bound = check.error_bound_in_reach(outcomes)
    message = wording.message(run, class_name, check, failures or outcomes, skipped=skipped)
    return GateResult(
        rule=wording.rule(planned.gate, planned.metric.key),
        metric=planned.metric.key,
        run=run,
        slice=check.slice,
        column=planned.gate.slice,
        class_=class_name,
        value=check.estimate.value,
        reference=check.reference.value if check.reference else None,
        limit=limits[0] if limits else None,
        lower_limit=lower_limit,
        upper_limit=upper_limit,
        passed=not failures,
        skipped=skipped,
        within_error_bound=error_bound is not None,
        message=wording.with_error_bound(message, error_bound),
    )
