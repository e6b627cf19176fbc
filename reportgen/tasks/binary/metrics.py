"""The binary metrics, which also serve each class of a multiclass task against the rest."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.metric import POSITIVE, SIGNED, Family
from reportgen.metrics.quantity import Proportion, Quantity, RowValues, ratio_or_zero, require
from reportgen.tasks.binary import recalibration
from reportgen.tasks.binary.best_threshold import (
    precision_within_recall,
    recall_within_fpr,
    recall_within_precision,
    specificity_within_recall,
    widest_gap,
)
from reportgen.tasks.binary.costs import cell_of
from reportgen.tasks.binary.tally import BinaryRows, BinaryTally, statistics
from reportgen.tasks.binary.top_of_ranking import TopRows, partial_area
from reportgen.tasks.classification.calibration import surprise
from reportgen.tasks.classification.costs import allowing_for_unseen_errors, declare_expected_cost
from reportgen.tasks.classification.skill import declare_skill, entropy

labels = Family("Predicted labels")
scores = Family("Ranking", "scores")
probabilities = Family("Probabilities", "probabilities")
margins = Family("Ranking", "margins")
FAMILIES = (labels, scores, margins, probabilities)


def _everything(t: BinaryTally) -> Quantity:
    return t.tp + t.fp + t.fn + t.tn


def _positives(t: BinaryTally) -> Quantity:
    return require(t.tp + t.fn, "no row is truly positive", by_truth=True)


def _negatives(t: BinaryTally) -> Quantity:
    return require(t.tn + t.fp, "no row is truly negative", by_truth=True)


def _involved(t: BinaryTally) -> Quantity:
    return require(t.tp + t.fp + t.fn, "no row is positive, truly or as predicted", by_truth=True)


def _f_score(t: BinaryTally, beta: float) -> Quantity:
    _involved(t)
    return (1 + beta**2) * t.tp / ((1 + beta**2) * t.tp + beta**2 * t.fn + t.fp)


@labels(
    "accuracy",
    "Accuracy",
    "(TP + TN) / all",
    "The share of rows predicted right.",
    method="paired proportion",
    sklearn="accuracy_score",
)
def accuracy(t: BinaryTally) -> Quantity:
    return Proportion(t.tp + t.tn, _everything(t))


@labels(
    "error_rate",
    "Error rate",
    "(FP + FN) / all",
    "The share of rows predicted wrong.",
    direction="lower",
    method="paired proportion",
    sklearn="zero_one_loss",
)
def error_rate(t: BinaryTally) -> Quantity:
    return Proportion(t.fp + t.fn, _everything(t))


@labels(
    "recall",
    "Recall (sensitivity)",
    "TP / (TP + FN)",
    "The share of the positives that were found.",
    method="paired proportion",
    phrase="recall",
    sklearn="recall_score",
)
def recall(t: BinaryTally) -> Quantity:
    return Proportion(t.tp, _positives(t))


@labels(
    "specificity",
    "Specificity",
    "TN / (TN + FP)",
    "The share of the negatives that were left alone.",
    method="paired proportion",
    sklearn="recall_score(pos_label=0)",
)
def specificity(t: BinaryTally) -> Quantity:
    return Proportion(t.tn, _negatives(t))


@labels(
    "precision",
    "Precision",
    "TP / (TP + FP)",
    "The share of positive predictions that were right.",
    method="proportion",
    sklearn="precision_score",
)
def precision(t: BinaryTally) -> Quantity:
    return Proportion(
        t.tp, require(t.tp + t.fp, "no row is predicted positive", by_truth=not t.positive_rows)
    )


@labels(
    "npv",
    "Negative predictive value",
    "TN / (TN + FN)",
    "The share of negative predictions that were right.",
    method="proportion",
    sklearn="precision_score(pos_label=0)",
)
def npv(t: BinaryTally) -> Quantity:
    all_positive = t.positive_rows == t.rows
    return Proportion(t.tn, require(t.tn + t.fn, "no row is predicted negative", by_truth=all_positive))


@labels(
    "fpr",
    "False positive rate",
    "FP / (FP + TN)",
    "The share of the negatives that raised a false alarm (type I errors).",
    direction="lower",
    method="paired proportion",
)
def fpr(t: BinaryTally) -> Quantity:
    return Proportion(t.fp, _negatives(t))


@labels(
    "fnr",
    "False negative rate",
    "FN / (FN + TP)",
    "The share of the positives that were missed (type II errors).",
    direction="lower",
    method="paired proportion",
)
def fnr(t: BinaryTally) -> Quantity:
    return Proportion(t.fn, _positives(t))


@labels(
    "selection_rate",
    "Selection rate",
    "(TP + FP) / all",
    "The share of rows predicted positive. It is ranked highest first, though more is not better in itself.",
    is_descriptive=True,
    method="paired proportion",
)
def selection_rate(t: BinaryTally) -> Quantity:
    return Proportion(t.tp + t.fp, _everything(t))


@labels(
    "f1", "F1", "2 TP / (2 TP + FP + FN)", "The harmonic mean of precision and recall.", sklearn="f1_score"
)
def f1(t: BinaryTally) -> Quantity:
    return _f_score(t, 1.0)


@labels(
    "fbeta",
    "F-beta (β = {beta})",
    "(1 + β²) TP / ((1 + β²) TP + β² FN + FP)",
    "Like F1, with recall counting {beta} times as much as precision.",
    sklearn="fbeta_score",
)
def fbeta(t: BinaryTally) -> Quantity:
    return _f_score(t, t.options.beta)


@labels(
    "mcc",
    "MCC",
    "(TP × TN − FP × FN) / √((TP + FP)(TP + FN)(TN + FP)(TN + FN))",
    "Matthews' correlation of predicted with true labels: 0 is chance at any class balance.",
    bounds=SIGNED,
    sklearn="matthews_corrcoef",
)
def mcc(t: BinaryTally) -> Quantity:
    t.require_both_classes()
    spread = (t.tp + t.fp) * (t.tn + t.fn) * _positives(t) * _negatives(t)
    return ratio_or_zero(t.tp * t.tn - t.fp * t.fn, spread.sqrt())


@labels(
    "kappa",
    "Cohen's kappa",
    "(accuracy − chance) / (1 − chance)",
    "Agreement beyond what guessing with the same label shares would give.",
    bounds=SIGNED,
    phrase="Cohen's kappa",
    sklearn="cohen_kappa_score",
)
def kappa(t: BinaryTally) -> Quantity:
    by_chance = (t.tp + t.fp) * (t.fp + t.tn) + (t.tp + t.fn) * (t.fn + t.tn)
    require(by_chance, "all true and predicted labels are the same class", by_truth=True)
    return 2 * (t.tp * t.tn - t.fp * t.fn) / by_chance


@labels(
    "balanced_accuracy",
    "Balanced accuracy",
    "(recall + specificity) / 2",
    "Accuracy as if both classes were equally common.",
    sklearn="balanced_accuracy_score",
)
def balanced_accuracy(t: BinaryTally) -> Quantity:
    return (recall(t) + specificity(t)) / 2 if t.rarer_rows else accuracy(t)


@labels(
    "jaccard",
    "Jaccard index",
    "TP / (TP + FP + FN)",
    "The overlap of the predicted and the true positives.",
    method="proportion",
    phrase="the Jaccard index",
    tested_as=labels.metric("f1"),
    sklearn="jaccard_score",
)
def jaccard(t: BinaryTally) -> Quantity:
    return Proportion(t.tp, _involved(t))


@labels(
    "youden_j",
    "Youden's J",
    "recall + specificity − 1",
    "How far the operating point lies above the chance line.",
    bounds=SIGNED,
    phrase="Youden's J",
    sklearn="balanced_accuracy_score(adjusted=True)",
)
def youden_j(t: BinaryTally) -> Quantity:
    return recall(t) - fpr(t)


@labels(
    "lr_positive",
    "Positive likelihood ratio",
    "recall / false positive rate",
    "The factor by which a positive prediction raises the odds.",
    bounds=POSITIVE,
    sklearn="class_likelihood_ratios",
    scorer="positive_likelihood_ratio",
)
def lr_positive(t: BinaryTally) -> Quantity:
    return recall(t) / require(fpr(t), "there are no false positives to divide by")


@labels(
    "lr_negative",
    "Negative likelihood ratio",
    "false negative rate / specificity",
    "The factor by which a negative prediction lowers the odds.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="class_likelihood_ratios",
    scorer="negative_likelihood_ratio",
)
def lr_negative(t: BinaryTally) -> Quantity:
    return fnr(t) / require(specificity(t), "there are no true negatives to divide by")


@declare_expected_cost(labels, "Σ count × cost of TP, FP, FN and TN / all")
def expected_cost(t: BinaryTally) -> Quantity:
    costs = t.options.error_costs
    assert costs is not None
    tp, fp, fn, tn = (costs[cell_of(outcome, t.options)] for outcome in ("tp", "fp", "fn", "tn"))
    return allowing_for_unseen_errors((t.tp * tp + t.fp * fp + t.fn * fn + t.tn * tn) / t.total, t)


@scores(
    "roc_auc",
    "ROC AUC",
    "area under the ROC curve",
    "The chance that a positive scores above a negative; ties count half.",
    method="delong",
    sklearn="roc_auc_score",
)
def roc_auc(t: BinaryTally) -> Quantity:
    return t.ranking.auc


@scores(
    "average_precision",
    "Average precision",
    "Σ (step in recall) × precision",
    "The area under the precision-recall steps; chance is the share of positives.",
    sklearn="average_precision_score",
)
def average_precision(t: BinaryTally) -> Quantity:
    return t.ranking.average_precision


@scores(
    "ks",
    "KS statistic",
    "max |recall − false positive rate|",
    "The widest gap between the two classes' score distributions.",
    method="best threshold",
)
def ks(t: BinaryTally) -> Quantity:
    return widest_gap(t.ranking)


@scores(
    "gini",
    "Gini coefficient",
    "2 × ROC AUC − 1",
    "ROC AUC rescaled so that chance is 0.",
    bounds=SIGNED,
    method="delong",
    phrase="the Gini coefficient",
)
def gini(t: BinaryTally) -> Quantity:
    return 2 * t.ranking.auc - 1


@scores(
    "recall_at_fpr",
    "Recall at {fpr} FPR",
    "max recall where false positive rate ≤ {fpr}",
    "The most positives that can be found while flagging at most {fpr} of the negatives.",
    method="best threshold",
)
def recall_at_fpr(t: BinaryTally) -> Quantity:
    return recall_within_fpr(t.ranking, t.options.fpr)


@scores(
    "recall_at_precision",
    "Recall at {precision} precision",
    "max recall where precision ≥ {precision}",
    "The most positives that can be found with at least {precision} of the flags right.",
    method="best threshold",
)
def recall_at_precision(t: BinaryTally) -> Quantity:
    return recall_within_precision(t.ranking, t.options.precision)


@scores(
    "partial_auc",
    "Partial AUC to {fpr} FPR",
    "½ (1 + (area − chance) / (most − chance)), where false positive rate ≤ {fpr}",
    "The area under the start of the ROC curve, rescaled so that chance is 0.5 and the best is 1.",
    bounds_from=lambda options: ((1 - options.fpr) / (2 - options.fpr), 1.0),
    method="best threshold",
    is_extra=True,
    sklearn="roc_auc_score(max_fpr=...)",
)
def partial_auc(t: BinaryTally) -> Quantity:
    return partial_area(t.ranking, t.options.fpr)


@scores(
    "precision_at_recall",
    "Precision at {recall} recall",
    "max precision where recall ≥ {recall}",
    "The largest share of the flags that can be right while finding at least {recall} of the positives.",
    method="best threshold",
    is_extra=True,
)
def precision_at_recall(t: BinaryTally) -> Quantity:
    return precision_within_recall(t.ranking, t.options.recall)


@scores(
    "specificity_at_recall",
    "Specificity at {recall} recall",
    "max specificity where recall ≥ {recall}",
    "The most negatives that can be left alone while finding at least {recall} of the positives.",
    method="best threshold",
    is_extra=True,
)
def specificity_at_recall(t: BinaryTally) -> Quantity:
    return specificity_within_recall(t.ranking, t.options.recall)


@scores(
    "precision_at_top",
    "Precision in the top {top}",
    "positives in the top {top} / rows there",
    "The share of positives among the {top} of rows with the highest scores.",
    method="best threshold",
    is_extra=True,
)
def precision_at_top(t: BinaryTally) -> Quantity:
    return TopRows(t.ranking, t.options.top).precision()


@scores(
    "recall_at_top",
    "Gain in the top {top}",
    "positives in the top {top} / all positives",
    "Gain is the share of the positives that are found (the recall) by flagging only the highest scores.",
    method="best threshold",
    tested_as=scores.metric("precision_at_top"),
    is_extra=True,
)
def recall_at_top(t: BinaryTally) -> Quantity:
    return TopRows(t.ranking, t.options.top).recall()


@scores(
    "lift_at_top",
    "Lift in the top {top}",
    "gain / {top}",
    "Lift is how many times as many positives the highest scores hold as rows picked at random; chance is 1.",
    bounds=POSITIVE,
    bounds_from=lambda options: (0.0, 1 / options.top),
    method="best threshold",
    tested_as=scores.metric("precision_at_top"),
    is_extra=True,
)
def lift_at_top(t: BinaryTally) -> Quantity:
    return TopRows(t.ranking, t.options.top).lift()


@statistics.per_row("margins", serves=("hinge",))
def short_of_margin(rows: BinaryRows) -> Floats:
    return np.maximum(1 - np.where(rows.positive, rows.score, -rows.score), 0)


@margins(
    "hinge",
    "Hinge loss",
    "mean of max(0, 1 − y × score), for y = ±1",
    "How far the raw scores or logits fall short of a margin of 1 on the right side of zero.",
    direction="lower",
    bounds=POSITIVE,
    is_extra=True,
    sklearn="hinge_loss",
)
def hinge(t: BinaryTally) -> Quantity:
    return t.mean(short_of_margin)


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
