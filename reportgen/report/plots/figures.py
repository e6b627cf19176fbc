"""Gives a section's figures what they need on screen, where any run can be shown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from reportgen.report.content.blocks import Block, Figure
from reportgen.report.content.view import ResultsView
from reportgen.report.plots.on_screen import AnyFigure, on_screen, runs_of


def with_every_run(
    view: ResultsView, printed: Sequence[Block], drawn: Sequence[Block], complete: Sequence[Block]
) -> Iterator[Block]:
    """One section's content: as it is printed, the same with its charts drawn, and with every run."""
    on_paper = _figures_of_runs(view, printed)
    counterparts, unprinted = _matched(on_paper, list(_figures_of_runs(view, complete).values()))

    for place, block in enumerate(drawn):
        if isinstance(block, Figure) and place in on_paper:
            yield replace(block, on_screen=on_screen(view, on_paper[place], counterparts[place]))
        else:
            yield block
    for figure in unprinted:
        yield Figure(figure.title, "", panels=[], across=1, on_screen=on_screen(view, None, figure))


def _figures_of_runs(view: ResultsView, blocks: Iterable[Block]) -> dict[int, AnyFigure]:
    """By their place among the blocks. A lone run needs no showing or hiding."""
    if not view.challengers:
        return {}
    figures = {place: block for place, block in enumerate(blocks) if isinstance(block, AnyFigure)}
    return {place: figure for place, figure in figures.items() if runs_of(view, figure)}


def _matched(
    printed: Mapping[int, AnyFigure], complete: Sequence[AnyFigure]
) -> tuple[dict[int, AnyFigure], list[AnyFigure]]:
    """The complete version of each printed figure, and the figures that paper lacks.

    A title may change with the runs, as from "Calibration" to "Calibration, gain and lift".
    """
    places, counterparts, unprinted = list(printed), dict(printed), []
    titles = [figure.title for figure in printed.values()], [figure.title for figure in complete]
    for _, first, end, complete_first, complete_end in SequenceMatcher(None, *titles).get_opcodes():
        for index, figure in enumerate(complete[complete_first:complete_end], first):
            if index < end and type(figure) is type(printed[places[index]]):
                counterparts[places[index]] = figure
            else:
                unprinted.append(figure)
    return counterparts, unprinted
