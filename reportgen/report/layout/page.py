"""The chosen sections in order, with their charts drawn and their tables fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.report.content.blocks import Block, Table
from reportgen.report.content.charts import ChartFigure
from reportgen.report.content.view import ResultsView
from reportgen.report.layout.first_page import FirstPage, fit_first_page
from reportgen.report.layout.tables import FittedTable, fit_in_parts
from reportgen.report.plots.drawing import draw_figure
from reportgen.report.sections import OF_ALL_TEST_SETS, SECTIONS
from reportgen.results import StoredResults


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block | FittedTable | FirstPage]
    test_set: str = ""  # the one that it describes, if there are several


def lay_out(results: StoredResults) -> list[Section]:
    """A section with nothing to show is left out."""
    view = ResultsView(results)
    sections: list[Section] = []
    for key in dict.fromkeys(results.look.sections or ["summary", *SECTIONS]):
        if key == "summary":
            sections.append(Section(key, "Summary", [fit_first_page(view, opens_report=not sections)]))
        elif key in SECTIONS:
            title, content = SECTIONS[key]
            if blocks := [ready for block in content(view) for ready in _ready_for_the_page(block)]:
                sections.append(Section(key, title, blocks, _test_set_of(key, results)))
    return sections


def _test_set_of(key: str, results: StoredResults) -> str:
    return results.test_sets[0].name if results.test_sets and key not in OF_ALL_TEST_SETS else ""


def _ready_for_the_page(block: Block) -> Iterator[Block | FittedTable]:
    if isinstance(block, Table):
        yield from fit_in_parts(block)
    elif isinstance(block, ChartFigure):
        yield draw_figure(block)
    else:
        yield block
