"""The points that the results keep of a large test set."""

import numpy as np
import pytest
from engine_data import predictions
from oracles import evaluate_run


def test_the_scatter_keeps_an_outlier_and_stands_for_every_row():
    frame = predictions("regression", rows=30_000)
    frame.loc[12_345, "y_pred"] = 900.0
    scatter = evaluate_run(frame, "regression").curves.scatter
    assert 900.0 in scatter.predicted
    assert len(scatter.rows) < 8_100
    assert sum(scatter.rows) == 30_000


@pytest.mark.parametrize("rows", [5, 7, 501, 30_000])
@pytest.mark.parametrize("bias", [0, 1000])
def test_the_histogram_of_errors_leaves_out_a_fifth_of_a_percent_at_each_end(rows, bias):
    frame = predictions("regression", rows=rows)
    frame["y_pred"] += bias
    edges = evaluate_run(frame, "regression").curves.residuals.edges
    expected = np.quantile(frame.y_pred - frame.y_true, [0.002, 0.998], method="nearest")
    assert [edges[0], edges[-1]] == pytest.approx(expected, rel=1e-12)
