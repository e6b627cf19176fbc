"""Where the slider stops, for runs that each store thresholds of their own."""

from collections.abc import Sequence

import numpy as np

from reportgen.results import ThresholdCounts


def slider_steps(runs: Sequence[ThresholdCounts], start: float | None) -> list[float]:
    """Those that all the runs store, and between them as few as keep each run's steps fine in recall."""
    stored, holders = np.unique(np.concatenate([run.thresholds for run in runs]), return_counts=True)
    last = len(stored) - 1
    # From each stored threshold, the index of the furthest that one step may reach.
    required = np.append(np.flatnonzero((holders == len(runs)) | (stored == start)), last)
    furthest = required[np.searchsorted(required[:-1], np.arange(len(stored)), side="right")]
    for run in runs:
        own = np.array(run.thresholds)
        nearest = np.searchsorted((own[:-1] + own[1:]) / 2, stored, side="right")  # as the page picks it
        missed = run.positives - np.array(run.tp)[nearest]
        within_a_step = np.searchsorted(missed, missed + run.RECALL_STEP * run.positives, side="right") - 1
        furthest = np.minimum(furthest, within_a_step)

    steps = [0]
    while steps[-1] < last:
        steps.append(max(int(furthest[steps[-1]]), steps[-1] + 1))
    return [float(stored[index]) for index in steps]
