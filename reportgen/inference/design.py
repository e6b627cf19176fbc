"""How the rows were sampled. The independent units are the groups if there are any, else the rows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes, Floats, dot
from reportgen.metrics.rows import ModelRows, TrueRows
from reportgen.metrics.sums import Range, Sums


@dataclass(frozen=True, eq=False)
class Sampling(Sums):
    """Whether weights and groups make any difference. Equal weights and groups of one row do not."""

    weights: Range | None
    rows_beyond_groups: int

    @classmethod
    def of(cls, truth: TrueRows) -> "Sampling":
        groups = len(truth) if truth.group is None else int(truth.group.max()) + 1
        return cls(None if truth.weight is None else Range.of(truth.weight), len(truth) - groups)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None and not self.weights.is_constant

    @property
    def is_grouped(self) -> bool:
        return self.rows_beyond_groups > 0

    @property
    def weight_unit(self) -> float:
        """The user's weight that a weight of 1 stands for, once normalised."""
        if self.weights is None:
            return 1.0
        if self.weights.is_constant:
            return self.weights.highest
        # A power of two changes no digit, and keeps squares of huge or tiny weights in range.
        return float(2.0 ** math.floor(math.log2(self.weights.highest)))

    def normalised(self, truth: TrueRows) -> TrueRows:
        weight = truth.weight / self.weight_unit if truth.weight is not None and self.is_weighted else None
        return replace(truth, weight=weight, group=truth.group if self.is_grouped else None)


@dataclass(frozen=True, eq=False)
class UnitSizes(Sums):
    """The weights of some independent units, summed."""

    total: float
    squares: float

    @classmethod
    def of(cls, sizes: Floats) -> "UnitSizes":
        return cls(float(sizes.sum()), dot(sizes, sizes))

    @property
    def effective_count(self) -> float:
        """Kish's: how many equal units would give a mean as precisely."""
        return self.total**2 / self.squares


@dataclass(frozen=True, eq=False)
class UnitCounts(Sums):
    rows: int
    units: int
    sizes: UnitSizes
    # For each class, if the task has classes: its rows, their weight, and its squared weight in each unit.
    class_rows: Codes
    class_weights: Floats
    class_squares: Floats

    @classmethod
    def of(cls, rows: ModelRows) -> "UnitCounts":
        truth, count = rows.truth, len(rows.truth)
        is_plain = truth.weight is None and truth.group is None
        units, sizes = count, UnitSizes(count, count)
        if not is_plain:
            each = sum_by_unit(truth, np.ones(count))
            units, sizes = len(each), UnitSizes.of(each)
        if rows.true_class is None:
            return cls(count, units, sizes, np.zeros(0, np.intp), np.zeros(0), np.zeros(0))
        codes = rows.true_class.astype(np.intp)
        class_rows = np.bincount(codes, minlength=rows.class_count)
        if is_plain:
            weights = squares = class_rows.astype(np.float64)
        else:
            weights = truth.sum_by(codes, rows.class_count)
            squares = _class_squares(truth, codes, rows.class_count, units)
        return cls(count, units, sizes, class_rows, weights, squares)


def sum_by_unit(truth: TrueRows, values: Floats) -> Floats:
    """The weighted sum of the values in each unit. They may be overwritten."""
    if truth.weight is not None:
        values *= truth.weight
    if truth.group is None:
        return values
    return np.bincount(truth.group, values).astype(np.float64, copy=False)


def _class_squares(truth: TrueRows, true_class: Codes, classes: int, units: int) -> Floats:
    if truth.group is None:
        return truth.sum_by(true_class, classes, truth.weight)
    cells = true_class * units + truth.group
    if classes * units <= 2 * len(truth):
        table = truth.sum_by(cells, classes * units).reshape(classes, units)
        squares: Floats = (table**2).sum(axis=1)
        return squares
    # The table of classes by groups would outgrow the rows, so only its cells in use are counted.
    used, places = np.unique(cells, return_inverse=True)
    return np.bincount(used // units, truth.sum_by(places, len(used)) ** 2, classes).astype(np.float64)


@dataclass(frozen=True)
class Design:
    sampling: Sampling
    counts: UnitCounts

    @cached_property
    def is_plain(self) -> bool:
        return not (self.sampling.is_weighted or self.sampling.is_grouped)

    @property
    def rows(self) -> int:
        return self.counts.rows

    @property
    def units(self) -> int:
        return self.counts.units

    @property
    def total_weight(self) -> float:
        return self.counts.sizes.total

    @cached_property
    def effective_units(self) -> float:
        return float(self.rows) if self.is_plain else self.counts.sizes.effective_count

    @property
    def class_shares(self) -> Floats:
        shares: Floats = self.counts.class_weights / self.counts.class_weights.sum()
        return shares

    @cached_property
    def class_units(self) -> Floats:
        """Kish's count of the units that hold each class: 60 positive rows of 3 patients count as 3."""
        weights, squares = self.counts.class_weights, self.counts.class_squares
        return weights if self.is_plain else weights**2 / np.where(squares > 0, squares, 1.0)

    def leverage(self, unit_sizes: Floats) -> Floats:
        """A heavy unit pulls the estimate towards itself, which hides its own residual.

        This factor undoes that as the jackknife does. For G equal units its square is G / (G - 1).
        """
        share_of_the_rest = np.maximum(1 - unit_sizes / self.total_weight, 1e-12)
        factors: Floats = np.sqrt((self.units - 1) / self.units) / share_of_the_rest
        return factors
