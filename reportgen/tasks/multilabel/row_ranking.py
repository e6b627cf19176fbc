"""How well each row's scores put its true labels above its other labels."""

from dataclasses import dataclass

import numpy as np

from reportgen import bit_sets
from reportgen.arrays import Floats, Mask
from reportgen.bit_sets import BitSets

_CELLS_IN_BLOCK = 2**18


@dataclass(frozen=True, eq=False)
class RowRanking:
    """A value for each row. As in scikit-learn, tied labels all take the worst of their ranks."""

    average_precision: Floats  # 1 with no true label
    loss: Floats  # the share of the pairs of a true and another label that are not in order; 0 with no pair
    coverage: Floats  # the rank of the last true label; 0 with none


def rank_within_rows(true: BitSets, scores: Floats) -> RowRanking:
    labels = scores.shape[1]
    step = max(1, _CELLS_IN_BLOCK // labels)
    blocks = [
        _rank(bit_sets.to_matrix(true[start : start + step], labels), scores[start : start + step])
        for start in range(0, len(scores), step)
    ]
    return RowRanking(*(np.concatenate(values) for values in zip(*blocks, strict=True)))


def _rank(is_true: Mask, scores: Floats) -> tuple[Floats, Floats, Floats]:
    count, labels = scores.shape
    negated = np.negative(scores, order="C")
    best_first = np.argsort(negated, axis=1)
    ordered = np.take_along_axis(negated, best_first, axis=1)
    is_true = np.take_along_axis(is_true, best_first, axis=1)

    ends_a_tie = np.ones(ordered.shape, dtype=bool)
    ends_a_tie[:, :-1] = ordered[:, 1:] != ordered[:, :-1]
    # Places are counted through the whole block, and each row's last place ends a tie.
    ends, true_places = np.flatnonzero(ends_a_tie), np.flatnonzero(is_true)
    end_of_own_tie = ends[np.searchsorted(ends, true_places)]
    row = true_places // labels
    rank = end_of_own_tie - row * labels + 1
    true_before_row = np.searchsorted(true_places, row * labels)
    true_up_to_rank = np.searchsorted(true_places, end_of_own_tie, side="right") - true_before_row

    true_labels = np.bincount(row, minlength=count)
    precisions = np.bincount(row, true_up_to_rank / rank, count)
    pairs_out_of_order = np.bincount(row, rank - true_up_to_rank, count)
    coverage = np.zeros(count)
    np.maximum.at(coverage, row, rank.astype(np.float64))
    return (
        np.where(true_labels > 0, precisions / np.maximum(true_labels, 1), 1.0),
        pairs_out_of_order / np.maximum(true_labels * (labels - true_labels), 1),
        coverage,
    )
