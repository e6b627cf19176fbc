"""What the tasks' tests share to check values against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import reportgen

variants = pytest.mark.parametrize(
    ("ties", "weighted"), [(False, False), (True, False), (False, True), (True, True)]
)


def evaluate_run(frame, task, weighted=False, **settings):
    columns = {"weight": "w"} if weighted else {}
    return reportgen.compare({"m": frame}, task=task, columns=columns, **settings).runs[0]


def expanded(frame, weighted):
    """The oracles see repeated rows, so those that take no weights serve too."""
    return frame.loc[frame.index.repeat(frame.w)] if weighted else frame


def calibration_error(happened, probability):
    observed, predicted = calibration_curve(happened, probability, n_bins=10)
    sizes = pd.cut(probability, np.linspace(0, 1, 11), include_lowest=True).value_counts().to_numpy()
    return np.average(np.abs(observed - predicted), weights=sizes[sizes > 0])


def binary_oracle(y, label, score):
    fpr, tpr, _ = sk.roc_curve(y, score, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(y, score)
    lr_positive, lr_negative = sk.class_likelihood_ratios(y, label)
    return {
        "accuracy": sk.accuracy_score(y, label),
        "error_rate": sk.zero_one_loss(y, label),
        "recall": sk.recall_score(y, label),
        "specificity": sk.recall_score(y, label, pos_label=0),
        "precision": sk.precision_score(y, label),
        "npv": sk.precision_score(y, label, pos_label=0),
        "fpr": 1 - sk.recall_score(y, label, pos_label=0),
        "fnr": 1 - sk.recall_score(y, label),
        "selection_rate": np.mean(label),
        "f1": sk.f1_score(y, label),
        "fbeta": sk.fbeta_score(y, label, beta=2),
        "mcc": sk.matthews_corrcoef(y, label),
        "kappa": sk.cohen_kappa_score(y, label),
        "balanced_accuracy": sk.balanced_accuracy_score(y, label),
        "jaccard": sk.jaccard_score(y, label),
        "youden_j": sk.balanced_accuracy_score(y, label, adjusted=True),
        "lr_positive": lr_positive,
        "lr_negative": lr_negative,
        "roc_auc": sk.roc_auc_score(y, score),
        "average_precision": sk.average_precision_score(y, score),
        "ks": stats.ks_2samp(score[y == 1], score[y == 0], method="asymp").statistic,
        "gini": stats.somersd(y, score).statistic
        if len(set(score)) < 30
        else 2 * sk.roc_auc_score(y, score) - 1,
        "recall_at_fpr": tpr[fpr <= 0.01].max(),
        "recall_at_precision": recall[precision >= 0.9].max(),
        "log_loss": sk.log_loss(y, score),
        "brier": sk.brier_score_loss(y, score),
        "ece": calibration_error(y, score),
    }


def found_in_top(y, score, share):
    """Each row of a tie stands for the tie's mean, which is its expected outcome in a random order."""
    expected = pd.Series(y).groupby(score).transform("mean").to_numpy()[np.argsort(-score)]
    return expected @ np.clip(share * len(y) - np.arange(len(y)), 0, 1)


def rank_extras_oracle(y, score, fpr=0.01, top=0.1, recall=0.9):
    false_alarms, hits, _ = sk.roc_curve(y, score, drop_intermediate=False)
    precisions, recalls, _ = sk.precision_recall_curve(y, score)
    found = found_in_top(y, score, top)
    return {
        "partial_auc": sk.roc_auc_score(y, score, max_fpr=fpr),
        "precision_at_recall": precisions[:-1][recalls[:-1] >= recall].max(),
        "specificity_at_recall": 1 - false_alarms[hits >= recall].min(),
        "precision_at_top": found / (top * len(y)),
        "recall_at_top": found / y.sum(),
        "lift_at_top": found / (top * len(y)) / y.mean(),
    }


def assert_edge_values(task, table, undefined, defined):
    run = evaluate_run(pd.DataFrame(table), task)
    assert [key for key in undefined if run.metrics[key].value is not None] == []
    assert all((e.value is None) == bool(e.reason) for e in run.metrics.values())
    assert {key: run.metrics[key].value for key in defined} == pytest.approx(defined)
