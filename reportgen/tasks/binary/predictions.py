"""From a binary table's scores, whatever their kind, to what the metrics take."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from reportgen.arrays import Codes, Floats, Mask
from reportgen.config import ScoreKind
from reportgen.inputs.dataset import Predictions
from reportgen.inputs.tables.values import in_single_precision
from reportgen.metrics.rows import Options


def score_of_positive(scores: Floats, kind: ScoreKind, scored_classes: list[int], positive: int) -> Floats:
    """`scores` has one number in each row, or a column for each of `scored_classes`."""
    if scores.ndim == 1:
        return scores
    if positive not in scored_classes:
        return _complement(scores[:, 0]) if kind == "probability" else -scores[:, 0]
    column = scored_classes.index(positive)
    if kind == "logit" and len(scored_classes) == 2:
        return scores[:, column] - scores[:, 1 - column]
    return scores[:, column].copy()


def binary_predictions(
    labels: Codes | None, score: Floats, kind: ScoreKind, threshold: float | None, positive: int
) -> Predictions:
    """With a threshold, the labels are made from the score."""
    if kind == "confidence":
        score = np.where(labels == positive, score, _complement(score))
    if threshold is not None:
        labels = _labels_at(threshold, score, positive, are_logits=kind == "logit")
    if kind == "raw":
        return Predictions(labels, score, probability=None)
    return Predictions(labels, score, probability=expit(score) if kind == "logit" else score)


def cut_at(predictions: Predictions, threshold: float, options: Options) -> Predictions:
    assert predictions.score is not None and options.positive is not None
    labels = _labels_at(threshold, predictions.score, options.positive, are_logits=predictions.has_logits)
    return replace(predictions, predicted=labels)


def _labels_at(threshold: float, score: Floats, positive: int, *, are_logits: bool) -> Codes:
    cut, cut_in_32_bits = score_cuts(threshold, are_logits=are_logits)
    reaches: Mask = (score >= cut) | (score == cut_in_32_bits)
    return (reaches if positive == 1 else ~reaches).astype(np.int32)


def score_cuts(threshold: float, *, are_logits: bool) -> tuple[float, float]:
    """A score reaches the threshold if it is at least the first of these, or is the second."""
    if are_logits:
        cut = float(logits_of(np.array([threshold]))[0])
        return cut, cut
    return threshold, in_single_precision(threshold)


def _complement(probability: Floats) -> Floats:
    """Rounded, so that 1 - 0.9 meets a threshold of 0.1. Tiny probabilities keep all the digits they can."""
    short = probability.round(4)
    probability = np.where(short.astype(np.float32) == probability, short, probability)  # a 0.1 in 32 bits
    exact = 1 - probability
    return np.where(probability.round(12) == probability, exact.round(12), exact)


def logits_of(probability: Floats) -> Floats:
    with np.errstate(divide="ignore"):  # 0 and 1 have infinite logits
        return np.log(probability / (1 - probability))
