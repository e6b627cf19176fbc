"""Paper draws a few runs, and the page carries them all."""

from functools import cache

import engine_data
import experiments
import many_runs
import numpy as np
import pytest
from report_reading import Page, html_of, words

RUNS = 8


@cache
def page_of_kind(kind):
    return Page(many_runs.of_kind(kind, RUNS))


def drawn_runs(data):
    numbers = {panel["run"] for panel in data["panels"]}
    numbers |= {mark["run"] for panel in data["panels"] for mark in panel.get("chart", {}).get("marks", [])}
    if data["kind"] == "intervals":  # each row has a whisker for each run
        numbers = range(data["markup"].split('class="strip stacked"')[1].count('class="whisker'))
    return {data["runs"][number]["name"] for number in numbers if number is not None}


def figures_with_panels(page):
    figures = page.root.iter("figure")
    return [one for one in figures if any(div.get("class") == "panel" for div in one.iter("div"))]


@pytest.mark.parametrize("kind", many_runs.KINDS)
def test_every_figure_can_draw_every_run(kind):
    figures = figures_with_panels(page_of_kind(kind))
    assert len(figures) >= 5
    for figure in figures:
        assert figure.get("data-runs"), words(figure[0])
        assert len(drawn_runs(many_runs.screen_data(figure))) == RUNS, words(figure[0])


@pytest.mark.parametrize("kind", many_runs.KINDS)
def test_every_plot_has_a_text_alternative(kind):
    for figure in figures_with_panels(page_of_kind(kind)):
        assert all(image.get("alt") for image in figure.iter("img"))
        assert all(one["chart"]["alt"] for one in many_runs.screen_data(figure)["panels"] if "chart" in one)


@pytest.mark.parametrize("kind", many_runs.KINDS)
def test_three_runs_stay_under_700_kb(kind):
    assert len(html_of(many_runs.of_kind(kind, 3, rows=1500)).encode()) < 700_000


def test_a_runs_own_chart_comes_and_goes_with_it_whatever_its_title():
    frames = {
        name: engine_data.predictions("regression", 40, seed).assign(
            day=np.arange(40) // 2, store=[f"{name} east", f"{name} west"] * 20
        )
        for seed, name in enumerate(["old", "new"])
    }
    columns = {"time": "day", "series": "store"}
    page = Page(experiments.evaluate(frames, task="regression", columns=columns, align="independent"))
    panels = many_runs.screen_data(page.figure("The worst series over time"))["panels"]
    assert {(one["run"], one["chart"]["title"][:8]) for one in panels} == {(0, "old: old"), (1, "new: new")}


def test_the_chosen_runs_are_printed_and_the_others_wait_on_screen():
    results = experiments.with_look(many_runs.of_kind("regression", RUNS), runs=["run_2", "run_3"])
    figure = Page(results).figure("The size of the errors")
    assert words(figure.find("p")) == "run_2run_3"
    runs = many_runs.screen_data(figure)["runs"]
    assert ([run["name"] for run in runs if run["shown"]], len(runs)) == (["run_2", "run_3"], RUNS)


def test_a_run_on_the_pareto_front_is_named_on_paper_among_many():
    results = many_runs.of_kind("regression", 20)
    key = [words(entry) for entry in Page(results).figure("Quality against cost").find("p")]
    assert f"19: {many_runs.CHEAP}" in key
    assert "other runs" in key


def test_a_figure_that_no_printed_run_has_appears_on_screen():
    frames = experiments.scored({"labels": 1.0, "scores": 1.5, "more": 1.2}, rows=200)
    frames["labels"]["y_pred"] = (frames["labels"].pop("y_score") > 0.5).astype(int)
    page = Page(experiments.evaluate(frames, task="binary", report={"runs": ["labels"]}))
    waiting = [
        many_runs.screen_data(one)
        for one in page.root.iter("figure")
        if one.get("hidden") == "" and one.get("data-runs")
    ]
    [calibration] = [data for data in waiting if data["title"].startswith("Calibration")]
    assert drawn_runs(calibration) == {"scores", "more"}
    assert "Calibration" not in page.sections["curves"]
