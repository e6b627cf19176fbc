"""The calibration slope and intercept: logistic regressions of the outcome on the logit of the score.

A fit on the rows would take a pass for each step. So one pass sums each class's logits in fine bins, and
the fit is on two points for each bin, which have the weight, mean and variance of its rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from reportgen.arrays import Codes, Floats, Mask
from reportgen.metrics.quantity import Quantity, RowValues, UndefinedError
from reportgen.metrics.sums import Range
from reportgen.tasks.binary.predictions import logits_of
from reportgen.tasks.binary.tally import BinaryRows, BinaryTally, statistics

_CERTAIN = 750.0  # stands for the infinite logit of 0 or 1. That of any other probability is smaller
_LARGEST_HALF_FLOAT = float(np.finfo(np.float16).max)
# A bin is a half-precision float less these last bits, so it spans under 0.4% of its own size.
_BITS_DROPPED = 2
_MOST_STEPS = 100
_SETTLED = 1e-7  # Newton's next step would be about the square of this
_NO_FIT = "the logistic regression does not converge"


@dataclass(frozen=True, eq=False)
class _LogitBins:
    """Of one class's rows, with an entry for each bin that holds any."""

    codes: Codes
    moments: Floats  # three rows: the weighted sums of 1, the logit and its square
    range: Range

    @classmethod
    def of(cls, logits: Floats, weight: Floats | None) -> "_LogitBins | None":
        if not len(logits):
            return None
        halves = logits.clip(-_LARGEST_HALF_FLOAT, _LARGEST_HALF_FLOAT).astype(np.float16)
        codes = (halves.view(np.uint16) >> _BITS_DROPPED).astype(np.intp)
        weighted = logits if weight is None else logits * weight
        sums = [np.bincount(codes, amounts) for amounts in (weight, weighted, weighted * logits)]
        moments = np.array(sums, np.float64)
        used = np.flatnonzero(moments[0])
        return cls(used, moments[:, used], Range.of(logits))

    def __add__(self, other: "_LogitBins") -> "_LogitBins":
        codes, places = np.unique(np.append(self.codes, other.codes), return_inverse=True)
        moments = [np.bincount(places, amounts) for amounts in np.hstack([self.moments, other.moments])]
        return _LogitBins(codes, np.array(moments), self.range + other.range)

    def points(self) -> tuple[Floats, Floats]:
        """Their logits and weights: half of each bin lies a standard deviation to either side of its mean."""
        weight, total, squares = self.moments
        mean = total / weight
        deviation = np.sqrt((squares / weight - mean**2).clip(min=0))
        return np.append(mean - deviation, mean + deviation), np.tile(weight / 2, 2)


def _centre(t: BinaryTally) -> float:
    """The logit of the mean probability. Bins are finest there, so scores in a narrow band lose nothing."""
    bins = t.calibration
    mean = np.clip([bins.share @ bins.predicted], 1e-12, 1 - 1e-12)
    return float(logits_of(mean)[0])


def _centred_logits(rows: BinaryRows, centre: float) -> Floats:
    if rows.has_margins:
        return rows.score - centre
    logits = logits_of(rows.probability)
    np.clip(logits, -_CERTAIN, _CERTAIN, out=logits)
    logits -= centre
    return logits


@statistics.per_batch(
    "probabilities", second_round=True, serves=("calibration_slope", "calibration_intercept")
)
def logit_bins(rows: BinaryRows, t: BinaryTally) -> tuple[_LogitBins | None, _LogitBins | None]:
    """Of the negatives, and of the positives."""
    logits, weight = _centred_logits(rows, _centre(t)), rows.truth.weight

    def of_class(is_member: Mask) -> _LogitBins | None:
        return _LogitBins.of(logits[is_member], None if weight is None else weight[is_member])

    return of_class(~rows.positive), of_class(rows.positive)


class _Points:
    """What the regressions are fitted on, in place of the rows."""

    def __init__(self, t: BinaryTally) -> None:
        t.require_both_classes()
        negatives, positives = t[logit_bins]
        assert negatives and positives
        self.ranges = negatives.range, positives.range
        self.centre = _centre(t)
        self.logits, self.weight = np.hstack([negatives.points(), positives.points()])
        self.outcome = np.repeat([0.0, 1.0], [2 * len(negatives.codes), 2 * len(positives.codes)])

    def fit(self, features: Floats, offset: Floats | float, *starts: Floats) -> tuple[Floats, Floats]:
        """Newton's method from the likeliest start. Gives the coefficients and their inverse information."""
        signs = 2 * self.outcome - 1

        def likelihood(coefficients: Floats) -> float:
            return float(self.weight @ log_expit(signs * (coefficients @ features + offset)))

        coefficients = max(starts, key=likelihood)
        reached = likelihood(coefficients)
        for _ in range(_MOST_STEPS):
            fitted = expit(coefficients @ features + offset)
            information = (features * (self.weight * fitted * (1 - fitted))) @ features.T
            if not np.linalg.det(information) > 0:
                break
            inverse = np.linalg.inv(information)
            step = inverse @ (features @ (self.weight * (self.outcome - fitted)))
            if not np.isfinite(step).all():
                break
            if (np.abs(step) <= _SETTLED * (1 + np.abs(coefficients))).all():
                return coefficients + step, inverse
            # Far from the best fit, a whole step can overshoot.
            while (tried := likelihood(coefficients + step)) < reached - 1e-12 * abs(reached):
                step /= 2
            coefficients, reached = coefficients + step, tried
        raise UndefinedError(_NO_FIT)


def _require_a_finite_slope(points: _Points, t: BinaryTally) -> None:
    negatives, positives = points.ranges
    if (negatives + positives).is_constant:
        raise UndefinedError("every row has the same probability")
    if negatives.highest <= positives.lowest or positives.highest <= negatives.lowest:
        raise UndefinedError("the scores separate the classes, so no finite slope fits best")
    is_certain_and_wrong = (
        positives.lowest == -_CERTAIN - points.centre or negatives.highest == _CERTAIN - points.centre
    )
    if is_certain_and_wrong and "margins" not in t.offers:
        raise UndefinedError("a probability of exactly 0 or 1 is wrong, and its logit is infinite")


def slope(t: BinaryTally) -> Quantity:
    points = _Points(t)
    _require_a_finite_slope(points, t)
    centre, features = points.centre, np.array([np.ones(len(points.logits)), points.logits])
    base_rate = logits_of(np.array([np.average(points.outcome, weights=points.weight)]))[0]
    calibrated, useless = np.array([centre, 1.0]), np.array([base_rate, 0.0])
    (level, value), inverse = points.fit(features, 0.0, calibrated, useless)

    def influence(rows: BinaryRows) -> Floats:
        logits = _centred_logits(rows, centre)
        residuals = rows.positive - expit(level + value * logits)
        moves: Floats = residuals * (inverse[1, 0] + inverse[1, 1] * logits)
        return moves

    return Quantity(value, {RowValues(influence): 1.0})


def intercept(t: BinaryTally) -> Quantity:
    """With the slope held at 1."""
    points = _Points(t)
    centre, ones = points.centre, np.ones((1, len(points.logits)))
    if np.abs(points.logits + centre).min() > _CERTAIN - 1:
        raise UndefinedError("every probability is exactly 0 or 1, which no shift moves")
    (value,), inverse = points.fit(ones, points.logits + centre, np.zeros(1))

    def residuals(rows: BinaryRows) -> Floats:
        fitted: Floats = expit(_centred_logits(rows, -value))
        return rows.positive - fitted

    return Quantity(value, {RowValues(residuals): inverse[0, 0]})
