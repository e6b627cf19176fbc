"""How far apart the slices of one column lie."""

from reportgen.results.base import Estimate, Stored


class Gap(Stored):
    """One metric of one run, over the slices where it has a value. There are two of those at least."""

    run: str
    column: str
    metric: str
    name: str  # of the metric, as in a table
    largest_of: list[str] = []  # the metrics whose largest gap this is, for equalised odds
    protected: bool = False
    highest: str  # a slice's value
    lowest: str
    highest_value: float
    lowest_value: float
    difference: float
    ratio: float | None  # lowest / highest; None if the lowest is negative or the highest zero
    low: float | None = None  # the interval and the test allow for having picked the extremes
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None  # in a protected column: across all such columns, their metrics and runs
    clearest: tuple[str, str] | None = None  # the higher and the lower slice behind a `low` above zero
    undefined: dict[str, str] = {}  # the slices that are left out, each with the reason
    change: Estimate | None = None  # in a protected column: this difference minus the baseline's

    def is_clear(self, level: float) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < 1 - level and self.clearest is not None
