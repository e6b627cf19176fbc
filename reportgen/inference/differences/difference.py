"""What every kind of test tells about a difference."""

from dataclasses import dataclass
from typing import Protocol

RELATIVE_ROUNDING = 1e-12  # a difference within this share of the values may be floating-point error alone


class Difference(Protocol):
    @property
    def value(self) -> float:
        """The run's value minus the other's."""

    @property
    def method(self) -> str:
        """The test's name, for the reader."""

    def p_value(self, null: float = 0.0) -> float | None:
        """Two-sided, against a true difference of `null`. None when there is no test."""

    def interval(self, level: float) -> tuple[float, float] | None:
        """The true differences that the test does not reject. None when there is no test."""


@dataclass(frozen=True)
class Untested:
    """A difference with no test. `method` says why."""

    value: float
    method: str

    def p_value(self, null: float = 0.0) -> None:
        return None

    def interval(self, level: float) -> None:
        return None
