"""The finding that a metric clearly differs between the slices of a protected column."""

import math
from collections.abc import Iterator, Sequence

from reportgen.evaluation.plan import Plan
from reportgen.formatting import decimals_for, listed, number, with_interval
from reportgen.results import Finding, Gap, RunResult, merit


def slice_gap(plan: Plan, runs: Sequence[RunResult], gaps: Sequence[Gap]) -> Iterator[Finding]:
    """One for each run and column, the best run first. The baseline's come last: it is not up for release."""

    def place(run: RunResult) -> tuple[bool, float]:
        value = run.metrics[plan.primary.key].value
        return run.name == plan.baseline, math.inf if value is None else -merit(value, plan.primary.direction)

    gated = {gate.slice for gate in plan.settings.gates if gate.max_gap is not None}
    clear = [gap for gap in gaps if gap.is_clear(plan.level) and not gap.largest_of]
    for run in sorted(runs, key=place):
        for column in dict.fromkeys(gap.column for gap in clear if gap.run == run.name):
            own = [gap for gap in clear if (gap.run, gap.column) == (run.name, column)]
            first, *others = sorted(own, key=_clearest_first)
            message = f"For {run.name}, {plan.definitions[first.metric].phrase} {_evidence(run, first)}."
            if others:
                phrases = [plan.definitions[gap.metric].phrase for gap in others]
                message += f" There is also a gap in {listed(phrases)}."
            next_step = (
                "See Slices" if column in gated else "See Slices, and set a `max_gap` gate if it matters"
            )
            yield Finding(
                code="slice_gap",
                severity="warning",
                run=run.name,
                title="A gap between slices",
                message=message,
                advice=f"The cause may lie in the model or in the rows. {next_step}.",
            )


def _clearest_first(gap: Gap) -> tuple[float, float]:
    return gap.p_value or 0.0, -(gap.low or 0.0)


def _evidence(run: RunResult, gap: Gap) -> str:
    """Names the two slices that show the gap, which a tiny slice at either end may not."""
    assert gap.clearest and gap.low is not None and gap.high is not None
    values = {one.value: one.metrics[gap.metric].value for one in run.slices if one.column == gap.column}
    decimals = decimals_for(gap.difference, min((gap.high - gap.low) / 2, gap.low * 10))
    higher, lower = (
        f"{number(values[name] or 0.0, decimals)} in {gap.column}={name}" for name in gap.clearest
    )
    if gap.clearest == (gap.highest, gap.lowest):
        return f"is {higher} and {lower}, a gap of {with_interval(gap.difference, gap.low, gap.high)}"
    return f"is {higher} and {lower}, a gap of at least {number(gap.low, decimals)}"
