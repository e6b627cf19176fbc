"""From a binary table's scores, whatever their kind, to what the metrics take."""

import math

import numpy as np
from scipy.special import expit

from reportgen.arrays import Codes, Floats, Mask
from reportgen.config import ScoreKind
from reportgen.inputs.dataset import Predictions
from reportgen.inputs.tables.values import in_single_precision


def score_of_positive(scores: Floats, kind: ScoreKind, scored_classes: list[int], positive: int) -> Floats:
    """`scores` has one number in each row, or a column for each of `scored_classes`."""
    if scores.ndim == 1:
        return scores
    if positive not in scored_classes:
        return _complement(scores[:, 0])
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
        is_positive = _reaches(score, threshold, kind)
        labels = (is_positive if positive == 1 else ~is_positive).astype(np.int32)
    if kind == "raw":
        return Predictions(labels, score, probability=None)
    return Predictions(labels, score, probability=expit(score) if kind == "logit" else score)


def _reaches(score: Floats, threshold: float, kind: ScoreKind) -> Mask:
    cut, cut_in_32_bits = score_cuts(threshold, are_logits=kind == "logit")
    reaches: Mask = (score >= cut) | (score == cut_in_32_bits)
    return reaches


def score_cuts(threshold: float, *, are_logits: bool) -> tuple[float, float]:
    """A score reaches the threshold if it is at least the first of these, or is the second."""
    if are_logits:
        return _logit(threshold), _logit(threshold)
    return threshold, in_single_precision(threshold)


def _complement(probability: Floats) -> Floats:
    """Rounded, so that 1 - 0.9 meets a threshold of 0.1. Tiny probabilities keep all the digits they can."""
    short = probability.round(4)
    probability = np.where(short.astype(np.float32) == probability, short, probability)  # a 0.1 in 32 bits
    exact = 1 - probability
    return np.where(probability.round(12) == probability, exact.round(12), exact)


def _logit(probability: float) -> float:
    if probability in (0, 1):
        return math.inf if probability else -math.inf
    return math.log(probability / (1 - probability))
