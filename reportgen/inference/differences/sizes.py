"""The difference of two absolute values, for a metric that is best at zero, such as bias."""

from dataclasses import dataclass

from reportgen.inference.differences.approximate import Approximate

_SIGNS = (1.0, -1.0)


@dataclass(frozen=True)
class Sizes:
    """|a| - |b|, tested through the gap a - b and the total a + b.

    It is as large as the smaller of those two, and has the sign of their product. So both must differ from
    zero: a shift of every prediction makes the gap certain, and yet either run may be nearer to zero.
    """

    gap: Approximate
    total: Approximate

    @property
    def value(self) -> float:
        return _difference_of_sizes(self.gap.value, self.total.value)

    @property
    def method(self) -> str:
        """That of the weaker test, which decides."""
        return max(self.gap, self.total, key=Approximate.p_value).method

    def p_value(self, null: float = 0.0) -> float:
        if self.value >= null:
            return self._p_of_excess(gap_sign=1.0, margin=null)
        # |a| - |b| < null means |b| - |a| > -null, and swapping the runs negates only the gap.
        return self._p_of_excess(gap_sign=-1.0, margin=-null)

    def interval(self, level: float) -> tuple[float, float]:
        """The extremes lie at the corners of the rectangle that the two intervals span."""
        corners = [
            _difference_of_sizes(gap, total)
            for gap in self.gap.interval(level)
            for total in self.total.interval(level)
        ]
        return min(corners), max(corners)

    def _p_of_excess(self, gap_sign: float, margin: float) -> float:
        """The p-value for |a| - |b| > margin, with the runs swapped if `gap_sign` is -1.

        For a margin m of zero or more, the claim is
            (gap > m and total > m) or (-gap > m and -total > m),
        and for a negative one
            (-gap > m or total > m) and (gap > m or -total > m).
        An "and" takes the larger of its p-values, and an "or" the smaller.
        """
        gap = {sign: _p_of_exceeding(self.gap, sign * gap_sign, margin) for sign in _SIGNS}
        total = {sign: _p_of_exceeding(self.total, sign, margin) for sign in _SIGNS}
        if margin >= 0:
            return min(max(gap[1], total[1]), max(gap[-1], total[-1]))
        return max(min(gap[-1], total[1]), min(gap[1], total[-1]))


def _p_of_exceeding(difference: Approximate, sign: float, margin: float) -> float:
    """The p-value for sign × difference > margin, which is 1 where the data point the other way."""
    if sign * difference.value > margin:
        return difference.p_value(sign * margin)
    return 1.0


def _difference_of_sizes(gap: float, total: float) -> float:
    size = min(abs(gap), abs(total))
    if size == 0:
        return 0.0  # and never -0.0
    have_one_sign = (gap > 0) == (total > 0)
    return size if have_one_sign else -size
