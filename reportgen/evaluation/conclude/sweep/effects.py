"""Tests whether the order of the runs follows a parameter, once the other parameters are allowed for.

Each run is one observation. Ranks stand in for the metric and for numeric parameters, so neither a run that
diverged nor the scale of a search has any say.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.evaluation.conclude.sweep.parameters import Parameter
from reportgen.inference.linear_model import f_test

_FEWEST_RUNS = 6
_TESTED_DEGREE = 2  # a trend, or a peak in the middle
_CONTROL_DEGREE = 4  # higher, since what a control fails to fit passes to the parameters that go with it
_ENTRY_P = 0.1
_ROOM_FOR_CONTROLS = 0.5  # columns for each run


@dataclass(frozen=True)
class EffectTest:
    p_alone: float | None = None
    p_given_others: float | None = None
    closest_rival: str | None = None  # the control that takes away the most of its pattern


def effect_test(parameter: Parameter, others: Sequence[Parameter], merits: Mapping[str, float]) -> EffectTest:
    """Over the runs that set the parameter."""
    runs = list(parameter.by_run)
    if len(runs) < _FEWEST_RUNS:
        return EffectTest()
    response = _ranks([merits[run] for run in runs])
    tested = _columns(parameter, runs, _TESTED_DEGREE)
    controls = _controls(response, {other.name: _columns(other, runs, _CONTROL_DEGREE) for other in others})
    given_each = {name: f_test(response, tested, [columns]) or 0.0 for name, columns in controls.items()}
    return EffectTest(
        p_alone=f_test(response, tested),
        p_given_others=f_test(response, tested, list(controls.values())),
        closest_rival=max(given_each, key=given_each.__getitem__, default=None),
    )


def _controls(response: Floats, candidates: Mapping[str, Floats]) -> dict[str, Floats]:
    """By forward selection. The tested parameter takes no part, so its rivals get all the credit they can."""
    chosen: dict[str, Floats] = {}
    while sum(columns.shape[1] for columns in chosen.values()) < _ROOM_FOR_CONTROLS * len(response):
        p_values = {
            name: f_test(response, columns, list(chosen.values()))
            for name, columns in candidates.items()
            if name not in chosen
        }
        entering = {name: p for name, p in p_values.items() if p is not None and p < _ENTRY_P}
        if not entering:
            break
        best = min(entering, key=entering.__getitem__)
        chosen[best] = candidates[best]
    return chosen


def _columns(parameter: Parameter, runs: Sequence[str], degree: int) -> Floats:
    """Powers of a number's rank, and an indicator of each category. A run that lacks it gets the mean."""
    has_number = np.array([run in parameter.numbers for run in runs])
    is_set = has_number | np.array([run in parameter.categories for run in runs])
    numbers = [parameter.numbers[run] for run in runs if run in parameter.numbers]
    categories = [parameter.categories.get(run) for run in runs]
    columns = []
    for power in range(1, min(degree + 1, len(set(numbers)))):
        columns.append(_centred(_ranks(numbers) ** power, has_number))
    for category in dict.fromkeys(own for own in categories if own is not None):
        indicator = np.array([own == category for own in categories], float)
        columns.append(_centred(indicator[is_set], is_set))
    return np.column_stack(columns) if columns else np.zeros((len(runs), 0))


def _centred(values: Floats, rows: np.typing.NDArray[np.bool_]) -> Floats:
    column = np.zeros(len(rows))
    column[rows] = values - values.mean()
    return column


def _ranks(values: Sequence[float]) -> Floats:
    """From −1 to 1. Ties share their mean rank."""
    ordered = np.sort(values)
    below, up_to = np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")
    return (below + up_to) / len(values) - 1.0
