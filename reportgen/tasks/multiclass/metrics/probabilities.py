"""The metrics that take probabilities at their word."""

from reportgen.arrays import Floats
from reportgen.metrics.metric import POSITIVE, Family
from reportgen.metrics.quantity import Quantity
from reportgen.tasks.classification.skill import declare_skill, entropy
from reportgen.tasks.multiclass.tally import MulticlassRows, MulticlassTally, statistics

probabilities = Family("Probabilities", "probabilities")


@statistics.per_row("probabilities")
def surprise_at_truth(rows: MulticlassRows) -> Floats:
    return rows.surprise_at_truth


@probabilities(
    "log_loss",
    "Log loss",
    "mean of −ln p(true class)",
    "The surprise at the true labels, which punishes confident mistakes hardest.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="log_loss",
)
def log_loss(t: MulticlassTally) -> Quantity:
    return t.mean(surprise_at_truth)


@statistics.per_row("probabilities")
def squared_error(rows: MulticlassRows) -> Floats:
    return rows.squared_error


@probabilities(
    "brier",
    "Brier score",
    "mean of Σₖ (pₖ − yₖ)²",
    "The squared error of the probabilities, summed over the classes.",
    direction="lower",
    bounds=(0.0, 2.0),
    phrase="Brier score",
    sklearn="brier_score_loss",
)
def brier(t: MulticlassTally) -> Quantity:
    return t.mean(squared_error)


@probabilities(
    "ece",
    "Calibration error (ECE)",
    "mean |accuracy − confidence| over 10 equal-width bins",
    "How far the confidence in the likeliest class is from how often that class is right.",
    direction="lower",
    method="binned",
    phrase="calibration error",
)
def ece(t: MulticlassTally) -> Quantity:
    return t.calibration.error(lambda rows: rows.forecasts)


@declare_skill(probabilities, "log_loss", "log loss")
def d2_log_loss(t: MulticlassTally) -> Quantity:
    t.require_two_classes()
    return 1 - log_loss(t) / entropy(t.true / t.total).sum()


@declare_skill(probabilities, "brier", "Brier score")
def d2_brier(t: MulticlassTally) -> Quantity:
    t.require_two_classes()
    shares = t.true / t.total
    return 1 - brier(t) / (1 - (shares * shares).sum())
