"""Each run's values over past builds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from reportgen.formatting import counted, listed
from reportgen.report.content import cells
from reportgen.report.content.blocks import Block, Cell, Note, RowGroup, Table, TableColumn, text_column
from reportgen.report.content.charts import Axis, Chart, ChartFigure, Series
from reportgen.report.content.styles import ACCEPTED, FAILED, NEW_DATA, NEW_SETTINGS, UNCHECKED, LineStyle
from reportgen.report.content.view import ResultsView
from reportgen.results import Estimate, RunResult, Trend, TrendPoint

_RECENT = 7
_MARKERS_UP_TO = 40
_MOST_METRICS = 4


def blocks(view: ResultsView) -> Iterator[Block]:
    trend = view.results.trend
    if trend is None:
        return
    if view.test_sets:
        for name, own in view.test_sets.items():
            yield from _past_builds(own, f" on {name}")
    else:
        yield from _past_builds(view, "")
    if trend.damaged:
        yield Note(f"Skipped {counted(len(trend.damaged), 'damaged record')}: {listed(trend.damaged)}.")


def _past_builds(view: ResultsView, on_test_set: str) -> Iterator[Block]:
    trend = view.results.trend
    if trend and len(trend.points) > 1:
        figure, table = _figure(view, trend), _recent_builds(view, trend.points)
        yield replace(figure, title=figure.title + on_test_set)
        yield replace(table, title=table.title + on_test_set)
    else:
        yield Note(f"This is the first build in its history{on_test_set}. The trend appears with the next.")


def _estimates(builds: Sequence[TrendPoint], run: RunResult, metric: str) -> list[Estimate | None]:
    return [build.runs.get(run.name, {}).get(metric) for build in builds]


def _time_axis(builds: Sequence[TrendPoint], most_ticks: int) -> Axis:
    """Builds stand at even steps, and the last has a tick."""
    times = [datetime.fromisoformat(build.created) for build in builds]
    if times[0].date() == times[-1].date():
        label, pattern = f"Builds on {times[0]:%Y-%m-%d} (UTC)", "%H:%M"
    else:
        label, pattern = "Builds", "%Y-%m-%d"
    step = math.ceil(len(builds) / most_ticks)
    positions = reversed(range(len(builds) - 1, -1, -step))
    ticks = [(position, times[position].strftime(pattern)) for position in positions]
    return Axis(label, (-0.5, len(builds) - 0.5), ticks=ticks)


def _events(builds: Sequence[TrendPoint]) -> list[tuple[Series, str]]:
    """The marks of what happened, each with its label in the legend."""
    half_width = max(0.35, len(builds) / 200)  # or among many builds the stripe would vanish
    accepted, new_data, new_settings, failed, unchecked = [], [], [], [], []
    for position, build in enumerate(builds):
        if build.accepted:
            accepted += [position - half_width, position + half_width]
        if build.test_set_changed:
            new_data.append(position - 0.5)
        if build.settings_changed:
            new_settings.append(position - 0.4)
        if not build.gates_passed:
            failed.append(position)
        elif not build.gates_checked:
            unchecked.append(position)
    events = [
        (Series("vspan", ACCEPTED, accepted), "accepted build"),
        (Series("vlines", NEW_DATA, new_data), "test set changed"),
        (Series("vlines", NEW_SETTINGS, new_settings), "settings changed"),
        (Series("rug", FAILED, failed), "gates failed"),
        (Series("rug", UNCHECKED, unchecked), "gates not checked"),
    ]
    return [(marks, label) for marks, label in events if marks.x]


def _with_gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _line_with_band(style: LineStyle, estimates: Sequence[Estimate | None]) -> list[Series]:
    known = [estimate or Estimate(value=None) for estimate in estimates]
    values = _with_gaps([estimate.value for estimate in known])
    low, high = (
        _with_gaps([estimate.low for estimate in known]),
        _with_gaps([estimate.high for estimate in known]),
    )
    x = range(len(estimates))
    line_style = style if len(estimates) <= _MARKERS_UP_TO else replace(style, marker=None)
    return [
        Series("band", style, x, low, high),
        Series("line_with_points", line_style, x, values),
        Series("line_with_points", style, x[-1:], values[-1:]),  # this build always has its marker
    ]


def _figure(view: ResultsView, trend: Trend) -> ChartFigure:
    metrics = [view.results.definitions[key] for key in trend.metrics[:_MOST_METRICS]]
    across = 2 if len(metrics) > 2 else 1
    x_axis = _time_axis(trend.points, most_ticks=7 if across == 1 else 3)
    events = _events(trend.points)
    charts = []
    for metric in metrics:
        series = []
        for run in view.plotted:
            series += _line_with_band(view.style(run), _estimates(trend.points, run, metric.key))
        series += [marks for marks, _ in events]
        alt = f"{counted(len(trend.points), 'build')}, up to this one. "
        alt += view.values_in_words(metric.key, view.plotted)
        charts.append(Chart(metric.name, x_axis, Axis(""), series, alt))
    caption = f"Oldest first; the last is this build. Bands are {view.level} intervals."
    if trend.earlier:
        caption += f" Leaves out {counted(trend.earlier, 'older build')}."
    caption += view.left_out_remark(view.plotted)
    legend = [*view.legend(view.plotted), *((marks.style, label) for marks, label in events)]
    return ChartFigure("Past builds", caption, charts, legend, across, short=len(charts) > 1)


def _remarks(build: TrendPoint, is_latest: bool) -> Cell:
    applies = {
        "this build": is_latest,
        "accepted": build.accepted,
        "gates failed": not build.gates_passed,
        "gates not checked": not build.gates_checked,
        f"from {build.other_config}": build.other_config is not None,
        "new test set": build.test_set_changed,
        "new settings": build.settings_changed,
    }
    text = ", ".join(remark for remark in applies if applies[remark])
    return Cell(text, tone="" if build.gates_passed else "worse")


def _recent_builds(view: ResultsView, builds: Sequence[TrendPoint]) -> Table:
    runs = view.leading(3)
    shown = [build for age, build in enumerate(reversed(builds)) if age < _RECENT or build.accepted]
    times = [Cell(f"{datetime.fromisoformat(b.created):%Y-%m-%d %H:%M}", b.commit or "") for b in shown]
    values = [cells.estimate_cells(_estimates(shown, run, view.primary.key)) for run in runs]
    remarks = [_remarks(build, is_latest=build is builds[-1]) for build in shown]
    rows = list(zip(times, *values, remarks, strict=True))
    run_columns = [TableColumn(view.name_cell(run)) for run in runs]
    columns = [text_column("Built (UTC)"), *run_columns, text_column("Remarks")]
    title, caption = f"{view.primary.name} in the latest builds", f"Newest first.{view.left_out_remark(runs)}"
    return Table(title, caption, columns, [RowGroup(rows)], sortable=False)
