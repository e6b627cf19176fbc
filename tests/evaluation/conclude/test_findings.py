"""Each finding is raised where it is due, and not on a sound model."""

import pandas as pd
import pytest
from engine_data import TASKS, codes, comparison, labelled, predictions, with_errors
from scipy import stats

import reportgen

BINARY, REGRESSION = predictions("binary", rows=1_000), predictions("regression", rows=400)


def by_region(a, b):
    region = ["north"] * 30 + ["south"] * 170
    frames = {"a": a.assign(region=region), "b": b.assign(region=region)}
    return reportgen.compare(frames, task="binary", primary_metric="accuracy", slices=["region"])


def test_a_run_that_wins_overall_and_loses_a_slice():
    results = by_region(with_errors(200, range(30, 110)), with_errors(200, range(20)))
    assert comparison(results, "accuracy").verdict == "better"
    (finding,) = [f for f in results.findings if f.code == "slice_regression"]
    assert finding.run == "b" and "region=north" in finding.message


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("seed", range(4))
def test_a_sound_model_raises_no_finding(task, seed):
    frames = {name: predictions(task, rows=400, seed=seed, model=m) for m, name in enumerate("ab")}
    if task == "regression":  # its tables run 0.2 high
        frames = {name: frame.assign(y_pred=frame.y_pred - 0.2) for name, frame in frames.items()}
    assert reportgen.compare(frames, task=task).findings == []


def test_the_earthquake_model_is_called_useless():
    results = reportgen.compare({"quiet": labelled(fn=1, tn=99)}, task="binary")
    assert {"class_imbalance", "no_better_than_trivial", "class_never_predicted"} <= codes(results)
    assert "useless" in results.findings[0].message
    assert "no better than a trivial guess" in results.headline.text


def test_a_model_tuned_for_recall_is_not_called_useless():
    assert "no_better_than_trivial" not in codes(
        reportgen.compare({"m": labelled(tp=45, fn=5, fp=100, tn=850)}, task="binary")
    )


@pytest.mark.parametrize(
    ("code", "task", "frame", "settings"),
    [
        ("scores_inverted", "binary", BINARY.assign(y_score=1 - BINARY.y_score), {}),
        ("miscalibrated", "binary", BINARY.assign(y_score=BINARY.y_score**0.4), {}),
        ("suspiciously_perfect", "binary", BINARY.assign(y_score=0.1 + 0.8 * BINARY.y_true), {}),
        ("suspiciously_perfect", "regression", REGRESSION.assign(y_pred=REGRESSION.y_true), {}),
        ("no_better_than_trivial", "regression", REGRESSION.assign(y_pred=REGRESSION.y_true.mean()), {}),
        ("no_better_than_trivial", "binary", labelled(tp=52, fn=48, fp=49, tn=51), {}),
        ("small_sample", "binary", labelled(tp=8, fn=4, fp=10, tn=300), {}),
        ("small_sample", "binary", BINARY, {"columns": {"group": "g"}}),
        (
            "small_sample",
            "regression",
            REGRESSION.assign(y_pred=REGRESSION.y_pred + 20 * (REGRESSION.index < 2)),
            {},
        ),
        (
            "rows_dropped",
            "regression",
            pd.DataFrame({"y_true": [1, 2, 3], "y_pred": [1, None, 2]}),
            {"missing": "drop"},
        ),
    ],
)
def test_findings(code, task, frame, settings):
    assert code in codes(reportgen.compare({"m": frame}, task=task, **settings))


def test_identical_runs_are_named():
    results = reportgen.compare(
        {"a": BINARY, "b": predictions("binary", rows=1_000, model=1), "c": BINARY}, task="binary"
    )
    assert [(f.code, f.run) for f in results.findings] == [("identical_runs", "c")]


@pytest.mark.parametrize(("tp", "fn", "fp", "tn"), [(1, 0, 0, 199), (2, 1, 3, 994), (2, 0, 2, 6)])
def test_finding_a_handful_of_positives_is_not_called_useless(tp, fn, fp, tn):
    results = reportgen.compare({"m": labelled(tp=tp, fn=fn, fp=fp, tn=tn)}, task="binary")
    assert "critical" not in {f.severity for f in results.findings}
    if stats.fisher_exact([[tp, fn], [fp, tn]]).pvalue < 0.05:
        assert "no_better_than_trivial" not in codes(results)


@pytest.mark.parametrize("top", [0.65, 0.95])
def test_inverted_scores_show_on_few_rows_as_in_the_mann_whitney_test(top):
    positives, negatives = [0.1, 0.2, 0.3, 0.4, top], [0.6, 0.7, 0.8, 0.85, 0.9]
    frame = pd.DataFrame({"y_true": [1] * 5 + [0] * 5, "y_score": positives + negatives})
    is_inverted = "scores_inverted" in codes(reportgen.compare({"m": frame}, task="binary"))
    assert is_inverted == (stats.mannwhitneyu(positives, negatives).pvalue < 0.05)


def test_a_finding_says_whose_test_set_it_is_about():
    frames = {"a": with_errors(40, [1]), "b": with_errors(400, range(9))}
    (finding,) = reportgen.compare(frames, task="binary", align="independent").findings
    assert finding.message.startswith("For a, the test set has only 40 rows")


def test_a_lost_slice_does_not_call_an_open_overall_verdict_a_pass():
    results = by_region(with_errors(200, range(30, 45)), with_errors(200, range(20)))
    assert "though not clearly worse overall" in results.findings[0].message
