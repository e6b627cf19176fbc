"""Places a parameter's numbers and categories along one axis."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from string import ascii_uppercase

from reportgen.report.content.charts import Axis
from reportgen.report.content.parameters import digits_for, rounded
from reportgen.report.content.text import clipped
from reportgen.results.sweep import SweptParameter

_LEAST_RATIO_FOR_LOG = 8
_MOST_TICKS = 5
_CHARACTERS_ACROSS = 30  # that fit under a chart
_CATEGORY_GAP = 0.3  # beside numbers, as a share of their span
_MOST_IN_KEY = 12


@dataclass(frozen=True)
class ParameterAxis:
    axis: Axis
    positions: dict[str, float]  # by run
    key: str = ""  # what the marks stand for, where categories cannot be written on the axis


def parameter_axis(parameter: SweptParameter) -> ParameterAxis:
    """Categories stand to the right of any numbers. On a log scale, zero stands apart to their left."""
    numbers = sorted(set(parameter.numbers.values()))
    is_log = _suits_log_scale(numbers)
    on_scale = [value for value in numbers if value > 0 or not is_log]
    places = {value: math.log10(value) if is_log else value for value in on_scale}
    low, high = min(places.values(), default=0.0), max(places.values(), default=0.0)
    gap = (high - low) * _CATEGORY_GAP or max(abs(high), 1.0)

    categories = sorted(set(parameter.categories.values()))
    digits = digits_for(numbers)
    ticks = []
    if len(on_scale) < len(numbers):
        low -= gap
        places[0.0] = low
        ticks.append((low, "0"))
    room = _CHARACTERS_ACROSS / (1 + _CATEGORY_GAP * (len(categories) + len(ticks)))
    ticks += [(math.log10(v) if is_log else v, rounded(v, digits)) for v in _ticks(on_scale, is_log, room)]
    category_places = {text: high + gap * step for step, text in enumerate(categories, 1)}
    marks, key = _category_marks(categories, slots=len(categories) + (4 if numbers else 0))
    ticks += [(place, mark) for place, mark in zip(category_places.values(), marks, strict=True) if mark]

    positions = {run: places[value] for run, value in parameter.numbers.items()}
    positions |= {run: category_places[text] for run, text in parameter.categories.items()}
    low, high = min(positions.values()), max(positions.values())
    margin = gap * 0.4 if categories else (high - low) * 0.04
    if not categories and not is_log and len(numbers) > _MOST_TICKS:
        ticks = []  # the usual ones will do
    axis = Axis(
        "Log scale" if is_log else "",
        (low - margin, high + margin),
        integer=all(value.is_integer() for value in numbers),
        ticks=ticks,
    )
    return ParameterAxis(axis, positions, key)


def _suits_log_scale(numbers: list[float]) -> bool:
    """Whether their median is nearer the middle of a log scale than of a linear one."""
    positive = [value for value in numbers if value > 0]
    if len(positive) < 3 or numbers[0] < 0 or positive[-1] < _LEAST_RATIO_FOR_LOG * positive[0]:
        return False
    low, middle, high = positive[0], median(positive), positive[-1]
    on_linear = (middle - low) / (high - low)
    on_log = (math.log(middle) - math.log(low)) / (math.log(high) - math.log(low))
    return abs(on_log - 0.5) < abs(on_linear - 0.5)


def _ticks(numbers: list[float], is_log: bool, room: float) -> list[float]:
    """The values themselves where they are few and stand clear, or else round ones, or else the ends."""
    if not numbers:
        return []
    choices = [numbers] if len(numbers) <= _MOST_TICKS else []
    if is_log:
        powers = range(math.floor(math.log10(numbers[0])), math.ceil(math.log10(numbers[-1])) + 1)
        with_threes = [factor * 10.0**power for power in powers for factor in (1, 3)]
        for candidates in (with_threes, with_threes[::2], with_threes[::4], with_threes[::6]):
            choices.append(
                [value for value in candidates if 0.92 * numbers[0] <= value <= 1.08 * numbers[-1]]
            )
    scale = math.log10 if is_log else float
    span = scale(numbers[-1]) - scale(numbers[0])
    for values in choices:
        if len(values) > 1:
            narrowest = min(scale(upper) - scale(lower) for lower, upper in pairwise(values))
            if narrowest / span * room > max(len(rounded(value)) for value in values):
                return values
    return sorted({numbers[0], numbers[-1]})


def _category_marks(categories: list[str], slots: int) -> tuple[list[str], str]:
    """Short, plain words go on the axis. Others stay in the markup, where any script and length will do."""
    if all(
        text.isascii() and text.isprintable() and 0 < len(text) * slots <= _CHARACTERS_ACROSS
        for text in categories
    ):
        return categories, ""
    if len(categories) > _MOST_IN_KEY:
        numbered = [
            str(place) if place in (1, len(categories)) else "" for place in range(1, len(categories) + 1)
        ]
        return numbered, f"{len(categories):,} values, in alphabetical order"
    letters = list(ascii_uppercase[: len(categories)])
    key = ", ".join(
        f"{letter}: {clipped(text, 30)}" for letter, text in zip(letters, categories, strict=True)
    )
    return letters, key
