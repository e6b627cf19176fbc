"""A run's arrays, or some of their rows, as tallies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.evaluation.plan import Plan
from reportgen.inference.design import Design
from reportgen.inputs import Predictions, Truth
from reportgen.metrics.binary_tally import BinaryTally
from reportgen.metrics.multiclass_tally import MulticlassTally
from reportgen.metrics.regression_tally import RegressionTally
from reportgen.metrics.tally import Tally


def _take(values: Any, rows: Codes | None) -> Any:
    if values is None or rows is None:
        return values
    return values[rows] if values.ndim == 1 else np.take(values.T, rows, axis=1).T


def split(codes: Codes, parts: int) -> Iterator[Codes]:
    """The rows of each part in turn."""
    order = np.argsort(codes, kind="stable")
    yield from np.split(order, np.cumsum(np.bincount(codes, minlength=parts))[:-1])


@dataclass(frozen=True)
class Sample:
    """Some rows of one test set."""

    rows: Codes | None
    y: Any  # a mask of the positives, class codes, or the target
    design: Design
    unit: float  # what a weight of 1 in the design stands for

    @classmethod
    def of(cls, plan: Plan, truth: Truth, rows: Codes | None = None) -> "Sample":
        y = _take(truth.y, rows)
        weight: Floats | None = _take(truth.weight, rows)
        unit = 1.0
        if weight is not None and weight.min() == weight.max():
            unit = float(weight[0])
            weight = None
        elif weight is not None:
            # A power of two changes no digit, and keeps squares of huge or tiny weights in range.
            unit = 2.0 ** math.floor(math.log2(weight.max()))
            weight = weight / unit
        y = y == plan.dataset.positive if plan.settings.task == "binary" else y
        return cls(rows, y, Design(len(y), weight, _take(truth.group, rows)), unit)

    def tally(self, plan: Plan, predictions: Predictions) -> Tally:
        predicted, score = _take(predictions.predicted, self.rows), _take(predictions.score, self.rows)
        probability = (
            score
            if predictions.probability is predictions.score
            else _take(predictions.probability, self.rows)
        )
        weight, dataset = self.design.weight, plan.dataset
        if plan.settings.task == "regression":
            return RegressionTally(self.y, predicted, weight, plan.options)
        if plan.settings.task == "multiclass":
            return MulticlassTally(
                self.y, predicted, score, probability, len(dataset.classes), weight, plan.options
            )
        flagged = None if predicted is None else predicted == dataset.positive
        return BinaryTally(self.y, flagged, score, probability, weight, plan.options)


def class_tally(plan: Plan, tally: Tally, index: int, *, labels_only: bool = False) -> Tally:
    """One class against the rest."""
    if isinstance(tally, MulticlassTally):
        return tally.against_rest(index)
    assert isinstance(tally, BinaryTally)
    return tally if index == plan.dataset.positive else tally.mirrored(labels_only=labels_only)
