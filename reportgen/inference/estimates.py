"""A measured value with its standard error and interval."""

import math

from reportgen.inference.intervals import critical_value, satterthwaite, wilson, within_bounds
from reportgen.inference.measurement import Measured, Measurement
from reportgen.results import Estimate

_TOO_FEW = "it rests on a single row or group"
_NO_SPREAD = "every row counts the same in it, so the data show no spread"
_OVERFLOW = "the values are too large to compute one"


def combined_df(variance: float, df: float, *runs: Measured) -> float:
    """The degrees of freedom of a test-set variance plus the runs' training variances."""
    trainings = [(run.training_noise, len(run.values) - 1.0) for run in runs if run.training_noise]
    if not trainings:
        return df
    total = variance + sum(run.training_variance for run in runs)
    return satterthwaite((max(total - sum(noise for noise, _ in trainings), 0.0), df), *trainings)


def estimate(measurement: Measurement, name: str, level: float) -> Estimate:
    run = measurement.runs[name]
    if not isinstance(run, Measured):
        return Estimate(value=None, reason=run.reason)
    if measurement.metric.no_interval:
        return Estimate(value=run.value)
    se = math.sqrt(run.variance + run.training_variance)
    if not math.isfinite(se):
        return Estimate(value=run.value, note=_OVERFLOW)
    design = measurement.design
    if run.trials is not None and (design.units > 1 or design.is_plain):
        low, high = _proportion(measurement, run, se, level)
    elif not measurement.is_testable:
        return Estimate(value=run.value, note=_TOO_FEW)
    else:
        low, high = _smooth(measurement, run, se, level)
    if not high - low > abs(run.value) * 1e-13:
        return Estimate(value=run.value, se=0.0, note=_NO_SPREAD)
    return Estimate(value=run.value, se=se, low=min(low, run.value), high=max(high, run.value))


def _proportion(measurement: Measurement, run: Measured, se: float, level: float) -> tuple[float, float]:
    assert run.trials is not None
    is_plain = measurement.design.is_plain
    if (is_plain and len(run.values) == 1) or not se or not 0 < run.value < 1:
        return wilson(run.value, run.trials, critical_value(level))
    # Korn and Graubard's device: as many trials as a plain sample would need to be this precise.
    df = combined_df(run.variance, math.inf if is_plain else min(max(run.trials - 1, 1.0), run.most_df), run)
    return wilson(run.value, run.value * (1 - run.value) / se**2, critical_value(level, df))


def _smooth(measurement: Measurement, run: Measured, se: float, level: float) -> tuple[float, float]:
    value, bounds = run.value, measurement.metric.bounds
    floor, ceiling = bounds
    z = critical_value(level)
    low = high = value
    if value not in bounds:
        critical = critical_value(level, combined_df(run.variance, min(measurement.df, run.most_df), run))
        low, high = within_bounds(value, critical * se, bounds) if se else (value, value)
    elif floor is not None and ceiling is not None and not any(run.unseen):
        # A perfect score shows no spread. Allow for as many faults as Wilson's interval would.
        shares = wilson(float(value == ceiling), measurement.support, z)
        low, high = (floor + (ceiling - floor) * share for share in shares)
    if any(run.unseen):
        low = value - math.hypot(value - low, z * run.unseen[0])
        high = value + math.hypot(high - value, z * run.unseen[1])
    return low if floor is None else max(low, floor), high if ceiling is None else min(high, ceiling)
