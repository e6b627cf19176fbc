"""The HTML report, paginated and tagged by WeasyPrint, with results.json attached."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import datetime

from reportgen.errors import ConfigError, MissingDependencyError

_NO_PANGO = """\
cannot make the PDF: the Pango library is not installed. Any other formats were written. To install it:
  Debian, Ubuntu: sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  macOS:          brew install pango
  Windows:        install MSYS2, then in its shell: pacman -S mingw-w64-ucrt-x86_64-pango
                  and set WEASYPRINT_DLL_DIRECTORIES=C:\\msys64\\ucrt64\\bin
Or leave the PDF out with --format html,json."""


@contextmanager
def _undrawn_characters() -> Iterator[set[str]]:
    """Collects the characters that WeasyPrint drew as boxes; its log is the only place that tells."""
    undrawn: set[str] = set()

    def collect(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(".notdef glyph") and isinstance(record.args, tuple):
            undrawn.add(str(record.args[0]))
        return False  # the rest is about CSS meant for the screen

    logger = logging.getLogger("weasyprint")
    logger.addFilter(collect)
    try:
        yield undrawn
    finally:
        logger.removeFilter(collect)


def render_pdf(html: str, results_json: bytes, created: str) -> tuple[bytes, set[str]]:
    """The PDF, and the characters that no font could draw."""
    try:
        # Without Pango the import prints its own advice; without HarfBuzz's subsetter it warns.
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            import weasyprint
            from weasyprint.urls import FatalURLFetchingError, URLFetcher
    except OSError as error:
        raise MissingDependencyError(_NO_PANGO) from error

    moment = datetime.fromisoformat(created)
    attachment = weasyprint.Attachment(
        file_obj=io.BytesIO(results_json),
        name="results.json",
        description="Every value in this report, for reportgen render",
        created=moment,
        modified=moment,
        relationship="Data",
    )
    fetcher = URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        with _undrawn_characters() as undrawn:
            document = weasyprint.HTML(string=html, url_fetcher=fetcher).render()
            return document.write_pdf(attachments=[attachment], pdf_tags=True), undrawn
    except FatalURLFetchingError as error:
        raise ConfigError(
            f"report: a template or the logo refers to something outside the report ({error}). "
            "A report fetches nothing: embed it as a data: URI."
        ) from None
