"""Each run's values in each cross-validation fold."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes
from reportgen.evaluation.measure.tallying import Sample, class_tally, split
from reportgen.evaluation.plan import Plan
from reportgen.inference.measurement import compute, settle
from reportgen.inference.paired import FoldValues
from reportgen.inputs import RunData
from reportgen.metrics.metric import Metric
from reportgen.metrics.quantity import UndefinedError
from reportgen.metrics.tally import Tally

MOST_FOLDS = 200  # more is leave-one-out or the like, where a fold's own value says little


class Folds:
    def __init__(self, plan: Plan, rows: Codes | None = None, class_index: int | None = None) -> None:
        self._plan = plan
        self._rows = rows
        self._class_index = class_index
        self._tallies: dict[str, list[list[Tally]]] = {}
        self._orders: dict[tuple[str, str], list[int] | None] = {}

    def of_class(self, index: int) -> "Folds":
        return Folds(self._plan, self._rows, index)

    def _codes(self, run: RunData) -> Codes:
        assert run.fold is not None
        return run.fold.codes if self._rows is None else run.fold.codes[self._rows]

    def _tally(self, run: RunData, part: Codes) -> list[Tally]:
        if not len(part):
            return []
        sample = Sample.of(self._plan, run.truth, part if self._rows is None else self._rows[part])
        tallies = [sample.tally(self._plan, training) for training in run.trainings]
        index = self._class_index
        return tallies if index is None else [class_tally(self._plan, tally, index) for tally in tallies]

    def values(self, run: RunData, metric: Metric) -> list[float | None]:
        assert run.fold is not None
        if run.name not in self._tallies:
            self._tallies[run.name] = [
                self._tally(run, part) for part in split(self._codes(run), len(run.fold.names))
            ]
        return [_mean_value(metric, tallies) for tallies in self._tallies[run.name]]

    def _matching(self, run: RunData, other: RunData) -> list[int] | None:
        """For each of the run's folds, the other's fold with the same rows, whatever their names."""
        assert run.fold is not None and other.fold is not None
        if (run.name, other.name) not in self._orders:
            order = np.zeros(len(run.fold.names), np.intp)
            order[run.fold.codes] = other.fold.codes
            same = len(run.fold.names) == len(other.fold.names) and np.array_equal(
                order[run.fold.codes], other.fold.codes
            )
            self._orders[run.name, other.name] = order.tolist() if same else None
        return self._orders[run.name, other.name]

    def pair(self, run: RunData, other: RunData, metric: Metric) -> tuple[FoldValues | None, str | None]:
        """Both runs' values fold by fold, or why the rows must be tested instead."""
        if run.fold is None and other.fold is None:
            return None, None
        if run.fold is None or other.fold is None or (order := self._matching(run, other)) is None:
            return None, "the runs' folds differ"
        if not 2 <= len(order) <= MOST_FOLDS:
            return None, f"a fold test needs 2 to {MOST_FOLDS} folds"
        first, second = ([v for v in self.values(r, metric) if v is not None] for r in (run, other))
        if min(len(first), len(second)) < len(order):
            return None, "the metric is undefined in a fold"
        return (first, [second[index] for index in order]), "every fold gives the same difference"


def same_folds(runs: Sequence[RunData]) -> bool:
    """Whether each fold's name stands for the same rows in every run that has folds."""
    folded = [(run.truth, run.fold) for run in runs if run.fold is not None]
    if not folded:
        return False
    truth, first = folded[0]
    place = {name: index for index, name in enumerate(first.names)}
    return all(
        own is truth
        and np.array_equal(np.array([place.get(name, -1) for name in fold.names])[fold.codes], first.codes)
        for own, fold in folded[1:]
    )


def _mean_value(metric: Metric, tallies: list[Tally]) -> float | None:
    try:
        return (
            sum(settle(metric, compute(metric, t).value) for t in tallies) / len(tallies) if tallies else None
        )
    except UndefinedError:
        return None
