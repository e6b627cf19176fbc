"""The difference of two values from independent test sets, of which only the intervals are known."""

import math
from typing import NamedTuple

from reportgen.inference.differences.approximate import Approximate
from reportgen.inference.differences.difference import RELATIVE_ROUNDING, Difference, Untested
from reportgen.inference.differences.shared import Shared
from reportgen.inference.intervals import critical_value
from reportgen.metrics.metric import Metric
from reportgen.results import Estimate


class _StandardErrors(NamedTuple):
    below: float
    above: float


_NO_SPREAD = _StandardErrors(0.0, 0.0)


def unpaired(
    run: Estimate,
    other: Estimate,
    metric: Metric,
    levels: tuple[float, float],
    *,
    support: float,
    rounding: float,
) -> Difference | None:
    """Newcombe's (1998) square-and-add of two intervals. None comes back when a value is undefined.

    The difference is low when the run is low and the other high. So its standard error below is
    √(the run's below² + the other's above²), and the reverse above.

    `levels` are the confidence levels of the two intervals. `support` counts the rows or groups behind the
    values, and a difference no larger than `rounding` is floating-point error.
    """
    if run.value is None or other.value is None:
        return None
    value = abs(run.value) - abs(other.value) if metric.direction == "zero" else run.value - other.value
    if abs(value) <= max(rounding, RELATIVE_ROUNDING * abs(run.value)):
        value = 0.0
    run_se = _standard_errors(run, metric, levels[0])
    other_se = _standard_errors(other, metric, levels[1])
    if run_se is None or other_se is None:
        return Untested(value, "No test: a value has no interval")
    if value != 0 and run_se == other_se == _NO_SPREAD:
        # Rows that all agree prove no more than a sign test would, whose statistic is √support.
        se = abs(value) / math.sqrt(support)
        return Approximate(value, "Unpaired test of rows with no spread", se, se, df=max(support - 1, 1.0))
    difference = _square_and_add(value, run_se, other_se)
    if not (metric.is_root and value):
        return difference
    run_se = _standard_errors(_squared(run), metric, levels[0])
    other_se = _standard_errors(_squared(other), metric, levels[1])
    assert run_se is not None and other_se is not None
    # a - b = (a² - b²) / (a + b)
    borrowed = _square_and_add(value, run_se, other_se).widened(1 / (run.value + other.value))
    return Shared.between(borrowed, difference)


def _squared(estimate: Estimate) -> Estimate:
    assert estimate.value is not None
    low, high = (None if end is None else end * end for end in (estimate.low, estimate.high))
    se = None if estimate.se is None else 2 * estimate.value * estimate.se
    return Estimate(value=estimate.value**2, se=se, low=low, high=high)


def _square_and_add(value: float, run_se: _StandardErrors, other_se: _StandardErrors) -> Approximate:
    return Approximate(
        value,
        "Unpaired test from both intervals (Newcombe)",
        se_below=math.hypot(run_se.below, other_se.above),
        se_above=math.hypot(run_se.above, other_se.below),
    )


def _standard_errors(estimate: Estimate, metric: Metric, level: float) -> _StandardErrors | None:
    """What each half of the interval implies, or None where nothing is known of the spread."""
    assert estimate.value is not None
    if estimate.low is None or estimate.high is None:
        return _NO_SPREAD if estimate.se == 0 else None
    z = critical_value(level)
    below = (estimate.value - estimate.low) / z
    above = (estimate.high - estimate.value) / z
    if estimate.se is not None and metric.bounds.count(None) == 1:
        # On the log scale, the half beside the bound is short however large the standard error.
        # Taken at its word, it would let a single outlier prove a difference.
        below, above = max(below, estimate.se), max(above, estimate.se)
    if metric.direction == "zero" and estimate.value < 0:
        # Its absolute value is compared, which mirrors the interval.
        return _StandardErrors(below=above, above=below)
    return _StandardErrors(below, above)
