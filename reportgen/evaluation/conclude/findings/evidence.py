"""What the checks may look at."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.evaluation.measure.scope import Scope
from reportgen.evaluation.plan import Plan
from reportgen.formatting import with_interval
from reportgen.inputs import Truth
from reportgen.results import Comparison, Estimate, RunResult


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    whole: Scope
    runs: list[RunResult]
    comparisons: list[Comparison]

    def test_sets(self) -> dict[str | None, str]:
        """For each test set, the run that it belongs to (None when shared) and a run to read it from."""
        is_shared = len({run.truth for run in self.plan.dataset.runs}) == 1
        return {None: self.plan.baseline} if is_shared else {name: name for name in self.whole.runs}

    def shares(self, run: str) -> Floats:
        return class_shares(self.whole.runs[run].truth, len(self.plan.dataset.classes))


def class_shares(truth: Truth, classes: int) -> Floats:
    totals = np.bincount(truth.y.astype(np.intp, copy=False), truth.weight, classes)
    shares: Floats = totals / totals.sum()
    return shares


def quoted(label: str) -> str:
    """A class such as "other" would read as part of the sentence."""
    return label if label.isdecimal() else f"“{label}”"


def shown(estimate: Estimate) -> str:
    assert estimate.value is not None
    return with_interval(estimate.value, estimate.low, estimate.high)
