"""What only a multilabel report shows."""

import experiments
import pandas as pd
from label_set_data import NAMES, P, Y, joined, wide
from report_reading import Page
from sklearn.metrics import f1_score


def test_each_label_and_its_curve():
    frame = wide(P, "proba_").assign(y_true=joined(Y))
    page = Page(experiments.evaluate({"run": frame}, task="multilabel"))
    f1 = f1_score(Y, P >= 0.5, average=None)
    assert page.text.startswith("Multilabel classification · ")
    assert [row[0].split()[0] for row in page.rows("Each label")[1:]] == [NAMES[k] for k in f1.argsort()]
    assert "All the scores together, then each label" in page.text


def test_the_hardest_labels_and_the_mix_ups_count_the_runs_that_get_no_column():
    truth = [f"<b>{row % 50}|common" for row in range(500)]
    runs = {f"run {index}": pd.DataFrame({"y_true": truth, "y_pred": truth}) for index in range(9)}
    for frame in runs.values():
        frame.loc[0, "y_pred"] = "<b>1|common"
    runs["run 8"].loc[7::50, "y_pred"] = "<b>9|common"
    page = Page(experiments.evaluate(runs, task="multilabel"))
    assert "run 8" not in page.rows("F1 of each label")[0]
    assert page.rows("F1 of each label")[1][:2] == ["<b>7", "10"]
    assert "The 40 hardest of 51 labels" in page.text
    rows = page.rows("Labels taken for each other")
    assert [row[:2] for row in rows[1:]] == [["<b>7", "<b>9"], ["<b>0", "<b>1"]]
    assert "run 8" in rows[1][-1]
