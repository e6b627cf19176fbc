"""The confusion counts at many thresholds at once, in a form that the metrics' own formulas can read."""

import numpy as np
from scipy.special import expit

from reportgen.arrays import Floats
from reportgen.inference.sample import PairedRows, Sample
from reportgen.metrics.quantity import Quantity
from reportgen.metrics.tally import Tally
from reportgen.metrics.value_counts import ValueCounts
from reportgen.tasks.binary.predictions import logits_of
from reportgen.tasks.binary.tally import BinaryRows, BinaryTally


class SweptTally(BinaryTally):
    """Each count is a vector with an entry for each threshold, and has no influence values."""

    def __init__(self, whole: Tally, tp: Floats, fp: Floats, positives: float, negatives: float) -> None:
        super().__init__(whole.rows, whole.total, whole.offers, whole.options, whole.sums)
        self.tp, self.fp = Quantity(tp), Quantity(fp)
        self.fn, self.tn = Quantity(positives - tp), Quantity(negatives - fp)


def sweep(sample: Sample, are_logits: bool) -> tuple[Floats, list[SweptTally]]:
    """The thresholds are the distinct scores and one above them all, the highest first."""
    ((run, tallies),) = sample.tallies.items()

    def count_scores(batch: PairedRows) -> list[tuple[ValueCounts, ValueCounts]]:
        trainings = [rows for rows in batch[run] if isinstance(rows, BinaryRows)]
        return [(rows.scores_of(rows.positive), rows.scores_of(~rows.positive)) for rows in trainings]

    by_training = sample.batches.total(count_scores)
    scores = np.unique(np.concatenate([counts.values for pair in by_training for counts in pair]))
    thresholds = np.unique(_probabilities_reached_by(scores)) if are_logits else scores
    is_room_below_one = "probabilities" in tallies[0].offers and thresholds[-1] < 1
    if is_room_below_one:
        thresholds = np.append(thresholds, 1.0)
    elif not are_logits:
        thresholds = np.append(thresholds, np.nextafter(thresholds[-1], np.inf))
    cuts = logits_of(thresholds) if are_logits else thresholds
    swept = []
    for tally, (positives, negatives) in zip(tallies, by_training, strict=True):
        tp, fp = _weight_from(positives, cuts)[::-1], _weight_from(negatives, cuts)[::-1]
        swept.append(SweptTally(tally, tp, fp, tp[-1], fp[-1]))  # the lowest threshold flags every row
    return thresholds[::-1], swept


def _probabilities_reached_by(logits: Floats) -> Floats:
    """A threshold is a probability. Rounding must not put it above the very logit that it came from."""
    probabilities: Floats = expit(logits)
    too_high = np.arange(len(logits))
    while len(too_high := too_high[logits_of(probabilities[too_high]) > logits[too_high]]):
        probabilities[too_high] = np.nextafter(probabilities[too_high], 0)
    return probabilities


def _weight_from(scores: ValueCounts, cuts: Floats) -> Floats:
    """For each cut, the weight of the scores that are at least as high."""
    from_each_score = np.append(np.cumsum(scores.counts[::-1])[::-1], 0.0)
    return from_each_score[np.searchsorted(scores.values, cuts)]
