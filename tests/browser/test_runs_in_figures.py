"""Showing, hiding and naming runs, by mouse, touch and keyboard."""

from functools import cache

import experiments
import many_runs
import pytest
from report_reading import html_of
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


def twelve_runs():
    return many_runs.of_kind("binary", 12)


@cache
def hundred_runs(kind):
    return html_of(many_runs.of_kind(kind, 100, rows=1000))


def open_report(browser, path, **options):
    browser.open(path, **options)
    is_ready = "[...document.querySelectorAll('[data-runs]')].every((one) => one.querySelector('.run-key'))"
    WebDriverWait(browser.driver, 60).until(lambda _: browser.value(is_ready))


def figure(browser, title):
    return browser.driver.find_element(By.XPATH, f"//figure[figcaption/b[contains(., '. {title}')]]")


def inside(element, selector):
    return element.find_elements(By.CSS_SELECTOR, selector)


def checkbox(element, place, run):
    """The list is filled a moment after it opens."""
    path = f".//*[contains(@class, '{place}')]/label[. = '{run}']/input"
    return WebDriverWait(element, 10).until(lambda parent: parent.find_element(By.XPATH, path))


def drawn(browser, element, selector="[data-run]"):
    """The numbers of the runs in the first chart, which are those in their names."""
    script = "return [...arguments[0].querySelectorAll(arguments[1])].map((mark) => Number(mark.dataset.run))"
    return set(browser.driver.execute_script(script, inside(element, ".live-chart")[0], selector))


def panel_titles(element):
    return [title.text for title in inside(element, ".panel-title")]


def test_any_run_can_be_shown_hidden_and_named(browser, saved):
    open_report(browser, saved(twelve_runs))
    roc, cost = figure(browser, "ROC, "), figure(browser, "Quality against cost")
    scores, matrices = figure(browser, "Scores by true class"), figure(browser, "Confusion matrices")
    printed = drawn(browser, roc)
    assert printed == {0, 7, 8, 9, 10, 11}

    # Mouse: a choice holds in every figure, and the caption no longer speaks of the leaders.
    browser.click(inside(roc, "summary")[0])
    browser.click(checkbox(roc, "run-list", "run_3"))
    assert drawn(browser, roc) == printed | {3}
    assert "run_3" in panel_titles(scores)
    assert "run_3" in panel_titles(matrices)
    assert "leaves out" not in roc.text
    browser.hover(inside(cost, "path[data-run='1']")[0])
    assert inside(cost, ".run-name")[0].text == many_runs.CHEAP

    # Touch.
    browser.tap(inside(cost, "path[data-run='2']")[0])
    assert "run_2" in inside(cost, ".run-name")[0].text.split()  # with any that it may hide
    browser.tap(checkbox(cost, "run-key", "run_0"))
    browser.tap(inside(cost, "path[data-run='1']")[0])
    assert inside(cost, ".run-name")[0].text == many_runs.CHEAP
    assert 0 not in drawn(browser, roc) | drawn(browser, cost)
    assert "run_0" not in panel_titles(matrices)

    # Keyboard: the run in focus stands out, and the space bar hides it.
    browser.focus(checkbox(roc, "run-key", "run_7"))
    browser.press("TAB")
    assert drawn(browser, roc, "[data-run]:not(.faded)") == {8}
    browser.press("SPACE")
    assert drawn(browser, roc) == {3, 7, 9, 10, 11}

    browser.click(inside(roc, "[value=reset]")[0])
    assert drawn(browser, roc) == printed
    assert "leaves out 6 runs" in roc.text
    assert browser.problems() == []


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_the_open_list_of_runs_has_no_serious_fault(browser, saved):
    open_report(browser, saved(lambda: experiments.with_look(twelve_runs(), sections=["curves"])))
    browser.click(".run-picker summary")
    browser.click(checkbox(figure(browser, "ROC, "), "run-list", "run_3"))
    assert browser.serious_faults() == []


def test_without_script_the_printed_figures_are_there(browser, saved):
    browser.open(saved(twelve_runs), script=False)
    roc = figure(browser, "ROC, ")
    assert all(image.get_property("naturalWidth") for image in inside(roc, "img"))
    assert "run_11" in inside(roc, ".key")[0].text
    assert not inside(roc, "input, summary")


def test_names_that_are_markup_stay_text(browser, saved):
    open_report(browser, saved(experiments.awkward_text), width=390)
    curves = figure(browser, "Precision-recall")
    browser.click(inside(curves, "summary")[0])
    browser.click(inside(curves, "[value=show]")[0])
    names = {label.get_property("textContent") for label in inside(curves, ".run-key label")}
    assert names >= {"<script>alert(1)</script>", "$5_$", "{{ 7*7 }}", "]]>&amp;\"'"}
    assert browser.find_all("main script") == []
    assert browser.value("document.documentElement.scrollWidth") <= 390
    assert browser.problems() == []


@pytest.mark.parametrize("kind", many_runs.KINDS)
def test_a_hundred_runs_stay_under_3_mb(kind):
    """It needs no browser, but is too slow to run with every change."""
    assert len(hundred_runs(kind).encode()) < 3_000_000


def test_a_hundred_runs_can_all_be_shown(browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(hundred_runs("binary"), encoding="utf-8")
    open_report(browser, path)
    training = figure(browser, "Training curves")
    browser.click(inside(training, "summary")[0])
    browser.click(inside(training, "[value=show]")[0])
    assert drawn(browser, training) == set(range(100))
    assert browser.problems() == []
