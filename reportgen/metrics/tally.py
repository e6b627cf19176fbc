"""A tally holds sums and no rows, and two tallies add. Every metric's value comes from one.

The sums are taken in two rounds, because ranks and deviations from a mean are only known once all
the rows have been seen. A statistic of the second round may read the totals of the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.quantity import Proportion, Quantity, RowValues
from reportgen.metrics.rows import ModelRows, Needs, Options, needs_met
from reportgen.metrics.sums import add

Function = TypeVar("Function", bound=Callable[..., Any])
Total = TypeVar("Total")


@dataclass(frozen=True)
class _Statistic:
    needs: Needs | None
    is_per_row: bool
    in_second_round: bool
    serves: tuple[str, ...]
    number: int = 0  # the key of its sum. A function made in another function is a copy on another machine

    def is_wanted(self, offers: frozenset[Needs], options: Options) -> bool:
        is_skipped = bool(self.serves) and options.skipped.issuperset(self.serves)
        return not is_skipped and (self.needs is None or self.needs in offers)


class Statistics:
    """The functions of a batch whose results a task's tally sums. Its decorators declare them.

    A function takes the `ModelRows` and, in the second round, the tally of the first as well. It is left
    out for a run that lacks what it `needs`, and where all the metrics that it `serves` are skipped.
    Influence values take the first round's totals as constants, which is right only where the sum is flat
    in them, as a variance is in the mean.
    """

    def __init__(self) -> None:
        self.declared: dict[Callable[..., Any], _Statistic] = {}

    def per_row(
        self, needs: Needs | None = None, *, second_round: bool = False, serves: tuple[str, ...] = ()
    ) -> Callable[[Function], Function]:
        """For a function that gives a number for each row. `Tally.mean` reads their weighted mean."""
        return partial(self._declare, _Statistic(needs, True, second_round, serves))

    def per_batch(
        self, needs: Needs | None = None, *, second_round: bool = False, serves: tuple[str, ...] = ()
    ) -> Callable[[Function], Function]:
        """For a function that gives anything that adds. `tally[function]` reads the total."""
        return partial(self._declare, _Statistic(needs, False, second_round, serves))

    def _declare(self, statistic: _Statistic, function: Function) -> Function:
        self.declared[function] = replace(statistic, number=len(self.declared))
        return function


class Tally:
    """One trained model's sums. A task's subclass sets `statistics`, and names what its formulas read."""

    statistics: ClassVar[Statistics]

    def __init__(
        self, rows: int, total: float, offers: frozenset[Needs], options: Options, sums: dict[Any, Any]
    ) -> None:
        self.rows = rows
        self.total = (
            total  # of the weights. They are rescaled, so only ratios of weighted sums have a meaning
        )
        self.offers = offers
        self.options = options
        self.sums = sums

    @classmethod
    def of(cls, rows: ModelRows) -> Self:
        """The first round, on one batch."""
        offers = needs_met(rows.predicted, rows.score, rows.probability, has_margins=rows.has_margins)
        sums = cls._sum(rows, offers, first_round=None)
        return cls(len(rows.truth), rows.truth.total_weight, offers, rows.options, sums)

    def second_round(self, rows: ModelRows) -> dict[Any, Any]:
        """The sums on one batch that need this tally of all the batches."""
        return self._sum(rows, self.offers, first_round=self)

    def __add__(self, other: Self) -> Self:
        rows, total = self.rows + other.rows, self.total + other.total
        return type(self)(rows, total, self.offers, self.options, add(self.sums, other.sums))

    def including(self, second_round: dict[Any, Any]) -> Self:
        return type(self)(self.rows, self.total, self.offers, self.options, self.sums | second_round)

    @classmethod
    def _sum(cls, rows: ModelRows, offers: frozenset[Needs], first_round: "Tally | None") -> dict[Any, Any]:
        arguments = (rows,) if first_round is None else (rows, first_round)
        sums = {}
        for function, statistic in cls.statistics.declared.items():
            is_due = statistic.in_second_round == (first_round is not None)
            if is_due and statistic.is_wanted(offers, rows.options):
                try:
                    result = function(*arguments)
                except TypeError as error:
                    error.add_note(f"Does the statistic {function.__name__} declare what it `needs`?")
                    raise
                sums[statistic.number] = rows.truth.sum(result) if statistic.is_per_row else result
        return sums

    def __getitem__(self, statistic: Callable[..., Total]) -> Total:
        return cast(Total, self.sums[self.statistics.declared[statistic].number])

    def mean(self, per_row: Callable[..., Any]) -> Quantity:
        return self._total_of(per_row) / self.total

    def share(self, is_hit: Callable[..., Any]) -> Proportion:
        """The mean of a yes or no for each row, which has exact intervals and tests."""
        return Proportion(self._total_of(is_hit), Quantity(self.total))

    def _total_of(self, per_row: Callable[..., Any]) -> Quantity:
        term = RowValues(per_row)
        if self.statistics.declared[per_row].in_second_round:
            term = RowValues(lambda rows: per_row(rows, self))
        return Quantity(np.float64(self[per_row]), {term: 1.0})

    def support(self, class_units: Floats) -> float:
        """How many independent units the metrics rest on, given the units of each class that occurs."""
        return self.rows

    def rounding(self, target_power: int) -> float:
        """How far floating point alone can move a value, however near to zero that value is."""
        return 1e-15

    @property
    def extremes(self) -> Sequence["Tally"]:
        """If scores were binned, this tally with each bin's rows in their best order, and in their worst."""
        return ()

    def unseen_moves(self, quantity: Quantity, *, is_at_bound: bool) -> Floats:
        """How far a row of each kind that never occurred would move the quantity, per unit of weight."""
        return np.zeros(0)
