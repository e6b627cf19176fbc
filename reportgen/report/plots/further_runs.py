"""Adds the runs that paper leaves out to a chart, without squeezing those that it shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.report.content.charts import Chart, Series
from reportgen.report.content.styles import REFERENCE_LINE
from reportgen.report.plots.ranges import Ranges, ranges_of, stretched_to_hold

_MOST_GROWTH = 1.5  # runs share a step if its axes need be no more than this much longer than any of theirs


@dataclass(frozen=True)
class Step:
    """Series, and axes that hold them and those of all earlier steps. The last step in use sets the axes."""

    ranges: Ranges
    series: Sequence[Series]


def runs_in(chart: Chart) -> set[str]:
    return {series.style.run for series in chart.series if series.style.run is not None}


def widening_steps(printed: Chart, complete: Chart) -> list[Step]:
    """The printed chart, then the other runs of the complete one, by how much room they need."""
    start = ranges_of(printed)
    widest = ranges_of(complete).joined(start)
    present = {None, *runs_in(printed)}
    by_run = defaultdict(list)
    for series in complete.series:
        if series.style.run not in present:
            by_run[series.style.run].append(series)

    def growth(step: Step) -> float:
        return max(step.ranges.x.span / start.x.span, step.ranges.y.span / start.y.span)

    alone = [Step(stretched_to_hold(start, complete, own, widest), own) for own in by_run.values()]
    steps, most_growth = [Step(start, printed.series)], 1.0
    for run in sorted(alone, key=growth):
        if growth(run) > most_growth:
            steps.append(Step(steps[-1].ranges, []))
            most_growth = growth(run) * _MOST_GROWTH
        steps[-1] = Step(steps[-1].ranges.joined(run.ranges), [*steps[-1].series, *run.series])
    return steps


def like_its_neighbour(chart: Chart, printed: Chart | None) -> Step:
    """A run's own chart keeps to a printed one's axes as far as it can, so that the two can be compared."""
    ranges = ranges_of(chart)
    if printed is not None:
        data = [series for series in chart.series if series.style != REFERENCE_LINE]
        ranges = stretched_to_hold(ranges_of(printed), chart, data, widest=ranges)
    return Step(ranges, chart.series)
