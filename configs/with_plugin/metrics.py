"""The metrics of own_metrics.yaml."""

import numpy as np

import reportgen


@reportgen.metric("shortfall", task="regression", direction="lower", bounds=(0, None))
def shortfall(y_true, y_pred):
    """How far the prediction fell short of the true progression. Predicting too much costs nothing."""
    return np.maximum(y_true - y_pred, 0)


@reportgen.metric("within_50", task="regression", direction="higher", name="Within 50 points")
def within_50(y_true, y_pred):
    """The share of patients whose prediction is off by 50 points at most."""
    return np.abs(y_true - y_pred) <= 50


@reportgen.metric("p90_error", task="regression", direction="lower", name="90th-percentile error")
def p90_error(y_true, y_pred):
    """Nine patients in ten have a smaller error."""
    return np.quantile(np.abs(y_true - y_pred), 0.9)
