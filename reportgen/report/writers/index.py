"""index.html: one row for each config of a build."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.report.assets import font_uris
from reportgen.report.content.styles import DEFAULT_ACCENT
from reportgen.report.sections.gates import unchecked_lines
from reportgen.report.writers.folder import put_in_place
from reportgen.report.writers.templating import render_template
from reportgen.results import StoredResults

LINK_FROM_A_REPORT = "../index.html"  # each report has a folder of its own beside the index


@dataclass(frozen=True)
class IndexEntry:
    name: str
    folder: str | Path  # relative to the index
    results: StoredResults | None
    files: list[str]  # names inside the folder
    error: str | None = None


def _trouble_first(entry: IndexEntry) -> int:
    if entry.error:
        return 0
    outcome = entry.results.outcome if entry.results else None
    return {"failed": 1, "unchecked": 2}.get(outcome or "", 3)


def write_index(entries: Sequence[IndexEntry], out: Path) -> Path:
    ordered = sorted(entries, key=_trouble_first)
    context = {
        "entries": [(entry, Path(entry.folder).as_posix()) for entry in ordered],
        "errors": sum(bool(entry.error) for entry in entries),
        "failures": sum(entry.results is not None and not entry.results.passed for entry in entries),
        "unchecked": sum(entry.results is not None and bool(entry.results.unchecked) for entry in entries),
        "unchecked_lines": unchecked_lines,
        "fonts": font_uris(),
        "accent": DEFAULT_ACCENT,
    }
    return put_in_place({"index.html": render_template("index.html", context).encode()}, out)[0]
