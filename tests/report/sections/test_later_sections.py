"""Gates, errors, slices, trend, criteria and runs."""

import re

import experiments
import numpy as np
import pandas as pd
from report_reading import Page, page_of, words

import reportgen


def test_fixed_and_broken_rows_are_counted_and_ids_need_asking_for():
    assert page_of(experiments.earthquake).rows("Rows that changed")[1] == [
        "sensor",
        "10",
        "0.5%",
        "40",
        "2%",
        "−30",
    ]
    assert "Ids of the rows" not in page_of(experiments.plain).text
    assert "Ids of the rows that margins changed" in page_of(experiments.mixed_scores).text


def test_of_many_slices_the_lost_one_comes_first_and_the_rest_are_counted():
    page = Page(experiments.many_slices(100))
    assert "store=7" in page.first_page
    rows = page.rows("ROC AUC by slice")
    assert rows[2][:2] == ["7", "420"]
    assert len(rows) == 2 + 24
    assert "24 of 100 slices" in page.text
    assert "other 76" in page.text


def test_gates_name_the_runs_they_cover_and_the_slices_they_skip():
    frames = experiments.scored({"old": 1, "new": 1.5}, rows=200, region=["north"] * 190 + ["calm"] * 10)
    for frame in frames.values():
        frame.loc[190:, "y_true"] = 0
    gates = [{"metric": "recall", "min": 0.999, "slice": "region"}]
    page = Page(experiments.evaluate(frames, task="binary", slices=["region"], gates=gates))
    _, rule, *checks = page.rows("Gate checks")
    assert rule[0].endswith("covers new")
    assert [(result, re.search(r"region=\w+", text)[0]) for result, text in checks] == [
        ("failed", "region=north"),
        ("skipped", "region=calm"),
    ]
    assert "Failed" in page.first_page
    assert checks[0][1] in page.first_page


def test_parameters_that_differ_come_before_those_shared():
    params = [{"seed": 1, "depth": 3, "penalty": "l2"}, {"seed": 1, "depth": 8}]
    frames = experiments.scored({"a": 1, "b": 1.5}, rows=100)
    page = Page(experiments.evaluate(frames, lambda i, _: {"params": params[i]}, task="binary"))
    assert page.rows("Parameters that differ")[1:] == [["depth", "3", "8"], ["penalty", "l2", "–"]]
    assert page.sections["runs"].endswith("share: seed = 1.")


def test_costs_on_the_pareto_front_are_bold_and_growth_is_given():
    def details(index, _):
        scaling = [{"rows": rows, "train_seconds": rows ** (index + 1) / 1e4} for rows in (10, 100, 1000)]
        return {"cost": {"train_seconds": [0.002, 90, 30][index]}, "scaling": scaling}

    page = Page(experiments.evaluate(experiments.plain_frames(), details, task="binary"))
    assert page.rows("The runs side by side")[1:] == [
        ["logistic", "2 ms", "1.00"],
        ["forest", "90 s", "2.00"],
        ["boosting", "30 s", "3.00"],
    ]
    assert [words(cell) for cell in page.figure("The runs side by side").iter("strong")] == ["2 ms", "30 s"]
    assert "1 is linear" in words(page.figure("The runs side by side"))


def test_the_trend_marks_what_changed(tmp_path, monkeypatch):
    path = tmp_path / "run.csv"
    for night, (seed, skill, threshold) in enumerate([(0, 2, 0.5), (0, 0.5, 0.5), (1, 2, 0.5), (1, 2, 0.3)]):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86400 * (night + 1)))
        experiments.scored({"run": skill}, rows=200, seed=seed)["run"].to_csv(path, index=False)
        config = {
            "task": "binary",
            "threshold": threshold,
            "runs": [{"name": "run", "predictions": str(path)}],
        }
        results = reportgen.evaluate(
            config | {"gates": [{"metric": "roc_auc", "min": 0.8}]}, history=tmp_path / "history"
        )
    page = Page(results)
    assert [(row[0][:10], row[-1]) for row in page.rows("ROC AUC in the latest builds")[1:]] == [
        ("1970-01-05", "this build, new settings"),
        ("1970-01-04", "new test set"),
        ("1970-01-03", "gates failed"),
        ("1970-01-02", "accepted"),
    ]
    for mark in ("accepted build", "test set changed", "settings changed", "gates failed"):
        assert mark in words(page.figure("Past builds"))


def test_a_stress_loss_that_holm_sets_aside_says_so(tmp_path):
    """Six rows broken and none fixed: McNemar's exact p is 2 / 2**6, and twice that is over 0.05."""
    truth = np.arange(100) % 2
    for name, wrong in {"clean": 0, "noise": 6, "blur": 1}.items():
        frame = pd.DataFrame({"y_true": truth, "y_pred": (truth + (np.arange(100) < wrong)) % 2})
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    stress = {name: tmp_path / f"{name}.csv" for name in ("noise", "blur")}
    runs = [{"name": "run", "predictions": tmp_path / "clean.csv", "stress": stress}]
    page = Page(reportgen.evaluate({"task": "binary", "primary_metric": "accuracy", "runs": runs}))
    assert "Not after allowing for 2 comparisons" in words(page.figure("Under stress"))
