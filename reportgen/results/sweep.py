"""What many runs show together: how the primary metric goes with each parameter."""

from typing import Literal

from reportgen.results.base import Stored

MANY_RUNS = 8  # from here on, a report is that of a sweep

# "slight" is a pattern in the order of the runs, of a size that the choice of test rows could give.
Effect = Literal["matters", "slight", "confounded", "not_shown", "untested"]
PassedOver = Literal["seed_or_id", "all_different", "only_baseline", "too_many"]


class ParameterGroup(Stored):
    """The runs with one value of a parameter, or with neighbouring numbers."""

    runs: list[str]
    median: float  # of the primary metric; of its size, if it is best at zero


class SweptParameter(Stored):
    name: str
    numbers: dict[str, float]  # by run
    categories: dict[str, str]  # by run, for values that are not numbers. A run in neither does not set it
    effect: Effect
    p_adjusted: float | None  # allowing for the other parameters, and for how many were tested
    confounded_with: str | None = None
    best: ParameterGroup
    worst: ParameterGroup


class Sweep(Stored):
    parameters: list[SweptParameter]  # the clearest effect first
    passed_over: dict[str, PassedOver] = {}  # parameters that vary too
