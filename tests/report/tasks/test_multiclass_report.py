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
