"""Training curves from a table with a column of steps, and a column for each series."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import DataError
from reportgen.inputs.details.small_table import SmallTable
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.sources.training_curves import training_curve
from reportgen.inputs.spelling import loose_name
from reportgen.results import Line

STEP_NAMES = ("step", "global_step", "iteration", "iter", "round", "epoch", "steps", "iterations", "epochs")


def training_curves(table: SmallTable) -> dict[str, Line]:
    step_name = table.find(STEP_NAMES) or _first_column_if_it_counts_up(table)
    steps = table.require_numbers(step_name)
    columns_of_words = [name for name in table.names if table.holds_words(name)]
    for name in columns_of_words:
        _refuse_stacked_series(table, name, steps)
    curves = {}
    for name in table.names:
        if not name or name == step_name or name in columns_of_words or loose_name(name) in STEP_NAMES:
            continue
        curve = training_curve(steps, table.require_numbers(name))
        if curve.x:
            curves[name] = curve
    if not curves:
        raise DataError(
            f"{table.shown}: has no numbers beside {quoted(step_name)}. Add a column for each series."
        )
    return curves


def _first_column_if_it_counts_up(table: SmallTable) -> str:
    first = table.names[0]
    values = table.numbers.get(first)
    if values is not None and np.all(values == np.round(values)) and np.all(values[1:] > values[:-1]):
        return first
    raise DataError(
        f"{table.shown}: has no step column among {all_quoted(table.names)}. Name one `step` or `epoch`."
    )


def _refuse_stacked_series(table: SmallTable, name: str, steps: Floats) -> None:
    """Such as the rows of `train` and of `val` in one column of losses."""
    words = table.texts[name]
    words_recur = len(set(words)) < len(words)  # unlike timestamps
    a_step_has_several = len(set(zip(steps, words, strict=True))) > len(set(steps))
    if words_recur and a_step_has_several:
        raise DataError(
            f"{table.shown}: a step has several rows, told apart by {quoted(name)}. "
            "Give each series its own column."
        )
