"""What only a binary report shows."""

import json

import experiments
import numpy as np
import pandas as pd
import pytest
from report_reading import Page, page_of, words


def test_the_binary_matrix_names_its_cells_and_gives_counts_and_rates():
    # The sensor flags every 40th row and the truth is every 100th: they meet on every 200th of 2,000.
    assert page_of(experiments.earthquake).rows("Confusion matrices")[3:] == [
        ["", "predicted 1", "predicted 0"],
        ["true 1", "TP 10 50%", "FN, type II 10 50%"],
        ["true 0", "FP, type I 40 2%", "TN 1,940 98%"],
    ]


def test_three_binary_runs_have_every_plot_within_the_size_limit():
    page = page_of(experiments.plain)
    titles = {words(p) for p in page.root.iter("p") if p.get("class") == "panel-title"}
    assert {"ROC", "Precision-recall", "Calibration", "Gain", "Lift", "Precision", "Recall", "F1"} <= titles
    assert len(page.source.encode()) < 700_000


def test_the_threshold_keeps_its_digits_and_is_a_probability_even_for_logits():
    frames = {"run": pd.DataFrame({"y_true": [0, 1] * 10, "y_score": [-3.0, 20.0] * 10})}
    results = experiments.evaluate(frames, task="binary", score_kind="logit", threshold=0.9999999)
    assert "A probability of 0.9999999 or more" in Page(results).first_page
    results = experiments.evaluate(frames, task="binary", score_kind="raw", threshold=-1.234567)
    assert "A score of −1.234567 or more" in Page(results).first_page


def test_captions_speak_of_no_threshold_when_there_is_none():
    results = experiments.evaluate(experiments.scored({"run": 1}, rows=60), task="binary", score_kind="raw")
    curves = Page(results).sections["curves"]
    assert "marker" not in curves
    assert "dashed" not in curves
    assert "A marker is the threshold" in page_of(experiments.plain).text
    assert "A dashed upright line" in page_of(experiments.plain).text


def test_classes_that_differ_only_in_the_middle_can_be_told_apart():
    labels = ["patient_was_readmitted_within_30_days", "patient_was_not_readmitted_within_30_days"]
    frame = pd.DataFrame({"y_true": labels * 10, "y_pred": labels * 10})
    page = Page(experiments.evaluate({"run": frame}, task="binary", positive=labels[0]))
    assert page.rows("Confusion matrix")[0][1:] == labels


def test_each_overlay_of_many_runs_says_that_it_leaves_some_out():
    page = page_of(experiments.twenty_runs)
    for title in ("Calibration, gain and lift", "Metrics against the threshold"):
        assert "leaves out 14 runs" in words(page.figure(title))


@pytest.mark.parametrize("count", [1, 3, 12])
def test_no_step_of_the_slider_leaps_in_any_runs_recall(count):
    skills = {f"run {index}": 0.2 + index / 8 for index in range(count)}
    frames = experiments.scored(skills, rows=40_000, share=0.004)
    results = experiments.evaluate(frames, task="binary")
    slider = Page(experiments.with_look(results, sections=["curves"])).root.find(".//*[@data-thresholds]")
    steps = np.array(json.loads(slider.get("data-thresholds")))
    assert len(steps) < 400
    assert 0.5 in steps
    for run in results.runs:
        stored = np.array(run.curves.thresholds.thresholds)
        shown = stored[np.abs(stored - steps[:, None]).argmin(axis=1)]
        positives = frames[run.name].query("y_true == 1").y_score.to_numpy()
        recall = (positives >= shown[:, None]).mean(axis=1)
        assert (recall[0], recall[-1]) == (1, 0)
        assert -np.diff(recall).min() <= 0.02
