"""Decides each gate, for each run and slice that it covers."""

from dataclasses import dataclass, replace

from reportgen.config.settings import Gate, Margin
from reportgen.evaluation.conclude.comparisons import gain, gain_interval
from reportgen.evaluation.conclude.references import Reference, References
from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan, PlannedGate
from reportgen.formatting import counted, decimals_for, number, with_interval
from reportgen.inference.multiplicity import holm
from reportgen.results import Estimate, GateResult

_NOISE = 1e-11  # relative; a value exactly at its limit passes


@dataclass(frozen=True)
class _Check:
    passed: bool
    text: str
    limit: float | None = None
    skipped: bool = False


@dataclass(frozen=True)
class _Case:
    """One run in one slice."""

    label: str | None
    estimate: Estimate
    by_truth: bool
    reference: Reference | None
    rounding: float

    def noise(self, size: float) -> float:
        """How far floating point can carry a value of this size, or its difference, past a limit."""
        return _NOISE * abs(size) + 2 * self.rounding


def rule(gate: Gate, key: str) -> str:
    parts = [key]
    for name in ("min", "max", "max_drop", "min_gain"):
        limit = getattr(gate, name)
        if isinstance(limit, Margin):
            parts.append(
                f"{name} {limit.amount * 100:.10g}%" if limit.relative else f"{name} {limit.amount:.10g}"
            )
        elif limit is not None:
            parts.append(f"{name} {limit:.10g}")
    parts += ["significant"] * gate.significant + ["against accepted"] * (gate.against == "accepted")
    parts += [f"for class {gate.class_}"] * (gate.class_ is not None) + [f"in each {gate.slice}"] * (
        gate.slice is not None
    )
    return " ".join(parts)


def decide(
    plan: Plan, evidence: list[dict[str | None, Assessment]], references: References
) -> list[GateResult]:
    lacking = {run.name: run.lacking for run in plan.dataset.runs}
    results = []
    for planned, scopes in zip(plan.gates, evidence, strict=True):
        for name in planned.runs:
            cases = [
                _Case(
                    label,
                    found.estimates[name],
                    name in found.undefined_by_truth,
                    references.find(planned, name, label, found),
                    found.rounding.get(name, 0.0),
                )
                for label, found in scopes.items()
                if name in found.estimates
            ]
            adjusted = holm([_p_of_drop(planned, case) for case in cases])
            family = sum(p is not None for p in adjusted)
            for case, p in zip(cases, adjusted, strict=True):
                checks = _checks(plan, planned, case, p, family)
                if lacking[name]:
                    rows = counted(lacking[name], "row")
                    checks.append(
                        _Check(False, f"the run has no prediction for {rows} that the baseline predicts")
                    )
                results.append(_result(plan, planned, name, case, checks))
    return results


def _ranked(planned: PlannedGate, value: float) -> float:
    return abs(value) if planned.metric.direction == "zero" else value


def _amount(margin: Margin, reference: float) -> float:
    return margin.amount * abs(reference) if margin.relative else margin.amount


def _p_of_drop(planned: PlannedGate, case: _Case) -> float | None:
    """The p-value against a drop of just the tolerance."""
    gate, reference = planned.gate, case.reference
    if not gate.significant or gate.max_drop is None or reference is None:
        return None
    if reference.difference is None or reference.value is None:
        return None
    return reference.difference.p_value(gain(-_amount(gate.max_drop, reference.value), planned.metric))


def _short(amount: float) -> str:
    text = number(amount)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def _apart(value: float, limit: float) -> int:
    """Enough decimals that a value never prints as the limit it misses."""
    return max(decimals_for(value), decimals_for(value, abs(value - limit) * 10))


def _checks(plan: Plan, planned: PlannedGate, case: _Case, p: float | None, family: int) -> list[_Check]:
    gate, reference = planned.gate, case.reference
    if case.estimate.value is None:
        skipped = case.by_truth and case.label is not None
        return [
            _Check(skipped, str(case.estimate.reason), gate.max if gate.min is None else gate.min, skipped)
        ]
    value = _ranked(planned, case.estimate.value)
    checks = []
    for word, sign, limit in (("minimum", 1, gate.min), ("maximum", -1, gate.max)):
        if limit is not None:
            passed = sign * (value - limit) >= -case.noise(limit)
            relation = "meets" if passed else "is below" if sign > 0 else "is above"
            subject = "its size" if planned.metric.direction == "zero" else "that"
            subject = subject if passed else number(value, _apart(value, limit))
            checks.append(_Check(passed, f"{subject} {relation} the {word} of {limit:.10g}", limit))
    if reference is None:
        return checks
    if reference.value is None or reference.difference is None:
        return [*checks, _Check(reference.excused, reference.note, skipped=reference.excused)]
    relative = []
    if gate.max_drop is not None:
        relative.append(_drop(plan, planned, case, gate.max_drop, p, family))
    if gate.min_gain is not None:
        relative.append(_gain(plan, planned, case, gate.min_gain))
    note = f"; {reference.note}" if reference.note else ""
    return checks + [replace(c, passed=c.passed or reference.excused, text=c.text + note) for c in relative]


def _movement(
    plan: Plan, planned: PlannedGate, reference: Reference
) -> tuple[float, tuple[float, float] | None, str]:
    assert reference.difference is not None and reference.value is not None
    ahead = gain(reference.difference.value, planned.metric)
    interval = reference.difference.interval(plan.level)
    bounds = interval and gain_interval(*interval, planned.metric)
    low, high = (None, None) if bounds is None else bounds if ahead >= 0 else (-bounds[1], -bounds[0])
    size = with_interval(abs(ahead), low, high)
    return (
        ahead,
        bounds,
        f"a {'gain' if ahead >= 0 else 'drop'} of {size} from {number(reference.value)} ({reference.name})",
    )


def _drop(
    plan: Plan, planned: PlannedGate, case: _Case, margin: Margin, p: float | None, family: int
) -> _Check:
    reference = case.reference
    assert reference is not None and reference.value is not None
    allowed = _amount(margin, reference.value)
    ahead, bounds, moved = _movement(plan, planned, reference)
    limit = _ranked(planned, reference.value) + gain(-allowed, planned.metric)
    stated = f"the allowed drop of {_short(allowed)} (limit {number(limit)})"
    if ahead > 0:
        return _Check(True, f"{moved}, clear of the limit of {number(limit)}", limit)
    if -ahead <= allowed + case.noise(max(abs(reference.value), allowed)):
        return _Check(True, f"{moved}, within {stated}", limit)
    if not planned.gate.significant:
        # A near miss would print as a drop equal to its limit.
        excess = f"{number(-ahead - allowed)} " if -ahead < 1.1 * allowed else ""
        return _Check(False, f"{moved}, {excess}beyond {stated}", limit)
    if bounds is None:
        return _Check(True, f"{moved}, with too few rows to test it against {stated}", limit, skipped=True)
    # The p-value is two-sided: over folds, it can be small because the drop is well within the limit.
    if -bounds[1] > allowed:
        if p is not None and p < 1 - plan.level:
            return _Check(False, f"{moved}, with the whole interval beyond {stated}", limit)
        return _Check(
            True, f"{moved}, beyond {stated}, but not after allowing for {counted(family, 'slice')}", limit
        )
    return _Check(True, f"{moved}, not clearly beyond {stated}", limit)


def _gain(plan: Plan, planned: PlannedGate, case: _Case, margin: Margin) -> _Check:
    reference = case.reference
    assert reference is not None and reference.value is not None
    wanted = _amount(margin, reference.value)
    _, bounds, moved = _movement(plan, planned, reference)
    limit = _ranked(planned, reference.value) + gain(wanted, planned.metric)
    passed = bounds is not None and bounds[0] > wanted + case.noise(reference.value)
    outcome = "with the whole interval" if passed else "not clearly"
    return _Check(
        passed,
        f"{moved}, {outcome} above the required gain of {_short(wanted)} (limit {number(limit)})",
        limit,
    )


def _result(plan: Plan, planned: PlannedGate, name: str, case: _Case, checks: list[_Check]) -> GateResult:
    estimate = case.estimate
    deciding = [check for check in checks if not check.passed] or checks
    skipped = all(check.skipped for check in checks)
    label = None if planned.class_index is None else plan.dataset.classes[planned.class_index]
    subject = (
        planned.metric.key
        + (f" of class {label}" if label else "")
        + (f" in {case.label}" if case.label else "")
    )
    shown = (
        "undefined" if estimate.value is None else with_interval(estimate.value, estimate.low, estimate.high)
    )
    because = "; ".join(check.text for check in deciding)
    return GateResult(
        rule=rule(planned.gate, planned.metric.key),
        metric=planned.metric.key,
        run=name,
        slice=case.label,
        class_=label,
        value=estimate.value,
        reference=case.reference.value if case.reference else None,
        limit=next((check.limit for check in deciding + checks if check.limit is not None), None),
        passed=all(check.passed for check in checks),
        skipped=skipped,
        message=f"{name}: {subject} is {shown}: {because}{', so the gate is skipped' if skipped else ''}.",
    )
