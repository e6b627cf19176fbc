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
    # Where values were pooled, the ranks are only near the true ones. These tell how near.
    weight_at_true: Floats | None
    weight_at_predicted: Floats | None


@statistics.per_batch(second_round=True)
def rank_sums(rows: RegressionRows, t: RegressionTally) -> _RankSums:
    true, predicted, truth = t[true_counts].with_gaps(), t[predicted_counts].with_gaps(), rows.truth
    true_place, predicted_place = _places(rows, t)
    a, b = _ranks(true, t.total)[true_place], _ranks(predicted, t.total)[predicted_place]
    return _RankSums(
        aa=truth.sum(a * a),
        bb=truth.sum(b * b),
        ab=truth.sum(a * b),
        b_at_true=truth.sum_by(true_place, len(true.values), b),
        a_at_predicted=truth.sum_by(predicted_place, len(predicted.values), a),
        weight_at_true=None if true.is_exact else truth.sum_by(true_place, len(true.values)),
        weight_at_predicted=None
        if predicted.is_exact
        else truth.sum_by(predicted_place, len(predicted.values)),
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
        true, predicted = t[true_counts].with_gaps(), t[predicted_counts].with_gaps()
        true_place, predicted_place = _places(rows, t)
        values: Floats = _ranks(true, t.total)[true_place] / scale
        values *= _ranks(predicted, t.total)[predicted_place]
        values += of_one_side(true, sums.aa, sums.b_at_true)[true_place]
        values += of_one_side(predicted, sums.bb, sums.a_at_predicted)[predicted_place]
        return values

    return Quantity(rho, {RowValues(influence): 1 / t.total})


def rank_correlation_error(t: RegressionTally) -> float:
    """rho is the cosine of an angle between two vectors of ranks. Bins turn each by a small angle."""
    sums = t[rank_sums]

    def angle(counts: ValueCounts, weights: Floats | None, squares: float) -> float:
        if weights is None:
            return 0.0
        offsets = _ranks(counts.with_gaps(), t.total) - (midway(weights) / t.total - 0.5)
        variances = offsets**2
        variances[1::2] += (weights[1::2] / t.total) ** 2 / 12  # of the ranks within a gap
        return float(np.arcsin(min(np.sqrt((weights * variances).sum() / squares), 1.0)))

    of_true = angle(t[true_counts], sums.weight_at_true, sums.aa)
    return of_true + angle(t[predicted_counts], sums.weight_at_predicted, sums.bb)
