"""Each task words its own report, and a new one needs only a title."""

import sys
from types import SimpleNamespace

import experiments
import pytest
from report_reading import Page, page_of

from reportgen.report.tasks import TaskReport


@pytest.mark.parametrize(
    ("experiment", "title", "truth", "changes"),
    [
        (experiments.earthquake, "Binary classification", " The positive class, 1, is 1% of them.", "Fixed"),
        (experiments.chinese, "Multiclass classification", " 4 classes, each with 25% of them.", "Fixed"),
        (experiments.regression, "Regression", "", "Nearer"),
    ],
)
def test_each_task_has_its_own_words(experiment, title, truth, changes):
    page = page_of(experiment)
    assert page.text.startswith(f"{title} · ")
    assert f"the same for every run.{truth} Columns" in page.first_page
    assert page.rows("Rows that changed")[0][1] == changes


def test_a_task_with_only_a_title_gets_every_shared_section(monkeypatch):
    monkeypatch.setitem(
        sys.modules, "reportgen.report.tasks.toy", SimpleNamespace(REPORT=TaskReport(title="Toy"))
    )
    page = Page(experiments.plain().model_copy(update={"task": "toy"}))
    assert page.text.startswith("Toy · 3 runs")
    assert list(page.sections) == ["summary", "metrics", "errors", "appendix"]
    for particular in ("positive class", "Threshold", "Confusion matri"):
        assert particular in page_of(experiments.plain).text
        assert particular not in page.first_page + page.sections["errors"]
