"""Round values along an axis, with labels that are short and do not touch."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from reportgen.formatting import MINUS
from reportgen.report.content.charts import Axis
from reportgen.report.content.font_metrics import text_width
from reportgen.report.content.units import duration, size

_GAP = 0.9  # ems between labels
_ROUND_STEPS = ("1", "2", "5", "10")
_WITH_QUARTERS = ("1", "2", "2.5", "5", "10")
_THOUSANDS = ("", "k", "M", "B", "T")
_UNITS: dict[str, Callable[[float], str]] = {
    "seconds": duration,
    "bytes": size,
    "percent": lambda share: f"{share * 100:g}%",
}
_BASE_UNITS = {"seconds": "s", "bytes": "B", "percent": "share"}


@dataclass(frozen=True)
class Ticks:
    values: list[float]
    labels: list[str]
    offset: str = ""  # the factor or the sum that the labels leave out, such as × 1e−9 or +1e6


def choose_ticks(axis: Axis, low: float, high: float, room: float = math.inf) -> Ticks:
    """As many round values as fit side by side in `room` ems."""
    if axis.ticks:
        return Ticks([value for value, _ in axis.ticks], [label for _, label in axis.ticks])
    # In decimal, since 0.1 + 0.2 must be a round value.
    for values in _densest_first(axis, Decimal(f"{low:.15g}"), Decimal(f"{high:.15g}")):
        labels, offset = _labels(axis, values)
        if (max(map(text_width, labels)) + _GAP) * len(labels) <= room:
            break
    signed_labels = [label.replace("-", MINUS) for label in labels]
    return Ticks([float(value) for value in values], signed_labels, offset.replace("-", MINUS))


def _densest_first(axis: Axis, low: Decimal, high: Decimal) -> Iterator[list[Decimal]]:
    if axis.log and high > 100 * low:
        powers = _in_each_decade(low, high, [1])
        for most in (6, 4):
            yield powers[:: math.ceil(len(powers) / most)]
    elif axis.log and high > 5 * low:
        if high <= 25 * low:
            yield _in_each_decade(low, high, [1, 2, 5])
        yield _in_each_decade(low, high, [1, 3])
    else:
        for intervals, steps in (6, _ROUND_STEPS), (4, _WITH_QUARTERS), (3, _ROUND_STEPS), (2, _ROUND_STEPS):
            yield _evenly_spaced(low, high, intervals, steps, axis.integer)


def _in_each_decade(low: Decimal, high: Decimal, factors: Sequence[int]) -> list[Decimal]:
    exponents = range(low.adjusted(), high.adjusted() + 1)
    values = [Decimal(factor).scaleb(exponent) for exponent in exponents for factor in factors]
    return [value for value in values if low <= value <= high]


def _evenly_spaced(
    low: Decimal, high: Decimal, most_intervals: int, round_steps: Sequence[str], integer: bool
) -> list[Decimal]:
    """At the finest round step that makes no more intervals than that, but with two values at least."""
    least_step = (high - low) / most_intervals
    exponents = (least_step.adjusted() - 1, least_step.adjusted())
    steps = [Decimal(step).scaleb(exponent).normalize() for exponent in exponents for step in round_steps]
    if integer and math.floor(high) > math.ceil(low):
        steps = [step for step in steps if step == step.to_integral_value()]

    def multiples(step: Decimal) -> list[Decimal]:
        return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]

    usable = [step for step in steps if math.floor(high / step) > math.ceil(low / step)]
    return multiples(next((step for step in usable if step >= least_step), usable[-1]))


def _labels(axis: Axis, values: Sequence[Decimal]) -> tuple[list[str], str]:
    """A label for each value, and what they all leave out."""
    if axis.unit:
        labels = [_UNITS[axis.unit](float(value)) for value in values]
        if len(set(labels)) == len(labels):
            return labels, ""
        # Rounded for the unit, values this close would all read alike.
        labels, offset = _labels(replace(axis, unit=""), values)
        return labels, f"{_BASE_UNITS[axis.unit]} {offset}".strip()
    largest, span = max(map(abs, values)), values[-1] - values[0]
    is_narrow = span < largest / 1000  # the labels would all start with the same digits
    if not is_narrow and (axis.log or 1e4 <= largest < 1e15):
        return [_abbreviated(value) for value in values], ""

    offset = ""
    if is_narrow:
        shared_digits = Decimal(1).scaleb(span.adjusted() + 1)
        start = (values[0] // shared_digits * shared_digits).normalize()
        values = [value - start for value in values]
        offset = min(f"{start:+f}", f"{start:+e}".replace("e+", "e"), key=len)
    exponent = max(map(abs, values)).adjusted()
    if not -4 < exponent < 6:
        values = [value.scaleb(-exponent) for value in values]
        offset = f"× 1e{exponent}{offset}"
    decimals = max(len(f"{value.normalize():f}".partition(".")[2]) for value in values)
    return [f"{value:.{decimals}f}" for value in values], offset


def _abbreviated(value: Decimal) -> str:
    """20k, 1.5M, 3B: with no unit after it, a billion is B rather than G."""
    if not value:
        return "0"
    if not -4 < value.adjusted() < 3 * len(_THOUSANDS):
        return f"{value.normalize():e}".replace("e+", "e")
    thousands = max(value.adjusted() // 3, 0)
    return f"{value.scaleb(-3 * thousands).normalize():f}{_THOUSANDS[thousands]}"
