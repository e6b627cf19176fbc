"""The points that the results keep of a large test set."""

from engine_data import predictions
from oracles import evaluate_run


def test_the_scatter_keeps_an_outlier_and_stands_for_every_row():
    frame = predictions("regression", rows=30_000)
    frame.loc[12_345, "y_pred"] = 900.0
    scatter = evaluate_run(frame, "regression").curves.scatter
    assert 900.0 in scatter.predicted
    assert len(scatter.rows) < 8_100
    assert sum(scatter.rows) == 30_000
