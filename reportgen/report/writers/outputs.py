"""The formats, and the order of work: render them all, then write them all."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import InputError, MissingDependencyError
from reportgen.report.writers.folder import put_in_place
from reportgen.report.writers.glyphs import missing_glyph_warning, uncovered_characters
from reportgen.report.writers.html import HtmlReport, get_ready
from reportgen.report.writers.markdown import render_markdown
from reportgen.report.writers.pdf import render_pdf
from reportgen.report.writers.templating import render_template, unused_templates_warning
from reportgen.results import StoredResults


def _render_json(results: StoredResults) -> str:
    return results.model_dump_json() + "\n"


def _render_junit(results: StoredResults) -> str:
    return render_template("junit.xml", {"results": results}, results.look.templates)


@dataclass(frozen=True)
class Format:
    file_name: str
    render: Callable[[StoredResults], str] | None  # None for the HTML and the PDF, which share their figures


FORMATS = {
    "html": Format("report.html", None),
    "pdf": Format("report.pdf", None),
    "json": Format("results.json", _render_json),
    "md": Format("summary.md", render_markdown),
    "junit": Format("junit.xml", _render_junit),
}


def chosen_formats(formats: str | Iterable[str]) -> list[str]:
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    unknown = [name for name in chosen if name not in FORMATS]
    if unknown or not chosen:
        fault = f"{unknown[0]!r} is not a format" if unknown else "No format is named"
        raise InputError(f"{fault}. Choose from {', '.join(FORMATS)}.")
    return chosen


@contextmanager
def getting_ready(formats: Iterable[str]) -> Iterator[None]:
    """For the time before `write_reports`. What fails in the meantime fails again there, and is reported."""
    with ThreadPoolExecutor(1) as pool:
        if {"html", "pdf"} & set(formats):
            pool.submit(get_ready)
        yield


def write_reports(
    results: StoredResults,
    out: Path,
    formats: str | Iterable[str],
    warn: Callable[[str], None],
    index_link: str | None = None,
) -> list[Path]:
    """Writes each format into `out`. If the PDF's system libraries are missing, the rest is still written."""
    formats = chosen_formats(formats)
    if unused := unused_templates_warning(results.look.templates):
        warn(unused)
    needed = {*formats, "json"} if "pdf" in formats else set(formats)
    texts = {name: one.render(results) for name, one in FORMATS.items() if name in needed and one.render}
    if needed & {"html", "pdf"}:
        report = HtmlReport(results)
    if "html" in formats:
        texts["html"] = report.for_screen(index_link)
    contents = {name: text.encode() for name, text in texts.items()}

    pdf_error = None
    if "pdf" in formats:
        try:
            contents["pdf"], undrawn = render_pdf(report.for_paper(), contents["json"], results.created)
        except MissingDependencyError as error:
            pdf_error = error
    if "pdf" not in contents:
        undrawn = uncovered_characters(texts.get("html", ""))
    if undrawn:
        warn(missing_glyph_warning(undrawn))

    files = {FORMATS[name].file_name: contents[name] for name in formats if name in contents}
    written = put_in_place(files, out)
    if pdf_error:
        raise pdf_error
    return written
