"""Whether two files hold the same rows, in any order, as their true classes and scores tell.

Ids cannot tell, since separate files often number their rows alike. Nor can equal scores alone: a small
tree gives the same few scores to any rows. But separate rows fall into the two files as if by lot, whereas
shared ones put each score into both files more evenly than a lot would.
"""

import numpy as np

from reportgen.arrays import Codes
from reportgen.inference.sample import PairedRows, Sample
from reportgen.metrics.value_counts import ValueCounts
from reportgen.tasks.binary.tally import BinaryRows

_LOTS = 999  # so separate rows are taken for shared ones one time in 1,000 at most
_MOST_SCORES = 300  # enough to decide, and a bound on the time
_ScoresByClass = tuple[ValueCounts, ValueCounts]


def shares_rows(test: Sample, validation: Sample) -> bool:
    (validation_scores,) = _scores_of_trainings(validation)
    return any(_are_shared(scores, validation_scores) for scores in _scores_of_trainings(test))


def _scores_of_trainings(sample: Sample) -> list[_ScoresByClass]:
    (run,) = sample.tallies

    def by_class(rows: BinaryRows) -> _ScoresByClass:
        score = rows.score.astype(np.float32).astype(np.float64)  # a copy may be saved in single precision
        return ValueCounts.of(score[rows.positive]), ValueCounts.of(score[~rows.positive])

    def of_batch(batch: PairedRows) -> list[_ScoresByClass]:
        return [by_class(rows) for rows in batch[run] if isinstance(rows, BinaryRows)]

    return sample.batches.total(of_batch)


def _are_shared(first: _ScoresByClass, second: _ScoresByClass) -> bool:
    """Whether most rows of the smaller file are in the other."""
    in_first, in_second = np.hstack([_side_by_side(*pair) for pair in zip(first, second, strict=True)])
    if np.array_equal(in_first, in_second):
        return True
    most_in_common = np.minimum(in_first, in_second).sum()
    if 2 * most_in_common < min(in_first.sum(), in_second.sum()):
        return False
    return _is_more_even_than_by_lot(in_first, in_first + in_second)


def _side_by_side(first: ValueCounts, second: ValueCounts) -> Codes:
    values = np.union1d(first.values, second.values)
    return np.array([first.counts_at(values), second.counts_at(values)], dtype=np.int64)


def _is_more_even_than_by_lot(in_first: Codes, in_both: Codes) -> bool:
    """A permutation test of Pearson's chi-squared, for too low a value, on the scores that recur."""
    recurring = np.flatnonzero(in_both > 1)
    chosen = recurring[:: len(recurring) // _MOST_SCORES + 1]
    in_first, in_both = in_first[chosen], in_both[chosen]
    lots = np.random.default_rng(0).multivariate_hypergeometric(in_both, in_first.sum(), _LOTS)
    unevenness = (np.vstack([in_first, lots]) ** 2 / in_both).sum(axis=1)
    return bool(unevenness[0] < unevenness[1:].min())
