"""What a user's own metric of quantiles may ask for."""

import numpy as np

from reportgen.tasks.metric_inputs import AMOUNTS, ConstantInput, MetricInputs, RowInput
from reportgen.tasks.quantile.metrics import A_MEDIAN

METRIC_INPUTS: MetricInputs = {
    "y_true": AMOUNTS["y_true"],
    "y_pred": RowInput(lambda rows, labels: rows.predicted, "labels", A_MEDIAN),
    "y_quantiles": RowInput(lambda rows, labels: rows.score, "labels"),
    "levels": ConstantInput(lambda options, labels: np.array(options.levels)),
}
