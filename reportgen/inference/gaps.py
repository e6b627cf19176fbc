"""The gap from the lowest slice to the highest, with limits that allow for having picked those two.

Each pair of slices gets an interval from the slices' own margins (MOVER). The gap is the largest difference
of any pair. So its lower limit is the largest of the pairs', adjusted for their number by Bonferroni, and a
tiny slice at one end cannot hide what two large ones show. Its upper limit is the largest of the pairs' too,
and needs no adjustment: it holds whenever that of the truly extreme pair does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.inference.differences import Difference
from reportgen.inference.slice_margins import Margins, SliceValues

_MOST_CANDIDATES = 64  # for each end of the gap, so that the work does not grow with the square of the slices
_SMALLEST_P = 1e-30
_BISECTIONS = 18  # of log p, which finds p to three digits


@dataclass(frozen=True)
class PairLimit:
    """A confidence limit of the value of slice `higher` minus that of slice `lower`."""

    limit: float
    higher: int
    lower: int


@dataclass(frozen=True)
class GapTest:
    """Over two slices or more. `alpha` is always one minus a two-sided confidence level."""

    slices: SliceValues
    are_independent: bool  # no group or time step has rows in two slices

    def clearest_pair(self, alpha: float) -> PairLimit:
        """The pair whose difference has the largest lower limit."""
        values, margins = self.slices.values, self._simultaneous_margins(alpha)
        return self._largest_limit(values, -margins.below, -margins.above)

    def low(self, alpha: float) -> float:
        return max(self.clearest_pair(alpha).limit, 0.0)

    def high(self, alpha: float) -> float:
        margins = self.slices.margins(alpha)
        limit = self._largest_limit(self.slices.values, margins.above, margins.below).limit
        return min(limit, self.slices.ceiling - self.slices.floor)

    def p_value(self, null: float = 0.0) -> float:
        """Against a true gap of `null` or less: the least alpha at which the lower limit is above that."""
        null += self.slices.rounding
        if self.low(1.0) <= null:
            return 1.0
        too_small, enough = _SMALLEST_P, 1.0
        for _ in range(_BISECTIONS):
            middle = math.sqrt(too_small * enough)
            if self.low(middle) > null:
                enough = middle
            else:
                too_small = middle
        return enough

    def change_interval(
        self, baseline: "GapTest", changes: Sequence[Difference], alpha: float
    ) -> tuple[float, float] | None:
        """Of this gap minus the baseline's, from each slice's own change against the baseline.

        A gap grows by no more than the difference of its own two extremes does, and shrinks by no more than
        that of the baseline's. Any slice that could be an extreme is taken for one.
        """
        intervals = [change.interval(1 - alpha) for change in changes]
        if None in intervals:
            return None
        values = np.array([change.value for change in changes])
        lows, highs = np.array(intervals).T
        below, above = values - lows, highs - values
        growth = self._largest_limit(values, above, below, self._possible_extremes(alpha))
        shrinkage = self._largest_limit(-values, below, above, baseline._possible_extremes(alpha))
        return -shrinkage.limit, growth.limit

    def _simultaneous_margins(self, alpha: float) -> Margins:
        count = len(self.slices.values)
        pairs = count * (count - 1) // 2
        # Margins that are added hold for every pair as soon as each slice's does.
        return self.slices.margins(alpha / (pairs if self.are_independent else min(pairs, count)))

    def _possible_extremes(self, alpha: float) -> tuple[Codes, Codes]:
        """The indexes of the slices that could be the highest, and of those that could be the lowest."""
        margins = self._simultaneous_margins(alpha)
        lows, highs = self.slices.values - margins.below, self.slices.values + margins.above
        return np.flatnonzero(highs >= lows.max()), np.flatnonzero(lows <= highs.min())

    def _largest_limit(
        self, values: Floats, as_higher: Floats, as_lower: Floats, among: tuple[Codes, Codes] | None = None
    ) -> PairLimit:
        """Over the pairs of slices. The margins are signed: all negative for a lower limit.

        `as_higher` is a slice's margin when it is the first of a pair, and `as_lower` when it is the second.
        """
        firsts, seconds = among or (np.arange(len(values)),) * 2
        firsts = firsts[np.argsort(-(values + as_higher)[firsts])[:_MOST_CANDIDATES]]
        seconds = seconds[np.argsort((values - as_lower)[seconds])[:_MOST_CANDIDATES]]
        first, second = np.meshgrid(firsts, seconds, indexing="ij")
        # Slices that share groups or times may err in opposite ways, and a plain sum allows for the worst.
        margins = as_higher[first] + as_lower[second]
        if self.are_independent:
            margins = np.copysign(np.hypot(as_higher[first], as_lower[second]), margins)
        limits = np.where(first == second, -np.inf, values[first] - values[second] + margins)
        best = int(limits.argmax())
        return PairLimit(float(limits.flat[best]), int(first.flat[best]), int(second.flat[best]))
