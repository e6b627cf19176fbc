"""The chosen sections in order, with their charts drawn, and then arranged for paper or for the screen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.report.content.blocks import Block, Table
from reportgen.report.content.charts import ChartFigure
from reportgen.report.content.view import ResultsView
from reportgen.report.layout.first_page import FirstPage, fit_first_page, whole_summary
from reportgen.report.layout.tables import FittedTable, fit_in_parts, fit_table
from reportgen.report.plots.drawing import draw_figure
from reportgen.report.sections import OF_ALL_TEST_SETS, SECTIONS
from reportgen.results import StoredResults

_PageBlock = Block | FittedTable | FirstPage


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[_PageBlock]
    test_set: str = ""  # the one that it describes, if there are several


class Layout:
    """The charts are drawn once, for both arrangements."""

    def __init__(self, results: StoredResults) -> None:
        self._view = ResultsView(results)
        self._sections = list(_sections(self._view))

    def for_screen(self) -> list[Section]:
        """A screen has no pages, so the summary is whole and so is every table."""
        return [replace(section, blocks=list(self._on_screen(section))) for section in self._sections]

    def for_paper(self) -> list[Section]:
        return [replace(section, blocks=list(self._on_paper(section))) for section in self._sections]

    def _on_screen(self, section: Section) -> Iterator[_PageBlock]:
        if section.key == "summary":
            yield whole_summary(self._view)
        for block in section.blocks:
            yield fit_table(block) if isinstance(block, Table) else block

    def _on_paper(self, section: Section) -> Iterator[_PageBlock]:
        if section.key == "summary":
            yield fit_first_page(self._view, opens_report=section is self._sections[0])
        for block in section.blocks:
            if isinstance(block, Table):
                yield from fit_in_parts(block)
            else:
                yield block


def _sections(view: ResultsView) -> Iterator[Section]:
    """A section with nothing to show is left out. The summary's content depends on the arrangement."""
    results = view.results
    for key in dict.fromkeys(results.look.sections or ["summary", *SECTIONS]):
        if key == "summary":
            yield Section(key, "Summary", [])
        elif key in SECTIONS:
            title, content = SECTIONS[key]
            if blocks := [_drawn(block) for block in content(view)]:
                yield Section(key, title, blocks, _test_set_of(key, results))


def _test_set_of(key: str, results: StoredResults) -> str:
    return results.test_sets[0].name if results.test_sets and key not in OF_ALL_TEST_SETS else ""


def _drawn(block: Block) -> Block:
    if isinstance(block, ChartFigure):
        return draw_figure(block)
    return block
