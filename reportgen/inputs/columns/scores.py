"""Reads a table's scores, and checks that they are what they are said to be."""

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.config import MAX_CLASSES, Settings
from reportgen.errors import DataError
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import folded, label_key
from reportgen.inputs.tables.cells import Cells
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.values import Numbers

_NOISE = 1e-6  # single precision can leave a probability this far outside 0 to 1
_LEAST_TOLERANCE = 0.005  # covers half precision, and three significant digits
_MOST_TOLERANCE = 0.25
_FEWEST_ROWS_TO_DOUBT = 20
_CONFIDENCE_NAMES = ("prediction_score", "confidence")


def read_scores(cells: Cells, rows: Rows, settings: Settings) -> None:
    roles, task = rows.roles, settings.task
    columns = list(roles.y_proba.values()) or [roles.columns["y_score"]]
    if len(columns) > MAX_CLASSES:
        raise DataError(
            f"{rows.shown}: has {len(columns):,} probability columns; the limit is {MAX_CLASSES:,}."
        )
    if roles.y_proba:
        scores = cells.matrix(columns)
    elif cells.holds_lists(columns[0]):
        scores = cells.lists(columns[0])
        scores = Numbers(scores.values[:, 0]) if scores.values.shape[1] == 1 else scores
    elif task == "multiclass" and _labels_will_do(rows):
        del roles.columns["y_score"]
        return
    else:
        scores = cells.numbers(columns[0])
    if scores.values.ndim == 1 and task == "multiclass":
        true = rows.labels("y_true")
        labels = f" ({all_quoted(sorted(true.spellings))})" if true else ""
        raise DataError(
            f"{rows.shown}, column {quoted(columns[0])}: has one score in each row, but a multiclass task "
            f"needs one for each class{labels}. Name those in columns.y_proba, or give y_pred with "
            "score_kind: confidence."
        )
    if scores.values.ndim == 2 and roles.score_kind == "confidence":
        raise DataError(
            f"{rows.shown}: has a score for each class, so score_kind cannot be confidence. Remove it."
        )
    if roles.score_kind in ("probability", "confidence"):
        _as_probabilities(scores.values, rows.table, columns, rows.weighty())
    assumed = roles.score_kind == "probability" and not rows.reading.score_kind
    if assumed and _may_be_confidence(rows, scores, label_key(settings.positive or "1")):
        raise DataError(
            f"{rows.shown}, column {quoted(columns[0])}: is never under 0.5, so it may be the confidence in "
            "the predicted class. Set score_kind to confidence if so, or to probability if it is the "
            "positive's."
        )
    rows.values["y_score"] = scores


def _labels_will_do(rows: Rows) -> bool:
    """One score cannot rank several classes, so it is left out unless the config insists on it."""
    named = rows.reading.columns.y_score or rows.reading.columns.y_proba
    return "y_pred" in rows.roles.columns and (rows.roles.score_kind == "confidence" or not named)


def _may_be_confidence(rows: Rows, scores: Numbers, positive: str) -> bool:
    """Many tools call their confidence in the predicted class `score` or `probability`."""
    if scores.values.ndim > 1 or (scores.values < 0.5).any():
        return False
    suspect = "y_score" in rows.roles.guessed or folded(rows.column("y_score")) in _CONFIDENCE_NAMES
    many, labels = rows.size >= _FEWEST_ROWS_TO_DOUBT, rows.labels("y_pred")
    if labels is None:
        return suspect and many
    if len(keys := labels.in_use()) != 2:
        return suspect and positive not in keys  # when all are positive, both readings agree
    # Labels that came from a high threshold would split the scores cleanly.
    one, other = (scores.values[labels.rows_of({key})] for key in keys)
    return suspect or bool(many and one.max() > other.min() and other.max() > one.min())


def _as_probabilities(scores: Floats, table: Table, columns: list[str], matters: Mask) -> None:
    """Refuses what is no probability, and clips the rest, in place."""
    by_class = scores.reshape(len(scores), -1, order="F")
    lowest = highest = scores
    if scores.ndim > 1:
        lowest, highest = np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1)
    if (outside := ((lowest < -_NOISE) | (highest > 1 + _NOISE)) & matters).any():
        cells = by_class[outside.argmax()]
        at = int(np.nanargmax(np.abs(cells - 0.5)))
        raise table.fault(
            outside,
            columns[at] if len(columns) > 1 else columns[0],
            lambda _: f"{cells[at]:.10g} is not a probability from 0 to 1",
            "Set score_kind to logit or raw if the scores are not probabilities; divide percentages by 100.",
        )
    if (lowest < 0).any() or (highest > 1).any():
        np.clip(scores, 0, 1, out=scores)
    if by_class.shape[1] > 1:
        _check_sums(scores, table, columns, matters)


def _check_sums(scores: Floats, table: Table, columns: list[str], matters: Mask) -> None:
    sums = scores.sum(axis=1)
    off = (np.abs(sums - 1) > _LEAST_TOLERANCE) & matters
    if not off.any():
        return
    # Rounding moves each cell by half a step at most, and a zero cannot have been rounded up.
    cells = np.where(sums > 1, np.count_nonzero(scores, axis=1), scores.shape[1])
    off &= np.abs(sums - 1) > np.minimum(cells * _rounding_step(scores) / 2 + _NOISE, _MOST_TOLERANCE)
    if off.any():
        span = repr(columns[0]) + (f" to {columns[-1]!r}" if len(columns) > 1 else "")
        raise table.fault(
            off,
            None,
            lambda row: f"the probabilities in {span} sum to {sums[row]:.6g}, not 1",
            "Give every class a column, and list in `classes` any that no row has; or set score_kind to raw "
            "if each score stands alone.",
        )


def _rounding_step(scores: Floats) -> float:
    """Nobody rounds to one decimal, so two is the coarsest that is believed."""
    for places in range(2, 7):
        if not any((np.abs(column - column.round(places)) > 6e-8).any() for column in scores.T):
            return 10.0**-places
    return 0.0
