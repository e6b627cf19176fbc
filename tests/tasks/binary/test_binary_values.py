"""Every binary metric against scikit-learn, SciPy or its definition written out."""

import numpy as np
import pandas as pd
import pytest
from engine_data import labelled, predictions, values
from oracles import assert_edge_values, binary_oracle, evaluate_run, expanded, rank_extras_oracle, variants
from sklearn import metrics as sk

import reportgen


@variants
def test_binary(ties, weighted):
    frame = predictions("binary", ties=ties)
    rows = expanded(frame, weighted)
    y, score = rows.y_true.to_numpy(), rows.y_score.to_numpy()
    label = (score >= 0.5).astype(int)
    run = evaluate_run(frame, "binary", weighted)
    expected = binary_oracle(y, label, score) | rank_extras_oracle(y, score)
    expected |= {"d2_log_loss": sk.d2_log_loss_score(y, score), "d2_brier": sk.d2_brier_score(y, score)}
    tested_apart = ("hinge", "calibration_slope", "calibration_intercept")
    assert {key: value for key, value in values(run).items() if key not in tested_apart} == pytest.approx(
        expected
    )
    assert run.confusion.counts == sk.confusion_matrix(y, label).tolist()
    assert run.classes[0].metrics["f1"].value == pytest.approx(sk.f1_score(y, label, pos_label=0))


def test_operating_points_are_met_exactly_and_never_interpolated():
    frame = pd.DataFrame(
        {"y_true": [0, 1, 1, 0, 1, 0, 0, 0], "y_score": [0.9, 0.8, 0.7, 0.6, 0.6, 0.3, 0.2, 0.1]}
    )
    found = values(evaluate_run(frame, "binary", at={"fpr": 0.2, "precision": 0.6}))
    assert (found["recall_at_fpr"], found["recall_at_precision"]) == (2 / 3, 1)
    found = values(evaluate_run(frame, "binary", at={"fpr": 0.19, "precision": 0.7}))
    assert (found["recall_at_fpr"], found["recall_at_precision"]) == (0, 0)


def test_raw_scores_give_the_ranking_metrics_alone():
    run = evaluate_run(
        pd.DataFrame({"y_true": [0, 1, 0, 1], "y_score": [-5, 80, 7, 3]}), "binary", score_kind="raw"
    )
    found = {key: value for key, value in values(run).items() if value is not None}
    assert set(found) == {
        "roc_auc",
        "average_precision",
        "ks",
        "gini",
        "recall_at_fpr",
        "recall_at_precision",
        "partial_auc",
        "precision_at_recall",
        "specificity_at_recall",
        "precision_at_top",
        "recall_at_top",
        "lift_at_top",
        "hinge",
    }
    assert found["roc_auc"] == 0.75


@pytest.mark.parametrize(
    ("table", "undefined", "defined"),
    [
        (labelled(fn=1, tn=99), ["precision", "lr_positive"], {"mcc": 0, "f1": 0, "accuracy": 0.99}),
        (
            {"y_true": [0, 0], "y_score": [0.1, 0.7]},
            ["roc_auc", "average_precision", "mcc", "recall"],
            {"brier": 0.25},
        ),
    ],
)
def test_values_at_the_edges(table, undefined, defined):
    assert_edge_values("binary", table, undefined, defined)


def test_flagging_more_rows_is_not_called_better():
    runs = {"a": labelled(tp=40, fn=10, fp=5, tn=45), "b": labelled(tp=40, fn=10, fp=45, tn=5)}
    runs = {
        name: frame.sort_values("y_true", kind="stable", ignore_index=True) for name, frame in runs.items()
    }
    results = reportgen.compare(runs)
    assert results.run("b").metrics["selection_rate"].value == 0.85
    assert {c.metric for c in results.comparisons if c.verdict == "worse"} >= {"accuracy", "fpr"}
    assert "selection_rate" not in {c.metric for c in results.comparisons}


@pytest.mark.parametrize(
    "rescaled",
    [
        lambda score: score,
        lambda score: score.round(3),
        lambda score: np.exp(40 * score) - 1e5,
        lambda score: 1 + 1e-13 * score,
        lambda score: 1e-310 * score,
    ],
    ids=["plain", "tied", "heavy tail", "a few roundings apart", "subnormal"],
)
def test_rare_positives_are_ranked_exactly_on_any_scale(rescaled):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.05
    score = rescaled(rng.beta(2 + y, 3))
    frame = pd.DataFrame({"y_true": y, "y_score": score})
    found = values(evaluate_run(frame, "binary", score_kind="raw"))
    assert found["roc_auc"] == pytest.approx(sk.roc_auc_score(y, score), rel=1e-12)
    assert found["average_precision"] == pytest.approx(sk.average_precision_score(y, score), rel=1e-12)
