"""Each run's curves, on axes that the runs share."""

import numpy as np

from reportgen.evaluation.measure.scope import Scope
from reportgen.inference.intervals import critical_value, wilson
from reportgen.metrics import curves
from reportgen.metrics.binary_tally import BinaryTally
from reportgen.metrics.calibration import Calibration
from reportgen.metrics.multiclass_tally import MulticlassTally
from reportgen.metrics.regression_tally import RegressionTally
from reportgen.metrics.tally import Tally
from reportgen.results import CalibrationBin, Curves

_POINTS = 80
_CLASS_POINTS = 30


def class_curves(tally: Tally) -> Curves | None:
    if not isinstance(tally, BinaryTally) or tally.score is None or not tally.rarer_rows:
        return None
    return Curves(
        roc=curves.roc(tally.ranking, _CLASS_POINTS),
        precision_recall=curves.precision_recall(tally.ranking, _CLASS_POINTS),
    )


def run_curves(scope: Scope) -> dict[str, Curves]:
    first = {name: own[0] for name, own in scope.tallies.items()}
    regressions = {name: t for name, t in first.items() if isinstance(t, RegressionTally)}
    if regressions:
        # The range leaves out each run's wildest errors, which would squeeze the rest into one bin.
        ends = [np.quantile(t.error, [0.002, 0.998], method="nearest") for t in regressions.values()]
        limits = curves.span(float(np.min(ends)), float(np.max(ends)))
        return {name: _regression(tally, limits) for name, tally in regressions.items()}
    return {name: _classification(scope, name, tally) for name, tally in first.items()}


def _regression(tally: RegressionTally, limits: tuple[float, float]) -> Curves:
    return Curves(
        scatter=curves.scatter(tally),
        residual_trend=curves.residual_trend(tally),
        residuals=curves.histogram(tally.error, tally.weight, limits),
        within_error=curves.within_error(tally, _POINTS),
    )


def _classification(scope: Scope, name: str, tally: Tally) -> Curves:
    run = scope.runs[name]
    is_raw = run.trainings[0].probability is None
    if isinstance(tally, MulticlassTally) and not is_raw:
        right = tally.likeliest == tally.y
        return Curves(
            calibration=_bins(tally.calibration, scope.plan.level),
            positive_scores=curves.histogram(tally.confidence, tally.weight, (0, 1), right),
            negative_scores=curves.histogram(tally.confidence, tally.weight, (0, 1), ~right),
        )
    if not isinstance(tally, BinaryTally) or tally.score is None:
        return Curves()
    shown = tally.score if is_raw else tally.probability
    limits = curves.span(float(shown.min()), float(shown.max())) if is_raw else (0.0, 1.0)
    is_ranked = tally.rarer_rows > 0
    return Curves(
        roc=curves.roc(tally.ranking, _POINTS) if is_ranked else None,
        precision_recall=curves.precision_recall(tally.ranking, _POINTS) if is_ranked else None,
        gain=curves.gain(tally.ranking, _POINTS) if is_ranked else None,
        thresholds=curves.threshold_counts(tally, run.threshold, raw=is_raw, unit=scope.samples[name].unit),
        positive_scores=curves.histogram(shown, tally.weight, limits, tally.positive),
        negative_scores=curves.histogram(shown, tally.weight, limits, ~tally.positive),
        calibration=None if is_raw else _bins(tally.calibration, scope.plan.level),
    )


def _bins(calibration: Calibration, level: float) -> list[CalibrationBin]:
    bins = []
    for index, observed in enumerate(calibration.observed.tolist()):
        low, high = wilson(observed, calibration.effective_rows[index], critical_value(level))
        predicted, rows = calibration.predicted[index], int(calibration.rows[index])
        bins.append(CalibrationBin(predicted=predicted, observed=observed, low=low, high=high, rows=rows))
    return bins
