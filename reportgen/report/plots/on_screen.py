"""A figure as the page's script shows it: with every run, each of which can be shown and hidden.

A section yields each figure twice: `printed`, with the runs that fit on paper, and `complete`, with all.
"""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.report.content.blocks import Figure, OnScreen, Panel, Plot
from reportgen.report.content.charts import Chart, ChartFigure
from reportgen.report.content.styles import LineStyle
from reportgen.report.content.text import printable
from reportgen.report.content.view import ResultsView
from reportgen.report.plots.chart_data import Data, chart_data
from reportgen.report.plots.drawing import chart_size, charts_across
from reportgen.report.plots.further_runs import like_its_neighbour, runs_in, widening_steps
from reportgen.report.plots.svg import legend_sample

AnyFigure = ChartFigure | Figure


def _panels(figure: AnyFigure) -> Sequence[Chart | Panel]:
    return figure.charts if isinstance(figure, ChartFigure) else figure.panels


def _owner(view: ResultsView, panel: Chart | Panel) -> str | None:
    """The run that has the panel to itself. A class may share a run's name, but then has others' curves."""
    if isinstance(panel, Chart) and panel.run is not None:
        return panel.run
    if isinstance(panel, Chart) and runs_in(panel) - {panel.title}:
        return None
    return panel.title if panel.title in view.run_names else None


def runs_of(view: ResultsView, figure: AnyFigure) -> set[str]:
    """Those that it draws."""
    runs = {_owner(view, panel) for panel in _panels(figure)}
    if isinstance(figure, ChartFigure):
        runs.update(*map(runs_in, figure.charts))
    elif figure.panels:
        runs.update(style.run for style, _ in figure.legend)
    return {run for run in runs if run is not None}


def _identity(panel: Chart | Panel) -> tuple[str, ...]:
    return (panel.title, panel.x.label, panel.y.label) if isinstance(panel, Chart) else (panel.title,)


def on_screen(view: ResultsView, printed: AnyFigure | None, complete: AnyFigure) -> OnScreen:
    """With no `printed` figure, none of the runs on paper has anything to show in it."""
    if printed and not runs_of(view, printed) < runs_of(view, complete):
        complete = printed  # it has nothing to add
    drawn = runs_of(view, complete)
    runs = [run for run in view.runs if run.name in drawn]
    shown = runs_of(view, printed) if printed else {run.name for run in view.for_panels(runs)}
    # The other runs may call for other charts, such as those of other classes. These then take over.
    identities = set(map(_identity, _panels(complete)))
    kept = printed if printed and identities.issuperset(map(_identity, _panels(printed))) else None
    opening = kept or complete

    numbers = {run.name: number for number, run in enumerate(runs)}
    further_markup: list[Panel] = []
    if isinstance(complete, ChartFigure):
        assert isinstance(opening, ChartFigure)
        panels = _charts(view, opening if kept else None, complete, shown, numbers)
        across, kind = charts_across(opening), Plot.kind
    else:
        if complete != printed:
            further_markup = list(complete.panels)
        owners = [_owner(view, panel) for panel in complete.panels]
        panels = [
            {"run": None if owner is None else numbers[owner], "printed": place}
            for place, owner in enumerate(owners)
        ]
        across, kind = complete.across, complete.panels[0].kind
    data = {
        "title": printable(complete.title),
        "caption": printable(complete.caption),
        "opensAsPrinted": kept is not None,
        "across": across,
        "kind": kind,
        "panels": panels,
        "runs": _runs(opening, complete, [run.name for run in runs], shown),
        "keyOrder": _key_order(opening, complete, numbers),
        "key": [_key_entry(style, label) for style, label in opening.legend if style.run is None],
    }
    return OnScreen(data, further_markup, is_printed=printed is not None)


def _charts(
    view: ResultsView,
    printed: ChartFigure | None,
    complete: ChartFigure,
    shown: set[str],
    numbers: dict[str, int],
) -> list[Data]:
    size = chart_size(printed or complete)
    on_paper = printed.charts if printed else []
    places = {_identity(chart): place for place, chart in enumerate(on_paper)}
    by_axes = {(chart.x.label, chart.y.label): chart for chart in on_paper}
    panels: list[Data] = []
    for chart in complete.charts:
        place, owner = places.get(_identity(chart)), _owner(view, chart)
        if place is not None:
            opening, steps = on_paper[place], widening_steps(on_paper[place], chart)
        elif owner is None:
            opening = _with_only(chart, shown)
            steps = widening_steps(opening, chart)
        else:
            opening, steps = chart, [like_its_neighbour(chart, by_axes.get((chart.x.label, chart.y.label)))]
        run = None if owner is None else numbers[owner]
        panels.append({"run": run, "printed": place, "chart": chart_data(opening, steps, size, numbers)})
    return panels


def _with_only(chart: Chart, runs: set[str]) -> Chart:
    if runs.isdisjoint(runs_in(chart)):  # nothing would be left to set the axes by
        return chart
    return replace(chart, series=[one for one in chart.series if one.style.run in {None, *runs}])


def _key_entry(style: LineStyle, label: str) -> Data:
    return {"label": printable(label), "sample": legend_sample(style), "colour": style.colour}


def _key_order(opening: AnyFigure, complete: AnyFigure, numbers: dict[str, int]) -> list[int]:
    """The numbers of the runs, in the order of the legends."""
    names = [style.run for style, _ in [*complete.legend, *opening.legend]]
    return [numbers[name] for name in dict.fromkeys([*names, *numbers]) if name in numbers]


def _runs(opening: AnyFigure, complete: AnyFigure, names: Sequence[str], shown: set[str]) -> list[Data]:
    """A run that is drawn from the start keeps its look, and so its entry in the key, or its lack of one."""
    opening_key = {style.run: (style, label) for style, label in opening.legend}
    complete_key = {style.run: (style, label) for style, label in complete.legend}
    has_runs_in_key = any(run is not None for run in opening_key)
    runs = []
    for name in names:
        entry = opening_key.get(name) if name in shown else complete_key.get(name)
        is_in_key = name in shown and (entry is not None or not has_runs_in_key)
        run: Data = {"name": printable(name), "shown": name in shown, "inKey": is_in_key}
        runs.append(run | (_key_entry(*entry) if entry else {"label": printable(name)}))
    return runs
