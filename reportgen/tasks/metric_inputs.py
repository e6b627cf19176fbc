"""What the function of a user's own metric may ask for by name, in the user's own terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.inputs.spelling import as_number, is_boolean, label_key
from reportgen.metrics.metric import Requirement
from reportgen.metrics.rows import Needs, Options

Labels = NDArray[Any]  # each class's label, by its code


@dataclass(frozen=True)
class RowInput:
    """An array whose first axis is the rows."""

    read: Callable[[Any, Labels], NDArray[Any]]  # from a task's rows
    needs: Needs | None = None
    requires: Requirement | None = None


@dataclass(frozen=True)
class ConstantInput:
    read: Callable[[Options, Labels], Any]


MetricInputs = Mapping[str, RowInput | ConstantInput]

AMOUNTS: MetricInputs = {
    "y_true": RowInput(lambda rows, labels: rows.y),
    "y_pred": RowInput(lambda rows, labels: rows.predicted, "labels"),
}


def typed_labels(classes: Sequence[str]) -> Labels:
    """Booleans or numbers if all of them are, so that `y_true == 1` works. A code such as 007 is text."""
    if all(map(is_boolean, classes)):
        return np.array([label_key(name) == "1" for name in classes])
    keys = [label_key(name) for name in classes]
    numbers = [number for key in keys if (number := as_number(key)) is not None]
    if [str(int(number)) for number in numbers] == keys:
        return np.array([int(number) for number in numbers])
    if [str(float(number)).removesuffix(".0") for number in numbers] == keys:
        return np.array([float(number) for number in numbers])
    return np.array(classes)
