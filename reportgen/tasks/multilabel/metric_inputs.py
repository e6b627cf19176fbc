"""What a multilabel task hands to a user's own metric: matrices with a column for each label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen import bit_sets
from reportgen.bit_sets import BitSets
from reportgen.tasks.classification.metric_inputs import CLASSIFIER_INPUTS
from reportgen.tasks.metric_inputs import Labels, MetricInputs, RowInput


def _indicators(sets: BitSets, labels: Labels) -> NDArray[Any]:
    """0s and 1s, as scikit-learn takes them. In a narrower type, a product of two matrices would overflow."""
    return bit_sets.to_matrix(sets, len(labels)).astype(np.int32)


METRIC_INPUTS: MetricInputs = {
    **CLASSIFIER_INPUTS,
    "y_true": RowInput(lambda rows, labels: _indicators(rows.y, labels)),
    "y_pred": RowInput(lambda rows, labels: _indicators(rows.predicted, labels), "labels"),
}
