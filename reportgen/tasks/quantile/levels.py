"""The levels of the quantiles, as the config gives them and as the names of columns show them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.config import Config, Settings
from reportgen.metrics.rows import Options

Band = tuple[int, int]  # the indexes of its lower and its upper level

_NAME = re.compile(
    r"(?P<before>|(?:.*[\s_.-])?(?:q|p|quantile|percentile)[\s_=-]?)(?P<number>\d+(?:\.\d+)?)(?P<after>%?)",
    re.IGNORECASE,
)


def levels_in(settings: Settings) -> tuple[float, ...]:
    """Rising. The config's checks make sure that every run has the same."""
    return tuple(map(float, settings.reading_for(settings.runs[0]).columns.y_quantiles or ()))


def with_levels(options: Options, config: Config, classes: Sequence[str]) -> Options:
    return replace(options, levels=levels_in(config.settings))


def central_bands(levels: Sequence[float]) -> list[Band]:
    """The outermost pair, and each pair such as 0.25 and 0.75 that leaves as much above as below."""
    last = len(levels) - 1
    central = [
        (low, high)
        for high in range(len(levels))
        for low in range(high)
        if round(levels[low] + levels[high], 12) == 1
    ]
    return list(dict.fromkeys([*central, (0, last)])) if last else []


def plainly_named(columns: Sequence[str]) -> dict[str, str]:
    """{level: column} for one set of names such as q10 and q90, or 0.1 and 0.9. Empty if in any doubt."""
    families: dict[tuple[str, str], dict[str, str]] = {}
    for column in columns:
        if match := _NAME.fullmatch(column.strip()):
            families.setdefault((match["before"].lower(), match["after"]), {})[column] = match["number"]
    found = [named for form, numbers in families.items() if (named := _by_level(numbers, any(form)))]
    return found[0] if len(found) == 1 else {}


def _by_level(numbers: Mapping[str, str], may_be_percents: bool) -> dict[str, str]:
    """They must lie on both sides of the median, which the questions q1 to q12 of a survey do not."""
    if any(len(number.partition(".")[0]) > 2 for number in numbers.values()):
        return {}  # q025 is 2.5% to some, and 25% to others
    are_percents = any(float(number) > 1 for number in numbers.values())
    if are_percents and not may_be_percents:
        return {}
    column_of = {
        round(float(number) / (100 if are_percents else 1), 12): column for column, number in numbers.items()
    }
    levels = sorted(column_of)
    if len(levels) < len(numbers) or not 0 < levels[0] < 0.5 < levels[-1] < 1:
        return {}
    return {repr(level): column_of[level] for level in levels}
