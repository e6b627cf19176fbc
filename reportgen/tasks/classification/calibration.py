"""Predicted probabilities against observed rates, in equal-width bins."""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from reportgen.arrays import Floats, Mask
from reportgen.inference.intervals import critical_value, wilson
from reportgen.metrics.quantity import Quantity
from reportgen.metrics.rows import TrueRows
from reportgen.metrics.sums import Sums
from reportgen.results import CalibrationBin

BINS = 10
_EPSILON = float(np.finfo(np.float64).eps)
_ROUNDED_AT = 1e-3  # a stated 0 or 1 may be a rounded one, and one miss should not condemn it
NO_ECE_INTERVAL = (
    "Noise alone pushes it above zero, so an interval around it would miss a well-calibrated model."
)


@dataclass(frozen=True, eq=False)
class CalibrationSums(Sums):
    """An entry for each bin. All but `rows` are weighted."""

    rows: Floats
    weight: Floats
    squared_weight: Floats
    probability: Floats
    happened: Floats

    @classmethod
    def of(cls, truth: TrueRows, probability: Floats, happened: Mask) -> "CalibrationSums":
        # Bins are closed on the right, with scikit-learn's edges. Nine comparisons beat a binary search.
        codes = np.zeros(len(probability), np.int8)
        for edge in np.linspace(0, 1, BINS + 1)[1:-1]:
            codes += probability > edge
        bins = codes.astype(np.intp)
        rows = weight = squared_weight = np.bincount(bins, minlength=BINS).astype(np.float64)
        if truth.weight is not None:
            weight, squared_weight = truth.sum_by(bins, BINS), truth.sum_by(bins, BINS, truth.weight)
        stated, observed = truth.sum_by(bins, BINS, probability), truth.sum_by(bins, BINS, happened)
        return cls(rows, weight, squared_weight * truth.copies, stated, observed)


class Calibration:
    """An entry for each bin that holds a row."""

    def __init__(self, sums: CalibrationSums) -> None:
        used = sums.rows > 0
        weight = sums.weight[used]
        self.rows = sums.rows[used]
        self.effective_rows = weight**2 / sums.squared_weight[used]  # Kish's
        self.share = weight / weight.sum()
        self.predicted = sums.probability[used] / weight
        self.observed = sums.happened[used] / weight

    @property
    def error(self) -> Quantity:
        return Quantity(float(self.share @ np.abs(self.observed - self.predicted)))

    def likelihood_ratio(self) -> float:
        """For a calibrated model on independent rows, it is χ² with a degree of freedom for each bin."""
        is_certain = self.predicted % 1 == 0
        predicted = np.where(is_certain, self.predicted.clip(_ROUNDED_AT, 1 - _ROUNDED_AT), self.predicted)
        observed = self.observed.clip(0, 1)
        divergence = rel_entr(observed, predicted) + rel_entr(1 - observed, 1 - predicted)
        return max(2 * float(self.effective_rows @ divergence), 0.0)

    def curve(self, level: float) -> list[CalibrationBin]:
        bins = []
        for index, observed in enumerate(self.observed.tolist()):
            low, high = wilson(observed, self.effective_rows[index], critical_value(level))
            predicted, rows = self.predicted[index], int(self.rows[index])
            bins.append(CalibrationBin(predicted=predicted, observed=observed, low=low, high=high, rows=rows))
        return bins


def surprise(probability_of_truth: Floats) -> Floats:
    """Each row's log loss, clipped as scikit-learn clips it so that one row cannot make it infinite."""
    loss = np.clip(probability_of_truth, _EPSILON, 1 - _EPSILON)
    np.log(loss, out=loss)
    return np.negative(loss, out=loss)
