"""What the tallies of classification tasks share."""

from abc import ABC, abstractmethod

from reportgen.metrics.quantity import Quantity
from reportgen.metrics.tally import Tally
from reportgen.tasks.classification.calibration import Calibration

ONE_CLASS = "only one class occurs in the true values"
CONFIDENT = 0.9  # a mistake is confident when a wrong class gets this probability or more


class ClassificationTally(Tally, ABC):
    @property
    @abstractmethod
    def calibration(self) -> Calibration: ...

    @property
    @abstractmethod
    def calibration_gap(self) -> Quantity:
        """How much more often the outcome happens than its probabilities say."""
