"""A column's values in bins, the conditions that those allow, and rules as a person would write them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from reportgen.arrays import Codes, Floats, Mask
from reportgen.formatting import MINUS
from reportgen.inputs import EMPTY, Feature

_QUANTILES = 32
_MOST_CATEGORIES = 40  # the commonest of a column
_COARSE_BINS = 8
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Condition:
    column: int
    text: str
    holds_in: Mask  # for each of the column's bins


Rule = tuple[Condition, ...]  # all hold


@dataclass(frozen=True, eq=False)
class Bins:
    """Numbers lie between `edges`. Categories are the `edges` themselves. The last bin has all the rest."""

    column: int
    feature: Feature
    edges: Floats

    @classmethod
    def of(cls, column: int, feature: Feature) -> "Bins":
        values, counts = np.unique(feature.values[~np.isnan(feature.values)], return_counts=True)
        if feature.kind == "category":
            commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
            return cls(column, feature, np.sort(values[commonest]))
        if len(values) > _QUANTILES:
            ranks = np.linspace(0, counts.sum() - 1, _QUANTILES + 1)
            values = np.unique(values[np.searchsorted(np.cumsum(counts), ranks, side="right")])
        return cls(column, feature, np.array([_roundest(low, high) for low, high in pairwise(values)]))

    @property
    def count(self) -> int:
        return len(self.edges) + (1 if self.feature.kind == "category" else 2)

    def codes(self, values: Floats) -> Codes:
        if self.feature.kind == "category":
            bin_of_category = np.full(len(self.feature.categories), self.count - 1)
            bin_of_category[self.edges.astype(np.intp)] = np.arange(len(self.edges))
            return bin_of_category[values.astype(np.intp)]
        return np.where(np.isnan(values), self.count - 1, np.searchsorted(self.edges, values, side="right"))

    @cached_property
    def coarse(self) -> Codes:
        """For each bin, a wider one that it lies in. Categories have no neighbours to be joined with."""
        bins = np.arange(self.count)
        if self.feature.kind == "category" or self.count <= _COARSE_BINS + 1:
            return bins
        return bins * _COARSE_BINS // (self.count - 1)

    @cached_property
    def conditions(self) -> list[Condition]:
        """Each holds in the bins that its text says, and a comparison never holds for an empty cell."""
        name, bins, conditions = self.feature.name, np.arange(self.count), []
        if self.feature.kind == "category":
            values = [self.feature.categories[int(code)] for code in self.edges]
            for sign, holds in (("=", np.equal), ("≠", np.not_equal)):
                conditions += [(f"{name} {sign} {value}", holds(bins, at)) for at, value in enumerate(values)]
        else:
            is_empty = bins == self.count - 1
            for at, edge in enumerate(map(self._written, self.edges)):
                conditions.append((f"{name} ≥ {edge}", (bins > at) & ~is_empty))
                conditions.append((f"{name} < {edge}", bins <= at))
            conditions.append((f"{name} = {EMPTY}", is_empty))
        return [Condition(self.column, text, holds_in) for text, holds_in in conditions]

    @cached_property
    def ranges(self) -> list[Condition]:
        if self.feature.kind == "category":
            return []
        name, bins, edges = self.feature.name, np.arange(self.count), list(map(self._written, self.edges))
        return [
            Condition(self.column, f"{edges[low]} ≤ {name} < {edges[high]}", (bins > low) & (bins <= high))
            for low, high in combinations(range(len(edges)), 2)
        ]

    def _written(self, edge: float) -> str:
        if self.feature.kind == "date":
            return (_EPOCH + timedelta(days=math.ceil(edge))).isoformat()
        with_separators = abs(edge) >= 10_000  # so that a year has none
        text = f"{float(edge):,}" if with_separators else repr(float(edge))
        return text.removesuffix(".0").replace("-", MINUS)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest, largest - 15, -1):
        for digit in (10, 5):
            step = digit * 10.0 ** (power - 1)
            cut = round(math.floor(high / step + 1e-9) * step, 1 - power) if step else high
            if low < cut <= high:
                return cut
    return float(high)


def rule_text(rule: Rule) -> str:
    return " and ".join(condition.text for condition in rule)


def rule_holds(rule: Rule, codes: Mapping[int, Codes] | Sequence[Codes]) -> Mask:
    """`codes` has the bin of each row, by column."""
    holds: Mask = np.all([condition.holds_in[codes[condition.column]] for condition in rule], axis=0)
    return holds
