"""What every plot over time shares: its axis, the line of the true values, and what a point stands for."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from reportgen.report.content.charts import Axis, Series
from reportgen.report.content.styles import BLACK_LINE, LineStyle
from reportgen.report.content.view import ResultsView
from reportgen.results import OverTime

TRUE_LINE = BLACK_LINE
_MOST_MARKED = 30  # points; more markers would hide the line
_EPOCH = datetime(1970, 1, 1)
_FEWEST_YEARS = 3
_YEAR_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)


def time_axis(shown: Iterable[OverTime], across: int = 1) -> Axis:
    """For one of `across` charts in a row. Dates are labelled at new years, or at times that the data has."""
    shown = list(shown)
    times = sorted({time for one in shown for time in one.times})
    limits = times[0], times[-1]
    if not all(one.are_dates for one in shown):
        return Axis("Time", limits, integer=all(time.is_integer() for time in times))
    dates = [_EPOCH + timedelta(seconds=time) for time in times]
    most_gaps = {1: 6.5, 2: 3.2}.get(across, 2.2)
    if dates[-1].year - dates[0].year >= _FEWEST_YEARS:
        return Axis("Year", limits, ticks=_new_years(dates[0], dates[-1], most_gaps))
    form, label = _date_format(dates)
    least_gap = (times[-1] - times[0]) / most_gaps
    ticks: list[tuple[float, str]] = []
    for time, date in zip(times, dates, strict=True):
        if not ticks or time - ticks[-1][0] >= least_gap:
            ticks.append((time, form.format(date)))
    return Axis(label, limits, ticks=ticks)


def _new_years(first: datetime, last: datetime, most_gaps: float) -> list[tuple[float, str]]:
    """At the finest round step that fits. A year is half as wide as a date, so more of them do."""
    years = [year for year in range(first.year, last.year + 1) if datetime(year, 1, 1) >= first]
    step = next(step for step in _YEAR_STEPS if len(years) / step <= 2.3 * most_gaps)
    chosen = [year for year in years if year % step == 0]
    return [((datetime(year, 1, 1) - _EPOCH).total_seconds(), str(year)) for year in chosen]


def _date_format(dates: list[datetime]) -> tuple[str, str]:
    """The shortest that tells the ticks apart, and the axis' label."""
    first, last = dates[0], dates[-1]
    if first.date() == last.date():
        return "{:%H:%M:%S}", f"Time on {first:%Y-%m-%d}"
    if last - first < timedelta(days=7) and any(date.time() != first.time() for date in dates):
        return "{:%m-%d %H:%M}", f"Time, from {first:%Y-%m-%d}"
    if all(date.day == 1 for date in dates):
        return "{:%Y-%m}", "Month"
    return "{:%Y-%m-%d}", "Date"


def line_over_time(over_time: OverTime, column: str, style: LineStyle) -> Series:
    is_marked = style.marker is not None and len(over_time.times) <= _MOST_MARKED
    return Series(
        "line_with_points" if is_marked else "line", style, over_time.times, over_time.means[column]
    )


def averaging_remark(view: ResultsView, over_time: OverTime) -> str:
    """The end of a caption, where a point stands for several rows."""
    data, points = view.results.data, len(over_time.times)
    mean = "weighted mean" if data.weighted else "mean"
    if (data.times or 0) > points:
        return f" Each point is the {mean} of the rows in one of {points} stretches of time."
    if data.series and data.series > 1:
        return f" Each point is the {mean} over the series at that time."
    return f" Each point is the {mean} of the rows at that time." if data.rows > points else ""
