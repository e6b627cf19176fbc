"""Values, differences, folds and retrainings."""

import re

import experiments
import numpy as np
import pandas as pd
import pytest
from report_reading import Page, page_of, words
from sklearn import metrics

import reportgen


def test_the_main_table_holds_each_runs_value_and_marks_the_best():
    page = page_of(experiments.plain)
    expected = [metrics.roc_auc_score(f.y_true, f.y_score) for f in experiments.plain_frames().values()]
    head, auc, *_ = page.rows("Main metrics")
    assert head == ["Metric", "logistic baseline", "forest", "boosting"]
    assert auc[0] == "ROC AUC ↑"
    assert auc[1::2] == [f"{expected[0]:.3f}", f"✓{expected[1]:.3f}", f"✓{expected[2]:.3f}"]
    assert words(next(page.figure("Main metrics").iter("strong"))) == f"{expected[2]:.3f}"


def test_the_plot_of_differences_puts_each_interval_on_its_side_of_zero():
    rows = list(page_of(experiments.earthquake).figure("Differences from the baseline").iter("tr"))[1:]
    sides = {}
    for row in rows:
        _, (low, high) = ([float(n) for n in re.findall(r"[\d.]+", i.get("style"))] for i in row.iter("i"))
        sides[words(row[0])] = "above" if low > 50 else "below" if high > 50 else "across"
    assert sides["Recall (sensitivity) ↑"] == "above"
    assert sides["Accuracy ↑"] == "below"


def test_an_undefined_value_gives_its_reason():
    table = words(page_of(experiments.earthquake).figure("Main metrics"))
    letter = re.search(r"Precision ↑ ?undefined([a-z])", table)[1]
    assert f"{letter} No row is predicted positive." in table


@pytest.mark.parametrize(("scale", "pattern"), [(1e-9, r"\d\.\d+e−10"), (1e12, r"\d\.\d+e11")])
def test_very_small_and_large_values_keep_their_digits(scale, pattern):
    rmse = Page(experiments.regression(scale)).rows("Main metrics")[1]
    assert re.fullmatch(f"✓{pattern}", rmse[-2])
    assert float(rmse[-2][1:].replace("−", "-")) == pytest.approx(0.7 * scale, rel=0.1)


def test_folds_and_retrainings_stand_beside_the_pooled_value(tmp_path):
    for error in (1, 2, 6):
        frame = pd.DataFrame({"y_true": range(40), "fold": ["one"] * 20 + ["two"] * 20})
        frame.assign(y_pred=frame.y_true + error * np.repeat([1, 3], 20)).to_csv(
            tmp_path / f"{error}.csv", index=False
        )
    files = sorted(map(str, tmp_path.iterdir()))
    config = {"task": "regression", "primary_metric": "mae"}
    folded = Page(
        reportgen.evaluate(
            config | {"columns": {"fold": "fold"}, "runs": [{"name": "a", "predictions": files[0]}]}
        )
    )
    assert [(row[0], float(row[2])) for row in folded.rows("MAE in each fold")[1:]] == [
        ("one", 1),
        ("two", 3),
        ("All folds, pooled", 2),
    ]
    repeated = Page(reportgen.evaluate(config | {"runs": [{"name": "a", "repeats": files}]}))
    assert repeated.rows("Spread over retrainings")[2] == ["MAE ↓", "3", "6.0", "5.3", "2.0", "12.0"]


@pytest.mark.parametrize(
    ("folds", "same"), [([0, 1] * 60, True), ([1, 0] * 60, False), ([0] * 60 + [1] * 60, False)]
)
def test_only_folds_with_the_same_rows_are_compared_across_runs(folds, same):
    frames = experiments.scored({"a": 1, "b": 2}, rows=120, k=[0, 1] * 60)
    frames["b"]["k"] = folds
    table = Page(experiments.evaluate(frames, task="binary", columns={"fold": "k"})).figure(
        "ROC AUC in each fold"
    )
    assert ("different rows" not in words(table)) == same
    assert len(list(table.iter("strong"))) == (3 if same else 1)
