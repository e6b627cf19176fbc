"""Chooses how much of the summary goes on page 1, which CSS cannot: it can hide text, but not reword it.

The page is measured here so that the PDF is rendered only once. Should the summary still prove too long, its
end flows on to page 2.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

from reportgen.report.content.font_metrics import Font, line_count
from reportgen.report.content.view import ResultsView
from reportgen.report.layout.column_widths import PAGE_POINTS
from reportgen.report.layout.tables import FittedTable, fit_table
from reportgen.report.sections.summary.compose import WHOLE, Summary, SummaryLimits, compose_summary

# Each step gives up what a reviewer would miss least.
_CUTS = (
    ("messages", 3),
    ("runs", 8),
    ("characters", 420),
    ("failures", 3),
    ("messages", 2),
    ("runs", 6),
    ("messages", 1),
    ("failures", 2),
    ("runs", 4),
    ("characters", 300),
    ("failures", 1),
    *(("findings", count) for count in (8, 7, 6, 5, 4, 3)),
    ("runs", 3),
    ("characters", 220),
    ("findings", 2),
    ("findings", 1),
    ("runs", 2),
    ("characters", 150),
    ("failures", 0),
    ("runs", 0),
    ("characters", 60),
)

# In points, after templates/style.css and print.css.
_PAGE_HEIGHTS = {"A4": 728.0, "Letter": 678.0}
_SLACK = 26.0  # two lines, since the renderer sometimes breaks one early
_ALWAYS_THERE = 136.0  # the line above the title, the verdict's box, two headings and the contents
_HEADING = 27.0
_AROUND_THE_RANKING = 28.0
_TABLE_LINE = 11.3
_LOGO_WIDTH = 125.0
_ROOM_FOR_A_TEAMS_HEADER = 130.0
_ROOM_FOR_A_SECTION = 200.0  # with less to spare, the summary has the page to itself
_GAPS = 6  # between the summary's parts
_WIDEST_GAP = 20.0


@dataclass(frozen=True)
class _TextStyle:
    size: float
    line_height: float
    indent: float = 0.0
    margin: float = 0.0
    font: Font = "sans-bold"

    def height(self, text: str) -> float:
        lines = line_count(text, (PAGE_POINTS - self.indent) / self.size, self.font)
        return lines * self.line_height + self.margin if lines else 0.0


_TITLE = _TextStyle(21, 25, font="serif")
_DESCRIPTION = _TextStyle(10, 14, margin=6)
_HEADLINE = _TextStyle(14, 18.5, indent=27, font="serif")
_DETAILS = _TextStyle(10, 14, indent=27, margin=4)
_ENTRY = _TextStyle(9.5, 13, indent=62, margin=3)


@dataclass(frozen=True)
class FirstPage:
    kind: ClassVar[str] = "summary"
    summary: Summary
    ranking: FittedTable | None
    fills_page: bool = False
    gap: float = 0.0  # points to add between its parts


def whole_summary(view: ResultsView) -> FirstPage:
    return _first_page(view, WHOLE)


def fit_first_page(view: ResultsView, *, opens_report: bool) -> FirstPage:
    page = _first_page(view, _limits_that_fit(view))
    spare = max(_spare_height(view, page), 0)
    # A team's own look may have used its reserve or not, so there the renderer decides where to break.
    if not opens_report or _has_own_look(view) or spare >= _ROOM_FOR_A_SECTION:
        return page
    return replace(page, fills_page=True, gap=round(min(spare / _GAPS, _WIDEST_GAP), 1))


def _has_own_look(view: ResultsView) -> bool:
    """Whether a team's templates may change the page in ways that cannot be measured here."""
    return any(name.endswith((".html", ".css")) for name in view.results.look.templates)


def _first_page(view: ResultsView, limits: SummaryLimits) -> FirstPage:
    summary = compose_summary(view, limits)
    return FirstPage(summary, fit_table(summary.ranking) if summary.ranking else None)


def _limits_that_fit(view: ResultsView) -> SummaryLimits:
    def fit(limits: SummaryLimits) -> bool:
        return _spare_height(view, _first_page(view, limits)) >= 0

    limits = SummaryLimits()
    before_each_cut = []
    for name, amount in _CUTS:
        if fit(limits):
            break
        before_each_cut.append({name: getattr(limits, name)})
        limits = replace(limits, **{name: amount})
    # The last cut may have freed enough room to take back earlier ones.
    for before in reversed(before_each_cut):
        if fit(restored := replace(limits, **before)):
            limits = restored
    return limits


def _spare_height(view: ResultsView, page: FirstPage) -> float:
    summary, look = page.summary, view.results.look
    title = replace(_TITLE, indent=_LOGO_WIDTH) if look.logo else _TITLE
    height = _ALWAYS_THERE + title.height(summary.title) + _DESCRIPTION.height(summary.description)
    height += _HEADLINE.height(summary.headline) + _DETAILS.height(summary.details)
    if _has_own_look(view):
        height += _ROOM_FOR_A_TEAMS_HEADER
    if page.ranking:
        height += _AROUND_THE_RANKING + page.ranking.lines * _TABLE_LINE
    if summary.gates:
        height += _HEADING

    entries = [summary.gates, *summary.failures, *summary.unchecked, *(text for _, text in summary.facts)]
    for finding, likewise in summary.findings:
        entries.append(" ".join([f"{finding.title}.", *finding.messages, likewise, finding.advice]))
    if not summary.findings:
        entries.append("None")
    if summary.later_findings:
        entries.append(f"{summary.later_titles} The findings continue after this summary.")
    return _PAGE_HEIGHTS[look.paper] - _SLACK - height - sum(map(_ENTRY.height, entries))
