"""Quantiles of values that were pooled into bins. The second round takes a closer look around each."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.metrics.sums import Range, Sums
from reportgen.metrics.value_counts import ValueCounts
from reportgen.tasks.regression.tally import (
    RegressionRows,
    RegressionTally,
    absolute_error,
    statistics,
    true_counts,
)

_SPARE_BINS = 64  # on either side, which is far more than pooling moves a rank


def reach(t: RegressionTally) -> float:
    """The share of the rows on either side that a 95% interval for a median spans."""
    return min(0.98 / math.sqrt(t.rows), 0.5)


def _window(pooled: ValueCounts, lower_share: float, upper_share: float) -> Range:
    first, last = np.searchsorted(pooled.shares_up_to(), [lower_share, upper_share])
    return Range.of(pooled.values.take([first - _SPARE_BINS, last + _SPARE_BINS], mode="clip"))


@dataclass(frozen=True, eq=False)
class _NearMedian(Sums):
    sizes: ValueCounts | None
    weight_below: float
    weight_above: float


@statistics.per_batch(second_round=True)
def errors_near_median(rows: RegressionRows, t: RegressionTally) -> _NearMedian | None:
    pooled = t.error_sizes
    if pooled.is_exact:
        return None
    window = _window(pooled, 0.5 - reach(t), 0.5 + reach(t))
    sizes, truth = absolute_error(rows), rows.truth
    is_below, is_above = sizes < window.lowest, sizes > window.highest
    is_near = ~is_below & ~is_above
    near = truth.value_counts(sizes, is_near) if is_near.any() else None
    return _NearMedian(near, truth.sum(is_below), truth.sum(is_above))


def around_median(t: RegressionTally) -> list[float]:
    """The error sizes at one `reach` below the median, at the median, and at one above."""
    near, shares = t[errors_near_median], [0.5 - reach(t), 0.5, 0.5 + reach(t)]
    if near is None:
        return t.error_sizes.quantiles(shares)
    assert near.sizes is not None  # the window's ends are errors that occur
    values = np.pad(near.sizes.values, 1, mode="edge")
    counts = np.concatenate([[near.weight_below], near.sizes.counts, [near.weight_above]])
    return ValueCounts(values, counts).quantiles(shares)


def median_binning_error(t: RegressionTally) -> float:
    near = t[errors_near_median]
    if near is None or near.sizes is None:
        return 0.0
    is_in_window = max(near.weight_below, near.weight_above) < t.total / 2
    if is_in_window and near.sizes.is_exact:
        return 0.0
    limits = near.sizes.range if is_in_window else t.error_sizes.range
    return limits.highest - limits.lowest


@statistics.per_batch(second_round=True, serves=("d2_absolute", "d2_pinball"))
def true_weight_around(rows: RegressionRows, t: RegressionTally) -> dict[float, tuple[float, float]]:
    """For the quantiles that D² scores start from: the weight below a window on each, and up to its top."""
    if t[true_counts].is_exact:
        return {}
    windows = {share: _window(t[true_counts], share, share) for share in (0.5, t.options.quantile)}
    return {
        share: (rows.truth.sum(rows.y < window.lowest), rows.truth.sum(rows.y <= window.highest))
        for share, window in windows.items()
    }


def excess_pinball_loss(t: RegressionTally, share: float) -> float:
    """The most by which the mean loss of the pooled true values' quantile can exceed that of the exact one.

    It is their distance times the loss's slope, which is the share of the rows between them.
    """
    pooled = t[true_counts]
    if pooled.is_exact:
        return 0.0
    below, up_to = (weight / t.total for weight in t[true_weight_around][share])
    if not below <= share <= up_to:
        return pooled.range.highest - pooled.range.lowest
    window = _window(pooled, share, share)
    return (up_to - below) * (window.highest - window.lowest)
