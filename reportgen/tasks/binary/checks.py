"""The findings of a binary task."""

from collections.abc import Iterator
from functools import partial

from reportgen.arrays import Floats
from reportgen.results import Finding
from reportgen.tasks.classification import checks, swaps
from reportgen.tasks.classification.costs import costlier_than_trivial
from reportgen.tasks.evidence import Evidence, suspiciously_perfect


def _least_calibration_error(class_shares: Floats) -> float:
    """An error of 0.03 is nothing at even odds, and gross when one row in a hundred is positive."""
    rarer = float(class_shares.min())
    return min(0.05, rarer / 4) if rarer else 0.05


def classes_swapped(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        # Labels that a threshold made are swapped only if the scores are, which `scores_inverted` tells.
        if run.threshold is None and (swap := swaps.swapped_labels(evidence, run)):
            yield swaps.classes_swapped(evidence, run.name, swap, "labels", swaps.CHECK_THE_CODES)


CHECKS = (
    classes_swapped,
    partial(checks.scores_inverted, "roc_auc"),
    partial(checks.no_better_than_trivial, "roc_auc"),
    partial(suspiciously_perfect, ("roc_auc", "mcc")),
    checks.class_never_predicted,
    costlier_than_trivial,
    partial(checks.miscalibrated, "it happens", _least_calibration_error),
    partial(checks.class_imbalance, "The precision-recall (PR) curve, average precision and MCC tell more."),
)
