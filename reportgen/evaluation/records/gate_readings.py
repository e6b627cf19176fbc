"""What the history keeps of a build's gates, so that later builds can plot them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from reportgen.evaluation.plan import Plan
from reportgen.results import GateResult
from reportgen.results.trend import GatedQuantity, GateReading


def gate_readings(plan: Plan, checks: Sequence[GateResult]) -> list[GateReading]:
    """One for each gated quantity and run."""
    by_size = {planned.key for planned in plan.gates if planned.metric.direction == "zero"}
    grouped: dict[tuple[GatedQuantity, str], dict[str | None, list[GateResult]]] = defaultdict(dict)
    for check in checks:
        quantity = GatedQuantity(
            metric=check.metric, class_name=check.class_, column=check.column, is_gap=check.is_gap
        )
        grouped[quantity, check.run].setdefault(check.slice, []).append(check)
    readings = []
    for (quantity, _), by_slice in grouped.items():
        of_slices = [_reading(quantity, own, quantity.metric in by_size) for own in by_slice.values()]
        readings.append(min(of_slices, key=_nearest_to_failing))
    return readings


def _known(limits: Iterable[float | None]) -> list[float]:
    return [limit for limit in limits if limit is not None]


def _reading(quantity: GatedQuantity, checks: Sequence[GateResult], by_size: bool) -> GateReading:
    """The checks are of one value, against the limits of different gates."""
    first = checks[0]
    return GateReading(
        quantity=quantity,
        run=first.run,
        slice=first.slice,
        value=abs(first.value) if by_size and first.value is not None else first.value,
        lower_limit=max(_known(check.lower_limit for check in checks), default=None),
        upper_limit=min(_known(check.upper_limit for check in checks), default=None),
        passed=all(check.passed for check in checks),
    )


def _nearest_to_failing(reading: GateReading) -> tuple[bool, bool, float]:
    margins = []
    if reading.value is not None and reading.lower_limit is not None:
        margins.append(reading.value - reading.lower_limit)
    if reading.value is not None and reading.upper_limit is not None:
        margins.append(reading.upper_limit - reading.value)
    return reading.passed, reading.value is None, min(margins, default=math.inf)
