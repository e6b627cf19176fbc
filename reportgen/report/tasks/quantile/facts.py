"""What page 1 says of the quantiles."""

from collections.abc import Iterator

from reportgen.formatting import listed, percent
from reportgen.report.content.blocks import Fact
from reportgen.results import StoredResults

_MOST_LISTED = 9


def levels_of(results: StoredResults) -> list[float]:
    return [point.nominal for point in results.run(results.baseline).curves.quantile_coverage or ()]


def facts(results: StoredResults) -> Iterator[Fact]:
    levels = levels_of(results)
    if not levels:
        return
    names = [f"{level:g}" for level in levels]
    text = f"{listed(names, _MOST_LISTED) if len(levels) <= _MOST_LISTED else f'{len(levels)} levels'}."
    if len(levels) > 1:
        nominal = percent(levels[-1] - levels[0])
        text += f" The band from {names[0]} to {names[-1]} should hold {nominal} of the true values."
    if 0.5 in levels:
        text += " Regression metrics, such as MAE, are of the median."
    yield "Quantiles", text
