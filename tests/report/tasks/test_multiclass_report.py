"""What only a multiclass report shows."""

import experiments
import numpy as np
import pandas as pd
from report_reading import Page


def test_many_classes_show_the_hardest_and_the_commonest_confusions():
    truth = np.repeat(np.arange(200), 10)
    predicted = np.where(truth == 150, 7, truth)
    predicted[0] = 1
    page = Page(
        experiments.evaluate({"run": pd.DataFrame({"y_true": truth, "y_pred": predicted})}, task="multiclass")
    )
    assert page.rows("The commonest confusions")[1:] == [["150", "7", "10", "100%"], ["0", "1", "1", "10%"]]
    assert [row[0] for row in page.rows("Each class against the rest")[1:3]] == [
        "150 (10 rows)",
        "7 (10 rows)",
    ]
    assert "12 hardest of 200 classes" in page.text


def test_a_large_matrix_rounds_its_rates_but_never_to_all_or_none():
    right = [1000, 999, 857, 1, 0, 500, 500]
    truth = np.repeat(range(7), 1000)
    predicted = np.where(np.arange(7000) % 1000 < np.repeat(right, 1000), truth, (truth + 1) % 7)
    frame = pd.DataFrame({"y_true": truth, "y_pred": predicted})
    rows = Page(experiments.evaluate({"run": frame}, task="multiclass")).rows("Confusion matrix")
    assert [row[-1] for row in rows[1:]] == ["100", "99", "86", "1", "0", "50", "50"]


def test_the_commonest_confusions_count_the_runs_that_get_no_column():
    truth = np.repeat(np.arange(20), 160)
    runs = {}
    for index in range(12):
        predicted = truth.copy()
        predicted[: 20 + index] = 1  # summed over the runs, this one is the larger
        runs[f"run {index}"] = pd.DataFrame({"y_true": truth, "y_pred": predicted})
    runs["run 7"].loc[800:956, "y_pred"] = 9
    rows = Page(experiments.evaluate(runs, task="multiclass")).rows("The commonest confusions")
    assert [row[:2] + row[-3:] for row in rows[1:]] == [
        ["5", "9", "157", "98.1%", "run 7"],
        ["0", "1", "31", "19.4%", "run 11"],
    ]


def test_the_hardest_classes_count_the_runs_that_get_no_row():
    truth = np.repeat(["ant", "bee", "cat", "dog"], 20)
    runs = {}
    for index in range(6):
        predicted = truth.copy()
        predicted[0] = "bee"
        if index > 2:
            predicted[60:] = "cat"
        runs[f"run {index}"] = pd.DataFrame({"y_true": truth, "y_pred": predicted})
    rows = Page(experiments.evaluate(runs, task="multiclass")).rows("Each class against the rest")
    assert rows[1][0].startswith("dog")


def test_ordered_classes_show_how_far_off_the_predictions_are():
    frame = pd.DataFrame({"y_true": [1, 1, 1, 2, 3, 3, 4, 5, 5, 5], "y_pred": [1, 2, 5, 3, 3, 3, 2, 5, 5, 5]})
    page = Page(experiments.evaluate({"run": frame}, task="multiclass", ordered=True))
    assert page.rows("How far off the predictions are") == [
        ["Run", "3+ lower", "2 lower", "1 lower", "Right", "1 higher", "2 higher", "3+ higher"],
        ["run", "0.0%", "10.0%", "0.0%", "60.0%", "20.0%", "0.0%", "10.0%"],
    ]
    assert "How far off" not in Page(experiments.evaluate({"run": frame}, task="multiclass")).text
