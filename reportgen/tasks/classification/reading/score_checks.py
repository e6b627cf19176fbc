"""Refuses scores that do not belong to the classes that they would be taken for."""

import numpy as np

from reportgen.errors import DataError
from reportgen.inputs.classes import Classes
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.tasks.classification.reading.classes import scored_classes

FEWEST_ROWS_TO_DOUBT = 20
_ROWS_TO_CHECK_ORDER = 1000


def check_list_width(rows: Rows, classes: Classes) -> None:
    width, names = rows.list_width(), classes.names
    if width is not None and width != len(names):
        raise DataError(
            f"{rows.shown}, column {quoted(rows.column('y_score'))}: has {width:,} values in each row, but "
            f"there are {len(names):,} classes ({all_quoted(names)}). List all the classes in `classes`, in "
            "the lists' order.",
            needs_config=True,
        )


def missing_column_words(rows: Rows) -> tuple[str, str]:
    """For a message on a class with no probability column: what the table has, and the fix."""
    has = f"{rows.shown} has {all_quoted(rows.roles.y_proba.values())}"
    return has, "Add one, correct the label, or map classes to columns in columns.y_proba."


def check_one_hot(rows: Rows, classes: Classes) -> None:
    """Columns named after the classes may spell out the true class, and would score perfectly."""
    true, predicted, scores = rows.labels("y_true"), rows.labels("y_pred"), rows.numbers("y_score")
    if "y_proba" not in rows.roles.guessed or not (true and predicted and scores) or scores.values.ndim < 2:
        return
    y = true.recoded(classes.code_of)
    is_truth = all(
        np.array_equal(scores.values[:, at], y == code)
        for at, code in enumerate(scored_classes(rows, classes))
    )
    if is_truth and not np.array_equal(y, predicted.recoded(classes.code_of)):
        raise DataError(
            f"{rows.shown}: the columns {all_quoted(rows.roles.y_proba.values())} are named like "
            "probabilities, but only repeat the true class. Name the predictions in columns.y_pred, and "
            "any real probabilities in columns.y_proba.",
            needs_config=True,
        )


def check_list_order(rows: Rows, classes: Classes) -> None:
    """Sorted order is only assumed, and Spark, for one, orders classes by how common they are."""
    labels, scores = rows.labels("y_pred"), rows.numbers("y_score")
    if not (labels and scores and rows.list_width()) or rows.size < FEWEST_ROWS_TO_DOUBT:
        return
    sample = np.arange(0, rows.size, max(1, rows.size // _ROWS_TO_CHECK_ORDER))
    lists, predicted = scores.values[sample], labels.take(sample).recoded(classes.code_of)
    has_one_highest = (lists == lists.max(axis=1, keepdims=True)).sum(axis=1) == 1
    usable = has_one_highest & (predicted >= 0)
    # Each position that a highest score has, with a class that is then predicted.
    pairs = set(zip(lists[usable].argmax(axis=1).tolist(), predicted[usable].tolist(), strict=True))
    positions, codes = {position for position, _ in pairs}, {code for _, code in pairs}
    # An unusual threshold would give one position two classes, or two positions one.
    one_to_one = len(pairs) == len(positions) == len(codes) > 1
    misplaced = [(position, code) for position, code in pairs if position != code]
    if one_to_one and misplaced:
        position, code = min(misplaced)
        raise DataError(
            f"{rows.shown}, column {quoted(rows.column('y_score'))}: rows whose highest score is number "
            f"{position + 1} in the list are predicted as {quoted(classes.names[code])}, so the lists are "
            f"not in sorted order ({all_quoted(classes.names)}). Give their order in `classes`.",
            needs_config=True,
        )
