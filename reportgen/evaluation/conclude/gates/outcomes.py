"""What checking one limit of a gate can find. These are facts, which `wording` turns into sentences."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class _Outcome:
    passed: bool
    limit: float | None = None  # the metric's value at which the check tips
    skipped: bool = False  # passed, but with nothing to test


@dataclass(frozen=True, kw_only=True)
class UndefinedValue(_Outcome):
    reason: str


@dataclass(frozen=True, kw_only=True)
class NoReference(_Outcome):
    reason: str


@dataclass(frozen=True, kw_only=True)
class MissingRows(_Outcome):
    rows: int  # that the baseline predicts and the run does not


@dataclass(frozen=True, kw_only=True)
class Bound(_Outcome):
    """Of `min` or `max`."""

    limit: float
    kind: Literal["minimum", "maximum"]
    value: float
    is_absolute: bool  # the metric is best at zero, so `value` is its size


@dataclass(frozen=True)
class Change:
    """From the reference value to the run's, on the scale where more is better."""

    gain: float
    interval: tuple[float, float] | None
    reference_value: float
    reference_name: str
    note: str


class DropVerdict(Enum):
    IMPROVED = auto()
    WITHIN_LIMIT = auto()
    BEYOND_LIMIT = auto()
    # With `significant: true`, a drop beyond the limit is one of these:
    UNTESTABLE = auto()
    NOT_SIGNIFICANT = auto()
    NOT_SIGNIFICANT_ADJUSTED = auto()
    SIGNIFICANT = auto()


@dataclass(frozen=True, kw_only=True)
class Drop(_Outcome):
    """Of `max_drop`."""

    limit: float
    change: Change
    allowed: float
    verdict: DropVerdict
    slices_tested: int


@dataclass(frozen=True, kw_only=True)
class Gain(_Outcome):
    """Of `min_gain`."""

    limit: float
    change: Change
    required: float
    is_significant: bool


class GapVerdict(Enum):
    NO_GAP = auto()  # fewer than two slices have a value
    UNDEFINED_BY_RUN = auto()  # the run's predictions leave a slice with no value
    WITHIN_LIMIT = auto()
    BEYOND_LIMIT = auto()
    # With `significant: true`, a gap beyond the limit is one of these:
    UNTESTABLE = auto()
    NOT_SIGNIFICANT = auto()
    NOT_SIGNIFICANT_ADJUSTED = auto()
    SIGNIFICANT = auto()


@dataclass(frozen=True, kw_only=True)
class GapLimit(_Outcome):
    """Of `max_gap`."""

    limit: float
    verdict: GapVerdict
    runs_tested: int


Outcome = UndefinedValue | NoReference | MissingRows | Bound | Drop | Gain | GapLimit
