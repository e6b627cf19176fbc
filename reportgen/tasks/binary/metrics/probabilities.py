"""The metrics that take probabilities at their word."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.metric import POSITIVE, Family
from reportgen.metrics.quantity import Quantity, RowValues
from reportgen.tasks.binary import recalibration
from reportgen.tasks.binary.tally import BinaryRows, BinaryTally, statistics
from reportgen.tasks.classification.calibration import surprise
from reportgen.tasks.classification.skill import declare_skill, entropy

probabilities = Family("Probabilities", "probabilities")


@statistics.per_row("probabilities")
def surprise_at_truth(rows: BinaryRows) -> Floats:
    # |0 - p| for a positive and |1 - p| for a negative: quicker than choosing row by row.
    return surprise(np.abs(~rows.positive - rows.probability))


@probabilities(
    "log_loss",
    "Log loss",
    "mean of −ln p(true class)",
    "The surprise at the true labels, which punishes confident mistakes hardest.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="log_loss",
)
def log_loss(t: BinaryTally) -> Quantity:
    return t.mean(surprise_at_truth)


@statistics.per_row("probabilities")
def squared_error(rows: BinaryRows) -> Floats:
    return (rows.probability - rows.positive) ** 2


@probabilities(
    "brier",
    "Brier score",
    "mean of (p − y)²",
    "The mean squared error of the probabilities.",
    direction="lower",
    phrase="Brier score",
    sklearn="brier_score_loss",
)
def brier(t: BinaryTally) -> Quantity:
    return t.mean(squared_error)


@probabilities(
    "ece",
    "Calibration error (ECE)",
    "mean |observed − predicted| over 10 equal-width bins",
    "How far the stated probabilities are from the rates that occur.",
    direction="lower",
    method="binned",
    phrase="calibration error",
)
def ece(t: BinaryTally) -> Quantity:
    return t.calibration.error(lambda rows: rows.forecasts)


def _share_of_positives(t: BinaryTally) -> Quantity:
    t.require_both_classes()
    bins = t.calibration
    return Quantity(bins.share @ bins.observed, {RowValues(lambda rows: rows.positive): 1 / t.total})


@declare_skill(probabilities, "log_loss", "log loss")
def d2_log_loss(t: BinaryTally) -> Quantity:
    share = _share_of_positives(t)
    return 1 - log_loss(t) / (entropy(share) + entropy(1 - share))


@declare_skill(probabilities, "brier", "Brier score")
def d2_brier(t: BinaryTally) -> Quantity:
    share = _share_of_positives(t)
    return 1 - brier(t) / (share * (1 - share))


@probabilities(
    "calibration_slope",
    "Calibration slope",
    "b in the fit of logit P(y) = a + b logit p",
    "Below 1 the probabilities are too extreme, and above 1 too timid.",
    direction="one",
    bounds=(None, None),
    is_descriptive=True,
    is_extra=True,
)
def calibration_slope(t: BinaryTally) -> Quantity:
    return recalibration.slope(t)


@probabilities(
    "calibration_intercept",
    "Calibration intercept",
    "a in the fit of logit P(y) = a + logit p",
    "Below 0 the probabilities are too high on the whole, and above 0 too low.",
    direction="zero",
    bounds=(None, None),
    is_extra=True,
)
def calibration_intercept(t: BinaryTally) -> Quantity:
    return recalibration.intercept(t)
