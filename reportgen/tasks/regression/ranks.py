"""Spearman's correlation, with its influence values."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.metrics.quantity import Quantity, RowValues
from reportgen.metrics.sums import Sums
from reportgen.metrics.value_counts import ValueCounts, midway
from reportgen.tasks.regression.tally import (
    RegressionRows,
    RegressionTally,
    predicted_counts,
    statistics,
    true_counts,
)


def _ranks(counts: ValueCounts, total: float) -> Floats:
    """Of each distinct value, from -1/2 to 1/2. Ties share the middle."""
    ranks = midway(counts.counts)
    ranks /= total
    ranks -= 0.5
    return ranks


def _places(rows: RegressionRows, t: RegressionTally) -> tuple[Codes, Codes]:
    """Each row's index into the distinct true values, and into the distinct predictions."""
    return rows.truth.sorted_y.places_in(t[true_counts]), rows.sorted_predictions.places_in(
        t[predicted_counts]
    )


@dataclass(frozen=True, eq=False)
class _RankSums(Sums):
    """Weighted sums over the rows, of which a is the true rank and b the predicted one."""

    aa: float
    bb: float
    ab: float
    b_at_true: Floats  # at each distinct true value
    a_at_predicted: Floats


@statistics.per_batch(second_round=True)
def rank_sums(rows: RegressionRows, t: RegressionTally) -> _RankSums:
    true, predicted, truth = t[true_counts], t[predicted_counts], rows.truth
    true_place, predicted_place = _places(rows, t)
    a, b = _ranks(true, t.total)[true_place], _ranks(predicted, t.total)[predicted_place]
    return _RankSums(
        aa=truth.sum(a * a),
        bb=truth.sum(b * b),
        ab=truth.sum(a * b),
        b_at_true=truth.sum_by(true_place, len(true.values), b),
        a_at_predicted=truth.sum_by(predicted_place, len(predicted.values), a),
    )


def rank_correlation(t: RegressionTally) -> Quantity:
    """rho = Σab / √(Σa² Σb²). A row counts for itself, and also lifts the rank of every row above it."""
    sums = t[rank_sums]
    scale = np.sqrt(sums.aa / t.total * (sums.bb / t.total))
    rho = sums.ab / t.total / scale

    def of_one_side(counts: ValueCounts, squares: float, other_ranks: Floats) -> Floats:
        """For each distinct value, the part of a row's influence that needs no rank of the other side."""
        shrink = rho / (squares / t.total)
        # The slope of rho with respect to the rank of each distinct value. They sum to zero, so lifting
        # the values above a row does the opposite of lifting those below it.
        slopes = _ranks(counts, t.total) * counts.counts * -shrink
        slopes += other_ranks / scale
        part = midway(slopes) / -t.total
        part -= _ranks(counts, t.total) ** 2 * (shrink / 2)
        return part

    def influence(rows: RegressionRows) -> Floats:
        true, predicted = t[true_counts], t[predicted_counts]
        true_place, predicted_place = _places(rows, t)
        values: Floats = _ranks(true, t.total)[true_place] / scale
        values *= _ranks(predicted, t.total)[predicted_place]
        values += of_one_side(true, sums.aa, sums.b_at_true)[true_place]
        values += of_one_side(predicted, sums.bb, sums.a_at_predicted)[predicted_place]
        return values

    return Quantity(rho, {RowValues(influence): 1 / t.total})
