"""What the tallies of classification tasks share."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal, Self

from reportgen.metrics.quantity import Quantity
from reportgen.metrics.tally import Tally
from reportgen.tasks.classification.calibration import Calibration

ONE_CLASS = "only one class occurs in the true values"
CONFIDENT = 0.9  # a mistake is confident when a wrong class gets this probability or more
Order = Literal["tied", "best", "worst"]  # of the positives and negatives that share a bin of scores


class ClassificationTally(Tally, ABC):
    order: Order = "tied"

    @property
    @abstractmethod
    def is_binned(self) -> bool: ...

    @cached_property
    def extremes(self) -> list[Self]:
        return [self._in_order("best"), self._in_order("worst")] if self.is_binned else []

    def _in_order(self, order: Order) -> Self:
        tally = self.including({})
        tally.order = order
        return tally

    @property
    @abstractmethod
    def calibration(self) -> Calibration: ...

    @property
    @abstractmethod
    def calibration_gap(self) -> Quantity:
        """How much more often the outcome happens than its probabilities say."""
