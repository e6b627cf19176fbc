"""Chooses and makes the paired test of two runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.formatting import counted
from reportgen.inference.differences import Approximate, Difference, McNemar, Sizes, Untested
from reportgen.inference.estimates import combined_df
from reportgen.inference.influence import Pair
from reportgen.inference.measurement import FEWEST_UNITS, Measured, Measurement
from reportgen.metrics.metric import Metric

# Below this share of the two variances, a difference's variance is lost in rounding.
_CANCELLATION = 1e-12
_DELONG_NORMAL_FROM = 30
FoldValues = tuple[Sequence[float], Sequence[float]]  # each run's value in each fold


@dataclass(frozen=True)
class PairedTest:
    difference: Difference
    is_by_folds: bool = False


def paired(measurement: Measurement, pair: Pair, folds: FoldValues | None, *, in_slice: bool) -> PairedTest:
    """Both runs must have a value."""
    run, other = (measurement.runs[name] for name in pair)
    assert isinstance(run, Measured) and isinstance(other, Measured)
    gap = _Contrast(measurement, pair, run, other, -1.0).test(folds, in_slice)
    if measurement.metric.direction != "zero":
        return gap
    total = _Contrast(measurement, pair, run, other, 1.0).test(folds, in_slice)
    if isinstance(gap.difference, Approximate) and isinstance(total.difference, Approximate):
        deciding = total if total.difference.p_value() > gap.difference.p_value() else gap
        return PairedTest(Sizes(gap.difference, total.difference), deciding.is_by_folds)
    untested = gap if isinstance(gap.difference, Untested) else total
    return PairedTest(Untested(abs(run.value) - abs(other.value), untested.difference.method))


class _Contrast:
    """run + sign × other. A metric that is best at zero needs their sum as well as their difference."""

    def __init__(
        self, measurement: Measurement, pair: Pair, run: Measured, other: Measured, sign: float
    ) -> None:
        self.metric, self.design, self.support = measurement.metric, measurement.design, measurement.support
        self.run, self.other, self.sign = run, other, sign
        self.rounding = run.rounding + other.rounding
        self.value = run.value + sign * other.value
        if abs(self.value) <= max(1e-14 * abs(run.value), self.rounding):
            self.value = 0.0
        self.unpaired_variance = run.variance + other.variance
        self.variance, self.most_df = measurement.contrasts.get((pair, sign), (0.0, math.inf))
        self.training_variance = run.training_variance + other.training_variance
        self.changed_rows = measurement.changed_rows.get(pair, 0)

    def test(self, folds: FoldValues | None, in_slice: bool) -> PairedTest:
        if self.metric.no_interval:
            return PairedTest(Untested(self.value, "No test: the metric has no interval"))
        if not math.isfinite(self.variance):
            return PairedTest(Untested(self.value, "No test: the values are too large"))
        if folds:
            by_fold = np.array(folds[0]) + self.sign * np.array(folds[1])
            if np.ptp(by_fold) > max(_CANCELLATION * abs(self.run.value), 2 * self.rounding):
                return PairedTest(self._corrected_resampled(by_fold.tolist()), is_by_folds=True)
        trials = self.run.trials
        is_trained_once = len(self.run.values) == len(self.other.values) == 1
        if self.metric.method == "paired proportion" and self.design.is_plain and is_trained_once and trials:
            return PairedTest(self._mcnemar(trials))
        return PairedTest(self._t_test(in_slice))

    def _corrected_resampled(self, differences: list[float]) -> Difference:
        """Nadeau and Bengio: the folds share training rows, so 1/k grows by test size over training size."""
        folds, repetitions = len(differences), self.design.sampling.repetitions
        k = folds // repetitions
        variance = (1 / folds + 1 / (k - 1)) * float(np.var(differences, ddof=1))
        se = math.sqrt(variance + self.training_variance)
        df = min(combined_df(variance, folds - 1.0, self.run, self.other), folds - 1.0)
        over = f"{k} folds" if repetitions == 1 else f"{k} folds × {repetitions} repetitions"
        name = f"Corrected resampled t-test over {over} (Nadeau and Bengio){self._qualifiers()}"
        return Approximate(
            self.value, name, se, se, df, _width(self.metric), centre=math.fsum(differences) / folds
        )

    def _mcnemar(self, trials: float) -> Difference:
        """The counts follow from the difference, net / n, and its variance, (changed - net² / n) / n²."""
        net = round(self.value * trials)
        changed = round(self.variance * trials**2 + net**2 / trials)
        return McNemar((changed + net) // 2, (changed - net) // 2, round(trials))

    def _t_test(self, in_slice: bool) -> Difference:
        value, variance, support = self.value, self.variance, self.support
        if self.run.trials and self.other.trials:
            support = min(self.run.trials, self.other.trials)
        has_no_spread = variance <= _CANCELLATION * (self.unpaired_variance + value * value)
        is_uniform = has_no_spread and not self.training_variance
        if is_uniform and not value:
            return self._tie(support)
        if support < FEWEST_UNITS:
            return Untested(value, "No test: it rests on a single row or group")
        df = min(max(support - 1, 1.0), self.most_df)
        is_small_slice = in_slice and support < _DELONG_NORMAL_FROM
        if is_uniform:
            # Every row tells the same story, as with all right against all wrong: a sign test's worth.
            variance = value**2 / support
        elif self.metric.method == "delong" and self.design.is_plain and not is_small_slice:
            df = math.inf
        variance = max(variance, _CANCELLATION * self.unpaired_variance)
        if self.changed_rows:
            # A rare class's few rows can all change and show no spread. But k changed labels are k coin
            # tosses, which cannot put a statistic more than √k standard errors from zero.
            variance = max(variance, value**2 / self.changed_rows)
        se = math.sqrt(variance + self.training_variance)
        df = combined_df(variance, df, self.run, self.other)
        return Approximate(value, self._name(), se, se, df, _width(self.metric))

    def _tie(self, support: float) -> Difference:
        """No row tells the runs apart, but rows not yet seen could: allow for about four in `support`."""
        metric, width = self.metric, _width(self.metric)
        is_counted = metric.needs == "labels" and metric.direction != "zero" and math.isfinite(width)
        se = 2 * width / (support + 4) if is_counted or metric.needs == "scores" else 0.0
        return Approximate(0.0, self._name(), se, se, widest=width)

    def _name(self) -> str:
        name = "Paired DeLong test" if self.metric.method == "delong" else "Paired t-test on influence values"
        if self.design.sampling.is_weighted:
            name += ", weighted"
        if self.design.sampling.is_grouped:
            name += ", cluster-robust"
        if timeline := self.design.sampling.timeline:
            name += f", robust to errors that last ({counted(timeline.cosines, 'cosine')})"
        if self.design.sampling.copies > 1:
            name += ", with each repeated row counted once"
        return name + self._qualifiers()

    def _qualifiers(self) -> str:
        retrained = [run for run in (self.run, self.other) if len(run.values) > 1]
        qualifiers = ""
        if len(retrained) == 1:
            qualifiers += ", with one run's training noise"
        elif retrained:
            qualifiers += ", with both runs' training noise"
        if self.metric.direction == "zero":
            qualifiers += ", of the sizes"
        return qualifiers


def _width(metric: Metric) -> float:
    low, high = metric.bounds
    return math.inf if low is None or high is None else high - low
