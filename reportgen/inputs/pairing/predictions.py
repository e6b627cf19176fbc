"""From a table's labels and scores, whatever their kind, to what the metrics take."""

import math

import numpy as np

from reportgen.arrays import Codes, Floats, highest_column
from reportgen.config import ScoreKind
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.dataset import Predictions
from reportgen.inputs.labels.classes import Classes
from reportgen.inputs.pairing.testset import Member
from reportgen.inputs.tables.values import Labels, Numbers, in_single_precision


def threshold_of(rows: Rows, classes: Classes) -> float | None:
    """The cut that makes the labels, or None when the table gives them or nothing can."""
    given = rows.reading.threshold
    if classes.positive is None:
        return None
    if given is not None or "y_pred" in rows.roles.columns or rows.roles.score_kind == "raw":
        return given
    return 0.5


def take_predictions(member: Member, kept: Codes | None, classes: Classes) -> Predictions:
    rows = member.rows
    threshold = threshold_of(rows, classes)
    given = member.take("y_pred", kept) if "y_pred" in rows.values else None
    if isinstance(given, Numbers):
        return Predictions(given.values)
    labels = given.recoded(classes.code_of) if isinstance(given, Labels) else None
    if "y_score" not in rows.values:
        return Predictions(labels)
    taken = member.take("y_score", kept)
    assert isinstance(taken, Numbers)
    kind, scored = rows.roles.score_kind, classes.scored_by(rows)
    if classes.positive is None:
        return _multiclass(labels, taken.values, kind, scored, len(classes.names))
    score = _of_positive(taken.values, kind, scored, classes.positive)
    if kind == "confidence":
        score = np.where(labels == classes.positive, score, _complement(score))
    if threshold is not None:
        is_positive = score >= (_logit(threshold) if kind == "logit" else threshold)
        if kind != "logit":
            is_positive |= score == in_single_precision(threshold)
        labels = (is_positive if classes.positive else ~is_positive).astype(np.int32)
    return Predictions(
        labels, score, _sigmoid(score) if kind == "logit" else None if kind == "raw" else score
    )


def _of_positive(scores: Floats, kind: ScoreKind, scored: list[int], positive: int) -> Floats:
    if scores.ndim == 1:
        return scores
    if positive not in scored:
        return _complement(scores[:, 0])
    at = scored.index(positive)
    return scores[:, at] - scores[:, 1 - at] if kind == "logit" and len(scored) == 2 else scores[:, at].copy()


def _complement(probability: Floats) -> Floats:
    """Rounded, so that 1 - 0.9 meets a threshold of 0.1. Tiny probabilities keep all the digits they can."""
    exact = 1 - probability
    return np.where(probability.round(12) == probability, exact.round(12), exact)


def _logit(probability: float) -> float:
    if probability in (0, 1):
        return math.inf if probability else -math.inf
    return math.log(probability / (1 - probability))


def _sigmoid(logits: Floats) -> Floats:
    small: Floats = np.exp(-np.abs(logits))
    probability: Floats = np.where(logits >= 0, 1, small) / (1 + small)
    return probability


def _multiclass(
    labels: Codes | None, scores: Floats, kind: ScoreKind, scored: list[int], count: int
) -> Predictions:
    if kind == "logit":
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
    if scored != list(range(count)):
        # A class that the model does not know ranks below all that it does.
        lowest = np.nextafter(scores.min(), -np.inf) if kind == "raw" else 0.0
        ordered = np.full((len(scores), count), lowest, order="F")
        for at, code in enumerate(scored):
            ordered[:, code] = scores[:, at]
        scores = ordered
    return Predictions(
        highest_column(scores) if labels is None else labels, scores, None if kind == "raw" else scores
    )
