"""The first rows of a test set, which are enough to show that rows err alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Codes, Floats, as_codes
from reportgen.inference.sample import PairedRows, Sample, first_of
from reportgen.inputs.dataset import SCREENED_ROWS
from reportgen.metrics.rows import ModelRows
from reportgen.metrics.value_counts import SortedColumn, midway

_MOST_RUNS = 3  # dependence is a property of the test set, and each further run adds false alarms
_FEWEST_ROWS_OF_A_SET = 5


@dataclass(frozen=True)
class Screened:
    """One run's rows, in the order of the file."""

    run: str
    y: Floats
    true_class: Codes  # all 0 where there are no classes
    predicted: Floats
    strength: Floats  # the score, or the highest class's; else the prediction again
    residual: Floats

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Codes) -> "Screened":
        return Screened(
            self.run,
            self.y[rows],
            self.true_class[rows],
            self.predicted[rows],
            self.strength[rows],
            self.residual[rows],
        )

    def ranks_within_class(self) -> Floats:
        """Of the residuals, with mean 0 and variance 1. A file sorted by class shows nothing in them."""
        ranks = np.zeros(len(self))
        order = np.argsort(self.true_class, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(self.true_class[order])) + 1):
            column = SortedColumn(self.residual[rows], None)
            ranks[rows] = midway(column.counts.counts)[column.places_in(column.counts)] / len(rows) - 0.5
        spread = float(ranks.std())
        return ranks / spread if spread > 1e-9 else np.zeros(len(self))


@dataclass(frozen=True, eq=False)
class _Head:
    """The screened rows of some batches, in any order. Adding joins them."""

    positions: Codes
    columns: dict[str, Floats]  # by run, a row for each array of `Screened`
    has_label_sets: bool

    def __add__(self, other: "_Head") -> "_Head":
        columns = {run: np.hstack([own, other.columns[run]]) for run, own in self.columns.items()}
        return _Head(np.concatenate([self.positions, other.positions]), columns, self.has_label_sets)


def screen(sample: Sample, runs: Sequence[str]) -> list[Screened]:
    head = sample.batches.total(partial(_head_of, runs[:_MOST_RUNS]))
    order = np.argsort(head.positions, kind="stable")
    screened = []
    for run, columns in head.columns.items():
        y, true_class, predicted, strength, residual = columns[:, order]
        if head.has_label_sets:
            true_class = _sets_as_classes(y)
        if np.isfinite(residual).all():
            screened.append(Screened(run, y, true_class.astype(np.intp), predicted, strength, residual))
    return screened


def _head_of(runs: Sequence[str], batch: PairedRows) -> _Head:
    positions = as_codes(first_of(batch).truth.positions[:SCREENED_ROWS])
    positions = positions[positions < SCREENED_ROWS]
    columns = {}
    for run in runs:
        rows = batch[run][0]
        if (residual := rows.residual) is not None:
            columns[run] = _columns(rows, residual, len(positions))
    return _Head(positions, columns, first_of(batch).class_members is not None)


def _sets_as_classes(y: Floats) -> Codes:
    """A file may be sorted by its sets of labels too. The rare sets make one class."""
    _, codes, rows = np.unique(y, return_inverse=True, return_counts=True)
    return np.where(rows[codes] >= _FEWEST_ROWS_OF_A_SET, codes + 1, 0)


def _columns(rows: ModelRows, residual: Floats, count: int) -> Floats:
    true_class = np.zeros(count) if rows.true_class is None else rows.true_class[:count]
    predicted = np.zeros(count) if rows.predicted is None else rows.as_numbers(rows.predicted[:count])
    strength = predicted if rows.score is None else rows.score[:count]
    arrays = (rows.as_numbers(rows.y[:count]), true_class, predicted, strength, residual[:count])
    return np.array([values if values.ndim == 1 else values.max(axis=1) for values in arrays], np.float64)
