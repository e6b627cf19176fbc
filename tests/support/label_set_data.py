"""A small multilabel test set in each of its forms, and scikit-learn's values for it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk

NAMES = ["art", "news", "sport", "tech"]
_random = np.random.default_rng(0)
Y = (_random.random((120, 4)) < [0.2, 0.4, 0.3, 0.2]).astype(int)
P = expit(3 * Y - 1.8 + 1.2 * _random.standard_normal(Y.shape)).round(1)  # with ties, also at 0.5
H = (P >= 0.5).astype(int)
W = _random.integers(1, 5, len(Y))


def lists(matrix):
    return [[name for name, has_it in zip(NAMES, row, strict=True) if has_it] for row in matrix]


def joined(matrix, separator="|"):
    return [separator.join(labels) for labels in lists(matrix)]


def wide(matrix, prefix=""):
    return pd.DataFrame(matrix, columns=NAMES).add_prefix(prefix)


def oracle(y=Y, predicted=H, scores=None, weight=None):
    weights = {"sample_weight": weight}
    expected = {
        "subset_accuracy": sk.accuracy_score(y, predicted, **weights),
        "hamming_loss": sk.hamming_loss(y, predicted, **weights),
    }
    for average in ("micro", "macro", "weighted", "samples"):
        options = {"average": average, "zero_division": 0, **weights}
        expected[f"fbeta_{average}"] = sk.fbeta_score(y, predicted, beta=2, **options)
        for key in ("precision", "recall", "f1", "jaccard"):
            expected[f"{key}_{average}"] = getattr(sk, f"{key}_score")(y, predicted, **options)
        for key in () if scores is None or average == "samples" else ("roc_auc", "average_precision"):
            expected[f"{key}_{average}"] = getattr(sk, f"{key}_score")(y, scores, average=average, **weights)
    if scores is not None:
        expected["lrap"] = sk.label_ranking_average_precision_score(y, scores, **weights)
        expected["ranking_loss"] = sk.label_ranking_loss(y, scores, **weights)
        expected["coverage_error"] = sk.coverage_error(y, scores, **weights)
    return expected


F1_BY_LABEL = sk.f1_score(Y, H, average=None).tolist()
F1_OF_ROWS = sk.f1_score(Y, H, average="samples", zero_division=0)
LRAP = sk.label_ranking_average_precision_score(Y, P)


def assert_is_the_test_set(results, *, has_scores=False, names=NAMES):
    """Every row is there, and every label is in its place."""
    run = results.runs[0]
    assert (results.task, run.rows) == ("multilabel", len(Y))
    assert [label.name for label in run.classes] == names
    assert [label.metrics["f1"].value for label in run.classes] == pytest.approx(F1_BY_LABEL)
    assert run.metrics["f1_samples"].value == pytest.approx(F1_OF_ROWS)
    assert run.metrics["lrap"].value == (pytest.approx(LRAP) if has_scores else None)
