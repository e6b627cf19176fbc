"""Spearman's correlation, with its influence values."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.quantity import Quantity, RowValues
from reportgen.metrics.rows import TrueRows
from reportgen.metrics.sums import Sums
from reportgen.metrics.value_counts import SortedColumn, ValueCounts, centred_ranks, midway
from reportgen.tasks.regression.tally import (
    RegressionRows,
    RegressionTally,
    predicted_counts,
    statistics,
    true_counts,
)


class _Side:
    """The true or the predicted values of one batch, ranked among those of all the batches."""

    def __init__(self, column: SortedColumn, whole: ValueCounts, total: float) -> None:
        self.counts = whole.with_gaps()
        self.places = column.places_in(whole).astype(np.intp)  # the type that NumPy looks up fastest
        self.ranks = column.ranks_in(whole, total)

    def sum_at_each_value(self, truth: TrueRows, values: Floats | None = None) -> Floats:
        return truth.sum_by(self.places, len(self.counts.values), values)


def _sides(rows: RegressionRows, t: RegressionTally) -> tuple[_Side, _Side]:
    true = _Side(rows.truth.sorted_y, t[true_counts], t.total)
    return true, _Side(rows.sorted_predictions, t[predicted_counts], t.total)


@dataclass(frozen=True, eq=False)
class _RankSums(Sums):
    """Weighted sums over the rows, of which a is the true rank and b the predicted one."""

    aa: float
    bb: float
    ab: float
    b_at_true: Floats  # at each distinct true value
    a_at_predicted: Floats
    # Where values were pooled, the ranks are only near the true ones. These tell how near.
    weight_at_true: Floats | None
    weight_at_predicted: Floats | None


@statistics.per_batch(second_round=True)
def rank_sums(rows: RegressionRows, t: RegressionTally) -> _RankSums:
    (true, predicted), truth = _sides(rows, t), rows.truth
    a, b = true.ranks, predicted.ranks
    return _RankSums(
        aa=truth.sum(a * a),
        bb=truth.sum(b * b),
        ab=truth.sum(a * b),
        b_at_true=true.sum_at_each_value(truth, b),
        a_at_predicted=predicted.sum_at_each_value(truth, a),
        weight_at_true=None if true.counts.is_exact else true.sum_at_each_value(truth),
        weight_at_predicted=None if predicted.counts.is_exact else predicted.sum_at_each_value(truth),
    )


def rank_correlation(t: RegressionTally) -> Quantity:
    """rho = Σab / √(Σa² Σb²). A row counts for itself, and also lifts the rank of every row above it."""
    sums = t[rank_sums]
    scale = np.sqrt(sums.aa * sums.bb)
    rho = sums.ab / scale

    def through_ranks(side: _Side, squares: float, other_ranks: Floats) -> Floats:
        """How each row moves Σab through this side's ranks, less rho's share of how it moves their squares.

        The other side's ranks sum to zero, so lifting the values above a row does the opposite of lifting
        those below it. Ranks are evenly spread whatever the values, so only ties change their squares.
        """
        part = midway(other_ranks)
        part /= -t.total
        if not side.counts.is_one_each:
            part += np.square(side.counts.counts) * (sums.ab / squares / (8 * t.total**2))
        return part.take(side.places)

    def influence(rows: RegressionRows) -> Floats:
        true, predicted = _sides(rows, t)
        values = through_ranks(true, sums.aa, sums.b_at_true)
        values += through_ranks(predicted, sums.bb, sums.a_at_predicted)
        values += true.ranks * predicted.ranks
        return values

    return Quantity(rho, {RowValues(influence): 1 / scale})


def rank_correlation_error(t: RegressionTally) -> float:
    """rho is the cosine of an angle between two vectors of ranks. Bins turn each by a small angle."""
    sums = t[rank_sums]

    def angle(counts: ValueCounts, weights: Floats | None, squares: float) -> float:
        if weights is None:
            return 0.0
        offsets = centred_ranks(counts.with_gaps().counts, t.total) - centred_ranks(weights, t.total)
        variances = offsets**2
        variances[1::2] += (weights[1::2] / t.total) ** 2 / 12  # of the ranks within a gap
        return float(np.arcsin(min(np.sqrt((weights * variances).sum() / squares), 1.0)))

    of_true = angle(t[true_counts], sums.weight_at_true, sums.aa)
    return of_true + angle(t[predicted_counts], sums.weight_at_predicted, sums.bb)
