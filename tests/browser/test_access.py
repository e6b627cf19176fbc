"""axe-core's audit of the demo."""

import pytest
from samples import SAMPLES

PAGES = ["index.html", *(f"{sample}/report.html" for sample in SAMPLES)]


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
@pytest.mark.parametrize("page", PAGES)
def test_no_sample_has_a_serious_fault(browser, demo, page):
    browser.open(demo / page)
    assert browser.problems() == []
    assert browser.serious_faults() == []


def test_nor_has_a_phones_page_in_use(browser, demo):
    browser.open(demo / "branded/report.html", width=390)
    browser.click("#slices .sort")
    browser.click("#metrics button.metric")
    assert browser.serious_faults() == []

    browser.value("document.querySelector('.logo').removeAttribute('alt')")
    assert [rule for rule, _ in browser.serious_faults()] == ["image-alt"]
