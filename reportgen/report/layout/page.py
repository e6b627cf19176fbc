"""The chosen sections in order, with their charts drawn, and then arranged for paper or for the screen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from reportgen.report.content.blocks import Block, Table
from reportgen.report.content.charts import ChartFigure
from reportgen.report.content.view import ResultsView
from reportgen.report.layout.first_page import FirstPage, fit_first_page, whole_summary
from reportgen.report.layout.tables import FittedTable, fit_in_parts, fit_on_screen
from reportgen.report.plots.drawing import draw_figure
from reportgen.report.plots.figures import with_every_run
from reportgen.report.sections import OF_ALL_TEST_SETS, SECTIONS
from reportgen.results import StoredResults

_PageBlock = Block | FittedTable | FirstPage

_MOST_RUNS_IN_COMPLETE_TABLES = 40  # with more, they would be most of the file


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[_PageBlock]
    test_set: str = ""  # the one that it describes, if there are several


class Layout:
    """The charts are drawn once, for both arrangements. A section with nothing to show is left out."""

    def __init__(self, results: StoredResults) -> None:
        self._view = ResultsView(results)
        chosen = dict.fromkeys(results.look.sections or ["summary", *SECTIONS])
        self._keys = [key for key in chosen if key == "summary" or key in SECTIONS]
        self._contents = {key: list(SECTIONS[key][1](self._view)) for key in self._keys if key in SECTIONS}
        self._drawn = {key: list(map(_drawn, blocks)) for key, blocks in self._contents.items()}

    def for_screen(self) -> list[Section]:
        """A screen has no pages, so the summary is whole and so is every table."""
        return self._sections(self._on_screen)

    def for_paper(self) -> list[Section]:
        return self._sections(self._on_paper)

    def _sections(self, arrange: Callable[[str], Iterator[_PageBlock]]) -> list[Section]:
        sections = []
        for key in self._keys:
            if key == "summary":
                sections.append(Section(key, "Summary", list(arrange(key))))
            elif blocks := list(arrange(key)):
                sections.append(Section(key, SECTIONS[key][0], blocks, _test_set_of(key, self._view.results)))
        return sections

    def _on_screen(self, key: str) -> Iterator[_PageBlock]:
        if key == "summary":
            yield whole_summary(self._view)
            return
        view, printed = self._view, self._contents[key]
        _, content = SECTIONS[key]
        complete = list(content(view.with_every_run)) if view.challengers else printed
        complete_tables = {block.title: block for block in complete if isinstance(block, Table)}
        if len(view.runs) > _MOST_RUNS_IN_COMPLETE_TABLES:
            complete_tables = {}
        for block in with_every_run(view, printed, self._drawn[key], complete):
            if isinstance(block, Table):
                yield fit_on_screen(block, complete_tables.get(block.title, block))
            else:
                yield block

    def _on_paper(self, key: str) -> Iterator[_PageBlock]:
        if key == "summary":
            earlier = self._keys[: self._keys.index(key)]
            yield fit_first_page(self._view, opens_report=not any(self._drawn[one] for one in earlier))
            return
        for block in self._drawn[key]:
            if isinstance(block, Table):
                yield from fit_in_parts(block)
            else:
                yield block


def _test_set_of(key: str, results: StoredResults) -> str:
    return results.test_sets[0].name if results.test_sets and key not in OF_ALL_TEST_SETS else ""


def _drawn(block: Block) -> Block:
    if isinstance(block, ChartFigure):
        return draw_figure(block)
    return block
