"""Tries every condition on one column and every pair on two. It only proposes: nothing here is a test."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.evaluation.measure.discovery.rules import Bins, Condition, Rule, rule_holds
from reportgen.evaluation.measure.discovery.search_rows import SearchRows

_MOST_RULES = 3  # for one question
_LEAST_Z = 3.0  # weaker leads would only make the test of the others stricter
_FEWEST_ROWS = 30
_FEWEST_ROWS_OF_A_CLASS = 8  # of two
_LEAST_SHARE, _MOST_SHARE = 0.01, 2 / 3
# A second condition has far more chances to fit noise, so it must raise z by this share and this amount.
_SECOND_CONDITION_SHARE, _SECOND_CONDITION_AMOUNT = 0.1, 0.5


@dataclass(frozen=True)
class _Lead:
    rule: Rule
    z: float
    merit: float


class Search:
    """A slice's z is its excess loss over the standard error of that, at the class mix of all the rows."""

    def __init__(self, rows: SearchRows) -> None:
        self.bins = [Bins.of(column, feature) for column, feature in enumerate(rows.features)]
        self._codes = [bins.codes(bins.feature.values) for bins in self.bins]
        self._members = [_members(bins.conditions, bins) for bins in self.bins]
        self._weight, self._class = rows.weight, rows.true_class
        # Two classes each get their own mean. Of many, a slice may lack some, so they are only centred.
        self._strata = 2 if rows.true_class.max() == 1 else 1
        self._stratum = rows.true_class if self._strata == 2 else np.zeros_like(rows.true_class)
        self._stratum_weights = np.bincount(self._stratum, self._weight)
        conditions = sum(len(bins.conditions) for bins in self.bins)
        self._z_of_luck = math.sqrt(2 * math.log(1 + conditions**2 / 2))  # about the most that noise gives

    def bins_of(self, rule: Rule) -> list[Bins]:
        return [self.bins[condition.column] for condition in rule]

    def best(self, losses: Floats) -> list[Rule]:
        """After each rule, what it explains is taken out, so that the next is not the same rows again."""
        rules: list[Rule] = []
        losses = self._centred(losses, np.zeros(len(losses), dtype=bool))
        while len(rules) < _MOST_RULES:
            lead = max(self._leads(losses), key=lambda lead: lead.merit, default=None)
            if lead is None:
                break
            rules.append(lead.rule)
            if lead.z < self._z_of_luck:  # worth a test, but the next would be weaker still
                break
            losses = self._centred(losses, rule_holds(lead.rule, self._codes))
        return rules

    def _centred(self, losses: Floats, inside: Mask) -> Floats:
        """On the mean of each class, inside and outside."""
        cells = 2 * self._class + inside
        weights = np.bincount(cells, self._weight)
        centred: Floats = losses - np.bincount(cells, losses * self._weight)[cells] / weights[cells]
        return centred

    def _leads(self, losses: Floats) -> Iterator[_Lead]:
        """The best of each column, of its ranges, and of each pair of columns."""
        weighted = losses * self._weight
        variances = np.bincount(self._stratum, weighted * losses) / self._stratum_weights
        if not variances.any():
            return
        amounts = [weighted, self._weight, self._weight**2]
        for bins, members in zip(self.bins, self._members, strict=True):
            table = self._table([bins], amounts)
            if found := self._highest(table @ members.T, variances):
                (at,), z = found
                yield _Lead((bins.conditions[at],), z, z)
            if found := self._highest(table @ _members(bins.ranges, bins).T, variances):
                (at,), z = found
                yield _Lead((bins.ranges[at],), z, _with_penalty(z))
        for first, second in combinations(self.bins, 2):
            table = self._table([first, second], amounts)
            sums = self._members[first.column] @ table @ self._members[second.column].T
            if found := self._highest(sums, variances):
                (one, other), z = found
                yield _Lead((first.conditions[one], second.conditions[other]), z, _with_penalty(z))

    def _table(self, columns: Sequence[Bins], amounts: Sequence[Floats]) -> Floats:
        """Each amount's sum, by stratum and by the bins of those columns."""
        cells, shape = self._stratum, [self._strata]
        for bins in columns:
            cells = cells * bins.count + self._codes[bins.column]
            shape.append(bins.count)
        sums = [np.bincount(cells, amount, int(np.prod(shape))) for amount in amounts]
        return np.reshape(sums, (len(amounts), *shape)).astype(np.float64, copy=False)

    def _highest(self, sums: Floats, variances: Floats) -> tuple[tuple[int, ...], float] | None:
        """The place of the highest z among slices of a fair size, and that z, if it is worth a test."""
        excess, weight, squares = sums.reshape(3, self._strata, -1)
        rows = np.divide(weight**2, squares, out=np.zeros_like(weight), where=squares > 0)  # Kish's count
        share = weight.sum(axis=0) / self._stratum_weights.sum()
        is_fair = (share >= _LEAST_SHARE) & (share <= _MOST_SHARE) & (rows.sum(axis=0) >= _FEWEST_ROWS)
        fair = np.flatnonzero(is_fair & (rows.min(axis=0) >= _FEWEST_ROWS_OF_A_CLASS))
        if not len(fair):
            return None
        totals = self._stratum_weights[:, np.newaxis]
        shares = weight[:, fair] / totals
        effect = (excess[:, fair] / shares).sum(axis=0)
        variance = (variances[:, np.newaxis] * totals**2 * (1 - shares) / rows[:, fair]).sum(axis=0)
        # Rounded, so that of rules with the same rows the first wins, whatever the order of the sums.
        z = np.divide(effect, np.sqrt(np.abs(variance)), out=np.zeros(len(fair)), where=variance > 0).round(8)
        best = int(z.argmax())
        if z[best] < _LEAST_Z:
            return None
        return tuple(map(int, np.unravel_index(fair[best], sums.shape[2:]))), float(z[best])


def _members(conditions: Sequence[Condition], bins: Bins) -> Floats:
    """By condition and bin: 1 where it holds."""
    return np.array([condition.holds_in for condition in conditions], np.float64).reshape(-1, bins.count)


def _with_penalty(z: float) -> float:
    return (z - _SECOND_CONDITION_AMOUNT) / (1 + _SECOND_CONDITION_SHARE)
