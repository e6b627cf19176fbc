"""The t-test, and the z-test as its limit."""

import math
from dataclasses import dataclass

from scipy.special import ndtr, stdtr

from reportgen.inference.intervals import critical_value


@dataclass(frozen=True)
class Approximate:
    """Takes (difference - null) / standard error to follow Student's t, or the normal if `df` is infinite.

    There is a standard error for each side of the difference, so that its interval can be skewed.
    """

    value: float
    method: str
    se_below: float
    se_above: float
    df: float = math.inf
    widest: float = math.inf  # no difference of this metric can be larger
    centre: float | None = None  # tested in place of `value`: the mean over folds, where `value` pools them

    @property
    def _tested_value(self) -> float:
        return self.value if self.centre is None else self.centre

    def p_value(self, null: float = 0.0) -> float:
        tested = self._tested_value
        if tested == null:
            return 1.0
        se = self.se_below if null < tested else self.se_above
        if se == 0:
            return 0.0
        statistic = abs(tested - null) / se
        one_tail = ndtr(-statistic) if math.isinf(self.df) else stdtr(self.df, -statistic)
        return 2 * float(one_tail)

    def interval(self, level: float) -> tuple[float, float]:
        critical = critical_value(level, self.df)
        low = self._tested_value - critical * self.se_below
        high = self._tested_value + critical * self.se_above
        # The interval is shown beside `value`, so it must hold it even where `centre` lies far away.
        low, high = min(low, self.value), max(high, self.value)
        return max(low, -self.widest), min(high, self.widest)
