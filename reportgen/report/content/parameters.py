"""The values of a sweep's parameters, with no more digits than tell them apart."""

from collections.abc import Collection, Iterable

from reportgen.formatting import MINUS, alternatives
from reportgen.report.content.text import clipped
from reportgen.results.sweep import SweptParameter

_FEWEST_DIGITS, _MOST_DIGITS = 3, 17
_LONGEST_CATEGORY = 40
_MOST_CATEGORIES = 4


def rounded(value: float, digits: int = _FEWEST_DIGITS) -> str:
    """To that many significant digits, though the whole part is never rounded."""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        text = f"{value:.0f}"
    else:
        text = f"{value:.{digits}g}".replace("e-0", "e-")
    return text.replace("-", MINUS)


def digits_for(values: Iterable[float]) -> int:
    """Enough that close values, such as 0.999 and 0.9999, still read as different.

    A random search draws a few near twins by chance, so a tenth of the values may coincide.
    """
    distinct = {float(f"{value:.12g}") for value in values}
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS):
        reads_as_one = any(rounded(value, digits) == "1" and value != 1 for value in distinct)
        if len({rounded(value, digits) for value in distinct}) > 0.9 * len(distinct) and not reads_as_one:
            return digits
    return _MOST_DIGITS


def values_in_words(parameter: SweptParameter, runs: Collection[str] | None = None) -> str:
    """Such as '0.01 to 0.3', 'gini or entropy' or '2 to 8 or null'. By default, of all runs."""
    digits = digits_for(parameter.numbers.values())
    numbers = sorted({value for run, value in parameter.numbers.items() if runs is None or run in runs})
    texts = list(dict.fromkeys(rounded(value, digits) for value in numbers))
    if len(texts) > 2:
        texts = [f"{texts[0]} to {texts[-1]}"]
    categories = sorted({text for run, text in parameter.categories.items() if runs is None or run in runs})
    texts += [clipped(text, _LONGEST_CATEGORY) or '""' for text in categories[:_MOST_CATEGORIES]]
    if len(categories) > _MOST_CATEGORIES:
        texts.append(f"{len(categories) - _MOST_CATEGORIES:,} more")
    return alternatives(texts)
