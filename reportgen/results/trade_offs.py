"""What the other main metrics add to the verdict on the primary one."""

from collections.abc import Iterable, Sequence

from reportgen.formatting import listed
from reportgen.results.base import Definition
from reportgen.results.verdicts import Comparison


def trade_offs(
    ranking: Sequence[str], comparisons: Iterable[Comparison], primary: str, main: Sequence[Definition]
) -> list[str]:
    """The best challenger's wins and losses, unless they only repeat its verdict on the primary metric."""
    overall = [c for c in comparisons if c.slice is None]
    challengers = {c.run for c in overall}
    best = next((run for run in ranking if run in challengers), None)
    verdicts = {c.metric: c.verdict for c in overall if c.run == best}
    if all(verdicts.get(metric.key) in (None, "inconclusive", verdicts.get(primary)) for metric in main):
        return []
    won = listed([metric.phrase for metric in main if verdicts.get(metric.key) == "better"])
    lost = listed([metric.phrase for metric in main if verdicts.get(metric.key) == "worse"])
    if won and lost:
        return [f"{best} is clearly worse than the baseline on {lost}, and clearly better on {won}."]
    return [f"{best} is clearly {'better' if won else 'worse'} than the baseline on {won or lost}."]
