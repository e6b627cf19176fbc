"""report.html, and the same templates arranged for paper, from which the PDF is made."""

import re
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.report.assets import font_uris
from reportgen.report.content.styles import DEFAULT_ACCENT, LINE_STYLES
from reportgen.report.content.text import clipped
from reportgen.report.sections.summary.compose import LONGEST_TITLE
from reportgen.report.sections.summary.facts import scope
from reportgen.report.writers.templating import compile_ahead, render_template
from reportgen.results import StoredResults

if TYPE_CHECKING:
    from reportgen.report.layout.page import Section


class HtmlReport:
    """The whole report as one page that needs no other file."""

    def __init__(self, results: StoredResults) -> None:
        from reportgen.report.layout.page import Layout  # slow to load, and other formats do without it

        self._results = results
        self._layout = Layout(results)

    def for_screen(self, index_link: str | None = None) -> str:
        return self._render(self._layout.for_screen(), on_screen=True, index_link=index_link)

    def for_paper(self) -> str:
        return self._render(self._layout.for_paper(), on_screen=False, index_link=None)

    def _render(self, sections: "list[Section]", *, on_screen: bool, index_link: str | None) -> str:
        results, look = self._results, self._results.look
        context = {
            "results": results,
            "sections": sections,
            "on_screen": on_screen,
            "index_link": index_link,
            "title": results.title if on_screen else clipped(results.title, LONGEST_TITLE),
            "running_title": clipped(results.title, 80),
            "scope": scope(results),
            "date": f"{datetime.fromisoformat(results.created):%Y-%m-%d %H:%M} UTC",
            "has_glossary": any(section.key == "appendix" for section in sections),
            "line_styles": LINE_STYLES,
            "pens": LINE_STYLES,  # their former name, in a team's copy of pens.css
            "fonts": font_uris(),
            # results.json may come from anywhere, and these two go where escaping does not protect.
            "accent": look.accent if re.fullmatch("#[0-9a-fA-F]{6}", look.accent or "") else DEFAULT_ACCENT,
            "logo": look.logo if (look.logo or "").startswith("data:image/") else None,
        }
        return render_template("report.html", context, look.templates)


def get_ready() -> None:
    """Loads what every page needs. Another thread may do that while the numbers are worked out."""
    import_module("reportgen.report.layout.page")
    compile_ahead("parts.html", "report.html", "style.css", "pens.css", "screen.css", "screen/tables.css")


def render_html(results: StoredResults) -> str:
    return HtmlReport(results).for_screen()
