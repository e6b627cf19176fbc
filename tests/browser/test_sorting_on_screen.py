"""A press on a column's head: up, down, and back to the first order."""

from functools import cache

import experiments
import many_runs
import numpy as np
from selenium.webdriver.support.wait import WebDriverWait

# Each in its natural order.
SLICES = {
    "age": ["under 18", "18 to under 35", "35 to under 50", "50 and over"],
    "balance": ["-10", "-2", "0.25", "0.5", "3", "1000"],
    "day": ["2025-12-31", "2026-01-02", "2026-01-10"],
    "release": ["v1.2", "v1.9", "v1.10"],
    "shop": ["apple", "Banana", "shop-2", "shop-10", "(empty)"],
}


@cache
def sliced():
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(values, 900) for name, values in SLICES.items()}
    columns["age"] = rng.integers(5, 80, 900)
    columns["shop"] = np.where(columns["shop"] == "(empty)", None, columns["shop"])
    frames = experiments.scored({"old": 1, "new": 1.5}, rows=900, **columns)
    slices = [{"column": "age", "bins": [18, 35, 50]}, *list(SLICES)[1:]]
    return experiments.with_look(
        experiments.evaluate(frames, task="binary", slices=slices), sections=["slices"]
    )


def names_by_group(browser, table):
    return browser.value(f"""[...document.querySelector('{table}').tBodies].map(
        body => [...body.querySelectorAll('th.name')].map(name => name.textContent.trim()))""")


def test_slices_sort_in_their_natural_order_with_empty_ones_last(browser, saved):
    browser.open(saved(sliced), width=390)
    first = names_by_group(browser, "#slices table")
    arrows = "getComputedStyle(document.querySelector('.sort'), '::before')"
    assert browser.value(f"[{arrows}.visibility, {arrows}.opacity]") == ["visible", "1"]  # with no hover

    browser.tap("#slices thead .name")
    assert names_by_group(browser, "#slices table") == list(SLICES.values())
    browser.tap("#slices thead .name")
    falling = names_by_group(browser, "#slices table")
    assert falling[:-1] == [values[::-1] for values in SLICES.values()][:-1]
    assert falling[-1] == ["shop-10", "shop-2", "Banana", "apple", "(empty)"]
    browser.tap("#slices thead .name")
    assert names_by_group(browser, "#slices table") == first

    browser.click("#slices thead .number")
    assert names_by_group(browser, "#slices table") != first
    browser.click("#slices .first-order")
    assert names_by_group(browser, "#slices table") == first


def test_with_many_runs_a_metrics_head_sorts_by_mouse_and_keyboard(browser, saved):
    results = experiments.twenty_runs()
    browser.open(saved(experiments.twenty_runs))

    def names():
        return [name.removesuffix(" baseline") for name in names_by_group(browser, "#metrics table")[0]]

    first = names()
    rising = [run.name for run in sorted(results.runs, key=lambda run: run.metrics["log_loss"].value)]
    head = "#metrics th:has([popovertarget=definition-log_loss])"
    browser.click(f"{head} .metric")
    assert names() == rising
    assert browser.value("location.hash") == ""
    browser.focus(f"{head} .sort")
    browser.press("ENTER")
    assert names() == rising[::-1]
    assert browser.find(head).get_attribute("aria-sort") == "descending"
    browser.press("SPACE")
    assert names() == first

    browser.click(f"{head} .define")
    assert results.definitions["log_loss"].meaning in browser.find(":popover-open").text
    assert names() == first


def test_ordered_classes_sort_in_their_own_order_and_keep_their_rows(browser, saved):
    classes = ["poor", "fair", "good"]
    frames = experiments.classified({"a": 1.0, "b": 1.5}, classes, 300)
    results = experiments.evaluate(frames, task="multiclass", ordered=True, classes=classes)
    browser.open(saved(lambda: experiments.with_look(results, sections=["errors"])))
    table = "[aria-label='Each class against the rest']"

    def classes_shown():
        return [group.text.split()[0] for group in browser.find_all(f"{table} tbody")]

    browser.click(f"{table} thead th")
    assert classes_shown() == classes

    browser.click(f"{table} thead th:has([popovertarget=definition-precision]) .sort")
    precision = {
        name: {run.name: run.classes[index].metrics["precision"].value for run in results.runs}
        for index, name in enumerate(classes)
    }
    rising = sorted(classes, key=lambda name: min(precision[name].values()))
    assert classes_shown() == rising
    runs = [name.text for name in browser.find_all(f"{table} tbody .name")]
    assert runs == [run for name in rising for run in sorted(precision[name], key=precision[name].get)]


def test_a_table_unfolds_with_every_run_and_then_sorts_and_says_that_it_scrolls(browser, saved):
    results = many_runs.of_kind("binary", 12)
    browser.open(saved(lambda: experiments.with_look(results, sections=["slices"])), width=390)
    browser.tap(".every-run summary")
    box = browser.find(".every-run .scroll")
    WebDriverWait(browser.driver, 10).until(lambda _: box.get_attribute("data-hint"))
    browser.focus(".every-run thead .name .sort")
    browser.press("ENTER", "ENTER")
    assert names_by_group(browser, ".every-run table") == [["m", "f"]]
    assert browser.serious_faults() == []
