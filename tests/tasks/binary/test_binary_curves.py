"""The curves that the results keep of a large test set."""

import numpy as np
import pytest
from engine_data import predictions
from oracles import evaluate_run
from sklearn import metrics as sk


def test_thinned_curves_keep_their_shape_and_exact_counts():
    frame = predictions("binary", rows=30_000)
    curves, y, score = evaluate_run(frame, "binary", threshold=0.333).curves, frame.y_true, frame.y_score
    fpr, tpr, _ = sk.roc_curve(y, score)
    assert len(curves.roc.x) < 400
    assert np.abs(np.interp(fpr, curves.roc.x, curves.roc.y) - tpr).max() < 0.015
    area = np.diff(curves.precision_recall.x) @ curves.precision_recall.y[1:]
    assert area == pytest.approx(sk.average_precision_score(y, score), abs=0.005)
    counts = curves.thresholds
    assert 0.333 in counts.thresholds
    assert counts.tp == [((score >= t) & (y == 1)).sum() for t in counts.thresholds]
    assert counts.fp == [((score >= t) & (y == 0)).sum() for t in counts.thresholds]
