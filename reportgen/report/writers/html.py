"""report.html, from which the PDF is made too."""

import re
from datetime import datetime

from reportgen.report.assets import font_uris
from reportgen.report.content.styles import DEFAULT_ACCENT, LINE_STYLES
from reportgen.report.content.text import clipped
from reportgen.report.sections.summary.compose import LONGEST_TITLE
from reportgen.report.sections.summary.facts import scope
from reportgen.report.writers.templating import render_template
from reportgen.results import StoredResults


def render_html(results: StoredResults) -> str:
    """The whole report as one page that needs no other file."""
    from reportgen.report.layout.page import lay_out  # loads matplotlib

    look, sections = results.look, lay_out(results)
    context = {
        "results": results,
        "sections": sections,
        "title": clipped(results.title, LONGEST_TITLE),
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
